//! pnpm-lock.yaml, read to keep the versions that pnpm chose and written so that pnpm keeps ours.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use base::{Result, problem};
use layers::{Value, secrets, yaml};
use resolver::{Edge, EdgeKind, Graph, Overrides, Package, Source, Spec, Version, split_name};

use super::Lock;
use super::graph::{string_map, write_list, write_map};
use crate::profile::{ProfileManifest, Workspace};

/// pnpm drops comments when it writes, so a file without this one holds a change of pnpm's.
const HEADER: &str = "# Kept in step with dshpin.lock by dshpin.";
const FIELDS: [(&str, EdgeKind); 3] = [
    ("dependencies", EdgeKind::Required),
    ("devDependencies", EdgeKind::Required),
    ("optionalDependencies", EdgeKind::Optional),
];

pub fn is_ours(text: &str) -> bool {
    text.starts_with(HEADER)
}

/// pnpm's choices as pins. It does not record ranges, so the edges below the roots have none.
pub fn read(text: &str, file: &Path) -> Result<Graph> {
    // A first document may describe pnpm's own installation.
    let document = yaml::parse_documents(text, file)?.pop().unwrap_or_default();
    let section = |key| document.get(key).unwrap_or(&Value::Null);
    if document != Value::Null
        && !yaml::flow(section("lockfileVersion")).trim_matches(['\'', '"']).starts_with('9')
    {
        return Err(problem!("this lockfile is not in pnpm's format 9").in_file(file).hint(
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
        resolution("integrity").filter(|_| !matches!(source, Source::Git { .. })).map(str::to_owned);
    let package =
        Package { integrity, ..Package::new(name, version.unwrap_or(Version::new(0, 0, 0)), source) };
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

/// By package key, where a registry keeps a tarball that is not at the usual address.
pub type TarballUrls = BTreeMap<String, String>;

pub fn tarball_urls(text: &str) -> TarballUrls {
    let parsed = text.contains("tarball:").then(|| yaml::parse_documents(text, Path::new("")).ok()?.pop());
    let document = parsed.flatten().unwrap_or_default();
    let url = |(key, entry): (&str, &Value)| {
        Some((key.to_owned(), secrets::strip_url(entry.get("resolution")?.get("tarball")?.as_str()?).into()))
    };
    document.get("packages").into_iter().flat_map(Value::entries).filter_map(url).collect()
}

pub fn render(lock: &Lock, manifest: &ProfileManifest, workspace: &Workspace, urls: &TarballUrls) -> String {
    let graph = &lock.graph;
    let mut text = format!(
        "{HEADER}\nlockfileVersion: '9.0'\n\nsettings:\n  autoInstallPeers: false\n  excludeLinksFromLockfile: false\n"
    );
    let mut overrides = graph.overrides.0.clone();
    overrides.extend(workspace.kept_out.iter().map(|name| (name.clone(), Overrides::DROP.to_owned())));
    write_map(&mut text, "overrides", &overrides);
    let hashes =
        lock.patches.iter().map(|(selector, digest)| (selector.clone(), digest.replace("sha256-", "")));
    let hashes: BTreeMap<_, _> = hashes.collect();
    write_map(&mut text, "patchedDependencies", &hashes);

    let reference = |alias: &str, package: &Package| {
        let patch = workspace.patch_for(package).and_then(|(selector, _)| hashes.get(selector));
        let is_plain = alias == package.name || matches!(package.source, Source::Link(_));
        let reference = if is_plain { package.reference() } else { package.key() };
        yaml::inline(&patch.map_or(reference.clone(), |hash| format!("{reference}(patch_hash={hash})")))
            .into_owned()
    };
    let mut importer = String::new();
    for (field, _) in FIELDS {
        let listed = graph.roots.iter().filter(|(alias, _)| manifest.field_of(alias) == field);
        for (index, (alias, edge, package)) in
            listed.filter_map(|(a, e)| Some((a, e, graph.target(e)?))).enumerate()
        {
            importer.extend((index == 0).then(|| format!("\n    {field}:")));
            let spec =
                yaml::inline(graph.overrides.replacement(None, alias, &edge.spec).unwrap_or(&edge.spec));
            let version = reference(alias, package);
            _ = write!(
                importer,
                "\n      {}:\n        specifier: {spec}\n        version: {version}",
                yaml::inline(alias)
            );
        }
    }
    _ = writeln!(text, "\nimporters:\n\n  .:{}", if importer.is_empty() { " {}" } else { &importer });

    let required: BTreeSet<_> = graph.reachable(|edge| edge.kind == EdgeKind::Required);
    let (mut packages, mut snapshots) = (String::new(), String::new());
    for (key, package) in
        graph.packages.iter().filter(|(_, package)| !matches!(package.source, Source::Link(_)))
    {
        write_package(&mut packages, key, package, urls.get(key).map(String::as_str));
        let mut snapshot = String::new();
        for (field, optional) in [("dependencies", false), ("optionalDependencies", true)] {
            let edges = package.edges.iter().filter(|(_, edge)| edge.kind.is_optional() == optional);
            for (index, (alias, target)) in
                edges.filter_map(|(alias, edge)| Some((alias, graph.target(edge)?))).enumerate()
            {
                snapshot.extend((index == 0).then(|| format!("\n    {field}:")));
                _ = write!(snapshot, "\n      {}: {}", yaml::inline(alias), reference(alias, target));
            }
        }
        snapshot.extend((!required.contains(key)).then_some("\n    optional: true"));
        _ = writeln!(
            snapshots,
            "\n  {}:{}",
            reference("", package),
            if snapshot.is_empty() { " {}" } else { &snapshot }
        );
    }
    if !packages.is_empty() {
        _ = write!(text, "\npackages:\n{packages}\nsnapshots:\n{snapshots}");
    }
    text
}

fn write_package(text: &mut String, key: &str, package: &Package, url: Option<&str>) {
    let (reference, integrity) = (package.reference(), package.integrity.as_deref());
    let resolution = match &package.source {
        Source::Git { url, commit, path } => {
            vec![
                ("commit", Some(&**commit)),
                ("path", path.as_deref()),
                ("repo", Some(url)),
                ("type", Some("git")),
            ]
        }
        Source::File(path) if !resolver::is_tarball(path) => {
            vec![("directory", Some(&**path)), ("type", Some("directory"))]
        }
        Source::Registry => vec![("integrity", integrity), ("tarball", url)],
        _ => vec![("integrity", integrity), ("tarball", Some(&reference))],
    };
    let resolution: Value =
        resolution.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect();
    _ = writeln!(text, "\n  {}:\n    resolution: {}", yaml::inline(key), yaml::flow(&resolution));
    if package.source != Source::Registry {
        _ = writeln!(text, "    version: {}", package.version);
    }
    for (field, list) in [("    cpu", &package.cpu), ("    os", &package.os), ("    libc", &package.libc)] {
        write_list(text, field, list);
    }
    write_list(text, "    bundledDependencies", &package.bundled);
    let peers = || package.edges.iter().filter(|(_, edge)| edge.kind.is_peer());
    for (index, (name, edge)) in peers().enumerate() {
        text.extend((index == 0).then_some("    peerDependencies:\n"));
        _ = writeln!(text, "      {}: {}", yaml::inline(name), yaml::inline(&edge.spec));
    }
    for (index, (name, _)) in peers().filter(|(_, edge)| edge.kind.is_optional()).enumerate() {
        text.extend((index == 0).then_some("    peerDependenciesMeta:\n"));
        _ = writeln!(text, "      {}:\n        optional: true", yaml::inline(name));
    }
}
