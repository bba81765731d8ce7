//! The `plugin` verbs that only report.

use base::Result;
use profiles::Profile;
use resolver::{GitSpec, name_matches};
use tasks::inspect;
use textwrap::core::display_width;

use crate::output::{BOLD, DIM, PLAIN, RED, YELLOW, count, show};

const VERSIONS_SHOWN: usize = 15;
const LIST_WIDTH: usize = 100;
const LEAST_ORIGIN_WIDTH: usize = 11;

pub fn list(profile: &Profile, patterns: &[String], all: bool, json: bool) -> Result<()> {
    let mut listed = inspect::list(profile, all)?;
    listed.retain(|item| {
        patterns.is_empty()
            || patterns.iter().any(|pattern| name_matches(&format!("*{pattern}*"), &item.name))
    });
    show(&listed, json, |text, listed| {
        let rows = listed.iter().map(|item| {
            [
                item.name.clone(),
                item.version.clone().unwrap_or("missing".into()),
                if item.all_rows_disabled { "all rows disabled" } else { item.state }.into(),
                item.from.as_deref().map(short_origin).unwrap_or_default(),
            ]
        });
        text.table(fit_last_column(rows.collect()));
    })
}

/// A git commit as `github.com/owner/name#1a2b3c4`, and any other origin as it is.
fn short_origin(reference: &str) -> String {
    match reference.split_once('#') {
        Some((url, commit)) if url.starts_with("git") => format!("{}#{commit:.7}", GitSpec::repository(url)),
        _ => reference.to_owned(),
    }
}

/// Cuts the start off each origin that would make its line too long, since the end says most.
fn fit_last_column(mut rows: Vec<[String; 4]>) -> Vec<[String; 4]> {
    let width_of = |column: usize| rows.iter().map(|row| row[column].len() + 2).max().unwrap_or(0);
    let room = LIST_WIDTH.saturating_sub((0..3).map(width_of).sum()).max(LEAST_ORIGIN_WIDTH);
    for [.., origin] in &mut rows {
        if display_width(origin) > room {
            let mut ends = origin.char_indices().map(|(at, _)| format!("...{}", &origin[at..]));
            *origin = ends.find(|end| display_width(end) <= room).unwrap_or_default();
        }
    }
    rows
}

pub fn why(profile: &Profile, name: &str, json: bool) -> Result<()> {
    show(&inspect::why(profile, name)?, json, |text, chains| {
        for chain in chains {
            text.line(PLAIN, chain.join(" > "));
        }
    })
}

pub fn outdated(profile: &Profile, names: &[String], json: bool) -> Result<()> {
    let is_named = |name: &str| names.is_empty() || names.iter().any(|pattern| name_matches(pattern, name));
    let (outdated, unreachable) = inspect::outdated(profile, is_named)?;
    if outdated.is_empty() && !unreachable.is_empty() {
        return profile.context.fail_on(unreachable);
    }
    show(&outdated, json, |text, outdated| {
        if outdated.is_empty() {
            text.line(PLAIN, "everything is up to date");
            return;
        }
        let heading = ["package", "current", "wanted", "latest", ""].map(str::to_owned);
        text.table([heading].into_iter().chain(outdated.iter().map(outdated_row)));
    })?;
    profile.context.fail_on(unreachable)
}

fn outdated_row(item: &inspect::Outdated) -> [String; 5] {
    let mut versions = [&item.current, &item.wanted, &item.latest].map(ToString::to_string);
    if let Some(commits) = &item.commits {
        for (version, commit) in versions.iter_mut().zip([&commits.current, &commits.wanted, &commits.latest])
        {
            *version = format!("{version} ({commit:.7})");
        }
    }
    let [current, wanted, latest] = versions;
    [item.name.clone(), current, wanted, latest, item.misfit.clone().unwrap_or_default()]
}

pub fn view(profile: &Profile, spec: &str, json: bool) -> Result<()> {
    show(&inspect::view(profile, spec)?, json, |text, overview| {
        text.line(BOLD, format!("{} {}", overview.name, overview.version));
        if let Some(source) = &overview.source {
            text.line(DIM, source);
        }
        if let Some(description) = &overview.description {
            text.wrapped(PLAIN, 0, description);
        }
        if !overview.versions.is_empty() {
            text.end().line(BOLD, format!("Versions, on {}:", overview.host));
            let shown = overview.versions.iter().take(VERSIONS_SHOWN);
            text.table(shown.map(|release| {
                [format!("  {}", release.version), release.misfit.clone().unwrap_or("fits".into())]
            }));
            if let Some(hidden @ 1..) = overview.versions.len().checked_sub(VERSIONS_SHOWN) {
                text.line(DIM, format!("  and {}", count(hidden, "older version")));
            }
        }
        text.end()
            .line(BOLD, if overview.scripts.is_empty() { "No build scripts." } else { "Build scripts:" });
        for (package, scripts) in &overview.scripts {
            scripts.iter().for_each(|(event, command)| {
                _ = text.wrapped(PLAIN, 2, format!("{package} {event}: {command}"))
            });
        }
        text.end().reach(&overview.reach);
        text.end().line(BOLD, if overview.rows.is_empty() { "No row would change." } else { "Rows:" });
        text.row_changes(&overview.rows, true, &profile.context.home);
        overview.warnings.iter().for_each(|warning| _ = text.problem(YELLOW, "warning", warning));
        overview.problems.iter().for_each(|problem| _ = text.problem(RED, "would be refused", problem));
    })
}

pub fn diff(profile: &Profile, package: &str, version: Option<&str>, json: bool) -> Result<()> {
    let (name, attached) = resolver::split_name(package);
    let version = version.or(attached);
    let diff = inspect::diff(profile, name, version)?;
    if diff.files.is_empty() && version.is_none() {
        profile.context.reporter.note("to look beyond its range in package.json, name a version or `latest`");
    }
    show(&diff, json, |text, diff| {
        if diff.files.is_empty() {
            text.line(PLAIN, format!("{name} {}: no file would change", diff.old));
        } else {
            text.line(BOLD, format!("{name} {} -> {}", diff.old, diff.new));
        }
        text.new_reach(&diff.reach);
        diff.warnings.iter().for_each(|warning| _ = text.problem(YELLOW, "warning", warning));
        diff.errors.iter().for_each(|error| _ = text.problem(RED, "would be refused", error));
        text.file_changes(&diff.files);
    })
}

pub fn waiting_builds(profile: &Profile, json: bool) -> Result<()> {
    let waiting = inspect::waiting_builds(profile)?;
    show(&waiting, json, |text, waiting| {
        for package in waiting {
            text.line(BOLD, &package.selector);
            package
                .scripts
                .iter()
                .for_each(|(event, command)| _ = text.wrapped(PLAIN, 2, format!("{event}: {command}")));
        }
    })?;
    let advice = if waiting.is_empty() {
        "no build script waits for approval"
    } else {
        "name the packages to approve, or give --all"
    };
    profile.context.reporter.note(advice);
    Ok(())
}

pub fn exemptions(profile: &Profile, json: bool) -> Result<()> {
    show(&inspect::exemptions(profile)?, json, |text, exemptions| {
        text.table(exemptions.iter().map(|(package, hosts)| [package.clone(), hosts.join(", ")]));
    })
}
