//! Finds the file that a specifier names, as Node does with dshpin's hook loaded.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::{Problem, Remedy, problem};
use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric};
use url::Url;

use super::disk::Disk;
use super::exports;
use crate::manifest::{Manifest, is_host_package};

/// No system opens a longer path.
const MAX_SPECIFIER_BYTES: usize = 4096;

/// Which of Node's two loaders is asked. They find files by different rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    Import,
    Require,
}

impl Loader {
    fn conditions(self) -> [&'static str; 4] {
        ["node", "node-addons", "module-sync", if self == Self::Import { "import" } else { "require" }]
    }
}

pub enum Resolved {
    /// A builtin or a `data:` URL.
    NoFile,
    /// The real path of a file in the importer's own package, or of a loose one.
    Own(PathBuf),
    Package {
        file: PathBuf,
        needs_hook: bool,
    },
}

impl Resolved {
    pub fn into_file(self) -> Option<PathBuf> {
        match self {
            Self::NoFile => None,
            Self::Own(file) | Self::Package { file, .. } => Some(file),
        }
    }
}

pub enum Unresolved {
    /// No folder holds the package of this name.
    Absent(String),
    /// The file with this path should be there.
    Missing(Box<Problem>, PathBuf),
    Broken(Problem),
}

pub struct Resolver {
    disk: Disk,
    import: ResolverGeneric<Disk>,
    require: ResolverGeneric<Disk>,
    profile_modules: PathBuf,
    /// The folder of all profiles. Any dsh may repoint the links in its node_modules, so they do not count.
    profiles: Option<PathBuf>,
    host_modules: Option<PathBuf>,
    host_folders: HashSet<PathBuf>,
    scopes: HashMap<PathBuf, Option<Rc<Manifest>>>,
}

impl Resolver {
    pub fn new(disk: &Disk, profile: &Path, host_modules: Option<&Path>) -> Self {
        let options = |loader: Loader| ResolveOptions {
            fully_specified: loader == Loader::Import,
            symlinks: false,
            builtin_modules: true,
            node_path: false,
            ..ResolveOptions::default().with_condition_names(&loader.conditions())
        };
        let import = ResolverGeneric::new_with_file_system(disk.clone(), options(Loader::Import));
        Self {
            require: import.clone_with_options(options(Loader::Require)),
            import,
            profile_modules: profile.join("node_modules"),
            profiles: profile.parent().and_then(|all| disk.folder(all)),
            host_modules: host_modules.map(Path::to_owned),
            host_folders: host_modules.and_then(|modules| disk.folder(modules)).into_iter().collect(),
            scopes: HashMap::new(),
            disk: disk.clone(),
        }
    }

    pub fn is_in_host(&self, real: &Path) -> bool {
        real.ancestors().any(|folder| self.host_folders.contains(folder))
    }

    /// The nearest package.json at or above a folder.
    pub fn scope(&mut self, folder: &Path) -> Option<Rc<Manifest>> {
        if let Some(known) = self.scopes.get(folder) {
            return known.clone();
        }
        let mut folders = folder.ancestors().take_while(|folder| !folder.ends_with("node_modules"));
        let nearest = folders.find(|folder| self.disk.file(&folder.join("package.json")).is_some());
        let scope = match nearest {
            Some(nearest) if nearest != folder => self.scope(nearest),
            _ => nearest.and_then(|folder| self.disk.manifest(folder).ok()).map(Rc::new),
        };
        self.scopes.insert(folder.to_owned(), scope.clone());
        scope
    }

    /// The manifest of the package `name`, which holds `file`.
    pub fn package_of(&mut self, file: &Path, name: &str) -> Option<Rc<Manifest>> {
        file.ancestors().skip(1).find_map(|folder| self.scope(folder).filter(|it| it.name() == Some(name)))
    }

    /// Resolves a specifier that is written in a file in `folder`.
    pub fn resolve(
        &mut self,
        folder: &Path,
        specifier: &str,
        loader: Loader,
    ) -> Result<Resolved, Unresolved> {
        if specifier.is_empty() || specifier.len() > MAX_SPECIFIER_BYTES {
            return Err(broken("it is not a module's name", "write a package name or a path"));
        }
        if is_builtin(specifier) {
            return Ok(Resolved::NoFile);
        }
        match package_name(specifier) {
            Some(name) => self.in_package(folder, name, specifier, loader).or_else(|failure| {
                let is_loose = loader == Loader::Require && !is_host_package(name);
                is_loose.then(|| self.required_elsewhere(folder, name, specifier)).flatten().ok_or(failure)
            }),
            None if loader == Loader::Import && !specifier.starts_with('#') => self.url(folder, specifier),
            None => match self.by_node(folder, specifier, loader) {
                Ok(file) if is_beside(&file, folder) => Ok(Resolved::Own(file)),
                Ok(file) => Ok(Resolved::Package { file, needs_hook: false }),
                Err(ResolveError::Builtin { .. }) => Ok(Resolved::NoFile),
                // `imports` may name another package.
                Err(ResolveError::NotFound(target)) if package_name(&target).is_some() => {
                    self.resolve(folder, &target, loader)
                }
                Err(error) => Err(explain(error)),
            },
        }
    }

    /// The first node_modules in one of `folders` that holds a package.
    pub fn holder<'a>(&self, folders: impl Iterator<Item = &'a Path>, name: &str) -> Option<PathBuf> {
        let mut candidates = folders.map(|folder| folder.join("node_modules"));
        candidates.find(|modules| self.disk.folder(&modules.join(name)).is_some())
    }

    fn url(&self, folder: &Path, specifier: &str) -> Result<Resolved, Unresolved> {
        let url = Url::from_directory_path(folder).ok().and_then(|base| base.join(specifier).ok());
        let path = match url {
            Some(url) if url.scheme() == "data" => return Ok(Resolved::NoFile),
            Some(url) if url.path().to_lowercase().contains("%2f") => None,
            Some(url) if url.scheme() == "file" => url.to_file_path().ok(),
            _ => None,
        };
        let hint = "write a package name, a relative path or a file:// URL";
        let path = path.ok_or_else(|| broken("Node loads no such URL", hint))?;
        // On Windows, Node drops a final slash before it looks for the file.
        if (cfg!(windows) || !specifier.ends_with('/'))
            && let Some(file) = self.disk.file(&path)
        {
            return Ok(Resolved::Own(file));
        }
        let guessed = self.require.resolve(folder, specifier).ok().map(|found| found.into_path_buf());
        let source = Some(path.with_extension("ts")).filter(|source| self.disk.file(source).is_some());
        Err(match guessed.or(source).as_deref().and_then(Path::file_name) {
            Some(name) => broken(
                "an import must give a file's whole name",
                format!("end the path with {}", name.display()),
            ),
            None if self.disk.folder(&path).is_some() => broken("it is a folder", "name a file in it"),
            None => Unresolved::Missing(Box::new(no_such_file()), path),
        })
    }

    fn in_package(
        &mut self,
        folder: &Path,
        name: &str,
        specifier: &str,
        loader: Loader,
    ) -> Result<Resolved, Unresolved> {
        let holds = |modules: &PathBuf| self.disk.folder(&modules.join(name)).is_some();
        let host = self.host_modules.clone().filter(holds);
        let profile = Some(self.profile_modules.clone()).filter(holds);
        let is_hosts = is_host_package(name) && host.is_some();
        let own = self.scope(folder).filter(|own| !is_hosts && own.name() == Some(name) && has_exports(own));
        if let Some(dir) = own.as_ref().and_then(|own| own.file.parent()) {
            return self.entry_of(dir, specifier, loader).map(Resolved::Own);
        }
        let is_profiles = |above: &Path| self.disk.folder(above) == self.profiles;
        let nearby = self.holder(folder.ancestors().take_while(|above| !is_profiles(above)), name);
        let needs_hook = nearby.is_none();
        let modules = match &self.host_modules {
            _ if is_hosts => host.clone(),
            // An unknown host's copy would take the place of this one.
            None if is_host_package(name) => profile,
            _ => nearby
                .or(profile)
                .or(host.clone())
                .or_else(|| self.holder(folder.ancestors().filter(|above| !is_profiles(above)), name)),
        };
        let modules = modules.ok_or_else(|| Unresolved::Absent(name.to_owned()))?;
        let dir = modules.join(name);
        if Some(&modules) == host.as_ref() {
            self.host_folders.extend(self.disk.folder(&dir));
        }
        let file = self.entry_of(&dir, specifier, loader)?;
        Ok(Resolved::Package { file, needs_hook })
    }

    /// Unlike `import`, `require` goes on to other copies of a package, unless the first has `exports`,
    /// and to files named like one.
    fn required_elsewhere(&mut self, folder: &Path, name: &str, specifier: &str) -> Option<Resolved> {
        let first = self.holder(folder.ancestors(), name).and_then(|modules| self.scope(&modules.join(name)));
        if first.is_some_and(|manifest| has_exports(&manifest)) {
            return None;
        }
        let found = self.attempt(folder, specifier, Loader::Require).ok()?;
        let is_shared = self.profiles.as_ref().is_some_and(|all| found.starts_with(all.join("node_modules")));
        if is_shared {
            return None;
        }
        Some(Resolved::Package { file: self.disk.file(&found)?, needs_hook: false })
    }

    /// The file that the package in `dir` offers for a specifier.
    fn entry_of(&mut self, dir: &Path, specifier: &str, loader: Loader) -> Result<PathBuf, Unresolved> {
        let name = package_name(specifier).unwrap_or(specifier);
        let subpath = specifier[name.len()..].strip_prefix('/');
        let manifest = self.scope(dir).filter(|manifest| manifest.file.parent() == Some(dir));
        let (found, wanted) = match (manifest.as_deref(), subpath) {
            (Some(manifest), _) if has_exports(manifest) => {
                let subpath = format!(".{}", &specifier[name.len()..]);
                let target = exports::target(&manifest.json["exports"], &subpath, &loader.conditions())
                    .ok_or_else(|| {
                        let hint =
                            "use a path that its package.json exports, or another version of the package";
                        broken(format!("the package's `exports` offer Node no {subpath:?}"), hint)
                    })?;
                (self.url(dir, &target).ok().and_then(Resolved::into_file), target[2..].to_owned())
            }
            (_, Some(subpath)) if loader == Loader::Import => match self.url(dir, &format!("./{subpath}")) {
                Err(inexact) if self.by_node(dir, &format!("./{subpath}"), Loader::Require).is_ok() => {
                    return Err(inexact);
                }
                found => (found.ok().and_then(Resolved::into_file), subpath.to_owned()),
            },
            // Both kinds of module look for `main` as CommonJS looks for any path.
            (manifest, _) => {
                let found = match self.by_node(dir, &format!("./{}", subpath.unwrap_or("")), Loader::Require)
                {
                    Err(ResolveError::NotFound(_)) => None,
                    found => Some(found.map_err(explain)?),
                };
                let main = manifest.and_then(|manifest| manifest.json["main"].as_str());
                (found, subpath.or(main).unwrap_or("index.js").trim_start_matches("./").to_owned())
            }
        };
        found.ok_or_else(|| {
            let problem = problem!("the package {name} has no file {wanted}").of_package(name);
            let problem = problem.hint("build it and list it under `files`").remedy(Remedy::AskAuthor);
            Unresolved::Missing(Box::new(problem), dir.join(wanted))
        })
    }

    fn by_node(&self, folder: &Path, specifier: &str, loader: Loader) -> Result<PathBuf, ResolveError> {
        let found = self.attempt(folder, specifier, loader)?;
        self.disk.file(&found).ok_or_else(|| ResolveError::NotFound(specifier.to_owned()))
    }

    fn attempt(&self, folder: &Path, specifier: &str, loader: Loader) -> Result<PathBuf, ResolveError> {
        let resolver = if loader == Loader::Import { &self.import } else { &self.require };
        let found = resolver.resolve(folder, specifier)?;
        // To `require` a specifier is a plain path: it has no query, and a final slash means a folder.
        let is_misread = loader == Loader::Require
            && (found.query().or(found.fragment()).is_some()
                || (specifier.ends_with('/')
                    && found.path().ends_with(specifier.trim_start_matches("./"))
                    && specifier != "./"));
        if is_misread { Err(ResolveError::NotFound(specifier.to_owned())) } else { Ok(found.into_path_buf()) }
    }
}

fn is_builtin(specifier: &str) -> bool {
    specifier.starts_with("node:") || nodejs_built_in_modules::BUILTINS.binary_search(&specifier).is_ok()
}

/// The package that a bare specifier names; `None` for a path, a URL, a builtin or a `#` import.
pub fn package_name(specifier: &str) -> Option<&str> {
    let segments = if specifier.starts_with('@') { 2 } else { 1 };
    let end = specifier.match_indices('/').nth(segments - 1).map_or(specifier.len(), |(at, _)| at);
    let name = &specifier[..end];
    let is_other = matches!(name, "" | "." | "..") || name.starts_with('#') || name.contains([':', '\\']);
    (!is_other && !is_builtin(specifier)).then_some(name)
}

fn has_exports(manifest: &Manifest) -> bool {
    let exports = &manifest.json["exports"];
    exports.is_string() || exports.is_object() || exports.is_array()
}

/// Whether the way from `folder` to `file` enters no node_modules.
fn is_beside(file: &Path, folder: &Path) -> bool {
    let mut entered = file.ancestors().take_while(|above| !folder.starts_with(above));
    !entered.any(|above| above.ends_with("node_modules"))
}

fn broken(cause: impl Into<String>, hint: impl Into<String>) -> Unresolved {
    Unresolved::Broken(Problem::new(cause).hint(hint))
}

fn no_such_file() -> Problem {
    problem!("there is no such file")
        .hint("correct the path, or build the file and list it under `files` in package.json")
}

fn explain(error: ResolveError) -> Unresolved {
    Unresolved::Broken(match error {
        ResolveError::NotFound(_) => no_such_file(),
        ResolveError::PackageImportNotDefined(..) => {
            problem!("package.json does not define it").hint("add it under `imports` in package.json")
        }
        ResolveError::Json(error) => {
            problem!("{} is invalid JSON: {}", error.path.display(), error.message).hint("correct that file")
        }
        other => problem!("{other}").hint("correct the package's package.json, or use another version"),
    })
}
