//! Problems in a trial, told in terms that outlast it: the user's own files, and the flags of `try`.

use std::path::PathBuf;
use std::sync::Arc;

use base::Problem;

use super::Purpose;
use crate::Reporter;

/// A piece of a hint that says to change the profile, and what to do in a trial.
const HINTS: [(&str, &str); 3] = [
    (" allow-version ", "choose another version or host, or go on with --force"),
    (" approve-builds ", "if they are needed, allow each with --allow-build NAME"),
    ("dshpin host use", "use a version made for this host, or a fuller or other host, as with --profile web"),
];

pub struct TrialReporter {
    pub users: Arc<dyn Reporter>,
    pub home: PathBuf,
    pub purpose: Purpose,
}

impl TrialReporter {
    fn retold(&self, problem: &Problem) -> Problem {
        let mut problem = problem.clone();
        let hint = problem.hint.as_deref().unwrap_or_default();
        if let Some((_, better)) = HINTS.iter().find(|(piece, _)| hint.contains(piece)) {
            problem.hint = Some((*better).to_owned());
        }
        problem.file = problem.file.map(|file| self.lasting_name(&file).unwrap_or(file));
        problem
    }

    /// A linked file's real path, and any other's place in the trial's packages or home.
    fn lasting_name(&self, file: &std::path::Path) -> Option<PathBuf> {
        let inside = file.strip_prefix(&self.home).ok()?;
        let home = self.home.canonicalize().ok()?;
        let linked = file.canonicalize().ok().filter(|real| !real.starts_with(home));
        let packaged: PathBuf = inside.iter().skip_while(|part| *part != "node_modules").skip(1).collect();
        linked.or(Some(if packaged == PathBuf::new() { inside.to_owned() } else { packaged }))
    }
}

impl Reporter for TrialReporter {
    fn note(&self, message: &str) {
        self.users.note(message);
    }

    fn warn(&self, problem: &Problem) {
        if self.purpose == Purpose::Try {
            self.users.warn(&self.retold(problem));
        }
    }

    fn error(&self, problem: &Problem) {
        self.users.error(&self.retold(problem));
    }

    fn progress(&self, activity: &str, done: usize, total: usize) {
        self.users.progress(activity, done, total);
    }
}
