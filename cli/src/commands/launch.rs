//! Booting a profile, and dumping its tree.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::{Code, Remedy, Result, problem, text};
use installer::{Context, Host};
use profiles::names::MANIFEST;
use profiles::{Edit, Intent, Mode, Policy, Profile, Snapshot, Stack, open};
use tasks::boot::{self, BootOptions};
use tasks::watch::Supervisor;
use tasks::{home, manage, recovery, sync};

use super::{Cli, action};
use crate::launcher::{Dump, Launch};
use crate::output::remedies::quoted;
use crate::output::{self, PLAIN, Text};

pub fn launch(context: &Context, launch: &Launch) -> Result<i32> {
    let profile = super::profile(context, launch.profile.as_deref())?;
    if launch.safe {
        return recovery::safe_boot(&profile, &launch.app_args);
    }
    create(&profile, launch)?;
    if let Some(kind @ (Dump::Config | Dump::DefaultConfig)) = launch.dump {
        return dump(&profile, launch, kind).map(|()| 0);
    }

    let patches = boot::save_pipes(context, &launch.patches)?;
    let on_patch_edit = Some(live_check(&profile, &patches)?);
    let call_back = Some(call_back(context, launch)?);
    let options = BootOptions {
        call_back,
        patches,
        app_args: launch.app_args.clone(),
        locked: launch.locked,
        on_patch_edit,
    };
    let boot = match boot::prepare(&profile, &options, Policy::INSTALL) {
        Err(problem)
            if matches!(problem.code, Code::CheckFailed | Code::InvalidFile | Code::MissingPatch) =>
        {
            context.reporter.error(&problem);
            super::outcome::show_ways_out(&profile);
            return Ok(1);
        }
        prepared => prepared?,
    };
    if launch.locked && boot.host.is_dsh() {
        let manifest = Snapshot::of(&profile.dir, &[MANIFEST])?.manifest()?;
        for what in home::influences(&profile, &manifest) {
            context.reporter.note(&format!("no lockfile pins {what}"));
        }
    }
    output::clear_progress();
    super::store::sweep_in_background(context);
    if launch.dump == Some(Dump::Schema) {
        if !boot.host.is_dsh() || !boot.host.behaviour().dumps_schema {
            let unable = problem!("{} cannot dump a schema, which takes dsh 0.1.7 or later", boot.host);
            return Err(unable.code(Code::HostMismatch).remedy(Remedy::UseHost));
        }
        return boot.hand_over(boot.launch.schema_command()?);
    }
    if launch.watch || !boot.host.is_dsh() {
        let show_rows = output::reports::show_mounted;
        return Supervisor {
            profile: &profile,
            options: &options,
            watch: launch.watch,
            trial: None,
            show_rows,
        }
        .run(boot);
    }
    let report = |digest: Option<&str>| {
        let flag = digest.map_or("--failed".to_owned(), |digest| format!("--booted={digest}"));
        check_command(&profile, &flag, &options.patches)
    };
    boot.hand_over(recovery::watched_command(&profile, &options, &boot, report)?)
}

/// Creates the profile where dsh would: from the template that is named, or from the one of its name.
fn create(profile: &Profile, launch: &Launch) -> Result<()> {
    let known = open::ensure_known(profile);
    match &launch.template {
        Some(_) if profile.exists() => {
            let note = format!("profile {profile} exists, so --from-default-profile leaves it as it is");
            profile.context.reporter.note(&note);
        }
        Some(template) => {
            let intent = Intent::edit([Edit::Template(template.clone())]);
            return sync::commit(profile, &intent, &format!("create from {template}"), Policy::INSTALL)
                .map(drop);
        }
        None if profile.exists() || (known.is_ok() && launch.locked) => {}
        None if known.is_ok() => _ = sync::sync(profile, Mode::Sync, Policy::INSTALL)?,
        None if super::plugin::verbs()
            .iter()
            .any(|verb| verb.get_name_and_visible_aliases().contains(&&*profile.name)) =>
        {
            let slip = problem!("`{profile}` is neither a command nor a profile").code(Code::Usage);
            let words: Vec<_> =
                std::env::args_os().skip(1).map(|word| quoted(&word.to_string_lossy())).collect();
            return Err(slip.hint(format!("write `dshpin {}`", action("plugin", &words))));
        }
        None => {
            let cli = Cli::described();
            let meant = text::closest(&profile.name, cli.get_subcommands().map(clap::Command::get_name));
            if let Some(meant) = meant.filter(|meant| *meant != profile.name) {
                let slip =
                    problem!("`{}` is neither a command nor a profile", profile.name).code(Code::Usage);
                return Err(slip.hint(format!("did you mean {meant}?")));
            }
        }
    }
    known
}

/// A restart repeats this command line. Under `--watch` this process stays, so the next one must not watch too.
fn call_back(context: &Context, launch: &Launch) -> Result<runtime::CallBack> {
    let mut command_line: Vec<_> = std::env::args_os().skip(1).collect();
    command_line.truncate(command_line.len() - launch.app_args.len());
    command_line.retain(|word| word != "--watch" && word != "--");
    Ok(runtime::CallBack {
        program: std::env::current_exe()?,
        command_line,
        store: context.store_root.clone(),
    })
}

/// The command line that checks a patch which is saved while the host runs.
pub fn live_check(profile: &Profile, patches: &[PathBuf]) -> Result<Vec<OsString>> {
    check_command(profile, "--live", patches)
}

/// A command line for the host to call dshpin back with.
fn check_command(profile: &Profile, flag: &str, patches: &[PathBuf]) -> Result<Vec<OsString>> {
    let check = ["check", flag, &format!("--profile={}", profile.dir.display())].map(OsString::from);
    let patches = patches.iter().flat_map(|file| ["--patch".into(), file.into()]);
    Ok([std::env::current_exe()?.into()].into_iter().chain(check).chain(patches).collect())
}

fn dump(profile: &Profile, launch: &Launch, kind: Dump) -> Result<()> {
    let view = if launch.locked { open::whole(profile, Mode::Frozen)? } else { open::layers(profile)? };
    let stack =
        if kind == Dump::Config { Stack::of(&view, &launch.patches) } else { Stack::of_bundles(&view, None) };
    let stack = stack.composable()?;
    let (tree, mut warnings) = (stack.tree(), Text::default());
    for (name, reason) in &stack.skipped {
        warnings.line(PLAIN, format!("dsh: skipping profile bundle {name:?}: {reason}"));
    }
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
