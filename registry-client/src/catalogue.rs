//! The catalogue that dsh's plugin markets show. Most of its plugins are only in git.

use std::io::Read;

use base::{Code, Result, problem};
use resolver::Spec;
use serde_json::Value;

use crate::{Registry, http, parse_url};

const DEFAULT_URL: &str = "https://awesome-dsh-plugin.com/plugins.json";
/// The markets read this variable too.
const URL_VARIABLE: &str = "DSHM_REGISTRY_URL";
const MAX_BYTES: u64 = 32 << 20;

/// One plugin of the catalogue.
#[derive(Debug)]
pub struct Listing {
    pub name: String,
    /// What `add` takes.
    pub spec: String,
    pub category: String,
    pub english: String,
    pub chinese: String,
    pub stars: u64,
}

impl Registry {
    /// Leaves out the entries that name nothing to install.
    pub fn catalogue(&self) -> Result<Vec<Listing>> {
        let advice = format!("check the network, or name a mirror of the catalogue in {URL_VARIABLE}");
        let named = std::env::var(URL_VARIABLE).ok().filter(|url| !url.trim().is_empty());
        let url = parse_url(named.as_deref().unwrap_or(DEFAULT_URL)).map_err(|why| why.hint(&advice))?;
        self.online("the catalogue")?;
        let fetched = self.http()?.get(&url, None, &[], |body| {
            let mut bytes = Vec::new();
            body.take(MAX_BYTES).read_to_end(&mut bytes)?;
            Ok(parse(&bytes))
        });
        match fetched.map_err(|failure| base::Problem::from(failure).hint(&advice))? {
            Some(Some(listings)) => Ok(listings),
            _ => Err(problem!("{} is no catalogue of plugins", http::shown(&url))
                .code(Code::Network)
                .hint(advice)),
        }
    }
}

fn parse(bytes: &[u8]) -> Option<Vec<Listing>> {
    let text = String::from_utf8_lossy(bytes);
    let document: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    Some(document["plugins"].as_array()?.iter().filter_map(listing).collect())
}

fn listing(entry: &Value) -> Option<Listing> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Some(Listing {
        name: entry["name"].as_str()?.to_owned(),
        spec: spec(entry)?,
        category: text(&entry["category"]),
        english: text(entry["description"].get("en").unwrap_or(&entry["description"])),
        chinese: text(&entry["description"]["zh"]),
        stars: entry["stars"].as_u64().unwrap_or_default(),
    })
}

/// A published package is built already, so it goes before the repository.
fn spec(entry: &Value) -> Option<String> {
    if let Some(name) = entry["npm"].as_str().filter(|name| resolver::is_valid_name(name)) {
        return Some(name.to_owned());
    }
    let tarball = entry["tarball"].as_str().map(str::to_owned);
    let repository = entry["url"].as_str().map(repository_spec);
    let installed = entry["install"].as_str().and_then(|line| line.split_once(" add "));
    let installed = installed.map(|(_, spec)| spec.trim().trim_matches(['"', '\'']).to_owned());
    [tarball, installed, repository].into_iter().flatten().find(|spec| is_remote(spec))
}

/// A folder's page on GitHub, `OWNER/REPO/tree/BRANCH/FOLDER`, names a package inside the repository.
fn repository_spec(url: &str) -> String {
    let Some(page) = url.trim_end_matches('/').strip_prefix("https://github.com/") else {
        return format!("git+{url}");
    };
    let (repository, tree) = page.split_once("/tree/").unwrap_or((page, ""));
    match tree.split_once('/') {
        Some((_branch, folder)) => format!("github:{repository}#path:/{folder}"),
        None => format!("github:{repository}"),
    }
}

/// Users paste a spec into a shell, so one that a shell would read as more than a word is not offered.
fn is_remote(spec: &str) -> bool {
    let is_one_word = spec.chars().all(|letter| letter.is_alphanumeric() || "@:./_#+~=%-".contains(letter));
    is_one_word && matches!(Spec::parse(spec), Ok(Spec::Git(_) | Spec::Url(_)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_gives_the_spec_to_add() {
        let url = "https://github.com/me/plugins";
        let cases = [
            (json!({ "npm": "@me/memo", "url": url }), Some("@me/memo")),
            (json!({ "npm": null, "url": url }), Some("github:me/plugins")),
            (
                json!({ "url": format!("{url}/tree/main/packages/memo/") }),
                Some("github:me/plugins#path:/packages/memo"),
            ),
            (
                json!({ "tarball": "https://example.com/memo.tgz", "url": url }),
                Some("https://example.com/memo.tgz"),
            ),
            (
                json!({ "install": "dsh plugin --profile web add github:me/memo#v1", "url": url }),
                Some("github:me/memo#v1"),
            ),
            (
                json!({ "install": "dsh plugin add github:me/memo#v1; reboot", "url": url }),
                Some("github:me/plugins"),
            ),
            (json!({ "install": "dsh plugin add link:/etc" }), None),
        ];
        for (entry, wanted) in cases {
            assert_eq!(spec(&entry).as_deref(), wanted, "{entry}");
        }
    }
}
