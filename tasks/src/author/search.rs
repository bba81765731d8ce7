//! Finding bundles, in the registry and in the markets' catalogue.

use std::cmp::Reverse;

use base::{Result, files, parallel};
use installer::Context;
use registry_client::{Listing, Registry, SearchHit};
use serde::Serialize;

/// What bundles in a registry are tagged with.
const KEYWORD: &str = "dsh-plugin";

#[derive(Debug, Serialize)]
pub struct Found {
    pub name: String,
    /// The catalogue gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub description: String,
    pub keywords: Vec<String>,
    /// What the catalogue says to add. Without it, that is the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
}

/// Fails only if neither source can be asked.
pub fn search(context: &Context, words: &str) -> Result<Vec<Found>> {
    let registry = context.registry(&files::absolute(".")?);
    let (published, listed) = match parallel::join(|| in_registry(&registry, words), || registry.catalogue())
    {
        (Ok(published), Ok(listed)) => (published, listed),
        (Ok(published), Err(problem)) => {
            context.reporter.warn(&problem.context("the markets' catalogue was not searched"));
            (published, Vec::new())
        }
        (Err(problem), Ok(listed)) => {
            context.reporter.warn(&problem.context("the registry was not searched"));
            (Vec::new(), listed)
        }
        (Err(of_registry), Err(of_catalogue)) => {
            context.reporter.error(&of_catalogue);
            return Err(of_registry);
        }
    };
    let mut found = matching(listed, words);
    for SearchHit { name, version, description, keywords } in published {
        match found.iter_mut().find(|listed| listed.spec.as_ref() == Some(&name)) {
            Some(listed) => (listed.version, listed.keywords) = (Some(version), keywords),
            None => found.push(Found { name, version: Some(version), description, keywords, spec: None }),
        }
    }
    Ok(found)
}

fn in_registry(registry: &Registry, words: &str) -> Result<Vec<SearchHit>> {
    let mut hits = registry.search(format!("keywords:{KEYWORD} {words}").trim())?;
    if hits.is_empty() {
        // Smaller registries know no qualifiers, and may refuse a search for nothing.
        hits = registry.search(words).unwrap_or_default();
    }
    hits.retain(|hit| {
        hit.keywords.iter().any(|keyword| keyword == KEYWORD)
            || hit.name.split(['@', '/', '-', '_', '.']).any(|word| word == "dsh")
    });
    Ok(hits)
}

/// The listings that have every word in either language: first those with it in their name, then by stars.
fn matching(mut listings: Vec<Listing>, words: &str) -> Vec<Found> {
    let words = words.to_lowercase();
    let has_all = |text: &str| {
        let text = text.to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    };
    listings.retain(|it| {
        has_all(&format!(
            "{} {} {} {} {}",
            it.name,
            it.spec.trim_start_matches("github:"),
            it.category,
            it.english,
            it.chinese
        ))
    });
    listings.sort_by_cached_key(|listing| Reverse((has_all(&listing.name), listing.stars)));
    let asks_in_chinese = !words.is_ascii();
    let found = |Listing { name, spec, english, chinese, .. }| {
        let in_chinese = english.is_empty() || (asks_in_chinese && !chinese.is_empty());
        let description = if in_chinese { chinese } else { english };
        Found { name, version: None, description, keywords: Vec::new(), spec: Some(spec) }
    };
    listings.into_iter().map(found).collect()
}
