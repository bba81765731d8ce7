//! The workspace of pnpm, npm, yarn or bun that a package is developed in.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use base::{Result, files, text};
use layers::yaml;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::package::{inside, slashed, strings};
use super::pattern::{self, Glob};
use super::rules::{self, Rule};
use crate::manifest::Manifest;

const PNPM_FILE: &str = "pnpm-workspace.yaml";

pub struct Monorepo {
    /// With no link in it.
    pub root: PathBuf,
    /// The file that defines it.
    pub file: PathBuf,
    /// The map that holds `packages`, `catalog` and `catalogs`.
    settings: Value,
    /// Each pattern, with whether it takes folders in or leaves them out.
    patterns: Vec<(bool, Vec<Glob>)>,
    members: OnceCell<Vec<Manifest>>,
}

impl Monorepo {
    /// The nearest one that has `dir` as its root or as a member.
    pub fn around(dir: &Path) -> Result<Option<Self>> {
        let dir = files::real(dir)?;
        for root in dir.ancestors() {
            if let Some(found) = Self::of_pnpm(root)?.or_else(|| Self::of_npm(root))
                && (root == dir || found.holds(&dir))
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn of_pnpm(root: &Path) -> Result<Option<Self>> {
        let file = root.join(PNPM_FILE);
        let Some(bytes) = files::read_optional(&file)? else { return Ok(None) };
        let settings = yaml::parse(&text::decode(&bytes, &file)?, &file)?;
        Ok(Some(Self::new(root, file, serde_json::to_value(settings).unwrap_or_default())))
    }

    /// The one that the package.json in `root` defines, which is the only kind that npm knows.
    pub(super) fn of_npm(root: &Path) -> Option<Self> {
        let Manifest { file, mut json } = Manifest::read(root).ok()?;
        let settings = match json.get_mut("workspaces")?.take() {
            packages @ Value::Array(_) => {
                json["packages"] = packages;
                json
            }
            settings => settings,
        };
        Some(Self::new(root, file, settings))
    }

    fn new(root: &Path, file: PathBuf, settings: Value) -> Self {
        let parse = |entry: &str| {
            let globs = pattern::parse(&inside(entry.trim_start_matches('!'))).unwrap_or_default();
            (!entry.starts_with('!'), globs)
        };
        let mut patterns: Vec<_> = strings(&settings["packages"]).map(parse).collect();
        // In npm the last pattern that matches decides; in pnpm a `!` always does.
        if file.ends_with(PNPM_FILE) {
            patterns.sort_by_key(|(takes, _)| !takes);
        }
        Self { root: root.to_owned(), file, settings, patterns, members: OnceCell::new() }
    }

    pub fn is_pnpms(&self) -> bool {
        self.file.ends_with(PNPM_FILE)
    }

    /// The packages in it, by path. The root's own comes first, if it has one.
    pub fn members(&self) -> &[Manifest] {
        self.members.get_or_init(|| {
            let may_lead_to_one = |entry: &DirEntry| {
                let path = self.lower_path(entry.path());
                let names: Vec<_> = path.split('/').collect();
                let mut globs = self.patterns.iter().filter(|(takes, _)| *takes).flat_map(|(_, globs)| globs);
                entry.file_type().is_dir()
                    && entry.file_name() != "node_modules"
                    && entry.file_name() != ".git"
                    && globs.any(|glob| glob.reaches_into(&names))
            };
            let walk = WalkDir::new(&self.root).sort_by_file_name().min_depth(1).into_iter();
            let folders = walk.filter_entry(may_lead_to_one).flatten().map(DirEntry::into_path);
            let folders = [self.root.clone()].into_iter().chain(folders.filter(|folder| self.holds(folder)));
            folders.filter_map(|folder| Manifest::read(&folder).ok()).collect()
        })
    }

    /// The spec that a catalog has for a package. The unnamed catalog is also called `default`.
    pub(super) fn catalog_entry(&self, catalog: &str, package: &str) -> Option<&str> {
        let named = |name: &str| self.settings["catalogs"][name][package].as_str();
        match catalog {
            "" | "default" => {
                let unnamed = &self.settings["catalog"];
                unnamed[package].as_str().or(unnamed["entries"][package].as_str()).or(named("default"))
            }
            name => named(name),
        }
    }

    pub(super) fn holds(&self, dir: &Path) -> bool {
        let path = self.lower_path(dir) + "/";
        let names: Vec<_> = path.split('/').collect();
        let deciding = self.patterns.iter().rfind(|(_, globs)| globs.iter().any(|glob| glob.matches(&names)));
        deciding.is_some_and(|(takes, _)| *takes)
    }

    /// The rules of the ignore files from the root down to the folder above `dir`.
    pub(super) fn ignores_above(&self, dir: &Path) -> Result<Vec<Rule>> {
        let above: Vec<_> =
            dir.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root)).collect();
        let mut rules = Vec::new();
        for folder in above.into_iter().rev() {
            rules.extend(rules::from_ignore_file(folder)?);
        }
        Ok(rules)
    }

    fn lower_path(&self, dir: &Path) -> String {
        slashed(dir.strip_prefix(&self.root).unwrap_or(dir)).to_lowercase()
    }
}
