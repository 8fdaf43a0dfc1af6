//! An HTTP server that does as it is told, for faults that a real one cannot be made to show.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use tempfile::NamedTempFile;

use crate::Tls;

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// With the query.
    pub path: String,
    /// The body.
    pub body: String,
    /// How many came before it.
    pub number: usize,
}

/// Writes a whole reply.
pub fn respond(out: &mut dyn Write, status: u16, body: &str) -> io::Result<()> {
    let kind = if body.starts_with('{') { "application/json" } else { "text/plain" };
    let length = body.len();
    out.write_all(
        format!(
            "HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
        .as_bytes(),
    )
}

/// The server. Its threads end when it is dropped, so drop it before their scope ends.
pub struct Scripted {
    address: SocketAddr,
    state: Arc<State>,
    kubeconfig: NamedTempFile,
}

#[derive(Default)]
struct State {
    stopped: AtomicBool,
    requests: Mutex<Vec<Request>>,
    connections: Mutex<Vec<TcpStream>>,
}

impl Scripted {
    /// Answers with `script`. A script that writes less than a reply leaves the client waiting.
    pub fn start<'s>(
        scope: &'s Scope<'s, '_>,
        script: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 's,
    ) -> Self {
        Self::listen(scope, None, script)
    }

    /// Likewise, over `tls` if that is given.
    pub fn listen<'s>(
        scope: &'s Scope<'s, '_>,
        tls: Option<&Tls>,
        script: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 's,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (scheme, ca) = (if tls.is_some() { "https" } else { "http" }, tls.map(|tls| &*tls.ca));
        let tls = tls.map(Tls::server);
        let (address, state, script) =
            (listener.local_addr().unwrap(), Arc::<State>::default(), Arc::new(script));
        let mut kubeconfig = NamedTempFile::new().unwrap();
        kubeconfig
            .write_all(
                crate::cluster::kubeconfig(&format!("{scheme}://{address}"), ca, "any").as_bytes(),
            )
            .unwrap();
        let server = Self { address, state: state.clone(), kubeconfig };
        scope.spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let mut connections = state.connections.lock().unwrap();
                if state.stopped.load(Ordering::SeqCst) {
                    break;
                }
                connections.push(stream.try_clone().unwrap());
                let (state, script, tls) = (state.clone(), script.clone(), tls.clone());
                // An error here is a client that has gone, which is no fault of the test's.
                scope.spawn(move || match tls {
                    Some(tls) => serve(
                        rustls::StreamOwned::new(
                            rustls::ServerConnection::new(tls).unwrap(),
                            stream,
                        ),
                        &state,
                        &*script,
                    ),
                    None => serve(stream, &state, &*script),
                });
            }
        });
        server
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// A kubeconfig that names it as the API server.
    pub fn kubeconfig(&self) -> PathBuf {
        self.kubeconfig.path().into()
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::SeqCst);
        // These wake the threads. They fail only where the other end is closed already.
        for connection in self.state.connections.lock().unwrap().iter() {
            let _ = connection.shutdown(std::net::Shutdown::Both);
        }
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(
    mut stream: impl Read + Write,
    state: &State,
    script: &dyn Fn(&Request, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    loop {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            stream.read_exact(&mut byte)?;
            head.extend(byte);
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).unwrap();
        let length =
            parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        let mut body =
            vec![
                0;
                length.map_or(0, |header| str::from_utf8(header.value).unwrap().parse().unwrap())
            ];
        stream.read_exact(&mut body)?;

        let mut requests = state.requests.lock().unwrap();
        let (method, path) = (parsed.method.unwrap().into(), parsed.path.unwrap().into());
        let request = Request {
            method,
            path,
            body: String::from_utf8(body).unwrap(),
            number: requests.len(),
        };
        requests.push(request.clone());
        drop(requests);
        script(&request, &mut stream)?;
        stream.flush()?;
    }
}
