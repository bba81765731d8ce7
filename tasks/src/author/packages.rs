//! The packages that a path stands for, and copies of them that a throwaway profile can install.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::{Result, files};
use bundle::manifest::Manifest;
use bundle::pack::{Contents, Monorepo};
use profiles::names::MANIFEST;

/// At the root of a workspace, the folder of each bundle in it. Any other path stands for itself.
pub fn projects(path: &Path) -> Result<Vec<PathBuf>> {
    let monorepo = if path.is_dir() { Monorepo::around(path)? } else { None };
    let mut bundles = Vec::new();
    if let Some(monorepo) = monorepo
        && monorepo.root == files::real(path)?
    {
        let members = monorepo.members().iter().filter(|member| member.is_bundle());
        bundles.extend(
            members
                .filter_map(|it| Some(files::clean(path.join(it.dir().strip_prefix(&monorepo.root).ok()?)))),
        );
    }
    Ok(if bundles.is_empty() { vec![path.to_owned()] } else { bundles })
}

/// What users get of a folder or a tarball. A tarball is unpacked into `scratch`.
pub fn contents(path: &Path, scratch: &Path) -> Result<Contents> {
    if !path.is_file() {
        return Contents::of_project(path);
    }
    let unpacked = scratch.join("package");
    store::unpack(path, &unpacked)
        .map_err(|problem| problem.in_file(path).hint("name a package's folder, or its tarball"))?;
    Contents::of_unpacked(&unpacked, path)
}

/// A spec that installs a folder or a tarball as it would be published. Copies go into `scratch`.
pub fn published_spec(project: &Path, scratch: &Path) -> Result<String> {
    if project.is_file() {
        return Ok(format!("file:{}", project.display()));
    }
    let projects = with_siblings(project)?;
    if projects.len() > 1 {
        return Ok(format!("link:{}", copy_as_published(&projects, scratch)?.display()));
    }
    let tarball = scratch.join("package.tgz");
    files::write_cache(&tarball, &Contents::of_project(project)?.tarball()?)?;
    Ok(format!("file:{}", tarball.display()))
}

/// The project and the packages of its workspace that it needs at any depth, the project first.
pub fn with_siblings(project: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut next) = (vec![files::real(project)?], 0);
    while let Some(folder) = found.get(next) {
        let monorepo = Monorepo::around(folder)?;
        for sibling in
            bundle::pack::rewrite(&Manifest::read(folder)?, monorepo.as_ref())?.siblings.into_values()
        {
            let sibling = files::real(sibling)?;
            if !found.contains(&sibling) {
                found.push(sibling);
            }
        }
        next += 1;
    }
    Ok(found)
}

/// Writes each project as it would be published into a folder in `scratch`, and returns the first one's.
/// The copies depend on each other, and not on a registry that may not have them yet.
fn copy_as_published(projects: &[PathBuf], scratch: &Path) -> Result<PathBuf> {
    let name = |(project, number): (&PathBuf, usize)| {
        format!("{number}-{}", project.file_name().unwrap_or_default().display())
    };
    let folders: BTreeMap<_, _> = projects.iter().zip(projects.iter().zip(0..).map(name)).collect();
    for (project, folder) in &folders {
        let (contents, copy) = (Contents::of_project(project)?, scratch.join(folder));
        for path in contents.paths() {
            fs_err::create_dir_all(copy.join(&path).parent().unwrap_or(&copy))?;
            fs_err::copy(contents.source(&path), copy.join(&path))?;
        }
        let mut manifest = contents.manifest.json;
        for (name, sibling) in &contents.siblings {
            if let Some(folder) = folders.get(&files::real(sibling)?)
                && manifest["dependencies"][name].is_string()
            {
                manifest["dependencies"][name] = format!("workspace:../{folder}").into();
            }
        }
        files::write_cache(&copy.join(MANIFEST), manifest.to_string().as_bytes())?;
    }
    Ok(scratch.join(&folders[&projects[0]]))
}
