//! The registry's search.

use std::io::{BufReader, Read};

use base::{Result, problem};
use serde::Serialize;
use serde_json::Value;

use crate::{Registry, parse_url};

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
        let mut url = parse_url(&format!("{}-/v1/search", self.url_for("")?))?;
        url.query_pairs_mut().append_pair("text", text).append_pair("size", "100");
        let found = self.http()?.get(&url, Some(""), &[], |body| {
            serde_json::from_reader::<_, Value>(BufReader::new(body.take(32 << 20)))
                .map_err(|_| unsupported())
        })?;
        let hit = |object: &Value| {
            let field = |key: &str| object["package"][key].as_str().map(str::to_owned);
            let keywords =
                object["package"]["keywords"].as_array().into_iter().flatten().filter_map(Value::as_str);
            Some(SearchHit {
                name: field("name")?,
                version: field("version").unwrap_or_default(),
                description: field("description").unwrap_or_default(),
                keywords: keywords.map(str::to_owned).collect(),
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
