//! Getting a profile ready to run: installed, repaired and checked, at no cost when nothing changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::{Code, Finding, Remedy, Result, files, problem};
use installer::{Context, Host};
use profiles::names::{EXEMPTIONS, PATCH};
use profiles::{History, Intent, Mode, Origin, Policy, Profile, Stack, State, View, checks, open};
use runtime::Launch;
use serde::{Deserialize, Serialize};
use store::FileLock;

use crate::stamps::Stamps;
use crate::{sync, warm};

const RECORD: &str = "node_modules/.dshpin-checked.json";

#[derive(Clone, Default)]
pub struct BootOptions {
    /// `--patch` files.
    pub patches: Vec<PathBuf>,
    pub app_args: Vec<OsString>,
    /// Fail on any drift, and write none of the profile's own files.
    pub locked: bool,
    /// A command line for the host to run when a patch is saved, since it says nothing of a broken one.
    pub on_patch_edit: Option<Vec<OsString>>,
    /// How the host reaches dshpin to install a plugin or to restart.
    pub call_back: Option<runtime::CallBack>,
}

pub struct Boot {
    pub host: Host,
    pub launch: Launch,
    /// The files of plugins that the checks read.
    pub(crate) plugin_files: Stamps,
    /// The patches of bundles and overlays, which dsh reads only when it starts.
    pub(crate) layer_files: Stamps,
    /// The profile's and the home's patch.
    pub(crate) live_patches: Stamps,
    pub(crate) reloads_live: bool,
    /// They tell other commands that this profile and its host are running.
    locks: Vec<FileLock>,
}

/// The inputs with which the checks last passed.
#[derive(Deserialize, Serialize)]
struct Record {
    digest: String,
    plugin_files: Stamps,
    layer_files: Stamps,
}

impl Record {
    fn read(profile: &Profile) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(profile.dir.join(RECORD)).ok()?).ok()
    }
}

/// `policy` is for installing what is missing.
pub fn prepare(profile: &Profile, options: &BootOptions, policy: Policy) -> Result<Boot> {
    open::ensure_known(profile)?;
    let (host, view, record) = match passed_before(profile, options) {
        Some(passed) => passed,
        None => install_and_check(profile, options, policy)?,
    };
    let context = &profile.context;
    host.ensure_reads_home(context)?;
    profile.register()?;
    let launch = launch(&view, &host, options)?;
    warm::request(context, &host, &launch, profile.origin());
    let locks = vec![
        FileLock::shared(&host.lock_file(), || ())?,
        FileLock::shared(&profile.private("running"), || ())?,
    ];
    let Record { plugin_files, layer_files, .. } = record;
    let live_patches = Stamps::of([profile.dir.join(PATCH), context.home_patch()]);
    Ok(Boot {
        host,
        launch,
        plugin_files,
        layer_files,
        live_patches,
        reloads_live: view.manifest.reloads_live(),
        locks,
    })
}

/// How to start the host on a view whose files are in their places.
pub(crate) fn launch(view: &View, host: &Host, options: &BootOptions) -> Result<Launch> {
    let (profile, context) = (&view.profile, &view.profile.context);
    let overlays = view.manifest.overlays().into_iter().map(|name| files::clean(profile.dir.join(name)));
    Ok(Launch {
        node: context.node(host.node_need(), profile.origin())?,
        host_modules: host.modules(),
        home: context.home.clone(),
        profile: profile.name.clone(),
        profile_dir: profile.dir.clone(),
        patches: overlays.chain(options.patches.clone()).collect(),
        app_args: options.app_args.clone(),
        cache: context.store.runtime(),
        on_patch_edit: options.on_patch_edit.clone(),
        call_back: options.call_back.clone(),
        settings_import: crate::home_settings::prepare(view, host, options.locked)?,
        only_variables: None,
    })
}

/// The last check's record, if nothing that it read has changed.
fn passed_before(profile: &Profile, options: &BootOptions) -> Option<(Host, View, Record)> {
    let state = State::in_step(profile, options.locked)?;
    let view = open::on(profile, &state.host).ok()?;
    let record = Record::read(profile)?;
    let is_same = record.digest == digest(&state, &view, &options.patches)
        && !record.plugin_files.have_changed()
        && !record.layer_files.have_changed();
    is_same.then_some((state.host, view, record))
}

fn install_and_check(
    profile: &Profile,
    options: &BootOptions,
    policy: Policy,
) -> Result<(Host, View, Record)> {
    let mode = if options.locked { Mode::Frozen } else { Mode::Sync };
    suspect_emptied_files(profile);
    let host = sync::sync(profile, mode, policy)?;
    let mut view = open::on(profile, &host)?;
    let mut stack = Stack::of(&view, &options.patches);
    if repair(&view, &stack, mode, policy)? {
        view = open::on(profile, &host)?;
        stack = Stack::of(&view, &options.patches);
    }
    let read_once = stack
        .iter()
        .filter(|(origin, _)| matches!(origin, Origin::Bundle | Origin::Overlay | Origin::OneOff));
    let layer_files = Stamps::of(read_once.map(|(_, layer)| layer.file.clone()));

    let checked = checks::run(&view, &host, &stack, &stack.tree());
    let (fatal, others): (Vec<_>, Vec<_>) =
        checked.all().filter(Finding::is_error).partition(|error| checked.stops(&host, error));
    others.iter().for_each(|finding| profile.context.reporter.warn(&finding.problem));
    profile.context.fail_on(fatal.into_iter().map(|finding| finding.problem))?;

    let is_layer = |file: &PathBuf| stack.iter().any(|(_, layer)| same_file(&layer.file, file));
    let plugin_files = Stamps::of(checked.inputs.into_iter().filter(|file| !is_layer(file)));
    let digest =
        State::current(profile).map(|state| digest(&state, &view, &options.patches)).unwrap_or_default();
    let record = Record { digest, plugin_files, layer_files };
    if others.is_empty() {
        // Without it the next boot only checks again.
        _ = files::write_cache(&profile.dir.join(RECORD), serde_json::json!(record).to_string().as_bytes());
    }
    Ok((host, view, record))
}

/// Has the packages compared if a file that passed the last check has become empty.
fn suspect_emptied_files(profile: &Profile) {
    let is_emptied = |record: Record| {
        record.plugin_files.changed().any(|file| file.metadata().is_ok_and(|found| found.len() == 0))
    };
    if Record::read(profile).is_some_and(is_emptied)
        && let Some(state) = State::read(profile)
    {
        state.suspect_damage(profile);
    }
}

/// Rewrites the user's files that the host would misread. True if there were any.
pub(crate) fn repair(view: &View, stack: &Stack, mode: Mode, policy: Policy) -> Result<bool> {
    let profile = &view.profile;
    let mut has_repaired = !view.files.repairs(view.dialect)?.is_empty();
    if has_repaired && mode == Mode::Frozen {
        let unreadable =
            problem!("dsh cannot read this profile's files as they are saved, and --locked forbids a repair");
        return Err(unreadable.code(Code::InvalidFile).remedy(Remedy::RepairProfile));
    } else if has_repaired {
        sync::commit(profile, &Intent::edit([]), "repair", policy)?;
    }
    for (_, layer) in stack.iter().filter(|(origin, _)| !origin.is_locked()) {
        let Some(repair) = &layer.repair else { continue };
        let original = History::of(profile).keep_original(&layer.file)?;
        files::write_durable(&layer.file, repair.text.as_bytes())?;
        let (file, original) = (layer.file.display(), original.display());
        profile
            .context
            .reporter
            .note(&format!("repaired {file}: {}; the original is {original}", repair.reason));
        has_repaired = true;
    }
    Ok(has_repaired)
}

fn digest(state: &State, view: &View, one_offs: &[PathBuf]) -> String {
    let profile = &view.profile;
    let fixed = [profile.dir.join(PATCH), profile.dir.join(EXEMPTIONS), profile.context.home_patch()];
    let layers = State::digest_files(&view.files, fixed.iter().chain(&state.layer_files).chain(one_offs));
    let agent = view.files.agent_digests();
    base::sha256(format!("{} {} {layers} {one_offs:?} {agent:?}", env!("CARGO_PKG_VERSION"), state.inputs))
}

fn same_file(a: &Path, b: &Path) -> bool {
    a.file_name() == b.file_name() && files::real(a).ok() == files::real(b).ok()
}

/// `--patch` files that can be read again and again: each pipe is saved as a private file.
pub fn save_pipes(context: &Context, patches: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let save = |patch: &PathBuf| {
        if !files::is_stream(patch) {
            return Ok(patch.clone());
        }
        let content = files::read(patch)?;
        let saved = context.private().join("piped").join(&base::sha256(&content)[..16]).with_extension("yml");
        files::write_private(&saved, &content)?;
        Ok(saved)
    };
    patches.iter().map(save).collect()
}

/// The merged tree, as the minimal host takes it.
pub(crate) fn rows(profile: &Profile, one_offs: &[PathBuf]) -> Result<serde_json::Value> {
    rows_of(&open::layers(profile)?, one_offs)
}

pub(crate) fn rows_of(view: &View, one_offs: &[PathBuf]) -> Result<serde_json::Value> {
    Ok(serde_json::json!(Stack::of(view, one_offs).whole()?.tree().to_value()))
}

impl Boot {
    /// Becomes the host, which goes on holding the locks. Returns only where that cannot be done.
    pub fn hand_over(&self, command: std::process::Command) -> Result<i32> {
        self.locks.iter().try_for_each(FileLock::keep_across_exec)?;
        runtime::hand_over(command)
    }
}
