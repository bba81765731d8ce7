//! The two sides of a config diff.

use std::path::{Path, PathBuf};

use base::{Result, parallel, problem, text};
use installer::Context;
use layers::Tree;
use profiles::names::LOCK;
use profiles::{History, Intent, Lock, Origin, Policy, Profile, Snapshot, Stack, View, open, plan};
use resolver::Graph;

use super::revision;
use crate::manage::choose;

/// A tree and, where it is a whole profile's, what else that has.
pub struct Side {
    pub tree: Tree,
    pub pins: Option<Pins>,
}

pub struct Pins {
    /// The host's name and the packages, if it has a lockfile.
    pub packages: Option<(String, Graph)>,
    pub files: Snapshot,
}

impl Side {
    /// `one_offs` apply to the second.
    pub fn pair(context: &Context, [a, b]: [&str; 2], one_offs: &[PathBuf]) -> Result<[Self; 2]> {
        let (first, second) =
            parallel::join(|| Self::load(context, a, &[]), || Self::load(context, b, one_offs));
        Ok([first?, second?])
    }

    /// A profile, `NAME@N` from its history, `REVISION:PATH` from git, or a saved dump.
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
        Ok(Self { tree: stack.tree(), pins: Some(pins) })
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
    let is_profile = !path.is_file() || Profile::new(context, name).is_ok_and(|profile| profile.exists());
    Ok(!is_profile
        || (path.extension().is_some_and(|it| it == "yml" || it == "yaml")
            && !choose::named(context, name)?.exists()))
}

fn layers_of(context: &Context, name: &str, one_offs: &[PathBuf]) -> Result<(Stack, Pins)> {
    let describe = |view: &View| {
        let on_disk =
            if view.files.has(LOCK) { None } else { Some(Snapshot::of(&view.profile.dir, &[LOCK])?) };
        let lock = Lock::of(on_disk.as_ref().unwrap_or(&view.files))?;
        let packages = lock.map(|lock| (lock.host.to_string(), lock.graph));
        let mut files = view.files.clone();
        files.drop_ignored();
        Ok((Stack::of(view, one_offs).whole()?, Pins { packages, files }))
    };
    let profile = choose::named(context, name);
    if profile.as_ref().is_ok_and(Profile::exists) {
        return describe(&open::layers(&profile?)?);
    }
    // On Windows, a drive's letter is no revision.
    if !Path::new(name).is_absolute()
        && let Some((revision, path)) = name.split_once(':')
    {
        return describe(&revision::check_out(context, revision, path)?.view);
    }
    let past = name.rsplit_once('@').and_then(|(name, number)| Some((name, number.parse().ok()?)));
    let Some((name, number)) = past else { return describe(&open::layers(&profile?)?) };
    // Its bundles may be other versions than those installed, so it is planned like a rollback.
    let profile = choose::named(context, name)?;
    let intent = Intent::restore(&History::of(&profile), number)?;
    describe(&plan::rehearse(&profile, &intent, Policy::REPORT)?.view)
}
