//! The resolver's view of the world: registries, repositories, URLs and folders.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base::{Result, parallel, text};
use jiff::Timestamp;
use layers::secrets;
use resolver::{Detail, Freshness, Graph, Manifest, Package, Packument, Platform, Source, Sources, Spec};
use store::Integrity;

use crate::fetch::REQUESTS_AT_ONCE;
use crate::stage::Stage;

pub struct PackageSources<'a> {
    stage: &'a Stage,
    /// Packages that a dshpin lockfile describes in full.
    locked: &'a BTreeMap<String, Package>,
    /// Take in what `file:` and `link:` paths hold now, and not what they held when they were locked.
    rereads_local: bool,
    /// The documents that versions were chosen from.
    consulted: RefCell<HashMap<String, Arc<Packument>>>,
}

impl<'a> PackageSources<'a> {
    pub fn new(stage: &'a Stage, locked: &'a BTreeMap<String, Package>, rereads_local: bool) -> Self {
        Self { stage, locked, rereads_local, consulted: RefCell::default() }
    }

    /// The document that a package's version was chosen from, if its registry was asked.
    pub fn consulted(&self, name: &str) -> Option<Arc<Packument>> {
        self.consulted.borrow().get(name).cloned()
    }

    /// The address of a package's tarball, if its registry was asked and has it at an unusual one.
    pub fn unusual_url(&self, package: &Package) -> Option<String> {
        let Package { name, version, source: Source::Registry, .. } = package else { return None };
        let manifest = self.consulted(name)?.manifest(version)?;
        let usual = format!("/{name}/-/{}-{version}.tgz", name.rsplit('/').next()?);
        manifest.tarball().filter(|url| !url.ends_with(&usual)).map(|url| secrets::strip_url(url).into())
    }

    /// Describes a package that another installer has pinned, whose lockfile has no ranges.
    fn describe_foreign(&self, pinned: &Package) -> Result<Package> {
        let fetcher = &self.stage.fetcher;
        let from_copy = || {
            let (key, project) = (pinned.key(), &fetcher.project);
            let folder = project.restored.get(&key).or(project.copies.get(&key))?;
            text::read_json::<Manifest>(&folder.join("package.json")).ok()
        };
        let manifest =
            if pinned.source == Source::Registry || fetcher.project.restored.contains_key(&pinned.key()) {
                match from_copy().map_or_else(|| self.published_manifest(pinned), Ok) {
                    // It will not be installed here, so a rollback with no network can do without its edges.
                    Err(_) if !pinned.runs_on(&Platform::current()) => return Ok(pinned.clone()),
                    manifest => manifest?,
                }
            } else {
                match fetcher.open(Some(&pinned.name), pinned.source.clone(), pinned.integrity.clone()) {
                    Ok(package) => return Ok(package),
                    Err(problem) => from_copy().ok_or(problem)?,
                }
            };
        let version = manifest.version().unwrap_or(pinned.version.clone());
        let package = manifest.package(&pinned.name, version, pinned.source.clone())?;
        Ok(Package { integrity: pinned.integrity.clone().or(package.integrity), ..package })
    }

    /// Asks the registry's document before it downloads, since the package may be for another platform.
    fn published_manifest(&self, pinned: &Package) -> Result<Manifest> {
        let fetcher = &self.stage.fetcher;
        let integrity = pinned.integrity.as_deref().and_then(|text| Integrity::parse(text).ok());
        if !integrity.is_some_and(|integrity| fetcher.context.store.has_tarball(&integrity)) {
            let document = fetcher.registry.packument(&pinned.name, Detail::Full, Freshness::Cached)?;
            if let Some(manifest) = document.and_then(|document| document.manifest(&pinned.version)) {
                return Ok(manifest);
            }
        }
        fetcher.manifest(&fetcher.tarball(pinned)?)
    }

    /// The versions just chosen that came out after `time`, as far as their registries say.
    pub fn newer_than<'g>(&self, graph: &'g Graph, time: Timestamp) -> Vec<&'g Package> {
        let (consulted, registry) = (self.consulted.borrow(), &self.stage.fetcher.registry);
        let from_registry = graph.packages.values().filter(|package| package.source == Source::Registry);
        // An abbreviated document has only the time of its last change.
        let suspects = from_registry.filter_map(|package| {
            let document = consulted.get(&package.name)?;
            let published = document.published(&package.version);
            (published.or(document.modified)? > time).then_some((package, published))
        });
        let is_newer = |&(package, published): &(&'g Package, Option<Timestamp>)| {
            let in_full = |freshness| {
                registry.packument(&package.name, Detail::Full, freshness).ok()??.published(&package.version)
            };
            let published =
                published.or_else(|| in_full(Freshness::Cached)).or_else(|| in_full(Freshness::Fresh));
            (published? > time).then_some(package)
        };
        parallel::map_on(REQUESTS_AT_ONCE, &Vec::from_iter(suspects), is_newer)
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Sources for PackageSources<'_> {
    fn packument(&self, name: &str, detail: Detail, freshness: Freshness) -> Result<Option<Arc<Packument>>> {
        let document = self.stage.fetcher.registry.packument(name, detail, freshness)?;
        if let Some(document) = &document {
            self.consulted.borrow_mut().insert(name.to_owned(), document.clone());
        }
        Ok(document)
    }

    fn registry(&self, name: &str) -> Result<String> {
        Ok(self.stage.fetcher.registry.url_for(name)?.to_string())
    }

    fn prefetch(&self, name: &str, detail: Detail, freshness: Freshness) {
        self.stage.fetcher.registry.prefetch(name, detail, freshness);
    }

    fn locate(&self, alias: &str, spec: &Spec) -> Result<Package> {
        let fetcher = &self.stage.fetcher;
        // A downloaded tarball is soon deleted, and must not hold up the update of everything else.
        if let Spec::File(path) | Spec::Link(path) = spec
            && !fetcher.project.locate(path).exists()
            && let Some(locked) = self
                .locked
                .values()
                .find(|it| matches!(&it.source, Source::File(old) | Source::Link(old) if old == path))
        {
            fetcher.context.reporter.note(&format!("{locked} stays as it is, since {path} is gone"));
            return Ok(locked.clone());
        }
        fetcher.locate(Some(alias), spec)
    }

    fn describe(&self, pinned: &Package) -> Result<Package> {
        let (fetcher, locked) = (&self.stage.fetcher, self.locked.get(&pinned.key()));
        let is_there = |path| fetcher.project.locate(path).exists();
        match (&pinned.source, locked) {
            (Source::File(path) | Source::Link(path), _) if self.rereads_local && is_there(path) => {
                let now = fetcher.open(Some(&pinned.name), pinned.source.clone(), None)?;
                let has_older_digest = |locked: &&Package| {
                    locked.integrity != now.integrity && fetcher.digest_for_format_2(locked).is_some()
                };
                Ok(locked.filter(has_older_digest).cloned().unwrap_or(now))
            }
            (_, Some(locked)) => Ok(locked.clone()),
            // pnpm goes on with a link that leads nowhere, too.
            (Source::Link(path), None) if !is_there(path) => Ok(pinned.clone()),
            (_, None) => self.describe_foreign(pinned),
        }
    }

    fn chosen(&self, package: &Package) {
        self.stage.prefetch(package);
    }

    fn confirm(&self, package: &Package) -> Result<()> {
        self.stage.fetcher.tarball(package).map(drop)
    }
}
