//! A throwaway profile in a throwaway home, which shares only the store with the user's.

mod copy;
mod reporter;
mod surroundings;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::{Problem, Result, files, problem};
use bundle::manifest::Manifest;
use layers::{Map, Value, yaml};
use runtime::interrupt::Tidy;
use runtime::{MinimalHost, Report, RowStatus, ToolCall};
use tempfile::TempDir;

use self::reporter::TrialReporter;
use crate::profile::MANIFEST;
use crate::{AddOptions, Context, Draft, HostChoice, HostKind, Profile, Rules};

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);
const WEB_SERVER: &str = "@deepseek-ai/dsh-host-webserver";

pub struct Trial {
    pub profile: Profile,
    purpose: Purpose,
    _home: Tidy<Home>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To run other people's packages, which must not see the user's secrets.
    Try,
    /// To see whether a profile boots, which may take its secrets. Its static problems are told elsewhere.
    Check,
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
    pub fn new(context: &Context, host: &HostChoice) -> Result<Self> {
        let trial = Self::empty(context, "web", files::absolute(".")?, Purpose::Try)?;
        let mut draft = Draft::open(&trial.profile, Rules::default())?;
        draft.use_host(host, false)?;
        draft.plan()?.commit("")?;
        Ok(trial)
    }

    fn empty(context: &Context, name: &str, origin: PathBuf, purpose: Purpose) -> Result<Self> {
        let guard = Tidy::new(|| Ok(Home(tempfile::Builder::new().prefix("dshpin-").tempdir()?)))?;
        let folder = guard.with(|home| home.0.path().to_owned());
        base::platform::set_mode(&folder, 0o700)?;
        let home = surroundings::home_within(&folder, &context.home);
        fs_err::create_dir_all(&home)?;
        let reporter =
            Arc::new(TrialReporter { users: context.reporter.clone(), home: home.clone(), purpose });
        let context = Context { home, reporter, stands_in_for: Some(origin), ..context.clone() };
        Ok(Self { profile: Profile::new(&context, name)?, purpose, _home: guard })
    }

    /// Adds packages and mounts them, be they bundles or plain plugins.
    pub fn add(&self, specs: &[String], rules: Rules, allow_builds: &[String]) -> Result<()> {
        let mut draft = Draft::open(&self.profile, rules)?;
        allow_builds.iter().try_for_each(|name| draft.decide_build(name, true))?;
        for spec in specs {
            // The folder that is here is what was meant, not a stranger's package of that name.
            let is_folder = Path::new(spec).is_relative() && Path::new(spec).join(MANIFEST).exists();
            let name = draft
                .add(&if is_folder { format!("./{spec}") } else { spec.clone() }, &AddOptions::default())?;
            draft.add_needs_of_link(&name)?;
            let replaced = Manifest::read(&self.profile.origin().join("node_modules").join(&name));
            if replaced.is_ok_and(|manifest| manifest.is_bundle()) {
                draft.enable(&name)?;
            }
        }
        draft.plan()?.commit("").map(drop)
    }

    /// The `--patch` files to boot with. The last keeps web servers off the address of the profile
    /// that is running, unless the app's arguments ask for it.
    pub fn patches(&self, one_offs: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let one_offs: Vec<_> =
            one_offs.iter().enumerate().map(|(n, file)| self.readable(n, file)).collect::<Result<_>>()?;
        let tree = self.profile.open()?.stack(&one_offs).tree();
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
        let patches = self.patches(one_offs)?;
        let mut boot = self.profile.boot(&patches, &[], false)?;
        boot.launch.hides_credentials = self.purpose == Purpose::Try;
        self.profile.context.reporter.progress(&format!("booting {}", boot.host), 0, 0);
        if boot.host.kind != HostKind::Minimal {
            return boot.launch.probe(call, BOOT_TIMEOUT);
        }
        let mut host = MinimalHost::start_quiet(&boot.launch)?;
        let mut report = host.mount(&self.profile.rows(&patches)?)?;
        report.answer = call.filter(|_| report.is_up()).map(|call| host.call(call)).transpose()?;
        Ok(report)
    }
}

impl Profile {
    pub fn is_trial(&self) -> bool {
        self.context.stands_in_for.is_some()
    }

    /// In a trial, installs the dependencies that the linked folders have gained.
    pub fn supply_links(&self) -> Result<()> {
        if !self.is_trial() {
            return Ok(());
        }
        let mut draft = Draft::open(self, Rules { force: true, ..Rules::default() })?;
        let before = draft.manifest()?;
        before.dependencies().keys().try_for_each(|name| draft.add_needs_of_link(name))?;
        if draft.manifest()? == before { Ok(()) } else { draft.plan()?.commit("").map(drop) }
    }
}

/// Why a boot did not come up; nothing if it did.
pub fn failures(report: &Report) -> Vec<Problem> {
    let rows = report.rows.iter().filter_map(|row| match &row.state {
        RowStatus::Failed(cause) => Some(
            problem!("row {} ({}) failed: {cause}", row.id, row.name)
                .hint("correct the plugin or its config, or disable the row"),
        ),
        RowStatus::Waiting(services) => Some(
            problem!(
                "row {} ({}) waits for {}, which nothing provides",
                row.id,
                row.name,
                services.join(", ")
            )
            .hint("add a bundle that provides it, or disable the row"),
        ),
        RowStatus::Active | RowStatus::Disabled => None,
    });
    rows.chain(
        report
            .failure
            .iter()
            .map(|cause| problem!("the host did not come up: {cause}").hint("correct the cause above")),
    )
    .collect()
}
