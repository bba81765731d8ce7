//! Plugin files that a profile loads and its copy would lack: those above it, in hidden folders, and in
//! a node_modules that dshpin does not fill. A trial's home lies as deep as the user's, so that each
//! can be put at the same relative path.

use std::path::{Component, Path, PathBuf};

use base::{Result, files, platform};

use crate::profile::{Snapshot, State};
use crate::{Host, Installed, Profile};

pub(super) fn home_within(folder: &Path, users_home: &Path) -> PathBuf {
    folder
        .components()
        .chain(users_home.components().filter(|it| matches!(it, Component::Normal(_))))
        .collect()
}

pub(super) fn bring(
    original: &Profile,
    copy: &Profile,
    host: &Host,
    files: &Snapshot,
    one_offs: &[PathBuf],
) -> Result<()> {
    let installed = Installed::with_files(original, Some(host.clone()), files.clone())?;
    let checked = installed.check(host, &installed.stack(one_offs));

    let packages = match State::read(original) {
        Some(state) => state.placed.contents.keys().map(|path| original.modules().join(path)).collect(),
        None => vec![original.modules()],
    };
    let mut dshpins: std::collections::HashSet<_> = packages.into_iter().collect();
    let own = [original.context.private(), original.context.store_root.clone()];
    dshpins.extend(own.iter().filter_map(|folder| folder.canonicalize().ok()).chain(own.clone()));

    // The checks name a file by its real path.
    let twins = original.dir.ancestors().zip(copy.dir.ancestors());
    let twins: Vec<_> = twins
        .flat_map(|(from, to)| {
            [Some(from.to_owned()), from.canonicalize().ok()].map(|from| Some((from?, to)))
        })
        .flatten()
        .collect();
    let wanted = checked.links.iter().chain(&checked.inputs);
    for path in wanted.filter(|path| !path.ancestors().any(|above| dshpins.contains(above))) {
        if let Some((from, to, rest)) =
            twins.iter().find_map(|(from, to)| Some((from, to, path.strip_prefix(from).ok()?)))
        {
            link_first_missing(from.clone(), to.to_path_buf(), rest)?;
        }
    }
    Ok(())
}

/// Links a whole folder, since a plugin reads more of it than the checks do.
fn link_first_missing(mut from: PathBuf, mut to: PathBuf, rest: &Path) -> Result<()> {
    for name in rest {
        (from, to) = (from.join(name), to.join(name));
        // Installs and hosts write into these, and must not reach the user's.
        let holds_packages = name == "node_modules" || name.as_encoded_bytes().starts_with(b"@");
        if to.is_symlink() {
            break;
        } else if from.is_dir() && (holds_packages || to.exists()) {
            fs_err::create_dir_all(&to)?;
        } else if from.is_dir() {
            return Ok(platform::link_folder(&fs_err::canonicalize(&from)?, &to)?);
        } else if from.is_file() && from.is_symlink() {
            files::remove(&to)?;
            platform::link_file(&fs_err::canonicalize(&from)?, &to)?;
        } else if from.is_file() && !to.exists() {
            fs_err::copy(&from, &to)?;
        }
    }
    Ok(())
}
