//! Giving a trial the packages that are installed or staged, without installing them again.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use base::{Result, files, platform};
use profiles::{Profile, View};

/// Fills the copy's node_modules as the view has it: with links, or with copies that plugins may write to.
/// Returns the folders whose node_modules the links lead into.
pub fn lend(view: &View, copy: &Profile, as_links: bool) -> Result<Vec<PathBuf>> {
    let modules = view.profile.modules();
    let mut changing: HashMap<_, BTreeSet<_>> = HashMap::new();
    for path in view.disk.mounts().flat_map(|(path, _)| path.ancestors()) {
        changing.entry(path.parent().unwrap_or(path)).or_default().extend(path.file_name());
    }
    Lender { view, copy, changing }.folder(&modules, &copy.modules(), as_links)?;

    let staged = view.disk.mounts().filter_map(|(logical, physical)| {
        let depth = logical.strip_prefix(&view.profile.dir).ok()?.iter().count();
        let stage = physical?.ancestors().nth(depth)?;
        logical.starts_with(&modules).then(|| stage.to_owned())
    });
    Ok(BTreeSet::from_iter(staged.chain([view.profile.dir.clone()])).into_iter().collect())
}

struct Lender<'a> {
    view: &'a View,
    copy: &'a Profile,
    /// For each folder with a change somewhere below it, the names in it that lead to one.
    changing: HashMap<&'a Path, BTreeSet<&'a OsStr>>,
}

impl Lender<'_> {
    /// A node_modules, or a scope in one.
    fn folder(&self, logical: &Path, to: &Path, as_links: bool) -> Result<()> {
        for name in self.names_in(logical) {
            fs_err::create_dir_all(to)?;
            let (logical, to) = (logical.join(&name), to.join(&name));
            match name.as_encoded_bytes() {
                [b'@', ..] => self.folder(&logical, &to, as_links)?,
                [b'.', ..] if name != ".bin" => {}
                _ => self.package(&logical, &to, as_links)?,
            }
        }
        Ok(())
    }

    fn package(&self, logical: &Path, to: &Path, as_links: bool) -> Result<()> {
        let Some(from) = self.view.disk.locate(logical) else { return Ok(()) };
        // A link to another of the profile's packages leads nowhere until that one has been committed.
        if let Ok(target) = std::fs::read_link(&from)
            && let Ok(inside) = target.strip_prefix(self.view.profile.modules())
        {
            return Ok(platform::link_folder(&self.copy.modules().join(inside), to)?);
        }
        if !from.is_dir() {
            return Ok(());
        }
        // Node looks for a package's own dependencies at its real path.
        let changes_within = self.changing.contains_key(logical);
        if from.is_symlink() || logical.ends_with(".bin") || (as_links && !changes_within) {
            let linked = platform::link_folder(&files::real(&from)?, to);
            // Some drives have no links. A copy does as well, unless the folder is the user's own.
            if linked.is_ok() || from.is_symlink() {
                return Ok(linked?);
            }
        }
        files::copy_folder(&from, to, &|name| name != "node_modules")?;
        self.folder(&logical.join("node_modules"), &to.join("node_modules"), false)
    }

    /// What is there now, and what the change brings.
    fn names_in(&self, logical: &Path) -> BTreeSet<OsString> {
        let present = self.view.disk.locate(logical).into_iter().flat_map(|folder| files::children(&folder));
        let present = present.filter_map(|path| Some(path.file_name()?.to_owned()));
        let coming = self.changing.get(logical).into_iter().flatten();
        present.chain(coming.map(OsString::from)).collect()
    }
}
