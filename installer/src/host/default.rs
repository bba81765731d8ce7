//! The host for a profile that pins none.

use std::env;
use std::path::{Path, PathBuf};

use base::{Code, Remedy, Result, files, problem};
use bundle::manifest::Manifest;
use registry_client::Network;
use resolver::Version;

use super::install::Hosts;
use super::installed::{Host, can_read_home};
use super::pin::{DSH, HostKind};

/// Each try costs a few requests, and a registry that fails this many has another problem.
const VERSIONS_TO_TRY: usize = 12;

impl Hosts<'_> {
    /// `in_use` gives the hosts of the home's other profiles.
    pub fn default(&self, in_use: impl FnOnce() -> Vec<Host>) -> Result<Host> {
        let newest_in_use =
            || in_use().into_iter().filter(|host| host.kind == HostKind::Dsh).map(|host| host.version).max();
        let of_home = version_in_links(&self.context.home).or_else(newest_in_use);
        let mut preferred = of_home.clone().or_else(version_on_path);
        if preferred.is_none() && self.context.network == Network::Offline {
            preferred = Host::newest(self.context).map(|host| host.version);
        }
        if let Some(host) = preferred.as_ref().and_then(|version| self.stored(version)) {
            return Ok(host);
        }

        let releases = self.releases()?;
        let latest = releases.tags.get("latest");
        let others =
            releases.versions().rev().filter(|version| latest.is_none_or(|latest| *version <= latest));
        let candidates =
            preferred.iter().chain(others.filter(|version| Some(*version) != preferred.as_ref()));
        let candidates = candidates
            .filter(|version| Some(*version) >= of_home.as_ref() && can_read_home(version, self.context));
        let mut first_failure = None;
        for version in candidates.take(VERSIONS_TO_TRY) {
            match self.stored(version).map_or_else(|| self.resolve(&releases, version), Ok) {
                Ok(host) => {
                    if let Some((wanted, _)) = first_failure {
                        self.context
                            .reporter
                            .note(&format!("using {host}, since the registry cannot serve all of {wanted}"));
                    }
                    return Ok(host);
                }
                Err(problem) if problem.code == Code::IncompleteHost => {
                    _ = first_failure.get_or_insert((version, problem))
                }
                Err(problem) => return Err(problem),
            }
        }
        let (problem, remedy) = match first_failure {
            Some((_, problem)) => (problem, Remedy::UseHost),
            None => (problem!("the registry has no dsh that can read this home"), Remedy::UseMinimalHost),
        };
        Err(problem.or_code(Code::IncompleteHost).hint("use another registry").remedy(remedy))
    }
}

/// The host that last linked its packages into the home. From 0.1.7 none does, so once such a host has
/// left its traces, the links tell of the past.
fn version_in_links(home: &Path) -> Option<Version> {
    let has_manager = |profile: &PathBuf| profile.join(".plugin-manager").exists();
    let profiles = home.join("profiles");
    if home.join("settings.yaml.imported").exists() || files::children(&profiles).iter().any(has_manager) {
        return None;
    }
    version_at(&profiles.join("node_modules").join(DSH))
}

fn version_at(package: &Path) -> Option<Version> {
    let manifest = Manifest::read(package).ok().filter(|manifest| manifest.name() == Some(DSH))?;
    Version::parse(manifest.version()?).ok()
}

/// npm links the command to `lib/bin.js`, or on Windows puts a script beside its node_modules.
fn version_on_path() -> Option<Version> {
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| {
        let command = files::real(folder.join("dsh")).ok()?;
        let places = [
            command.parent()?.parent()?.to_owned(),
            folder.join("node_modules").join(DSH),
            folder.join("..").join(DSH),
        ];
        places.iter().find_map(|place| version_at(place))
    })
}
