//! What a package.json says about packing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::{Result, files, problem};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::rules::{self, FolderRules, Rule};
use crate::manifest::Manifest;

/// These outrank `files` and the ignore files. Only `browser`, `main` and `bin` outrank them.
const FIXED_RULES: [&str; 4] = [
    "!/package.json",
    "!/{readme,copying,license,licence}{,.*[^~$]}",
    "/{.git,node_modules,package-lock.json,yarn.lock,pnpm-lock.yaml,bun.lockb}",
    ".npmrc",
];

pub struct Package {
    /// With no link in it.
    pub dir: PathBuf,
    pub json: Value,
    /// The paths of its commands.
    pub bins: BTreeSet<String>,
    /// The entries of `files`, if it has that field.
    listed: Option<Vec<Listed>>,
}

/// An entry of `files`. Its meaning depends on what it names on the disk.
enum Listed {
    File(String),
    Folder(String),
    Pattern(String),
}

impl Package {
    pub fn read(dir: &Path) -> Result<Self> {
        Self::new(Manifest::read(dir)?)
    }

    pub fn new(manifest: Manifest) -> Result<Self> {
        let dir = files::real(manifest.dir())?;
        let Manifest { file, json } = manifest;
        let listed = match &json["files"] {
            Value::Null => None,
            Value::Array(entries) if entries.iter().all(Value::is_string) => {
                Some(strings(&json["files"]).filter_map(|entry| Listed::new(&dir, entry)).collect())
            }
            _ => {
                let problem = problem!("`files` is not a list of strings").in_file(file);
                return Err(problem.hint(r#"write it as in "files": ["lib", "cordis.patch.yml"]"#));
            }
        };
        Ok(Self { bins: bins(&dir, &json), dir, json, listed })
    }

    /// The rules at the root of a package that its author works in, after the `inherited` ones.
    pub fn rules(&self, mut inherited: Vec<Rule>) -> Result<FolderRules> {
        if self.listed.is_none() {
            inherited.extend(rules::from_ignore_file(&self.dir)?);
        }
        inherited.extend(self.manifest_rules()?);
        Ok(FolderRules { drop_clutter: true, own: inherited })
    }

    /// The rules at the root of an installed package, which has been through packing once.
    pub fn installed_rules(&self) -> Result<FolderRules> {
        Ok(FolderRules { drop_clutter: false, own: self.manifest_rules()? })
    }

    fn manifest_rules(&self) -> Result<Vec<Rule>> {
        let mut lines = Vec::from_iter(self.listed.is_some().then(|| "*".to_owned()));
        let mut named_files = Vec::new();
        for entry in self.listed.iter().flatten() {
            match entry {
                Listed::File(path) => named_files.push(format!("!{path}")),
                Listed::Folder(path) => lines.extend([format!("!{path}"), format!("!{path}/**")]),
                Listed::Pattern(pattern) => lines.push(format!("!{pattern}")),
            }
        }
        // A file named outright outranks every pattern, and the first mention of it decides.
        lines.extend(named_files.into_iter().rev());
        lines.extend(FIXED_RULES.map(String::from));
        let entry_points = ["browser", "main"].into_iter().filter_map(|field| self.json[field].as_str());
        let required = entry_points.chain(self.bins.iter().map(String::as_str));
        lines.extend(required.filter(|path| !path.is_empty()).map(|path| format!("!/{path}")));
        let rules: Result<_> = lines.iter().map(|line| Rule::parse(line)).collect();
        rules.map_err(|problem| problem.in_file(self.dir.join("package.json")))
    }

    /// The files that `files` names in a folder, which outrank that folder's ignore file. npm grants
    /// this only one level below the root.
    pub fn listed_files_in<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let is_top_level = prefix.matches('/').count() == 1;
        self.listed.iter().flatten().filter_map(move |entry| match entry {
            Listed::File(path) if is_top_level => {
                path.trim_start_matches('/').strip_prefix(prefix).filter(|name| !name.contains('/'))
            }
            _ => None,
        })
    }

    pub fn has_workspaces(&self) -> bool {
        let workspaces = &self.json["workspaces"];
        strings(workspaces.get("packages").unwrap_or(workspaces)).next().is_some()
    }
}

impl Listed {
    /// `None` for a link, which is never packed.
    fn new(dir: &Path, entry: &str) -> Option<Self> {
        let mut entry = entry.strip_prefix("./").map_or(entry.to_owned(), |rest| format!("/{rest}"));
        if entry.ends_with("/*") {
            entry.push('*');
        }
        let path = entry.trim_start_matches('!').replace('\\', "/");
        match std::fs::symlink_metadata(dir.join(path.trim_start_matches('/'))) {
            Ok(found) if found.is_file() => Some(Self::File(entry)),
            Ok(found) => found.is_dir().then_some(Self::Folder(entry)),
            Err(_) => Some(Self::Pattern(entry)),
        }
    }
}

/// The strings in a JSON list.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A relative path with forward slashes.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// A path from a manifest, cleaned so that it stays inside the package.
pub fn inside(path: &str) -> String {
    let rooted = files::clean(format!("/{}", path.replace(['\\', ':'], "/").trim_start_matches('/')));
    slashed(rooted.strip_prefix("/").unwrap_or(&rooted))
}

fn bins(dir: &Path, json: &Value) -> BTreeSet<String> {
    let mut bins: BTreeSet<_> = match &json["bin"] {
        Value::String(path) => [inside(path)].into(),
        Value::Object(commands) => commands.values().filter_map(Value::as_str).map(inside).collect(),
        list => strings(list).map(inside).collect(),
    };
    if bins.is_empty()
        && let Some(folder) = json["directories"]["bin"].as_str()
    {
        let is_plain = |entry: &DirEntry| {
            !entry.path_is_symlink() && !entry.file_name().to_string_lossy().starts_with('.')
        };
        let entries = WalkDir::new(dir.join(inside(folder))).min_depth(1).into_iter().filter_entry(is_plain);
        bins.extend(entries.flatten().filter_map(|entry| entry.path().strip_prefix(dir).map(slashed).ok()));
    }
    bins
}
