//! What has a say in a row beyond the layers: the settings, and the agent presets.

use std::path::{Path, PathBuf};

use base::{Problem, Result, files, problem, text};
use layers::{Explanation, RowState, Tree, Value, secrets, yaml};
use profiles::{Profile, Stack, View, open};
use runtime::Behaviour;
use serde::Serialize;

use crate::home;

const PRESETS_ROW: &str = "agent-presets";

#[derive(Debug, Serialize)]
pub struct Explained {
    /// Its `value` is the one that the running host uses.
    #[serde(flatten)]
    pub row: Explanation,
    pub others: Vec<Overrider>,
    /// The default preset, if it mounts the row, and the row's state there.
    pub session: Option<(String, RowState)>,
}

/// A file outside the tree that also decides what a row does.
#[derive(Debug, Serialize)]
pub struct Overrider {
    /// The agent preset that mounts its own row of that id; none for settings.yaml.
    pub preset: Option<String>,
    pub file: PathBuf,
    pub line: usize,
    /// What it says of the key. Without a key, what settings.yaml says of the row.
    pub value: Option<Value>,
    /// Whether it has the last word on the key.
    pub won: bool,
}

pub fn explain(
    profile: &Profile,
    id: &str,
    key: Option<&str>,
    one_offs: &[PathBuf],
    show_secrets: bool,
) -> Result<Explained> {
    let view = open::layers(profile)?;
    let stack = Stack::of(&view, one_offs).whole()?;
    let shown = |value: &Value| if show_secrets { value.clone() } else { secrets::mask(value) };
    let settings_file = home::file_in_use(profile, &view.manifest, "settings.yaml");
    let saved = files::read_optional(&settings_file)?.unwrap_or_default();
    let mut settings = shown(&yaml::parse(&text::decode(&saved, &settings_file)?, &settings_file)?);
    if view.host.as_ref().is_some_and(|host| host.behaviour().imports_settings) {
        settings = Value::Null;
    }
    let default_preset = default_preset(&stack.tree(), &settings);
    let presets = presets_with(&view, id);
    let default = presets.iter().find(|(name, _)| Some(name) == default_preset.as_ref());

    let mut row =
        match (layers::explain(&stack.layers(|_| true), stack.dialect, id, key, show_secrets), default) {
            (Ok(row), _) => row,
            (Err(_), Some((_, tree))) => only_in_preset(&tree.row(id)?, key, shown),
            (Err(problem), None) => {
                let Some(row) = presets.first().and_then(|(_, tree)| tree.row(id).ok()) else {
                    return Err(problem);
                };
                return Err(problem.hint(format!(
                    "only agent presets mount it, as in {}:{}",
                    row.file.display(),
                    row.line
                )));
            }
        };

    let mut others = Vec::new();
    let path: Vec<_> = row.key.iter().flat_map(|key| key.split('.')).map(str::to_owned).collect();
    for (name, tree) in &presets {
        let own = tree.row(id)?;
        let value = row.key.as_ref().and_then(|_| at(&shown(own.value), &path).cloned());
        // Where the tree has its row too, both are mounted.
        let is_only = row.state == RowState::Disabled || row.touches.is_empty();
        let won = row.key.is_some() && is_only && Some(name) == default_preset.as_ref();
        if won {
            row.value = value.clone();
        }
        others.push(Overrider {
            preset: Some(name.clone()),
            file: own.file.into(),
            line: own.line,
            value,
            won,
        });
    }
    if let Some((value, line)) = setting(&settings, &row, &path) {
        others.iter_mut().for_each(|preset| preset.won = false);
        let won = row.key.is_some();
        let over = if won { value.clone() } else { Value::from_iter([("config".to_owned(), value.clone())]) };
        row.value = Some(merged(row.value.as_ref(), &over));
        others.insert(
            0,
            Overrider { preset: None, file: settings_file, line, value: Some(value.clone()), won },
        );
    }
    if others.iter().any(|other| other.won) {
        row.touches.iter_mut().for_each(|touch| touch.won = false);
    }
    let session = default.and_then(|(name, tree)| Some((name.clone(), tree.row(id).ok()?.state)));
    Ok(Explained { row, others, session })
}

impl Explained {
    /// A warning, if the settings hide what the layers say of the key.
    pub fn hidden_by_settings(&self) -> Option<Problem> {
        let settings = self.others.iter().find(|other| other.won && other.preset.is_none())?;
        let problem =
            problem!("this overrides {} of row {} at run time", self.row.key.as_ref()?, self.row.row);
        Some(problem.at(&settings.file, settings.line).hint("change it there, or delete it there"))
    }
}

/// What the settings say of a row's key or config, and on which line.
fn setting<'a>(settings: &'a Value, row: &Explanation, path: &[String]) -> Option<(&'a Value, usize)> {
    if path.first().is_some_and(|first| first != "config") {
        return None;
    }
    let sections = [Some(row.row.as_str()), row.name.as_deref().and_then(Behaviour::settings_section)];
    sections.into_iter().flatten().find_map(|section| {
        let start = (settings.get(section)?, settings.line_of(section)?);
        path.iter().skip(1).try_fold(start, |(value, _), key| Some((value.get(key)?, value.line_of(key)?)))
    })
}

/// As dsh lays settings over a config: maps key by key, and anything else whole.
fn merged(under: Option<&Value>, over: &Value) -> Value {
    let (Some(Value::Map(under)), Value::Map(over)) = (under, over) else { return over.clone() };
    let mut map = under.clone();
    over.iter().for_each(|(key, value)| map.insert(key, merged(under.get(key), value)));
    Value::Map(map)
}

fn at<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| {
        value.get(key).or_else(|| value.items().get(key.parse::<usize>().ok()?))
    })
}

fn only_in_preset(row: &layers::Row, key: Option<&str>, shown: impl Fn(&Value) -> Value) -> Explanation {
    let is_whole = |key: &str| key == "disabled" || key == "config" || key.starts_with("config.");
    Explanation {
        row: row.id.clone().unwrap_or_default(),
        name: row.name.map(str::to_owned),
        state: row.state,
        key: key.map(|key| if is_whole(key) { key.to_owned() } else { format!("config.{key}") }),
        touches: Vec::new(),
        value: Some(shown(row.value)),
    }
}

/// The one that a new session gets, if the profile has presets at all.
fn default_preset(tree: &Tree, settings: &Value) -> Option<String> {
    let row = tree.row(PRESETS_ROW).ok().filter(|row| row.state != RowState::Disabled)?;
    let mut sources = [settings.get(PRESETS_ROW), row.value.get("config")].into_iter().flatten();
    sources.find_map(|source| source.get("default")?.as_str().map(str::to_owned))
}

/// The presets that mount a row of that id, by name. Of two with one name, dsh takes the first.
fn presets_with(view: &View, id: &str) -> Vec<(String, Tree)> {
    let mut roots: Vec<_> = view
        .host
        .iter()
        .flat_map(|host| bundle::check::SHIPPED_PRESETS.map(|root| host.modules().join(root)))
        .collect();
    roots.extend(
        view.manifest.agent().map(|folder| files::clean(view.profile.dir.join(folder).join("presets"))),
    );
    if !view.manifest.is_isolated() {
        roots.push(view.profile.context.home.join(home::PRESETS));
    }
    let mut folders: Vec<_> = roots.iter().flat_map(|root| files::children(root)).collect();
    let mut names = std::collections::HashSet::new();
    folders.retain(|folder| names.insert(folder.file_name().map(ToOwned::to_owned)));
    folders
        .iter()
        .filter_map(|folder| Some((folder.file_name()?.display().to_string(), rows_with(folder, id)?)))
        .collect()
}

fn rows_with(preset: &Path, id: &str) -> Option<Tree> {
    let file = preset.join("agent.cordis.yml");
    // Most presets do not mention the row, and need no parsing.
    let text = text::read(&file).ok().filter(|text| text.contains(id))?;
    Tree::from_dump(&format!("{text}\n# == preset\n"), &file).ok().filter(|tree| tree.row(id).is_ok())
}
