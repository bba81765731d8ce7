//! dshpin.lock. Most of it is the host and the tree, which a change seldom needs to read, so those
//! sections are cut out as text before the rest is parsed.

mod drift;
mod merge;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use base::{Code, Remedy, Result, files, problem};
use installer::{HostPin, graph_text};
use layers::{LockFormat, Value, yaml};
use memchr::{memchr_iter, memmem};
use resolver::Graph;

pub use self::drift::{drift, input_drift};
use crate::names::LOCK;
use crate::snapshot::Snapshot;
use crate::stack::{Origin, Stack};

/// What a lockfile pins. Its layers and tree follow from this and the user's files.
#[derive(Clone, Debug)]
pub struct Lock {
    pub format: LockFormat,
    pub host: HostPin,
    pub graph: Graph,
    /// From a selector in `patchedDependencies` to its patch's digest.
    pub patches: BTreeMap<String, String>,
    /// From the path of a file in the profile that is no layer to its digest.
    pub files: BTreeMap<String, String>,
    /// It had git conflict markers, and holds the pins of both sides.
    pub conflicted: bool,
}

impl Lock {
    pub fn of(files: &Snapshot) -> Result<Option<Self>> {
        let (Some(text), file) = (files.text(LOCK)?, files.dir.join(LOCK)) else { return Ok(None) };
        let Some([ours, theirs]) = conflict_sides(&text) else { return Self::parse(&text, &file).map(Some) };
        let (mut ours, theirs) = (Self::parse(&ours, &file)?, Self::parse(&theirs, &file)?);
        // A home only moves forward, so the newer host is the one that both sides can use.
        if theirs.host.version > ours.host.version {
            ours.host = theirs.host;
        }
        Ok(Some(Self { graph: merge::graphs(ours.graph, &theirs.graph), conflicted: true, ..ours }))
    }

    /// The packages, of which a profile with no lockfile has none.
    pub fn graph_of(files: &Snapshot) -> Result<Graph> {
        Ok(Self::of(files)?.map(|lock| lock.graph).unwrap_or_default())
    }

    /// The host alone, with no need to read the packages.
    pub fn host_of(files: &Snapshot) -> Result<Option<HostPin>> {
        let Some(text) = files.text(LOCK)? else { return Ok(None) };
        let is_known = text.contains("\nlockVersion: 2\n") || text.contains("\nlockVersion: 1\n");
        match section(&text, "host") {
            Some(range) if is_known && conflict_sides(&text).is_none() => {
                HostPin::parse(&text[range], &files.dir.join(LOCK)).map(Some)
            }
            _ => Ok(Self::of(files)?.map(|lock| lock.host)),
        }
    }

    /// Whether git has mixed the hunks of two hosts, so that neither side is whole.
    pub(crate) fn has_conflict_in_host(text: &str) -> bool {
        section(text, "host").is_some_and(|range| text[range].contains("\n<<<<<<< "))
    }

    fn parse(text: &str, file: &Path) -> Result<Self> {
        let invalid = |what: &str| {
            let problem = problem!("{what}").code(Code::InvalidFile).in_file(file);
            problem.hint("restore it from git, or delete it").remedy(Remedy::RollBack)
        };
        let host = section(text, "host");
        let document = yaml::parse(&without(text, [host.clone(), section(text, "tree")]), file)?;
        let format = match document.get("lockVersion").and_then(Value::as_f64) {
            Some(1.0) => LockFormat::One,
            Some(2.0) => LockFormat::Two,
            Some(newer) if newer > 2.0 => {
                let unknown = problem!("this lockfile has format {newer}, and this dshpin reads up to 2");
                return Err(unknown.code(Code::NewerFormat).in_file(file).hint("upgrade dshpin"));
            }
            _ => return Err(invalid("this is not a dshpin lockfile: it has no lockVersion")),
        };
        Ok(Self {
            format,
            host: HostPin::parse(&text[host.ok_or_else(|| invalid("the lockfile names no host"))?], file)?,
            graph: graph_text::read(&document, file)?,
            patches: graph_text::string_map(document.get("patchedDependencies")),
            files: graph_text::string_map(document.get("files")),
            conflicted: false,
        })
    }

    /// `dir` is the profile's folder.
    pub(crate) fn render(&self, stack: &Stack, dir: &Path) -> String {
        let mut text = "# Written by dshpin. Commit it with package.json and cordis.patch.yml.\n".to_owned();
        _ = writeln!(text, "lockVersion: {}", self.format as u8);
        graph_text::write(&mut text, &self.graph, "");
        graph_text::write_map(&mut text, "patchedDependencies", &self.patches);
        graph_text::write_map(&mut text, "files", &self.files);
        text += if stack.locked_layers().next().is_none() { "\nlayers: []\n" } else { "\nlayers:\n" };
        for (origin, layer, platforms) in stack.locked_layers() {
            _ = match layer.file.strip_prefix(dir) {
                Ok(path) if !origin.is_bundle() => {
                    writeln!(text, "  - file: {}", yaml::inline(&files::slashed(path)))
                }
                _ => writeln!(text, "  - bundle: {}", yaml::inline(&layer.label)),
            };
            graph_text::write_list(&mut text, "    platforms", platforms);
            _ = writeln!(text, "    digest: sha256-{}", layer.digest(self.format));
        }
        _ = writeln!(
            text,
            "\ntreeDigest: sha256-{}\n",
            stack.portable_tree(Origin::is_locked).digest(self.format)
        );
        let tree = stack.portable_tree(Origin::is_bundle).locked(self.format);
        text += &yaml::emit(&Value::from_iter([("tree".to_owned(), tree)]));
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
