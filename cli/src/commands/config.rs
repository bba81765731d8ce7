//! `dshpin config`.

use std::path::PathBuf;

use base::{Result, problem};
use clap::{Args, Subcommand};
use layers::{Action, Explanation, Value, yaml};
use profiles::inspect::{self, Side};
use profiles::{Context, Profile, package_changes};
use serde_json::json;

use super::change::ChangeArgs;
use crate::output::changes::state_word;
use crate::output::{self, BOLD, DIM, GREEN, PLAIN, Text};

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
pub enum Config {
    /// Compare two trees by row and key
    #[command(after_help = DIFF_EXAMPLES)]
    Diff {
        /// A profile, NAME@N from its history, or a saved dump
        a: String,
        b: Option<String>,
        /// Exit with 1 if they differ
        #[arg(long)]
        exit_code: bool,
        #[command(flatten)]
        view: View,
    },
    /// Show which layers touched a row or one of its keys, and which won
    #[command(after_help = "Example:\n  dshpin config explain --profile web system-prompt persona")]
    Explain {
        #[arg(long, value_name = "NAME")]
        profile: String,
        row: String,
        /// A dotted path inside the row's config, or `disabled`
        key: Option<String>,
        #[command(flatten)]
        view: View,
    },
    /// Set one key in the profile's patch, and keep the row's others
    #[command(after_help = SET_EXAMPLES)]
    Set {
        #[arg(long, value_name = "NAME")]
        profile: String,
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
        #[arg(long, value_name = "NAME")]
        profile: String,
        row: String,
        key: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
}

#[derive(Args)]
pub struct View {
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
    pub fn run(self, context: Context) -> Result<i32> {
        match self {
            Self::Diff { a, b, exit_code, view } => {
                return Ok(i32::from(diff(&context, &a, b.as_deref(), &view)? && exit_code));
            }
            Self::Explain { profile, row, key, view } => {
                explain(&Profile::new(&context, &profile)?, &row, key.as_deref(), &view)?
            }
            Self::Set { profile, row, key, value, string, change } => {
                let value = if string { value.into() } else { read_value(&value)? };
                let profile = change.network.profile(context, &profile)?;
                change.install_first(&profile)?;
                change.edit(&profile, &format!("config set {row} {key}"), |draft| {
                    draft.set(&row, &key, value)
                })?;
            }
            Self::Unset { profile, row, key, change } => {
                let profile = change.network.profile(context, &profile)?;
                change.install_first(&profile)?;
                let action = format!("config unset {row} {}", key.as_deref().unwrap_or_default());
                change.edit(&profile, action.trim_end(), |draft| draft.unset(&row, key.as_deref()))?;
            }
        }
        Ok(0)
    }
}

/// Only what is plainly meant as YAML is read as YAML, so that `a: b # c` stays text.
fn read_value(text: &str) -> Result<Value> {
    let parsed = yaml::parse(text, "the value".as_ref());
    match (text.strip_prefix("!!js ").map(str::trim), parsed) {
        (Some(expression), Ok(quoted @ Value::Js(_))) if expression.starts_with(['"', '\'']) => Ok(quoted),
        (Some(expression), _) => Ok(Value::Js(expression.to_owned())),
        (_, parsed) if text.starts_with(['[', '{', '"', '\'']) => parsed.map_err(|problem| {
            problem!("the value is not YAML: {}", problem.message).hint("to set it as text, add --string")
        }),
        (_, Ok(scalar @ (Value::Bool(_) | Value::Number(_)))) if !text.contains(char::is_whitespace) => {
            Ok(scalar)
        }
        _ if text == "null" => Ok(Value::Null),
        _ => Ok(text.into()),
    }
}

/// True if the sides differ.
fn diff(context: &Context, a: &str, b: Option<&str>, view: &View) -> Result<bool> {
    let [old, new] = match b {
        Some(b) => [Side::load(context, a, &[])?, Side::load(context, b, &view.patch)?],
        None => Side::around_top_layers(context, a, &view.patch)?,
    };
    let rows = layers::diff(&old.tree, &new.tree, view.show_secrets);
    let pins = old.pins.as_ref().zip(new.pins.as_ref());
    let host = pins.map(|(old, new)| (&old.0, &new.0)).filter(|(old, new)| old != new);
    let packages = pins.map(|(old, new)| package_changes(&old.1, &new.1)).unwrap_or_default();
    let differs = host.is_some() || !packages.is_empty() || !rows.is_empty();
    if view.json {
        return output::print_json(&json!({ "host": host, "packages": packages, "rows": rows }))
            .map(|()| differs);
    }
    let mut text = Text::default();
    if let Some((old, new)) = host {
        text.host_change(Some(old), new);
    }
    text.package_changes(&packages).row_changes(&rows, true, &context.home).print()?;
    if !differs {
        context.reporter.note("there is no difference");
    }
    Ok(differs)
}

fn explain(profile: &Profile, row: &str, key: Option<&str>, view: &View) -> Result<()> {
    let installed = profile.open()?;
    let stack = installed.stack(&view.patch).whole()?;
    let explanation = layers::explain(&stack.layers(|_| true), stack.dialect, row, key, view.show_secrets)?;
    let others = inspect::other_voices(&installed, row, explanation.name.as_deref());
    if view.json {
        let mut report = json!(explanation);
        report["others"] = json!(others);
        return output::print_json(&report);
    }
    let mut text = describe(&explanation);
    others.iter().for_each(|other| _ = text.end().wrapped(PLAIN, 0, format!("Also: {other}.")));
    text.print()
}

fn describe(explanation: &Explanation) -> Text {
    let mut text = Text::default();
    let module = explanation.name.as_deref().unwrap_or("no module");
    text.add(BOLD, format!("row {}", explanation.row))
        .line(PLAIN, format!(" ({module}) is {}", state_word(explanation.state)));
    if let Some(key) = &explanation.key {
        text.wrapped(
            PLAIN,
            0,
            explanation
                .value
                .as_ref()
                .map_or(format!("{key} is not set"), |value| format!("{key} is {}", yaml::flow(value))),
        );
    }
    for touch in &explanation.touches {
        let verb = match touch.action {
            Action::Inserted => "inserted",
            Action::Set => "set",
            Action::Dropped => "dropped, by replacing the config,",
            Action::Extended => "given more rows",
            Action::Skipped => "not changed, since the name differs,",
            Action::Unmatched => "not reached",
        };
        text.end()
            .add(PLAIN, format!("{verb} by "))
            .add(BOLD, &touch.label)
            .line(GREEN, if touch.won { " (wins)" } else { "" });
        text.line(DIM, format!("  {}:{}", touch.file.display(), touch.line));
        match &touch.value {
            Some(value @ Value::Map(_)) if explanation.key.is_none() => {
                text.add(PLAIN, textwrap::indent(&yaml::emit(value), "  "))
            }
            Some(value) => text.wrapped(PLAIN, 2, yaml::flow(value)),
            None => &mut text,
        };
        if !touch.dropped.is_empty() {
            text.wrapped(PLAIN, 2, format!("drops {}", touch.dropped.join(", ")));
        }
    }
    text
}
