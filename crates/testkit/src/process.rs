//! Programs that run to their end, and servers that run until dropped.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// `PATH` as the Makefile sets it, with the release binary in front.
fn search_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders = [root().join("target/release"), root().join(".tools/etcd/bin")]
        .into_iter()
        .chain(std::env::split_paths(&inherited));
    std::env::join_paths(folders.chain([root().join(".tools/bin")])).unwrap()
}

/// Where a program is, if it is installed.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&search_path())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// A program that runs in the checkout, and that can reach no cluster or proxy of the user's.
pub fn tool(name: &str) -> Command {
    let path = find_tool(name).unwrap_or_else(|| {
        panic!("{name} is not on PATH; `make test` and `make e2e-tests` say how to get it")
    });
    let mut command = Command::new(path);
    command.current_dir(root()).env("PATH", search_path()).env("KUBECONFIG", "/dev/null");
    for name in [
        "HTTPS_PROXY",
        "https_proxy",
        "HTTP_PROXY",
        "http_proxy",
        "NO_PROXY",
        "no_proxy",
        "KUBERNETES_SERVICE_HOST",
        "CLICOLOR_FORCE",
        "MAKEFLAGS",
    ] {
        command.env_remove(name);
    }
    command
}

/// A shell script that stops at its first failure.
pub fn shell(script: &str) -> Command {
    let mut command = tool("bash");
    command.args(["-eo", "pipefail", "-c", script]);
    command
}

/// How a program ended.
#[derive(Debug)]
pub struct Output {
    /// The exit code, or the negated signal.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Output {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}

/// Runs a command to its end.
pub trait Run {
    /// With this on standard input.
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Output;

    /// Under GNU time, for its peak memory in MiB.
    fn peak_memory(&mut self) -> (Output, u64);

    /// With nothing on standard input.
    fn run(&mut self) -> Output {
        self.feed("")
    }

    /// Likewise, asserting success.
    #[track_caller]
    fn ok(&mut self) -> Output {
        self.run().exits(0)
    }
}

impl Run for Command {
    fn peak_memory(&mut self) -> (Output, u64) {
        let mut timed = tool("time");
        timed.args(["-f", "%M"]).arg(self.get_program()).args(self.get_args());
        let output =
            timed.envs(self.get_envs().filter_map(|(name, value)| Some((name, value?)))).run();
        let kib: u64 = output.stderr.lines().last().unwrap().parse().unwrap();
        (output, kib >> 10)
    }

    fn feed(&mut self, input: impl AsRef<[u8]>) -> Output {
        use std::os::unix::process::ExitStatusExt;
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_ref()).unwrap();
        stdin.rewind().unwrap();
        let output = self.stdin(stdin).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Output {
            code: output.status.code().or(output.status.signal().map(|signal| -signal)).unwrap(),
            stdout,
            stderr,
        }
    }
}

/// Waits for something that a server does in its own time.
#[track_caller]
pub fn eventually(what: &str, mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(started.elapsed() < LONGEST_WAIT, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The documents in a YAML text, by a parser that is not ours.
pub fn yaml_documents(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap()
}

pub(crate) struct Server {
    process: Mutex<(Command, Child)>,
    /// The first of its ports.
    pub(crate) port: u16,
}

impl Server {
    /// Starts what `command` makes of two free ports. Another process may take one first, so a
    /// server that exits gets fresh ones.
    pub(crate) fn start(
        log: &Path,
        command: impl Fn([u16; 2]) -> Command,
        ready: impl Fn(u16) -> bool,
    ) -> Self {
        Self::try_start(log, command, ready)
            .unwrap_or_else(|log| panic!("the server keeps exiting:\n{log}"))
    }

    /// The server, or else its log.
    pub(crate) fn try_start(
        log: &Path,
        command: impl Fn([u16; 2]) -> Command,
        ready: impl Fn(u16) -> bool,
    ) -> Result<Self, String> {
        for _ in 0..3 {
            let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
            let ports = listeners.map(|listener| listener.local_addr().unwrap().port());
            let file = File::create(log).unwrap();
            let mut command = command(ports);
            command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
            let child = command.spawn().unwrap();
            let server = Self { process: (command, child).into(), port: ports[0] };
            eventually(&format!("{} is ready", log.display()), || {
                server.has_exited() || ready(ports[0])
            });
            if !server.has_exited() {
                return Ok(server);
            }
        }
        Err(std::fs::read_to_string(log).unwrap())
    }

    pub(crate) fn id(&self) -> u32 {
        self.process.lock().unwrap().1.id()
    }

    pub(crate) fn restart(&self, meanwhile: impl FnOnce()) {
        self.stop().unwrap();
        meanwhile();
        let (command, child) = &mut *self.process.lock().unwrap();
        *child = command.spawn().unwrap();
    }

    fn has_exited(&self) -> bool {
        self.process.lock().unwrap().1.try_wait().unwrap().is_some()
    }

    fn stop(&self) -> std::io::Result<()> {
        let (_, child) = &mut *self.process.lock().unwrap();
        child.kill().and_then(|()| child.wait()).map(drop)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            eprintln!("could not stop process {}: {error}", self.id());
        }
    }
}
