//! What `try` makes of an author's own files.

use std::path::{Path, PathBuf};

use base::{Finding, Result, files};
use bundle::loose;
use bundle::manifest::Manifest;
use bundle::pack::{self, Contents};
use installer::Context;
use profiles::plan;

use super::packages;
use crate::boot;
use crate::trial::Trial;

const SCRIPT_ENDINGS: [&str; 6] = ["js", "mjs", "cjs", "ts", "mts", "cts"];

/// Puts each argument into the trial: a package as `add` takes it, or one file with a plugin in it.
/// Returns the patches that mount those files.
pub fn add_to(trial: &Trial, arguments: &[String], allow_builds: &[String]) -> Result<Vec<PathBuf>> {
    let context = &trial.profile.context;
    let (mut specs, mut patches) = (Vec::new(), Vec::new());
    for (number, argument) in arguments.iter().enumerate() {
        let (path, scratch) = (Path::new(argument), context.home.join(format!("tried-{number}")));
        if is_script(argument) {
            let patch = scratch.with_extension("yml");
            files::write_cache(&patch, loose::patch_for(&files::absolute(path)?)?.as_bytes())?;
            patches.push(patch);
        } else if Manifest::read(path).is_ok() && runs_other_files_once_published(context, path)? {
            context.reporter.note(&format!(
                "trying a copy of {argument} as `publishConfig` has it, so a saved file takes no effect"
            ));
            specs.push(packages::published_spec(path, &scratch)?);
        } else {
            specs.push(argument.clone());
        }
    }
    trial.add(&specs, allow_builds)?;
    Ok(patches)
}

/// The `--patch` files as the trial's host must get them. An early host looks for a row's relative path in
/// the profile's folder, and that of a throwaway profile holds none of the author's files.
pub fn patches_for(trial: &Trial, patches: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let context = &trial.profile.context;
    let mut patches = boot::save_pipes(context, patches)?;
    if patches.is_empty() || plan::host_of(&trial.profile)?.dialect().file_urls {
        return Ok(patches);
    }
    for (number, patch) in patches.iter_mut().enumerate() {
        if let Some(text) = loose::with_urls(patch) {
            *patch = context.home.join(format!("patch-{number}")).join(patch.file_name().unwrap_or_default());
            files::write_cache(patch, text.as_bytes())?;
        }
    }
    Ok(patches)
}

/// A package's name may end in `.js` too, so a bare name counts only if the file is here.
fn is_script(argument: &str) -> bool {
    let path = Path::new(argument);
    let is_path = argument.starts_with('.') || path.is_absolute();
    path.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|known| ending == *known))
        && (path.is_file() || (is_path && !path.exists()))
}

/// Whether `publishConfig` moves the entry of a project or of a sibling. It fails if that is not built,
/// here where the message can name the author's folder.
fn runs_other_files_once_published(context: &Context, project: &Path) -> Result<bool> {
    let mut moves = false;
    for folder in packages::with_siblings(project)? {
        if pack::moves_entry(&Manifest::read(&folder)?) {
            moves = true;
            let contents = Contents::of_project(&folder)?;
            let lacks_entry =
                |it: &Finding| it.problem.subject.package.as_deref() == contents.manifest.name();
            let findings = bundle::check::author(&contents, None, None, &[])?.into_iter();
            context.fail_on(findings.filter(Finding::is_error).filter(lacks_entry).map(|it| it.problem))?;
        }
    }
    Ok(moves)
}
