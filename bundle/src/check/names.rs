//! Checks that a module exports the names that are imported from it.

use std::path::Path;

use base::{Severity, problem, text};
use oxc_ast::ast::WithClauseKeyword;

use super::Checker;
use super::imports::{MAX_FINDINGS_PER_FILE, Site};
use super::modules::{is_script, is_typescript};
use super::parsed::Import;

impl Checker {
    pub(super) fn json_import(&mut self, site: &Site, import: &Import) {
        if import.attributes == Some(WithClauseKeyword::Assert) {
            // Every Node that strips types has dropped `assert`.
            let severity = if self.strips_types { site.severity } else { Severity::Warning };
            let problem =
                problem!("Node 22 and later reject `assert` in an import").hint("write `with` instead");
            self.report(severity, problem.at(site.file, site.line));
        } else if import.attributes.is_none() {
            let hint = r#"add `with { type: "json" }` to the import"#;
            self.report_at(site, problem!("Node imports JSON only when told its type").hint(hint));
        } else if import.names.iter().any(|name| name != "default") {
            let hint = "import the default, and read the keys from it";
            self.report_at(site, problem!("a JSON file has only a default export").hint(hint));
        }
    }

    pub(super) fn named_imports(&mut self, site: &Site, names: &[String], target: &Path) {
        let Some(exports) = self.modules.exports(target) else {
            return self.commonjs_imports(site, names, target);
        };
        let host = if self.modules.resolver.is_in_host(target) { self.host.clone() } else { None };
        for name in names.iter().filter(|name| !exports.contains(*name)).take(MAX_FINDINGS_PER_FILE) {
            let exporter = match &host {
                Some(host) if name != "default" => self.modules.host_exporter(&host.modules, name),
                _ => None,
            };
            let close = text::closest(name, exports.iter().map(String::as_str));
            let hint = match (exporter, close) {
                (Some(package), _) => format!("import it from {package}, which exports it"),
                _ if is_typescript(site.file) => "if it is a type, import it with `import type`".to_owned(),
                (None, Some(close)) => format!("use another version, or import `{close}` if that was meant"),
                _ if host.is_some() => "use a version of the plugin made for this host".to_owned(),
                _ => "import a name that it exports, or use another version".to_owned(),
            };
            let place = host.as_ref().map(|host| format!(" in host {}", host.version)).unwrap_or_default();
            let problem = problem!("{} has no export `{name}`{place}", site.specifier).hint(hint);
            self.report(site.severity, problem.at(site.file, site.line));
        }
    }

    /// Node finds a CommonJS file's names in its text, or in that of a file it requires.
    fn commonjs_imports(&mut self, site: &Site, names: &[String], target: &Path) {
        let mut names = names.iter().filter(|name| *name != "default").take(MAX_FINDINGS_PER_FILE).peekable();
        if names.peek().is_none() || !is_script(target) {
            return;
        }
        let is_commonjs = self.modules.load(target).as_ref().as_ref().is_ok_and(|source| !source.is_esm);
        if is_commonjs
            && let Ok(text) = self.modules.text(target)
            && !text.contains("require")
            && let Some(name) = names.find(|name| !text.contains(*name))
        {
            let problem = problem!("{} is CommonJS, and does not seem to export `{name}`", site.specifier);
            let problem = problem.hint("import its default export, and read the name from that");
            self.report(Severity::Warning, problem.at(site.file, site.line));
        }
    }
}
