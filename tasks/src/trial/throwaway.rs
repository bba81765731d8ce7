//! The throwaway profile of `try`, for other people's packages.

use std::path::{Path, PathBuf};

use base::{Result, files};
use installer::{Context, HostChoice};
use layers::{Map, Value, yaml};
use profiles::names::MANIFEST;
use profiles::{Edit, Intent, Mode, Mount, Policy, Profile, Stack, open, plan};
use runtime::{Launch, MinimalHost, Probe, ToolCall};

use super::copy;
use super::folder::Folder;
use super::run::{FULL_TIMEOUT, Outcome, retell};
use super::secrets::{Secrets, Treatment};
use crate::boot::{self, BootOptions};
use crate::sync;

const WEB_SERVER: &str = "@deepseek-ai/dsh-host-webserver";

pub struct Trial {
    pub profile: Profile,
    /// The variables that its host gets beyond those that any program needs.
    pub variables: Vec<String>,
    policy: Policy,
    _folder: Folder,
}

impl Trial {
    /// A new profile on some host; on dsh it is the web profile.
    pub fn new(context: &Context, choice: HostChoice, policy: Policy) -> Result<Self> {
        let trial = Self::empty(context, "web", files::absolute(".")?, policy)?;
        trial.change([Edit::UseHost { choice, refresh: false }])?;
        Ok(trial)
    }

    /// A copy of a profile without its secrets, in a home with no settings or credentials.
    pub fn of(original: &Profile, policy: Policy) -> Result<Self> {
        let view = open::whole(original, Mode::Sync)?;
        let host = view.host.clone().map_or_else(|| plan::host_of(original), Ok)?;
        let trial = Self::empty(&original.context, &original.name, original.origin().to_owned(), policy)?;
        copy::profile(&view, &host, &[], &mut Secrets::new(Treatment::Blank), &trial.profile)?;
        Ok(trial)
    }

    fn empty(context: &Context, name: &str, original: PathBuf, policy: Policy) -> Result<Self> {
        let folder = Folder::new()?;
        let profile = folder.profile(context, name, original)?;
        Ok(Self {
            profile,
            variables: Vec::new(),
            policy: Policy { dry_run: false, ..policy },
            _folder: folder,
        })
    }

    /// Adds packages and mounts them, be they bundles or plain plugins.
    pub fn add(&self, specs: &[String], allow_builds: &[String]) -> Result<()> {
        let approvals =
            allow_builds.iter().map(|name| Edit::DecideBuild { selector: name.clone(), allowed: true });
        let additions = specs.iter().map(|spec| {
            // The folder that is here is what was meant, not a stranger's package of that name.
            let spec =
                if Path::new(spec).join(MANIFEST).exists() { format!("link:{spec}") } else { spec.clone() };
            Edit::Add { spec, exact: false, mount: Mount::Either }
        });
        self.change(approvals.chain(additions).chain([Edit::SupplyLinks]))
    }

    /// Installs the dependencies that the linked folders have gained.
    pub(crate) fn supply_links(&self) -> Result<()> {
        sync::commit(
            &self.profile,
            &Intent::edit([Edit::SupplyLinks]),
            "",
            Policy { force: true, ..self.policy },
        )
        .map(drop)
    }

    fn change(&self, edits: impl IntoIterator<Item = Edit>) -> Result<()> {
        sync::commit(&self.profile, &Intent::edit(edits), "", self.policy).map(drop)
    }

    /// The `--patch` files to boot with. The last keeps web servers off the address of the profile
    /// that is running, unless the app's arguments ask for it.
    pub fn patches(&self, one_offs: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let host = sync::sync(&self.profile, Mode::Sync, self.policy)?;
        let one_offs =
            copy::one_offs(one_offs, host.dialect(), &mut Secrets::new(Treatment::Keep), &self.profile)?;
        let tree = Stack::of(&open::on(&self.profile, &host)?, &one_offs).tree();
        let servers = tree.rows().into_iter().filter(|row| row.name == Some(WEB_SERVER));
        let entries = servers.filter_map(|row| {
            let mut config = row.value.get("config").and_then(Value::as_map).cloned().unwrap_or_default();
            config.insert("host", Value::Js("ctx.get('webStartup')?.host ?? '127.0.0.1'".to_owned()));
            config.insert("port", Value::Js("ctx.get('webStartup')?.port ?? 0".to_owned()));
            let mut entry = Map::default();
            entry.insert("id", row.value.get("id")?.clone());
            entry.insert("config", Value::Map(config));
            Some(Value::Map(entry))
        });
        let file = self.profile.context.home.join("free-port.yml");
        files::write_cache(&file, yaml::emit(&Value::List(entries.collect())).as_bytes())?;
        Ok(one_offs.into_iter().chain([file]).collect())
    }

    /// Keeps the user's other variables from its host.
    pub(crate) fn restrict(&self, launch: &Launch) -> Launch {
        Launch { only_variables: Some(self.variables.clone()), ..launch.clone() }
    }

    /// Boots, reports each row, makes the calls if the host came up, and stops.
    pub fn probe(&self, one_offs: &[PathBuf], calls: &[ToolCall]) -> Result<Outcome> {
        let options = BootOptions { patches: self.patches(one_offs)?, ..BootOptions::default() };
        let boot = boot::prepare(&self.profile, &options, self.policy)?;
        self.profile.context.reporter.progress(&format!("booting {}", boot.host), 0, 0);
        let stack = Stack::of(&open::on(&self.profile, &boot.host)?, &options.patches);
        let launch = self.restrict(&boot.launch);
        let mut report;
        if boot.host.is_dsh() {
            report =
                Probe { calls: calls.to_vec(), timeout: FULL_TIMEOUT, ..Probe::default() }.run(&launch)?;
        } else {
            let mut host = MinimalHost::start_quiet(&launch)?;
            report = host.mount(&boot::rows(&self.profile, &options.patches)?)?;
            if report.is_up() {
                report.answers = calls.iter().map(|call| host.call(call)).collect::<Result<_>>()?;
            }
        }
        retell(&mut report, &Secrets::new(Treatment::Keep).masker(), &[]);
        Ok(Outcome { report, tree: stack.tree() })
    }
}
