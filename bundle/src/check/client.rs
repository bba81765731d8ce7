//! Checks the script that a package adds to the web page.

use std::path::Path;

use base::{Problem, Remedy, Severity, problem};
use oxc_span::SourceType;

use super::Checker;
use super::modules::parse;
use crate::manifest::Manifest;

const LOADER: &str = "__ModuleLoader__";

impl Checker {
    pub(super) fn client_script(&mut self, manifest: &Manifest) {
        let (client, exports) = (&manifest.json["dsh"]["client"], &manifest.json["exports"]);
        let is_for_web = !client.is_null() && client["platform"].as_str().is_none_or(|it| it == "web");
        let Some(name) = manifest.name() else { return };
        if !is_for_web || !self.clients.insert(manifest.file.clone()) {
            return;
        }
        // The web app reads the declaration through `exports`, and passes over a package that hides it.
        let is_read = exports.is_null() || !exports["./package.json"].is_null() || exports["./*"] == "./*";
        let severity = if is_read { Severity::Error } else { Severity::Warning };
        let script = manifest.client_script();
        let file = script.and_then(|script| self.modules.disk.file(&manifest.dir().join(script)));
        let (severity, problem) = match (script, file) {
            (None, _) => (
                severity,
                problem!("{name} declares `dsh.client` but exports no \"./client\"")
                    .hint("add the client script under `exports` as \"./client\", or remove `dsh.client`"),
            ),
            (Some(script), None) => {
                let problem = problem!("the client script {script} is not in the package {name}")
                    .hint("build it and list it under `files`")
                    .remedy(Remedy::AskAuthor);
                (severity, self.lacks_file(problem, &manifest.dir().join(script)))
            }
            (_, Some(file)) => match self.wrong_registration(&file, name) {
                Some(problem) => return self.report(Severity::Error, problem),
                None if client["platform"].is_null() => (
                    Severity::Warning,
                    problem!("`dsh.client` of {name} has no platform, which the web app requires")
                        .hint(r#"add "platform": "web" to it"#),
                ),
                None if !is_read => (
                    Severity::Warning,
                    problem!("the web app will not see the client script of {name}")
                        .hint(r#"add "./package.json": "./package.json" under `exports`"#),
                ),
                None => return,
            },
        };
        self.report(severity, problem.in_file(&manifest.file));
    }

    fn wrong_registration(&self, file: &Path, name: &str) -> Option<Problem> {
        let text = self.modules.text(file).ok()?;
        let hint = format!("make the script call window.{LOADER}.load with the id {name:?}");
        let Some((_, after_loader)) = text.split_once(LOADER) else {
            return Some(
                problem!("the client script of {name} never registers itself").in_file(file).hint(hint),
            );
        };
        // These scripts run to megabytes, and nearly all start with the right call.
        let call: String =
            after_loader.chars().take(name.len() + 80).filter(|c| !c.is_whitespace()).collect();
        if call.replace(['\'', '`'], "\"").starts_with(&format!(".load({{id:\"{name}\",")) {
            return None;
        }
        let registrations = parse(&text, SourceType::unambiguous(), file).ok()?.registrations;
        let is_other = |id: &String| id.strip_suffix("/client").unwrap_or(id) != name;
        if !registrations.iter().all(|(id, _)| id.as_ref().is_some_and(is_other)) {
            return None;
        }
        let (id, line) = registrations.into_iter().next()?;
        let problem = problem!("the client script registers the id {:?}, but the package is {name:?}", id?);
        Some(problem.at(file, line).hint(hint))
    }
}
