//! Booting a package as it would be packed, in a new profile on the host that the checks use.

use std::path::Path;

use base::{Code, Finding, Problem, Result};
use bundle::manifest::{Manifest, is_host_package};
use installer::{Context, Host, HostChoice};
use profiles::{Mode, Policy, Stack, TrialKind, open, plan};
use runtime::{Report, RowStatus};

use super::packages;
use crate::trial::{Outcome, Request, Trial};

/// The full trial of each package at `path`. It reports the rows that are not the host's own.
pub fn boot(context: &Context, path: &Path) -> Result<(Report, Vec<Finding>)> {
    let (mut all, mut findings) = (Report::default(), Vec::new());
    for project in packages::projects(path)? {
        let outcome = boot_one(context, &project, TrialKind::Full)?;
        findings.extend(outcome.findings());
        all.rows.extend(outcome.report.rows);
        all.tools = outcome.report.tools;
    }
    Ok((all, findings))
}

/// The trial before a release. It finds no error in what may only be missing from a new profile.
pub(super) fn prove(context: &Context, manifest: &Manifest, project: &Path, kind: TrialKind) -> Vec<Finding> {
    let unsure = |problem: Problem| {
        let problem = problem.context("could not verify that it boots").code(Code::NotVerified);
        problem.hint("add it to a profile that has what it needs, to see").warning()
    };
    let outcome = match boot_one(context, project, kind) {
        Ok(outcome) => outcome,
        Err(problem) => return vec![unsure(problem)],
    };
    let injected = manifest.json["dsh"]["client"]["inject"].as_array().into_iter().flatten();
    let peers = manifest.dependencies("peerDependencies").map(|(name, _)| name);
    let mut needed = injected.filter_map(|name| name.as_str()).chain(peers);
    let may_lack_others = Host::newest(context).is_none() || needed.any(|name| !is_host_package(name));
    let mut rows = outcome.report.rows.iter().chain(outcome.report.page.iter().flatten());
    let is_in_doubt = may_lack_others && !rows.any(|row| matches!(row.state, RowStatus::Failed(_)));
    let judge =
        |finding: Finding| if finding.is_error() && is_in_doubt { unsure(finding.problem) } else { finding };
    outcome.findings().into_iter().map(judge).collect()
}

fn boot_one(context: &Context, project: &Path, kind: TrialKind) -> Result<Outcome> {
    let choice = Host::newest(context).map_or("minimal".to_owned(), |host| host.version.to_string());
    let trial = Trial::new(context, HostChoice::parse(&choice, project)?, Policy::INSTALL)?;
    let (profile, host) = (&trial.profile, plan::host_of(&trial.profile)?);
    let template = Stack::of_bundles(&open::layers(profile)?, None).tree();
    let hosts_own: Vec<_> = template.rows().into_iter().filter_map(|row| row.id).collect();

    trial.add(&[packages::published_spec(project, &profile.context.home.join("packed"))?], &[])?;
    let mut outcome = Request::whole(&open::whole(profile, Mode::Sync)?, &host, &[], kind).run();
    outcome.report.rows.retain(|row| !hosts_own.contains(&row.id) || !row.is_fine());
    Ok(outcome)
}
