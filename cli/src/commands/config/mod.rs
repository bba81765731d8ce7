//! `dshpin config`.

mod explain;
mod markdown;

use std::path::PathBuf;

use base::{Result, problem};
use clap::{Args, Subcommand};
use installer::Context;
use layers::{RowChange, Value, yaml};
use profiles::plan::{AgentChange, PackageChange, agent_changes, package_changes};
use profiles::{Edit, Intent, open};
use serde::Serialize;
use tasks::inspect::{self, Side};

use self::explain::explain;
use super::change::ChangeArgs;
use crate::output;

const DIFF_EXAMPLES: &str = "\
Examples:
  dshpin config diff web                  What your own layers change
  dshpin config diff web --patch try.yml  What an overlay would change
  dshpin config diff web@3 web            Since entry 3 of its history
  dshpin config diff saved-dump.yml web
  dshpin config diff main:.dsh/profile .dsh/profile --markdown";

const SET_EXAMPLES: &str = "\
Examples:
  dshpin config set --profile web webserver port 4000
  dshpin config set --profile web llm-deepseek apiKey '!!js process.env.MY_KEY'
  dshpin config set --profile web tool-web disabled true";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Config {
    /// Compare two trees by row and key
    #[command(after_help = DIFF_EXAMPLES)]
    Diff {
        /// A profile, NAME@N from its history, REVISION:PATH from git, or a saved dump [default: the chosen profile]
        a: Option<String>,
        /// The side to compare it with
        b: Option<String>,
        /// Exit with 1 if they differ
        #[arg(long)]
        exit_code: bool,
        /// Print a summary for a pull request
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
        #[command(flatten)]
        show: ShowArgs,
    },
    /// Show which layers touched a row or one of its keys, and which won
    #[command(after_help = "Example:\n  dshpin config explain --profile web system-prompt persona")]
    Explain {
        /// The row's id
        row: String,
        /// A dotted path inside the row's config, or `disabled`
        key: Option<String>,
        #[command(flatten)]
        show: ShowArgs,
    },
    /// Set one key in the profile's patch, and keep the row's others
    #[command(after_help = SET_EXAMPLES)]
    Set {
        /// The row's id
        row: String,
        /// A dotted path inside the row's config, or `disabled`
        key: String,
        /// Text, a number, true, false, null, [..], {..} or `!!js EXPRESSION`
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// Take the value as text, whatever it looks like
        #[arg(long)]
        string: bool,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Take back what the profile's patch says of a key, or of a whole row
    Unset {
        /// The row's id
        row: String,
        /// A key that the patch does not change is taken away instead
        key: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
}

#[derive(Args)]
pub struct ShowArgs {
    /// Apply one more layer, to the last side named (repeatable)
    #[arg(long, value_name = "FILE", value_parser = super::absolute)]
    patch: Vec<PathBuf>,
    /// Do not mask secret values
    #[arg(long)]
    show_secrets: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Config {
    pub fn run(self, context: Context, named: Option<&str>) -> Result<i32> {
        match self {
            Self::Diff { a, b, exit_code, markdown, show } => {
                let a = a.map_or_else(|| super::profile(&context, named).map(|it| it.to_string()), Ok)?;
                return Ok(i32::from(diff(&context, &a, b.as_deref(), markdown, &show)? && exit_code));
            }
            Self::Explain { row, key, show } => {
                explain(&super::profile(&context, named)?, &row, key.as_deref(), &show)?
            }
            Self::Set { row, key, value, string, change } => {
                let value = if string { value.into() } else { read_value(&value)? };
                let profile = change.profile(context, named)?;
                let edit = Edit::Set { row: row.clone(), key: key.clone(), value };
                open::ensure_known(&profile)?;
                let action = format!("config set {row} {key}");
                let effect =
                    tasks::change::change(&profile, &Intent::edit([edit]), &action, change.policy())?;
                let explained = inspect::explain(&profile, &row, Some(&key), &[], false);
                if let Some(hidden) = explained.ok().and_then(|it| it.hidden_by_settings()) {
                    profile.context.reporter.warn(&hidden);
                }
                change.finish(&profile, effect)?;
            }
            Self::Unset { row, key, change } => {
                let profile = change.profile(context, named)?;
                let action = format!("config unset {row} {}", key.as_deref().unwrap_or_default());
                change.edit(&profile, action.trim_end(), [Edit::Unset { row, key }])?;
            }
        }
        Ok(0)
    }
}

/// Only what is plainly meant as YAML is read as YAML, so that `a: b # c` stays text.
fn read_value(text: &str) -> Result<Value> {
    let parsed = yaml::parse(text, "the value".as_ref());
    let expression =
        text.strip_prefix("!!js").filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace));
    // Digits that a number would not keep, as in 007 or a long account number, are text.
    let loses_digits = |number: &Value| {
        text.trim_start_matches(['+', '-']).bytes().all(|byte| byte.is_ascii_digit())
            && yaml::flow(number) != text
    };
    match (expression.map(str::trim), parsed) {
        (Some(""), _) => Err(problem!("`!!js` has no expression after it")
            .hint("quote both as one argument: '!!js process.env.NAME', or in cmd with double quotes")),
        (Some(expression), Ok(quoted @ Value::Js(_))) if expression.starts_with(['"', '\'']) => Ok(quoted),
        (Some(expression), _) => Ok(Value::Js(expression.to_owned())),
        (_, parsed) if text.starts_with(['[', '{', '"', '\'']) => parsed.map_err(|problem| {
            problem!("the value is not YAML: {}", problem.message).hint("to set it as text, add --string")
        }),
        (_, Ok(number @ Value::Number(_))) if loses_digits(&number) => Ok(text.into()),
        (_, Ok(scalar @ (Value::Bool(_) | Value::Number(_)))) if !text.contains(char::is_whitespace) => {
            Ok(scalar)
        }
        _ if text == "null" => Ok(Value::Null),
        _ => Ok(text.into()),
    }
}

#[derive(Serialize)]
struct Difference {
    host: Option<(String, String)>,
    packages: Vec<PackageChange>,
    rows: Vec<RowChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    agent: Vec<AgentChange>,
}

impl Difference {
    fn of([old, new]: [Side; 2], show_secrets: bool) -> Self {
        let pins = old.pins.as_ref().zip(new.pins.as_ref());
        let locked = pins.and_then(|(old, new)| old.packages.as_ref().zip(new.packages.as_ref()));
        Self {
            host: locked.map(|(old, new)| (old.0.clone(), new.0.clone())).filter(|(old, new)| old != new),
            packages: locked.map(|(old, new)| package_changes(&old.1, &new.1)).unwrap_or_default(),
            rows: layers::diff(&old.tree, &new.tree, show_secrets),
            agent: pins
                .map(|(old, new)| agent_changes(&old.files, &new.files, show_secrets))
                .unwrap_or_default(),
        }
    }

    fn is_empty(&self) -> bool {
        self.host.is_none() && self.packages.is_empty() && self.rows.is_empty() && self.agent.is_empty()
    }
}

/// True if the sides differ.
fn diff(context: &Context, a: &str, b: Option<&str>, markdown: bool, show: &ShowArgs) -> Result<bool> {
    let sides = match b {
        Some(b) => Side::pair(context, [a, b], &show.patch)?,
        None => Side::around_top_layers(context, a, &show.patch)?,
    };
    let difference = Difference::of(sides, show.show_secrets);
    if markdown {
        output::print_exact(&markdown::render(&difference))?;
    } else {
        output::show(&difference, show.json, |text, Difference { host, packages, rows, agent }| {
            if let Some((old, new)) = host {
                text.host_change(Some(old), new);
            }
            text.package_changes(packages)
                .row_changes(rows, true, &context.home)
                .agent_changes(agent)
                .row_totals(rows);
        })?;
    }
    if difference.is_empty() && !markdown && !show.json {
        context.reporter.note("there is no difference");
    }
    Ok(!difference.is_empty())
}
