//! What went wrong in a boot, as problems.

use base::{Code, Problem, problem};
use runtime::{Report, RowReport, RowStatus};

/// Why a boot did not come up; nothing if it did.
pub fn failures(report: &Report) -> Vec<Problem> {
    let mut found = Vec::new();
    for RowReport { id, name, state, .. } in &report.rows {
        let problem = match state {
            RowStatus::Failed(cause) => problem!("row {id} ({name}) failed: {cause}")
                .hint("correct the plugin or its config, or disable the row"),
            RowStatus::Waiting(services) => {
                problem!("row {id} ({name}) waits for {}, which nothing provides", services.join(", "))
                    .hint("add a bundle that provides it, or disable the row")
            }
            RowStatus::Active | RowStatus::Disabled => continue,
        };
        found.push(problem.of_row(id));
    }
    found.extend(
        report
            .failure
            .iter()
            .map(|cause| problem!("the host did not come up: {cause}").hint("correct the cause above")),
    );
    found.into_iter().map(|problem| problem.code(Code::BootFailed)).collect()
}
