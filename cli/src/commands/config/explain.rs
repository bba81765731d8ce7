//! `dshpin config explain`.

use std::path::Path;

use base::Result;
use layers::{Action, Explanation, RowState, Value, yaml};
use profiles::Profile;
use tasks::inspect;

use super::ShowArgs;
use crate::output::changes::{label, state_word};
use crate::output::{self, BOLD, DIM, GREEN, PLAIN, Text};

pub fn explain(profile: &Profile, row: &str, key: Option<&str>, show: &ShowArgs) -> Result<()> {
    let explained = inspect::explain(profile, row, key, &show.patch, show.show_secrets)?;
    if show.json {
        return output::print_json(&explained);
    }
    let mut text = describe(&explained.row, explained.session.as_ref(), &profile.context.home);
    for overrider in &explained.others {
        match &overrider.preset {
            Some(preset) => {
                text.end().add(PLAIN, "mounted in each session by the agent preset ").add(BOLD, preset)
            }
            None => text.end().add(PLAIN, "overridden at run time by ").add(BOLD, "settings.yaml"),
        };
        text.line(GREEN, if overrider.won { " (wins)" } else { "" });
        source(&mut text, &overrider.file, overrider.line, overrider.value.as_ref());
    }
    text.print()
}

fn describe(explanation: &Explanation, session: Option<&(String, RowState)>, home: &Path) -> Text {
    let mut text = Text::default();
    let module = explanation.name.as_deref().unwrap_or("no module");
    text.add(BOLD, format!("row {}", explanation.row))
        .line(PLAIN, format!(" ({module}) is {}", state_word(explanation.state)));
    if let Some((preset, state)) = session {
        text.line(PLAIN, format!("it is {} in a new session, by the preset {preset}", state_word(*state)));
    }
    if let Some(key) = &explanation.key {
        let value = explanation.value.as_ref().map_or("not set".to_owned(), yaml::flow);
        text.wrapped(PLAIN, 0, format!("{key} is {value}"));
    }
    for touch in &explanation.touches {
        let verb = match touch.action {
            Action::Inserted if touch.value.is_none() => "inserted without it",
            Action::Inserted => "inserted",
            Action::Set => "set",
            Action::Dropped => "dropped, by replacing the config,",
            Action::Extended => "given more rows",
            Action::Skipped => "not changed, since the name differs,",
            Action::Unmatched => "not reached",
        };
        text.end()
            .add(PLAIN, format!("{verb} by "))
            .add(BOLD, label(&touch.label, home))
            .line(GREEN, if touch.won { " (wins)" } else { "" });
        source(&mut text, &touch.file, touch.line, touch.value.as_ref());
        if !touch.dropped.is_empty() {
            text.wrapped(PLAIN, 2, format!("drops {}", touch.dropped.join(", ")));
        }
    }
    text
}

/// A place in a file, and what it says there. The path stays on one line, for terminals to open.
fn source(text: &mut Text, file: &Path, line: usize, value: Option<&Value>) {
    text.line(DIM, format!("  {}:{line}", file.display()));
    match value {
        Some(value @ Value::Map(_)) => text.lines(PLAIN, &textwrap::indent(&yaml::emit(value), "  ")),
        Some(value) => text.wrapped(PLAIN, 2, yaml::flow(value)),
        None => text,
    };
}
