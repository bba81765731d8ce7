//! Checks the rows of a composed tree.

use std::collections::HashMap;
use std::path::Path;

use base::{Problem, Severity, problem};
use layers::{Row, RowState, Tree, Value};

use super::Checker;
use super::imports::Site;
use super::modules::{folder_of, is_script};
use super::resolve::{Loader, Resolved, package_name};

const BUILTINS: [&str; 2] = ["cordis:group", "cordis:include"];

impl Checker {
    pub(super) fn rows(&mut self, tree: &Tree, trusted: &dyn Fn(usize) -> bool) {
        let rows = tree.rows();
        self.duplicate_ids(tree, &rows);
        for row in &rows {
            self.row_options(tree, row);
            self.preset_plugins(tree, row, trusted);
        }
        let mut mounted: Vec<_> = rows.iter().filter_map(|row| Some((severity(row)?, row))).collect();
        // A file that two rows share is reported once, so the row that is sure to load it goes first.
        mounted.sort_by_key(|(severity, _)| *severity);
        for (severity, row) in mounted {
            self.expressions(tree, row, severity, trusted);
            let label = row.id.as_ref().map_or("a row".to_owned(), |id| format!("row `{id}`"));
            let Some(name) = row.name else {
                let hint = "write the row as a mapping with an `id` and the `name` of a package or file";
                let problem = problem!("{label} names no module").hint(hint);
                self.report(severity, problem.at(row.file, row.line));
                continue;
            };
            if name == "cordis:group" && matches!(row.value.get("config"), Some(Value::Map(_))) {
                let problem = problem!("{label} is a group, and its config is no list of rows");
                self.report(
                    severity,
                    problem.at(row.file, row.line).hint("start each of its rows with `- `"),
                );
            }
            if !trusted(row.layer) {
                let is_presets_file = name.starts_with('.') && row.file.ends_with(super::agent::COMPOSITION);
                let folder = if is_presets_file { folder_of(row.file) } else { &self.profile }.to_owned();
                let failure = format!("{label} cannot load {name:?}");
                let (file, line, loader) = (row.file, row.line, Loader::Import);
                let earlier = self.findings.len();
                self.plugin(&Site {
                    specifier: name,
                    loader,
                    folder: &folder,
                    file,
                    line,
                    failure,
                    severity,
                });
                for finding in &mut self.findings[earlier..] {
                    finding.problem.subject.row.clone_from(&row.id);
                }
            }
        }
    }

    fn duplicate_ids(&mut self, tree: &Tree, rows: &[Row]) {
        let mut first_use = HashMap::new();
        for row in rows {
            let Some(id) = row.id.as_deref().filter(|id| !id.is_empty()) else { continue };
            let Some(&first) = first_use.get(id) else {
                first_use.insert(id, row.layer);
                continue;
            };
            let (first_label, label) = (tree.label(first), tree.label(row.layer));
            let problem = if first == row.layer {
                problem!("the row id `{id}` is used twice by {label}").hint("give one of the rows another id")
            } else {
                problem!("the row id `{id}` is used by both {first_label} and {label}").hint(
                    "keep only one of the two, or rename a row; to change a row, give its id without `insert`",
                )
            };
            let is_avoidable =
                first != row.layer && self.unpublished.as_ref().is_some_and(|it| it.app_ids.contains(id));
            let severity = if is_avoidable { Severity::Warning } else { Severity::Error };
            self.report(severity, problem.at(row.file, row.line));
        }
    }

    /// Checks a module that is to be mounted.
    fn plugin(&mut self, site: &Site) {
        if site.specifier.starts_with("cordis:") {
            if !BUILTINS.contains(&site.specifier) {
                let hint = format!("use {}, or name a package", BUILTINS.join(" or "));
                self.report_at(site, problem!("Cordis has no such builtin").hint(hint));
            }
            return;
        }
        let Some(file) = self.locate(site).and_then(Resolved::into_file) else { return };
        if let Some(problem) = self.no_plugin(&file) {
            self.report_at(site, problem);
        }
        if self.modules.resolver.is_in_host(&file) {
            return;
        }
        self.follow(file.clone(), site.severity);
        // The web app serves the client script of a package that is mounted by its bare name.
        if site.severity == Severity::Error
            && package_name(site.specifier) == Some(site.specifier)
            && let Some(manifest) = self.modules.resolver.package_of(&file, site.specifier)
        {
            self.client_script(&manifest);
        }
    }

    /// Cordis mounts the default export if there is one, and otherwise the module itself.
    pub(super) fn no_plugin(&mut self, file: &Path) -> Option<Problem> {
        let problem = problem!("{} is not a plugin", file.file_name()?.display());
        let hint = "export a function `apply`, or a function or class as the default";
        if !is_script(file) {
            return Some(problem.hint(hint));
        }
        let module = self.modules.load(file);
        let source = module.as_ref().as_ref().ok().filter(|source| source.fault.is_none())?;
        if source.default_is_no_plugin {
            return Some(problem.hint("give its default export a method `apply`, or remove that export"));
        }
        let offers_nothing = if source.is_esm {
            let exports = self.modules.exports(file)?;
            !["apply", "default"].iter().any(|name| exports.contains(*name))
        } else {
            let text = self.modules.text(file).ok()?;
            !["apply", "exports", "module"].iter().any(|word| text.contains(word))
        };
        offers_nothing.then(|| problem.hint(hint))
    }
}

/// What a row's failure to load amounts to; `None` if it never loads.
fn severity(row: &Row) -> Option<Severity> {
    match row.state {
        // Disabling a group disables its rows, while the group itself still loads.
        _ if row.is_group => Some(Severity::Error),
        RowState::Enabled => Some(Severity::Error),
        RowState::Conditional => Some(Severity::Warning),
        RowState::Disabled => None,
    }
}
