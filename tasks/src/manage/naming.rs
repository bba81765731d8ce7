//! What a user means by a name where a package is expected.

use base::{Code, Remedy, Result, problem, text};
use profiles::checks::package_of;
use profiles::{Profile, Stack, open};

/// The package itself, or the one behind the row of that id. A name that is neither and is near
/// nothing comes back as it is, for the command to judge.
pub fn package_named(profile: &Profile, name: &str) -> Result<String> {
    let is_pattern = name.contains('*') || resolver::split_name(name).1.is_some();
    if is_pattern || profile.modules().join(name).exists() {
        return Ok(name.to_owned());
    }
    // Removing a package may be the very way to mend a profile that cannot be opened.
    let Ok(view) = open::layers(profile) else { return Ok(name.to_owned()) };
    let dependencies = view.manifest.dependencies();
    let in_host = view.host.as_ref().is_some_and(|host| host.modules().join(name).exists());
    if dependencies.contains_key(name) || view.manifest.lists(name) || view.package(name).is_some() {
        return Ok(name.to_owned());
    }

    let tree = Stack::of(&view, &[]).tree();
    let rows = tree.rows();
    let owner = |row: &layers::Row| {
        let candidates = row.name.and_then(package_of).into_iter().chain([tree.label(row.layer)]);
        candidates.map(str::to_owned).find(|package| dependencies.contains_key(package))
    };
    let row = rows.iter().find(|row| row.id.as_deref() == Some(name));
    if let Some(package) = row.and_then(owner) {
        profile.context.reporter.note(&format!("row {name} comes from {package}"));
        return Ok(package);
    } else if in_host {
        return Ok(name.to_owned());
    } else if row.is_some() {
        let problem = problem!("row {name} comes from no package that was added to profile {profile}");
        return Err(problem.code(Code::NotInProfile).of_row(name).remedy(Remedy::DisableRow));
    }

    let ids = rows.iter().filter(|row| owner(row).is_some()).filter_map(|row| row.id.as_deref());
    let known: Vec<&str> = dependencies.keys().map(String::as_str).chain(ids).collect();
    // As in `memento` for `@someone/dsh-memento`.
    let is_ending = |known: &&str| known.strip_suffix(name).is_some_and(|start| start.ends_with(['/', '-']));
    match text::closest(name, known.iter().copied()).or_else(|| known.iter().copied().find(is_ending)) {
        Some(meant) => Err(problem!("profile {profile} does not have {name}")
            .code(Code::NotInProfile)
            .of_package(name)
            .hint(format!("did you mean {meant}?"))),
        None => Ok(name.to_owned()),
    }
}
