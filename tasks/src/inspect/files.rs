//! The files of a package that an update would change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::{Code, Problem, Remedy, Result, files, problem};
use profiles::plan::NewReach;
use profiles::{Edit, Intent, Mode, Plan, Policy, Profile, plan};
use resolver::{Package, Source};
use serde::Serialize;
use walkdir::WalkDir;

use crate::change::reach::Incoming;

/// Past these, a file is generated, and no one could read its diff.
const MAX_TEXT_BYTES: usize = 2 << 20;
const MAX_AVERAGE_LINE_BYTES: usize = 1000;

#[derive(Debug, Serialize)]
pub struct PackageDiff {
    pub name: String,
    pub old: String,
    pub new: String,
    pub files: Vec<FileChange>,
    pub reach: Vec<NewReach>,
    pub warnings: Vec<Problem>,
    /// Why the update would be refused.
    pub errors: Vec<Problem>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub path: String,
    /// None where that version lacks the file.
    pub old_size: Option<usize>,
    pub new_size: Option<usize>,
    /// The hunks of a unified diff; none for a file that is binary, minified or huge.
    pub hunks: Option<String>,
}

/// Compares the locked version with `version`, or else with the one that `update` would choose.
pub fn diff(profile: &Profile, name: &str, version: Option<&str>) -> Result<PackageDiff> {
    profiles::open::ensure_known(profile)?;
    let rehearse = |edit| plan::rehearse(profile, &Intent::new(Mode::Sync, [edit]), Policy::REPORT);
    // Unpacked anew, since the installed folder may also hold a build's output and the plugin's own data.
    let before = rehearse(Edit::Reinstall)?;
    let (old, old_folder) = located(&before, name)?;
    if matches!(old.source, Source::Link(_)) {
        return Err(problem!(
            "{name} is a link to a folder, so there is no earlier version to compare it with"
        )
        .code(Code::InvalidArgument)
        .hint("use `git diff` in that folder"));
    }
    let names = vec![version.map_or(name.to_owned(), |version| format!("{name}@{version}"))];
    let after = rehearse(Edit::Update { names, latest: false })?;
    let (new, new_folder) = located(&after, name)?;

    let mut changes = Vec::new();
    if (old.key(), &old.integrity) != (new.key(), &new.integrity) {
        let paths: BTreeSet<_> = own_files(old, &old_folder).chain(own_files(new, &new_folder)).collect();
        for path in paths {
            let (old, new) = (content(&old_folder.join(&path))?, content(&new_folder.join(&path))?);
            if old != new {
                changes.push(file_change(path, old.as_deref(), new.as_deref()));
            }
        }
    }
    let (old, new) = (old.reference(), new.reference());
    let mut reach = Incoming::of(&after).read();
    reach.retain(|package| !package.is_empty());
    let profiles::Effect { warnings, errors, .. } = after.effect;
    Ok(PackageDiff { name: name.to_owned(), old, new, files: changes, reach, warnings, errors })
}

fn located<'a>(plan: &'a Plan, name: &str) -> Result<(&'a Package, PathBuf)> {
    plan.graph.root(name).zip(plan.view.folder(name)).ok_or_else(|| {
        let problem = problem!("{name} is no dependency of profile {}", plan.view.profile);
        problem.code(Code::NotInProfile).remedy(Remedy::SeePackages)
    })
}

/// The paths of the files that came in its tarball, which may hold bundled dependencies.
fn own_files<'a>(package: &'a Package, folder: &'a Path) -> impl Iterator<Item = String> + 'a {
    let entries = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let paths =
        entries.filter_map(move |entry| Some(files::slashed(entry.path().strip_prefix(folder).ok()?)));
    paths.filter(|path| match path.strip_prefix("node_modules/") {
        Some(inner) => package.bundled.iter().any(|name| Path::new(inner).starts_with(name)),
        None => true,
    })
}

fn content(file: &Path) -> Result<Option<Vec<u8>>> {
    Ok(if file.is_file() { Some(fs_err::read(file)?) } else { None })
}

fn file_change(path: String, old: Option<&[u8]>, new: Option<&[u8]>) -> FileChange {
    let texts = readable(old.unwrap_or_default()).zip(readable(new.unwrap_or_default()));
    let hunks = texts.map(|(old, new)| {
        let patch = diffy::create_patch(old, new).to_string();
        // Its first two lines name the files.
        patch.splitn(3, '\n').nth(2).unwrap_or_default().to_owned()
    });
    FileChange { path, old_size: old.map(<[u8]>::len), new_size: new.map(<[u8]>::len), hunks }
}

fn readable(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    let is_generated = text.len() > MAX_TEXT_BYTES.min(text.lines().count() * MAX_AVERAGE_LINE_BYTES);
    (!is_generated && !text.contains('\0')).then_some(text)
}
