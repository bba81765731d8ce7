//! A profile's layers in the order in which they apply, read from wherever each lives.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::{Code, Problem, Remedy, Result, files, parallel, platform, problem, text};
use bundle::manifest::{Manifest, is_host_package};
use installer::Host;
use layers::{Dialect, Layer, Tree};

use crate::names::{EXEMPTIONS, MANIFEST, PATCH};
use crate::snapshot::Snapshot;
use crate::view::View;

const BUNDLES_PER_THREAD: usize = 8;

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
    /// Beside each layer.
    about: Vec<About>,
    pub dialect: Dialect,
    pub problems: Vec<Problem>,
    /// The bundles that the host boots without, each with the reason.
    pub skipped: Vec<(String, Problem)>,
}

struct About {
    origin: Origin,
    /// Those that the layer is limited to.
    platforms: Vec<String>,
    /// Where a bundle's layer was read, which during a change may be the stage.
    source: PathBuf,
}

impl Stack {
    /// `one_offs` are `--patch` files.
    pub fn of(view: &View, one_offs: &[PathBuf]) -> Self {
        Self::of_bundles(view, None).with_users(view, one_offs)
    }

    /// The bundles' layers alone. `earlier` lends those that it has parsed from the same files.
    pub fn of_bundles(view: &View, earlier: Option<&Self>) -> Self {
        let mut stack = Self { dialect: view.dialect, ..Self::default() };
        let behaviour = view.host.as_ref().filter(|host| host.is_dsh()).map(Host::behaviour);
        let mut names = view.manifest.bundles();
        names.retain(|name| !behaviour.is_some_and(|host| host.has_retired(name)));
        let lent = earlier
            .filter(|earlier| earlier.dialect == view.dialect)
            .map(Self::by_source)
            .unwrap_or_default();
        let bundles = parallel::map_many(&names, BUNDLES_PER_THREAD, |name| {
            let mut own = Self::default();
            (own.push_bundle(view, name, &lent), own)
        });
        for (name, (pushed, own)) in names.into_iter().zip(bundles) {
            stack.layers.extend(own.layers);
            stack.about.extend(own.about);
            let problem = pushed.err().map(|problem| problem.or_code(Code::CheckFailed).of_package(&name));
            stack.problems.extend(problem.clone());
            if behaviour.is_some_and(|host| host.skips_bundles)
                && let Some(reason) = problem.or_else(|| mismatch(view, &name))
            {
                stack.skipped.push((name, reason));
            }
        }
        stack
    }

    fn by_source(&self) -> HashMap<&Path, &Layer> {
        self.about.iter().map(|about| &*about.source).zip(&self.layers).collect()
    }

    pub(crate) fn with_users(mut self, view: &View, one_offs: &[PathBuf]) -> Self {
        let profile = &view.profile;
        if let Some(bytes) = view.files.get(PATCH) {
            self.push_file(Origin::Profile, &profile.dir.join(PATCH), Ok(bytes.into()));
        }
        let home = profile.context.home_patch();
        if !view.manifest.is_isolated()
            && let Some(content) = files::read_optional(&home).transpose()
        {
            self.push_file(Origin::Home, &home, content.map(Cow::from));
        }
        for name in view.manifest.overlays() {
            let file = files::clean(profile.dir.join(&name));
            let missing = problem!("package.json lists this overlay, and it is missing")
                .code(Code::InvalidFile)
                .in_file(&file)
                .hint("copy it here with the rest of the profile, or take it out of `dshpin.overlays`");
            self.push_file(Origin::Overlay, &file, view.files.get(&name).map(Cow::from).ok_or(missing));
        }
        for file in one_offs {
            self.push_file(Origin::OneOff, file, files::read(file).map(Cow::from));
        }
        self
    }

    fn push_file(&mut self, origin: Origin, file: &Path, content: Result<Cow<[u8]>>) {
        match content.and_then(|bytes| Layer::parse(file.to_string_lossy(), file, &bytes, self.dialect)) {
            Ok(layer) => self.push(layer, About { origin, platforms: Vec::new(), source: PathBuf::new() }),
            Err(problem) => self.problems.push(problem),
        }
    }

    fn push(&mut self, layer: Layer, about: About) {
        self.layers.push(layer);
        self.about.push(about);
    }

    fn push_bundle(&mut self, view: &View, name: &str, lent: &HashMap<&Path, &Layer>) -> Result<()> {
        let in_host = view.host.as_ref().map(|host| (Origin::HostBundle, host.modules().join(name)));
        let mut candidates = in_host.into_iter().chain([(Origin::Bundle, view.profile.modules().join(name))]);
        let is_there = |dir: &Path| view.disk.locate(dir).filter(|found| found.join(MANIFEST).exists());
        let found = candidates.find_map(|(origin, dir)| Some((origin, is_there(&dir)?, dir)));
        let Some((origin, staged, dir)) = found else { return Err(not_installed(view, name)) };

        let (manifest, behaviour) = (Manifest::read(&staged)?, view.host.as_ref().map(Host::behaviour));
        let unusable = |problem: Problem| {
            problem.in_file(dir.join(MANIFEST)).hint("tell its author").remedy(Remedy::Disable)
        };
        if !manifest.is_bundle() {
            return Err(unusable(problem!("{name} is listed as a bundle, but declares no dsh.bundle")));
        }
        if manifest.json["dsh"]["bundle"]["patch"].is_array()
            && behaviour.is_some_and(|host| !host.patch_lists)
        {
            return Err(unusable(problem!("{name} has a list of patches, which needs dsh 0.1.7 or later")));
        }
        let mut platforms = Vec::new();
        if behaviour.is_some_and(|host| host.platform_layers) {
            platforms.extend(manifest.platforms().into_iter().map(str::to_owned));
        }
        for patch in manifest.patches() {
            let patch = patch.trim_start_matches('/');
            let (file, source) = (files::clean(dir.join(patch)), staged.join(patch));
            let absent = || {
                problem!("{name} names {patch} as its patch, and that file is not in the package")
                    .code(Code::MissingPatch)
                    .in_file(dir.join(MANIFEST))
                    .hint("its author must add it to `files` in package.json")
            };
            let layer = match lent.get(&*source) {
                Some(&layer) => layer.clone(),
                None => Layer::parse(
                    name,
                    &file,
                    &files::read_optional(&source)?.ok_or_else(absent)?,
                    view.dialect,
                )?,
            };
            self.push(layer, About { origin, platforms: platforms.clone(), source });
        }
        Ok(())
    }

    /// The stack, if every layer could be read.
    pub fn whole(self) -> Result<Self> {
        self.ensure_whole().map(|()| self)
    }

    /// The stack, if the host could compose it.
    pub fn composable(self) -> Result<Self> {
        match self.problems.iter().find(|problem| !self.is_skipped_for(problem)) {
            Some(problem) => Err(problem.clone()),
            None => Ok(self),
        }
    }

    pub fn is_skipped_for(&self, problem: &Problem) -> bool {
        self.skipped.iter().any(|(_, reason)| reason == problem)
    }

    pub fn ensure_whole(&self) -> Result<()> {
        self.problems.first().cloned().map_or(Ok(()), Err)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Origin, &Layer)> {
        self.about.iter().map(|about| about.origin).zip(&self.layers)
    }

    /// The layers of some origins that apply on this machine.
    pub fn layers(&self, wanted: impl Fn(Origin) -> bool) -> Cow<'_, [Layer]> {
        let is_here = |name: &String| name == platform::os() || (name == "wsl" && platform::is_wsl());
        let is_skipped = |layer: &Layer| self.skipped.iter().any(|(name, _)| *name == layer.label);
        self.select(|origin, layer, platforms| {
            wanted(origin) && !is_skipped(layer) && (platforms.is_empty() || platforms.iter().any(is_here))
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
        layers::compose(&self.select(|origin, _, _| wanted(origin)), self.dialect)
    }

    /// The layers that a lockfile has, each with its platforms.
    pub(crate) fn locked_layers(&self) -> impl Iterator<Item = (Origin, &Layer, &[String])> {
        let all = self
            .about
            .iter()
            .zip(&self.layers)
            .map(|(about, layer)| (about.origin, layer, &*about.platforms));
        all.filter(|(origin, ..)| origin.is_locked())
    }

    fn select(&self, wanted: impl Fn(Origin, &Layer, &[String]) -> bool) -> Cow<'_, [Layer]> {
        let chosen: Vec<_> = self
            .about
            .iter()
            .zip(&self.layers)
            .map(|(about, layer)| wanted(about.origin, layer, &about.platforms))
            .collect();
        let leading = chosen.iter().take_while(|chosen| **chosen).count();
        if !chosen[leading..].contains(&true) {
            return self.layers[..leading].into();
        }
        self.layers.iter().zip(chosen).filter(|(_, chosen)| *chosen).map(|(layer, _)| layer.clone()).collect()
    }
}

/// Why a bundle of the profile does not accept the host, unless it is exempt.
fn mismatch(view: &View, name: &str) -> Option<Problem> {
    let host = view.host.as_ref()?;
    let package: resolver::Manifest = text::read_json(&view.folder(name)?.join(MANIFEST)).ok()?;
    let (why, version) = (host.mismatch(&package)?, package.version()?);
    // A view for a dump holds the layers alone.
    let on_disk = Snapshot::of(&view.profile.dir, &[EXEMPTIONS]).ok()?;
    let exemptions =
        if view.files.has(EXEMPTIONS) { &view.files } else { &on_disk }.exemptions().unwrap_or_default();
    let is_exempt = exemptions.allows(package.name().unwrap_or(name), &version, &host.version);
    (!is_exempt).then(|| problem!("{name} {version} {why}").code(Code::HostMismatch).of_package(name))
}

fn not_installed(view: &View, name: &str) -> Problem {
    let absent = |host: &str| {
        problem!("the bundle {name} is neither in {host} nor installed")
            .in_file(view.profile.dir.join(MANIFEST))
    };
    if view.host.as_ref().is_some_and(|host| !host.is_dsh()) && is_host_package(name) {
        absent("the minimal host").hint("give the minimal host a profile of its own").remedy(Remedy::Disable)
    } else if view.manifest.dependencies().contains_key(name) {
        absent("the host").remedy(Remedy::Install)
    } else {
        absent("the host").remedy(Remedy::Add)
    }
}
