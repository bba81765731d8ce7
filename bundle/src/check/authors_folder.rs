//! Words a fault for the package's author, where the user is that author: with the paths of their own
//! folder, and the step that they can take there.

use std::path::{Path, PathBuf};

use base::Problem;

use super::Checker;
use super::files::rebase;
use crate::manifest::Manifest;

impl Checker {
    /// Says that the package at `installed` is a link to, or a copy of, a folder of the user's.
    pub fn comes_from(&mut self, installed: &Path, folder: &Path) {
        let real = self.modules.disk.folder(installed);
        for dir in real.into_iter().chain([installed.to_owned()]) {
            self.authors_folders.push((dir, folder.to_owned()));
        }
    }

    /// A path in an installed package as its author knows it, with their folder.
    fn at_authors(&self, path: &Path) -> Option<(PathBuf, &Path)> {
        let is_own = |installed: &Path| {
            path.strip_prefix(installed).is_ok_and(|rest| rest.iter().all(|name| name != "node_modules"))
        };
        let (installed, folder) = self.authors_folders.iter().find(|(installed, _)| is_own(installed))?;
        Some((rebase(path, installed, folder)?, folder))
    }

    pub(super) fn authors_path(&self, path: &Path) -> Option<PathBuf> {
        self.at_authors(path).map(|(path, _)| path)
    }

    /// Gives the author their own way out of the problem that their package lacks `file`.
    pub(super) fn lacks_file(&self, problem: Problem, file: &Path) -> Problem {
        let Some((file, folder)) = self.at_authors(&base::files::clean(file)) else {
            return problem;
        };
        // A tarball has no build to run.
        if !folder.is_dir() {
            return problem.hint("build it, list it under `files`, and pack again");
        }
        let shown = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy().replace('\\', "/");
        let build = Manifest::read(folder).ok().and_then(|manifest| manifest.build_command());
        problem.hint(match build {
            _ if file.is_file() => {
                format!("list it under `files` in package.json; {shown} exists, but is not packed")
            }
            Some(build) => format!("run `{build}` in {}, or correct the path", folder.display()),
            None => format!("build it or correct the path; {} does not exist", file.display()),
        })
    }
}

/// The problem that a package's code loads what the package has only as a devDependency.
pub fn only_for_development(package: &str) -> Problem {
    Problem::new(format!("{package} is only a devDependency, which an install leaves out"))
        .hint("move it to `dependencies`, or have the build bundle it")
}
