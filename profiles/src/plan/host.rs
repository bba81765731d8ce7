//! Which host a change leaves the profile on.

use base::Result;
use installer::{Host, HostChoice};

use super::change::Change;
use super::intent::Edit;
use crate::lockfile::Lock;
use crate::names::{LOCK, MANIFEST};
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use crate::state::State;

/// The one that the intent names, else the locked one unless package.json asks for another, else the
/// default. It is installed.
pub fn choose(change: &Change, files: &Snapshot) -> Result<Host> {
    let hosts = change.hosts();
    let pin = Lock::host_of(files)?;
    for edit in &change.intent.edits {
        match (edit, &pin) {
            // Choosing the pinned version again must not swap it for the store's other copy of it.
            (Edit::UseHost { choice, refresh: false }, Some(pin)) if choice.is_exactly(pin) => {
                return hosts.pinned(pin);
            }
            (Edit::UseHost { choice, refresh }, _) => return hosts.choose(choice, *refresh),
            _ => {}
        }
    }
    // Files from before dshpin knew the profile pin no host, so the present one stays.
    if !files.has(LOCK)
        && change.before.has(LOCK)
        && let Ok(host) = choose(change, &change.before)
    {
        return Ok(host);
    }

    let parse = |text: &str| HostChoice::parse(text, change.profile.origin());
    let asked = if files.has(MANIFEST) { files.manifest()?.host().map(parse).transpose()? } else { None };
    let is_mixed = files.text(LOCK)?.is_some_and(|text| Lock::has_conflict_in_host(&text));
    match (asked, pin) {
        (Some(asked), pin) if pin.as_ref().is_none_or(|pin| !asked.is_met_by(pin)) => {
            hosts.choose(&asked, false)
        }
        (_, Some(pin)) if is_mixed => hosts.choose(&parse(&pin.to_string())?, false),
        (_, Some(pin)) => hosts.pinned(&pin),
        (_, None) => {
            let profiles = || Profile::all(&change.profile.context);
            hosts.default(|| profiles().iter().filter_map(State::read).map(|state| state.host).collect())
        }
    }
}
