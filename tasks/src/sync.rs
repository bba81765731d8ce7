//! Installing what a profile already says. That needs no trial.

use base::Result;
use installer::Host;
use profiles::{Intent, Mode, Policy, Profile, State, Transaction, plan};

/// Installs what is missing, and takes in what pnpm or an editor has changed.
pub fn sync(profile: &Profile, mode: Mode, policy: Policy) -> Result<Host> {
    match State::in_step(profile, mode == Mode::Frozen) {
        Some(state) => Ok(state.host),
        None => commit(profile, &Intent::new(mode, []), "install", policy),
    }
}

/// Plans and commits. `action` is what the history will say.
pub fn commit(profile: &Profile, intent: &Intent, action: &str, policy: Policy) -> Result<Host> {
    let transaction = Transaction::begin(profile)?;
    let plan = plan::make(profile, intent, policy, &transaction.stage()?)?;
    let host = plan.host.clone();
    plan.commit(transaction, action, policy).map(|_| host)
}
