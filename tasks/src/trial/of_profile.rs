//! The trial of a profile as it is, for `check`.

use std::path::PathBuf;

use base::{Code, Finding, Result};
use profiles::{Intent, Mode, Policy, Profile, State, TrialKind, open, plan};
use runtime::Report;

use super::run::Request;

/// Boots the files that are installed. Packages that the profile lacks are fetched aside.
pub fn check(profile: &Profile, one_offs: &[PathBuf], kind: TrialKind) -> Result<(Report, Vec<Finding>)> {
    let (view, host, lacks_builds) = match State::in_step(profile, false) {
        Some(state) => (open::whole(profile, Mode::Sync)?, state.host, false),
        None => {
            let policy = Policy { run_scripts: kind == TrialKind::Full, ..Policy::REPORT };
            let plan = plan::rehearse(profile, &Intent::new(Mode::Sync, []), policy)?;
            let has_builds =
                plan.graph.packages.values().any(|it| plan.fetcher.project.verdict(it) == Some(true));
            (plan.view, plan.host, has_builds && !policy.run_scripts)
        }
    };
    let outcome = Request::whole(&view, &host, one_offs, kind).run();
    let mut findings = outcome.findings();
    if lacks_builds {
        for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
            let unsure = finding
                .problem
                .clone()
                .context("could not verify a profile whose build scripts have not run");
            *finding = unsure.code(Code::NotVerified).hint("install it first, or add --boot").warning();
        }
    }
    Ok((outcome.report, findings))
}
