//! The checks of a row that only later hosts need.

use base::{Severity, problem};
use layers::{Row, Tree, Value};

use super::Checker;

/// From 0.1.7 a preset is a row of this plugin, with the rows that each session mounts in `config.plugins`.
const PRESET: &str = "@deepseek-ai/dsh-agent-preset";

impl Checker {
    pub(super) fn preset_plugins(&mut self, tree: &Tree, row: &Row, trusted: &dyn Fn(usize) -> bool) {
        let (layer, _) = row.set_at("config");
        let plugins = row.value.get("config").and_then(|config| config.get("plugins"));
        if let Some(Value::List(plugins)) = plugins
            && row.name == Some(PRESET)
            && row.state == layers::RowState::Enabled
            && !trusted(layer)
        {
            self.rows(&Tree::of_rows(plugins, tree.label(layer), tree.file(layer)), &|_| false);
        }
    }

    /// The loader that came with YAML's core schema rejects a row whose own keys have the wrong type.
    pub(super) fn row_options(&mut self, tree: &Tree, row: &Row) {
        if !self.host.as_ref().is_some_and(|host| host.dialect.core_schema) {
            return;
        }
        let is_group = row.value.get("group") == Some(&Value::Bool(true));
        for key in ["group", "disabled", "config", "inject", "isolate"] {
            let Some(wanted) = wrong_type(key, row.value.get(key).unwrap_or(&Value::Null), is_group) else {
                continue;
            };
            let (id, (layer, line)) = (row.id.as_deref().unwrap_or_default(), row.set_at(key));
            let problem =
                problem!("the host rejects row `{id}`, since its `{key}` is not {wanted}").of_row(id);
            self.report(
                Severity::Error,
                problem.at(tree.file(layer), line).hint(format!("make it {wanted}")),
            );
        }
    }
}

/// What a key's value should be, if it is not.
fn wrong_type(key: &str, value: &Value, is_group: bool) -> Option<&'static str> {
    let is_realm = |(_, realm): (&str, &Value)| matches!(realm, Value::Bool(true) | Value::String(_));
    match (key, value) {
        ("config", Value::List(_)) => None,
        ("config", _) => is_group.then_some("a list of rows, or `[]`"),
        (_, Value::Null) | ("group" | "disabled", Value::Bool(_)) | ("disabled", Value::Js(_)) => None,
        ("group", _) => Some("true or false"),
        ("disabled", _) => Some("true, false or a `!!js` expression"),
        ("inject", Value::Map(_)) => None,
        ("inject", Value::List(names)) if names.iter().all(|name| name.as_str().is_some()) => None,
        ("inject", _) => Some("a list of names or a mapping"),
        (_, Value::Map(_)) if value.entries().all(is_realm) => None,
        _ => Some("a mapping whose values are `true` or a name"),
    }
}
