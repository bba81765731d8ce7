//! pnpm-lock.yaml, read to keep the versions that pnpm chose.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Code, Result, problem};
use installer::graph_text::{string_map, strings};
use layers::{Value, secrets, yaml};
use resolver::{Edge, EdgeKind, Graph, Overrides, Package, Source, Spec, Version, split_name};

use super::installed::has_run;
use crate::lockfile::Lock;
use crate::names::{LOCK, PNPM_LOCK};
use crate::snapshot::Snapshot;

/// pnpm drops comments when it writes, so a file without this one holds a change of pnpm's.
pub const HEADER: &str = "# Kept in step with dshpin.lock by dshpin.";
pub const FIELDS: [(&str, EdgeKind); 3] = [
    ("dependencies", EdgeKind::Required),
    ("devDependencies", EdgeKind::Required),
    ("optionalDependencies", EdgeKind::Optional),
];

/// What is installed, or was meant to be: the packages of dshpin.lock and, over them, those that pnpm chose.
pub fn all_pins(files: &Snapshot, lock: Option<&Lock>) -> Result<Graph> {
    pins_if(files, lock, |_| true)
}

/// The versions to keep. dshpin.lock decides, unless pnpm has changed the profile since and that change
/// still stands: git may have restored the committed files, and pnpm-lock.yaml is often not among them.
pub fn pins(files: &Snapshot, lock: Option<&Lock>, is_frozen: bool) -> Result<Graph> {
    pins_if(files, lock, |pnpms| {
        let (Some(lock), Ok(manifest)) = (lock, files.manifest()) else { return true };
        let wanted = manifest.dependencies();
        let is_wanted = |name: &String, edge: &Edge| {
            wanted.get(name).is_some_and(|it| secrets::strip_url(&it.spec) == edge.spec)
        };
        if lock.graph.roots.len() != wanted.len()
            || !lock.graph.roots.iter().all(|(name, edge)| is_wanted(name, edge))
        {
            return true;
        }
        let saved = |name: &str| files.dir.join(name).metadata().and_then(|found| found.modified()).ok();
        !is_frozen
            && has_run(&files.dir)
            && saved(PNPM_LOCK) >= saved(LOCK)
            && pnpms
                .roots
                .iter()
                .all(|(name, edge)| is_wanted(name, edge) || pnpms.overrides.0.contains_key(name))
    })
}

fn pins_if(files: &Snapshot, lock: Option<&Lock>, counts: impl FnOnce(&Graph) -> bool) -> Result<Graph> {
    let locked = lock.map(|lock| lock.graph.clone()).unwrap_or_default();
    let Some(text) = files.text(PNPM_LOCK)?.filter(|text| !text.starts_with(HEADER)) else {
        return Ok(locked);
    };
    let mut pins = match read(&text, &files.dir.join(PNPM_LOCK)) {
        Ok(pins) if counts(&pins) => pins,
        Err(problem) if lock.is_none() => return Err(problem),
        _ => return Ok(locked),
    };
    // pnpm records no version for a folder.
    pins.packages.retain(|key, package| {
        package.source == Source::Registry
            || package.integrity.is_some()
            || !locked.packages.contains_key(key)
    });
    pins.absorb(locked);
    Ok(pins)
}

/// pnpm's choices as pins. It does not record ranges, so the edges below the roots have none.
fn read(text: &str, file: &Path) -> Result<Graph> {
    // A first document may describe pnpm's own installation.
    let document = yaml::parse_documents(text, file)?.pop().unwrap_or_default();
    let section = |key| document.get(key).unwrap_or(&Value::Null);
    if document != Value::Null
        && !yaml::flow(section("lockfileVersion")).trim_matches(['\'', '"']).starts_with('9')
    {
        return Err(problem!("this lockfile is not in pnpm's format 9")
            .code(Code::InvalidFile)
            .in_file(file)
            .hint(
                "convert it by running `pnpm install` in the profile, or delete it to choose versions anew",
            ));
    }
    let mut graph = Graph { overrides: Overrides(string_map(document.get("overrides"))), ..Graph::default() };
    // pnpm's keys for git and URLs are not always ours.
    let mut keys = BTreeMap::new();
    let mut at_paths = BTreeMap::new();
    for (key, entry) in section("packages").entries() {
        match read_package(key, entry) {
            Some(package) if matches!(package.source, Source::File(_)) => _ = at_paths.insert(key, package),
            Some(package) => {
                keys.insert(key, package.key());
                graph.packages.insert(package.key(), package);
            }
            None => {}
        }
    }
    let target = |alias: &str, reference: &str| look_up(&keys, alias, reference).cloned();
    for (key, snapshot) in section("snapshots").entries() {
        let Some(package) = keys.get(without_peers(key)).and_then(|key| graph.packages.get_mut(key)) else {
            continue;
        };
        for (field, kind) in FIELDS {
            let edge = |(alias, reference): (String, String)| {
                let target = Some(target(&alias, &reference)?);
                Some((alias, Edge { kind, spec: String::new(), target }))
            };
            package.edges.extend(string_map(snapshot.get(field)).into_iter().filter_map(edge));
        }
    }
    let importer = section("importers").get(".").unwrap_or(&Value::Null);
    for (field, kind) in FIELDS {
        for (alias, entry) in importer.get(field).into_iter().flat_map(Value::entries) {
            let field = |key| entry.get(key).and_then(Value::as_str).unwrap_or_default();
            let spec = secrets::strip_url(field("specifier")).into_owned();
            // pnpm rewrites a path to start at the profile; a lockfile keeps it as the user wrote it.
            let local = match Spec::parse(&spec) {
                Ok(Spec::Link(path)) => Some(Package::new(alias, Version::new(0, 0, 0), Source::Link(path))),
                Ok(Spec::File(path)) => look_up(&at_paths, alias, field("version"))
                    .map(|package| Package { source: Source::File(path), ..package.clone() }),
                _ => None,
            };
            let target = local.as_ref().map(Package::key).or_else(|| target(alias, field("version")));
            graph.packages.extend(local.map(|package| (package.key(), package)));
            graph.roots.insert(alias.to_owned(), Edge { kind, spec, target });
        }
    }
    Ok(graph)
}

/// An edge gives only the reference of its package, or for an alias the whole key.
fn look_up<'a, T>(by_key: &'a BTreeMap<&str, T>, alias: &str, reference: &str) -> Option<&'a T> {
    let reference = without_peers(reference);
    by_key.get(format!("{alias}@{reference}").as_str()).or(by_key.get(reference))
}

/// A source as pnpm names it. It takes a commit on GitHub as a tarball, which git can give as well.
pub fn source_of(reference: &str) -> Option<Source> {
    let archive =
        reference.strip_prefix("https://codeload.github.com/").and_then(|rest| rest.split_once("/tar.gz/"));
    let as_git =
        archive.map(|(repository, commit)| format!("github:{repository}#{}", commit.replace('#', "&")));
    Source::from_reference(&as_git.unwrap_or_else(|| secrets::strip_url(reference).into()))
}

fn read_package(key: &str, entry: &Value) -> Option<Package> {
    let (name, reference) = split_name(key);
    let resolution = |key| entry.get("resolution")?.get(key)?.as_str();
    let path = resolution("path").map(|path| path.trim_matches('/').to_owned());
    let source = match resolution("repo").zip(resolution("commit")) {
        Some((url, commit)) => {
            Source::Git { url: secrets::strip_url(url).into(), commit: commit.to_owned(), path }
        }
        None => source_of(reference?)?,
    };
    let version =
        entry.get("version").and_then(Value::as_str).or(reference).and_then(|text| Version::parse(text).ok());
    let integrity =
        if matches!(source, Source::Git { .. }) { None } else { resolution("integrity").map(str::to_owned) };
    let package = Package {
        integrity,
        os: strings(entry.get("os")),
        cpu: strings(entry.get("cpu")),
        libc: strings(entry.get("libc")),
        ..Package::new(name, version.unwrap_or(Version::new(0, 0, 0)), source)
    };
    // A round trip refuses a commit or path that a spec could not have held.
    Source::from_reference(&package.reference()).map(|source| Package { source, ..package })
}

/// `1.0.0(react@18.3.1)` as `1.0.0`; a path may have brackets of its own.
fn without_peers(reference: &str) -> &str {
    let is_suffix = |rest: &str| {
        rest.starts_with("(patch_hash=") || rest.split(')').next().is_some_and(|s| s.contains('@'))
    };
    let start =
        reference.match_indices('(').find(|&(at, _)| reference.ends_with(')') && is_suffix(&reference[at..]));
    start.map_or(reference, |(at, _)| &reference[..at])
}
