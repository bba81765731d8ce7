//! A profile's files as a change wants them, held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::{Result, problem};
use layers::Layer;
use registry_client::Registry;
use resolver::Unlock;
use runtime::Behaviour;

use super::Guard;
use crate::lockfile::Lock;
use crate::packages::Fetcher;
use crate::profile::{
    LOCK, MANIFEST, PATCH, PATCH_TEMPLATE, PNPM_LOCK, ProfileManifest, Snapshot, WORKSPACE, Workspace,
};
use crate::{History, Host, HostChoice, HostKind, Hosts, Profile};

/// How a draft is planned.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Commit even if the checks find errors.
    pub force: bool,
    /// Commit only if a throwaway copy comes up.
    pub boot: bool,
    /// Fail if the lockfile would change.
    pub frozen: bool,
    pub run_scripts: bool,
    /// Rewrite the files that dshpin can read and the host cannot.
    pub repair: bool,
    /// Take in what local dependencies hold now.
    pub reread_files: bool,
    /// Unpack every package again, whatever is installed.
    pub reinstall: bool,
    pub show_secrets: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            force: false,
            boot: false,
            frozen: false,
            run_scripts: true,
            repair: true,
            reread_files: false,
            reinstall: false,
            show_secrets: false,
        }
    }
}

pub struct Draft {
    pub(super) profile: Profile,
    pub(super) rules: Rules,
    pub(super) registry: Arc<Registry>,
    pub(super) before: Snapshot,
    pub(crate) files: Snapshot,
    pub(super) host: Option<Host>,
    pub(super) unlock: Unlock,
    /// Dependencies to save with their resolved version, and what goes before it, such as `^`.
    pub(super) save: BTreeMap<String, String>,
    /// Dependencies that join the bundle list if they turn out to be bundles.
    pub(super) added: Vec<String>,
    pub(super) removed: BTreeSet<String>,
    /// The id of a row to insert for the package being added.
    pub(super) row: Option<String>,
    /// `--patch` files, for a plan that is only looked at.
    pub(crate) one_offs: Vec<std::path::PathBuf>,
    /// The files are a state that the profile has had before, so their problems are not new.
    pub(super) restores: bool,
    /// Last, so that it outlives whatever uses the profile's folder.
    _guard: Guard,
}

impl Draft {
    /// Waits for its turn. A profile that does not exist starts from its template.
    pub fn open(profile: &Profile, rules: Rules) -> Result<Self> {
        let guard = Guard::acquire(profile)?;
        let before = Snapshot::read(&profile.dir)?;
        Ok(Self {
            profile: profile.clone(),
            rules,
            registry: profile.context.registry(&profile.dir),
            files: before.clone(),
            before,
            host: None,
            unlock: Unlock::default(),
            save: BTreeMap::new(),
            added: Vec::new(),
            removed: BTreeSet::new(),
            row: None,
            one_offs: Vec::new(),
            restores: false,
            _guard: guard,
        })
    }

    pub fn is_new(&self) -> bool {
        self.before.get(MANIFEST).is_none()
    }

    /// Uses another folder's .npmrc, for files that come from there.
    pub(crate) fn read_settings_from(&mut self, dir: &std::path::Path) {
        self.registry = self.profile.context.registry(dir);
    }

    pub(super) fn hosts(&self) -> Hosts<'_> {
        Hosts { context: &self.profile.context, registry: &self.registry }
    }

    /// The locked host, unless package.json asks for another; else the default. It is installed.
    pub fn host(&mut self) -> Result<Host> {
        if let Some(host) = &self.host {
            return Ok(host.clone());
        }
        let manifest = self.files.manifest()?;
        let asked = manifest
            .as_ref()
            .and_then(ProfileManifest::host)
            .map(|host| HostChoice::parse(host, self.profile.origin()));
        let text = self.files.text(LOCK)?;
        let locked = text.as_ref().map(|text| Lock::host_of(text, &self.profile.dir.join(LOCK)));
        let host = match (asked.transpose()?, locked.transpose()?) {
            (Some(asked), pin) if pin.as_ref().is_none_or(|pin| !asked.is_met_by(pin)) => {
                self.hosts().choose(&asked, false)?
            }
            (_, Some(pin)) if text.is_some_and(|text| Lock::has_conflict_in_host(&text)) => {
                self.hosts().choose(&HostChoice::parse(&pin.to_string(), self.profile.origin())?, false)?
            }
            (_, Some(pin)) => self.hosts().pinned(&pin)?,
            (_, None) => self.hosts().default()?,
        };
        Ok(self.host.insert(host).clone())
    }

    pub fn use_host(&mut self, choice: &HostChoice, anew: bool) -> Result<()> {
        // Choosing the pinned version again must not swap it for the store's other copy of it.
        let pinned = self
            .files
            .lock()
            .ok()
            .flatten()
            .map(|lock| lock.host)
            .filter(|pin| !anew && choice.is_exactly(pin));
        let host =
            pinned.map_or_else(|| self.hosts().choose(choice, anew), |pin| self.hosts().pinned(&pin))?;
        let name = host.pin()?.to_string();
        self.host = Some(host);
        self.edit_manifest(|manifest| manifest.set_host(&name))
    }

    /// Starts a profile that does not exist from one of the host's templates.
    pub fn start_from(&mut self, template: &str) -> Result<()> {
        let host = self.host()?;
        let bundles = host.behaviour().template(template).filter(|_| host.kind != HostKind::Minimal);
        let bundles = bundles.ok_or_else(|| {
            problem!("{host} has no template named {template}")
                .hint("use web or headless; acp, sdk and sdk-minimal need dsh 0.1.5")
        })?;
        self.edit_manifest(|manifest| {
            manifest.edit_bundles(|listed| *listed = bundles.iter().map(|&name| name.to_owned()).collect())
        })
    }

    pub(crate) fn manifest(&mut self) -> Result<ProfileManifest> {
        if let Some(manifest) = self.files.manifest()? {
            return Ok(manifest);
        }
        let (host, name) = (self.host()?, self.profile.name.as_str());
        if name == "desktop" && host.behaviour().reserves_desktop {
            return Err(problem!("{host} reserves the profile name desktop").hint("choose another name"));
        }
        let template = host.behaviour().template(name);
        if template.is_none() && Behaviour::is_template(name) && host.kind != HostKind::Minimal {
            self.profile
                .context
                .reporter
                .note(&format!("{host} has no {name} template, so the profile starts with dsh-base alone"));
        }
        let bundles =
            if host.kind == HostKind::Minimal { &[] } else { template.unwrap_or(&["@deepseek-ai/dsh-base"]) };
        let manifest = ProfileManifest::new(name, bundles);
        self.files.set(MANIFEST, manifest.to_bytes());
        self.files.files.entry(PATCH.to_owned()).or_insert_with(|| PATCH_TEMPLATE.into());
        Ok(manifest)
    }

    /// Rewrites package.json only if its content changes.
    pub(crate) fn edit_manifest<T>(&mut self, edit: impl FnOnce(&mut ProfileManifest) -> T) -> Result<T> {
        let original = self.manifest()?;
        let mut edited = original.clone();
        let outcome = edit(&mut edited);
        if edited != original {
            self.files.set(MANIFEST, edited.to_bytes());
        }
        Ok(outcome)
    }

    /// Sets a file that the profile may have on the disk without referring to it.
    pub(crate) fn put(&mut self, name: &str, content: Vec<u8>) -> Result<()> {
        if self.before.get(name).is_none() {
            self.before.load(name)?;
        }
        self.files.set(name, content);
        Ok(())
    }

    /// Takes another set of files for the profile's.
    pub(crate) fn replace_files(&mut self, files: Snapshot) -> Result<()> {
        // Files from before dshpin knew the profile pin no host; the present one stays.
        self.host =
            if files.get(LOCK).is_none() && self.files.get(LOCK).is_some() { self.host().ok() } else { None };
        self.files.files.retain(|name, _| !Snapshot::FIXED_NAMES.contains(&name.as_str()));
        files.files.into_iter().try_for_each(|(name, content)| self.put(&name, content))
    }

    /// Goes back to a history entry: by default, the state before the last change or edit.
    pub fn roll_back(&mut self, number: Option<u32>) -> Result<u32> {
        let history = History::of(&self.profile);
        let current = history.current(&self.before);
        let number =
            number.or_else(|| history.numbers().into_iter().rfind(|number| Some(*number) != current));
        let number = number.ok_or_else(|| {
            problem!("profile {} has no earlier state", self.profile.name).hint("see `dshpin profile list`")
        })?;
        self.replace_files(history.snapshot(number)?)?;
        (self.restores, self.rules.repair) = (true, false);
        Ok(number)
    }

    pub(super) fn workspace_text(&self) -> Result<String> {
        Ok(self.files.text(WORKSPACE)?.map_or(Workspace::TEMPLATE.to_owned(), String::from))
    }

    pub(super) fn fetcher(&mut self) -> Result<Fetcher> {
        let manifest = self.manifest()?;
        let mut fetcher = Fetcher::new(&self.profile.context, self.registry.clone(), self.profile.origin());
        fetcher.workspace = self.files.workspace(&manifest)?;
        fetcher.run_scripts = self.rules.run_scripts;
        fetcher.imported = Some(self.profile.private("imported"));
        let own = self.files.files.iter().filter(|(name, _)| ![LOCK, PNPM_LOCK].contains(&name.as_str()));
        fetcher.own_files = own.map(|(name, content)| (name.clone(), content.clone())).collect();
        Ok(fetcher)
    }

    /// Makes the profile's own files readable by the host, and says what was wrong with each.
    pub(crate) fn repair(&mut self) -> Result<Vec<String>> {
        let (manifest, dialect) = (self.manifest()?, self.host()?.dialect());
        let mut repairs = Vec::new();
        if let Some(text) = self.files.text(MANIFEST)?.filter(|_| self.files.has_mark(MANIFEST)) {
            self.files.set(MANIFEST, text.into_owned());
            repairs.push(format!("{MANIFEST}: it starts with a byte-order mark"));
        }
        for name in manifest.overlays().into_iter().chain([PATCH.to_owned()]) {
            let layer =
                self.files.get(&name).and_then(|bytes| Layer::parse("", name.as_ref(), bytes, dialect).ok());
            if let Some(repair) = layer.and_then(|layer| layer.repair) {
                self.files.set(&name, repair.text);
                repairs.push(format!("{name}: {}", repair.reason));
            }
        }
        Ok(repairs)
    }
}
