//! Booting a profile, and dumping its tree.

use std::ffi::OsString;
use std::path::Path;

use base::{Result, problem, text};
use clap::CommandFactory;
use profiles::{Context, Draft, Host, HostKind, Profile, Rules, manage};

use super::Cli;
use super::supervise::Supervisor;
use crate::launcher::{Dump, Launch};
use crate::output::{self, PLAIN, Text};

pub fn launch(context: &Context, launch: &Launch) -> Result<i32> {
    let profile = Profile::new(context, &launch.profile)?;
    if let Some(template) = launch.template.as_ref().filter(|_| !profile.exists()) {
        let mut draft = Draft::open(&profile, Rules::default())?;
        if draft.is_new() {
            draft.start_from(template)?;
            draft.plan()?.commit(&format!("create from {template}"))?;
        }
    } else if launch.template.is_some() {
        context
            .reporter
            .note(&format!("profile {} exists, so --from-default-profile leaves it as it is", profile.name));
    }
    if let Err(problem) = profile.ensure_known() {
        let cli = Cli::command();
        return match text::closest(&profile.name, cli.get_subcommands().map(clap::Command::get_name)) {
            Some(meant) if meant != profile.name && !profile.exists() => Ok(crate::wrong_usage(
                &problem!("`{}` is neither a command nor a profile", profile.name)
                    .hint(format!("did you mean {meant}?")),
            )),
            _ => Err(problem),
        };
    }
    if let Some(kind @ (Dump::Config | Dump::DefaultConfig)) = launch.dump {
        dump(&profile, launch, kind)?;
        super::store::sweep_in_background(context);
        return Ok(0);
    }

    let mut boot = profile.boot(&launch.patches, &launch.app_args, launch.locked)?;
    output::clear_progress();
    super::store::sweep_in_background(context);
    if launch.dump == Some(Dump::Schema) {
        if boot.host.kind == HostKind::Minimal || !boot.host.behaviour().dumps_schema {
            return Err(problem!("{} cannot dump a schema", boot.host)
                .hint("pin dsh 0.1.7 or later with `dshpin host use`"));
        }
        return boot.hand_over(boot.launch.schema_command()?);
    }
    if launch.watch || boot.host.kind == HostKind::Minimal {
        return Supervisor { profile: &profile, launch }.run(boot);
    }
    report_live_edits(&mut boot, launch)?;
    boot.hand_over(boot.launch.dsh_command()?)
}

/// dsh says nothing when a saved patch is broken, so the hook asks dshpin.
pub fn report_live_edits(boot: &mut profiles::Boot, launch: &Launch) -> Result<()> {
    let check = ["check", "--live", &format!("--profile={}", launch.profile)].map(OsString::from);
    let patches = launch.patches.iter().filter(|file| !base::files::is_stream(file));
    let patches = patches.flat_map(|file| ["--patch".into(), file.into()]);
    boot.launch.on_patch_edit =
        Some([std::env::current_exe()?.into()].into_iter().chain(check).chain(patches).collect());
    Ok(())
}

fn dump(profile: &Profile, launch: &Launch, kind: Dump) -> Result<()> {
    let installed = if launch.locked { profile.open_synced(true)? } else { profile.open()? };
    let stack = if kind == Dump::Config { installed.stack(&launch.patches) } else { installed.bundles() };
    let tree = stack.whole()?.tree();
    let mut warnings = Text::default();
    for skipped in tree.warnings() {
        warnings.line(PLAIN, format!("dsh: [{}] {}", tree.label(skipped.layer), skipped.message));
    }
    warnings.print_aside();
    output::print_exact(&tree.dump())
}

/// Under the name `dsh`, scripts that ask for the version mean the host's.
pub fn version(context: &Context, arguments: &[OsString]) -> Result<i32> {
    let is_dsh = arguments
        .first()
        .and_then(|program| Path::new(program).file_stem())
        .is_some_and(|name| name == "dsh");
    let of_web = || {
        manage::summary(&Profile::new(context, "web").ok()?)
            .host
            .filter(|host| host.starts_with(|c: char| c.is_ascii_digit()))
    };
    let newest = || Host::newest(context).map(|host| host.version.to_string());
    let host = is_dsh.then(|| of_web().or_else(newest)).flatten();
    output::print_line(host.unwrap_or(concat!("dshpin ", env!("CARGO_PKG_VERSION")).to_owned())).map(|()| 0)
}
