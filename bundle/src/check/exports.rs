//! Node's rules for `exports`. The resolver library follows bundlers, which accept more: they guess at
//! extensions, map whole folders, and go on past a condition that is `null`.

use serde_json::{Map, Value};

/// What a target of `exports` comes to.
enum Outcome {
    Path(String),
    /// It is `null` or invalid, which ends a search through conditions.
    Withheld,
    NoCondition,
}

/// The path, as a relative URL, that `exports` give for `.` or `./SUBPATH`.
pub fn target(exports: &Value, subpath: &str, conditions: &[&str]) -> Option<String> {
    let subpaths = exports.as_object().filter(|map| map.keys().any(|key| key.starts_with('.')));
    let (target, star) = match subpaths {
        Some(map) if map.keys().all(|key| key.starts_with('.')) => matching(map, subpath)?,
        None if subpath == "." => (exports, None),
        _ => return None,
    };
    match (resolve(target, conditions), star) {
        (Outcome::Path(path), None) => Some(path),
        (Outcome::Path(path), Some(star)) if stays_inside(star) => Some(path.replace('*', star)),
        _ => None,
    }
}

/// The most specific entry for a subpath, and what its `*` stands for.
fn matching<'a>(map: &'a Map<String, Value>, subpath: &'a str) -> Option<(&'a Value, Option<&'a str>)> {
    let is_exact = !subpath.contains('*') && !subpath.ends_with('/');
    if is_exact && let Some(target) = map.get(subpath) {
        return Some((target, None));
    }
    let patterns = map.iter().filter_map(|(key, target)| {
        let (start, end) = key.split_once('*').filter(|(_, end)| !end.contains('*'))?;
        let star = subpath.strip_prefix(start)?.strip_suffix(end).filter(|star| !star.is_empty())?;
        Some(((start.len(), key.len()), (target, Some(star))))
    });
    patterns.max_by_key(|(rank, _)| *rank).map(|(_, found)| found)
}

fn resolve(target: &Value, conditions: &[&str]) -> Outcome {
    match target {
        Value::String(path) if path.strip_prefix("./").is_some_and(stays_inside) => {
            Outcome::Path(path.clone())
        }
        Value::Object(cases) => {
            let met = cases.iter().filter(|(key, _)| *key == "default" || conditions.contains(&key.as_str()));
            let mut outcomes = met.map(|(_, target)| resolve(target, conditions));
            outcomes.find(|outcome| !matches!(outcome, Outcome::NoCondition)).unwrap_or(Outcome::NoCondition)
        }
        Value::Array(choices) if !choices.is_empty() => {
            let outcomes = choices.iter().map(|target| resolve(target, conditions));
            outcomes.fold(Outcome::NoCondition, |best, next| match (&best, &next) {
                (Outcome::Path(_), _) | (_, Outcome::NoCondition) => best,
                _ => next,
            })
        }
        _ => Outcome::Withheld,
    }
}

fn stays_inside(path: &str) -> bool {
    !path
        .split(['/', '\\'])
        .any(|part| matches!(part, "." | "..") || part.eq_ignore_ascii_case("node_modules"))
}
