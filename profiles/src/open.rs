//! Getting a view of a profile, without changing it. Packages that it lacks are fetched aside.

use base::Result;
use bundle::check::Files;
use bundle::manifest::is_host_package;
use installer::{Host, dialect_of};
use runtime::Behaviour;

use crate::definition::{read_files, read_layers};
use crate::lockfile::Lock;
use crate::names::{LOCK, MANIFEST};
use crate::plan::{self, Intent, Mode, Policy};
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use crate::state::State;
use crate::strays;
use crate::transaction::Transaction;
use crate::view::View;

/// Fails for a profile that does not exist, unless dsh would create it on first use.
pub fn ensure_known(profile: &Profile) -> Result<()> {
    Transaction::finish_interrupted(profile)?;
    if profile.exists() || Behaviour::is_template(&profile.name) { Ok(()) } else { Err(profile.missing()) }
}

/// The layers as they are on the disk, for a host that the caller knows.
pub fn on(profile: &Profile, host: &Host) -> Result<View> {
    View::new(profile, Some(host.clone()), read_layers(&profile.dir)?, Files::default())
}

/// Enough to compose the layers. Most profiles need no plan for that.
pub fn layers(profile: &Profile) -> Result<View> {
    ensure_known(profile)?;
    if let Some(state) = State::current(profile) {
        return on(profile, &state.host);
    }
    if profile.exists() {
        let mut view = View::new(profile, None, read_layers(&profile.dir)?, Files::default())?;
        if view.manifest.bundles().is_empty() {
            let pin = Lock::host_of(&Snapshot::of(&profile.dir, &[LOCK])?)?;
            view.dialect = pin.and_then(|pin| pin.version).as_ref().map(dialect_of).unwrap_or_default();
            return Ok(view);
        }
        // What another installer has put there can be read as it is.
        let dependencies = view.manifest.dependencies();
        let is_there =
            |name: &String| profile.modules().join(name).join(MANIFEST).exists() || is_host_package(name);
        if !profile.dir.join(LOCK).exists() && !dependencies.is_empty() && dependencies.keys().all(is_there) {
            return on(profile, &plan::host_of(profile)?);
        }
    }
    whole(profile, Mode::Sync)
}

/// All the profile's files, with its lockfile and packages in step with its package.json.
pub fn whole(profile: &Profile, mode: Mode) -> Result<View> {
    ensure_known(profile)?;
    match State::in_step(profile, mode == Mode::Frozen) {
        Some(state) => {
            let (files, mut disk) = (read_files(&profile.dir)?, Files::default());
            strays::hide(profile, &files, &state.placed, &mut disk);
            View::new(profile, Some(state.host), files, disk)
        }
        None => Ok(plan::rehearse(profile, &Intent::new(mode, []), Policy::REPORT)?.view),
    }
}
