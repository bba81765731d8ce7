//! A profile's name and its places on the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::{Code, Problem, Remedy, Result, files, problem, text};
use installer::{Context, recorded_tarball};
use store::Integrity;

use crate::names::MANIFEST;

#[derive(Clone)]
pub struct Profile {
    pub context: Context,
    pub name: String,
    pub dir: PathBuf,
    /// Set for a throwaway copy: the folder of the profile that it imitates.
    pub original: Option<PathBuf>,
}

impl Profile {
    pub fn new(context: &Context, name: &str) -> Result<Self> {
        if ["", ".", "..", "node_modules"].contains(&name)
            || name.contains(['/', '\\'])
            || (cfg!(windows) && name.contains(':'))
        {
            let invalid = problem!("`{name}` cannot be a profile's name").code(Code::InvalidArgument);
            return Err(invalid.hint("use a plain folder name, such as web"));
        }
        let dir = context.home.join("profiles").join(name);
        Ok(Self { context: context.clone(), name: name.to_owned(), dir, original: None })
    }

    pub fn all(context: &Context) -> Vec<Self> {
        let folders = files::children(&context.home.join("profiles"));
        let profiles =
            folders.iter().filter_map(|folder| Self::new(context, folder.file_name()?.to_str()?).ok());
        profiles.filter(Self::exists).collect()
    }

    pub fn exists(&self) -> bool {
        self.dir.join(MANIFEST).exists()
    }

    pub fn modules(&self) -> PathBuf {
        self.dir.join("node_modules")
    }

    pub fn missing(&self) -> Problem {
        let others = Self::all(&self.context);
        let names = others.iter().map(|other| other.name.as_str()).chain(["web", "headless"]);
        let missing = problem!("there is no profile named {}", self.name).code(Code::NoSuchProfile);
        match text::closest(&self.name, names) {
            Some(meant) if meant != self.name => missing.hint(format!("did you mean {meant}?")),
            _ => missing.in_profile(&self.name).remedy(Remedy::CreateProfile),
        }
    }

    /// This profile's entry in one of dshpin's folders in the home.
    pub fn private(&self, kind: &str) -> PathBuf {
        self.context.private().join(kind).join(&self.name)
    }

    /// The tarballs that an import gave for git commits, by record name.
    pub fn packed_commits(&self) -> BTreeMap<String, Integrity> {
        let read =
            |record: &PathBuf| Some((record.file_name()?.to_str()?.to_owned(), recorded_tarball(record)?));
        files::children(&self.private("imported")).iter().filter_map(read).collect()
    }

    pub fn is_running(&self) -> bool {
        store::FileLock::is_held(&self.private("running"))
    }

    /// Where a `link:` or `file:` path leads.
    pub fn local_path(&self, path: &str) -> PathBuf {
        files::resolve(self.origin(), path)
    }

    /// The folder that its relative paths start from and whose .npmrc applies.
    pub fn origin(&self) -> &Path {
        self.original.as_deref().unwrap_or(&self.dir)
    }
}
