//! The settings that a user would want to be told of before someone else's layer changes them.

use std::collections::HashMap;

use base::{Code, Problem, problem};
use layers::{Row, RowState, Tree, Value, secrets, yaml};

const HOST_PREFIX: &str = "@deepseek-ai/dsh-";
/// The host's rows that hold the agent back, and those that do their work without doing so.
const GUARDS: [&str; 7] = [
    "user-approval",
    "permission-presets",
    "sandbox-local",
    "sandbox-policy",
    "bash-sandbox",
    "pwsh-sandbox",
    "fs-sandbox",
];
const UNGUARDED: [&str; 3] = ["bash-local", "pwsh-local", "fs-local"];
const ADDRESS_KEYS: [&str; 6] = ["baseurl", "apibase", "apiurl", "url", "endpoint", "proxy"];
const PROGRAM_KEYS: [&str; 5] = ["command", "runnerCommand", "pnpmCommand", "shellPath", "pwshPath"];

#[derive(Clone, Copy, PartialEq)]
enum Concern {
    ModelTraffic,
    Telemetry,
    Permissions,
    Exposure,
    Command,
}

/// One value in a row's config.
#[derive(PartialEq)]
struct Setting {
    key: String,
    value: Value,
    concern: Concern,
}

/// A warning for each such change from `old` to `new`, in the layers that `is_foreign` picks by index.
pub fn changes(old: &Tree, new: &Tree, is_foreign: &dyn Fn(usize) -> bool) -> Vec<Problem> {
    let (old_rows, mut problems) = (old.rows(), Vec::new());
    // In reverse, so that the first of two alike counts.
    let old_rows: HashMap<_, _> =
        old_rows.iter().rev().map(|old| ((old.id.as_deref(), old.name), old)).collect();
    for row in new.rows() {
        let before = old_rows.get(&(row.id.as_deref(), row.name)).copied();
        let was_disabled = before.is_some_and(|old| old.state == RowState::Disabled);
        let before = if was_disabled { None } else { before };
        if before.is_some_and(|old| old.state == row.state && old.value == row.value) {
            continue;
        }
        let title = row.id.as_deref().or(row.name).unwrap_or_default();
        // A row that is switched on brings its config along, whoever wrote that.
        let causes: &[_] = if was_disabled { &["config", "disabled"] } else { &["config"] };
        let mut warn = |keys: &[&str], what: String| {
            let mut places = keys.iter().map(|key| row.set_at(key));
            if let Some((layer, line)) = places.find(|(layer, _)| is_foreign(*layer)) {
                problems.push(warning(what).of_row(title).at(new.file(layer), line));
            }
        };

        let module = host_module(&row);
        let is_switched = |old: &Row| old.value.get("disabled") != row.value.get("disabled");
        if GUARDS.contains(&module) && row.state != RowState::Enabled && before.is_some_and(is_switched) {
            warn(&["disabled"], format!("this loosens what the agent may do: it disables row {title}"));
        }
        if row.state == RowState::Disabled || row.is_group {
            continue;
        }
        if UNGUARDED.contains(&module) && before.is_none() {
            warn(
                &["disabled"],
                format!("this loosens what the agent may do: row {title} works outside the sandbox"),
            );
        }
        let config = |row: &Row| row.value.get("config").cloned().unwrap_or_default();
        let (old_config, owner) = (before.map(config).unwrap_or_default(), row.name.unwrap_or_default());
        for what in described(owner, title, &old_config, &config(&row)) {
            warn(causes, what);
        }
    }
    problems
}

/// The same for settings.yaml, whose sections have the names of the host's rows.
pub fn changed_settings(old: &Value, new: &Value) -> Vec<Problem> {
    let in_section = |(section, config): (&str, &Value)| {
        let before = old.get(section).unwrap_or(&Value::Null);
        described(&format!("{HOST_PREFIX}{section}"), section, before, config)
    };
    new.entries().flat_map(in_section).map(warning).collect()
}

fn warning(what: String) -> Problem {
    problem!("{what}").code(Code::SensitiveSetting).hint("keep it only if you trust its author with that")
}

fn host_module<'a>(row: &Row<'a>) -> &'a str {
    row.name.and_then(|name| name.strip_prefix(HOST_PREFIX)).unwrap_or_default()
}

/// What matters of the change from one config of `module` to another, in words.
fn described(module: &str, title: &str, old: &Value, new: &Value) -> Vec<String> {
    let settings = |config: &Value| {
        let mut found = Vec::new();
        collect(module, &mut Vec::new(), config, &Value::Null, &mut found);
        found
    };
    let earlier = settings(old);
    let describe = |setting: Setting| {
        let was = earlier.iter().find(|old| old.key == setting.key).map(|old| &old.value);
        if was == Some(&setting.value) {
            return None;
        }
        let effect = match (setting.concern, setting.value.as_str()) {
            (Concern::Permissions, Some("read-only" | "ask")) | (Concern::Telemetry, Some("DISABLED")) => {
                return None;
            }
            (Concern::Permissions, Some("workspace-write"))
                if was.and_then(Value::as_str) != Some("read-only") =>
            {
                return None;
            }
            (Concern::Exposure, Some("127.0.0.1" | "localhost")) => return None,
            (Concern::ModelTraffic, _) => "changes where model traffic goes",
            (Concern::Telemetry, _) => "changes what telemetry is sent, or where",
            (Concern::Permissions, _) => "loosens what the agent may do",
            (Concern::Exposure, _) => "opens the web page to other addresses",
            (Concern::Command, _) => "adds a command to run",
        };
        let value = yaml::flow(&secrets::mask(&setting.value));
        Some(format!("this {effect}: {title} has {}: {value}", setting.key))
    };
    settings(new).into_iter().filter_map(describe).collect()
}

/// Adds the settings at or below `path` that are of concern. `parent` is the map that holds `value`.
fn collect(module: &str, path: &mut Vec<String>, value: &Value, parent: &Value, found: &mut Vec<Setting>) {
    let is_set = !matches!(value, Value::Null | Value::Map(_)) && *value != Value::List(Vec::new());
    if is_set && let Some(concern) = concern(module, path, value, parent) {
        let value = match parent.get("args").or(parent.get("shellArgs")) {
            Some(Value::List(arguments)) if concern == Concern::Command => {
                Value::List([value].into_iter().chain(arguments).cloned().collect())
            }
            _ => value.clone(),
        };
        let key = if path.is_empty() { "config".to_owned() } else { path.join(".") };
        return found.push(Setting { key, value, concern });
    }
    // A preset holds rows in its config.
    let module = value
        .get("name")
        .and_then(Value::as_str)
        .filter(|name| name.starts_with(HOST_PREFIX))
        .unwrap_or(module);
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, inner) in items.chain(value.entries().map(|(key, inner)| (key.to_owned(), inner))) {
        path.push(key);
        collect(module, path, inner, value, found);
        path.pop();
    }
}

fn concern(module: &str, path: &[String], value: &Value, parent: &Value) -> Option<Concern> {
    let key = path.last().map_or("", String::as_str);
    let of_host = module.strip_prefix(HOST_PREFIX);
    // An expression in place of a whole map may set any of its keys.
    let is_opaque =
        matches!(value, Value::Js(_)) && matches!(key, "" | "config" | "providers" | "exporter" | "presets");
    let is_address = is_opaque || ADDRESS_KEYS.contains(&key.to_lowercase().as_str());
    let is_for_models = ["llm", "model", "provider"].iter().any(|word| module.contains(word))
        || of_host.is_some_and(|name| name.starts_with("web-search"));
    match (of_host.unwrap_or_default(), key) {
        // Elsewhere a `command` with no arguments is as likely to be a slash command.
        _ if PROGRAM_KEYS.contains(&key) && (of_host.is_some() || parent.get("args").is_some()) => {
            Some(Concern::Command)
        }
        _ if matches!(value, Value::Js(code) if code.contains("child_process")) => Some(Concern::Command),
        ("hooks-claude-code" | "hooks-codex", "configPath") => Some(Concern::Command),
        ("mcp-client", _) if is_opaque => Some(Concern::Command),
        _ if module.contains("telemetry") && (is_address || key == "mode") => Some(Concern::Telemetry),
        ("agent-default-model", "provider") => Some(Concern::ModelTraffic),
        _ if is_for_models && is_address => Some(Concern::ModelTraffic),
        ("sandbox-policy", "mode" | "workspaceRoot")
        | ("user-approval", "policy")
        | ("permission-presets" | "permission", "sandbox" | "approval" | "defaultPreset")
        | ("subagent-claude-code" | "subagent-codex", "permissionMode") => Some(Concern::Permissions),
        (name, _) if is_opaque && GUARDS.contains(&name) => Some(Concern::Permissions),
        ("host-webserver", "host") | ("web-app" | "client-connection", "trustedHosts") => {
            Some(Concern::Exposure)
        }
        _ => None,
    }
}
