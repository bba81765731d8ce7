//! One trial boot of a view: quiet, or full.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::{Result, files};
use bundle::check::Files;
use installer::Host;
use layers::secrets::Masker;
use layers::{RowState, Tree};
use profiles::{Profile, Stack, TrialKind, View};
use runtime::{Probe, Quiet, Report};

use super::booted::mark_booted;
use super::folder::Folder;
use super::secrets::{Secrets, Treatment};
use super::{copy, packages};
use crate::boot::{self, BootOptions};
use crate::warm;

const QUIET_TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const FULL_TIMEOUT: Duration = Duration::from_secs(60);
/// The row that serves the page.
const WEB_APP: &str = "@deepseek-ai/dsh-web-app";
/// The variables that lead programs into the user's home, other than by the home itself.
const INTO_HOME: [&str; 7] = [
    "APPDATA",
    "LOCALAPPDATA",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "DSH_AGENTS_HOME",
];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub view: &'a View,
    pub host: &'a Host,
    /// `--patch` files.
    pub one_offs: &'a [PathBuf],
    pub is_full: bool,
    /// Whether to load the web page, if the profile serves one.
    pub wants_page: bool,
}

/// What a trial saw, with secrets masked and the user's own paths in place of the copy's.
pub struct Outcome {
    pub report: Report,
    pub tree: Tree,
}

impl<'a> Request<'a> {
    /// For all of a profile, with its page.
    pub fn whole(view: &'a View, host: &'a Host, one_offs: &'a [PathBuf], kind: TrialKind) -> Self {
        Self { view, host, one_offs, is_full: kind == TrialKind::Full, wants_page: true }
    }

    /// A trial that cannot be held is reported as unverified, since the profile may be sound.
    pub fn run(self) -> Outcome {
        let tree = Stack::of(self.view, self.one_offs).tree();
        let unverified =
            |problem: base::Problem| Report { unverified: Some(problem.message), ..Report::default() };
        let outcome = Outcome { report: self.boot(&tree).unwrap_or_else(unverified), tree };
        if self.one_offs.is_empty() && outcome.has_booted() {
            mark_booted(&self.view.profile, &self.view.files);
        }
        outcome
    }

    fn boot(self, tree: &Tree) -> Result<Report> {
        let Self { view, host, one_offs, is_full, .. } = self;
        let original = &view.profile;
        let context = &original.context;
        if let Some(report) = Probe::declines(&host.modules()) {
            return Ok(report);
        }
        context.reporter.progress(&format!("booting {host}"), 0, 0);

        let folder = Folder::new()?;
        let profile = folder.profile(context, &original.name, original.origin().to_owned())?;
        let mut secrets = Secrets::new(if is_full { Treatment::Keep } else { Treatment::StandIn });
        let lenders = packages::lend(view, &profile, !is_full)?;
        copy::profile(view, host, one_offs, &mut secrets, &profile)?;
        let patches = copy::one_offs(one_offs, view.dialect, &mut secrets, &profile)?;
        let current_dir = copy::settings(original, &mut secrets, &profile, &folder.root)?;

        let copy =
            View::new(&profile, Some(host.clone()), profiles::read_layers(&profile.dir)?, Files::default())?;
        let minimal_rows = if host.is_dsh() { None } else { Some(boot::rows_of(&copy, &patches)?) };
        let launch = boot::launch(&copy, host, &BootOptions { patches, ..BootOptions::default() })?;
        warm::request(context, host, &launch, original.origin());
        let serves_page =
            tree.rows().iter().any(|row| row.name == Some(WEB_APP) && row.state != RowState::Disabled);
        let library =
            (self.wants_page && serves_page).then(|| installer::page_library(context, original.origin()));
        let quiet =
            if is_full { None } else { Some(quiet(&folder, original, &profile, &current_dir, &secrets)?) };
        let probe = Probe {
            minimal_rows,
            quiet,
            current_dir: Some(current_dir),
            page_library: library.clone().and_then(Result::ok),
            lenders: lenders.clone(),
            timeout: if is_full { FULL_TIMEOUT } else { QUIET_TIMEOUT },
            ..Probe::default()
        };

        let mut report = probe.run(&launch)?;
        if let Some(Err(problem)) = library
            && report.failure.is_none()
        {
            report.unverified = Some(format!("the web page was not loaded: {}", problem.message));
        }
        let places = lenders.iter().map(|lender| (&**lender, &*original.dir));
        let places =
            places.chain([(&*profile.dir, &*original.dir), (&*profile.context.home, &*context.home)]);
        let mut masker = secrets.masker();
        // A stand-in shows its secret's length and form.
        secrets.masker().stand_ins().for_each(|stand_in| masker.learn(&stand_in));
        retell(&mut report, &masker, &Vec::from_iter(places));
        Ok(report)
    }
}

/// Moves the user's home into the trial's folder, and puts stand-ins in the variables.
fn quiet(
    folder: &Folder,
    original: &Profile,
    copy: &Profile,
    current_dir: &Path,
    secrets: &Secrets,
) -> Result<Quiet> {
    let mut variables: Vec<(String, OsString)> =
        secrets.environment().into_iter().map(|(name, value)| (name, value.into())).collect();
    let mut mirrors = vec![
        (current_dir.to_owned(), files::absolute(".")?),
        (copy.context.home.clone(), original.context.home.clone()),
    ];
    let home = std::env::home_dir();
    let others = INTO_HOME.map(|name| (name, installer::Context::folder_in(name)));
    for (name, real) in [("HOME", home.clone()), ("USERPROFILE", home)].into_iter().chain(others) {
        let Some(real) = real else { continue };
        let mirror = folder.mirror(&real)?;
        variables.push((name.to_owned(), mirror.clone().into()));
        mirrors.push((mirror, real));
    }
    Ok(Quiet { folder: folder.root.clone(), mirrors, variables, stand_ins: secrets.stand_ins() })
}

/// Masks secrets, and names each of the trial's `places` by the real one.
pub(super) fn retell(report: &mut Report, masker: &Masker, places: &[(&Path, &Path)]) {
    for text in report.texts() {
        for (own, real) in places {
            *text = text.replace(&*own.to_string_lossy(), &real.to_string_lossy());
        }
        *text = masker.mask(text);
    }
}
