//! Hosts: locked sets of packages, unpacked once in the store and shared by the profiles that pin them.

mod default;
mod install;
mod pin;
mod source;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use base::{Result, files, problem, text};
use layers::{Dialect, yaml};
use resolver::Version;
use runtime::{Behaviour, NodeNeed};
use serde::{Deserialize, Serialize};

pub use self::install::Hosts;
pub use self::pin::{HostChoice, HostPin};
use crate::Context;

pub const DSH: &str = "@deepseek-ai/dsh";
/// In a host's folder: its section of the lockfile, and what it is.
const PIN_FILE: &str = "host.yml";
const INFO_FILE: &str = "host.json";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HostKind {
    Dsh,
    Minimal,
    /// dsh, run from a folder of the user's.
    Source,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Host {
    pub kind: HostKind,
    pub version: Version,
    pub dir: PathBuf,
}

/// A host's own record of itself.
#[derive(Deserialize, Serialize)]
struct Info {
    kind: HostKind,
    version: Version,
    /// Its packages of which no plugin may bring a second copy.
    shared: BTreeSet<String>,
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

    fn open(dir: PathBuf) -> Option<Self> {
        let info: Info = text::read_json(&dir.join(INFO_FILE)).ok()?;
        Some(Self { kind: info.kind, version: info.version, dir })
    }

    pub fn is_installed(&self) -> bool {
        self.dir.join(INFO_FILE).exists()
    }

    pub fn modules(&self) -> PathBuf {
        self.dir.join("node_modules")
    }

    /// A running host holds a shared lock on this.
    pub(crate) fn lock_file(&self) -> PathBuf {
        self.dir.join(INFO_FILE)
    }

    pub fn pin(&self) -> Result<HostPin> {
        let file = self.dir.join(PIN_FILE);
        HostPin::parse(&text::read(&file)?, &file)
    }

    pub(crate) fn shared(&self) -> Result<BTreeSet<String>> {
        Ok(text::read_json::<Info>(&self.dir.join(INFO_FILE))?.shared)
    }

    pub fn behaviour(&self) -> Behaviour {
        Behaviour::of(&self.version)
    }

    pub fn dialect(&self) -> Dialect {
        dialect_of(&self.version)
    }

    pub fn node_need(&self) -> NodeNeed {
        if self.kind == HostKind::Minimal { NodeNeed::Minimal } else { NodeNeed::Dsh }
    }

    pub fn for_checks(&self) -> bundle::check::Host {
        let engines_decide = self.behaviour().engines_decide;
        bundle::check::Host {
            version: self.version.clone(),
            modules: self.modules(),
            engines_decide,
            dialect: self.dialect(),
        }
    }

    /// Why a package does not accept this host, if it does not.
    pub fn mismatch(&self, manifest: &resolver::Manifest) -> Option<String> {
        let engines_decide = self.behaviour().engines_decide;
        let needed = bundle::manifest::host_mismatch(
            manifest.peers(),
            manifest.engine("dsh"),
            &self.version,
            engines_decide,
        )?;
        Some(format!("needs {needed}, and the host is {}", self.version))
    }

    /// A file whose change makes this another host: the manifest of a checkout.
    pub(crate) fn changes_with(&self) -> Option<PathBuf> {
        (self.kind == HostKind::Source).then(|| self.modules().join(DSH).join("package.json"))
    }

    /// All hosts share a home and migrate it one way.
    pub(crate) fn ensure_reads_home(&self, context: &Context) -> Result<()> {
        if self.kind == HostKind::Minimal || can_read_home(&self.version, context) {
            return Ok(());
        }
        Err(problem!("a newer host has rewritten this file, and dsh {} cannot read it", self.version)
            .in_file(context.home.join(".credentials.yaml"))
            .hint("stay on 0.1.1 or later, or run the older host with another DSH_HOME"))
    }
}

fn can_read_home(version: &Version, context: &Context) -> bool {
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
