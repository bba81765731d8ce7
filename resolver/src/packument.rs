//! A registry's document about one package. It can be megabytes, of which resolution reads one
//! version, so versions stay as text until asked for.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::str::FromStr;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Manifest, Version};

#[derive(Debug)]
pub struct Packument {
    pub name: String,
    pub tags: BTreeMap<String, Version>,
    /// When it last changed, which an abbreviated document gives in place of publication times.
    pub modified: Option<Timestamp>,
    /// Oldest first.
    releases: Vec<Release>,
    json: String,
}

#[derive(Debug)]
struct Release {
    version: Version,
    published: Option<Timestamp>,
    /// Its place in the document.
    manifest: Range<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document<'a> {
    #[serde(rename = "dist-tags")]
    #[serde(borrow)]
    tags: HashMap<Cow<'a, str>, &'a RawValue>,
    #[serde(borrow)]
    modified: Option<&'a RawValue>,
    #[serde(borrow)]
    versions: HashMap<Cow<'a, str>, &'a RawValue>,
    #[serde(borrow)]
    time: HashMap<Cow<'a, str>, &'a RawValue>,
}

impl Packument {
    pub fn parse(name: &str, json: String) -> serde_json::Result<Self> {
        let document: Document = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
        let release = |(version, manifest): (&Cow<str>, &&RawValue)| {
            let published = document.time.get(version).and_then(|time| quoted(time));
            let start = manifest.get().as_ptr().addr() - json.as_ptr().addr();
            Some(Release {
                version: Version::parse(version).ok()?,
                published,
                manifest: start..start + manifest.get().len(),
            })
        };
        let mut releases: Vec<_> = document.versions.iter().filter_map(release).collect();
        releases.sort_unstable_by(|a, b| a.version.cmp_build(&b.version));
        let tags = document.tags.iter();
        let tags = tags.filter_map(|(tag, version)| Some((tag.to_string(), quoted(version)?))).collect();
        let modified = document.modified.and_then(quoted);
        Ok(Self { name: name.to_owned(), tags, modified, releases, json })
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// Oldest first.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.releases.iter().map(|release| &release.version)
    }

    pub fn published(&self, version: &Version) -> Option<Timestamp> {
        self.release(version)?.published
    }

    pub fn manifest(&self, version: &Version) -> Option<Manifest> {
        let json = &self.json[self.release(version)?.manifest.clone()];
        (json.len() <= base::text::MAX_JSON_BYTES).then(|| serde_json::from_str(json).ok())?
    }

    fn release(&self, version: &Version) -> Option<&Release> {
        self.releases.get(self.releases.binary_search_by(|release| release.version.cmp(version)).ok()?)
    }
}

fn quoted<T: FromStr>(string: &RawValue) -> Option<T> {
    string.get().trim_matches('"').parse().ok()
}
