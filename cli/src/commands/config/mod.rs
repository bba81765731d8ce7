//! `dshpin config`.

mod explain;

use std::path::PathBuf;

use base::{Result, problem};
use clap::{Args, Subcommand};
use installer::Context;
use layers::{Value, yaml};
use profiles::Edit;
use profiles::plan::package_changes;
use serde_json::json;
use tasks::inspect::Side;

use self::explain::explain;
use super::change::ChangeArgs;
use crate::output::{self, Text};

const DIFF_EXAMPLES: &str = "\
Examples:
  dshpin config diff web                  What your own layers change
  dshpin config diff web --patch try.yml  What an overlay would change
  dshpin config diff web@3 web            Since entry 3 of its history
  dshpin config diff saved-dump.yml web";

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
        /// A profile, NAME@N from its history, or a saved dump [default: the chosen profile]
        a: Option<String>,
        /// The side to compare it with
        b: Option<String>,
        /// Exit with 1 if they differ
        #[arg(long)]
        exit_code: bool,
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
            Self::Diff { a, b, exit_code, show } => {
                let a = a.map_or_else(|| super::profile(&context, named).map(|it| it.to_string()), Ok)?;
                return Ok(i32::from(diff(&context, &a, b.as_deref(), &show)? && exit_code));
            }
            Self::Explain { row, key, show } => {
                explain(&super::profile(&context, named)?, &row, key.as_deref(), &show)?
            }
            Self::Set { row, key, value, string, change } => {
                let value = if string { value.into() } else { read_value(&value)? };
                let profile = change.profile(context, named)?;
                change.edit(&profile, &format!("config set {row} {key}"), [Edit::Set { row, key, value }])?;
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
            .hint("quote both as one argument: '!!js process.env.NAME'")),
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

/// True if the sides differ.
fn diff(context: &Context, a: &str, b: Option<&str>, show: &ShowArgs) -> Result<bool> {
    let [old, new] = match b {
        Some(b) => Side::pair(context, [a, b], &show.patch)?,
        None => Side::around_top_layers(context, a, &show.patch)?,
    };
    let rows = layers::diff(&old.tree, &new.tree, show.show_secrets);
    let pins = old.pins.as_ref().zip(new.pins.as_ref());
    let host = pins.map(|(old, new)| (&old.0, &new.0)).filter(|(old, new)| old != new);
    let packages = pins.map(|(old, new)| package_changes(&old.1, &new.1)).unwrap_or_default();
    let differs = host.is_some() || !packages.is_empty() || !rows.is_empty();
    if show.json {
        return output::print_json(&json!({ "host": host, "packages": packages, "rows": rows }))
            .map(|()| differs);
    }
    let mut text = Text::default();
    if let Some((old, new)) = host {
        text.host_change(Some(old), new);
    }
    text.package_changes(&packages).row_changes(&rows, true, &context.home).row_totals(&rows).print()?;
    if !differs {
        context.reporter.note("there is no difference");
    }
    Ok(differs)
}
