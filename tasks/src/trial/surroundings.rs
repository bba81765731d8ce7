//! Plugin files that a profile loads and its copy would lack: those above it, in hidden folders, and in
//! a node_modules that dshpin does not fill. A trial's home lies as deep as the user's, so that each
//! can be put at the same relative path.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::{Result, files, platform};
use installer::Host;
use profiles::{Profile, Stack, State, View, checks};

pub(super) fn bring(view: &View, host: &Host, one_offs: &[PathBuf], copy: &Profile) -> Result<()> {
    let (original, stack) = (&view.profile, Stack::of(view, one_offs));
    let checked = checks::run(view, host, &stack, &stack.tree());

    let managed = managed_folders(original);
    let twins = original.dir.ancestors().zip(copy.dir.ancestors());
    let twins: Vec<_> = twins.flat_map(|(from, to)| names_of(from).map(move |from| (from, to))).collect();
    let wanted = checked.links.iter().chain(&checked.inputs);
    for path in wanted.filter(|path| !path.ancestors().any(|above| managed.contains(above))) {
        if let Some((from, to, rest)) =
            twins.iter().find_map(|(from, to)| Some((from, to, path.strip_prefix(from).ok()?)))
        {
            link_first_missing(from.clone(), to.to_path_buf(), rest)?;
        }
    }
    Ok(())
}

/// What dshpin fills, and so makes for the copy too.
fn managed_folders(profile: &Profile) -> HashSet<PathBuf> {
    let packages = match State::read(profile) {
        Some(state) => state.placed.contents.keys().map(|path| profile.modules().join(path)).collect(),
        None => vec![profile.modules()],
    };
    let own = names_of(&profile.context.private()).chain(names_of(&profile.context.store_root));
    packages.into_iter().chain(own).collect()
}

/// A folder's path and its real path, which is how the checks name a file outside the profile.
fn names_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    [folder.to_owned()].into_iter().chain(files::real(folder))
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
            return Ok(platform::link_folder(&files::real(&from)?, &to)?);
        } else if from.is_file() && from.is_symlink() {
            files::remove(&to)?;
            platform::link_file(&files::real(&from)?, &to)?;
        } else if from.is_file() && !to.exists() {
            fs_err::copy(&from, &to)?;
        }
    }
    Ok(())
}
