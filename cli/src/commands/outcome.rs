//! What the user is told when a real boot has failed.

use std::path::PathBuf;

use base::{Result, text};
use profiles::Profile;
use tasks::{manage, recovery};

use crate::output::remedies::quoted;

/// Run by the host, which sends its error on standard input.
pub fn explain_failure(profile: &Profile, patches: &[PathBuf]) -> Result<()> {
    let input = std::io::read_to_string(std::io::stdin())?;
    let failure = text::parse_json(input.as_bytes(), "standard input".as_ref())?;
    let diagnosis = recovery::diagnose(profile, patches, &failure)?;
    let reporter = &profile.context.reporter;
    diagnosis.errors.iter().for_each(|problem| reporter.error(problem));
    reporter.note(&format!("the stack is in {}", diagnosis.log.display()));
    if diagnosis.is_profiles_fault {
        show_ways_out(profile);
    }
    Ok(())
}

pub fn show_ways_out(profile: &Profile) {
    let (name, reporter) = (quoted(&profile.to_string()), &profile.context.reporter);
    if manage::summary(profile).host.as_deref() != Some("minimal") {
        let flag = if super::Cli::has_command(&name) { "--profile " } else { "" };
        reporter.note(&format!("to boot without your bundles and patches, run `dshpin {flag}{name} --safe`"));
    }
    if manage::can_roll_back(profile) {
        reporter.note(&format!("to go back to a state that booted, run `dshpin profile rollback {name}`"));
    }
}
