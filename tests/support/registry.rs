//! An npm registry on loopback. It serves what tests publish and, when asked to, mirrors the real
//! packages of this machine's registry through a cache on the disk.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Value, json};

use super::{Package, tools};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With `%2f` read as a slash.
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    /// With a `content-length` or `connection: close`, the connection ends after the body, however short.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

type Handler = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

#[derive(Default)]
struct State {
    documents: BTreeMap<String, Value>,
    tarballs: HashMap<String, Vec<u8>>,
    requests: Vec<Request>,
    handler: Option<Handler>,
    max_age: Option<u32>,
    mirrors: bool,
    stopped: bool,
}

#[derive(Clone)]
pub struct Registry {
    /// With a final slash.
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry =
            Self { url: format!("http://{}/", listener.local_addr().unwrap()), state: Arc::default() };
        let serving = registry.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let registry = serving.clone();
                std::thread::spawn(move || registry.serve(connection));
            }
        });
        registry
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn publish(&self, package: &Package) {
        let (name, version, tarball) = (package.name(), package.version(), package.tarball());
        let path = format!("{name}/-/{}-{version}.tgz", name.rsplit('/').next().unwrap());
        let mut manifest = package.manifest.clone();
        manifest["dist"] = json!({ "tarball": format!("{}{path}", self.url), "integrity": store::Integrity::of(&tarball).to_string() });
        self.state().tarballs.insert(format!("/{path}"), tarball);
        self.edit(name, |document| {
            document["versions"][version] = manifest;
            document["time"][version] = package.published.as_str().into();
            document["dist-tags"][&package.tag] = version.into();
        });
    }

    pub fn unpublish(&self, name: &str) {
        let mut state = self.state();
        state.documents.remove(name);
        state.tarballs.retain(|path, _| !path.starts_with(&format!("/{name}/-/")));
    }

    /// Changes a package's document.
    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        edit(self.state().documents.entry(name.to_owned()).or_insert(json!({ "name": name })));
    }

    /// Another registry, at another address, with the same packages.
    pub fn copy(&self) -> Self {
        let (copy, state) = (Self::start(), self.state());
        let moved = |document: &Value| {
            serde_json::from_str(&document.to_string().replace(&self.url, &copy.url)).unwrap()
        };
        let documents =
            state.documents.iter().map(|(name, document)| (name.clone(), moved(document))).collect();
        *copy.state() =
            State { documents, tarballs: state.tarballs.clone(), mirrors: state.mirrors, ..State::default() };
        copy
    }

    /// Answers requests ahead of the registry; `None` passes one on.
    pub fn intercept(&self, handler: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) {
        self.state().handler = Some(Arc::new(handler));
    }

    pub fn set_max_age(&self, seconds: u32) {
        self.state().max_age = Some(seconds);
    }

    pub fn mirror_real_packages(&self) {
        self.state().mirrors = true;
    }

    /// From now on every connection is closed unanswered.
    pub fn stop(&self) {
        self.state().stopped = true;
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state().requests)
    }

    fn serve(&self, mut connection: TcpStream) -> Option<()> {
        connection.set_nodelay(true).ok()?;
        let mut reader = BufReader::new(connection.try_clone().ok()?);
        loop {
            let request = read_request(&mut reader)?;
            let handler = {
                let mut state = self.state();
                state.requests.push(request.clone());
                (!state.stopped).then(|| state.handler.clone())?
            };
            let response =
                handler.and_then(|handler| handler(&request)).unwrap_or_else(|| self.answer(&request));
            let breaks_off =
                response.headers.iter().any(|(name, _)| name == "content-length" || name == "connection");
            let length =
                (!breaks_off).then(|| ("content-length".to_owned(), response.body.len().to_string()));
            let headers: String = response
                .headers
                .iter()
                .chain(&length)
                .map(|(name, value)| format!("{name}: {value}\r\n"))
                .collect();
            connection
                .write_all(
                    &[format!("HTTP/1.1 {} -\r\n{headers}\r\n", response.status).as_bytes(), &response.body]
                        .concat(),
                )
                .ok()?;
            (!breaks_off).then_some(())?;
        }
    }

    /// What the registry itself says to a request.
    pub fn answer(&self, request: &Request) -> Response {
        let (own, mirrors, max_age) = {
            let state = self.state();
            let document =
                state.documents.get(&request.path[1..]).map(|document| document.to_string().into_bytes());
            (document.or_else(|| state.tarballs.get(&request.path).cloned()), state.mirrors, state.max_age)
        };
        let Some(body) = own.or_else(|| mirrors.then(|| self.mirrored(&request.path[1..]))?) else {
            return Response::new(404, r#"{"error":"not found"}"#);
        };
        if request.path.ends_with(".tgz") {
            return Response::new(200, body);
        }
        let etag = format!("\"{}\"", &base::sha256(&body)[..16]);
        let response = if request.headers.get("if-none-match") == Some(&etag) {
            Response::new(304, "")
        } else {
            Response::new(200, body)
        };
        let response = response.header("etag", &etag).header("content-type", "application/json");
        max_age.iter().fold(response, |response, seconds| {
            response.header("cache-control", &format!("max-age={seconds}"))
        })
    }

    fn mirrored(&self, path: &str) -> Option<Vec<u8>> {
        static UPSTREAM: LazyLock<Arc<registry_client::Registry>> =
            LazyLock::new(|| registry_client::Registry::new(Default::default()));
        let (upstream, is_tarball) = (UPSTREAM.url_for("").unwrap().as_str(), path.ends_with(".tgz"));
        let file = tools::cache().join("mirror").join(base::sha256(path));
        if !file.exists() {
            let url =
                format!("{upstream}{}", if is_tarball { path.to_owned() } else { path.replace('/', "%2f") });
            let keep = |body: &mut dyn Read| {
                let mut bytes = Vec::new();
                body.read_to_end(&mut bytes)?;
                Ok(base::files::write_cache(&file, &bytes)?)
            };
            match UPSTREAM.download(&url, keep) {
                Err(problem) if problem.code == base::Code::NotFound => return None,
                outcome => outcome.unwrap(),
            }
        }
        let bytes = std::fs::read(file).unwrap();
        Some(if is_tarball {
            bytes
        } else {
            String::from_utf8(bytes).unwrap().replace(upstream, &self.url).into_bytes()
        })
    }
}

fn read_request(reader: &mut BufReader<TcpStream>) -> Option<Request> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        method: method.to_owned(),
        path: target.replace("%2f", "/").replace("%2F", "/").replace("%40", "@"),
        headers,
        body,
    })
}
