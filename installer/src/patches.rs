//! `patchedDependencies`: git diffs that pnpm applies to a package's files.

use std::borrow::Cow;
use std::path::Path;

use base::{Code, Problem, Result, files, platform, problem};
use diffy::patch_set::{FileMode, FileOperation, ParseOptions, PatchSet};

pub fn apply(patch: &str, folder: &Path) -> Result<()> {
    // Its headers end in CRLF only when a checkout has converted the whole file.
    let converted = patch.split('\n').next().is_some_and(|header| header.ends_with('\r'));
    let patch = if converted { patch.replace("\r\n", "\n") } else { patch.to_owned() };
    let inside = |path: &Cow<str>| {
        if files::stays_inside(&**path) {
            Ok(folder.join(&**path))
        } else {
            Err(does_not_apply(format!("{path} is outside the package")))
        }
    };
    for change in PatchSet::parse(&patch, ParseOptions::gitdiff()) {
        let change = change.map_err(does_not_apply)?;
        let has_prefix =
            !matches!(change.operation(), FileOperation::Rename { .. } | FileOperation::Copy { .. });
        let (from, to, keep) = match change.operation().strip_prefix(usize::from(has_prefix)) {
            FileOperation::Delete(path) => {
                files::remove(&inside(&path)?)?;
                continue;
            }
            FileOperation::Create(path) => (None, path, true),
            FileOperation::Copy { from, to } => (Some(from), to, true),
            FileOperation::Modify { original: from, modified: to } | FileOperation::Rename { from, to } => {
                (Some(from), to, false)
            }
        };
        let hunks = change.patch().as_text().ok_or_else(|| does_not_apply(format!("{to} is binary")))?;
        let old = from.as_ref().map(|from| {
            fs_err::read_to_string(inside(from)?).map_err(|_| does_not_apply(format!("there is no {from}")))
        });
        let new = diffy::apply(&old.transpose()?.unwrap_or_default(), hunks)
            .map_err(|error| does_not_apply(format!("{to}: {error}")))?;
        let target = inside(&to)?;
        fs_err::create_dir_all(target.parent().unwrap_or(folder))?;
        fs_err::write(&target, new)?;
        if let Some(mode) = change.new_mode() {
            platform::set_mode(&target, if *mode == FileMode::Executable { 0o755 } else { 0o644 })?;
        }
        if let Some(from) = from.filter(|from| !keep && *from != to) {
            files::remove(&inside(&from)?)?;
        }
    }
    Ok(())
}

fn does_not_apply(cause: impl std::fmt::Display) -> Problem {
    problem!("the patch does not apply: {cause}")
        .code(Code::InvalidFile)
        .hint("make it again for this version, or take it out of patchedDependencies")
}
