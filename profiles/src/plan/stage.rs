//! Putting what is new into the stage, where the checks and a trial can read it.

use std::path::Path;

use base::{Result, files};
use bundle::check::Files;
use bundle::manifest::Manifest;
use installer::{Host, Layout, Placed};
use layers::Repair;
use resolver::Source;

use super::change::Change;
use super::present::Present;
use super::rescue::{Rescue, Rescued};
use super::resolve::Resolved;
use super::{gitignore, releases};
use crate::names::{FIXED, PATCH, is_managed};
use crate::snapshot::Snapshot;
use crate::stack::{Origin, Stack};
use crate::state::State;
use crate::view::View;
use crate::{pnpm, strays};

pub struct Staged {
    /// The profile's folder as it will be.
    pub disk: Files,
    pub layout: Layout,
    /// The paths in the profile that the commit replaces or removes, beside the profile's own files.
    pub folders: Vec<String>,
    pub rescued: Rescued,
}

/// Stages the user's files that come with the change. Returns the profile's folder with those in it.
pub fn own_files(change: &mut Change, files: &Snapshot) -> Result<Files> {
    let (mut disk, dir) = (Files::default(), &change.profile.dir);
    for name in copied_names(change) {
        let from = change.intent.folder.as_deref().unwrap_or(dir);
        copy_users_entry(&from.join(&name), &change.stage.join(&name))?;
        disk.mount(dir.join(&name), Some(change.stage.join(&name)));
    }
    for (name, content) in files.files.iter().filter(|(name, _)| !FIXED.contains(&name.as_str())) {
        // The profile may have a file of that name without referring to it.
        if !change.before.has(name) {
            change.before.load(name)?;
        }
        if change.before.get(name) != Some(content) {
            files::write_cache(&change.stage.join(name), content)?;
            disk.mount(dir.join(name), Some(change.stage.join(name)));
        }
    }
    Ok(disk)
}

/// The entries of the intent's folder that are the user's own, and that the profile lacks.
fn copied_names(change: &Change) -> Vec<String> {
    let entries = change.intent.folder.iter().flat_map(|folder| files::children(folder));
    let names = entries.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
    names.filter(|name| !is_managed(name) && !files::is_taken(&change.profile.dir.join(name))).collect()
}

/// A link to a folder stays a link.
fn copy_users_entry(from: &Path, to: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    match (from.is_dir(), from.is_symlink()) {
        (true, true) => base::platform::link_folder(&files::real(from)?, to),
        (true, false) => files::copy_folder(from, to, &|name| name != ".git"),
        _ if from.is_file() => fs_err::copy(from, to).map(drop),
        _ => Ok(()),
    }
}

/// Lays out and builds the packages that differ from what is installed.
pub fn packages(
    present: &Present,
    host: &Host,
    resolved: &Resolved,
    files: &Snapshot,
    mut disk: Files,
) -> Result<Staged> {
    let Resolved { graph, stage, installed, .. } = resolved;
    let (change, modules) = (present.change, present.change.profile.modules());
    let mut layout = installer::lay_out(stage, graph, installed, &modules)
        .map_err(|it| releases::with_update(it, &change.before))?;
    if pnpm::has_run(&change.profile.dir) {
        layout.outgoing.extend(
            pnpm::leftovers(&modules, &present.graph, &layout.placed)
                .into_iter()
                .filter(|it| !layout.bins.contains(it)),
        );
    }
    strays::hide(change.profile, files, &layout.placed, &mut disk);
    for path in &layout.outgoing {
        disk.mount(modules.join(path), None);
    }
    for path in &layout.incoming {
        let mut folder = stage.modules().join(path);
        match graph.root(path).map(|package| &package.source) {
            // The link leads nowhere until the folder that it names has been committed.
            Some(Source::Link(target)) if !folder.exists() => folder = stage.fetcher.project.locate(target),
            Some(Source::Link(_)) | None => {}
            Some(_) => repair_patches(&folder, host)?,
        }
        disk.mount(modules.join(path), Some(folder));
    }
    let in_modules = [&layout.outgoing, &layout.incoming, &layout.bins].into_iter().flatten();
    let mut folders: Vec<_> =
        in_modules.map(|path| format!("node_modules/{path}")).chain(copied_names(change)).collect();
    let is_kept = !change.policy.dry_run && change.profile.original.is_none();
    if is_kept && gitignore::is_due(change) {
        files::write_cache(&change.stage.join(gitignore::NAME), gitignore::CONTENT.as_bytes())?;
        folders.push(gitignore::NAME.to_owned());
    }
    let rescued = if is_kept {
        Rescue { present, fetcher: &stage.fetcher, graph, layout: &layout }.run()?
    } else {
        Rescued::default()
    };
    Ok(Staged { disk, layout, folders, rescued })
}

/// A profile's copies are its own, so a patch that only the host would misread is put right there.
fn repair_patches(package: &Path, host: &Host) -> Result<()> {
    for file in Manifest::read(package)
        .iter()
        .flat_map(Manifest::patches)
        .map(|patch| files::clean(package.join(patch)))
    {
        if file.starts_with(package)
            && let Some(repair) = files::read(&file).ok().and_then(|bytes| Repair::of(&bytes, host.dialect()))
        {
            fs_err::write(file, repair.text)?;
        }
    }
    Ok(())
}

/// The record by which later commands know that nothing needs installing.
pub fn state(host: &Host, view: &View, stack: &Stack, resolved: &Resolved, placed: Placed) -> State {
    let (profile, graph) = (&view.profile, &resolved.graph);
    let patches = resolved.stage.fetcher.project.patches.iter().map(|patch| patch.file.clone());
    let extra_inputs: Vec<_> = patches.chain(host.changes_with()).collect();
    let (mut layer_files, mut bundle_patches) = (Vec::new(), Vec::new());
    for (origin, layer) in stack.iter() {
        let in_package = layer.file.strip_prefix(profile.modules().join(&layer.label));
        match (graph.root(&layer.label).map(|package| &package.source), in_package) {
            (Some(Source::Link(path)), Ok(patch)) => layer_files.push(profile.local_path(path).join(patch)),
            _ if origin.is_bundle() && layer.repair.is_none() => bundle_patches.push(layer.file.clone()),
            _ if origin == Origin::Overlay => layer_files.push(layer.file.clone()),
            _ => {}
        }
    }
    layer_files.push(profile.dir.join(PATCH));
    State {
        host: host.clone(),
        inputs: State::digest_inputs(profile, &view.files, &extra_inputs),
        extra_inputs,
        layers: State::digest_files(&view.files, &layer_files),
        layer_files,
        bundle_patches,
        copies_local: graph.packages.values().any(|package| matches!(package.source, Source::File(_))),
        placed,
    }
}
