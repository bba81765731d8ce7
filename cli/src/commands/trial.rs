//! `dshpin try`.

use base::{Result, files, problem};
use clap::Args;
use profiles::{Context, HostChoice, Profile, Purpose, Rules, Trial};
use runtime::{RowReport, RowStatus, ToolCall};

use super::NetworkArgs;
use super::supervise::Supervisor;
use crate::launcher::Launch;
use crate::output;

const EXAMPLES: &str = r#"This is no sandbox: the packages run with all your rights.

Examples:
  dshpin try ./my-tool --call my_tool '{"name":"Ada"}'
  dshpin try ./my-tool                     Stay up, and reload on every save
  dshpin try some-bundle --profile web -- --no-open"#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Try {
    /// Bundles or plain plugins, as `plugin add` takes them
    #[arg(required_unless_present = "profile")]
    specs: Vec<String>,
    /// Call a tool, print its answer and stop
    #[arg(long, num_args = 2, value_names = ["TOOL", "JSON"])]
    call: Vec<String>,
    /// Use a copy of this profile, without its secrets, and not the minimal host
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use a new profile on this host
    #[arg(long, default_value = "minimal", conflicts_with = "profile")]
    host: String,
    /// Let a package run its build scripts (repeatable)
    #[arg(long, value_name = "NAME")]
    allow_build: Vec<String>,
    /// Go on even if the checks find errors
    #[arg(long)]
    force: bool,
    /// Print the answer as JSON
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
        let call = match &self.call[..] {
            [.., name, arguments] => match serde_json::from_str(arguments) {
                Ok(arguments) => Some(ToolCall { name: name.clone(), arguments }),
                Err(error) => {
                    let problem = problem!("the tool's arguments are not JSON: {error}")
                        .hint(r#"quote them, as in '{"text":"hello"}'"#);
                    return Ok(crate::wrong_usage(&problem));
                }
            },
            _ => None,
        };
        output::remedies::set_target(output::remedies::Target::Throwaway);
        let context = self.network.apply(context);
        let trial = match &self.profile {
            Some(name) => Trial::of(&Profile::new(&context, name)?, &[], Purpose::Try)?,
            None => Trial::new(&context, &HostChoice::parse(&self.host, &files::absolute(".")?)?)?,
        };
        self.run_in(&trial, call).or_else(|problem| {
            trial.profile.context.reporter.error(&problem);
            Ok(1)
        })
    }

    fn run_in(self, trial: &Trial, call: Option<ToolCall>) -> Result<i32> {
        let context = &trial.profile.context;
        trial.add(&self.specs, Rules { force: self.force, ..Rules::default() }, &self.allow_build)?;

        let Some(call) = call else {
            let launch = Launch {
                profile: trial.profile.name.clone(),
                patches: trial.patches(&[])?,
                watch: true,
                app_args: self.app_args,
                ..Launch::default()
            };
            let boot = trial.profile.boot(&launch.patches, &launch.app_args, false)?;
            context.reporter.note("running until interrupted; a saved file takes effect at once");
            return Supervisor { profile: &trial.profile, launch: &launch }.run(boot);
        };
        let report = trial.probe(&[], Some(&call))?;
        let is_waiting = |row: &RowReport| matches!(row.state, RowStatus::Waiting(_));
        if self.profile.is_none() && report.rows.iter().any(is_waiting) {
            context.reporter.note("with --profile web it would have that profile's services");
        }
        context.fail_on(profiles::failures(&report))?;
        let answer = report.answer.ok_or_else(|| {
            problem!("the host gave no answer").hint("run it without --call to see its rows")
        })?;
        if self.json {
            return output::print_json(&answer).map(|()| i32::from(answer.is_error));
        }
        if !answer.is_error {
            return output::print_line(answer.text.trim_end()).map(|()| 0);
        }
        if report.tools.contains(&call.name) {
            let cause = answer.text.trim_end().trim_start_matches("Error: ");
            return Err(problem!("{} failed: {cause}", call.name)
                .hint("check the arguments against the tool's parameters"));
        }
        Err(problem!("there is no tool named {}", call.name).hint(match report.tools.is_empty() {
            true => "register it with `ctx.tools.register` in the plugin's `apply`".to_owned(),
            false => format!("the tools are {}", report.tools.join(", ")),
        }))
    }
}
