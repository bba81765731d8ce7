//! The one shape of everything that can go wrong: a cause, where it is, and what to do next.

use std::fmt;
use std::io;
use std::path::PathBuf;

use serde::Serialize;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Messages and hints start in lower case and have no full stop; a hint is an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Problem {
    pub message: String,
    pub hint: Option<String>,
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub line: Option<usize>,
}

/// Builds a [`Problem`] from format arguments.
#[macro_export]
macro_rules! problem {
    ($($message:tt)+) => { $crate::Problem::new(format!($($message)+)) };
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, file: None, line: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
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
        Self::new(error.to_string()).hint(match error.kind() {
            StorageFull | QuotaExceeded => {
                "free some disk space, as with `dshpin store prune`, and try again"
            }
            PermissionDenied | ReadOnlyFilesystem => "check who owns that path and its permissions",
            NotFound | NotADirectory | IsADirectory => "check the path",
            _ => "fix the cause and run the command again",
        })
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
