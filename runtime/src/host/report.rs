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
    /// Why the boot proves nothing, or its `failure` may be the trial's own doing.
    pub unverified: Option<String>,
    /// The plugins of the web page, by package, if it was loaded.
    pub page: Option<Vec<RowReport>>,
    /// One for each call, in order, until the host died.
    pub answers: Vec<Answer>,
    /// The rows are those of a tree that failed, and the tree before it is running again.
    pub kept_previous: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowReport {
    /// Its name, if it was given none.
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub state: RowStatus,
    /// What it did that a trial answers differently, and that may be why it failed. It follows "it".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excuse: Option<String>,
    /// The row that already held the name that it failed to take.
    #[serde(default, skip_serializing)]
    pub rival: Option<String>,
    /// The services that it provided.
    #[serde(default, skip_serializing)]
    pub provides: Vec<String>,
    /// The tools that it registered.
    #[serde(default, skip_serializing)]
    pub tools: Vec<String>,
    #[serde(default, skip_serializing)]
    pub unknown_keys: Vec<UnknownKey>,
    /// Why its MCP server did not start.
    #[serde(default, skip_serializing)]
    pub mcp_failure: Option<String>,
}

/// A key of a row's config that its schema does not name.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct UnknownKey {
    /// With dots between the keys.
    pub path: String,
    /// The keys that the schema has in that place.
    pub known: Vec<String>,
}

impl RowReport {
    pub fn is_fine(&self) -> bool {
        matches!(self.state, RowStatus::Active | RowStatus::Disabled)
    }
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
        self.failure.is_none() && self.rows.iter().all(RowReport::is_fine)
    }

    /// All that quotes a plugin or a path, for the caller to mask.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::from_iter(self.failure.iter_mut().chain(&mut self.unverified));
        for row in self.rows.iter_mut().chain(self.page.iter_mut().flatten()) {
            texts.extend(row.excuse.iter_mut().chain(&mut row.mcp_failure));
            if let RowStatus::Failed(cause) = &mut row.state {
                texts.push(cause);
            }
        }
        texts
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
