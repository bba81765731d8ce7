//! `dshpin init`: a profile for a project's repository.

use base::{Code, Result, problem};
use installer::HostChoice;
use profiles::names::{MANIFEST, PATCH};
use profiles::{Edit, Effect, Intent, Policy, Profile, ProfileManifest, Snapshot, plan};

use crate::change::change;

/// It also keeps the folder in git.
const SETTINGS: &str = "\
# The agent's settings, which the page also saves here. Beside this file go
# AGENTS.md, skills/NAME/SKILL.md and presets/NAME/agent.cordis.yml.
";

/// With no template, a profile on dsh starts as `web` does.
pub fn init(
    profile: &Profile,
    template: Option<String>,
    host: Option<HostChoice>,
    policy: Policy,
) -> Result<Effect> {
    if profile.exists() {
        let taken = problem!("this project already has a profile").code(Code::ProfileExists);
        return Err(taken.in_file(&profile.dir).hint("use it as it is, or delete that folder first"));
    }
    let mut manifest = ProfileManifest::new(&profile.title(), &[]);
    manifest.set_agent();
    manifest.isolate();
    let mut files = Snapshot::empty(&profile.dir);
    files.set(MANIFEST, manifest.to_bytes());
    files.set(PATCH, Snapshot::PATCH_TEMPLATE);
    // Files that were put in the agent's folder beforehand are the agent's.
    files.load_agent()?;
    files.files.entry(format!("{}/settings.yaml", ProfileManifest::AGENT)).or_insert_with(|| SETTINGS.into());

    let choice = match host {
        Some(choice) => choice,
        None => HostChoice::parse(&plan::host_of(profile)?.pin()?.to_string(), &profile.dir)?,
    };
    let bundles = match template {
        None if matches!(choice, HostChoice::Minimal) => Edit::Bundles(Vec::new()),
        _ => Edit::Template(template.unwrap_or("web".to_owned())),
    };
    let edits = [Edit::Create, Edit::UseHost { choice, refresh: false }, bundles];
    let intent = Intent { files: Some(files), ..Intent::edit(edits) };
    change(profile, &intent, "init", policy)
}
