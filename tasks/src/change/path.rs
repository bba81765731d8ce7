//! The one path that every change takes: plan, trial, commit. `profiles::plan` has the steps of the first.

use base::Result;
use profiles::{Edit, Effect, Intent, Policy, Profile, State, Transaction, TrialKind, plan};

use crate::trial;

/// `action` is what the history will say. A dry run returns its errors in the effect.
pub fn change(profile: &Profile, intent: &Intent, action: &str, policy: Policy) -> Result<Effect> {
    if policy.dry_run {
        let mut plan = plan::rehearse(profile, intent, policy)?;
        trial::prove(&mut plan, intent, policy.trial);
        return Ok(plan.effect);
    }
    let transaction = Transaction::begin(profile)?;
    let mut plan = plan::make(profile, intent, policy, &transaction.stage()?)?;
    trial::prove(&mut plan, intent, policy.trial);
    plan.commit(transaction, action, policy)
}

/// A change that only installs, which most of the time has nothing to do.
pub fn install(profile: &Profile, intent: &Intent, policy: Policy) -> Result<Effect> {
    Transaction::finish_interrupted(profile)?;
    let asks_no_more = matches!(intent.edits[..], [Edit::Install]) && policy.trial != TrialKind::Full;
    if asks_no_more && State::current(profile).is_some_and(|state| state.is_final(profile)) {
        return Ok(Effect::default());
    }
    change(profile, intent, "install", policy)
}
