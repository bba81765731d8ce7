//! The registry's search.

use std::io::{BufReader, Read};

use base::{Result, problem};
use serde::Serialize;
use serde_json::Value;

use crate::{Registry, parse_url};

/// The most that npm's registry gives at once.
const MAX_HITS: &str = "250";

#[derive(Debug, Serialize)]
pub struct SearchHit {
    pub name: String,
    pub version: String,
    pub description: String,
    pub keywords: Vec<String>,
}

impl Registry {
    pub fn search(&self, text: &str) -> Result<Vec<SearchHit>> {
        let unsupported =
            || problem!("this registry has no search").hint("name one that has with --registry");
        self.online("a search result")?;
        let mut url = parse_url(&format!("{}-/v1/search", self.url_for("")?))?;
        url.query_pairs_mut().append_pair("text", text).append_pair("size", MAX_HITS);
        let found = self.http()?.get(&url, Some(""), &[], |body| {
            serde_json::from_reader::<_, Value>(BufReader::new(body.take(32 << 20)))
                .map_err(|_| unsupported())
        })?;
        let hit = |object: &Value| {
            let field = |key: &str| object["package"][key].as_str().map(str::to_owned);
            // Verdaccio answers with a part of each package's document, as its author wrote it.
            let keywords = match &object["package"]["keywords"] {
                Value::String(words) => words.split([',', ' ']).filter(|word| !word.is_empty()).collect(),
                list => Vec::from_iter(list.as_array().into_iter().flatten().filter_map(Value::as_str)),
            };
            let latest = object["package"]["dist-tags"]["latest"].as_str().map(str::to_owned);
            Some(SearchHit {
                name: field("name")?,
                version: field("version").or(latest).unwrap_or_default(),
                description: field("description").unwrap_or_default(),
                keywords: keywords.into_iter().map(str::to_owned).collect(),
            })
        };
        Ok(found.ok_or_else(unsupported)?["objects"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(hit)
            .collect())
    }
}
