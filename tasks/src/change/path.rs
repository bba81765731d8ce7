//! The one path that every change takes: plan, trial, commit. `profiles::plan` has the steps of the first.

use base::{Result, parallel};
use profiles::{Edit, Effect, Intent, Plan, Policy, Profile, State, Transaction, TrialKind, plan};

use super::reach;
use crate::trial;

/// `action` is what the history will say. A dry run returns its errors in the effect.
pub fn change(profile: &Profile, intent: &Intent, action: &str, policy: Policy) -> Result<Effect> {
    if policy.dry_run {
        let mut plan = plan::rehearse(profile, intent, policy)?;
        examine(&mut plan, intent, policy);
        return Ok(plan.effect);
    }
    let transaction = Transaction::begin(profile)?;
    let mut plan = plan::make(profile, intent, policy, &transaction.stage()?)?;
    let seen = examine(&mut plan, intent, policy);
    let effect = plan.commit(transaction, action, policy)?;
    reach::remember(profile, &seen);
    Ok(effect)
}

/// Boots the plan and meanwhile reads the packages that it brings, and adds both findings to its effect.
fn examine(plan: &mut Plan, intent: &Intent, policy: Policy) -> reach::Seen {
    let incoming = reach::Incoming::of(plan);
    let (mut found, report) = parallel::join(|| incoming.read(), || trial::prove(plan, intent, policy.trial));
    let seen = report.map(|report| reach::add_registered(&mut found, plan, &report));
    found.retain(|package| !package.is_empty());
    plan.effect.reach = found;
    seen.unwrap_or_default()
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
