//! pnpm-lock.yaml, written so that pnpm keeps the versions that dshpin chose.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use base::Result;
use installer::Project;
use installer::graph_text::{write_list, write_map};
use layers::{Value, secrets, yaml};
use resolver::{EdgeKind, Overrides, Package, Source};

use super::read::{FIELDS, HEADER};
use crate::lockfile::Lock;
use crate::manifest::ProfileManifest;
use crate::names::PNPM_LOCK;
use crate::snapshot::Snapshot;

/// `kept_out` are the host's packages that pnpm must not install.
pub fn write_lock(
    files: &mut Snapshot,
    lock: &Lock,
    project: &Project,
    kept_out: &BTreeSet<String>,
    new_urls: TarballUrls,
) -> Result<()> {
    let mut urls = tarball_urls(&files.text(PNPM_LOCK)?.unwrap_or_default());
    urls.extend(new_urls);
    files.set(PNPM_LOCK, render(lock, &files.manifest()?, project, kept_out, &urls));
    Ok(())
}

/// By package key, where a registry keeps a tarball that is not at the usual address.
pub type TarballUrls = BTreeMap<String, String>;

fn tarball_urls(text: &str) -> TarballUrls {
    let parsed = text.contains("tarball:").then(|| yaml::parse_documents(text, Path::new("")).ok()?.pop());
    let document = parsed.flatten().unwrap_or_default();
    let url = |(key, entry): (&str, &Value)| {
        Some((key.to_owned(), secrets::strip_url(entry.get("resolution")?.get("tarball")?.as_str()?).into()))
    };
    document.get("packages").into_iter().flat_map(Value::entries).filter_map(url).collect()
}

fn render(
    lock: &Lock,
    manifest: &ProfileManifest,
    project: &Project,
    kept_out: &BTreeSet<String>,
    urls: &TarballUrls,
) -> String {
    let graph = &lock.graph;
    let mut text = format!(
        "{HEADER}\nlockfileVersion: '9.0'\n\nsettings:\n  autoInstallPeers: false\n  excludeLinksFromLockfile: false\n"
    );
    let mut overrides = graph.overrides.0.clone();
    overrides.extend(kept_out.iter().map(|name| (name.clone(), Overrides::DROP.to_owned())));
    write_map(&mut text, "overrides", &overrides);
    let hashes =
        lock.patches.iter().map(|(selector, digest)| (selector.clone(), digest.replace("sha256-", "")));
    let hashes: BTreeMap<_, _> = hashes.collect();
    write_map(&mut text, "patchedDependencies", &hashes);

    let reference = |alias: &str, package: &Package| {
        let patch = project.patch_for(package).and_then(|patch| hashes.get(&patch.selector));
        let is_plain = alias == package.name || matches!(package.source, Source::Link(_));
        let reference = if is_plain { package.reference() } else { package.key() };
        yaml::inline(&patch.map_or(reference.clone(), |hash| format!("{reference}(patch_hash={hash})")))
            .into_owned()
    };
    let mut importer = String::new();
    for (field, _) in FIELDS {
        let listed = graph.roots.iter().filter(|(alias, _)| manifest.field_of(alias) == field);
        importer += &block(
            field,
            listed.filter_map(|(alias, edge)| {
                let spec =
                    yaml::inline(graph.overrides.replacement(None, alias, &edge.spec).unwrap_or(&edge.spec));
                let version = reference(alias, graph.target(edge)?);
                Some((alias, format!("\n        specifier: {spec}\n        version: {version}")))
            }),
        );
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
            let targets = edges.filter_map(|(alias, edge)| {
                Some((alias, format!(" {}", reference(alias, graph.target(edge)?))))
            });
            snapshot += &block(field, targets);
        }
        if !required.contains(key) {
            snapshot += "\n    optional: true";
        }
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
    let ranges = block(
        "peerDependencies",
        peers().map(|(name, edge)| (name, format!(" {}", yaml::inline(&edge.spec)))),
    );
    let optional = peers().filter(|(_, edge)| edge.kind.is_optional());
    let flags = block(
        "peerDependenciesMeta",
        optional.map(|(name, _)| (name, "\n        optional: true".to_owned())),
    );
    for line in ranges.lines().skip(1).chain(flags.lines().skip(1)) {
        _ = writeln!(text, "{line}");
    }
}

/// A key and its map, on new lines and four columns in; nothing if the map is empty.
fn block<'a>(key: &str, entries: impl Iterator<Item = (&'a String, String)>) -> String {
    let lines: String =
        entries.map(|(name, value)| format!("\n      {}:{value}", yaml::inline(name))).collect();
    if lines.is_empty() { lines } else { format!("\n    {key}:{lines}") }
}
