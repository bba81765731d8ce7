//! Getting packages from every kind of source into the store, and from there into a node_modules.

mod builds;
mod from_pnpm;
mod git;
mod layout;
mod patches;
mod sources;
mod stage;

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::parallel::{Memo, lock};
use base::{Result, files, problem};
use layers::secrets;
use registry_client::Registry;
use resolver::{Package, Source, Spec};
use store::Integrity;

pub use self::builds::waiting_scripts;
pub use self::git::{record_name as git_record_name, recorded_tarball};
pub use self::layout::{Layout, link_bins};
pub use self::sources::Resolving;
pub use self::stage::Stage;
use crate::Context;
use crate::lockfile::pnpm::TarballUrls;
use crate::profile::{Workspace, local_path};

pub const REQUESTS_AT_ONCE: usize = 16;

/// Fetches the packages of one project, each at most once.
pub struct Fetcher {
    pub context: Context,
    pub registry: Arc<Registry>,
    /// The folder that `file:` and `link:` paths start from.
    dir: PathBuf,
    pub workspace: Workspace,
    /// Patches and tarballs inside the project, by path, which may not be on the disk yet.
    pub own_files: BTreeMap<String, Vec<u8>>,
    pub run_scripts: bool,
    /// Records of git packages that came in an archive, which only their profile trusts.
    pub imported: Option<PathBuf>,
    /// Those that resolution has come across, which pnpm must be told.
    pub tarball_urls: Mutex<TarballUrls>,
    /// Lockfiles hold URLs without credentials; this leads back to those that package.json has.
    full_urls: Mutex<HashMap<String, String>>,
    tarballs: Memo<String, Result<Integrity>>,
}

impl Fetcher {
    pub fn new(context: &Context, registry: Arc<Registry>, dir: &Path) -> Self {
        Self {
            context: context.clone(),
            registry,
            dir: dir.to_owned(),
            workspace: Workspace::default(),
            own_files: BTreeMap::new(),
            run_scripts: false,
            imported: None,
            tarball_urls: Mutex::default(),
            full_urls: Mutex::default(),
            tarballs: Memo::default(),
        }
    }

    /// Remembers a spec's credentials, and returns it without them.
    pub fn without_credentials(&self, spec: &str) -> String {
        let public = secrets::strip_url(spec);
        if public != spec
            && let Ok(Spec::Git(resolver::GitSpec { url, .. }) | Spec::Url(url)) = Spec::parse(spec)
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
        let key = format!("{} {:?}", package.key(), package.integrity);
        self.tarballs.get(key, || self.fetch(package).map_err(|problem| problem.context(package)))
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
            Source::Git { .. } => self.git_tarball(package, self.may_build(package)),
            Source::File(path) | Source::Link(path) => {
                if let Some(tarball) = self.own_files.get(path) {
                    return keep(&mut tarball.as_slice());
                }
                let path = local_path(&self.dir, path);
                if path.is_dir() {
                    return keep(&mut pack(&path)?.as_slice());
                }
                keep(&mut fs_err::File::open(&path).map_err(|_| missing_path(&path))?)
            }
        }
    }

    fn has_path(&self, path: &str) -> bool {
        self.own_files.contains_key(path) || local_path(&self.dir, path).exists()
    }

    fn may_build(&self, package: &Package) -> bool {
        self.run_scripts && self.workspace.approvals.verdict(package) == Some(true)
    }

    /// The manifest inside a stored tarball.
    pub fn manifest<T: serde::de::DeserializeOwned>(&self, tarball: &Integrity) -> Result<T> {
        base::text::parse_json(
            &store::read_manifest(&self.context.store.tarball_path(tarball))?,
            Path::new("package.json"),
        )
    }
}

/// A folder as the tarball that publishing it would give.
pub fn pack(dir: &Path) -> Result<Vec<u8>> {
    bundle::pack::tarball(dir, &bundle::pack::list(dir)?)
}

fn missing_path(path: &Path) -> base::Problem {
    problem!("{} does not exist", files::clean(path).display())
        .hint("check the path, or remove that dependency")
}
