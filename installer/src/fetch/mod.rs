//! Getting packages from every kind of source into the store.

mod folder;
mod git;

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::parallel::{Memo, lock};
use base::{Code, Result, files, problem, text};
use layers::secrets;
use registry_client::Registry;
use resolver::{GitSpec, Manifest, Package, Source, Spec, Version};
use store::Integrity;

use self::git::Repository;
use crate::context::Context;
use crate::project::Project;

pub const REQUESTS_AT_ONCE: usize = 16;

/// Runs the scripts that make a git checkout into a package.
pub type Prepare = fn(&Fetcher, &Package, &Path) -> Result<()>;

/// Fetches the packages of one project, each at most once.
pub struct Fetcher {
    pub context: Context,
    pub registry: Arc<Registry>,
    pub project: Project,
    prepare: Prepare,
    /// From a URL as a lockfile has it to the same URL with the credentials that package.json has.
    full_urls: Mutex<HashMap<String, String>>,
    tarballs: Memo<String, Result<Integrity>>,
}

impl Fetcher {
    pub(crate) fn new(
        context: &Context,
        registry: Arc<Registry>,
        project: Project,
        prepare: Prepare,
    ) -> Self {
        let context = context.clone();
        Self { context, registry, project, prepare, full_urls: Mutex::default(), tarballs: Memo::default() }
    }

    /// Remembers a spec's credentials, and returns it without them.
    pub fn without_credentials(&self, spec: &str) -> String {
        let public = secrets::strip_url(spec);
        if public != spec
            && let Ok(Spec::Git(GitSpec { url, .. }) | Spec::Url(url)) = Spec::parse(spec)
        {
            lock(&self.full_urls).insert(secrets::strip_url(&url).into_owned(), url);
        }
        public.into_owned()
    }

    fn full_url(&self, url: &str) -> String {
        lock(&self.full_urls).get(url).cloned().unwrap_or_else(|| url.to_owned())
    }

    /// Sees that the store has a package's tarball, verified.
    pub fn tarball(&self, package: &Package) -> Result<Integrity> {
        let fetch =
            || self.fetch(package).map_err(|problem| problem.context(package).of_package(&package.name));
        self.tarballs.get(format!("{} {:?}", package.key(), package.integrity), fetch)
    }

    /// The tarball that the store has for a package, if it has an undamaged one.
    pub fn stored_tarball(&self, package: &Package) -> Option<Integrity> {
        let store = &self.context.store;
        let known = match &package.integrity {
            Some(integrity) => vec![Integrity::parse(integrity).ok()?],
            None => self.known_tarballs(package, self.project.verdict(package) == Some(true)),
        };
        known.into_iter().find(|tarball| store.has_tarball(tarball))
    }

    /// Downloads a package as it was published, and runs none of its scripts.
    pub fn published_tarball(&self, package: &Package) -> Option<Integrity> {
        match package.source {
            Source::Registry | Source::Url(_) => self.tarball(package).ok(),
            Source::Git { .. } => self.git_tarball(package, false).ok(),
            Source::File(_) | Source::Link(_) => None,
        }
    }

    /// What a git commit has been packed into: by an archive's author, or here.
    fn known_tarballs(&self, package: &Package, prepared: bool) -> Vec<Integrity> {
        let imported = self.project.packed_commits.get(&commit_record(package, false)).cloned();
        imported
            .into_iter()
            .chain(recorded_tarball(&self.context.store.git().join(commit_record(package, prepared))))
            .collect()
    }

    fn fetch(&self, package: &Package) -> Result<Integrity> {
        let store = &self.context.store;
        let expected = package.integrity.as_deref().map(Integrity::parse).transpose()?;
        if let Some(stored) = expected.as_ref().filter(|expected| store.has_tarball(expected)) {
            return Ok(stored.clone());
        }
        let keep = |content: &mut dyn Read| store.add_tarball(content, expected.as_ref());
        match &package.source {
            Source::Registry => self.registry.tarball(&package.name, &package.version, keep),
            Source::Url(url) => self.registry.download(&self.full_url(url), keep),
            Source::Git { .. } => self.git_tarball(package, self.project.may_build(package)),
            Source::File(path) | Source::Link(path) => match self.existing(path)? {
                dir if dir.is_dir() => keep(&mut folder::tarball(&dir)?.as_slice())
                    .or_else(|_| keep(&mut folder::published(&dir)?.as_slice())),
                file => keep(&mut fs_err::File::open(file)?),
            },
        }
    }

    fn git_tarball(&self, package: &Package, prepared: bool) -> Result<Integrity> {
        let Source::Git { url, commit, path } = &package.source else { return self.tarball(package) };
        let store = &self.context.store;
        if let Some(known) =
            self.known_tarballs(package, prepared).into_iter().find(|it| store.has_tarball(it))
        {
            return Ok(known);
        }
        let scratch = store.scratch_folder()?;
        let repository = Repository::new(&self.context, self.full_url(url), scratch.path())?;
        let dir = repository.check_out(commit, path.as_deref())?;
        if prepared {
            (self.prepare)(self, package, &dir)?;
        }
        let tarball = store.add_tarball(&mut folder::published(&dir)?.as_slice(), None)?;
        files::write_cache(
            &store.git().join(commit_record(package, prepared)),
            tarball.to_string().as_bytes(),
        )?;
        Ok(tarball)
    }

    /// The manifest inside a stored tarball.
    pub(crate) fn manifest(&self, tarball: &Integrity) -> Result<Manifest> {
        let bytes = store::read_manifest(&self.context.store.tarball_path(tarball))?;
        text::parse_json(&bytes, Path::new("package.json"))
    }

    /// The package behind a git, URL or path spec. `alias` names it if its manifest does not.
    pub fn locate(&self, alias: Option<&str>, spec: &Spec) -> Result<Package> {
        let source = match spec {
            Spec::Git(git) => {
                let scratch = self.context.store.scratch_folder()?;
                let open = || Repository::new(&self.context, self.full_url(&git.url), scratch.path());
                let commit = match git::whole_commit(&git.reference) {
                    Some(commit) => commit,
                    None => open()?.find_commit(&git.reference)?,
                };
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

    /// Describes a package from elsewhere than a registry by its own manifest.
    pub(crate) fn open(
        &self,
        alias: Option<&str>,
        source: Source,
        integrity: Option<String>,
    ) -> Result<Package> {
        let unnamed = Package { integrity, ..Package::new("", Version::new(0, 0, 0), source) };
        let (manifest, tarball): (Manifest, _) = match &unnamed.source {
            Source::Link(path) => (text::read_json(&self.existing(path)?.join("package.json"))?, None),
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

    /// The digest of a copied folder's content, if the folder is still what format 1's digest says.
    pub fn digest_for_format_2(&self, locked: &Package) -> Option<String> {
        let Source::File(path) = &locked.source else { return None };
        let published = Integrity::of(&folder::published(&self.project.locate(path)).ok()?);
        if locked.integrity != Some(published.to_string()) {
            return None;
        }
        self.open(Some(&locked.name), locked.source.clone(), None).ok()?.integrity
    }

    fn existing(&self, path: &str) -> Result<PathBuf> {
        let found = self.project.locate(path);
        if found.exists() {
            return Ok(found);
        }
        let missing = problem!("{} does not exist", found.display()).code(Code::NotFound);
        Err(missing.hint("check the path, or remove that dependency"))
    }

    fn workspace_member(&self, name: &str, wanted: &str) -> Result<String> {
        if wanted.starts_with('.') {
            return Ok(wanted.to_owned());
        }
        let Project { dir, members, .. } = &self.project;
        let mut folders = members.iter().flat_map(|pattern| match pattern.trim_end_matches('*') {
            parent if parent != pattern => files::children(&dir.join(parent)),
            _ => vec![dir.join(pattern)],
        });
        let found = folders
            .find(|folder| bundle::manifest::Manifest::read(folder).is_ok_and(|m| m.name() == Some(name)));
        found.and_then(|folder| folder.strip_prefix(dir).ok().map(files::slashed)).ok_or_else(|| {
            problem!("no folder under `packages` in pnpm-workspace.yaml holds {name}")
                .code(Code::NotFound)
                .hint("list its folder there, or depend on it with link:DIR")
        })
    }
}

/// The name of the file that says which tarball a commit was packed into.
pub fn commit_record(package: &Package, prepared: bool) -> String {
    base::sha256(format!("{} {prepared}", package.reference()))
}

pub fn recorded_tarball(record: &Path) -> Option<Integrity> {
    Integrity::parse(&std::fs::read_to_string(record).ok()?).ok()
}
