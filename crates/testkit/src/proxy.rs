//! A forward proxy that speaks HTTP CONNECT and SOCKS5, and leads to one port on loopback.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// It ignores the host that it is asked for, so a test can use a name that resolves nowhere.
pub struct Proxy {
    /// The port that it listens on.
    pub port: u16,
    tunnels: Arc<AtomicUsize>,
}

impl Proxy {
    /// Serves until the process ends.
    pub fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), tunnels: Arc::default() };
        let tunnels = proxy.tunnels.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                tunnels.fetch_add(1, Ordering::SeqCst);
                std::thread::spawn(move || tunnel(&client, target));
            }
        });
        proxy
    }

    /// How many connections it has taken since the last call.
    pub fn take_count(&self) -> usize {
        self.tunnels.swap(0, Ordering::SeqCst)
    }
}

fn read(mut client: &TcpStream, length: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.into()];
    client.read_exact(&mut bytes).map(|()| bytes)
}

fn tunnel(mut client: &TcpStream, target: u16) -> io::Result<()> {
    let mut head = read(client, 2)?;
    if let [5, methods] = head[..] {
        read(client, methods)?;
        client.write_all(&[5, 0])?;
        let address = match read(client, 4)?[3] {
            1 => 4,
            4 => 16,
            _ => read(client, 1)?[0],
        };
        read(client, address + 2)?;
        client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
    } else {
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(read(client, 1)?);
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    let server = TcpStream::connect(("127.0.0.1", target))?;
    let pipe = |mut from: &TcpStream, mut to: &TcpStream| {
        io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write))
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pipe(&server, client));
        pipe(client, &server)
    })
}
