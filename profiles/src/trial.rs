//! A throwaway profile in a throwaway home, which shares only the store with the user's.

use std::time::Duration;

use base::{Problem, Result, files, problem};
use layers::{Dialect, Layer, secrets};
use runtime::{MinimalHost, Report, RowStatus, ToolCall};
use tempfile::TempDir;

use crate::profile::{PATCH, Snapshot};
use crate::{AddOptions, Context, Draft, HostChoice, HostKind, Profile, Rules};

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Trial {
    pub profile: Profile,
    _home: TempDir,
}

impl Trial {
    /// An empty profile on some host.
    pub fn new(context: &Context, host: &HostChoice) -> Result<Self> {
        let trial = Self::empty(context, "try", files::absolute(".")?)?;
        let mut draft = Draft::open(&trial.profile, Rules::default())?;
        draft.use_host(host, false)?;
        draft.plan()?.commit("")?;
        Ok(trial)
    }

    /// A copy of a profile, without its credentials.
    pub fn of(original: &Profile, blank_secrets: bool) -> Result<Self> {
        original.ensure_known()?;
        let mut draft = Draft::open(original, Rules::default())?;
        // The copy's home cannot tell which host this one's would take.
        let host = draft.host()?;
        draft.manifest()?;
        if draft.files.get(crate::profile::LOCK).is_none() {
            let name = host.pin()?.to_string();
            draft.edit_manifest(|manifest| manifest.set_host(&name))?;
        }
        Self::of_files(original, draft.files.clone(), blank_secrets)
    }

    pub(crate) fn of_files(original: &Profile, mut files: Snapshot, blank_secrets: bool) -> Result<Self> {
        let trial = Self::empty(&original.context, &original.name, original.origin().to_owned())?;
        let Profile { dir, context, .. } = &trial.profile;
        // Rows may name plugin files that lie in the profile.
        let is_wanted = |name: &str| {
            !name.starts_with('.') && name != "node_modules" && !name.starts_with("package.json.lock")
        };
        files::copy_folder(&original.dir, dir, &is_wanted)?;
        Snapshot::FIXED_NAMES.iter().try_for_each(|name| files::remove(&dir.join(name)))?;

        let blank = |bytes: Vec<u8>, file: &std::path::Path| -> Result<Vec<u8>> {
            Ok(if blank_secrets {
                secrets::blank(&Layer::parse("", file, &bytes, Dialect::default())?).into()
            } else {
                bytes
            })
        };
        for name in
            files.manifest()?.iter().flat_map(|manifest| manifest.overlays()).chain([PATCH.to_owned()])
        {
            let blanked =
                files.files.remove(&name).map(|bytes| blank(bytes, &original.dir.join(&name))).transpose()?;
            files.files.extend(blanked.map(|bytes| (name, bytes)));
        }
        files.files.iter().try_for_each(|(name, bytes)| files::write_cache(&dir.join(name), bytes))?;
        if let Some(bytes) = files::read_optional(&original.context.home_patch())? {
            fs_err::write(context.home_patch(), blank(bytes, &original.context.home_patch())?)?;
        }
        Ok(trial)
    }

    fn empty(context: &Context, name: &str, origin: std::path::PathBuf) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("dshpin-").tempdir()?;
        base::platform::set_mode(home.path(), 0o700)?;
        let context =
            Context { home: home.path().to_owned(), stands_in_for: Some(origin), ..context.clone() };
        Ok(Self { profile: Profile::new(&context, name)?, _home: home })
    }

    /// Adds packages and mounts them, be they bundles or plain plugins.
    pub fn add(&self, specs: &[String], rules: Rules, allow_builds: &[String]) -> Result<()> {
        let mut draft = Draft::open(&self.profile, rules)?;
        allow_builds.iter().try_for_each(|name| draft.decide_build(name, true))?;
        for spec in specs {
            let name = draft.add(spec, &AddOptions::default())?;
            draft.add_needs_of_link(&name)?;
        }
        draft.plan()?.commit("").map(drop)
    }

    /// Boots, reports each row, makes the call if the host came up, and stops.
    pub fn probe(&self, one_offs: &[std::path::PathBuf], call: Option<&ToolCall>) -> Result<Report> {
        let boot = self.profile.boot(one_offs, &[], false)?;
        self.profile.context.reporter.progress(&format!("booting {}", boot.host), 0, 0);
        if boot.host.kind != HostKind::Minimal {
            return boot.launch.probe(call, BOOT_TIMEOUT);
        }
        let mut host = MinimalHost::start_quiet(&boot.launch)?;
        let mut report = host.mount(&self.profile.rows(one_offs)?)?;
        report.answer = call.filter(|_| report.is_up()).map(|call| host.call(call)).transpose()?;
        host.stop();
        Ok(report)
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
