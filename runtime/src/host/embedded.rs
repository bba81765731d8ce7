//! The JavaScript that runs inside a host, written to the store when first needed.

use std::path::{Path, PathBuf};

use base::{Result, files};

macro_rules! scripts {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../js/", $name)))),+] };
}

const SCRIPTS: &[(&str, &str)] = scripts![
    "boot-cache/build.mjs",
    "boot-cache/bundle.mjs",
    "boot-cache/index.mjs",
    "boot-cache/links.mjs",
    "boot-cache/modules.mjs",
    "boot-cache/names.mjs",
    "boot-cache/page.mjs",
    "boot-cache/record.mjs",
    "boot-cache/rolldown.mjs",
    "boot-cache/source.mjs",
    "boot-cache/use.mjs",
    "boot-cache/wrap.mjs",
    "agent-path.mjs",
    "agent-plugins.mjs",
    "agent.mjs",
    "call-back.cjs",
    "causes.mjs",
    "channel.mjs",
    "claims.mjs",
    "guard/files.mjs",
    "guard/index.mjs",
    "guard/interference.mjs",
    "guard/network.mjs",
    "guard/programs.mjs",
    "guard/stand-ins.mjs",
    "intercept.mjs",
    "minimal.mjs",
    "outcome.mjs",
    "page/check.mjs",
    "page/fetch.mjs",
    "page/lacks.mjs",
    "page/plugins.mjs",
    "page/window.mjs",
    "page/worker.mjs",
    "patch-watch.mjs",
    "preload.mjs",
    "probe.mjs",
    "resolve.mjs",
    "rows.mjs",
    "running-row.mjs",
    "safe.mjs",
    "settings-import.mjs",
    "tolerance.mjs",
    "tools.mjs",
    "trial.mjs",
    "warnings.mjs",
    "watchdog.mjs"
];

/// A digest of the scripts whose names start with `prefix`.
pub fn digest(prefix: &str) -> String {
    let scripts = SCRIPTS.iter().filter(|(name, _)| name.starts_with(prefix));
    base::sha256(scripts.flat_map(|(name, text)| [*name, *text]).collect::<String>())[..16].to_owned()
}

/// The folder that holds the scripts. Its name is their digest, so versions of dshpin can share a store.
pub fn folder(cache: &Path) -> Result<PathBuf> {
    let folder = files::absolute(cache)?.join("scripts").join(digest(""));
    for (name, text) in SCRIPTS {
        let file = folder.join(name);
        if !std::fs::read(&file).is_ok_and(|found| found == text.as_bytes()) {
            files::write_cache(&file, text.as_bytes())?;
        }
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of each file below a folder.
    fn contents(path: &Path) -> Vec<String> {
        if path.is_file() {
            return vec![std::fs::read_to_string(path).unwrap()];
        }
        files::children(path).iter().flat_map(|child| contents(child)).collect()
    }

    #[test]
    fn every_script_is_written_and_a_damaged_one_is_restored() {
        let cache = tempfile::tempdir().unwrap();
        std::fs::write(folder(cache.path()).unwrap().join("rows.mjs"), "").unwrap();
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("js");
        assert_eq!(contents(&folder(cache.path()).unwrap()), contents(&sources));
    }
}
