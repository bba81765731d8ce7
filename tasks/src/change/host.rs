//! Moving a profile to another host, and finding the plugins that this would break.

use base::{Code, Result, problem};
use profiles::plan::{Breakage, rehearse};
use profiles::{Edit, Effect, Intent, Policy, Profile};

use super::home_copy;
use super::path::change;

/// `to` is an [`Edit::UseHost`]. With `update`, the plugins that would break move to versions that fit.
pub fn use_host(profile: &Profile, to: Edit, update: bool, action: &str, policy: Policy) -> Result<Effect> {
    let updating = |names: Vec<String>| {
        let update = (!names.is_empty()).then_some(Edit::Update { names, latest: true });
        Intent::edit([to.clone()].into_iter().chain(update))
    };
    let mut breaks = Vec::new();
    if profile.exists() {
        let plan = rehearse(profile, &updating(Vec::new()), Policy::REPORT)?;
        for broken in plan.effect.breaks {
            let update = fitting_version(profile, &updating(vec![broken.name.clone()]), &broken.name);
            breaks.push((Breakage { update, ..broken }, plan.host.to_string()));
        }
    }
    let updates = breaks.extract_if(.., |(broken, _)| update && broken.update.is_some());
    let intent = updating(updates.map(|(broken, _)| broken.name).collect());
    for (Breakage { name, version, update }, host) in &breaks {
        let problem =
            problem!("{name} {version} would break on {host}").code(Code::HostMismatch).of_package(name);
        profile.context.reporter.warn(&problem.hint(match update {
            Some(version) => format!("{version} fits; add --update to take it"),
            None => "no other version fits; disable or remove it first".to_owned(),
        }));
    }
    let effect = change(profile, &intent, action, policy)?;
    if !policy.dry_run
        && let Some((_, host)) = &effect.host
    {
        home_copy::keep(&profile.context, host);
    }
    Ok(Effect { breaks: breaks.into_iter().map(|(broken, _)| broken).collect(), ..effect })
}

/// The version that an intent gives a dependency, if that passes the checks.
fn fitting_version(profile: &Profile, intent: &Intent, name: &str) -> Option<String> {
    let plan = rehearse(profile, intent, Policy::REPORT).ok()?;
    let fits = plan.effect.breaks.iter().all(|broken| broken.name != name);
    if fits { Some(plan.graph.root(name)?.version.to_string()) } else { None }
}
