//! A profile as it is on the disk, for the commands that read it.

use std::path::PathBuf;

use base::Result;
use bundle::check::Files;
use layers::Dialect;
use runtime::Behaviour;

use crate::change::finish_interrupted;
use crate::checks::{self, Checked};
use crate::host::dialect_of;
use crate::profile::{LOCK, MANIFEST, ProfileManifest, Snapshot, State};
use crate::stack::Places;
use crate::{Draft, Host, Profile, Rules, Stack};

pub struct Installed {
    pub profile: Profile,
    /// None for a profile with no bundles, which can be read without one.
    pub host: Option<Host>,
    dialect: Dialect,
    pub(crate) files: Snapshot,
    pub(crate) manifest: ProfileManifest,
}

impl Profile {
    /// Fails for a profile that does not exist, unless dsh would create it on first use.
    pub fn ensure_known(&self) -> Result<()> {
        finish_interrupted(self)?;
        if self.exists() || Behaviour::is_template(&self.name) { Ok(()) } else { Err(self.missing()) }
    }

    /// Opens the profile to read its layers, installing first only if that needs it.
    pub fn open(&self) -> Result<Installed> {
        self.ensure_known()?;
        if let Some(state) = State::current(self) {
            return Installed::read(self, Some(state.host));
        }
        if self.exists() {
            let mut installed = Installed::read(self, None)?;
            if installed.manifest.bundles().is_empty() {
                installed.files.load(LOCK)?;
                let pinned = installed.files.lock()?.and_then(|lock| lock.host.version);
                return Ok(Installed {
                    dialect: pinned.as_ref().map(dialect_of).unwrap_or_default(),
                    ..installed
                });
            }
            // What pnpm has installed can be read as it is.
            let dependencies = installed.manifest.dependencies();
            let is_there = |name: &String| {
                self.modules().join(name).join(MANIFEST).exists() || bundle::manifest::is_host_package(name)
            };
            if State::read(self).is_none() && !dependencies.is_empty() && dependencies.keys().all(is_there) {
                return Installed::read(self, Some(Draft::open(self, Rules::default())?.host()?));
            }
        }
        self.open_synced(false)
    }

    /// Opens the profile with its lockfile and node_modules in step with its package.json.
    pub fn open_synced(&self, frozen: bool) -> Result<Installed> {
        self.ensure_known()?;
        Installed::read(self, Some(self.sync(Rules { repair: false, frozen, ..Rules::default() })?))
    }

    /// Installs what is missing, and takes in what pnpm or an editor has changed.
    pub(crate) fn sync(&self, rules: Rules) -> Result<Host> {
        let is_enough =
            |state: &State| state.is_complete(self) && (!rules.frozen || state.layers_are_locked(self));
        if let Some(state) = State::current(self).filter(is_enough) {
            return Ok(state.host);
        }
        self.commit_sync(rules)
    }

    pub(crate) fn commit_sync(&self, rules: Rules) -> Result<Host> {
        let plan = Draft::open(self, rules)?.plan()?;
        let host = plan.host.clone();
        plan.commit("install")?;
        Ok(host)
    }

    /// The merged tree, as the minimal host takes it.
    pub fn rows(&self, one_offs: &[PathBuf]) -> Result<serde_json::Value> {
        Ok(serde_json::json!(self.open()?.stack(one_offs).whole()?.tree().to_value()))
    }

    /// Whether `install` has nothing to do.
    pub fn is_up_to_date(&self) -> Result<bool> {
        finish_interrupted(self)?;
        let is_built = |state: &State| {
            state.placed.contents.values().all(|content| content != crate::profile::Placed::UNBUILT)
        };
        Ok(State::current(self).is_some_and(|s| {
            !s.copies_local && is_built(&s) && s.layers_are_locked(self) && s.is_complete(self)
        }))
    }
}

impl Installed {
    pub(crate) fn read(profile: &Profile, host: Option<Host>) -> Result<Self> {
        Self::with_files(profile, host, Snapshot::read_layers(&profile.dir)?)
    }

    pub(crate) fn with_files(profile: &Profile, host: Option<Host>, files: Snapshot) -> Result<Self> {
        let mut manifest = files.manifest()?.ok_or_else(|| profile.missing())?;
        manifest.modernize(&profile.name);
        let dialect = host.as_ref().map(Host::dialect).unwrap_or_default();
        Ok(Self { profile: profile.clone(), host, dialect, files, manifest })
    }

    /// The bundles' layers alone; the user's files are not parsed.
    pub fn bundles(&self) -> Stack {
        Stack::of_bundles(&self.places(&Files::default()), &self.manifest.bundles(), None)
    }

    pub fn stack(&self, one_offs: &[PathBuf]) -> Stack {
        self.bundles().with_users(&self.places(&Files::default()), &self.manifest.overlays(), one_offs)
    }

    pub(crate) fn check(&self, host: &Host, stack: &Stack) -> Checked {
        checks::check(&self.places(&Files::default()), host, &self.manifest, stack, &stack.tree())
    }

    fn places<'a>(&'a self, packages: &'a Files) -> Places<'a> {
        Places {
            profile: &self.profile,
            host: self.host.as_ref(),
            dialect: self.dialect,
            files: &self.files,
            packages,
        }
    }
}
