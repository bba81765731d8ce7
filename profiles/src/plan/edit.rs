//! The edits that can be made before any package is known.

use std::path::Path;

use base::{Code, Result, files, problem};
use installer::Host;
use layers::{Layer, edit, secrets};
use resolver::{Graph, Version};
use runtime::Behaviour;

use super::change::Change;
use super::dependencies::{Dependencies, Edited};
use super::intent::{Edit, Mode};
use crate::checks::package_of;
use crate::manifest::ProfileManifest;
use crate::names::{EXEMPTIONS, LOCK, MANIFEST, PATCH, is_inside};
use crate::pnpm;
use crate::profile::Profile;
use crate::snapshot::Snapshot;

pub fn apply(change: &Change, host: &Host, pins: &Graph, files: &mut Snapshot) -> Result<Edited> {
    ensure_room(change)?;
    if !files.has(MANIFEST) {
        create(change, host, files)?;
    }
    let mut edited = Edited::default();
    if change.intent.mode == Mode::Edit {
        for (name, repair) in files.repairs(host.dialect())? {
            edited.repairs.push(format!("{name}: {}", repair.reason));
            files.set(&name, repair.text);
        }
    }
    for edit in &change.intent.edits {
        let mut dependencies = Dependencies { change, host, pins, files, edited: &mut edited };
        match edit {
            Edit::Add { spec, exact, mount } => {
                let name = dependencies.add(spec, *exact)?;
                edited.added.push((name, mount.clone()));
            }
            Edit::Update { names, latest } => dependencies.update(names, *latest)?,
            Edit::Remove { names, rows } => {
                dependencies.remove(names)?;
                let is_theirs = |_: Option<&str>, module: Option<&str>| {
                    module
                        .and_then(package_of)
                        .is_some_and(|package| names.iter().any(|name| name == package))
                };
                if *rows {
                    files
                        .edit_patch(host.dialect(), |text, file| edit::remove_rows(text, file, is_theirs))?;
                }
            }
            Edit::Install if dependencies.files.has(LOCK) => dependencies.add_unlocked()?,
            Edit::SupplyLinks => dependencies.supply_links()?,
            Edit::Enable(name) => dependencies.set_listed(name, true)?,
            Edit::Disable(name) => dependencies.set_listed(name, false)?,
            Edit::Move { name, other, after } => dependencies.move_bundle(name, other.as_deref(), *after)?,
            Edit::Bundles(list) => set_bundles(files, list)?,
            Edit::Template(name) => {
                set_bundles(files, host.template(name).ok_or_else(|| no_template(host, name))?)?
            }
            Edit::UseHost { .. } => {
                let name = host.pin()?.to_string();
                files.edit_manifest(|manifest| manifest.set_host(&name))?
            }
            Edit::AddOverlay(file) => add_overlay(change.profile, host, files, file)?,
            Edit::DecideBuild { selector, allowed } => pnpm::decide_build(files, selector, *allowed)?,
            Edit::OfferBuild(selector) => pnpm::offer_build(files, selector)?,
            Edit::Exempt { package, host, allowed } => exempt(files, package, host.as_ref(), *allowed)?,
            // Later steps read these.
            Edit::Create
            | Edit::Install
            | Edit::Reinstall
            | Edit::Lock
            | Edit::AskForBuilds
            | Edit::LeaveListing
            | Edit::LockOnly
            | Edit::Set { .. }
            | Edit::Unset { .. } => {}
        }
    }
    if !change.is_frozen() {
        for retired in files.manifest()?.bundles().iter().filter(|name| host.behaviour().has_retired(name)) {
            files.edit_manifest(|manifest| manifest.set_listed(retired, false))?;
        }
        files.edit_manifest(|manifest| manifest.modernize(&change.profile.name))?;
    }
    Ok(edited)
}

fn ensure_room(change: &Change) -> Result<()> {
    let Change { profile, intent, before, .. } = change;
    if intent.has(&Edit::Create) && !change.is_new() {
        let taken = problem!("profile {profile} already exists").code(Code::ProfileExists);
        return Err(taken.hint("choose another name, or remove it first"));
    }
    // Files with no package.json beside them are in no history, so nothing may replace them.
    match before.files.keys().next() {
        Some(stray) if change.is_new() && intent.files.is_some() && intent.mode != Mode::Restore => {
            let problem = problem!("this file is in the way").code(Code::ProfileExists);
            Err(problem.in_file(profile.dir.join(stray)).hint("move it, or choose another name"))
        }
        _ => Ok(()),
    }
}

/// Starts a profile as dsh would.
fn create(change: &Change, host: &Host, files: &mut Snapshot) -> Result<()> {
    let name = change.profile.name.as_str();
    if host.behaviour().reserves_desktop && name.eq_ignore_ascii_case("desktop") {
        return Err(problem!("{host} reserves the profile name {name}")
            .code(Code::InvalidArgument)
            .hint("choose another name"));
    }
    if host.is_dsh() && host.template(name).is_none() && Behaviour::is_template(name) {
        change.note(&format!("{host} has no {name} template, so the profile starts with dsh-base alone"));
    }
    files.set(MANIFEST, ProfileManifest::new(&change.profile.title(), host.first_bundles(name)).to_bytes());
    files.files.entry(PATCH.to_owned()).or_insert_with(|| Snapshot::PATCH_TEMPLATE.into());
    // The folder may already have a pnpm-workspace.yaml, which could not be read without a manifest.
    pnpm::Workspace::of(files)?.patches.values().try_for_each(|patch| files.load(patch))
}

fn set_bundles(files: &mut Snapshot, list: &[impl ToString]) -> Result<()> {
    files.edit_manifest(|manifest| {
        manifest.edit_bundles(|bundles| *bundles = list.iter().map(ToString::to_string).collect())
    })
}

fn no_template(host: &Host, name: &str) -> base::Problem {
    let unknown = problem!("{host} has no template named {name}").code(Code::InvalidArgument);
    unknown.hint("use web or headless; acp, sdk and sdk-minimal need dsh 0.1.5")
}

/// The name that a patch file has, or gets, in the profile.
pub fn overlay_name(profile: &Profile, file: &Path) -> String {
    let inside = file.strip_prefix(&profile.dir).map(files::slashed).ok().filter(|path| is_inside(path));
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    inside.unwrap_or_else(|| {
        format!("overlays/{}", file_name.trim_start_matches('.').replace([':', '\\'], "-"))
    })
}

fn add_overlay(profile: &Profile, host: &Host, files: &mut Snapshot, file: &Path) -> Result<()> {
    let (layer, name) =
        (Layer::parse("", file, &files::read(file)?, host.dialect())?, overlay_name(profile, file));
    if name == PATCH {
        return Err(problem!("{} is already the profile's own layer", file.display())
            .code(Code::InvalidArgument)
            .hint("name another file"));
    }
    for secret in secrets::find(&layer) {
        let problem =
            problem!("{} holds a secret, and the profile gets a copy", secret.key).code(Code::Secret);
        let hint =
            format!("write `{}: !!js process.env.{}` before you commit it", secret.key, secret.variable());
        profile.context.reporter.warn(&problem.at(file, secret.line).hint(hint));
    }
    files.load_as(&name, file)?;
    files.edit_manifest(|manifest| manifest.add_overlay(&name))
}

fn exempt(files: &mut Snapshot, package: &str, host: Option<&Version>, allowed: bool) -> Result<()> {
    let (name, version) = resolver::split_name(package);
    if !resolver::is_valid_name(name) || version.is_none_or(|version| Version::parse(version).is_err()) {
        let inexact = problem!("`{package}` is not an exact package version").code(Code::InvalidArgument);
        return Err(inexact.hint("write it like my-plugin@1.2.3"));
    }
    let (mut exemptions, host) = (files.exemptions()?, host.map(Version::to_string));
    let hosts = exemptions.0.entry(package.to_owned()).or_default();
    hosts.retain(|listed| host.as_ref().is_some_and(|host| listed != host));
    if allowed {
        hosts.extend(host);
    }
    exemptions.0.retain(|_, hosts| !hosts.is_empty());
    files.set(EXEMPTIONS, exemptions.to_bytes());
    Ok(())
}
