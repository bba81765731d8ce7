//! Differences in hosts, packages and rows, for plans and for `config diff`.

use std::path::Path;

use layers::{KeyChange, KeyChangeKind, Position, RowChange, RowChangeKind, RowState, yaml};
use profiles::names::IN_PROJECT;
use profiles::plan::{AgentChange, PackageChange};
use textwrap::core::display_width;

use super::text::{BOLD, DIM, GREEN, PLAIN, RED, Text, WIDTH, YELLOW, count};

/// Past this many, the packages that only come along with others are counted and not listed.
const INDIRECT_LISTED: usize = 20;
/// Past this many changed rows, a diff ends with their totals.
const ROWS_AT_A_GLANCE: usize = 10;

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
            let (colour, sign) = mark(change.kind);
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
            let shows_expression = |key: &KeyChange| key.key == "disabled";
            if let Some(state) = &change.state
                && !change.keys.iter().any(shows_expression)
            {
                self.wrapped(PLAIN, 4, format!("{} -> {}", state_word(state.old), state_word(state.new)));
            }
            let is_added = change.kind == RowChangeKind::Added;
            if is_added && !in_full {
                continue;
            }
            if let Some(name) = change.name.as_ref().filter(|name| is_added && **name != change.row) {
                self.wrapped(GREEN, 4, format!("+ name: {name}"));
            }
            for key in &change.keys {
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

    pub fn agent_changes(&mut self, changes: &[AgentChange]) -> &mut Self {
        for change in changes {
            let (colour, sign) = mark(change.kind);
            self.add(colour, format!("{sign} ")).line(BOLD, format!("file {}", change.file));
            change.keys.iter().for_each(|key| self.key_change(key, ""));
        }
        self
    }

    pub fn row_totals(&mut self, changes: &[RowChange]) -> &mut Self {
        if changes.len() <= ROWS_AT_A_GLANCE {
            return self;
        }
        let [removed, changed, added] =
            [RowChangeKind::Removed, RowChangeKind::Changed, RowChangeKind::Added]
                .map(|kind| changes.iter().filter(|change| change.kind == kind).count());
        self.end().line(BOLD, format!("{} removed, {changed} changed, {added} added", count(removed, "row")))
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
            KeyChangeKind::Changed => {
                self.wrapped(YELLOW, 4, format!("~ {key}:{by}"));
                let [old, new] = differing_lines(change).unwrap_or([vec![&old], vec![&new]]);
                old.iter().for_each(|line| _ = self.wrapped(RED, 6, format!("- {line}")));
                new.iter().fold(self, |text, line| text.wrapped(GREEN, 6, format!("+ {line}")))
            }
        };
    }
}

fn mark(kind: RowChangeKind) -> (anstyle::Style, &'static str) {
    match kind {
        RowChangeKind::Added => (GREEN, "+"),
        RowChangeKind::Removed => (RED, "-"),
        RowChangeKind::Changed => (YELLOW, "~"),
    }
}

/// For a long text such as a prompt: both sides, less the lines that they start and end with.
fn differing_lines(change: &KeyChange) -> Option<[Vec<&str>; 2]> {
    let [old, new] =
        [&change.old, &change.new].map(|value| Some(value.as_ref()?.as_str()?.lines().collect::<Vec<_>>()));
    let (old, new) = old.zip(new).filter(|(old, new)| old != new && old.len() > 1 && new.len() > 1)?;
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    Some([old, new].map(|lines| lines[start..lines.len() - end].to_vec()))
}

/// A layer's label, with the path of a profile's file starting at the home or at the project.
pub fn label<'a>(label: &'a str, home: &Path) -> &'a str {
    let from = |base: &Path| Path::new(label).strip_prefix(base).ok()?.to_str();
    let project = Path::new(label).ancestors().find(|folder| folder.ends_with(IN_PROJECT));
    let in_project = || from(project?.parent()?.parent()?);
    from(home).filter(|inside| inside.starts_with("profiles")).or_else(in_project).unwrap_or(label)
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
