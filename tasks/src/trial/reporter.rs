//! Problems in a trial, told in terms that outlast it: the user's own files.

use std::path::PathBuf;
use std::sync::Arc;

use base::{Code, Problem};
use installer::Reporter;

pub struct TrialReporter {
    pub users: Arc<dyn Reporter>,
    pub home: PathBuf,
}

impl TrialReporter {
    fn retold(&self, problem: &Problem) -> Problem {
        let mut problem = problem.clone();
        problem.file = problem.file.map(|file| self.lasting_name(&file).unwrap_or(file));
        problem
    }

    /// A linked file's real path, and any other's place in the trial's packages or home.
    fn lasting_name(&self, file: &std::path::Path) -> Option<PathBuf> {
        let inside = file.strip_prefix(&self.home).ok()?;
        let home = base::files::real(&self.home).ok()?;
        let linked = base::files::real(file).ok().filter(|real| !real.starts_with(home));
        let packaged: PathBuf = inside.iter().skip_while(|part| *part != "node_modules").skip(1).collect();
        linked.or(Some(if packaged == PathBuf::new() { inside.to_owned() } else { packaged }))
    }
}

impl Reporter for TrialReporter {
    fn note(&self, message: &str) {
        self.users.note(message);
    }

    fn advise(&self, problem: &Problem) {
        self.users.advise(problem);
    }

    fn warn(&self, problem: &Problem) {
        if problem.code != Code::OnlyUnderDshpin {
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
