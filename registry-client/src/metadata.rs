//! Package documents, cached on disk for their max-age and then revalidated by ETag.
//! A cache file is a line of headers, then the body; its modification time is when it was checked.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base::{Code, Result, files, problem, text};
use reqwest::StatusCode;
use reqwest::header::{CACHE_CONTROL, ETAG, HeaderMap};
use resolver::{Detail, Freshness, Packument};
use serde::{Deserialize, Serialize};

use crate::http::{Body, shown};
use crate::{Network, Registry};

const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Document {
    packument: Option<Arc<Packument>>,
    /// The registry confirmed it during this command.
    confirmed: bool,
}

#[derive(Default, Deserialize, Serialize)]
struct Headers {
    etag: Option<String>,
    max_age: u64,
}

struct Cached {
    headers: Headers,
    age: Duration,
    packument: Arc<Packument>,
}

impl Registry {
    /// `None` when the registry has no such package.
    pub fn packument(
        &self,
        name: &str,
        detail: Detail,
        freshness: Freshness,
    ) -> Result<Option<Arc<Packument>>> {
        let load = |key, freshness| {
            self.documents.get((name.to_owned(), detail, key), || self.load(name, detail, freshness))
        };
        let first = load(Freshness::Cached, freshness)?;
        let is_enough = first.confirmed || freshness == Freshness::Cached;
        Ok(if is_enough { first } else { load(Freshness::Fresh, freshness)? }.packument)
    }

    /// Starts on [`Self::packument`] in the background, ahead of every download.
    pub fn prefetch(self: &Arc<Self>, name: &str, detail: Detail, freshness: Freshness) {
        if self.documents.claim((name.to_owned(), detail, Freshness::Cached)) {
            let (registry, name) = (self.clone(), name.to_owned());
            self.pool.run(u64::MAX, move || _ = registry.packument(&name, detail, freshness));
        }
    }

    pub(crate) fn detail_in_memory(&self, name: &str) -> Option<Detail> {
        let is_loaded =
            |detail: &Detail| self.documents.contains(&(name.to_owned(), *detail, Freshness::Cached));
        [Detail::Abbreviated, Detail::Full].into_iter().find(is_loaded)
    }

    /// After a publication, whose author expects to see it at once.
    pub(crate) fn forget(&self, name: &str) -> Result<()> {
        for detail in [Detail::Abbreviated, Detail::Full] {
            files::remove(&self.cache_file(name, detail)?)?;
        }
        Ok(())
    }

    fn cache_file(&self, name: &str, detail: Detail) -> Result<PathBuf> {
        Ok(self.options.cache.join(&base::sha256(format!("{detail:?} {}", self.document_url(name)?))[..32]))
    }

    fn load(&self, name: &str, detail: Detail, freshness: Freshness) -> Result<Document> {
        let file = self.cache_file(name, detail)?;
        let registry = &shown(self.url_for(name)?);
        let usable = |headers: &Headers, age: Duration| match self.options.network {
            Network::Offline => true,
            Network::PreferOffline => freshness == Freshness::Cached,
            Network::Online => freshness == Freshness::Cached && age.as_secs() < headers.max_age,
        };
        let cached =
            read_cache(&file, name, registry, |headers, age| usable(headers, age) || headers.etag.is_some());
        if let Some(cached) = cached.as_ref().filter(|cached| usable(&cached.headers, cached.age)) {
            return Ok(Document { packument: Some(cached.packument.clone()), confirmed: false });
        }
        self.online(&format!("the metadata of {name}"))?;

        let url = self.document_url(name)?;
        let mut headers = vec![(
            "accept",
            match detail {
                Detail::Abbreviated => {
                    "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
                }
                Detail::Full => "application/json",
            },
        )];
        headers.extend(
            cached.as_ref().and_then(|cached| Some(("if-none-match", cached.headers.etag.as_deref()?))),
        );
        let receive = |body: &mut Body| {
            if let Some(cached) = &cached
                && body.response.status() == StatusCode::NOT_MODIFIED
            {
                _ = files::open_for_upkeep(&file).and_then(|opened| opened.set_modified(SystemTime::now()));
                return Ok(cached.packument.clone());
            }
            let unreadable = |cause: &dyn std::fmt::Display| {
                problem!("{} is not a package document: {cause}", shown(&url))
                    .code(Code::Network)
                    .hint("check the registry in .npmrc")
            };
            let headers = serde_json::json!(Headers::of(body.response.headers()));
            let expected = body.response.content_length().unwrap_or(0).min(MAX_DOCUMENT_BYTES);
            let mut content = Vec::with_capacity(expected as usize);
            if body.take(MAX_DOCUMENT_BYTES).read_to_end(&mut content)? as u64 == MAX_DOCUMENT_BYTES {
                return Err(unreadable(&format!("it is over {} MiB", MAX_DOCUMENT_BYTES >> 20))
                    .code(Code::InvalidFile));
            }
            let json = String::from_utf8(content)
                .unwrap_or_else(|error| text::decode_lossy(error.as_bytes()).into_owned());
            let packument = Packument::parse(name, registry, json).map_err(|error| unreadable(&error))?;
            // A cache that cannot be written costs only time.
            _ = files::write_cache_parts(
                &file,
                &[format!("{headers}\n").as_bytes(), packument.json().as_bytes()],
            );
            Ok(Arc::new(packument))
        };
        Ok(Document { packument: self.http()?.get(&url, Some(name), &headers, receive)?, confirmed: true })
    }
}

impl Headers {
    fn of(headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let mut directives = header(CACHE_CONTROL).unwrap_or_default().split(',').map(str::trim);
        let max_age = directives.find_map(|directive| directive.strip_prefix("max-age=")?.parse().ok());
        Self { etag: header(ETAG).map(str::to_owned), max_age: max_age.unwrap_or(0) }
    }
}

/// The body is read only if the headers and the age make it `wanted`.
fn read_cache(
    file: &Path,
    name: &str,
    registry: &str,
    wanted: impl Fn(&Headers, Duration) -> bool,
) -> Option<Cached> {
    let file = std::fs::File::open(file).ok()?;
    let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or(Duration::MAX);
    let (mut reader, mut line) = (BufReader::with_capacity(256, file), String::new());
    reader.read_line(&mut line).ok()?;
    let headers = serde_json::from_str(&line).ok().filter(|headers| wanted(headers, age))?;
    let packument = Packument::parse(name, registry, std::io::read_to_string(reader).ok()?).ok()?;
    Some(Cached { headers, age, packument: Arc::new(packument) })
}
