//! Editing pnpm-workspace.yaml.

use base::{Code, Result, problem};
use layers::{Value, yaml};
use resolver::split_name;

use super::workspace::Workspace;
use crate::names::WORKSPACE;
use crate::snapshot::Snapshot;

const APPROVAL_KEYS: [&str; 3] = ["allowBuilds", "onlyBuiltDependencies", "dangerouslyAllowAllBuilds"];

pub fn text(files: &Snapshot) -> Result<String> {
    Ok(files.text(WORKSPACE)?.map_or(Workspace::TEMPLATE.to_owned(), String::from))
}

pub fn get(files: &Snapshot, key: &str) -> Result<Option<Value>> {
    Ok(yaml::parse(&text(files)?, &files.dir.join(WORKSPACE))?.get(key).cloned())
}

pub fn set(files: &mut Snapshot, path: &[&str], value: Option<&Value>) -> Result<()> {
    files.set(WORKSPACE, yaml::set(&text(files)?, &files.dir.join(WORKSPACE), path, value)?);
    Ok(())
}

/// Records whether `NAME[@VERSION]` may run its build scripts, in place of the decisions that it covers.
pub fn decide_build(files: &mut Snapshot, selector: &str, allowed: bool) -> Result<()> {
    if !resolver::is_valid_name(split_name(selector).0) {
        return Err(problem!("`{selector}` is not a package name")
            .code(Code::InvalidArgument)
            .hint("write NAME or NAME@VERSION"));
    }
    for (key, _) in get(files, "allowBuilds")?.iter().flat_map(Value::entries) {
        if split_name(key).1.is_some() && (key == selector || split_name(key).0 == selector) {
            set(files, &["allowBuilds", key], None)?;
        }
    }
    set(files, &["allowBuilds", selector], Some(&allowed.into()))
}

/// Writes what pnpm writes for a build that it has found no decision on.
pub fn offer_build(files: &mut Snapshot, selector: &str) -> Result<()> {
    set(files, &["allowBuilds", selector], Some(&"set this to true or false".into()))
}

/// The keys of `allowBuilds`, decided or not.
pub fn build_selectors(files: &Snapshot) -> Result<Vec<String>> {
    Ok(get(files, "allowBuilds")?.iter().flat_map(Value::entries).map(|(key, _)| key.to_owned()).collect())
}

/// Overrides in pnpm-workspace.yaml hide all those in package.json, so those move along.
pub fn set_override(files: &mut Snapshot, selector: &str, spec: &str) -> Result<()> {
    let (manifest, mut overrides) = (files.manifest()?, Workspace::of(files)?.overrides.0);
    overrides.retain(|selector, _| manifest.json["pnpm"]["overrides"].get(selector).is_some());
    overrides.insert(selector.to_owned(), spec.to_owned());
    overrides
        .into_iter()
        .try_for_each(|(selector, spec)| set(files, &["overrides", &selector], Some(&spec.into())))
}

/// Gives imported files the profile's `own` registry and proxy settings, since others could send this
/// machine's tokens anywhere. Returns the keys that came with another value.
pub fn keep_own_registries(imported: &mut Snapshot, own: &Snapshot) -> Result<Vec<&'static str>> {
    keep_own(imported, own, registry_client::workspace_keys())
}

/// Gives imported files the profile's `own` build approvals. Returns the packages that lose theirs.
pub fn keep_own_approvals(imported: &mut Snapshot, own: &Snapshot) -> Result<Vec<String>> {
    let offered = Workspace::of(imported)?.approvals;
    keep_own(imported, own, APPROVAL_KEYS)?;
    for key in APPROVAL_KEYS {
        imported
            .edit_manifest(|manifest| manifest.json.get_mut("pnpm")?.as_object_mut()?.shift_remove(key))?;
    }
    let kept = Workspace::of(imported)?.approvals;
    let lost =
        offered.rules.into_iter().filter(|(name, allowed)| *allowed && kept.rules.get(name) != Some(&true));
    let all = (offered.everything && !kept.everything).then(|| "all packages".to_owned());
    Ok(lost.map(|(name, _)| name).chain(all).collect())
}

fn keep_own<'k>(
    imported: &mut Snapshot,
    own: &Snapshot,
    keys: impl IntoIterator<Item = &'k str>,
) -> Result<Vec<&'k str>> {
    let mut left_out = Vec::new();
    for key in keys {
        let (theirs, ours) = (get(imported, key)?, get(own, key)?);
        if theirs != ours {
            set(imported, &[key], ours.as_ref())?;
            left_out.extend(theirs.and(Some(key)));
        }
    }
    Ok(left_out)
}
