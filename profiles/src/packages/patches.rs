//! `patchedDependencies`: git diffs that pnpm applies to a package's files.

use std::borrow::Cow;
use std::path::{Component, Path};

use base::{Problem, Result, files, problem, text};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use resolver::Package;

use super::Fetcher;

impl Fetcher {
    /// The path and content of the patch that applies to a package.
    pub(super) fn patch_for(&self, package: &Package) -> Option<(&str, &[u8])> {
        let (_, file) = self.workspace.patch_for(package)?;
        Some((file, self.own_files.get(file)?))
    }
}

pub fn apply(patch: &[u8], folder: &Path) -> Result<()> {
    let patch = text::decode(patch, Path::new(""))?;
    // Its headers end in CRLF only when a checkout has converted the whole file.
    let converted = patch.split('\n').next().is_some_and(|header| header.ends_with('\r'));
    let patch = if converted { patch.replace("\r\n", "\n").into() } else { patch };
    let inside = |path: &Cow<str>| {
        let is_plain = Path::new(&**path).components().all(|part| matches!(part, Component::Normal(_)));
        if is_plain {
            Ok(folder.join(&**path))
        } else {
            Err(misfit(format!("{path} is outside the package")))
        }
    };
    for change in PatchSet::parse(&patch, ParseOptions::gitdiff()) {
        let change = change.map_err(misfit)?;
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
        let hunks = change.patch().as_text().ok_or_else(|| misfit(format!("{to} is binary")))?;
        let old = from.as_ref().map(|from| {
            fs_err::read_to_string(inside(from)?).map_err(|_| misfit(format!("there is no {from}")))
        });
        let new = diffy::apply(&old.transpose()?.unwrap_or_default(), hunks)
            .map_err(|error| misfit(format!("{to}: {error}")))?;
        let target = inside(&to)?;
        fs_err::create_dir_all(target.parent().unwrap_or(folder))?;
        fs_err::write(target, new)?;
        if let Some(from) = from.filter(|from| !keep && *from != to) {
            files::remove(&inside(&from)?)?;
        }
    }
    Ok(())
}

fn misfit(cause: impl std::fmt::Display) -> Problem {
    problem!("the patch does not apply: {cause}")
        .hint("make it again for this version, or take it out of patchedDependencies")
}
