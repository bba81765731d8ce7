//! A config diff as Markdown, for a pull request.

use base::text;
use layers::{KeyChange, KeyChangeKind, RowChange, RowChangeKind, Value, yaml};
use profiles::plan::{AgentChange, PackageChange};

use super::Difference;
use crate::output::changes::state_word;

/// A longer value, such as a prompt, is cut here. The files' own diff has the rest.
const MAX_VALUE_CHARS: usize = 200;

pub fn render(Difference { host, packages, rows, agent }: &Difference) -> String {
    let host = host.iter().map(|(old, new)| {
        if old == new {
            format!("- {}, with other packages\n", code(new))
        } else {
            format!("- {} → {}\n", code(old), code(new))
        }
    });
    let sections: [(&str, String); 4] = [
        ("Host", host.collect()),
        ("Packages", packages.iter().map(package).collect()),
        ("Rows", rows.iter().map(row).collect()),
        ("Agent files", agent.iter().map(file).collect()),
    ];
    let filled = sections.iter().filter(|(_, items)| !items.is_empty());
    let filled: Vec<_> = filled.map(|(heading, items)| format!("### {heading}\n\n{items}")).collect();
    if filled.is_empty() { "The agent does not change.\n".to_owned() } else { filled.join("\n") }
}

fn package(change: &PackageChange) -> String {
    let name = code(&change.name);
    let line = match (change.old.as_deref(), change.new.as_deref()) {
        (Some(old), Some(new)) if old == new => format!("Changed {name} {}, with other files", code(new)),
        (Some(old), Some(new)) => format!("Changed {name} {} → {}", code(old), code(new)),
        (Some(old), None) => format!("Removed {name} {}", code(old)),
        (None, new) => format!("Added {name} {}", code(new.unwrap_or_default())),
    };
    format!("- {line}{}\n", if change.direct { "" } else { " (indirect)" })
}

fn row(change: &RowChange) -> String {
    let mut item = format!("- {} {}", verb(change.kind), code(&change.row));
    match &change.name {
        Some(name) if change.kind == RowChangeKind::Added && *name != change.row => {
            item += &format!(" ({})\n", code(name))
        }
        _ => item += "\n",
    }
    if change.moved.is_some() {
        item += "  - moved\n";
    }
    if let Some(state) = &change.state {
        item += &format!("  - {} → {}\n", state_word(state.old), state_word(state.new));
    }
    item + &keys(&change.keys)
}

fn file(change: &AgentChange) -> String {
    format!("- {} {}\n{}", verb(change.kind), code(&change.file), keys(&change.keys))
}

fn keys(changes: &[KeyChange]) -> String {
    let item = |change: &KeyChange| {
        let (key, [old, new]) = (code(&change.key), [&change.old, &change.new].map(value));
        match change.kind {
            KeyChangeKind::Added => format!("  - {key}: {new}\n"),
            KeyChangeKind::Changed => format!("  - {key}: {old} → {new}\n"),
            KeyChangeKind::Dropped => format!("  - {key}: dropped, was {old}\n"),
        }
    };
    changes.iter().map(item).collect()
}

fn verb(kind: RowChangeKind) -> &'static str {
    match kind {
        RowChangeKind::Added => "Added",
        RowChangeKind::Removed => "Removed",
        RowChangeKind::Changed => "Changed",
    }
}

fn value(value: &Option<Value>) -> String {
    let whole = value.as_ref().map(yaml::flow).unwrap_or_default();
    let more = if whole.chars().count() > MAX_VALUE_CHARS { "…" } else { "" };
    code(&format!("{whole:.MAX_VALUE_CHARS$}")) + more
}

/// A code span that no text can end or leave.
fn code(content: &str) -> String {
    let content = text::printable(&content.replace('\n', "\\n")).into_owned();
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 || content.is_empty() { " " } else { "" });
    format!("{fence}{space}{content}{space}{fence}")
}
