//! Bundled dependencies, and theirs, as they are installed in the package's node_modules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::Result;
use serde_json::Value;

use super::package::{Package, slashed, strings};
use super::walk;

/// Their files, relative to `root`. One that is not installed is left out, as npm does.
pub fn files(root: &Package) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let mut seen = HashSet::from([root.dir.clone()]);
    let mut pending: Vec<_> =
        bundled_names(&root.json).into_iter().filter_map(|name| locate(&root.dir, &root.dir, name)).collect();
    let mut packed = HashSet::new();
    while let Some(place) = pending.pop() {
        if !packed.insert(place.clone()) {
            continue;
        }
        let is_link = place.is_symlink();
        let package = Package::read(&place)?;
        let rules = if is_link { package.rules(Vec::new())? } else { package.installed_rules()? };
        let prefix = slashed(place.strip_prefix(&root.dir).unwrap_or(&place));
        found.extend(walk::files(&package, rules)?.into_iter().map(|path| format!("{prefix}/{path}")));
        if seen.insert(package.dir.clone()) {
            // Node looks for a link's dependencies from its target, but only the package can be packed.
            let from = if package.dir.starts_with(&root.dir) { &package.dir } else { &place };
            let names = needed_names(&package.json);
            pending.extend(names.filter_map(|name| locate(&root.dir, from, name)));
        }
    }
    Ok(found)
}

/// The names under `bundleDependencies` that are also needed at run time.
fn bundled_names(json: &Value) -> Vec<&str> {
    let mut names: Vec<_> = match json.get("bundleDependencies").unwrap_or(&json["bundledDependencies"]) {
        Value::Bool(true) => keys(&json["dependencies"]).collect(),
        list => strings(list).chain(keys(list)).collect(),
    };
    let needed: HashSet<_> = needed_names(json).collect();
    names.retain(|name| needed.contains(name) && json["devDependencies"].get(name).is_none());
    names
}

fn needed_names(json: &Value) -> impl Iterator<Item = &str> {
    keys(&json["dependencies"]).chain(keys(&json["optionalDependencies"]))
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str))
}

/// Where Node finds `name` from the folder `from`, looking no higher than `root`.
fn locate(root: &Path, from: &Path, name: &str) -> Option<PathBuf> {
    if !resolver::is_valid_name(name) {
        return None;
    }
    let folders = from.ancestors().take_while(|folder| folder.starts_with(root));
    let mut places = folders.map(|folder| folder.join("node_modules").join(name));
    places.find(|place| place.join("package.json").is_file())
}
