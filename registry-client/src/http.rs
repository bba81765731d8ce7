//! Requests with proxies, time-outs and retries. Redirects are followed here, so that each hop
//! gets the credential for its own address and no other.

use std::error::Error;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use base::parallel::Memo;
use base::{Code, Problem, Result, problem};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{AUTHORIZATION, LOCATION, RETRY_AFTER};
use reqwest::{Method, NoProxy, Proxy, StatusCode, redirect};
use url::Url;

use crate::npmrc::Npmrc;

const MAX_REDIRECTS: usize = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Http {
    pub npmrc: Npmrc,
    /// Without and with the system's roots, which take milliseconds to load; and by TLS scope.
    clients: Memo<(bool, String), Result<Client>>,
}

pub struct Failure {
    problem: Problem,
    /// The server answered, and said no.
    pub refused: bool,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self { problem, refused: false }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        failure.problem
    }
}

/// A response's body, which remembers whether the connection broke.
pub struct Body {
    pub response: Response,
    broke: Option<String>,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.response.read(buffer).inspect_err(|error| self.broke = Some(root_cause(error)))
    }
}

impl Http {
    pub fn new(npmrc: Npmrc) -> Self {
        Self { npmrc, clients: Default::default() }
    }

    /// `None` for a 404 or 410. Retries what may pass: a broken connection, 408, 429 and 5xx.
    pub fn get<T>(
        &self,
        url: &Url,
        name: Option<&str>,
        headers: &[(&str, &str)],
        consume: impl Fn(&mut Body) -> Result<T>,
    ) -> Result<Option<T>, Failure> {
        let mut attempt = 0;
        loop {
            let mut wait = Duration::from_millis(100 << (2 * attempt).min(10));
            let with_headers = |request| {
                headers.iter().fold(request, |request: RequestBuilder, (k, v)| request.header(*k, *v))
            };
            let problem = match self.send(Method::GET, url, name, with_headers)? {
                Err(cause) => unreachable(url, &cause),
                Ok(response) => match response.status().as_u16() {
                    200..=299 | 304 => {
                        // Without a length, an answer that was cut short ends just like a whole one.
                        let may_be_cut = response.content_length().is_none();
                        let mut body = Body { response, broke: None };
                        match (consume(&mut body), body.broke) {
                            (Err(_), Some(cause)) => unreachable(url, &cause),
                            (Err(problem), None)
                                if may_be_cut && matches!(problem.code, Code::Network | Code::Integrity) =>
                            {
                                problem
                            }
                            (outcome, _) => return Ok(Some(outcome?)),
                        }
                    }
                    404 | 410 => return Ok(None),
                    408 | 429 | 500..=599 => {
                        wait = retry_after(&response).unwrap_or(wait);
                        self.refusal(url, name, response.status())
                    }
                    _ => {
                        return Err(Failure {
                            problem: self.refusal(url, name, response.status()),
                            refused: true,
                        });
                    }
                },
            };
            if attempt >= self.number("fetch-retries").unwrap_or(3) {
                return Err(problem.into());
            }
            std::thread::sleep(wait.min(LONGEST_WAIT));
            attempt += 1;
        }
    }

    /// One request and its redirects. The inner error is the cause of a failed connection.
    pub fn send(
        &self,
        method: Method,
        url: &Url,
        name: Option<&str>,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Result<Response, String>> {
        let mut hop = url.clone();
        for _ in 0..MAX_REDIRECTS {
            let mut request = prepare(self.client(&hop)?.request(method.clone(), hop.clone()));
            if hop.username().is_empty()
                && let Some(credential) = self.npmrc.authorization(&hop, name)
            {
                request = request.header(AUTHORIZATION, credential);
            }
            let response = match request.send() {
                Ok(response) => response,
                Err(error) => return Ok(Err(root_cause(&error.without_url()))),
            };
            let location =
                response.headers().get(LOCATION).and_then(|value| hop.join(value.to_str().ok()?).ok());
            // A redirected upload would hand the package and one-time password to another address.
            match location {
                Some(next) if response.status().is_redirection() && method == Method::GET => hop = next,
                _ => return Ok(Ok(response)),
            }
        }
        Err(problem!("{} redirects more than {MAX_REDIRECTS} times", shown(url))
            .code(Code::Network)
            .hint("check the registry's address"))
    }

    pub fn refusal(&self, url: &Url, name: Option<&str>, status: StatusCode) -> Problem {
        let place = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let code =
            if matches!(status.as_u16(), 401 | 403 | 451) { Code::Unauthorized } else { Code::Network };
        problem!("{} answered {status}", shown(url)).code(code).hint(
            match (status.as_u16(), self.npmrc.authorization(url, name)) {
                (401 | 403, None) => {
                    format!("log in with `npm login`, or put `//{place}/:_authToken=TOKEN` in .npmrc")
                }
                (401 | 403, Some(sent)) if sent.contains("${") => {
                    "set the variable that the token in .npmrc names".to_owned()
                }
                (401, Some(_)) => {
                    format!("the credential for {place} in .npmrc is wrong or has expired; log in again")
                }
                (403, Some(_)) => {
                    format!("the account for {place} in .npmrc may not do this; ask the package's owner")
                }
                _ => "try again later, or check the registry in .npmrc".to_owned(),
            },
        )
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.npmrc.setting(key)?.parse().ok()
    }

    fn client(&self, url: &Url) -> Result<Client> {
        let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].map(std::env::var_os);
        let proxied = proxies.iter().any(Option::is_some) || self.proxy("proxy").is_some();
        let needs_roots = url.scheme() == "https" || proxied;
        let scope = self.npmrc.tls_scope(url);
        self.clients.get((needs_roots, scope.to_owned()), || self.build(needs_roots, scope))
    }

    /// npm falls back from either of its proxy settings to the other.
    fn proxy(&self, preferred: &str) -> Option<&str> {
        [preferred, "https-proxy", "proxy"]
            .into_iter()
            .find_map(|key| self.npmrc.setting(key))
            .filter(|v| *v != "false")
    }

    fn build(&self, system_roots: bool, scope: &str) -> Result<Client> {
        let invalid = |error: reqwest::Error| {
            problem!("cannot set up the network: {}", root_cause(&error.without_url()))
                .code(Code::Network)
                .hint("check proxy and https-proxy in .npmrc")
        };
        #[expect(
            deprecated,
            reason = "the alternative, aws-lc, makes `cargo install` need far more C tooling"
        )]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("dshpin/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(
                self.number("fetch-timeout")
                    .map_or(Some(Duration::from_secs(30)), |ms| (ms > 0).then(|| Duration::from_millis(ms))),
            )
            .danger_accept_invalid_certs(self.npmrc.setting("strict-ssl") == Some("false"));

        if !system_roots {
            builder = builder.tls_certs_only([]);
        } else if let Some(config) = self.npmrc.tls(scope)? {
            builder = builder.tls_backend_preconfigured(config);
        }

        let exceptions = self.npmrc.setting("noproxy").or(self.npmrc.setting("no-proxy"));
        let exceptions = exceptions.and_then(NoProxy::from_string).or_else(NoProxy::from_env);
        let proxies = [self.proxy("proxy").map(Proxy::http), self.proxy("https-proxy").map(Proxy::https)];
        for proxy in proxies.into_iter().flatten() {
            builder = builder.proxy(proxy.map_err(invalid)?.no_proxy(exceptions.clone()));
        }
        builder.build().map_err(invalid)
    }
}

/// A URL without the parts that may hold a credential.
pub fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

pub fn unreachable(url: &Url, cause: &str) -> Problem {
    problem!("cannot fetch {}: {cause}", shown(url)).code(Code::Network).hint(
        if cause.contains("certificate") {
            "name your company's certificate with `cafile` in .npmrc"
        } else {
            "check the network, and the registry and proxy in .npmrc; --offline uses only the store"
        },
    )
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}
