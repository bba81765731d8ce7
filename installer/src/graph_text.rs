//! A graph as lockfile text. An edge is its dependent's own range, and names its target only where
//! that is not the one package of that name, so that moving a package changes only its own lines.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::Path;

use base::{Code, Remedy, Result, problem};
use layers::{Value, secrets, yaml};
use resolver::{Edge, EdgeKind, Graph, Overrides, Package, Source, Version, is_valid_name, split_name};

const KINDS: [(&str, EdgeKind); 4] = [
    ("dependencies", EdgeKind::Required),
    ("optionalDependencies", EdgeKind::Optional),
    ("peers", EdgeKind::Peer),
    ("optionalPeers", EdgeKind::OptionalPeer),
];
const ARROW: &str = " => ";
const NO_TARGET: &str = "none";

/// For each name, the key of the only package that has it.
struct Implied<'a>(HashMap<&'a str, Option<&'a str>>);

impl<'a> Implied<'a> {
    fn new(keys: impl Iterator<Item = &'a str>) -> Self {
        let mut only = HashMap::new();
        for key in keys {
            only.entry(split_name(key).0).and_modify(|key| *key = None).or_insert(Some(key));
        }
        Self(only)
    }

    fn target(&self, alias: &str, spec: &str) -> Option<&'a str> {
        let name = spec.strip_prefix("npm:").map_or(alias, |aliased| split_name(aliased).0);
        self.0.get(name).copied().flatten()
    }
}

pub fn write(text: &mut String, graph: &Graph, indent: &str) {
    let implied = Implied::new(graph.packages.keys().map(String::as_str));
    let inner = format!("{indent}    ");
    if !graph.roots.is_empty() {
        text.push('\n');
    }
    write_edges(text, &graph.roots, &implied, indent);
    if !graph.packages.is_empty() {
        _ = write!(text, "\n{indent}packages:");
    }
    for (key, package) in &graph.packages {
        _ = writeln!(text, "\n{indent}  {}:", yaml::inline(key));
        if package.source != Source::Registry {
            _ = writeln!(text, "{inner}version: {}", package.version);
        }
        if let Some(integrity) = &package.integrity {
            _ = writeln!(text, "{inner}integrity: {}", yaml::inline(integrity));
        }
        for (field, list) in [
            ("os", &package.os),
            ("cpu", &package.cpu),
            ("libc", &package.libc),
            ("bundled", &package.bundled),
        ] {
            if !list.is_empty() {
                write_list(text, &format!("{inner}{field}"), list);
            }
        }
        write_edges(text, &package.edges, &implied, &inner);
    }
    write_map(text, "overrides", &graph.overrides.0);
}

fn write_edges(text: &mut String, edges: &BTreeMap<String, Edge>, implied: &Implied, indent: &str) {
    for (field, kind) in KINDS {
        if edges.values().any(|edge| edge.kind == kind) {
            _ = writeln!(text, "{indent}{field}:");
        }
        for (alias, edge) in edges.iter().filter(|(_, edge)| edge.kind == kind) {
            let mut value = secrets::strip_url(&edge.spec);
            if edge.target.as_deref() != implied.target(alias, &edge.spec) || value.contains(ARROW) {
                value = format!("{value}{ARROW}{}", edge.target.as_deref().unwrap_or(NO_TARGET)).into();
            }
            _ = writeln!(text, "{indent}  {}: {}", yaml::inline(alias), yaml::inline(&value));
        }
    }
}

pub fn write_list(text: &mut String, key: &str, items: &[String]) {
    if !items.is_empty() {
        let list = Value::from(items.iter().map(|item| Value::from(item.as_str())).collect::<Vec<_>>());
        _ = writeln!(text, "{key}: {}", yaml::flow(&list));
    }
}

pub fn write_map(text: &mut String, key: &str, map: &BTreeMap<String, String>) {
    if !map.is_empty() {
        _ = writeln!(text, "\n{key}:");
    }
    for (key, value) in map {
        _ = writeln!(text, "  {}: {}", yaml::inline(key), yaml::inline(value));
    }
}

pub fn read(section: &Value, file: &Path) -> Result<Graph> {
    let listed = section.get("packages").unwrap_or(&Value::Null);
    let implied = Implied::new(listed.entries().map(|(key, _)| key));
    let invalid = |what: &str, line: Option<usize>| {
        problem!("the lockfile's entry for {what} cannot be read")
            .at(file, line.unwrap_or(1))
            .code(Code::InvalidFile)
            .hint("restore the file from git")
            .remedy(Remedy::RollBack)
    };
    let mut packages = BTreeMap::new();
    for (key, entry) in listed.entries() {
        let package = read_package(key, entry, &implied).ok_or_else(|| invalid(key, listed.line_of(key)))?;
        packages.insert(key.to_owned(), package);
    }
    let roots = read_edges(section, &implied)
        .ok_or_else(|| invalid("dependencies", section.line_of("dependencies")))?;
    Ok(Graph { roots, packages, overrides: Overrides(string_map(section.get("overrides"))) })
}

fn read_package(key: &str, entry: &Value, implied: &Implied) -> Option<Package> {
    let (name, reference) = split_name(key);
    let field = |key| entry.get(key).and_then(Value::as_str);
    let version = Version::parse(field("version").or(reference)?).ok()?;
    let package = Package {
        integrity: field("integrity").map(str::to_owned),
        os: strings(entry.get("os")),
        cpu: strings(entry.get("cpu")),
        libc: strings(entry.get("libc")),
        bundled: strings(entry.get("bundled")),
        edges: read_edges(entry, implied)?,
        ..Package::new(name, version, Source::from_reference(reference?)?)
    };
    (is_valid_name(name) && package.key() == key).then_some(package)
}

fn read_edges(entry: &Value, implied: &Implied) -> Option<BTreeMap<String, Edge>> {
    let listed = KINDS.iter().flat_map(|&(field, kind)| {
        entry.get(field).into_iter().flat_map(Value::entries).map(move |(alias, value)| (alias, value, kind))
    });
    let edge = |(alias, value, kind): (&str, &Value, EdgeKind)| {
        let value = value.as_str()?;
        let (spec, target) = match value.rsplit_once(ARROW) {
            Some((spec, target)) => (spec, Some(target).filter(|target| *target != NO_TARGET)),
            None => (value, implied.target(alias, value)),
        };
        let edge = Edge { kind, spec: spec.to_owned(), target: target.map(str::to_owned) };
        is_valid_name(alias).then(|| (alias.to_owned(), edge))
    };
    listed.map(edge).collect()
}

pub fn strings(list: Option<&Value>) -> Vec<String> {
    list.into_iter().flat_map(Value::items).filter_map(Value::as_str).map(str::to_owned).collect()
}

pub fn string_map(map: Option<&Value>) -> BTreeMap<String, String> {
    let entries = map.into_iter().flat_map(Value::entries);
    entries.filter_map(|(key, value)| Some((key.to_owned(), value.as_str()?.to_owned()))).collect()
}
