//! A dsh that the user builds from source.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use base::{Result, files, problem};
use bundle::manifest::Manifest;
use resolver::Version;

use super::pin::DSH;

pub struct Checkout {
    pub manifest: Manifest,
    pub version: Version,
    /// The folder of dsh and of each package that it needs, by name.
    pub packages: BTreeMap<String, PathBuf>,
}

impl Checkout {
    pub fn read(dir: &Path) -> Result<Self> {
        let (entry, manifest) = entry_package(dir)?;
        let Some(Ok(version)) = manifest.version().map(Version::parse) else {
            return Err(problem!("dsh has no version here").in_file(&manifest.file).hint("give it one"));
        };
        let mut packages = BTreeMap::from([(DSH.to_owned(), entry.clone())]);
        let mut pending = VecDeque::from([entry]);
        while let Some(folder) = pending.pop_front() {
            let manifest = Manifest::read(&folder)?;
            let fields = ["dependencies", "optionalDependencies", "peerDependencies"];
            for (name, _) in fields.iter().flat_map(|field| manifest.dependencies(field)) {
                let look_in = |above: &Path| files::real(above.join("node_modules").join(name)).ok();
                if resolver::is_valid_name(name)
                    && !packages.contains_key(name)
                    && let Some(found) = folder.ancestors().find_map(look_in)
                {
                    packages.insert(name.to_owned(), found.clone());
                    pending.push_back(found);
                }
            }
        }
        Ok(Self { manifest, version, packages })
    }
}

/// The package itself, the monorepo that has it, or a project that has installed it.
fn entry_package(checkout: &Path) -> Result<(PathBuf, Manifest)> {
    let places = [checkout.to_owned(), checkout.join("apps/cli"), checkout.join("node_modules").join(DSH)];
    let read = |place: PathBuf| files::real(&place).ok().zip(Manifest::read(&place).ok());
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
