//! A host in the store, and what it does.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use base::{Code, Result, files, problem, text};
use bundle::manifest::host_mismatch;
use layers::{Dialect, yaml};
use resolver::{Range, Version};
use runtime::{Behaviour, NodeNeed};
use serde::{Deserialize, Serialize};

use super::pin::{DSH, HostKind, HostPin};
use crate::context::Context;
use crate::folders::has_content;

/// In a host's folder: its section of the lockfile, and what it is.
pub const PIN_FILE: &str = "host.yml";
pub const INFO_FILE: &str = "host.json";

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Host {
    pub(super) kind: HostKind,
    pub version: Version,
    pub dir: PathBuf,
}

/// A host's own record of itself.
#[derive(Deserialize, Serialize)]
pub struct Info {
    pub kind: HostKind,
    pub version: Version,
    /// Its packages of which no plugin may bring a second copy.
    pub shared: BTreeSet<String>,
}

impl Host {
    /// The hosts in the store, oldest first.
    pub fn installed(context: &Context) -> Vec<Self> {
        let mut hosts: Vec<_> =
            files::children(&context.store.hosts()).into_iter().filter_map(Self::open).collect();
        hosts.sort_by_cached_key(|host| {
            (host.version.clone(), host.dir.join(INFO_FILE).metadata().and_then(|m| m.modified()).ok())
        });
        hosts
    }

    /// The newest dsh in the store.
    pub fn newest(context: &Context) -> Option<Self> {
        Self::installed(context).into_iter().rfind(|host| host.kind == HostKind::Dsh)
    }

    pub(super) fn open(dir: PathBuf) -> Option<Self> {
        let info: Info = text::read_json(&dir.join(INFO_FILE)).ok()?;
        Some(Self { kind: info.kind, version: info.version, dir })
    }

    /// Whether the store has it, and the files that every command reads are not empty.
    pub fn is_installed(&self) -> bool {
        let is_emptied =
            self.modules().join(DSH).join("lib/bin.js").metadata().is_ok_and(|found| found.len() == 0);
        !is_emptied && [INFO_FILE, PIN_FILE].iter().all(|name| has_content(&self.dir.join(name)))
    }

    pub fn modules(&self) -> PathBuf {
        self.dir.join("node_modules")
    }

    /// A running host holds a shared lock on this.
    pub fn lock_file(&self) -> PathBuf {
        self.dir.join(INFO_FILE)
    }

    pub fn pin(&self) -> Result<HostPin> {
        let file = self.dir.join(PIN_FILE);
        HostPin::parse(&text::read(&file)?, &file)
    }

    pub fn shared(&self) -> Result<BTreeSet<String>> {
        Ok(text::read_json::<Info>(&self.dir.join(INFO_FILE))?.shared)
    }

    pub fn behaviour(&self) -> Behaviour {
        Behaviour::of(&self.version)
    }

    /// Whether it is dsh, which reads the profile's files and the home itself. The minimal host is
    /// handed a tree.
    pub fn is_dsh(&self) -> bool {
        self.kind != HostKind::Minimal
    }

    /// Whether it is a folder of the user's, of which no tarball exists.
    pub fn is_checkout(&self) -> bool {
        self.kind == HostKind::Source
    }

    /// Whether a boot cache can be built for it: its files never change, and it has dsh's launcher.
    pub fn takes_boot_cache(&self) -> bool {
        self.kind == HostKind::Dsh && self.modules().join("@deepseek-ai/dsh-app-boot").exists()
    }

    /// The bundles of a template that this host has.
    pub fn template(&self, name: &str) -> Option<&'static [&'static str]> {
        if self.is_dsh() { self.behaviour().template(name) } else { None }
    }

    /// The bundles that a new profile starts with.
    pub fn first_bundles(&self, profile: &str) -> &'static [&'static str] {
        self.template(profile).unwrap_or(if self.is_dsh() { &["@deepseek-ai/dsh-base"] } else { &[] })
    }

    /// Whether one row that fails keeps the whole host from starting.
    pub fn stops_on_failing_row(&self) -> bool {
        self.is_dsh() && self.behaviour().failing_row_stops_boot
    }

    /// Whether its Node runs TypeScript outside node_modules. Every Node that dsh accepts does.
    pub fn strips_types(&self, context: &Context) -> bool {
        let node = || runtime::Node::find(self.node_need(), &context.store.runtime()).ok().flatten();
        self.is_dsh() || node().is_none_or(|node| node.strips_types())
    }

    pub fn dialect(&self) -> Dialect {
        dialect_of(&self.version)
    }

    pub fn node_need(&self) -> NodeNeed {
        if self.is_dsh() { NodeNeed::of_dsh(&self.modules().join(DSH)) } else { NodeNeed::Minimal }
    }

    pub fn for_checks(&self) -> bundle::check::HostFacts {
        let engines_decide = self.behaviour().engines_decide;
        bundle::check::HostFacts {
            version: self.version.clone(),
            modules: self.modules(),
            engines_decide,
            dialect: self.dialect(),
        }
    }

    /// Why a package does not accept this host, if it does not.
    pub fn mismatch(&self, manifest: &resolver::Manifest) -> Option<String> {
        let behaviour = self.behaviour();
        let rejection = |version: &Version| {
            host_mismatch(manifest.peers(), manifest.engine("dsh"), version, behaviour.engines_decide)
        };
        let needed = rejection(&self.version)?;
        // A host that enforces nothing may pass for the release that it leads to.
        let is_near_enough = !behaviour.skips_bundles && rejection(&self.release()).is_none();
        (!is_near_enough).then(|| format!("needs {needed}, and the host is {}", self.version))
    }

    /// Why another version of a package would be better: a mismatch, or a range that only its author enforces.
    pub fn misfit(&self, manifest: &resolver::Manifest) -> Option<String> {
        self.mismatch(manifest).or_else(|| {
            let range = manifest.intended_hosts()?;
            let parsed = Range::parse(range)?;
            let fits = parsed.matches_prerelease(&self.version) || parsed.matches_prerelease(&self.release());
            (!fits).then(|| format!("is for dsh {range}, and the host is {}", self.version))
        })
    }

    fn release(&self) -> Version {
        Version { pre_release: Default::default(), ..self.version.clone() }
    }

    /// A file whose change makes this another host: the manifest of a checkout.
    pub fn changes_with(&self) -> Option<PathBuf> {
        self.is_checkout().then(|| self.modules().join(DSH).join("package.json"))
    }

    /// All hosts share a home and migrate it one way.
    pub fn ensure_reads_home(&self, context: &Context) -> Result<()> {
        if !self.is_dsh() || can_read_home(&self.version, context) {
            return Ok(());
        }
        Err(problem!("a newer host has rewritten this file, and dsh {} cannot read it", self.version)
            .code(Code::HostMismatch)
            .in_file(context.home.join(".credentials.yaml"))
            .hint(format!(
                "stay on 0.1.1 or later, use another DSH_HOME, or put back a copy that `host use` kept in {}",
                context.home_copies().display()
            )))
    }
}

pub fn can_read_home(version: &Version, context: &Context) -> bool {
    let file = context.home.join(".credentials.yaml");
    let is_versioned = || {
        text::read(&file)
            .and_then(|text| yaml::parse(&text, &file))
            .is_ok_and(|doc| doc.get("version").is_some())
    };
    Behaviour::of(version).reads_versioned_credentials || !is_versioned()
}

pub fn dialect_of(version: &Version) -> Dialect {
    let behaviour = Behaviour::of(version);
    Dialect { file_urls: behaviour.file_urls, core_schema: behaviour.core_schema }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            HostKind::Dsh => write!(f, "dsh {}", self.version),
            HostKind::Minimal => f.write_str("minimal"),
            HostKind::Source => write!(f, "dsh {} from source", self.version),
        }
    }
}
