//! A host as the user names it, and as the lockfile pins it.

use std::fmt;
use std::path::{Path, PathBuf};

use base::{Code, Remedy, Result, files, problem};
use layers::{Value, yaml};
use resolver::{Graph, Selector, Spec, Version};
use serde::{Deserialize, Serialize};

use crate::graph_text;

pub const DSH: &str = "@deepseek-ai/dsh";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HostKind {
    Dsh,
    Minimal,
    /// dsh, run from a folder of the user's.
    Source,
}

#[derive(Clone, Debug)]
pub enum HostChoice {
    Dsh(Selector),
    Minimal,
    Source(PathBuf),
}

impl HostChoice {
    /// `base` is the folder that a relative path starts from.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let is_path = text.contains(['/', '\\']) || text.starts_with('.');
        match Spec::parse(text) {
            _ if text == "minimal" => Ok(Self::Minimal),
            Ok(Spec::Registry { name: None, selector: Selector::Range(range) }) => {
                Ok(Self::Dsh(Selector::Range(range)))
            }
            _ if is_path || base.join(text).is_dir() => Ok(Self::Source(files::resolve(base, text))),
            Ok(Spec::Registry { name: None, selector }) => Ok(Self::Dsh(selector)),
            _ => Err(problem!("`{text}` is not a host")
                .hint("name a dsh version, `minimal`, or the folder of a dsh checkout")),
        }
    }

    pub fn is_exactly(&self, pin: &HostPin) -> bool {
        matches!(self, Self::Dsh(Selector::Range(range)) if pin.kind == HostKind::Dsh && range.to_string() == pin.to_string())
    }

    pub fn is_met_by(&self, pin: &HostPin) -> bool {
        match (self, pin.kind) {
            (Self::Dsh(Selector::Range(range)), HostKind::Dsh) => {
                pin.version.as_ref().is_some_and(|v| range.matches_prerelease(v))
            }
            (Self::Dsh(Selector::Tag(_)), HostKind::Dsh) | (Self::Minimal, HostKind::Minimal) => true,
            (Self::Source(path), HostKind::Source) => pin.path.as_ref() == Some(path),
            _ => false,
        }
    }
}

/// The lockfile's `host` section. Its text names the host's folder, so it is parsed in full only
/// when the store lacks that folder.
#[derive(Clone, Debug, PartialEq)]
pub struct HostPin {
    pub(super) kind: HostKind,
    pub version: Option<Version>,
    pub path: Option<PathBuf>,
    pub text: String,
    file: PathBuf,
}

impl HostPin {
    pub(super) fn of_packages(kind: HostKind, version: &Version, packages: &Graph) -> Self {
        let name = if kind == HostKind::Minimal { "minimal" } else { "dsh" };
        let mut text = format!("host:\n  kind: {name}\n  version: {version}\n");
        graph_text::write(&mut text, packages, "  ");
        Self { kind, version: Some(version.clone()), path: None, text, file: PathBuf::new() }
    }

    pub(super) fn of_source(path: &Path) -> Self {
        let text = format!("host:\n  kind: source\n  path: {}\n", yaml::inline(&files::slashed(path)));
        Self {
            kind: HostKind::Source,
            version: None,
            path: Some(path.to_owned()),
            text,
            file: PathBuf::new(),
        }
    }

    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let heading = yaml::parse(text.split("  dependencies:").next().unwrap_or(text), file)?;
        let field = |key| heading.get("host")?.get(key)?.as_str();
        let version = field("version").and_then(|version| Version::parse(version).ok());
        let kind = match (field("kind"), &version, field("path")) {
            (Some("source"), _, Some(path)) => return Ok(Self::of_source(Path::new(path))),
            (Some("dsh"), Some(_), _) => HostKind::Dsh,
            (Some("minimal"), Some(_), _) => HostKind::Minimal,
            _ => {
                let invalid = problem!("the lockfile's host cannot be read").code(Code::InvalidFile);
                return Err(invalid.in_file(file).hint("restore the file from git").remedy(Remedy::RollBack));
            }
        };
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text.to_owned() };
        Ok(Self { kind, version, path: None, text, file: file.to_owned() })
    }

    pub fn graph(&self) -> Result<Graph> {
        graph_text::read(yaml::parse(&self.text, &self.file)?.get("host").unwrap_or(&Value::Null), &self.file)
    }
}

/// As `host use` takes it.
impl fmt::Display for HostPin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, &self.version) {
            (Some(path), _) => f.write_str(&files::slashed(path)),
            (_, Some(version)) if self.kind == HostKind::Dsh => version.fmt(f),
            _ => f.write_str("minimal"),
        }
    }
}
