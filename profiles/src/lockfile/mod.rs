//! dshpin.lock. Most of it is the host and the tree, which a change seldom needs to read, so those
//! sections are cut out as text before the rest is parsed.

mod drift;
pub mod graph;
mod merge;
pub mod pnpm;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use base::{Result, problem};
use layers::{Value, yaml};
use memchr::{memchr_iter, memmem};
use resolver::Graph;

pub use self::drift::{drift, input_drift};
use crate::host::HostPin;

const FORMAT: f64 = 1.0;

/// What a lockfile pins. Its layers and tree follow from this and the user's files.
#[derive(Clone, Debug)]
pub struct Lock {
    pub host: HostPin,
    pub graph: Graph,
    /// From a selector in `patchedDependencies` to its patch's digest.
    pub patches: BTreeMap<String, String>,
    /// It had git conflict markers, and holds the pins of both sides.
    pub conflicted: bool,
}

pub struct LockedLayer {
    /// `bundle` or `file`.
    pub kind: &'static str,
    pub name: String,
    pub platforms: Vec<String>,
    pub digest: String,
}

impl Lock {
    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let Some([ours, theirs]) = conflict_sides(text) else { return Self::parse_clean(text, file) };
        let (mut ours, theirs) = (Self::parse_clean(&ours, file)?, Self::parse_clean(&theirs, file)?);
        // A home only moves forward, so the newer host is the one that both sides can use.
        if theirs.host.version > ours.host.version {
            ours.host = theirs.host;
        }
        Ok(Self { graph: merge::graphs(ours.graph, &theirs.graph), conflicted: true, ..ours })
    }

    /// The host alone, with no need to read the packages.
    pub fn host_of(text: &str, file: &Path) -> Result<HostPin> {
        let is_plain = text.contains(&format!("\nlockVersion: {FORMAT}\n")) && conflict_sides(text).is_none();
        match section(text, "host").filter(|_| is_plain) {
            Some(range) => HostPin::parse(&text[range], file),
            None => Ok(Self::parse(text, file)?.host),
        }
    }

    /// git has then mixed the hunks of two hosts, and neither side is whole.
    pub fn has_conflict_in_host(text: &str) -> bool {
        section(text, "host").is_some_and(|range| text[range].contains("\n<<<<<<< "))
    }

    fn parse_clean(text: &str, file: &Path) -> Result<Self> {
        let invalid = |what: &str| {
            problem!("{what}")
                .in_file(file)
                .hint("restore it from git or with `dshpin profile rollback`, or delete it")
        };
        let host = section(text, "host");
        let document = yaml::parse(&without(text, [host.clone(), section(text, "tree")]), file)?;
        match document.get("lockVersion").and_then(Value::as_f64) {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                let unknown =
                    problem!("this lockfile has format {newer}, and this dshpin reads up to {FORMAT}");
                return Err(unknown.in_file(file).hint("upgrade dshpin"));
            }
            _ => return Err(invalid("this is not a dshpin lockfile: it has no lockVersion")),
        }
        Ok(Self {
            host: HostPin::parse(&text[host.ok_or_else(|| invalid("the lockfile names no host"))?], file)?,
            graph: graph::read(&document, file)?,
            patches: graph::string_map(document.get("patchedDependencies")),
            conflicted: false,
        })
    }

    pub fn render(&self, layers: &[LockedLayer], bundles_tree: &Value, digest: &str) -> String {
        let mut text = format!(
            "# Written by dshpin. Commit it with package.json and cordis.patch.yml.\nlockVersion: {FORMAT}\n"
        );
        graph::write(&mut text, &self.graph, "");
        graph::write_map(&mut text, "patchedDependencies", &self.patches);
        text += if layers.is_empty() { "\nlayers: []\n" } else { "\nlayers:\n" };
        for layer in layers {
            _ = writeln!(text, "  - {}: {}", layer.kind, yaml::inline(&layer.name));
            graph::write_list(&mut text, "    platforms", &layer.platforms);
            _ = writeln!(text, "    digest: {}", layer.digest);
        }
        _ = writeln!(text, "\ntreeDigest: sha256-{digest}\n");
        text += &yaml::emit(&Value::from_iter([("tree".to_owned(), bundles_tree.clone())]));
        text + "\n" + &self.host.text
    }
}

/// A top-level key and its block.
fn section(text: &str, key: &str) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let start = memmem::find(bytes, format!("\n{key}:").as_bytes())? + 1;
    let mut next_lines = memchr_iter(b'\n', &bytes[start..]).map(|at| start + at + 1);
    let end = next_lines.find(|&at| bytes.get(at).is_some_and(u8::is_ascii_alphabetic));
    Some(start..end.unwrap_or(text.len()))
}

/// Blank lines stand in for the sections, so that errors further down name the right line.
fn without(text: &str, mut sections: [Option<Range<usize>>; 2]) -> String {
    sections.sort_by_key(|section| section.as_ref().map(|range| range.start));
    let (mut rest, mut from) = (String::new(), 0);
    for range in sections.into_iter().flatten() {
        rest += &text[from..range.start];
        rest += &"\n".repeat(memchr_iter(b'\n', text[range.clone()].as_bytes()).count());
        from = range.end;
    }
    rest += &text[from..];
    rest.truncate(rest.trim_ascii_end().len());
    rest
}

/// The two files that git could not merge.
fn conflict_sides(text: &str) -> Option<[String; 2]> {
    memmem::find(text.as_bytes(), b"<<<<<<< ")?;
    let (mut sides, mut keep, mut found) = ([String::new(), String::new()], [true, true], false);
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => (keep, found) = ([true, false], true),
            Some("|||||||") => keep = [false, false],
            Some("=======") => keep = [false, true],
            Some(">>>>>>>") => keep = [true, true],
            _ => sides.iter_mut().zip(keep).filter(|(_, keep)| *keep).for_each(|(side, _)| *side += line),
        }
    }
    found.then_some(sides)
}
