//! Which profile a command is about: one in the home by its name, or any folder by its path.

use std::path::{Path, PathBuf, is_separator};

use base::{Code, Result, files, problem, text};
use bundle::manifest::Manifest;
use installer::Context;
use profiles::Profile;
use profiles::names::{IN_PROJECT, MANIFEST, WORKSPACE};

use super::moved;

/// The profile that is named, else the one in `DSHPIN_PROFILE`, else the project's, else `web`.
pub fn chosen(context: &Context, name: Option<&str>) -> Result<Profile> {
    match name {
        Some(name) => named(context, name),
        None => implied(context)?.map_or_else(|| Profile::new(context, "web"), Ok),
    }
}

/// Whether a `check` that names nothing is about the package in the current folder. A project often
/// has a package.json of its own, which is no plugin's.
pub fn means_package_here(context: &Context) -> Result<bool> {
    let here = files::absolute(".")?;
    let is_bundle = Manifest::read(&here).is_ok_and(|manifest| manifest.is_bundle());
    let is_package = here.join(MANIFEST).exists() || here.join(WORKSPACE).exists();
    Ok(is_bundle || (is_package && implied(context)?.is_none()))
}

/// The profile that the environment or the current folder points at, if either does.
fn implied(context: &Context) -> Result<Option<Profile>> {
    if let Some(name) = std::env::var("DSHPIN_PROFILE").ok().filter(|name| !name.trim().is_empty()) {
        return named(context, &name).map(Some);
    }
    let here = files::absolute(".")?;
    Ok(here.ancestors().find_map(in_project).map(|dir| at(context, &dir)))
}

/// Text with a slash is the path of a profile, or of the project that has one.
pub fn named(context: &Context, text: &str) -> Result<Profile> {
    if !text.contains(is_separator) {
        return Profile::new(context, text);
    }
    let dir = files::resolve(&files::absolute(".")?, text);
    let profile = at(context, &in_project(&dir).unwrap_or(dir));
    // A change would take over the package.json and node_modules of any other package.
    let manifest = text::read_json::<serde_json::Value>(&profile.dir.join(MANIFEST));
    if !profile.is_in_home() && manifest.is_ok_and(|json| json["dsh"]["profile"].is_null()) {
        let other = problem!("this is no profile's, since it has no `dsh.profile`").code(Code::NoSuchProfile);
        return Err(other.in_file(profile.dir.join(MANIFEST)).hint("name a profile's folder"));
    }
    Ok(profile)
}

fn at(context: &Context, dir: &Path) -> Profile {
    let profile = Profile::at(context, dir);
    if let Err(problem) = moved::bring_records(&profile) {
        context.reporter.warn(&problem.context("the history did not follow the project"));
    }
    profile
}

fn in_project(folder: &Path) -> Option<PathBuf> {
    let dir = files::clean(folder.join(IN_PROJECT));
    dir.join(MANIFEST).exists().then_some(dir)
}
