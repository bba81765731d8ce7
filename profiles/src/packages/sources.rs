//! The resolver's view of the world: registries, repositories, URLs and folders.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base::parallel::lock;
use base::{Result, files, parallel, problem, text};
use jiff::Timestamp;
use layers::secrets;
use resolver::{Detail, Freshness, Graph, Manifest, Package, Packument, Source, Sources, Spec, Version};

use super::{Fetcher, REQUESTS_AT_ONCE, Stage, missing_path};
use crate::profile::{MANIFEST, local_path, slashed};

pub struct Resolving<'a> {
    stage: &'a Stage,
    /// Packages that a dshpin lockfile describes in full.
    locked: &'a BTreeMap<String, Package>,
    /// Take in what `file:` paths hold now, and not what they held when they were locked.
    pub reread_files: bool,
    /// A registry could not be asked, as opposed to having answered no.
    pub network_failed: Cell<bool>,
    /// The documents that versions were chosen from.
    consulted: RefCell<HashMap<String, Arc<Packument>>>,
}

impl<'a> Resolving<'a> {
    pub fn new(stage: &'a Stage, locked: &'a BTreeMap<String, Package>) -> Self {
        Self {
            stage,
            locked,
            reread_files: false,
            network_failed: Cell::new(false),
            consulted: RefCell::default(),
        }
    }

    fn unusual_url(&self, package: &Package) -> Option<String> {
        let Package { name, version, source: Source::Registry, .. } = package else { return None };
        let manifest = self.consulted.borrow().get(name)?.manifest(version)?;
        let usual = format!("/{name}/-/{}-{version}.tgz", name.rsplit('/').next()?);
        manifest.tarball().filter(|url| !url.ends_with(&usual)).map(|url| secrets::strip_url(url).into())
    }

    /// The versions just chosen that came out after `time`, as far as their registries say.
    pub fn newer_than<'g>(&self, graph: &'g Graph, time: Timestamp) -> Vec<&'g Package> {
        let (consulted, registry) = (self.consulted.borrow(), &self.stage.fetcher().registry);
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

impl Sources for Resolving<'_> {
    fn packument(&self, name: &str, detail: Detail, freshness: Freshness) -> Result<Option<Arc<Packument>>> {
        let answer = self.stage.fetcher().registry.packument(name, detail, freshness);
        let document = answer.inspect_err(|_| self.network_failed.set(true))?;
        self.consulted.borrow_mut().extend(document.clone().map(|document| (name.to_owned(), document)));
        Ok(document)
    }

    fn prefetch(&self, name: &str, detail: Detail, freshness: Freshness) {
        self.stage.fetcher().registry.prefetch(name, detail, freshness);
    }

    fn locate(&self, alias: &str, spec: &Spec) -> Result<Package> {
        self.stage.fetcher().locate(Some(alias), spec)
    }

    fn describe(&self, pinned: &Package) -> Result<Package> {
        let fetcher = self.stage.fetcher();
        match (&pinned.source, self.locked.get(&pinned.key())) {
            (Source::File(path) | Source::Link(path), _) if self.reread_files && fetcher.has_path(path) => {
                fetcher.open(Some(&pinned.name), pinned.source.clone(), None)
            }
            (_, Some(locked)) => Ok(locked.clone()),
            (Source::Registry, None) => fetcher.describe_release(pinned),
            // pnpm goes on with a link that leads nowhere, too.
            (Source::Link(path), None) if !fetcher.has_path(path) => Ok(pinned.clone()),
            (source, None) => fetcher
                .open(Some(&pinned.name), source.clone(), pinned.integrity.clone())
                .or_else(|problem| fetcher.describe_pnpms_copy(pinned).ok_or(problem)),
        }
    }

    fn chosen(&self, package: &Package) {
        self.stage.prefetch(package);
        lock(&self.stage.fetcher().tarball_urls)
            .extend(self.unusual_url(package).map(|url| (package.key(), url)));
    }
}

impl Fetcher {
    /// The package behind a git, URL or path spec. `alias` names it if its manifest does not.
    pub fn locate(&self, alias: Option<&str>, spec: &Spec) -> Result<Package> {
        let source = match spec {
            Spec::Git(git) => {
                let commit = self.git_commit(git)?;
                Source::Git { url: self.without_credentials(&git.url), commit, path: git.path.clone() }
            }
            Spec::Url(url) => Source::Url(self.without_credentials(url)),
            Spec::File(path) => Source::File(path.clone()),
            Spec::Link(path) => Source::Link(path.clone()),
            Spec::Workspace(wanted) => {
                Source::Link(self.workspace_member(alias.unwrap_or_default(), wanted)?)
            }
            Spec::Registry { .. } => {
                return Err(problem!("the spec names no package").hint("write it as NAME@RANGE"));
            }
        };
        self.open(alias, source, None)
    }

    fn open(&self, alias: Option<&str>, source: Source, integrity: Option<String>) -> Result<Package> {
        let unnamed = Package { integrity, ..Package::new("", Version::new(0, 0, 0), source) };
        let (manifest, tarball): (Manifest, _) = match &unnamed.source {
            Source::Link(path) | Source::File(path) if !self.has_path(path) => {
                return Err(missing_path(&local_path(&self.dir, path)));
            }
            Source::Link(path) => (text::read_json(&local_path(&self.dir, path).join(MANIFEST))?, None),
            // What `prepare` builds differs between machines, so the commit alone is locked.
            Source::Git { .. } => (self.manifest(&self.git_tarball(&unnamed, false)?)?, None),
            _ => {
                let tarball = self.tarballs.get(unnamed.key(), || self.fetch(&unnamed))?;
                (self.manifest(&tarball)?, Some(tarball))
            }
        };
        let name = manifest.name().or(alias).ok_or_else(|| {
            problem!("the package at {} has no name", unnamed.reference())
                .hint("give it one, or add it as NAME@SPEC")
        })?;
        let mut package =
            manifest.package(name, manifest.version().unwrap_or(unnamed.version), unnamed.source)?;
        package.integrity = tarball.map(|tarball| tarball.to_string());
        if matches!(package.source, Source::Link(_)) {
            // A linked folder has its own node_modules.
            package.edges.clear();
            package.bundled.clear();
        }
        Ok(package)
    }

    fn workspace_member(&self, name: &str, wanted: &str) -> Result<String> {
        if wanted.starts_with('.') {
            return Ok(wanted.to_owned());
        }
        let folders = self.workspace.members.iter().flat_map(|pattern| match pattern.trim_end_matches('*') {
            parent if parent != pattern => files::children(&self.dir.join(parent)),
            _ => vec![self.dir.join(pattern)],
        });
        let mut named = folders
            .filter(|folder| bundle::manifest::Manifest::read(folder).is_ok_and(|m| m.name() == Some(name)));
        let found = named.next().and_then(|folder| Some(slashed(folder.strip_prefix(&self.dir).ok()?)));
        found.ok_or_else(|| {
            problem!("no folder under `packages` in pnpm-workspace.yaml holds {name}")
                .hint("list its folder there, or depend on it with link:DIR")
        })
    }
}
