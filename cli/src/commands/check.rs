//! `dshpin check`, on a profile or on a package's folder.

use std::path::PathBuf;

use base::{Finding, Result, files};
use clap::Args;
use installer::Context;
use profiles::TrialKind;
use runtime::Report;
use serde_json::json;
use tasks::check::{self, Diagnosis};
use tasks::manage::choose;
use tasks::{author, boot, recovery, trial};

use super::NetworkArgs;
use super::change::TrialArgs;
use crate::output::{self, PLAIN, Text, count};

#[derive(Args)]
#[command(after_help = "Examples:\n  dshpin check --profile web --boot\n  dshpin check ./my-plugin --strict")]
pub struct Check {
    /// A package's folder or tarball, or a workspace's root; by default this one, unless it is no bundle and a profile is chosen here
    #[arg(conflicts_with = "profile")]
    dir: Option<PathBuf>,
    /// Check this profile, by its name or path
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Check with one more layer (repeatable)
    #[arg(long, value_name = "FILE", conflicts_with = "dir", value_parser = super::absolute)]
    patch: Vec<PathBuf>,
    #[command(flatten)]
    trial: TrialArgs,
    /// Make the repairs that have only one meaning
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Run by the host when a patch is saved
    #[arg(long, hide = true, requires = "profile")]
    live: bool,
    /// Run by the host when it has come up
    #[arg(long, hide = true, requires = "profile", value_name = "DIGEST")]
    booted: Option<String>,
    /// Run by the host when its boot has failed
    #[arg(long, hide = true, requires = "profile")]
    failed: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

impl Check {
    pub fn run(self, context: Context) -> Result<i32> {
        let context = self.network.apply(context);
        let names_profile = self.profile.is_some() || !self.patch.is_empty();
        let is_package = self.dir.is_some() || (!names_profile && choose::means_package_here(&context)?);
        let profile =
            if is_package { None } else { Some(super::profile(&context, self.profile.as_deref())?) };
        let patches = boot::save_pipes(&context, &self.patch)?;
        let dir = files::absolute(self.dir.as_deref().unwrap_or(".".as_ref()))?;
        let Diagnosis { mut findings, can_start } = match &profile {
            Some(profile) if self.failed => {
                return super::outcome::explain_failure(profile, &patches).map(|()| 0);
            }
            Some(profile) if let Some(digest) = &self.booted => {
                return recovery::note_boot(profile, digest).map(|()| 0);
            }
            Some(profile) if self.live => {
                Text::default().findings(&check::live_edit(profile, &patches)?).print_aside();
                return Ok(0);
            }
            Some(profile) => {
                if self.fix {
                    check::fix(profile, &patches)?;
                }
                check::check(profile, &patches)?
            }
            None => {
                let findings = author::check(&context, &dir, self.fix)?;
                Diagnosis { can_start: !findings.iter().any(Finding::is_error), findings }
            }
        };

        // A package's folder may be a stranger's, so its code runs only when that is asked for.
        let (kind, mut report) = (self.trial.kind(is_package), None);
        if kind == TrialKind::Full && !can_start {
            context.reporter.note("nothing was booted; correct the errors first");
        } else if kind != TrialKind::Skipped && can_start {
            let (booted, found) = match &profile {
                Some(profile) => trial::check(profile, &patches, kind)?,
                None => author::boot(&context, &dir)?,
            };
            report = Some(booted);
            findings.extend(found);
            findings.sort_by_key(|finding| finding.severity);
        }
        self.show(&findings, report.as_ref())?;
        Ok(i32::from(findings.iter().any(|finding| finding.is_error() || self.strict)))
    }

    fn show(&self, findings: &[Finding], report: Option<&Report>) -> Result<()> {
        if self.json {
            return output::print_json(
                &json!({ "findings": findings, "rows": report.map(|report| &report.rows) }),
            );
        }
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        let summary = match findings.len() {
            0 => "no problem found".to_owned(),
            all => format!("{}, {}", count(errors, "error"), count(all - errors, "warning")),
        };
        let mut text = Text::default();
        if let Some(report) = report
            && self.trial.boot
        {
            text.row_states(report);
        }
        text.findings(findings).line(PLAIN, summary).print()
    }
}
