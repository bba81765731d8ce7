//! From what a trial saw to its verdict: errors if it fails, and warnings if it could not be verified.

use base::{Code, Finding, Problem, Remedy, problem, text};
use profiles::checks::package_of;
use runtime::{RowReport, RowStatus};

use super::run::Outcome;

/// Further rows are only counted, since one fault stops many.
const ROWS_SHOWN: usize = 3;
const LONGEST_CAUSE: usize = 400;
const TRY_IN_FULL: &str = "--boot tries it with the network, your files and your secrets";

/// A row that did not start, on the host or in the page.
#[derive(Clone, Copy)]
struct Fault<'a> {
    row: &'a RowReport,
    in_page: bool,
}

impl Outcome {
    /// Whether everything started, beyond doubt.
    pub fn has_booted(&self) -> bool {
        self.report.failure.is_none() && self.report.unverified.is_none() && self.faults().next().is_none()
    }

    /// Whether the state before the change could bear on the verdict.
    pub(super) fn needs_comparing(&self) -> bool {
        self.has_certain_failure() || self.faults().any(|fault| fault.row.excuse.is_none())
    }

    /// All that it shows of a profile as it is.
    pub fn findings(&self) -> Vec<Finding> {
        self.verdict(None)
            .into_iter()
            .chain(self.warnings(|_| true).into_iter().map(Problem::warning))
            .collect()
    }

    /// With an outcome from `before` a change, what already failed then is only a warning.
    pub(super) fn verdict(&self, before: Option<&Self>) -> Vec<Finding> {
        let (unsure, certain): (Vec<_>, Vec<_>) =
            self.faults().partition(|fault| self.is_excused(*fault, before));
        let (old, new): (Vec<_>, Vec<_>) =
            certain.into_iter().partition(|fault| before.is_some_and(|before| before.had(*fault)));
        let (mut errors, mut known) = (self.problems(new, before), self.problems(old, None));
        if self.has_certain_failure()
            && let Some(cause) = &self.report.failure
        {
            let problem = problem!("the host did not come up: {cause}").hint("correct the cause above");
            let list = if before.is_some_and(Self::has_certain_failure) { &mut known } else { &mut errors };
            list.push(problem.code(Code::BootFailed));
        }
        let known = known.into_iter().take(1).map(|problem| {
            problem.context("the profile fails as it did before this change").remedy(Remedy::SeeFindings)
        });
        let warnings = known.chain(self.unverified(&unsure));
        errors.into_iter().map(Problem::error).chain(warnings.map(Problem::warning)).collect()
    }

    /// About the rows that start all the same: keys that their schemas lack, and MCP servers that fail.
    pub(super) fn warnings(&self, is_wanted: impl Fn(&RowReport) -> bool) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for row in self.report.rows.iter().filter(|row| is_wanted(row)) {
            for key in &row.unknown_keys {
                let last = key.path.rsplit('.').next().unwrap_or_default();
                let hint = match text::closest(last, key.known.iter().map(String::as_str)) {
                    Some(meant) => format!("did you mean {meant}?"),
                    None => format!("it knows {}", key.known.join(", ")),
                };
                let unknown = problem!("the schema of {} has no key {}", self.title(row), key.path);
                warnings.push(unknown.code(Code::UnknownKey).of_row(&row.id).hint(hint));
            }
            if let Some(cause) = &row.mcp_failure {
                let failed =
                    problem!("the MCP server of row {} does not start: {}", row.id, shortened(cause));
                let hint = "correct its `command` or `url`; until then its tools are missing";
                warnings.push(failed.code(Code::McpServerFailed).of_row(&row.id).hint(hint));
            }
        }
        warnings
    }

    fn has_certain_failure(&self) -> bool {
        self.report.failure.is_some() && self.report.unverified.is_none()
    }

    fn rows(&self, in_page: bool) -> &[RowReport] {
        if in_page { self.report.page.as_deref().unwrap_or_default() } else { &self.report.rows }
    }

    fn faults(&self) -> impl Iterator<Item = Fault<'_>> {
        let side = move |in_page| self.rows(in_page).iter().map(move |row| Fault { row, in_page });
        side(false).chain(side(true)).filter(|fault| !fault.row.is_fine())
    }

    /// Whether this earlier state had the fault too, or failed before it could show.
    fn had(&self, fault: Fault) -> bool {
        let earlier = self.rows(fault.in_page);
        if earlier.is_empty() {
            return self.needs_comparing();
        }
        earlier.iter().any(|row| row.id == fault.row.id && !row.is_fine() && row.excuse.is_none())
    }

    /// A row may wait for a service of one that the trial held up, unless another is known to have provided it.
    fn is_excused(&self, fault: Fault, before: Option<&Self>) -> bool {
        let is_waiting = matches!(fault.row.state, RowStatus::Waiting(_));
        let is_held_up = |other: Fault| other.row.excuse.is_some() && (fault.in_page || !other.in_page);
        fault.row.excuse.is_some()
            || (is_waiting && self.faults().any(is_held_up) && self.lost_provider(fault, before).is_none())
    }

    /// The row that provided what a row now waits for, if the change takes it away or its service.
    fn lost_provider<'a>(&self, fault: Fault, before: Option<&'a Self>) -> Option<(&'a str, &'a RowReport)> {
        let RowStatus::Waiting(services) = &fault.row.state else { return None };
        let is_stuck = |id: &str| self.rows(fault.in_page).iter().any(|row| row.id == id && !row.is_fine());
        let mut earlier = before?.rows(fault.in_page).iter().filter(|row| !is_stuck(&row.id));
        earlier.find_map(|row| Some((&**row.provides.iter().find(|it| services.contains(it))?, row)))
    }

    /// The first causes. A row that waits usually does so because of one that failed, and the page because
    /// of the host.
    fn problems(&self, mut faults: Vec<Fault>, before: Option<&Self>) -> Vec<Problem> {
        let count = faults.len();
        let rank = |fault: &Fault| {
            let is_first_cause = matches!(fault.row.state, RowStatus::Failed(_))
                || self.lost_provider(*fault, before).is_some();
            (fault.in_page, !is_first_cause)
        };
        let first = faults.iter().map(rank).min();
        if count > ROWS_SHOWN {
            faults.retain(|fault| Some(rank(fault)) == first);
        }
        faults.sort_by_key(rank);
        let mut problems: Vec<_> =
            faults.iter().take(ROWS_SHOWN).map(|fault| self.problem(*fault, before)).collect();
        let others = count - problems.len();
        if others > 0
            && let Some(last) = problems.last_mut()
        {
            last.message +=
                &format!("; {others} more {} not start", if others == 1 { "row does" } else { "rows do" });
        }
        problems
    }

    fn problem(&self, fault: Fault, before: Option<&Self>) -> Problem {
        let Fault { row, in_page } = fault;
        let subject = self.subject(fault);
        let rival = row.rival.as_ref().and_then(|id| self.report.rows.iter().find(|other| other.id == *id));
        let problem = match (&row.state, rival, self.lost_provider(fault, before).zip(before)) {
            (RowStatus::Failed(cause), Some(rival), _) => {
                let cause = cause.split(" (for a per-agent").next().unwrap_or(cause);
                problem!("{subject} conflicts with {}: {}", self.title(rival), shortened(cause))
                    .hint("keep one of the two")
            }
            (RowStatus::Failed(cause), ..) => problem!("{subject} failed: {}", shortened(cause))
                .hint("correct the plugin or its config, or disable the row"),
            (_, _, Some(((service, provider), before))) => {
                problem!("{subject} waits for {service}, which {} provided", before.title(provider))
                    .hint("keep what provides it, or first take out what needs it")
            }
            (state, ..) => {
                let services = if let RowStatus::Waiting(services) = state {
                    services.join(", ")
                } else {
                    String::new()
                };
                problem!("{subject} waits for {services}, which nothing provides")
                    .hint("add a bundle that provides it, or disable the row")
            }
        };
        let problem = if in_page { problem.context("the web page would stay blank") } else { problem };
        self.about(row, problem.code(Code::BootFailed))
    }

    fn unverified(&self, faults: &[Fault]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for fault in faults {
            let (RowStatus::Failed(cause), Some(excuse)) = (&fault.row.state, &fault.row.excuse) else {
                continue;
            };
            let hint = if fault.in_page { "open the page to see whether it loads" } else { TRY_IN_FULL };
            let (subject, cause) = (self.subject(*fault), shortened(cause));
            let problem =
                problem!("could not verify {subject}: it {excuse}, which may be why it failed ({cause})");
            problems.push(self.about(fault.row, problem.hint(hint)));
        }
        match (&self.report.unverified, &self.report.failure) {
            (Some(excuse), Some(cause)) => problems.push(
                problem!("could not verify that the host comes up: it {excuse} ({})", shortened(cause))
                    .hint(TRY_IN_FULL),
            ),
            (Some(reason), None) => problems.push(
                problem!("could not verify that the profile boots: {reason}")
                    .hint("boot it to see; --no-boot skips the trial"),
            ),
            (None, _) => {}
        }
        problems.into_iter().map(|problem| problem.code(Code::NotVerified)).collect()
    }

    fn subject(&self, Fault { row, in_page }: Fault) -> String {
        if in_page { format!("the script of {}", self.title(row)) } else { self.title(row) }
    }

    /// The row's id, and the bundle that inserted it. The page knows its rows only by their packages.
    fn origin(&self, row: &RowReport) -> (String, Option<String>) {
        let rows = self.tree.rows();
        let found = rows.iter().find(|it| it.id.as_ref() == Some(&row.id));
        let found = found.or_else(|| rows.iter().find(|it| it.name == Some(&row.name)));
        let bundle = found.map(|it| self.tree.label(it.layer)).filter(|label| resolver::is_valid_name(label));
        (found.and_then(|it| it.id.clone()).unwrap_or(row.id.clone()), bundle.map(str::to_owned))
    }

    fn title(&self, row: &RowReport) -> String {
        match self.origin(row) {
            (id, Some(bundle)) if package_of(&row.name) != Some(&bundle) => {
                format!("row {id} ({}, from {bundle})", row.name)
            }
            (id, _) => format!("row {id} ({})", row.name),
        }
    }

    fn about(&self, row: &RowReport, problem: Problem) -> Problem {
        let (id, bundle) = self.origin(row);
        match package_of(&row.name).map(str::to_owned).or(bundle) {
            Some(package) => problem.of_row(id).of_package(package),
            None => problem.of_row(id),
        }
    }
}

/// On one line, and without a long middle: a schema's error quotes the whole config before it says where.
pub fn shortened(cause: &str) -> String {
    let characters: Vec<char> = cause.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    if characters.len() <= LONGEST_CAUSE {
        return String::from_iter(characters);
    }
    let (start, end) =
        (&characters[..LONGEST_CAUSE / 2], &characters[characters.len() - LONGEST_CAUSE / 2..]);
    format!("{} ... {}", String::from_iter(start), String::from_iter(end))
}
