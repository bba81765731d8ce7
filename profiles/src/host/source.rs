//! A host that the user builds from source. Its folder in the store is links to the checkout's
//! packages, so that everything else can treat it like any host.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use base::{Result, platform, problem};
use bundle::manifest::Manifest;
use resolver::Version;

use super::{DSH, Host, HostPin, Hosts};

impl Hosts<'_> {
    pub(super) fn link_source(&self, pin: &HostPin, checkout: &Path) -> Result<Host> {
        let (entry, manifest) = entry_package(checkout)?;
        let version = manifest.version().and_then(|version| Version::parse(version).ok());
        let version = version
            .ok_or_else(|| problem!("dsh has no version here").in_file(&manifest.file).hint("give it one"))?;

        let mut packages = BTreeMap::from([(DSH.to_owned(), entry.clone())]);
        let mut pending = VecDeque::from([entry]);
        while let Some(folder) = pending.pop_front() {
            let manifest = Manifest::read(&folder)?;
            for (name, _) in ["dependencies", "optionalDependencies", "peerDependencies"]
                .iter()
                .flat_map(|field| manifest.dependencies(field))
            {
                let found = || {
                    folder
                        .ancestors()
                        .find_map(|above| above.join("node_modules").join(name).canonicalize().ok())
                };
                if let Some(found) =
                    (resolver::is_valid_name(name) && !packages.contains_key(name)).then(found).flatten()
                {
                    packages.insert(name.to_owned(), found.clone());
                    pending.push_back(found);
                }
            }
        }
        // Installing again in the checkout may move its packages, and change no manifest.
        let dir = self.folder(pin, &format!("{} {packages:?}", manifest.json));
        if let Some(host) = Host::open(dir.clone()) {
            return Ok(host);
        }
        let scratch = self.context.store.scratch_folder()?;
        let modules = scratch.path().join("node_modules");
        for (name, folder) in &packages {
            let link = modules.join(name);
            fs_err::create_dir_all(link.parent().unwrap_or(&modules))?;
            platform::link_folder(folder, &link)?;
        }
        self.publish(&modules, dir, pin, version, packages.into_keys())
    }
}

/// The package itself, the monorepo that has it, or a project that has installed it.
pub(super) fn entry_package(checkout: &Path) -> Result<(PathBuf, Manifest)> {
    let places = [checkout.to_owned(), checkout.join("apps/cli"), checkout.join("node_modules").join(DSH)];
    let read = |place: PathBuf| place.canonicalize().ok().zip(Manifest::read(&place).ok());
    let found = places.into_iter().filter_map(read).find(|(_, manifest)| manifest.name() == Some(DSH));
    match found {
        None => Err(problem!("{} does not hold {DSH}", checkout.display())
            .hint("name the top folder of a dsh checkout")),
        Some((entry, _)) if !entry.join("lib/bin.js").exists() => {
            Err(problem!("{} has no lib/bin.js", entry.display())
                .hint("install and build the checkout first"))
        }
        Some(found) => Ok(found),
    }
}
