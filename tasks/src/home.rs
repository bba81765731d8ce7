//! The files outside a profile that shape its agent, and that no lockfile holds.

use std::path::PathBuf;

use base::files;
use installer::Context;
use profiles::{Profile, ProfileManifest};

/// The folder of the user's own presets, in the home.
pub const PRESETS: &str = ".agent-presets";

/// The user's own, in the order in which dsh looks.
pub fn skill_folders(context: &Context) -> Vec<PathBuf> {
    let agents =
        Context::folder_in("DSH_AGENTS_HOME").or_else(|| Some(std::env::home_dir()?.join(".agents")));
    [Some(context.home.clone()), agents].into_iter().flatten().map(|home| home.join("skills")).collect()
}

/// Which settings.yaml or AGENTS.md the host reads: the profile's goes before the home's.
/// runtime/js/agent.mjs has the same rule.
pub fn file_in_use(profile: &Profile, manifest: &ProfileManifest, name: &str) -> PathBuf {
    match manifest.agent().map(|folder| files::clean(profile.dir.join(folder).join(name))) {
        Some(own) if manifest.is_isolated() || own.exists() => own,
        _ => profile.context.home.join(name),
    }
}

/// Those that apply to a profile, in words.
pub fn influences(profile: &Profile, manifest: &ProfileManifest) -> Vec<String> {
    if manifest.is_isolated() {
        return Vec::new();
    }
    let context = &profile.context;
    let mut found = vec![("the home patch", context.home_patch())];
    for (what, name) in [("the settings in", "settings.yaml"), ("the instructions in", "AGENTS.md")] {
        if file_in_use(profile, manifest, name) == context.home.join(name) {
            found.push((what, context.home.join(name)));
        }
    }
    found.extend(skill_folders(context).into_iter().map(|folder| ("the skills in", folder)));
    found.push(("the presets in", context.home.join(PRESETS)));
    found.retain(|(_, path)| path.is_file() || !files::children(path).is_empty());
    found.iter().map(|(what, path)| format!("{what} {}", path.display())).collect()
}
