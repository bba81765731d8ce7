//! Turning the packages that a profile names by path into tarballs inside it.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use base::files::{self, slashed};
use base::{Code, Problem, Result, problem};
use bundle::manifest::Manifest;
use bundle::pack;
use profiles::names::is_inside;
use profiles::{Lock, Profile, Snapshot};
use resolver::{Graph, Source};
use store::Integrity;
use walkdir::WalkDir;

use super::local::{Local, Slot};

/// Returns the secrets that are in those packages.
pub fn vendor(files: &mut Snapshot, profile: &Profile) -> Result<Vec<Problem>> {
    let graph = Lock::graph_of(files)?;
    let mut pending = VecDeque::from(Local::all(files)?);
    // Only the lockfile knows where a `workspace:` spec leads.
    let members = graph.roots.iter().filter(|(_, edge)| edge.spec.starts_with("workspace:"));
    pending.extend(members.filter_map(|(alias, _)| {
        Local::of(Slot::Dependency(alias.clone()), &graph.root(alias)?.reference())
    }));

    let (mut names, mut found) = (HashMap::<PathBuf, String>::new(), Vec::new());
    while let Some(Local { slot, path, is_link }) = pending.pop_front() {
        let source = profile.local_path(&path);
        if !names.contains_key(&source) {
            let packed = Packed::of(&source, &graph, profile)?;
            if is_link {
                profile
                    .context
                    .reporter
                    .note(&format!("the export holds the linked folder {path} as it is now"));
            }
            let own = source.strip_prefix(&profile.dir).map(slashed).ok();
            let mut name = own
                .filter(|own| is_inside(own) && own.ends_with(".tgz"))
                .unwrap_or(format!("vendor/{}", packed.file_name));
            if names.values().any(|taken| *taken == name) {
                name = format!("vendor/{}-{}", names.len(), packed.file_name);
            }
            files.set(&name, packed.tarball);
            names.insert(source.clone(), name);
            pending.extend(packed.needs);
            found.extend(packed.secrets);
        }
        slot.set(files, &format!("file:{}", names[&source]))?;
    }
    Ok(found)
}

struct Packed {
    file_name: String,
    tarball: Vec<u8>,
    /// The folders that it depends on in turn, which only an override can lead elsewhere.
    needs: Vec<Local>,
    secrets: Vec<Problem>,
}

impl Packed {
    fn of(source: &Path, graph: &Graph, profile: &Profile) -> Result<Self> {
        if source.is_dir() {
            let mut packed = Self::of_folder(source, source, None, profile)?;
            let manifest = Manifest::read(source)?;
            let listed =
                ["dependencies", "optionalDependencies"].map(|field| manifest.json[field].as_object());
            let needs = listed.into_iter().flatten().flatten().filter_map(|(name, spec)| {
                let local =
                    Local::of(Slot::Override(format!("{}>{name}", manifest.name()?)), spec.as_str()?)?;
                Some(Local { path: slashed(&files::resolve(source, &local.path)), ..local })
            });
            packed.needs = needs.collect();
            return Ok(packed);
        }
        // The store still has what a path that is gone once held.
        let store = &profile.context.store;
        let stored = graph.packages.values().find_map(|package| match &package.source {
            Source::File(path) if profile.local_path(path) == source => {
                Integrity::parse(package.integrity.as_ref()?).ok()
            }
            _ => None,
        });
        let tarball = match stored.filter(|stored| store.has_tarball(stored)) {
            Some(stored) => store.tarball_path(&stored),
            None if source.exists() => source.to_owned(),
            None => {
                return Err(problem!("{} does not exist", source.display())
                    .code(Code::NotFound)
                    .hint("restore it, or remove that dependency"));
            }
        };
        let scratch = store.scratch_folder()?;
        let dir = scratch.path().join("package");
        store::unpack(&tarball, &dir)?;
        Self::of_folder(&dir, source, Some(&tarball), profile)
    }

    /// `shown` is the path that the user knows. The `original` tarball is kept if it can be.
    fn of_folder(dir: &Path, shown: &Path, original: Option<&Path>, profile: &Profile) -> Result<Self> {
        let manifest = Manifest::read(dir)?;
        let mut listed = if original.is_some() { every_file(dir) } else { pack::list(dir)? };
        let private: Vec<_> = listed.extract_if(.., |file| is_private(&file.path)).collect();
        for file in &private {
            profile
                .context
                .reporter
                .note(&format!("the export does not hold {}", shown.join(&file.path).display()));
        }
        let original = if private.is_empty() { original.map(fs_err::read).transpose()? } else { None };
        // The store has a folder's files as a plain tar, which other installers do not take.
        let tarball = match original.filter(|bytes| bytes.starts_with(&[0x1f, 0x8b])) {
            Some(original) => original,
            None => pack::tarball(dir, &listed)?,
        };

        let paths: Vec<_> = listed.into_iter().map(|file| file.path).collect();
        let mut secrets: Vec<_> =
            bundle::check::credentials(dir, &paths).into_iter().map(|finding| finding.problem).collect();
        for problem in &mut secrets {
            problem.file =
                problem.file.as_ref().and_then(|file| Some(shown.join(file.strip_prefix(dir).ok()?)));
        }
        let version = manifest.json["version"].as_str().unwrap_or("0.0.0");
        let file_name = pack::file_name(manifest.name().unwrap_or("package"), version);
        Ok(Self { file_name, tarball, needs: Vec::new(), secrets })
    }
}

fn is_private(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|name| [".npmrc", ".env"].contains(&name) || name.starts_with(".env."))
}

/// Of an unpacked tarball, which its own `files` and ignore rules have already had their say in.
fn every_file(dir: &Path) -> Vec<pack::PackedFile> {
    let describe = |entry: walkdir::DirEntry| {
        let about = entry.metadata().ok().filter(|about| about.is_file())?;
        let path = slashed(entry.path().strip_prefix(dir).ok()?);
        Some(pack::PackedFile { path, size: about.len(), executable: base::platform::is_executable(&about) })
    };
    WalkDir::new(dir).sort_by_file_name().into_iter().flatten().filter_map(describe).collect()
}
