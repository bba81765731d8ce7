//! A package as its users will get it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::{Code, Result, files, problem};
use tempfile::NamedTempFile;

use super::package::{Package, inside, strings};
use super::rewrite::rewrite;
use super::{Monorepo, PackedFile, archive, file_name};
use crate::manifest::Manifest;

const MANIFEST: &str = "package.json";

pub struct Contents {
    /// What the author named: their folder, or a tarball.
    pub project: PathBuf,
    /// As published. Its folder is the one that is packed: the project, or its `publishConfig.directory`.
    pub manifest: Manifest,
    /// Sorted by path.
    pub files: Vec<PackedFile>,
    /// The folders of the `workspace:` dependencies that are installed with it, by the name that it uses.
    pub siblings: BTreeMap<String, PathBuf>,
    /// The files that come from outside that folder: a rewritten package.json, and a workspace's licence.
    elsewhere: BTreeMap<String, PathBuf>,
    _rewritten: Option<NamedTempFile>,
}

impl Contents {
    /// What `pnpm pack` would pack in a workspace of pnpm's, and what `npm pack` would elsewhere.
    pub fn of_project(project: &Path) -> Result<Self> {
        let own = Manifest::read(project)?;
        let monorepo = Monorepo::around(project)?;
        let written = match own.json["publishConfig"]["directory"].as_str() {
            Some(directory) => built_manifest(&own, directory)?,
            None => own,
        };
        let rewritten = rewrite(&written, monorepo.as_ref())?;
        let (mut elsewhere, mut temporary) = (BTreeMap::new(), None);
        if rewritten.json != written.json {
            let file = temporary.insert(NamedTempFile::new()?);
            fs_err::write(file.path(), format!("{:#}\n", rewritten.json))?;
            elsewhere.insert(MANIFEST.to_owned(), files::real(file.path())?);
        }
        let manifest = Manifest { file: written.file, json: rewritten.json };

        let package = Package::new(manifest.clone())?;
        let inherited = match &monorepo {
            // pnpm lets a package's own .npmignore stand alone.
            Some(monorepo) if monorepo.is_pnpms() && package.dir.join(".npmignore").exists() => Vec::new(),
            Some(monorepo) => monorepo.ignores_above(&package.dir)?,
            None => Vec::new(),
        };
        let mut paths = super::paths(&package, inherited)?;
        // npm would put the last tarball inside this one, and no two would be the same.
        let tarball = file_name(manifest.name().unwrap_or_default(), manifest.release().unwrap_or_default());
        paths.retain(|path| *path != tarball);
        if let Some(monorepo) = monorepo.filter(|it| it.is_pnpms() && it.root != package.dir)
            && !paths.iter().any(|path| is_licence(path))
        {
            for file in files::children(&monorepo.root)
                .into_iter()
                .filter(|file| file.is_file() && !file.is_symlink())
            {
                let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                if is_licence(&name) {
                    paths.push(name.clone());
                    elsewhere.insert(name, file);
                }
            }
            paths.sort();
        }

        let mut programs = package.bins;
        programs.extend(strings(&manifest.json["publishConfig"]["executableFiles"]).map(inside));
        let (project, siblings) = (project.to_owned(), rewritten.siblings);
        let mut contents =
            Self { project, manifest, files: Vec::new(), siblings, elsewhere, _rewritten: temporary };
        let describe = |path: String| PackedFile::read(&contents.source(&path), path, &programs);
        contents.files = paths.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(contents)
    }

    /// What a tarball that was unpacked into `dir` holds: every file, as it is.
    pub fn of_unpacked(dir: &Path, tarball: &Path) -> Result<Self> {
        let manifest = Manifest::read(dir)?;
        let (files, siblings, elsewhere) = (super::every_file(dir)?, BTreeMap::new(), BTreeMap::new());
        Ok(Self { project: tarball.to_owned(), manifest, files, siblings, elsewhere, _rewritten: None })
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    /// Where the content of a packed file is now.
    pub fn source(&self, path: &str) -> PathBuf {
        self.elsewhere.get(path).cloned().unwrap_or_else(|| self.manifest.dir().join(path))
    }

    pub fn tarball(&self) -> Result<Vec<u8>> {
        archive::write(self.manifest.dir(), &self.files, &|path| self.source(path))
    }
}

fn built_manifest(own: &Manifest, directory: &str) -> Result<Manifest> {
    let dir = files::clean(own.dir().join(directory));
    if !dir.join(MANIFEST).exists() {
        let problem = problem!("`publishConfig.directory` is {directory}, which holds no package.json");
        let hint =
            own.build_command().map_or("build it first".to_owned(), |build| format!("run `{build}` first"));
        return Err(problem.code(Code::InvalidFile).in_file(&own.file).hint(hint));
    }
    Manifest::read(&dir)
}

fn is_licence(path: &str) -> bool {
    let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    ["license", "licence", "copying"].contains(&stem.to_lowercase().as_str())
}
