//! The resolved packages and the edges between them, the same on every platform.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use base::{Problem, Result, platform};

use crate::range::parse_version;
use crate::{GitRef, Overrides, Spec, Version};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    /// The direct dependencies, by the name they are installed under.
    pub roots: BTreeMap<String, Edge>,
    /// By [`Package::key`].
    pub packages: BTreeMap<String, Package>,
    pub overrides: Overrides,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    pub name: String,
    pub version: Version,
    pub source: Source,
    pub integrity: Option<String>,
    pub os: Vec<String>,
    pub cpu: Vec<String>,
    pub libc: Vec<String>,
    /// Dependencies that come inside the tarball.
    pub bundled: Vec<String>,
    pub edges: BTreeMap<String, Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Registry,
    Git { url: String, commit: String, path: Option<String> },
    Url(String),
    File(String),
    Link(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub kind: EdgeKind,
    /// As the dependent wrote it; empty where a foreign lockfile does not say.
    pub spec: String,
    /// None when nothing is installed for it: the host has it, or it is optional or a peer.
    pub target: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    Required,
    Optional,
    Peer,
    OptionalPeer,
}

impl EdgeKind {
    pub fn is_peer(self) -> bool {
        matches!(self, Self::Peer | Self::OptionalPeer)
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Self::Optional | Self::OptionalPeer)
    }
}

impl Edge {
    pub fn new(kind: EdgeKind, spec: impl Into<String>) -> Self {
        Self { kind, spec: spec.into(), target: None }
    }
}

impl Package {
    pub fn new(name: &str, version: Version, source: Source) -> Self {
        Self {
            name: name.to_owned(),
            version,
            source,
            integrity: None,
            os: Vec::new(),
            cpu: Vec::new(),
            libc: Vec::new(),
            bundled: Vec::new(),
            edges: BTreeMap::new(),
        }
    }

    /// Whether a package.json's `version` is this package's, however it is spelt.
    pub fn has_version(&self, text: Option<&str>) -> bool {
        text.and_then(parse_version).is_some_and(|version| version == self.version)
    }

    /// `name@version`, or `name@source` for what no registry serves.
    pub fn key(&self) -> String {
        format!("{}@{}", self.name, self.reference())
    }

    pub fn reference(&self) -> String {
        match &self.source {
            Source::Registry => self.version.to_string(),
            Source::Git { url, commit, path } => {
                let scheme = if url.starts_with("git://") {
                    ""
                } else if url.contains("://") {
                    "git+"
                } else {
                    "git+ssh://"
                };
                let path = path.as_ref().map(|path| format!("&path:{path}")).unwrap_or_default();
                format!("{scheme}{url}#{commit}{path}")
            }
            Source::Url(url) => url.clone(),
            Source::File(path) => format!("file:{path}"),
            Source::Link(path) => format!("link:{path}"),
        }
    }

    pub fn runs_on(&self, platform: &Platform) -> bool {
        let allows = |list: &[String], value: &str| {
            let (denied, allowed): (Vec<_>, Vec<_>) = list.iter().partition(|item| item.starts_with('!'));
            !denied.iter().any(|item| &item[1..] == value)
                && (allowed.is_empty() || allowed.iter().any(|item| *item == value || *item == "any"))
        };
        allows(&self.os, platform.os)
            && allows(&self.cpu, platform.cpu)
            && (self.libc.is_empty() || (platform.libc)().is_some_and(|libc| allows(&self.libc, libc)))
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

impl Source {
    /// The inverse of [`Package::reference`].
    pub fn from_reference(reference: &str) -> Option<Self> {
        if Version::parse(reference).is_ok() {
            return Some(Self::Registry);
        }
        Some(match Spec::parse(reference).ok()? {
            Spec::Git(git) => match git.reference {
                GitRef::Named(commit)
                    if commit.len() >= 40 && commit.bytes().all(|b| b.is_ascii_hexdigit()) =>
                {
                    Self::Git { url: git.url, commit, path: git.path }
                }
                _ => return None,
            },
            Spec::Url(url) => Self::Url(url),
            Spec::File(path) => Self::File(path),
            Spec::Link(path) => Self::Link(path),
            Spec::Registry { .. } | Spec::Workspace(_) => return None,
        })
    }
}

/// In Node's words.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub os: &'static str,
    pub cpu: &'static str,
    /// Asked only when a package cares, since the answer costs a file read.
    pub libc: fn() -> Option<&'static str>,
}

impl Platform {
    pub fn current() -> Self {
        Self { os: platform::os(), cpu: platform::cpu(), libc: platform::libc }
    }

    /// Whether a package is named as this platform's binary, like `sharp-linuxmusl-x64`. There is no
    /// other way to tell for one that the registry lacks.
    pub fn is_named_in(&self, name: &str) -> bool {
        let has_word = |wanted: &str| name.split(['-', '_', '/', '.']).any(|word| word == wanted);
        (name.contains(self.os) || (self.os == "win32" && has_word("windows")))
            && has_word(self.cpu)
            && name.contains("musl") == ((self.libc)() == Some("musl"))
    }
}

impl Graph {
    pub fn target(&self, edge: &Edge) -> Option<&Package> {
        self.packages.get(edge.target.as_ref()?)
    }

    /// The package that a direct dependency resolved to.
    pub fn root(&self, alias: &str) -> Option<&Package> {
        self.target(self.roots.get(alias)?)
    }

    /// The keys of the packages that the roots reach over the edges that `follow` accepts.
    pub fn reachable(&self, follow: impl Fn(&Edge) -> bool) -> BTreeSet<String> {
        let mut seen = BTreeSet::new();
        let mut pending: Vec<_> = self.roots.values().collect();
        while let Some(edge) = pending.pop() {
            if let (Some(key), Some(package)) = (&edge.target, self.target(edge))
                && follow(edge)
                && seen.insert(key.clone())
            {
                pending.extend(package.edges.values());
            }
        }
        seen
    }

    /// The keys of the packages that are installed on a platform.
    pub fn needed_on(&self, platform: &Platform) -> BTreeSet<String> {
        self.reachable(|edge| {
            !edge.kind.is_optional() || self.target(edge).is_some_and(|it| it.runs_on(platform))
        })
    }

    /// A broken package, given by key, breaks what requires it, up to the optional edge that lets it go.
    /// Returns the causes by the names of the optional packages that went.
    pub fn drop_broken(
        &mut self,
        mut broken: BTreeMap<String, Problem>,
    ) -> Result<BTreeMap<String, Problem>> {
        let mut dropped = BTreeMap::new();
        while let Some((key, cause)) = broken.pop_first() {
            let Some(package) = self.packages.remove(&key) else { continue };
            let packages = self.packages.iter_mut().map(|(key, package)| (Some(key), &mut package.edges));
            for (owner, edges) in packages.chain([(None, &mut self.roots)]) {
                for edge in edges.values_mut().filter(|edge| edge.target.as_ref() == Some(&key)) {
                    edge.target = None;
                    match (edge.kind, owner) {
                        (EdgeKind::Optional, _) => _ = dropped.insert(package.name.clone(), cause.clone()),
                        (EdgeKind::OptionalPeer, _) => {}
                        (_, Some(owner)) => _ = broken.insert(owner.clone(), cause.clone()),
                        (_, None) => return Err(cause),
                    }
                }
            }
        }
        if !dropped.is_empty() {
            let reachable = self.reachable(|_| true);
            self.packages.retain(|key, _| reachable.contains(key));
        }
        Ok(dropped)
    }

    /// Takes in another graph's pins; where both pin an edge, this one's stands.
    pub fn absorb(&mut self, other: Self) {
        for (alias, edge) in other.roots {
            self.roots.entry(alias).or_insert(edge);
        }
        for (key, package) in other.packages {
            self.packages.entry(key).or_insert(package);
        }
    }
}
