//! A host process and the channel to it: lines of JSON on a loopback socket, which works on every
//! platform and leaves the standard streams to plugins. `js/channel.mjs` is the other end.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use base::{Problem, Result, problem};
use ring::rand::{SystemRandom, generate};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Answer, Report, ToolCall, confinement};
use crate::interrupt::Tidy;
use crate::process::{self, POLL_INTERVAL};

/// The host keeps time itself; this much later, its event loop must be blocked.
const SLACK: Duration = Duration::from_secs(2);
/// Windows opens files slowly, above all new ones, which its scanner reads first.
const LOADING_FACTOR: u32 = if cfg!(windows) { 4 } else { 1 };
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// Dropping it stops the host.
pub struct Session {
    process: Tidy<Process>,
    /// `None` once the host is gone.
    channel: Option<BufReader<TcpStream>>,
}

struct Process {
    child: Child,
    socket: Option<TcpStream>,
    /// It has nothing to clean up, so it is killed, with whatever it started.
    is_confined: bool,
}

impl Process {
    /// Closing the channel makes the host unload its plugins and exit.
    fn close(&mut self) {
        if std::mem::take(&mut self.is_confined) {
            confinement::kill(&mut self.child);
        }
        _ = match self.socket.take() {
            Some(socket) => socket.shutdown(Shutdown::Both),
            None => self.child.kill(),
        };
        process::wait_or_kill(&mut self.child);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Unix takes some 20 ms to take a killed host apart, and can delete its folder meanwhile.
        if self.is_confined && cfg!(unix) {
            confinement::kill(&mut self.child);
        } else {
            self.close();
        }
    }
}

/// A report, and whether a plugin is still starting, so that the tree can no longer be changed.
#[derive(Deserialize)]
pub struct Settled {
    pub report: Report,
    pub stuck: bool,
}

impl Session {
    /// With `writable` folders, the system confines the host to those and to the channel.
    pub fn start(mut command: Command, writable: Option<&[PathBuf]>) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .map_err(|error| Problem::from(error).context("cannot open a loopback port for the host"))?;
        listener.set_nonblocking(true)?;
        let token = generate::<[u8; 16]>(&SystemRandom::new())
            .map_err(|_| io::Error::other("the system gives no random numbers"))?;
        let token = hex::encode(token.expose());
        let port = listener.local_addr()?.port();
        command.env("DSHPIN_CHANNEL", format!("{port} {token}"));

        let process = Tidy::new(|| {
            let child = match writable {
                Some(folders) => confinement::spawn(&mut command, folders, port)?,
                None => process::spawn(&mut command)?,
            };
            Ok(Process { child, socket: None, is_confined: writable.is_some() })
        })?;
        let mut session = Self { process, channel: None };
        let deadline = Instant::now() + CONNECT_TIMEOUT;
        while session.channel.is_none() && session.exit_code().is_none() {
            match listener.accept() {
                Ok((stream, _)) => session.channel = admit(stream, &token).ok(),
                Err(_) if Instant::now() > deadline => session.close(),
                Err(_) => std::thread::sleep(POLL_INTERVAL),
            }
        }
        let socket = session.channel.as_ref().map(|channel| channel.get_ref().try_clone()).transpose()?;
        session.process.with(|process| process.socket = socket);
        Ok(session)
    }

    /// Mounts `rows`, if given, and waits for the tree to settle.
    pub fn settle(&mut self, rows: Option<&Value>, timeout: Duration) -> Result<Settled> {
        let timeout = timeout.saturating_mul(LOADING_FACTOR);
        self.ask(&json!({ "kind": "settle", "rows": rows, "seconds": timeout.as_secs_f64() }), Some(timeout))
    }

    pub fn call(&mut self, call: &ToolCall, timeout: Option<Duration>) -> Result<Answer> {
        self.ask(&json!({ "kind": "call", "call": call }), timeout)
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        self.process.with(|process| process.child.try_wait()).ok().flatten().map(process::exit_code)
    }

    pub fn close(&mut self) {
        self.channel = None;
        self.process.with(Process::close);
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Value, timeout: Option<Duration>) -> Result<T> {
        let message = match self.exchange(request, timeout.map(|timeout| timeout.saturating_add(SLACK))) {
            Ok(reply) => match serde_json::from_str(&reply) {
                Ok(reply) => return Ok(reply),
                Err(error) => format!("the host's answer cannot be read: {error}"),
            },
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                self.process.with(|process| process.child.kill())?;
                self.close();
                let seconds = timeout.unwrap_or_default().as_secs_f64();
                format!("the host did not answer within {seconds} s, as when a plugin never returns")
            }
            Err(_) => {
                self.close();
                format!("the host exited with code {}", self.exit_code().unwrap_or(1))
            }
        };
        Err(Problem::new(message).hint("fix or disable the plugin that was changed last"))
    }

    fn exchange(&mut self, request: &Value, timeout: Option<Duration>) -> io::Result<String> {
        let channel = self.channel.as_mut().ok_or(ErrorKind::NotConnected)?;
        let stream = channel.get_mut();
        stream.set_read_timeout(timeout)?;
        stream.set_write_timeout(timeout)?;
        stream.write_all(format!("{request}\n").as_bytes())?;
        let mut reply = String::new();
        channel.read_line(&mut reply)?;
        if reply.ends_with('\n') { Ok(reply) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

/// Any local program can connect, but only the host knows the token.
fn admit(mut stream: TcpStream, token: &str) -> Result<BufReader<TcpStream>> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(SLACK))?;
    let mut given = vec![0; token.len()];
    stream.read_exact(&mut given)?;
    if given == token.as_bytes() { Ok(BufReader::new(stream)) } else { Err(problem!("wrong token")) }
}
