//! Running a program, and saying what is expected of it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// On Windows, installing a host takes far longer.
const PATIENCE: Duration = Duration::from_secs(if cfg!(windows) { 600 } else { 120 });

pub trait Run {
    fn finish(&mut self) -> Output;
    fn start(&mut self) -> Running;
}

impl Run for Command {
    fn finish(&mut self) -> Output {
        let output =
            self.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Output { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    fn start(&mut self) -> Running {
        let mut child =
            self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let streams: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for (stream, sender) in streams.map(|stream| (stream, sender.clone())) {
            let lines = BufReader::new(stream).lines().map_while(Result::ok);
            std::thread::spawn(move || lines.for_each(|line| _ = sender.send(line + "\n")));
        }
        Running { child, lines, unread: Vec::new() }
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Each piece is on standard output or standard error.
    #[track_caller]
    pub fn says(self, pieces: &[&str]) -> Self {
        for piece in pieces {
            assert!(
                self.stdout.contains(piece) || self.stderr.contains(piece),
                "no `{piece}` in:\n{}{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn omits(self, piece: &str) -> Self {
        assert!(
            !self.stdout.contains(piece) && !self.stderr.contains(piece),
            "`{piece}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}{}", self.stdout, self.stderr))
    }
}

/// A program that stays up; it is killed when this is dropped.
pub struct Running {
    pub child: Child,
    /// Ends when both streams have closed.
    lines: mpsc::Receiver<String>,
    unread: Vec<String>,
}

impl Running {
    /// Waits for a line with `piece`, on either stream, and returns it. No line is found twice.
    #[track_caller]
    pub fn wait_for(&mut self, piece: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(at) = self.unread.iter().position(|line| line.contains(piece)) {
                return self.unread.remove(at);
            }
            let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                panic!("no `{piece}` in:\n{}", self.unread.concat());
            };
            self.unread.push(line);
        }
    }

    /// The URL that the web app prints.
    pub fn wait_for_url(&mut self) -> String {
        self.wait_for("http://127.0.0.1:")
            .split_whitespace()
            .find(|word| word.starts_with("http://"))
            .unwrap()
            .to_owned()
    }

    /// Sends a signal such as `TERM`, and returns the exit code.
    #[cfg(unix)]
    pub fn signal(&mut self, name: &str) -> Option<i32> {
        Command::new("kill").args(["-s", name, &self.child.id().to_string()]).finish().ok();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The whole response of a server on loopback.
pub fn http_get(url: &str) -> String {
    let address = url.trim_start_matches("http://");
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let mut connection = std::net::TcpStream::connect(host).unwrap();
    write!(connection, "GET /{path} HTTP/1.0\r\nhost: {host}\r\n\r\n").unwrap();
    std::io::read_to_string(connection).unwrap()
}
