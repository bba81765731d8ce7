//! A profile's layers in the order in which they apply, read from wherever each lives.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base::{Problem, Result, files, platform, problem};
use bundle::check::Files;
use bundle::manifest::Manifest;
use layers::{Dialect, Layer, Tree};

use crate::lockfile::LockedLayer;
use crate::profile::{MANIFEST, PATCH, Snapshot};
use crate::{Host, HostKind, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    HostBundle,
    Bundle,
    Profile,
    Home,
    /// Listed in package.json.
    Overlay,
    /// Given with `--patch`.
    OneOff,
}

impl Origin {
    pub fn is_bundle(self) -> bool {
        matches!(self, Self::HostBundle | Self::Bundle)
    }

    /// The others belong to the machine.
    pub fn is_locked(self) -> bool {
        !matches!(self, Self::Home | Self::OneOff)
    }
}

/// Loading goes on past a layer that cannot be read, so that a check can report them all.
#[derive(Default)]
pub struct Stack {
    layers: Vec<Layer>,
    /// Beside each layer: its origin, and the platforms that it is limited to.
    about: Vec<(Origin, Vec<String>)>,
    pub dialect: Dialect,
    pub problems: Vec<Problem>,
}

/// Where a stack is read from.
pub(crate) struct Places<'a> {
    pub profile: &'a Profile,
    pub host: Option<&'a Host>,
    pub dialect: Dialect,
    pub files: &'a Snapshot,
    pub packages: &'a Files,
}

impl Stack {
    /// `earlier` lends the host's layers that it has already parsed.
    pub(crate) fn of_bundles(places: &Places, bundles: &[String], earlier: Option<&Self>) -> Self {
        let mut stack = Self { dialect: places.dialect, ..Self::default() };
        for name in bundles {
            if let Err(problem) = stack.push_bundle(places, name, earlier) {
                stack.problems.push(problem);
            }
        }
        stack
    }

    pub(crate) fn with_users(mut self, places: &Places, overlays: &[String], one_offs: &[PathBuf]) -> Self {
        let Places { profile, files: own, .. } = places;
        let held = |name: &str| own.get(name).map(|bytes| Ok(Cow::from(bytes)));
        self.push_file(Origin::Profile, profile.dir.join(PATCH), held(PATCH));
        let home = profile.context.home_patch();
        self.push_file(
            Origin::Home,
            home.clone(),
            files::read_optional(&home).transpose().map(|read| read.map(Cow::from)),
        );
        for name in overlays {
            let missing = problem!("package.json lists this overlay, and it is missing")
                .in_file(profile.dir.join(name))
                .hint("copy it here with the rest of the profile, or take it out of `dshpin.overlays`");
            self.push_file(
                Origin::Overlay,
                files::clean(profile.dir.join(name)),
                held(name).or(Some(Err(missing))),
            );
        }
        for file in one_offs {
            self.push_file(Origin::OneOff, file.clone(), Some(files::read(file).map(Cow::from)));
        }
        self
    }

    fn push_file(&mut self, origin: Origin, file: PathBuf, content: Option<Result<Cow<[u8]>>>) {
        let Some(content) = content else { return };
        match content.and_then(|bytes| Layer::parse(file.to_string_lossy(), &file, &bytes, self.dialect)) {
            Ok(layer) => self.push(layer, origin, Vec::new()),
            Err(problem) => self.problems.push(problem),
        }
    }

    fn push(&mut self, layer: Layer, origin: Origin, platforms: Vec<String>) {
        self.layers.push(layer);
        self.about.push((origin, platforms));
    }

    fn push_bundle(&mut self, places: &Places, name: &str, earlier: Option<&Self>) -> Result<()> {
        let Places { profile, host, packages, .. } = *places;
        let in_host = host.map(|host| (Origin::HostBundle, host.modules().join(name)));
        let mut candidates = in_host.into_iter().chain([(Origin::Bundle, profile.modules().join(name))]);
        let is_there = |dir: &Path| packages.locate(dir).filter(|found| found.join(MANIFEST).exists());
        let found = candidates.find_map(|(origin, dir)| Some((origin, is_there(&dir)?, dir)));
        let Some((origin, staged, dir)) = found else { return Err(not_installed(places, name)) };

        let manifest = Manifest::read(&staged)?;
        let behaviour = host.map(Host::behaviour);
        let unusable = |cause: String| {
            let hint = format!(
                "tell its author, or turn it off with {}",
                profile.plugin_command(&format!("disable {name}"))
            );
            Problem::new(cause).in_file(dir.join(MANIFEST)).hint(hint)
        };
        if !manifest.is_bundle() {
            return Err(unusable(format!("{name} is listed as a bundle, but declares no dsh.bundle")));
        }
        if manifest.json["dsh"]["bundle"]["patch"].is_array()
            && behaviour.is_some_and(|host| !host.patch_lists)
        {
            return Err(unusable(format!("{name} has a list of patches, which needs dsh 0.1.7 or later")));
        }
        let gated = behaviour.is_some_and(|host| host.platform_layers);
        let platforms: Vec<_> =
            manifest.platforms().into_iter().filter(|_| gated).map(str::to_owned).collect();
        for patch in manifest.patches() {
            let patch = patch.trim_start_matches('/');
            let file = files::clean(dir.join(patch));
            let parsed = earlier.and_then(|earlier| earlier.layers.iter().find(|layer| layer.file == file));
            let layer = match parsed.filter(|_| origin == Origin::HostBundle) {
                Some(layer) => layer.clone(),
                None => {
                    let absent = || {
                        problem!("{name} names {patch} as its patch, and that file is not in the package")
                            .in_file(dir.join(MANIFEST))
                            .hint("its author must add it to `files` in package.json")
                    };
                    Layer::parse(
                        name,
                        &file,
                        &files::read_optional(&staged.join(patch))?.ok_or_else(absent)?,
                        self.dialect,
                    )?
                }
            };
            self.push(layer, origin, platforms.clone());
        }
        Ok(())
    }

    /// The stack, if every layer could be read.
    pub fn whole(self) -> Result<Self> {
        self.ensure_whole().map(|()| self)
    }

    pub(crate) fn ensure_whole(&self) -> Result<()> {
        self.problems.first().cloned().map_or(Ok(()), Err)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Origin, &Layer)> {
        self.about.iter().map(|(origin, _)| *origin).zip(&self.layers)
    }

    /// The layers of some origins that apply on this machine.
    pub fn layers(&self, wanted: impl Fn(Origin) -> bool) -> Cow<'_, [Layer]> {
        let is_here = |name: &String| name == platform::os() || (name == "wsl" && platform::is_wsl());
        self.select(|origin, platforms| {
            wanted(origin) && (platforms.is_empty() || platforms.iter().any(is_here))
        })
    }

    /// The tree that the host would mount here.
    pub fn tree(&self) -> Tree {
        self.tree_of(|_| true)
    }

    pub fn tree_of(&self, wanted: impl Fn(Origin) -> bool) -> Tree {
        layers::compose(&self.layers(wanted), self.dialect)
    }

    /// For the lockfile, which has the layers of every platform.
    pub(crate) fn portable_tree(&self, wanted: impl Fn(Origin) -> bool) -> Tree {
        layers::compose(&self.select(|origin, _| wanted(origin)), self.dialect)
    }

    pub(crate) fn locked_layers(&self, profile_dir: &Path) -> Vec<LockedLayer> {
        let locked = self.layers.iter().zip(&self.about).filter(|(_, (origin, _))| origin.is_locked());
        let describe = |(layer, (origin, platforms)): (&Layer, &(Origin, Vec<String>))| {
            let (kind, name) = match layer.file.strip_prefix(profile_dir) {
                Ok(path) if !origin.is_bundle() => ("file", crate::profile::slashed(path)),
                _ => ("bundle", layer.label.clone()),
            };
            LockedLayer {
                kind,
                name,
                platforms: platforms.clone(),
                digest: format!("sha256-{}", layer.digest()),
            }
        };
        locked.map(describe).collect()
    }

    fn select(&self, wanted: impl Fn(Origin, &[String]) -> bool) -> Cow<'_, [Layer]> {
        let chosen: Vec<_> =
            self.about.iter().map(|(origin, platforms)| wanted(*origin, platforms)).collect();
        let leading = chosen.iter().take_while(|chosen| **chosen).count();
        if !chosen[leading..].contains(&true) {
            return self.layers[..leading].into();
        }
        self.layers.iter().zip(chosen).filter(|(_, chosen)| *chosen).map(|(layer, _)| layer.clone()).collect()
    }
}

fn not_installed(places: &Places, name: &str) -> Problem {
    let profile = places.profile;
    let disable = profile.plugin_command(&format!("disable {name}"));
    let is_dependency =
        places.files.manifest().ok().flatten().is_some_and(|m| m.dependencies().contains_key(name));
    let (whose, hint) = match places.host {
        Some(host) if host.kind == HostKind::Minimal && bundle::manifest::is_host_package(name) => (
            "the minimal host",
            format!("run {disable} first, or give the minimal host a profile of its own"),
        ),
        _ if is_dependency => ("the host", format!("run {}", profile.plugin_command("install"))),
        _ => (
            "the host",
            format!("add it with {}, or run {disable}", profile.plugin_command(&format!("add {name}"))),
        ),
    };
    problem!("the bundle {name} is neither in {whose} nor installed")
        .in_file(profile.dir.join(MANIFEST))
        .hint(hint)
}
