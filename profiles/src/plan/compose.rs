//! The edits that need the packages: the list of bundles, the rows, and what pnpm must be told.

use std::path::{Path, PathBuf};

use base::{Code, Remedy, Result, problem};
use bundle::manifest::Manifest;
use installer::Host;
use layers::{Dialect, Layer, edit};
use resolver::Graph;

use super::change::Change;
use super::dependencies::Edited;
use super::intent::{Edit, Mode, Mount};
use super::stage::Staged;
use crate::names::{PATCH, WORKSPACE};
use crate::pnpm;
use crate::snapshot::Snapshot;
use crate::stack::{Origin, Stack};
use crate::view::View;

/// The profile as it will be, but for its lockfiles.
pub fn view(
    change: &Change,
    host: &Host,
    pins: &Graph,
    edited: &Edited,
    graph: &Graph,
    staged: &Staged,
    mut files: Snapshot,
) -> Result<View> {
    let profile = change.profile;
    if matches!(change.intent.mode, Mode::Edit | Mode::Sync) {
        let bundles = Bundles { change, host, old: pins, new: graph, staged };
        bundles.follow_packages(&mut files)?;
        edited.added.iter().try_for_each(|(name, mount)| bundles.mount(&mut files, name, mount))?;
        pnpm::answer_builds(&mut files, graph, &staged.layout, &staged.disk, &profile.modules())?;
    }
    // A frozen install may only write the file where there was none.
    if !change.is_frozen() || !files.has(WORKSPACE) {
        pnpm::keep_host_packages_out(&mut files, graph, &host.shared()?)?;
    }
    let mut view = View::new(profile, Some(host.clone()), files, staged.disk.clone())?;
    for edit in &change.intent.edits {
        match edit {
            Edit::Set { row, key, value } => {
                edit_row(&mut view, row, Some(key), |below, text, file, dialect| {
                    edit::set(below, text, file, dialect, row, key, value.clone())
                })?
            }
            Edit::Unset { row, key } => {
                edit_row(&mut view, row, key.as_deref(), |below, text, file, dialect| {
                    edit::unset(below, text, file, dialect, row, key.as_deref())
                })?
            }
            _ => {}
        }
    }
    Ok(view)
}

struct Bundles<'a> {
    change: &'a Change<'a>,
    host: &'a Host,
    old: &'a Graph,
    new: &'a Graph,
    staged: &'a Staged,
}

impl Bundles<'_> {
    /// A package that has become a bundle joins the list, and one that is gone or no longer a bundle leaves it.
    fn follow_packages(&self, files: &mut Snapshot) -> Result<()> {
        let Self { old, new, .. } = *self;
        for name in
            old.roots.keys().filter(|name| !new.roots.contains_key(*name) || old.root(name) != new.root(name))
        {
            let was = is_bundle(Some(self.change.profile.modules().join(name)));
            let is_listed = match (was, self.is_bundle_now(name)) {
                (_, None) if !new.roots.contains_key(name) => false,
                _ if old.root(name).is_none() || !new.roots.contains_key(name) => continue,
                (Some(false), Some(true)) => true,
                (Some(true), Some(false)) => {
                    self.change.note(&format!("{name} is no longer a bundle, so it leaves the list"));
                    false
                }
                _ => continue,
            };
            files.edit_manifest(|manifest| manifest.set_listed(name, is_listed))?;
        }
        Ok(())
    }

    /// Brings a package that was just added into the tree.
    fn mount(&self, files: &mut Snapshot, name: &str, mount: &Mount) -> Result<()> {
        let reporter = &self.change.profile.context.reporter;
        let had =
            self.change.before.manifest().is_ok_and(|manifest| manifest.dependencies().contains_key(name));
        let is_off = had && self.old.roots.contains_key(name) && !files.manifest()?.lists(name);
        let own_id = name.rsplit('/').next().unwrap_or(name);
        match (self.is_bundle_now(name) == Some(true), mount) {
            (true, Mount::AsRow(_)) => {
                let refusal =
                    problem!("{name} is a bundle, and brings its own rows").code(Code::InvalidArgument);
                return Err(refusal.of_package(name).hint("add it without --row"));
            }
            (true, Mount::AsBundle) if is_off => {
                reporter.advise(&problem!("{name} stays off").of_package(name).remedy(Remedy::Enable))
            }
            (true, _) => files.edit_manifest(|manifest| manifest.set_listed(name, true))?,
            (false, Mount::AsRow(id)) => {
                insert_row(files, self.host.dialect(), name, id, |existing| existing == Some(id))?
            }
            (false, Mount::Either) => insert_row(files, self.host.dialect(), name, own_id, |_| true)?,
            (false, Mount::AsBundle) if had || self.new.root(name).is_none() => {}
            (false, Mount::AsBundle) => {
                let row =
                    format!("- insert:\n    - id: {own_id}\n      name: {}", layers::yaml::inline(name));
                let hint = format!(
                    "if it is a plugin, add it again with `--row {own_id}`, which puts this in {PATCH}:\n{row}"
                );
                reporter.warn(
                    &problem!("{name} is not a bundle, so nothing mounts it yet").of_package(name).hint(hint),
                )
            }
        }
        Ok(())
    }

    fn is_bundle_now(&self, name: &str) -> Option<bool> {
        match self.new.root(name) {
            Some(_) => is_bundle(self.staged.disk.locate(&self.change.profile.modules().join(name))),
            None => is_bundle(Some(self.host.modules().join(name))),
        }
    }
}

/// None if there is no package.
fn is_bundle(folder: Option<PathBuf>) -> Option<bool> {
    Some(Manifest::read(&folder?).ok()?.is_bundle())
}

/// Inserts a row in the profile's patch, unless that has one for the package whose id `will_do`.
fn insert_row(
    files: &mut Snapshot,
    dialect: Dialect,
    name: &str,
    id: &str,
    will_do: impl Fn(Option<&String>) -> bool,
) -> Result<()> {
    files.edit_patch(dialect, |text, file| {
        let tree = layers::compose(&[Layer::parse("", file, text.as_bytes(), dialect)?], dialect);
        let has_it = tree.rows().iter().any(|row| row.name == Some(name) && will_do(row.id.as_ref()));
        if has_it { Ok(text.to_owned()) } else { edit::insert_row(text, file, id, name) }
    })
}

/// The profile's patch is not the last layer, so this says when a later one has the row or the key.
fn edit_row(
    view: &mut View,
    row: &str,
    key: Option<&str>,
    edit: impl FnOnce(&[Layer], &str, &Path, Dialect) -> Result<String>,
) -> Result<()> {
    let stack = Stack::of_bundles(view, None).whole()?.with_users(view, &[]);
    let is_later = |file: &Path| {
        stack
            .iter()
            .any(|(origin, layer)| matches!(origin, Origin::Home | Origin::Overlay) && layer.file == file)
    };
    if let Some(found) = stack.tree().row(row).ok().filter(|found| is_later(found.file)) {
        let unreachable =
            problem!("row `{row}` is inserted after the profile's patch, which cannot reach it");
        return Err(unreachable.of_row(row).at(found.file, found.line).hint("change it in this file"));
    }
    let dialect = stack.dialect;
    view.files
        .edit_patch(dialect, |text, file| edit(&stack.layers(Origin::is_bundle), text, file, dialect))?;

    if key.is_some() && stack.iter().any(|(_, layer)| is_later(&layer.file)) {
        let explained = layers::explain(&Stack::of(view, &[]).layers(|_| true), dialect, row, key, false);
        for touch in explained.iter().flat_map(|it| &it.touches).filter(|it| it.won && is_later(&it.file)) {
            let overruled =
                problem!("this later layer overrides the change").of_row(row).at(&touch.file, touch.line);
            view.profile.context.reporter.warn(&overruled.hint("change or delete that entry too"));
        }
    }
    Ok(())
}
