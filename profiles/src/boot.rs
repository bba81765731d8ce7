//! Getting a profile ready to run: installed, repaired and checked, at no cost when nothing changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::{Result, files, problem};
use runtime::Launch;
use serde::{Deserialize, Serialize};
use store::FileLock;

use crate::checks::Checked;
use crate::profile::{EXEMPTIONS, MANIFEST, PATCH, State};
use crate::{History, Host, Installed, Origin, Profile, Rules, Stack, Stamps};

const RECORD: &str = "node_modules/.dshpin-checked.json";

pub struct Boot {
    pub host: Host,
    pub launch: Launch,
    /// The files of plugins that the checks read.
    pub plugin_files: Stamps,
    /// The patches of bundles and overlays, which dsh reads only when it starts.
    pub layer_files: Stamps,
    /// The profile's and the home's patch.
    pub live_patches: Stamps,
    pub reloads_live: bool,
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

impl Profile {
    /// With `locked`, fails on any drift and writes none of the profile's own files.
    pub fn boot(&self, patches: &[PathBuf], app_args: &[OsString], locked: bool) -> Result<Boot> {
        self.ensure_known()?;
        // Checking a pipe would leave the host nothing to read.
        let one_offs = &Vec::from_iter(patches.iter().filter(|file| !files::is_stream(file)).cloned());
        let rules = Rules { frozen: locked, ..Rules::default() };
        let passed =
            State::current(self).filter(|state| !locked || state.layers_are_locked(self)).and_then(|state| {
                let installed = Installed::read(self, Some(state.host.clone())).ok()?;
                let record: Record =
                    serde_json::from_slice(&std::fs::read(self.dir.join(RECORD)).ok()?).ok()?;
                let is_same = record.digest == self.digest(&state, &installed, one_offs);
                (is_same && !record.plugin_files.have_changed() && !record.layer_files.have_changed())
                    .then_some((state.host, installed, record))
            });
        let (host, installed, record) = passed.map_or_else(|| self.check_for_boot(one_offs, rules), Ok)?;

        let overlays =
            installed.manifest.overlays().into_iter().map(|name| files::clean(self.dir.join(name)));
        let launch = Launch {
            node: self.context.node(host.node_need(), &self.dir)?,
            host_modules: host.modules(),
            home: self.context.home.clone(),
            profile: self.name.clone(),
            profile_dir: self.dir.clone(),
            patches: overlays.chain(patches.iter().cloned()).collect(),
            app_args: app_args.to_vec(),
            cache: self.context.store.runtime(),
            on_patch_edit: None,
            hides_credentials: true,
        };
        let locks = [host.lock_file(), self.private("running")]
            .iter()
            .map(|file| FileLock::shared(file, || ()))
            .collect::<Result<_, _>>()?;
        let Record { plugin_files, layer_files, .. } = record;
        let live_patches = Stamps::of([self.dir.join(PATCH), self.context.home_patch()]);
        Ok(Boot {
            host,
            launch,
            plugin_files,
            layer_files,
            live_patches,
            reloads_live: installed.manifest.reloads_live(),
            locks,
        })
    }

    fn check_for_boot(&self, one_offs: &[PathBuf], rules: Rules) -> Result<(Host, Installed, Record)> {
        let host = self.sync(rules)?;
        host.ensure_reads_home(&self.context)?;
        let mut installed = Installed::read(self, Some(host.clone()))?;
        let mut stack = installed.stack(one_offs);
        if self.repair(&installed, &stack, rules)? {
            installed = Installed::read(self, Some(host.clone()))?;
            stack = installed.stack(one_offs);
        }
        let layer_files = Stamps::of(
            stack
                .iter()
                .filter(|(origin, _)| matches!(origin, Origin::Bundle | Origin::Overlay | Origin::OneOff))
                .map(|(_, layer)| layer.file.clone()),
        );
        let checked = installed.check(&host, &stack);
        let is_clean = self.judge(&checked, &host)?;

        let is_layer = |file: &PathBuf| stack.iter().any(|(_, layer)| same_file(&layer.file, file));
        let plugin_files = Stamps::of(checked.inputs.into_iter().filter(|file| !is_layer(file)));
        let digest =
            State::current(self).map(|state| self.digest(&state, &installed, one_offs)).unwrap_or_default();
        let record = Record { digest, plugin_files, layer_files };
        if is_clean {
            // Without it the next boot only checks again.
            _ = files::write_cache(&self.dir.join(RECORD), serde_json::json!(record).to_string().as_bytes());
        }
        Ok((host, installed, record))
    }

    /// Fails with what would stop this host, and warns of the rest. True if there is no error at all.
    fn judge(&self, checked: &Checked, host: &Host) -> Result<bool> {
        let reporter = &self.context.reporter;
        let (fatal, others): (Vec<_>, Vec<_>) =
            checked.all().filter(base::Finding::is_error).partition(|finding| checked.stops(host, finding));
        others.iter().for_each(|finding| reporter.warn(&finding.problem));
        self.context.fail_on(fatal.into_iter().map(|finding| finding.problem)).map(|()| others.is_empty())
    }

    /// Rewrites the user's files that the host would misread. True if there were any.
    pub(crate) fn repair(&self, installed: &Installed, stack: &Stack, rules: Rules) -> Result<bool> {
        let misread: Vec<_> =
            stack.iter().filter(|(origin, layer)| !origin.is_bundle() && layer.repair.is_some()).collect();
        let has_mark = installed.files.has_mark(MANIFEST);
        if has_mark || misread.iter().any(|(origin, _)| origin.is_locked()) {
            if rules.frozen {
                let hint = format!("run `dshpin check --profile {} --fix` and commit the result", self.name);
                return Err(problem!(
                    "dsh cannot read this profile's files as they are saved, and --locked forbids a repair"
                )
                .hint(hint));
            }
            self.commit_sync(rules)?;
        }
        for (_, layer) in misread.iter().filter(|(origin, _)| !origin.is_locked()) {
            let Some(repair) = &layer.repair else { continue };
            let original = History::of(self).keep_original(&layer.file)?;
            files::write_durable(&layer.file, repair.text.as_bytes())?;
            let note = format!(
                "repaired {}: {}; the original is {}",
                layer.file.display(),
                repair.reason,
                original.display()
            );
            self.context.reporter.note(&note);
        }
        Ok(has_mark || !misread.is_empty())
    }

    fn digest(&self, state: &State, installed: &Installed, one_offs: &[PathBuf]) -> String {
        let fixed = [self.dir.join(PATCH), self.dir.join(EXEMPTIONS), self.context.home_patch()];
        let layers =
            State::digest_files(&installed.files, fixed.iter().chain(&state.layer_files).chain(one_offs));
        base::sha256(format!("{} {} {layers} {one_offs:?}", env!("CARGO_PKG_VERSION"), state.inputs))
    }
}

fn same_file(a: &Path, b: &Path) -> bool {
    a.file_name() == b.file_name() && a.canonicalize().ok() == b.canonicalize().ok()
}

impl Boot {
    /// Becomes the host, which goes on holding the locks. Returns only where that cannot be done.
    pub fn hand_over(&self, command: std::process::Command) -> Result<i32> {
        self.locks.iter().try_for_each(FileLock::keep_across_exec)?;
        runtime::hand_over(command)
    }
}
