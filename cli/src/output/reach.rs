//! What packages can do, and the files that an update changes.

use std::collections::BTreeSet;

use profiles::plan::NewReach;
use tasks::inspect::{Evidence, FileChange, Reach};

use super::text::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Text, YELLOW, size};

const HEADING: &str = "What it can do, by a reading of the code that is no guarantee:";
/// Past this many, the dependencies that have an ability are counted and not named.
const PACKAGES_NAMED: usize = 2;
const NAMES_LISTED: usize = 8;
/// A longer line of a diff is data, such as a picture.
const LONGEST_LINE: usize = 400;

impl Text {
    /// A line or two for each package.
    pub fn new_reach(&mut self, packages: &[NewReach]) -> &mut Self {
        if !packages.is_empty() {
            self.line(BOLD, HEADING);
        }
        for NewReach { name, is_update, abilities, tools, services } in packages {
            let mut phrases: Vec<_> = abilities.by_ability().map(phrase).collect();
            phrases.extend(listed("registers", "tool", tools));
            phrases.extend(listed("provides", "service", services));
            let (colour, also) = if *is_update { (YELLOW, " now also") } else { (PLAIN, "") };
            self.wrapped(colour, 2, format!("{name}{also} {}", phrases.join(", ")));
        }
        self
    }

    /// A line for each ability, with the place where it shows.
    pub fn reach(&mut self, reach: &Reach) -> &mut Self {
        self.line(BOLD, HEADING);
        if reach.is_empty() {
            return self.line(PLAIN, "  no use of programs, the network or secrets was found");
        }
        for evidence in reach.by_ability() {
            let Evidence { through, file, line, .. } = &evidence[0];
            let package = through.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            self.wrapped(PLAIN, 2, format!("{}: {package}{file}{line}", phrase(evidence)));
        }
        self
    }

    pub fn file_changes(&mut self, changes: &[FileChange]) -> &mut Self {
        for change in changes {
            let (colour, sign, sizes) = match (
                change.old_size.map(|it| size(it as u64)),
                change.new_size.map(|it| size(it as u64)),
            ) {
                (Some(old), Some(new)) => (YELLOW, "~ ", format!("{old} -> {new}")),
                (Some(old), None) => (RED, "- ", old),
                (None, new) => (GREEN, "+ ", new.unwrap_or_default()),
            };
            let remark = if change.hunks.is_some() { "" } else { ", not readable text" };
            self.add(colour, sign).add(PLAIN, &change.path).line(DIM, format!(" ({sizes}{remark})"));
        }
        for change in changes {
            let Some(hunks) = &change.hunks else { continue };
            let side = |size: Option<usize>, prefix| {
                size.map_or("/dev/null".to_owned(), |_| format!("{prefix}/{}", change.path))
            };
            self.end().line(BOLD, format!("--- {}", side(change.old_size, "a")));
            self.line(BOLD, format!("+++ {}", side(change.new_size, "b")));
            hunks.lines().for_each(|line| self.diff_line(line));
        }
        self
    }

    fn diff_line(&mut self, line: &str) {
        let colour = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => CYAN,
            _ => PLAIN,
        };
        let (shown, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
        self.add(colour, shown);
        if !rest.is_empty() {
            self.add(DIM, format!(" [and {} more, which --json has]", size(rest.len() as u64)));
        }
        self.end();
    }
}

fn listed(verb: &str, noun: &str, names: &BTreeSet<String>) -> Option<String> {
    let shown = Vec::from_iter(names.iter().take(NAMES_LISTED).map(String::as_str)).join(", ");
    match names.len() {
        0 => None,
        1 => Some(format!("{verb} the {noun} {shown}")),
        all if all > NAMES_LISTED => Some(format!("{verb} {all} {noun}s ({shown}, ...)")),
        all => Some(format!("{verb} {all} {noun}s ({shown})")),
    }
}

/// One ability, and the dependencies that have it unless the package itself does.
fn phrase(evidence: &[Evidence]) -> String {
    let ability = &evidence[0].ability;
    let Some(names) = evidence.iter().map(|it| it.through.as_deref()).collect::<Option<Vec<_>>>() else {
        return ability.to_string();
    };
    match names.len() {
        ..=PACKAGES_NAMED => format!("{ability} (through {})", names.join(" and ")),
        all => format!("{ability} (through {} and {} others)", names[0], all - 1),
    }
}
