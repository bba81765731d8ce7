//! The secrets in a profile's files, which an export or a commit would carry away.

use std::path::Path;

use base::{Problem, Result};
use layers::secrets;
use profiles::names::{LOCK, PNPM_LOCK};
use profiles::{Profile, Snapshot, read_files};

use super::referenced;

/// settings.yaml takes no `!!js`.
pub(crate) const SETTING_HINT: &str = "delete it, and keep the key in a variable, as in the home's .env; \
    dsh's own plugins take that variable's name as `apiKeyEnv: NAME`";

/// A profile in the home has none of these: it is in no repository unless its owner says so.
pub fn in_project(profile: &Profile) -> Result<Vec<Problem>> {
    if profile.is_in_home() || !profile.exists() {
        return Ok(Vec::new());
    }
    let mut files = read_files(&profile.dir)?;
    files.drop_ignored();
    referenced::load(&mut files)?;
    in_files(&files)
}

pub(super) fn in_files(files: &Snapshot) -> Result<Vec<Problem>> {
    let layers = files.layer_names()?;
    let written = files.files.iter().filter(|(name, _)| ![LOCK, PNPM_LOCK].contains(&name.as_str()));
    let found = written.flat_map(|(name, bytes)| {
        let find = if layers.contains(name) { secrets::in_patch } else { in_file };
        find(&base::files::clean(files.dir.join(name)), bytes)
    });
    Ok(found.collect())
}

/// A file that is no layer.
pub(crate) fn in_file(file: &Path, bytes: &[u8]) -> Vec<Problem> {
    if file.ends_with("agent.cordis.yml") {
        return secrets::in_patch(file, bytes);
    } else if !file.ends_with("settings.yaml") {
        return secrets::in_file(file, bytes);
    }
    // As the one entry of a patch, and on the same lines, its values are judged by their keys.
    let text = base::text::decode_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let start = text.lines().position(|line| !line.trim().is_empty() && !line.starts_with(['#', '-', '%']));
    let indent = |(number, line): (usize, &str)| match start {
        Some(start) if number == start => format!("- {line}\n"),
        Some(start) if number > start => format!("  {line}\n"),
        _ => format!("{line}\n"),
    };
    let as_patch: String = text.lines().enumerate().map(indent).collect();
    secrets::in_patch(file, as_patch.as_bytes()).into_iter().map(|secret| secret.hint(SETTING_HINT)).collect()
}
