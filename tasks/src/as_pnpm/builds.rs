//! The traces of a refused install by which a page knows which builds to offer for approval.

use base::{Result, files};
use profiles::{Edit, Intent, Mode, Policy, Profile, Snapshot, pnpm};
use resolver::{is_valid_name, split_name};

use crate::sync;

/// The whole package.json of a folder that only stands for a package.
const MARKER: &str =
    "{ \"description\": \"Not installed: its build waits for approval. dshpin removes this folder.\" }\n";

/// The host's own manager offers the keys that have pnpm's placeholder in pnpm-workspace.yaml.
pub fn offer_builds(profile: &Profile, selectors: &[String], policy: Policy) -> Result<()> {
    let intent = Intent::new(Mode::Sync, selectors.iter().cloned().map(Edit::OfferBuild));
    sync::commit(profile, &intent, &format!("offer to build {}", selectors.join(" ")), policy).map(drop)
}

/// dsh-market approves only names that it finds in node_modules, where pnpm leaves a failed install.
pub fn leave_markers(profile: &Profile, selectors: &[String]) -> Result<()> {
    for selector in selectors {
        let folder = profile.modules().join(split_name(selector).0);
        if !files::is_taken(&folder) {
            files::write_cache(&folder.join("package.json"), MARKER.as_bytes())?;
        }
    }
    Ok(())
}

pub fn clear_markers(profile: &Profile, own: &Snapshot) -> Result<()> {
    for selector in pnpm::build_selectors(own)? {
        let name = split_name(&selector).0;
        let folder = profile.modules().join(name);
        if is_valid_name(name)
            && std::fs::read(folder.join("package.json")).is_ok_and(|it| it == MARKER.as_bytes())
        {
            files::remove(&folder)?;
        }
    }
    Ok(())
}
