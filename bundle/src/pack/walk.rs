//! Walks a package, entering only the folders that may hold something to pack.
//!
//! It recurses by itself because each folder's rules are asked along with those of all above it.

use base::{Result, problem};

use super::package::Package;
use super::rules::{self, Ask, FolderRules, IGNORE_FILES, Rule};

const MAX_DEPTH: usize = 100;

/// A folder on the way from the package's root to the entry in hand.
struct Level<'a> {
    parent: Option<&'a Level<'a>>,
    /// The names from the root to here, in lower case.
    names: Vec<&'a str>,
    rules: FolderRules,
    /// Whether the folder was kept for itself, not just for something in it. Only then can its rules
    /// take back a file that the folders above drop.
    is_kept: bool,
}

/// The paths that a package's rules keep, without its bundled dependencies.
pub fn files(package: &Package, rules: FolderRules) -> Result<Vec<String>> {
    let mut walk = Walk { package, found: Vec::new() };
    let root = Level { parent: None, names: Vec::new(), rules, is_kept: true };
    walk.visit(&root, "", walk.entries("")?)?;
    Ok(walk.found)
}

struct Walk<'a> {
    package: &'a Package,
    found: Vec<String>,
}

impl Walk<'_> {
    fn entries(&self, folder: &str) -> Result<Vec<fs_err::DirEntry>> {
        Ok(fs_err::read_dir(self.package.dir.join(folder))?.collect::<Result<_, _>>()?)
    }

    /// `prefix` is the folder's path, empty or ending in a slash.
    fn visit(&mut self, level: &Level, prefix: &str, entries: Vec<fs_err::DirEntry>) -> Result<()> {
        for entry in entries {
            let (raw_name, kind) = (entry.file_name(), entry.file_type()?);
            let name = raw_name.to_string_lossy();
            let lower_name = name.to_lowercase();
            let keeps = |ask| level.keeps(&[&level.names[..], &[&lower_name]].concat(), ask);
            // npm packs no links, and no name with a star, which Windows could not unpack.
            let is_packable = (kind.is_file() || kind.is_dir()) && !name.contains('*');
            if !is_packable || !keeps(if kind.is_dir() { Ask::Contents } else { Ask::Name }) {
                continue;
            }
            if raw_name.to_str().is_none() {
                let problem = problem!("this name is not Unicode").in_file(entry.path());
                return Err(problem.hint("rename it, or leave it out of the package"));
            }
            if kind.is_file() {
                self.found.push(format!("{prefix}{name}"));
                continue;
            }
            if level.names.len() == MAX_DEPTH {
                let problem = problem!("folders nest deeper than the limit of {MAX_DEPTH}");
                return Err(problem.in_file(entry.path()).hint("leave this folder out of the package"));
            }
            let prefix = format!("{prefix}{name}/");
            let entries = self.entries(&prefix)?;
            let inner = Level {
                parent: Some(level),
                names: [&level.names[..], &[&lower_name]].concat(),
                rules: self.rules_in(&prefix, &entries)?,
                is_kept: keeps(Ask::Name) || keeps(Ask::Folder),
            };
            self.visit(&inner, &prefix, entries)?;
        }
        Ok(())
    }

    fn rules_in(&self, prefix: &str, entries: &[fs_err::DirEntry]) -> Result<FolderRules> {
        let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
        // Under the root of a workspace, npm reads no ignore file that lies beside a package.json.
        let is_member = self.package.has_workspaces() && has("package.json");
        let mut own = Vec::new();
        if IGNORE_FILES.into_iter().any(has) && !is_member {
            own = rules::from_ignore_file(&self.package.dir.join(prefix))?;
        }
        own.push(Rule::parse("/.git")?);
        for name in self.package.listed_files_in(prefix) {
            own.push(Rule::parse(&format!("!{name}"))?);
        }
        Ok(FolderRules { drop_clutter: true, own })
    }
}

impl Level<'_> {
    /// `path` holds the names from the package's root.
    fn keeps(&self, path: &[&str], ask: Ask) -> bool {
        let inherited = self.parent.is_none_or(|parent| parent.keeps(path, ask));
        let slashed = [&[""], &path[self.names.len()..], &[""]].concat();
        (inherited || self.is_kept) && self.rules.keep(&slashed, ask, inherited)
    }
}
