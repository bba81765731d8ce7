//! A problem as pnpm would report it. Installers sort failures by pnpm's codes, and show the rest as text.

use base::{Code, Problem, Remedy, Result};
use serde_json::json;

use super::command_line::CommandLine;
use crate::output::{self, RED, Text};

/// The selectors of the builds whose approval would cure a problem.
pub fn waiting_builds(problem: &Problem) -> &[String] {
    match problem.remedy.as_deref() {
        Some(Remedy::ApproveBuilds(selectors)) => selectors,
        _ => &[],
    }
}

fn code(problem: &Problem, line: &CommandLine) -> String {
    let of_pnpm = match problem.code {
        _ if !waiting_builds(problem).is_empty() => "IGNORED_BUILDS",
        Code::NotFound => "FETCH_404",
        Code::NoMatchingVersion if line.verb == "view" => "PACKAGE_NOT_FOUND",
        Code::NoMatchingVersion => "NO_MATCHING_VERSION",
        Code::Integrity => "TARBALL_INTEGRITY",
        Code::Network => "META_FETCH_FAIL",
        Code::Unauthorized => "FETCH_401",
        Code::Offline => "NO_OFFLINE_META",
        Code::Git => "GIT_FETCH_FAILED",
        Code::LockOutOfDate => "OUTDATED_LOCKFILE",
        Code::NotInProfile if line.verb == "remove" => "CANNOT_REMOVE_MISSING_DEPS",
        own => {
            let name = json!(own).as_str().unwrap_or_default().replace('-', "_").to_uppercase();
            return format!("ERR_DSHPIN_{name}");
        }
    };
    format!("ERR_PNPM_{of_pnpm}")
}

pub fn report(problem: &Problem, line: &CommandLine) -> Result<()> {
    let code = code(problem, line);
    let names: Vec<_> =
        waiting_builds(problem).iter().map(|selector| resolver::split_name(selector).0).collect();
    let mut message = problem.to_string();
    if !names.is_empty() {
        // Installers read the names from this sentence, to the end of its line.
        message = format!("Ignored build scripts: {}", names.join(", "));
    }
    if line.is_on("json") {
        return output::print_json(&json!({ "error": { "code": code, "message": message } }));
    }
    if line.wants_events() {
        if !names.is_empty() {
            let event = json!({ "level": "debug", "name": "pnpm:ignored-scripts", "packageNames": names });
            output::print_line(event.to_string())?;
        }
        let error = json!({ "name": "pnpm", "code": code, "message": message });
        let hint = output::remedies::hint(problem);
        let event = json!({ "level": "error", "name": "pnpm", "code": code, "hint": hint, "err": error });
        return output::print_line(event.to_string());
    }
    let shown = Problem { message, file: None, line: None, ..problem.clone() };
    Text::default().problem(RED, &code, &shown).print_aside();
    Ok(())
}
