//! Differences in hosts, packages and rows, for plans and for `config diff`.

use std::path::Path;

use layers::{KeyChange, KeyChangeKind, Position, RowChange, RowChangeKind, RowState, Value, yaml};
use profiles::PackageChange;
use textwrap::core::display_width;

use super::text::{BOLD, DIM, GREEN, PLAIN, RED, Text, WIDTH, YELLOW, count};

/// Past this many, the packages that only come along with others are counted and not listed.
const INDIRECT_LISTED: usize = 20;

impl Text {
    pub fn host_change(&mut self, old: Option<&str>, new: &str) -> &mut Self {
        match old {
            Some(old) if old == new => {
                self.add(YELLOW, "~ ").line(PLAIN, format!("host {new}, with other packages"))
            }
            Some(old) => self.add(YELLOW, "~ ").line(PLAIN, format!("host {old} -> {new}")),
            None => self.add(GREEN, "+ ").line(PLAIN, format!("host {new}")),
        }
    }

    pub fn package_changes(&mut self, changes: &[PackageChange]) -> &mut Self {
        let only_comes_along =
            |change: &&PackageChange| !change.direct && (change.old.is_none() || change.new.is_none());
        let along: Vec<_> = changes.iter().filter(only_comes_along).collect();
        let summarize = along.len() > INDIRECT_LISTED;
        for change in changes.iter().filter(|change| !summarize || !only_comes_along(change)) {
            let (sign, versions) = match (&change.old, &change.new) {
                (Some(old), Some(new)) if old == new => ((YELLOW, "~ "), format!("{new}, with other files")),
                (Some(old), Some(new)) => ((YELLOW, "~ "), format!("{old} -> {new}")),
                (Some(old), None) => ((RED, "- "), old.clone()),
                (None, new) => ((GREEN, "+ "), new.clone().unwrap_or_default()),
            };
            self.add(sign.0, sign.1)
                .add(if change.direct { BOLD } else { PLAIN }, &change.name)
                .line(PLAIN, format!(" {versions}"));
        }
        let added = along.iter().filter(|change| change.new.is_some()).count();
        for (colour, sign, number) in [(GREEN, "+ ", added), (RED, "- ", along.len() - added)] {
            if summarize && number > 0 {
                self.add(colour, sign).line(PLAIN, count(number, "other package"));
            }
        }
        self
    }

    /// With `in_full`, an added row shows its keys. `home` shortens the labels that are paths.
    pub fn row_changes(&mut self, changes: &[RowChange], in_full: bool, home: &Path) -> &mut Self {
        for change in changes {
            let (colour, sign) = match change.kind {
                RowChangeKind::Added => (GREEN, "+"),
                RowChangeKind::Removed => (RED, "-"),
                RowChangeKind::Changed => (YELLOW, "~"),
            };
            let (heading, layer) =
                (format!("row {}", change.row), format!("[{}]", label(&change.layer, home)));
            self.add(colour, format!("{sign} ")).add(BOLD, &heading);
            if display_width(&heading) + display_width(&layer) + 3 <= WIDTH {
                self.line(DIM, format!(" {layer}"));
            } else {
                self.end().wrapped(DIM, 4, layer);
            }
            if let Some(moved) = &change.moved {
                self.wrapped(PLAIN, 4, format!("moved from {} to {}", place(&moved.old), place(&moved.new)));
            }
            if let Some(state) = &change.state {
                self.wrapped(PLAIN, 4, format!("{} -> {}", state_word(state.old), state_word(state.new)));
            }
            let is_shown = |key: &&KeyChange| match change.kind {
                RowChangeKind::Added => in_full && key.key != "id",
                // The line above says it, unless an expression decides.
                _ => key.key != "disabled" || change.state.is_none() || matches!(key.new, Some(Value::Js(_))),
            };
            for key in change.keys.iter().filter(is_shown) {
                let by = if key.layer == change.layer {
                    String::new()
                } else {
                    format!(" [{}]", label(&key.layer, home))
                };
                self.key_change(key, &by);
            }
        }
        self
    }

    fn key_change(&mut self, change: &KeyChange, by: &str) {
        let [old, new] =
            [&change.old, &change.new].map(|value| value.as_ref().map(yaml::flow).unwrap_or_default());
        let key = &change.key;
        let on_one_line = format!("~ {key}: {old} -> {new}{by}");
        match change.kind {
            KeyChangeKind::Added => self.wrapped(GREEN, 4, format!("+ {key}: {new}{by}")),
            KeyChangeKind::Dropped => self.wrapped(RED, 4, format!("- {key}: {old} (dropped){by}")),
            KeyChangeKind::Changed if display_width(&on_one_line) + 4 <= WIDTH => {
                self.wrapped(YELLOW, 4, on_one_line)
            }
            KeyChangeKind::Changed => self
                .wrapped(YELLOW, 4, format!("~ {key}:{by}"))
                .wrapped(RED, 6, format!("- {old}"))
                .wrapped(GREEN, 6, format!("+ {new}")),
        };
    }
}

fn label<'a>(label: &'a str, home: &Path) -> &'a str {
    let from = |base: &Path| Path::new(label).strip_prefix(base).ok()?.to_str();
    from(home).filter(|inside| inside.starts_with("profiles")).unwrap_or(label)
}

fn place(position: &Position) -> String {
    let within = position.group.as_ref().map(|group| format!(" in {group}")).unwrap_or_default();
    position.after.as_ref().map_or("first".to_owned(), |after| format!("after {after}")) + &within
}

pub fn state_word(state: RowState) -> &'static str {
    match state {
        RowState::Enabled => "enabled",
        RowState::Disabled => "disabled",
        RowState::Conditional => "decided by !!js",
    }
}
