//! A profile's name and its places on the disk.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use base::{Code, Problem, Remedy, Result, files, platform, problem, text};
use installer::{Context, recorded_tarball};
use store::Integrity;

use crate::names::{IN_PROJECT, MANIFEST};

#[derive(Clone)]
pub struct Profile {
    pub context: Context,
    /// One word. For a profile outside the home, it is made from the folder's path.
    pub name: String,
    pub dir: PathBuf,
    /// Set for a throwaway copy: the folder of the profile that it imitates.
    pub original: Option<PathBuf>,
}

impl Profile {
    pub fn new(context: &Context, name: &str) -> Result<Self> {
        if !platform::is_file_name(name) || name.contains('\\') || name.eq_ignore_ascii_case("node_modules") {
            let invalid = problem!("`{name}` cannot be a profile's name").code(Code::InvalidArgument);
            return Err(invalid.hint("use a plain folder name, such as web"));
        }
        let dir = context.home.join("profiles").join(name);
        let linked = std::fs::read_link(&dir).ok().filter(|target| name_outside_home(target) == name);
        Ok(Self {
            context: context.clone(),
            name: name.to_owned(),
            dir: linked.unwrap_or(dir),
            original: None,
        })
    }

    /// The profile whose folder is at an absolute path.
    pub fn at(context: &Context, dir: &Path) -> Self {
        let is_in_home = dir.parent().is_some_and(|all| real(all) == real(&context.home.join("profiles")));
        let name = dir.file_name().unwrap_or_default().to_string_lossy();
        match Self::new(context, &name) {
            Ok(profile) if is_in_home => profile,
            _ => Self {
                context: context.clone(),
                name: name_outside_home(dir),
                dir: dir.into(),
                original: None,
            },
        }
    }

    pub fn is_in_home(&self) -> bool {
        self.dir == self.place_in_home()
    }

    fn place_in_home(&self) -> PathBuf {
        self.context.home.join("profiles").join(&self.name)
    }

    /// Links a profile outside the home into it. Plugins that install others look for it there, and
    /// so does a prune of the store.
    pub fn register(&self) -> Result<()> {
        let link = self.place_in_home();
        if !files::is_taken(&link) {
            fs_err::create_dir_all(self.context.home.join("profiles"))?;
            // Another command may have just made it.
            platform::link_folder(&self.dir, &link)
                .or_else(|error| if link.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(())
    }

    /// Its name without what depends on this machine, for the files that are shared.
    pub fn title(&self) -> String {
        if self.is_in_home() { self.name.clone() } else { title_of(&self.dir) }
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
        if !self.is_in_home() {
            let missing = problem!("there is no profile in {self}").code(Code::NoSuchProfile);
            return missing.remedy(Remedy::CreateProfile);
        }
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

    /// How package.json names a local package. A project's paths must hold in every clone.
    pub fn path_to(&self, path: &Path) -> String {
        let relative = if self.is_in_home() {
            path.strip_prefix(self.origin()).ok().map(Path::to_owned)
        } else {
            pathdiff::diff_paths(path, self.origin())
        };
        files::slashed(relative.as_deref().filter(|relative| *relative != "").unwrap_or(path))
    }

    /// The folder that its relative paths start from and whose .npmrc applies.
    pub fn origin(&self) -> &Path {
        self.original.as_deref().unwrap_or(&self.dir)
    }
}

/// As a user would name it: by its name, or by its path.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_in_home() {
            return f.write_str(&self.name);
        }
        let here = files::absolute(".").unwrap_or_default();
        let below = self.dir.strip_prefix(here).ok().filter(|path| path.components().count() > 1);
        below.unwrap_or(&self.dir).display().fmt(f)
    }
}

/// The digest keeps apart two projects of one name, and two worktrees of one project.
fn name_outside_home(dir: &Path) -> String {
    let real = real(dir);
    format!("{}-{}", title_of(&real), &base::sha256(real.as_os_str().as_encoded_bytes())[..12])
}

/// The name of the project's folder, or else of the profile's, in letters that npm takes.
fn title_of(dir: &Path) -> String {
    let named = if dir.ends_with(IN_PROJECT) { dir.ancestors().nth(2).unwrap_or(dir) } else { dir };
    let name = named.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "project".to_owned() } else { format!("{:.40}", words.join("-")) }
}

/// A path with the links followed, as far as it exists.
fn real(path: &Path) -> PathBuf {
    match (files::real(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}
