//! How a lockfile differs from the one that the profile's files would give.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::Result;
use installer::graph_text;
use layers::{Value, yaml};
use resolver::{Edge, Graph, Overrides};

/// The drift that shows without resolving anything.
pub fn input_drift(locked: &Graph, roots: &BTreeMap<String, Edge>, overrides: &Overrides) -> Vec<String> {
    let specs = |edges: &BTreeMap<String, Edge>| {
        edges.iter().map(|(name, edge)| (name.clone(), edge.spec.clone())).collect()
    };
    let mut drift = compare("dependency", "package.json", &specs(&locked.roots), &specs(roots));
    drift.extend(compare("override", "pnpm-workspace.yaml", &locked.overrides.0, &overrides.0));
    drift
}

/// Empty when the two texts say the same, however they are formatted.
pub fn drift(locked: &str, wanted: &str, file: &Path) -> Result<Vec<String>> {
    if locked == wanted {
        return Ok(Vec::new());
    }
    let (locked, wanted) = (yaml::parse(locked, file)?, yaml::parse(wanted, file)?);
    let mut drift = compare("package", "the profile", &packages(&locked), &packages(&wanted));
    for (kind, key, place) in
        [("package patch", "patchedDependencies", "pnpm-workspace.yaml"), ("file", "files", "the profile")]
    {
        let [locked, wanted] = [&locked, &wanted].map(|lock| graph_text::string_map(lock.get(key)));
        drift.extend(compare(kind, place, &locked, &wanted));
    }
    drift.extend(compare(
        "layer",
        "the profile",
        &layers(&locked).into_iter().collect(),
        &layers(&wanted).into_iter().collect(),
    ));
    if drift.is_empty() && layers(&locked) != layers(&wanted) {
        drift.push("the layers are in another order".to_owned());
    }
    if locked.get("host") != wanted.get("host") {
        let (old, new) = (host(&locked), host(&wanted));
        drift.push(if old == new {
            format!("the packages of host {old} have changed")
        } else {
            format!("host is {new} in package.json, but locked as {old}")
        });
    }
    if drift.is_empty() {
        let keys: BTreeSet<_> = locked.entries().chain(wanted.entries()).map(|(key, _)| key).collect();
        let differing = keys
            .into_iter()
            .filter(|key| !locked.get(key).zip(wanted.get(key)).is_some_and(|(a, b)| agree(a, b)));
        drift.extend(differing.map(|key| format!("its `{key}` section does not follow from the profile")));
    }
    Ok(drift)
}

/// Whether two values are equal but for what either masks. The digests cover that, so a better
/// secret scanner is no drift.
fn agree(a: &Value, b: &Value) -> bool {
    let is_masked = |value: &Value| yaml::flow(value).contains("***");
    match (a, b) {
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b)),
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter().zip(b.iter()).all(|(a, b)| agree(&a.0.into(), &b.0.into()) && agree(a.1, b.1))
        }
        _ => a == b || is_masked(a) || is_masked(b),
    }
}

fn host(lock: &Value) -> &str {
    let field = |key| lock.get("host")?.get(key)?.as_str();
    field("kind").filter(|kind| *kind == "minimal").or(field("path")).or(field("version")).unwrap_or_default()
}

fn packages(lock: &Value) -> BTreeMap<String, String> {
    let listed = lock.get("packages").into_iter().flat_map(Value::entries);
    listed
        .map(|(key, entry)| (key.to_owned(), entry.get("integrity").map(yaml::flow).unwrap_or_default()))
        .collect()
}

fn layers(lock: &Value) -> Vec<(String, String)> {
    let field = |layer: &Value, key| layer.get(key).and_then(Value::as_str).map(str::to_owned);
    let listed = lock.get("layers").into_iter().flat_map(Value::items);
    listed
        .filter_map(|layer| field(layer, "bundle").or(field(layer, "file")).zip(field(layer, "digest")))
        .collect()
}

fn compare(
    kind: &str,
    place: &str,
    locked: &BTreeMap<String, String>,
    wanted: &BTreeMap<String, String>,
) -> Vec<String> {
    let names: BTreeSet<_> = locked.keys().chain(wanted.keys()).collect();
    let is_digest =
        |text: &str| ["sha1-", "sha256-", "sha384-", "sha512-"].iter().any(|kind| text.starts_with(kind));
    let describe = |name| match (locked.get(name), wanted.get(name)) {
        (old, new) if old == new => None,
        (Some(old), Some(new)) if is_digest(old) || is_digest(new) => {
            Some(format!("{kind} {name} has changed"))
        }
        (Some(old), Some(new)) => Some(format!("{kind} {name} is {new} in {place}, but locked as {old}")),
        (Some(_), None) => Some(format!("{kind} {name} is locked, but missing from {place}")),
        (None, _) => Some(format!("{kind} {name} is in {place}, but not locked")),
    };
    names.into_iter().filter_map(describe).collect()
}
