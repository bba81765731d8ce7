//! The host for a profile that pins none.

use std::env;
use std::path::Path;

use base::{Result, problem};
use bundle::manifest::Manifest;
use registry_client::Network;
use resolver::Version;

use super::install::Unresolved;
use super::{DSH, Host, HostKind, Hosts, can_read_home};
use crate::Profile;
use crate::profile::State;

/// Each try costs a few requests, and a registry that fails this many has another problem.
const VERSIONS_TO_TRY: usize = 12;

impl Hosts<'_> {
    pub fn default(&self) -> Result<Host> {
        let of_home = version_at(&self.context.home.join("profiles/node_modules").join(DSH))
            .or_else(|| self.pinned_in_home());
        let preferred = of_home.clone().or_else(version_on_path);
        let is_offline = self.context.network == Network::Offline;
        let newest_stored = || is_offline.then(|| Some(Host::newest(self.context)?.version))?;
        if let Some(host) = preferred.clone().or_else(newest_stored).and_then(|version| self.stored(&version))
        {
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
                Err(Unresolved::Incomplete(problem)) => _ = first_failure.get_or_insert((version, problem)),
                Err(Unresolved::Failed(problem)) => return Err(problem),
            }
        }
        let problem = first_failure.map_or_else(
            || problem!("the registry has no dsh that can read this home"),
            |(_, problem)| problem,
        );
        Err(problem
            .hint("choose a host with `dshpin host use VERSION --profile NAME`, or use another registry"))
    }

    fn pinned_in_home(&self) -> Option<Version> {
        let hosts =
            Profile::all(self.context).into_iter().filter_map(|profile| Some(State::read(&profile)?.host));
        hosts.filter(|host| host.kind == HostKind::Dsh).map(|host| host.version).max()
    }
}

fn version_at(package: &Path) -> Option<Version> {
    let manifest = Manifest::read(package).ok().filter(|manifest| manifest.name() == Some(DSH))?;
    Version::parse(manifest.version()?).ok()
}

/// npm links the command to `lib/bin.js`, or on Windows puts a script beside its node_modules.
fn version_on_path() -> Option<Version> {
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| {
        let command = folder.join("dsh").canonicalize().ok()?;
        let places = [
            command.parent()?.parent()?.to_owned(),
            folder.join("node_modules").join(DSH),
            folder.join("..").join(DSH),
        ];
        places.iter().find_map(|place| version_at(place))
    })
}
