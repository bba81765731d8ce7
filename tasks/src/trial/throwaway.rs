//! Making a throwaway profile, and booting it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::{Result, files};
use installer::{Context, Host, HostChoice};
use layers::{Dialect, Map, Repair, Value, yaml};
use profiles::names::MANIFEST;
use profiles::{Edit, Intent, Mode, Mount, Policy, Profile, Stack, View, open, plan};
use runtime::interrupt::Tidy;
use runtime::{MinimalHost, Report, ToolCall};
use tempfile::TempDir;

use super::reporter::{Purpose, TrialReporter};
use super::{copy, surroundings};
use crate::boot::{self, BootOptions};
use crate::sync;

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);
const WEB_SERVER: &str = "@deepseek-ai/dsh-host-webserver";

pub struct Trial {
    pub profile: Profile,
    purpose: Purpose,
    policy: Policy,
    _home: Tidy<Home>,
}

struct Home(TempDir);

impl Drop for Home {
    fn drop(&mut self) {
        // After a signal, an install may still be writing there.
        _ = (0..50).any(|_| files::remove(self.0.path()).is_ok());
    }
}

impl Trial {
    /// A new profile on some host; on dsh it is the web profile.
    pub fn new(context: &Context, choice: HostChoice, policy: Policy) -> Result<Self> {
        let trial = Self::empty(context, "web", files::absolute(".")?, Purpose::Try, policy)?;
        trial.change([Edit::UseHost { choice, refresh: false }])?;
        Ok(trial)
    }

    /// A copy of a profile, in a home with no .credentials.yaml.
    pub fn of(original: &Profile, one_offs: &[PathBuf], purpose: Purpose, policy: Policy) -> Result<Self> {
        let view = open::whole(original, Mode::Sync)?;
        let host = view.host.clone().map_or_else(|| plan::host_of(original), Ok)?;
        Self::of_view(&view, &host, one_offs, purpose, policy)
    }

    pub(crate) fn of_view(
        view: &View,
        host: &Host,
        one_offs: &[PathBuf],
        purpose: Purpose,
        policy: Policy,
    ) -> Result<Self> {
        let original = &view.profile;
        let trial =
            Self::empty(&original.context, &original.name, original.origin().to_owned(), purpose, policy)?;
        copy::profile(view, host, one_offs, purpose, &trial.profile)?;
        Ok(trial)
    }

    fn empty(
        context: &Context,
        name: &str,
        original: PathBuf,
        purpose: Purpose,
        policy: Policy,
    ) -> Result<Self> {
        let guard = Tidy::new(|| Ok(Home(tempfile::Builder::new().prefix("dshpin-").tempdir()?)))?;
        let folder = guard.with(|home| home.0.path().to_owned());
        base::platform::set_mode(&folder, 0o700)?;
        let home = surroundings::home_within(&folder, &context.home);
        fs_err::create_dir_all(&home)?;
        let reporter =
            Arc::new(TrialReporter { users: context.reporter.clone(), home: home.clone(), purpose });
        let profile = Profile {
            original: Some(original),
            ..Profile::new(&Context { home, reporter, ..context.clone() }, name)?
        };
        Ok(Self { profile, purpose, policy: Policy { dry_run: false, ..policy }, _home: guard })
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
        let one_offs: Vec<_> =
            one_offs.iter().enumerate().map(|(n, file)| self.readable(n, file)).collect::<Result<_>>()?;
        let host = sync::sync(&self.profile, Mode::Sync, self.policy)?;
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

    /// Boots, reports each row, makes the call if the host came up, and stops.
    pub fn probe(&self, one_offs: &[PathBuf], call: Option<&ToolCall>) -> Result<Report> {
        let options = BootOptions { patches: self.patches(one_offs)?, ..BootOptions::default() };
        let mut boot = boot::prepare(&self.profile, &options, self.policy)?;
        boot.launch.hides_credentials = self.purpose == Purpose::Try;
        self.profile.context.reporter.progress(&format!("booting {}", boot.host), 0, 0);
        if boot.host.is_dsh() {
            return boot.launch.probe(call, BOOT_TIMEOUT);
        }
        let mut host = MinimalHost::start_quiet(&boot.launch)?;
        let mut report = host.mount(&boot::rows(&self.profile, &options.patches)?)?;
        if report.is_up() {
            report.answer = call.map(|call| host.call(call)).transpose()?;
        }
        Ok(report)
    }

    /// A `--patch` file, or its repaired copy if a boot would rewrite it.
    fn readable(&self, number: usize, file: &Path) -> Result<PathBuf> {
        let Some(repair) = Repair::of(&files::read(file)?, Dialect::default()) else {
            return Ok(file.to_owned());
        };
        let copy = self.profile.context.home.join(format!("patch-{number}.yml"));
        files::write_cache(&copy, repair.text.as_bytes())?;
        Ok(copy)
    }
}
