//! The one shape of everything that can go wrong: a cause, where it is, and what to do next.

use std::fmt;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Code, Remedy};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Messages and hints start in lower case and have no full stop; a hint is an instruction.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Hash, Serialize)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    /// Shown as the hint, or after it as another way out.
    #[serde(rename = "$remedy", skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Box<Remedy>>,
    #[serde(flatten)]
    pub subject: Box<Subject>,
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub line: Option<usize>,
}

/// What a problem is about, beside its file.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Hash, Serialize)]
pub struct Subject {
    /// Set only where it may differ from the profile that the command names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    pub package: Option<String>,
    pub row: Option<String>,
}

/// Builds a [`Problem`] from format arguments.
#[macro_export]
macro_rules! problem {
    ($($message:tt)+) => { $crate::Problem::new(format!($($message)+)) };
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// Gives a code to a problem that has none of its own.
    pub fn or_code(self, code: Code) -> Self {
        if self.code == Code::Other { self.code(code) } else { self }
    }

    /// Replaces both the hint and the remedy.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), remedy: None, ..self }
    }

    pub fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(Box::new(remedy)), ..self }
    }

    pub fn in_profile(mut self, name: impl Into<String>) -> Self {
        self.subject.profile = Some(name.into());
        self
    }

    pub fn of_package(mut self, name: impl Into<String>) -> Self {
        self.subject.package = Some(name.into());
        self
    }

    pub fn of_row(mut self, id: impl Into<String>) -> Self {
        self.subject.row = Some(id.into());
        self
    }

    pub fn in_file(self, file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub fn at(self, file: impl Into<PathBuf>, line: usize) -> Self {
        Self { line: Some(line), ..self.in_file(file) }
    }

    /// Says what was being done, ahead of the cause.
    pub fn context(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    pub fn error(self) -> Finding {
        Finding { severity: Severity::Error, problem: self }
    }

    pub fn warning(self) -> Finding {
        Finding { severity: Severity::Warning, problem: self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: {}", file.display(), self.message),
            (Some(file), None) => write!(f, "{}: {}", file.display(), self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        let problem = Self::new(error.to_string()).code(Code::Io);
        match error.kind() {
            StorageFull | QuotaExceeded => problem.hint("free some disk space").remedy(Remedy::PruneStore),
            PermissionDenied | ReadOnlyFilesystem => {
                problem.hint("check who owns that path and its permissions")
            }
            NotFound | NotADirectory | IsADirectory => problem.hint("check the path"),
            _ => problem.hint("fix the cause and run the command again"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Certain to fail.
    Error,
    Warning,
}

/// A problem that a check found, which does not stop the other checks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub problem: Problem,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
