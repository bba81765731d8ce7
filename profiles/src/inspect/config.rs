//! The two sides of a config diff, and what has a say in a row beyond the layers.

use std::path::{Path, PathBuf};

use base::{Result, files, problem, text};
use layers::{Tree, Value, yaml};
use resolver::Graph;

use crate::profile::{LOCK, Snapshot};
use crate::{Context, Draft, Installed, Origin, Profile, Rules, Stack};

/// A tree, and where they are known, the host and packages behind it.
pub struct Side {
    pub tree: Tree,
    pub pins: Option<Pins>,
}

/// The host's name, and the packages.
type Pins = (String, Graph);

impl Side {
    /// A profile, `NAME@N` from its history, or a saved dump.
    pub fn load(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<Self> {
        let is_profile = Profile::new(context, name).is_ok_and(|profile| profile.exists());
        if !is_profile && (Path::new(name).is_file() || name.contains(['/', '\\'])) {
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
        let (stack, _) = layers_of(context, name, one_offs)?;
        let below =
            stack.tree_of(
                |origin| if one_offs.is_empty() { origin.is_bundle() } else { origin != Origin::OneOff },
            );
        Ok([below, stack.tree()].map(|tree| Self { tree, pins: None }))
    }
}

fn layers_of(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<(Stack, Option<Pins>)> {
    let profile = Profile::new(context, name)?;
    let past = name
        .rsplit_once('@')
        .filter(|_| !profile.exists())
        .and_then(|(name, number)| Some((name, number.parse().ok()?)));
    let Some((name, number)) = past else {
        let stack = profile.open()?.stack(one_offs).whole()?;
        let mut files = Snapshot::empty(&profile.dir);
        files.load(LOCK)?;
        return Ok((stack, files.lock()?.map(|lock| (lock.host.to_string(), lock.graph))));
    };
    // Its bundles may be other versions than those installed, so it is planned like a rollback.
    let mut draft =
        Draft::open(&Profile::new(context, name)?, Rules { run_scripts: false, ..Rules::default() })?;
    draft.roll_back(Some(number))?;
    draft.one_offs = one_offs.to_vec();
    let plan = draft.plan()?;
    Ok((plan.stack.whole()?, Some((plan.host.pin()?.to_string(), plan.graph))))
}

/// The files outside the tree that also decide what a row does: settings.yaml and agent presets.
pub fn other_voices(installed: &Installed, row: &str, module: Option<&str>) -> Vec<String> {
    let home = &installed.profile.context.home;
    let read = |file: &Path| text::read(file).and_then(|text| yaml::parse(&text, file)).unwrap_or_default();
    let settings = home.join("settings.yaml");
    let sections = [Some(row), module.and_then(|module| module.rsplit('/').next()?.strip_prefix("dsh-"))];
    let line = sections.into_iter().flatten().find_map(|section| read(&settings).line_of(section));
    let overriding = line.map(|line| {
        format!("{}:{line} has settings for this row, which override its config", settings.display())
    });

    let shipped =
        installed.host.iter().map(|host| host.modules().join(crate::host::DSH).join("config/agent-presets"));
    let presets = shipped.chain([home.join(".agent-presets")]).flat_map(|folder| files::children(&folder));
    let mounting = presets.filter_map(|preset| {
        let file = preset.join("agent.cordis.yml");
        // Most presets do not mention the row, and need no parsing.
        let mentions = text::read(&file).is_ok_and(|text| text.contains(row));
        mentions
            .then(|| has_row(&read(&file), row))
            .filter(|has| *has)
            .and(preset.file_name())
            .map(|name| name.to_string_lossy().into_owned())
    });
    let mounting: Vec<_> = mounting.collect();
    let mounted = (!mounting.is_empty()).then(|| {
        format!("these agent presets mount their own {row} in each session: {}", mounting.join(", "))
    });
    overriding.into_iter().chain(mounted).collect()
}

fn has_row(rows: &Value, id: &str) -> bool {
    rows.items().iter().any(|row| {
        row.get("id").and_then(Value::as_str) == Some(id)
            || row.get("config").is_some_and(|inner| has_row(inner, id))
    })
}
