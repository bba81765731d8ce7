//! Findings of checks, and the rows of a host that has booted.

use base::Finding;
use runtime::{Report, RowStatus};

use super::text::{DIM, GREEN, RED, Text, YELLOW};

impl Text {
    pub fn findings(&mut self, findings: &[Finding]) -> &mut Self {
        for finding in findings {
            let (colour, level) = if finding.is_error() { (RED, "error") } else { (YELLOW, "warning") };
            self.problem(colour, level, &finding.problem);
        }
        self
    }

    pub fn row_states(&mut self, report: &Report) -> &mut Self {
        for row in &report.rows {
            let (colour, state, detail) = match &row.state {
                RowStatus::Active => (GREEN, "active", String::new()),
                RowStatus::Disabled => (DIM, "disabled", String::new()),
                RowStatus::Failed(cause) => (RED, "failed", format!(": {cause}")),
                RowStatus::Waiting(services) => (YELLOW, "waiting", format!(": for {}", services.join(", "))),
            };
            self.add(colour, format!("{state:<9}")).message(format!("{}{detail}", row.id));
        }
        self
    }
}

/// Shows the rows and tools of a host that stays up.
pub fn show_mounted(report: &Report) {
    let tools = if report.tools.is_empty() { "none".to_owned() } else { report.tools.join(", ") };
    Text::default().row_states(report).line(DIM, format!("tools: {tools}")).print_aside();
}
