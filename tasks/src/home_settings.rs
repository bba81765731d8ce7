//! Keeping the home's settings.yaml for every profile and host.
//!
//! Hosts before 0.1.7 read that file. Later ones move it into the patch of whichever profile boots
//! first. Under dshpin each profile takes a copy at its first boot on such a host, and the file stays.

use std::path::Path;

use base::{Result, files, text};
use installer::Host;
use layers::{Layer, Value, yaml};
use profiles::View;
use profiles::names::PATCH;
use runtime::{ImportReceipt, SettingsImport};

const SETTINGS: &str = "settings.yaml";
/// What the host renames it to.
const MOVED: &str = "settings.yaml.imported";
/// The receipt of a profile that last booted on a host that reads the file.
const NOT_TAKEN: &str = "not taken";

/// Gets the file ready for a boot. A `locked` boot may not write the profile's patch.
pub fn prepare(view: &View, host: &Host, locked: bool) -> Result<Option<SettingsImport>> {
    let profile = &view.profile;
    if !host.is_dsh() || profile.original.is_some() {
        return Ok(None);
    }
    let (home, receipt) = (&profile.context.home, profile.private("settings"));
    let last = std::fs::read_to_string(&receipt).ok();
    if !host.behaviour().imports_settings {
        if last.as_deref() != Some(NOT_TAKEN) {
            // A home that cannot be written is not migrated either.
            _ = files::write_cache(&receipt, NOT_TAKEN.as_bytes());
        }
        return bring_back(view).map(|()| None);
    }

    // The receipt is the digest of the patch before the import, so a rollback to that patch repeats it.
    let patch = base::sha256(view.files.get(PATCH).unwrap_or_default());
    let has_settings = [SETTINGS, MOVED].iter().any(|name| home.join(name).exists());
    let is_due = has_settings
        && !view.manifest.is_isolated()
        && match last {
            Some(last) => last == NOT_TAKEN || last == patch,
            None => !has_taken(view, &home.join(MOVED)),
        };
    let mut import = SettingsImport { file: home.join(SETTINGS), receipt: None };
    if is_due && locked {
        profile.context.reporter.note(&format!(
            "{host} keeps settings in {PATCH}; boot once without --locked to copy the home's {SETTINGS} there"
        ));
    } else if is_due {
        bring_back(view)?;
        import.receipt = Some(ImportReceipt { file: receipt, text: patch });
    }
    Ok(Some(import))
}

/// Undoes the rename of a host that ran without dshpin.
fn bring_back(view: &View) -> Result<()> {
    let context = &view.profile.context;
    let (settings, moved) = (context.home.join(SETTINGS), context.home.join(MOVED));
    if !files::is_taken(&settings) && moved.exists() {
        files::write_private(&settings, &files::read(&moved)?)?;
        context
            .reporter
            .note(&format!("restored {} from {MOVED}, where a newer dsh moved it", settings.display()));
    }
    Ok(())
}

/// Whether it was this profile that such a host moved the settings into. They may have been edited since.
fn has_taken(view: &View, moved: &Path) -> bool {
    let sections = text::read(moved).and_then(|text| yaml::parse(&text, moved)).unwrap_or_default();
    let patch = Layer::parse("", Path::new(PATCH), view.files.get(PATCH).unwrap_or_default(), view.dialect);
    let is_section =
        |entry: &Value| entry.get("id").and_then(Value::as_str).and_then(|id| sections.get(id)).is_some();
    patch.is_ok_and(|patch| patch.entries().iter().any(is_section))
}
