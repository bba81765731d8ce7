//! What a running host says about its rows and tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub is_error: bool,
    /// What a model would read.
    pub text: String,
    pub value: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub rows: Vec<RowReport>,
    pub tools: Vec<String>,
    /// A failure of no one row, or the host's last output if it died.
    pub failure: Option<String>,
    pub answer: Option<Answer>,
    /// The rows are those of a tree that failed, and the tree before it is running again.
    pub kept_previous: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowReport {
    /// Its name, if it was given none.
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub state: RowStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", content = "detail", rename_all = "lowercase")]
pub enum RowStatus {
    Active,
    Disabled,
    /// With the cause.
    Failed(String),
    /// With the services that it lacks.
    Waiting(Vec<String>),
}

impl Report {
    /// Whether nothing failed and no row waits.
    pub fn is_up(&self) -> bool {
        let is_fine = |row: &RowReport| matches!(row.state, RowStatus::Active | RowStatus::Disabled);
        self.failure.is_none() && self.rows.iter().all(is_fine)
    }

    /// Whether something fails here that did not fail in `earlier`.
    pub(super) fn is_worse_than(&self, earlier: &Self) -> bool {
        self.failure.is_some()
            || self.failed_rows().any(|row| earlier.failed_rows().all(|old| old.id != row.id))
    }

    fn failed_rows(&self) -> impl Iterator<Item = &RowReport> {
        self.rows.iter().filter(|row| matches!(row.state, RowStatus::Failed(_)))
    }
}
