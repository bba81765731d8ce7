//! Which versions of Node a host runs on.

use std::fmt;
use std::path::Path;

use js_semver::{Range, Version};

/// A release line that suits every host that does not ask for a later one.
const USUAL_LINE: u64 = 24;

/// The host that a Node must be able to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeNeed {
    /// A dsh that does not say what it needs.
    Dsh,
    /// A dsh with this `engines.node`.
    Stated(String),
    Minimal,
}

impl NodeNeed {
    /// What the dsh package in a folder says, if it says something that can be read.
    pub fn of_dsh(package: &Path) -> Self {
        let manifest = base::text::read_json::<serde_json::Value>(&package.join("package.json"));
        match manifest.unwrap_or_default()["engines"]["node"].as_str() {
            Some(range) if Range::parse(range).is_ok() => Self::Stated(range.to_owned()),
            _ => Self::Dsh,
        }
    }

    pub(super) fn accepts(&self, version: &Version) -> bool {
        let Version { major, minor, patch, .. } = *version;
        match self {
            Self::Dsh => major >= 24 || (major == 22 && minor >= 19),
            // A nightly build counts as the release that it leads to.
            Self::Stated(range) => {
                let release = Version::new(major, minor, patch);
                Self::Minimal.accepts(version)
                    && Range::parse(range).is_ok_and(|range| range.satisfies(&release))
            }
            // `module.register`, which dshpin's hook needs, came with 20.6.
            Self::Minimal => (major, minor) >= (20, 6),
        }
    }

    /// The major version to download: the first long-term line whose late releases will do.
    pub(super) fn line(&self) -> u64 {
        let mut lines = (USUAL_LINE..100).step_by(2);
        lines.find(|major| self.accepts(&Version::new(*major, 999, 0))).unwrap_or(USUAL_LINE)
    }
}

impl fmt::Display for NodeNeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dsh => f.write_str("the dsh host needs Node ^22.19 or >=24"),
            Self::Stated(range) => write!(f, "the dsh host needs Node {range}"),
            Self::Minimal => f.write_str("the minimal host needs Node >=20.6"),
        }
    }
}
