//! The one path that every change takes: plan, trial, commit. `profiles::plan` has the steps of the first.

use base::Result;
use profiles::{Edit, Effect, Intent, Plan, Policy, Profile, State, Transaction, plan};

use crate::trial::{self, Purpose, Trial};

/// `action` is what the history will say. A dry run returns its errors in the effect.
pub fn change(profile: &Profile, intent: &Intent, action: &str, policy: Policy) -> Result<Effect> {
    if policy.dry_run {
        let plan = plan::rehearse(profile, intent, policy)?;
        return Ok(tried(plan, policy)?.effect);
    }
    let transaction = Transaction::begin(profile)?;
    let plan = plan::make(profile, intent, policy, &transaction.stage()?)?;
    tried(plan, policy)?.commit(transaction, action, policy)
}

/// Boots a copy of the plan, if the policy asks for that, and adds what failed to its errors.
fn tried(mut plan: Plan, policy: Policy) -> Result<Plan> {
    if policy.boot && plan.effect.errors.is_empty() {
        let trial = Trial::of_view(&plan.view, &plan.host, &[], Purpose::Check, policy)?;
        plan.effect.errors = trial::failures(&trial.probe(&[], None)?);
    }
    Ok(plan)
}

/// A change that only installs, which most of the time has nothing to do.
pub fn install(profile: &Profile, intent: &Intent, policy: Policy) -> Result<Effect> {
    Transaction::finish_interrupted(profile)?;
    let asks_no_more = matches!(intent.edits[..], [Edit::Install]) && !policy.boot;
    if asks_no_more && State::current(profile).is_some_and(|state| state.is_final(profile)) {
        return Ok(Effect::default());
    }
    change(profile, intent, "install", policy)
}
