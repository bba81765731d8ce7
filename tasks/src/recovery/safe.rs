//! Booting without the user's bundles and patches, and with their settings, credentials and sessions.

use std::ffi::OsString;

use base::{Code, Remedy, Result, files, problem};
use bundle::manifest::is_host_package;
use installer::Host;
use profiles::names::{MANIFEST, PATCH};
use profiles::{Profile, Snapshot, State, open, plan};
use serde_json::json;
use store::FileLock;

use crate::boot::{self, BootOptions};

/// Becomes the host, on a profile in dshpin's own folder that lists only the template's bundles.
pub fn safe_boot(profile: &Profile, app_args: &[OsString]) -> Result<i32> {
    open::ensure_known(profile)?;
    let installed = State::read(profile).map(|state| state.host).filter(Host::is_installed);
    let host = installed.map_or_else(|| plan::host_of(profile), Ok)?;
    if !host.is_dsh() {
        let nothing = problem!("the minimal host has no bundles of its own to boot");
        return Err(nothing.code(Code::InvalidArgument).remedy(Remedy::SeeFindings));
    }
    host.ensure_reads_home(&profile.context)?;

    // Under its own name, it shares none of dshpin's records with the profile.
    let safe =
        Profile { name: format!("{}.safe", profile.name), dir: profile.private("safe"), ..profile.clone() };
    let bundles = template_of(profile, &host);
    let manifest = json!({ "private": true, "dsh": { "profile": { "bundles": bundles } } });
    files::write_cache(&safe.dir.join(MANIFEST), manifest.to_string().as_bytes())?;
    files::write_cache(&safe.dir.join(PATCH), b"[]\n")?;
    let options = BootOptions { app_args: app_args.to_vec(), ..BootOptions::default() };
    let command = boot::launch(&open::on(&safe, &host)?, &host, &options)?.safe_command()?;

    profile.context.reporter.note(&format!("booting only {}, with no patch of yours", bundles.join(" and ")));
    let in_use = FileLock::shared(&host.lock_file(), || ())?;
    in_use.keep_across_exec()?;
    runtime::hand_over(command)
}

/// The template of the profile's name, else the host's bundles that it lists, else web's.
fn template_of(profile: &Profile, host: &Host) -> Vec<String> {
    let own = |bundles: &[&str]| bundles.iter().map(|name| (*name).to_owned()).collect();
    if let Some(bundles) = host.template(&profile.name) {
        return own(bundles);
    }
    let manifest = Snapshot::of(&profile.dir, &[MANIFEST]).and_then(|files| files.manifest());
    let mut listed = manifest.map(|manifest| manifest.bundles()).unwrap_or_default();
    listed.retain(|name| is_host_package(name) && host.modules().join(name).exists());
    // The base bundle alone has no app to show.
    if listed.len() > 1 { listed } else { own(host.template("web").unwrap_or_default()) }
}
