//! .npmrc, the metadata cache, downloads and publishing.

mod catalogue;
mod http;
mod metadata;
mod npmrc;
mod publish;
mod search;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base::parallel::{Memo, Pool};
use base::{Code, Result, problem};
use resolver::{Detail, Freshness, Version};
use url::Url;

pub use crate::catalogue::Listing;
use crate::http::Http;
pub use crate::npmrc::workspace_keys;
pub use crate::publish::Release;
pub use crate::search::SearchHit;

const CONNECTIONS: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    Online,
    /// Cached metadata is used however old it is.
    PreferOffline,
    Offline,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder whose .npmrc applies: a profile, or a package being published.
    pub project: PathBuf,
    pub cache: PathBuf,
    /// Replaces the default registry.
    pub registry: Option<String>,
    /// `registry` replaces those of scopes too.
    pub over_scopes: bool,
    /// By their names in .npmrc. They go before those in files and the environment.
    pub settings: BTreeMap<String, String>,
    pub network: Network,
}

/// The registries that one project's settings name. It reads nothing until it is first used.
pub struct Registry {
    options: Options,
    http: OnceLock<Result<Http>>,
    documents: Memo<(String, Detail, Freshness), Result<metadata::Document>>,
    /// Limits the requests in flight.
    pub pool: Pool,
}

impl Registry {
    pub fn new(options: Options) -> Arc<Self> {
        Arc::new(Self {
            options,
            http: OnceLock::new(),
            documents: Memo::default(),
            pool: Pool::new(CONNECTIONS),
        })
    }

    fn http(&self) -> Result<&Http> {
        let http = self.http.get_or_init(|| npmrc::Npmrc::load(&self.options).map(Http::new));
        http.as_ref().map_err(Clone::clone)
    }

    /// The registry that serves a package, without credentials.
    pub fn url_for(&self, name: &str) -> Result<&Url> {
        self.http()?.npmrc.registry(name)
    }

    /// The `npm_config_*` variables for a package's scripts. They hold no credential.
    pub fn script_variables(&self) -> Result<Vec<(String, String)>> {
        Ok(self.http()?.npmrc.script_variables())
    }

    fn document_url(&self, name: &str) -> Result<Url> {
        parse_url(&format!("{}{}", self.url_for(name)?, name.replace('/', "%2f")))
    }

    /// Where npm registries usually keep a tarball.
    pub fn usual_tarball_url(&self, name: &str, version: &Version) -> Result<Url> {
        let unscoped = name.rsplit('/').next().unwrap_or(name);
        parse_url(&format!("{}{name}/-/{unscoped}-{version}.tgz", self.url_for(name)?))
    }

    /// Hands a version's tarball to `consume`, again if the connection breaks.
    pub fn tarball<T>(&self, name: &str, version: &Version, consume: impl Consume<T>) -> Result<T> {
        let listed = |detail| -> Result<Option<Url>> {
            let manifest = self.packument(name, detail, Freshness::Cached)?.and_then(|p| p.manifest(version));
            let url = manifest.as_ref().and_then(|manifest| manifest.tarball()).map(parse_url).transpose()?;
            Ok(url.zip(self.http().ok()).map(|(url, http)| http.npmrc.through_mirror(url, name)))
        };
        // A lockfile names no URL. Asking for the usual one first saves a request for each package.
        let known = self.detail_in_memory(name).map(listed).transpose()?.flatten();
        let first = known.map_or_else(|| self.usual_tarball_url(name, version), Ok)?;
        let attempt = self.get(&first, Some(name), &consume);
        let outcome = match attempt {
            Ok(Some(_)) => attempt,
            _ if attempt.as_ref().is_err_and(|failure| !failure.refused) => attempt,
            _ => match listed(Detail::Abbreviated) {
                Ok(Some(second)) if second != first => self.get(&second, Some(name), &consume),
                _ => attempt,
            },
        };
        let registry = http::shown(self.url_for(name)?);
        outcome?.ok_or_else(|| {
            problem!("the registry {registry} lacks its tarball")
                .code(Code::NotFound)
                .hint("name another registry with --registry")
        })
    }

    pub fn download<T>(&self, url: &str, consume: impl Consume<T>) -> Result<T> {
        let url = parse_url(url)?;
        let found = self.get(&url, None, &consume)?;
        found.ok_or_else(|| {
            problem!("there is nothing at {}", http::shown(&url)).code(Code::NotFound).hint("check the URL")
        })
    }

    fn get<T>(
        &self,
        url: &Url,
        name: Option<&str>,
        consume: &impl Consume<T>,
    ) -> Result<Option<T>, http::Failure> {
        self.online(&http::shown(url))?;
        self.http()?.get(url, name, &[("accept-encoding", "identity")], |mut response| consume(&mut response))
    }

    fn online(&self, wanted: &str) -> Result<()> {
        match self.options.network {
            Network::Offline => Err(problem!("{wanted} is not in the store")
                .code(Code::Offline)
                .hint("run it once without --offline")),
            _ => Ok(()),
        }
    }
}

/// Reads a response's body.
pub trait Consume<T>: Fn(&mut dyn Read) -> Result<T> {}
impl<T, F: Fn(&mut dyn Read) -> Result<T>> Consume<T> for F {}

fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    // The text may hold a password, so only what follows one is shown.
    let shown = text.rsplit('@').next().unwrap_or_default();
    url.ok_or_else(|| {
        problem!("`{shown}` is not an http or https URL").hint("check the URL and the registry in .npmrc")
    })
}
