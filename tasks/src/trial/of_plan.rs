//! The trial of a change: whether it needs one, and which failures are its doing.

use base::{Code, Finding, Problem, Remedy};
use bundle::check::Files;
use bundle::manifest::{Manifest, is_host_package};
use layers::{RowChange, RowChangeKind};
use profiles::checks::package_of;
use profiles::names::LOCK;
use profiles::{Intent, Lock, Mode, Plan, Snapshot, State, TrialKind, View};
use runtime::Report;

use super::run::{Outcome, Request};

/// Boots the plan, and adds what that shows to its effect. Returns its report, if it booted beyond doubt.
pub fn prove(plan: &mut Plan, intent: &Intent, kind: TrialKind) -> Option<Report> {
    let is_full = kind == TrialKind::Full;
    let is_needed = is_full || (kind == TrialKind::Quiet && alters_what_mounts(plan, intent));
    if !is_needed || !plan.effect.errors.is_empty() {
        return None;
    }
    let wants_page = is_full || can_affect_page(plan);
    let request = Request { view: &plan.view, host: &plan.host, one_offs: &[], is_full, wants_page };
    let outcome = request.run();
    let before = if outcome.needs_comparing() { boot_as_it_is(request) } else { None };

    let is_changed = |id: &str| plan.effect.rows.iter().any(|change| change.row == id);
    let remarks = outcome.warnings(|row| is_changed(&row.id));
    let (errors, warnings): (Vec<_>, Vec<_>) =
        outcome.verdict(before.as_ref()).into_iter().partition(Finding::is_error);
    plan.effect.errors = errors.into_iter().map(|error| with_missing_builds(plan, error.problem)).collect();
    plan.effect.warnings.extend(warnings.into_iter().map(|warning| warning.problem).chain(remarks));
    outcome.has_booted().then_some(outcome.report)
}

/// Installing what is locked does not, nor does going to a state that a profile has had.
fn alters_what_mounts(Plan { effect, .. }: &Plan, intent: &Intent) -> bool {
    let restores = intent.files.is_some() || matches!(intent.mode, Mode::Frozen | Mode::Restore);
    let rebuilds = effect.installed > 0 && !effect.files.is_empty();
    !restores && (effect.host.is_some() || !effect.rows.is_empty() || !effect.packages.is_empty() || rebuilds)
}

/// The page loads the scripts of the packages that have a running row, and gets no row's config.
fn can_affect_page(Plan { effect, view, .. }: &Plan) -> bool {
    let has_script = |name: &str| {
        let versions = [view.package(name), Manifest::read(&view.profile.modules().join(name)).ok()];
        versions.iter().flatten().any(|manifest| !manifest.json["dsh"]["client"].is_null())
    };
    let comes_or_goes = |row: &&RowChange| row.kind != RowChangeKind::Changed || row.state.is_some();
    let mut of_rows =
        effect.rows.iter().filter(comes_or_goes).filter_map(|row| package_of(row.name.as_ref()?));
    effect.host.is_some()
        || of_rows.any(|name| is_host_package(name) || has_script(name))
        || effect.packages.iter().any(|package| has_script(&package.name))
}

/// The same trial of the profile before the change; none if it is new, or has never been installed.
fn boot_as_it_is(request: Request) -> Option<Outcome> {
    let profile = &request.view.profile;
    let host = match State::read(profile) {
        Some(state) => state.host,
        None => {
            let pin = Lock::host_of(&Snapshot::of(&profile.dir, &[LOCK]).ok()?).ok()?;
            let (context, registry) = (&profile.context, &profile.context.registry(profile.origin()));
            pin.and_then(|pin| installer::Hosts { context, registry }.pinned(&pin).ok())
                .unwrap_or(request.host.clone())
        }
    };
    // In a fresh clone nothing is installed, and the packages that stay are all in the plan.
    let disk = if profile.modules().exists() { Files::default() } else { request.view.disk.clone() };
    let view = View::new(profile, Some(host.clone()), profiles::read_files(&profile.dir).ok()?, disk).ok()?;
    Some(Request { view: &view, host: &host, ..request }.run())
}

/// A package that was not built is the likeliest cause of a failure in one that needs it.
fn with_missing_builds(plan: &Plan, problem: Problem) -> Problem {
    let unbuilt = plan.effect.warnings.iter().find_map(|warning| match warning.remedy.as_deref() {
        Some(Remedy::ApproveBuilds(names)) => Some(names),
        _ => None,
    });
    let (Some(names), Some(package)) = (unbuilt, &problem.subject.package) else { return problem };
    if plan.graph.packages.values().all(|known| known.name != *package) {
        return problem;
    }
    let flags: Vec<_> = names.iter().map(|name| format!("--allow-build {name}")).collect();
    let hint = format!(
        "the build scripts of {} did not run; if it needs them, add {}",
        names.join(", "),
        flags.join(" ")
    );
    problem.code(Code::BuildNotApproved).hint(hint)
}
