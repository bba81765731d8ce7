//! `dshpin try`.

mod calls;

use std::path::PathBuf;

use base::{Finding, Result, files, problem};
use clap::Args;
use installer::{Context, HostChoice};
use profiles::Policy;
use runtime::{RowReport, RowStatus, ToolCall};
use tasks::author;
use tasks::boot::{self, BootOptions};
use tasks::trial::Trial;
use tasks::watch::Supervisor;

use super::NetworkArgs;
use super::launch::live_check;
use crate::output;

const EXAMPLES: &str = r#"This is no sandbox: the packages run with all your rights.

Examples:
  dshpin try ./my-tool --call my_tool "{name: Ada}"
  dshpin try plugin.js --call first "{}" --call second "@arguments.json"
  dshpin try ./my-tool                     Stay up, and reload on every save
  dshpin try some-bundle --profile web -- --no-open"#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Try {
    /// Bundles or plain plugins, as `plugin add` takes them, or .js and .ts files
    #[arg(required_unless_present_any = ["profile", "patch"])]
    specs: Vec<String>,
    /// Call a tool, print its answer and stop; JSON may be "{name: Ada}" or "@FILE" (repeatable)
    #[arg(long, num_args = 2, value_names = ["TOOL", "JSON"])]
    call: Vec<String>,
    /// Apply one more layer (repeatable)
    #[arg(long, value_name = "FILE", value_parser = super::absolute)]
    patch: Vec<PathBuf>,
    /// Use a copy of this profile, without its secrets, and not the minimal host
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use a new profile on this host
    #[arg(long, default_value = "minimal", conflicts_with = "profile")]
    host: String,
    /// Let a package run its build scripts (repeatable)
    #[arg(long, value_name = "NAME")]
    allow_build: Vec<String>,
    /// Pass this environment variable on; others are hidden, unless any program needs them (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// Go on even if the checks find errors
    #[arg(long)]
    force: bool,
    /// Print the answer as JSON; for several calls, a list
    #[arg(long, requires = "call")]
    json: bool,
    /// Arguments for the profile's app
    #[arg(last = true, conflicts_with = "call")]
    app_args: Vec<std::ffi::OsString>,
    #[command(flatten)]
    network: NetworkArgs,
}

impl Try {
    pub fn run(self, context: Context) -> Result<i32> {
        let calls = calls::parse(&self.call)?;
        output::remedies::set_target(output::remedies::Target::Throwaway);
        let context = self.network.apply(context);
        let policy = Policy { force: self.force, ..Policy::INSTALL };
        let mut trial = match &self.profile {
            Some(name) => Trial::of(&tasks::manage::choose::named(&context, name)?, policy)?,
            None => Trial::new(&context, HostChoice::parse(&self.host, &files::absolute(".")?)?, policy)?,
        };
        trial.variables.clone_from(&self.env);
        self.run_in(&trial, &calls).or_else(|problem| {
            trial.profile.context.reporter.error(&problem);
            output::print_errors_if_json();
            Ok(1)
        })
    }

    fn run_in(self, trial: &Trial, calls: &[ToolCall]) -> Result<i32> {
        let context = &trial.profile.context;
        let mut one_offs = author::add_to(trial, &self.specs, &self.allow_build)?;
        one_offs.extend(author::patches_for(trial, &self.patch)?);

        if calls.is_empty() {
            let (profile, patches) = (&trial.profile, trial.patches(&one_offs)?);
            let on_patch_edit = Some(live_check(profile, &patches)?);
            let options = BootOptions {
                call_back: None,
                patches,
                app_args: self.app_args,
                locked: false,
                on_patch_edit,
            };
            let boot = boot::prepare(profile, &options, Policy::INSTALL)?;
            context.reporter.note("running until interrupted; a saved file takes effect at once");
            let show_rows = output::reports::show_mounted;
            return Supervisor { profile, options: &options, watch: true, trial: Some(trial), show_rows }
                .run(boot);
        }
        let outcome = trial.probe(&one_offs, calls)?;
        let (findings, report) = (outcome.findings(), outcome.report);
        let is_waiting = |row: &RowReport| matches!(row.state, RowStatus::Waiting(_));
        if self.profile.is_none() && report.rows.iter().any(is_waiting) {
            context.reporter.note("with --profile web it would have that profile's services");
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::is_error);
        warnings.iter().for_each(|warning| context.reporter.warn(&warning.problem));
        // A host that died in a call has still answered those before it.
        let code =
            if report.answers.is_empty() { 1 } else { calls::show(context, calls, &report, self.json)? };
        context.fail_on(errors.into_iter().map(|error| error.problem))?;
        if report.answers.len() < calls.len() {
            return Err(problem!("the host gave no answer").hint("run it without --call to see its rows"));
        }
        Ok(code)
    }
}
