//! What a package and its dependencies can touch, as far as reading their code shows.
//!
//! It is a summary of honest code. Code that wants to hide something from it can.

mod script;
mod walk;

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::check::Files;

/// Something that code can do outside itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case", tag = "ability", content = "name")]
pub enum Ability {
    StartsPrograms,
    UsesNetwork,
    /// A variable whose name says that it holds a secret.
    ReadsSecret(String),
    ReadsAllVariables,
    ReadsCredentials,
    NativeCode,
    InstallScripts,
    PageScript,
    PageCallsOtherSites,
    /// A file that does not parse, so that it could do anything.
    UnreadCode,
}

impl fmt::Display for Ability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StartsPrograms => "starts programs",
            Self::UsesNetwork => "uses the network",
            Self::ReadsSecret(name) => return write!(f, "reads {name}"),
            Self::ReadsAllVariables => "reads every environment variable",
            Self::ReadsCredentials => "reads dsh's stored credentials",
            Self::NativeCode => "has native code",
            Self::InstallScripts => "has install scripts",
            Self::PageScript => "runs in the web page",
            Self::PageCallsOtherSites => "calls other sites from the page",
            Self::UnreadCode => "has code that could not be read",
        })
    }
}

/// The first place where one package shows an ability.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    #[serde(flatten)]
    pub ability: Ability,
    /// The dependency that has it; `None` for the package itself.
    pub through: Option<String>,
    /// Relative to that package, with forward slashes.
    pub file: String,
    pub line: Option<usize>,
}

/// Sorted by ability, with the package's own evidence ahead of its dependencies'.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Reach(pub Vec<Evidence>);

impl Reach {
    /// Reads the profile's dependency `name` and what it loads. The host's own packages do not count.
    pub fn of(files: &Files, host_modules: Option<&Path>, profile: &Path, name: &str) -> Self {
        let mut found = walk::evidence(files, host_modules, profile, name);
        found.sort_by(|a, b| a.identity().cmp(&b.identity()));
        found.dedup_by(|later, first| later.identity() == first.identity());
        Self(found)
    }

    /// What an earlier version lacked. An ability is new in a package even if another one had it.
    pub fn since(mut self, earlier: &Self) -> Self {
        self.0.retain(|new| earlier.0.iter().all(|old| old.identity() != new.identity()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The evidence for each ability.
    pub fn by_ability(&self) -> impl Iterator<Item = &[Evidence]> {
        self.0.chunk_by(|a, b| a.ability == b.ability)
    }
}

impl Evidence {
    fn identity(&self) -> (&Ability, Option<&str>) {
        (&self.ability, self.through.as_deref())
    }
}
