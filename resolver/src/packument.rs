//! A registry's document about one package. It can be megabytes, of which resolution reads one
//! version, so versions stay as text until asked for.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Range;

use base::text;
use jiff::Timestamp;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::range::parse_version;
use crate::{Manifest, Version};

#[derive(Debug)]
pub struct Packument {
    pub name: String,
    /// How messages name the registry that it is from.
    pub registry: String,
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

type Entries<'a> = HashMap<Cow<'a, str>, &'a RawValue>;

#[derive(Default)]
struct Document<'a> {
    versions: Entries<'a>,
    others: Entries<'a>,
}

/// By hand, since a derived reader refuses a key that comes twice, and reading `versions` later would
/// go through the megabytes again.
impl<'a> Visitor<'a> for Document<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<Cow<str>>()? {
            if key == "versions" {
                self.versions = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else {
                self.others.insert(key, map.next_value()?);
            }
        }
        Ok(self)
    }
}

impl<'a> Document<'a> {
    /// A field of the wrong type counts as empty.
    fn entries(&self, field: &str) -> Entries<'a> {
        self.others.get(field).and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
    }
}

impl Packument {
    pub fn parse(name: &str, registry: &str, json: String) -> serde_json::Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(json.trim_start_matches('\u{feff}'));
        let document = reader.deserialize_map(Document::default())?;
        reader.end()?;
        let times = document.entries("time");
        let release = |(version, manifest): (&Cow<str>, &&RawValue)| {
            let published = times.get(version).and_then(|time| quoted(time).parse().ok());
            let start = manifest.get().as_ptr().addr() - json.as_ptr().addr();
            Some(Release {
                version: parse_version(version)?,
                published,
                manifest: start..start + manifest.get().len(),
            })
        };
        let mut releases: Vec<_> = document.versions.iter().filter_map(release).collect();
        // Of two spellings of one version, the later in the document counts.
        releases.sort_unstable_by(|a, b| {
            a.version.cmp_build(&b.version).then(b.manifest.start.cmp(&a.manifest.start))
        });
        releases.dedup_by(|a, b| a.version.cmp_build(&b.version).is_eq());
        let tags = document.entries("dist-tags").into_iter();
        let tags = tags
            .filter_map(|(tag, version)| Some((tag.into_owned(), parse_version(quoted(version))?)))
            .collect();
        let modified = document.others.get("modified").and_then(|time| quoted(time).parse().ok());
        let mut packument =
            Self { name: name.to_owned(), registry: registry.to_owned(), tags, modified, releases, json };
        packument.mend_tags();
        Ok(packument)
    }

    /// A mirror's tags may point at versions that it lacks. Without a `latest`, npm takes the newest release.
    fn mend_tags(&mut self) {
        let mut tags = std::mem::take(&mut self.tags);
        tags.retain(|_, version| self.release(version).is_some());
        let stable = self.versions().rfind(|version| version.pre_release.is_empty());
        if let Some(newest) = stable.or(self.versions().next_back()) {
            tags.entry("latest".to_owned()).or_insert(newest.clone());
        }
        self.tags = tags;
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
        if json.len() > text::MAX_JSON_BYTES {
            return None;
        }
        serde_json::from_str(&text::without_lone_surrogates(json)).ok()
    }

    fn release(&self, version: &Version) -> Option<&Release> {
        self.releases.get(self.releases.binary_search_by(|release| release.version.cmp(version)).ok()?)
    }
}

fn quoted(string: &RawValue) -> &str {
    string.get().trim_matches('"')
}
