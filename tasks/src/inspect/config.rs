//! The two sides of a config diff, and what has a say in a row beyond the layers.

use std::path::{Path, PathBuf};

use base::{Code, Result, files, parallel, problem, text};
use installer::{Context, DSH};
use layers::{Tree, Value, secrets, yaml};
use profiles::names::LOCK;
use profiles::{History, Intent, Lock, Origin, Policy, Profile, Snapshot, Stack, View, open, plan};
use resolver::Graph;
use runtime::Behaviour;
use serde::Serialize;

/// A tree, and where they are known, the host and packages behind it.
pub struct Side {
    pub tree: Tree,
    pub pins: Option<Pins>,
}

/// The host's name, and the packages.
type Pins = (String, Graph);

impl Side {
    /// `one_offs` apply to the second.
    pub fn pair(context: &Context, [a, b]: [&str; 2], one_offs: &[PathBuf]) -> Result<[Self; 2]> {
        let (first, second) =
            parallel::join(|| Self::load(context, a, &[]), || Self::load(context, b, one_offs));
        Ok([first?, second?])
    }

    /// A profile, `NAME@N` from its history, or a saved dump.
    fn load(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<Self> {
        if is_dump(context, name)? {
            if !one_offs.is_empty() {
                return Err(problem!("--patch cannot be applied to a saved dump")
                    .hint("name a profile as the last side"));
            }
            return Ok(Self {
                tree: Tree::from_dump(&text::read(name.as_ref())?, name.as_ref())?,
                pins: None,
            });
        }
        let (stack, pins) = layers_of(context, name, one_offs)?;
        Ok(Self { tree: stack.tree(), pins })
    }

    /// One profile without and with its `--patch` files or, given none, the user's layers.
    pub fn around_top_layers(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<[Self; 2]> {
        if is_dump(context, name)? {
            return Err(problem!("a saved dump has no layers to compare")
                .hint("name a second side, such as a profile"));
        }
        let (stack, _) = layers_of(context, name, one_offs)?;
        let below =
            stack.tree_of(
                |origin| if one_offs.is_empty() { origin.is_bundle() } else { origin != Origin::OneOff },
            );
        Ok([below, stack.tree()].map(|tree| Self { tree, pins: None }))
    }
}

/// A profile goes before a file of the same name.
fn is_dump(context: &Context, name: &str) -> Result<bool> {
    let path = Path::new(name);
    match Profile::new(context, name) {
        Ok(profile) if profile.exists() => Ok(false),
        Ok(_) => Ok(path.is_file() || path.extension().is_some_and(|it| it == "yml" || it == "yaml")),
        Err(_) if path.is_dir() => Err(problem!("{name} is a folder, and no profile or saved dump")
            .code(Code::InvalidArgument)
            .hint("to compare a profile with it, import it with --update --dry-run")),
        Err(_) => Ok(true),
    }
}

fn layers_of(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<(Stack, Option<Pins>)> {
    let profile = Profile::new(context, name)?;
    let past = name
        .rsplit_once('@')
        .filter(|_| !profile.exists())
        .and_then(|(name, number)| Some((name, number.parse().ok()?)));
    let view = match past {
        // Its bundles may be other versions than those installed, so it is planned like a rollback.
        Some((name, number)) => {
            let profile = Profile::new(context, name)?;
            plan::rehearse(
                &profile,
                &Intent::restore(History::of(&profile).snapshot(number)?),
                Policy::REPORT,
            )?
            .view
        }
        None => open::layers(&profile)?,
    };
    let lock = if view.files.has(LOCK) {
        Lock::of(&view.files)?
    } else {
        Lock::of(&Snapshot::of(&profile.dir, &[LOCK])?)?
    };
    Ok((Stack::of(&view, one_offs).whole()?, lock.map(|lock| (lock.host.to_string(), lock.graph))))
}

/// A file outside the tree that also decides what a row does.
#[derive(Debug, Serialize)]
pub struct Overrider {
    /// The agent preset that mounts its own row of that id; none for settings.yaml.
    pub preset: Option<String>,
    pub file: PathBuf,
    pub line: usize,
    /// What settings.yaml says of the key, or of the row.
    pub value: Option<Value>,
}

/// settings.yaml and agent presets. `key` is a dotted path from the row, such as `config.model`.
pub fn overriders(
    view: &View,
    row: &str,
    module: Option<&str>,
    key: Option<&str>,
    show_secrets: bool,
) -> Vec<Overrider> {
    let home = &view.profile.context.home;
    let read = |file: &Path| text::read(file).and_then(|text| yaml::parse(&text, file)).unwrap_or_default();

    let file = home.join("settings.yaml");
    let settings = if show_secrets { read(&file) } else { secrets::mask(&read(&file)) };
    let sections = [Some(row), module.and_then(Behaviour::settings_section)];
    let overriding = sections.into_iter().flatten().find_map(|section| {
        let mut path = key.unwrap_or("config").split('.');
        path.next().filter(|first| *first == "config")?;
        let start = (settings.get(section)?, settings.line_of(section)?);
        let (value, line) =
            path.try_fold(start, |(value, _), key| Some((value.get(key)?, value.line_of(key)?)))?;
        Some(Overrider { preset: None, file: file.clone(), line, value: Some(value.clone()) })
    });

    let shipped = view.host.iter().map(|host| host.modules().join(DSH).join("config/agent-presets"));
    let presets = shipped.chain([home.join(".agent-presets")]).flat_map(|folder| files::children(&folder));
    let mounting = presets.filter_map(|preset| {
        let file = preset.join("agent.cordis.yml");
        // Most presets do not mention the row, and need no parsing.
        text::read(&file).ok().filter(|text| text.contains(row))?;
        let line = line_of_row(&read(&file), row)?;
        Some(Overrider { preset: Some(preset.file_name()?.display().to_string()), file, line, value: None })
    });
    overriding.into_iter().chain(mounting).collect()
}

fn line_of_row(rows: &Value, id: &str) -> Option<usize> {
    rows.items().iter().find_map(|row| match row.get("id").and_then(Value::as_str) {
        Some(found) if found == id => row.line(),
        _ => line_of_row(row.get("config")?, id),
    })
}
