//! Loads each module once, and answers what it exports.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::{Finding, Problem, problem};
use oxc_span::SourceType;

use super::disk::Disk;
use super::files::{Files, rebase};
use super::parsed::{ImportKind, Parsed};
use super::resolve::{Loader, Resolver};
use crate::manifest::is_host_package;

/// A parsed file, or why it could not be parsed.
pub type Module = Rc<Result<Parsed, Finding>>;

pub struct Modules {
    pub disk: Disk,
    pub resolver: Resolver,
    /// Node knows files by their real paths, and the user knows them under the profile's own.
    pub real_profile: PathBuf,
    parsed: HashMap<PathBuf, Module>,
    exports: HashMap<PathBuf, Option<Rc<HashSet<String>>>>,
    /// The name, entry file and text of each host package, once an import has gone missing.
    host_entries: Option<Rc<[(String, PathBuf, String)]>>,
}

impl Modules {
    pub fn new(files: &Files, profile: &Path, host_modules: Option<&Path>) -> Self {
        let unmounted = Disk::default();
        let real_profile =
            profile.ancestors().find_map(|above| rebase(profile, above, &unmounted.folder(above)?));
        let real_profile = real_profile.unwrap_or_else(|| profile.to_owned());
        let mut files = files.rebased(profile, &real_profile);
        files.create_folder(&real_profile);
        let disk = Disk::over(files);
        let resolver = Resolver::new(&disk, profile, host_modules);
        Self {
            disk,
            resolver,
            real_profile,
            parsed: HashMap::new(),
            exports: HashMap::new(),
            host_entries: None,
        }
    }

    pub fn load(&mut self, file: &Path) -> Module {
        if let Some(module) = self.parsed.get(file) {
            return module.clone();
        }
        let source_type = self.source_type(file);
        let module = Rc::new(self.text(file).and_then(|text| parse(&text, source_type, file)));
        self.parsed.insert(file.to_owned(), module.clone());
        module
    }

    /// A script's text as Node reads it: as UTF-8, whatever it is.
    pub fn text(&self, file: &Path) -> Result<String, Finding> {
        let bytes = self.disk.bytes(file).map_err(Problem::warning)?;
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            let problem = problem!("the file is UTF-16, which Node cannot run").at(file, 1);
            return Err(problem.hint("save the file again with the encoding UTF-8").error());
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn source_type(&mut self, file: &Path) -> SourceType {
        let scope = self.resolver.scope(folder_of(file));
        let source_type = match (extension(file), scope.as_ref().and_then(|it| it.json["type"].as_str())) {
            ("cjs" | "cts", _) => SourceType::cjs(),
            ("mjs" | "mts", _) | (_, Some("module")) => SourceType::mjs(),
            (_, Some("commonjs")) => SourceType::cjs(),
            _ => SourceType::unambiguous(),
        };
        source_type.with_typescript(is_typescript(file))
    }

    /// Every name that a module exports; `None` where only running it would tell.
    pub fn exports(&mut self, file: &Path) -> Option<Rc<HashSet<String>>> {
        if !self.exports.contains_key(file) {
            let names = self.collect_exports(file).map(Rc::new);
            self.exports.insert(file.to_owned(), names);
        }
        self.exports[file].clone()
    }

    fn collect_exports(&mut self, entry: &Path) -> Option<HashSet<String>> {
        let mut names = HashSet::new();
        let (mut pending, mut seen) = (vec![entry.to_owned()], HashSet::from([entry.to_owned()]));
        while let Some(file) = pending.pop() {
            let module = is_script(&file).then(|| self.load(&file))?;
            let source = module.as_ref().as_ref().ok().filter(|it| it.is_esm && it.fault.is_none())?;
            names.extend(source.exports.iter().filter(|name| file == entry || *name != "default").cloned());
            for star in source.imports.iter().filter(|import| import.kind == ImportKind::ExportAll) {
                let target = self.resolver.resolve(folder_of(&file), &star.specifier, Loader::Import).ok()?;
                let file = target.into_file()?;
                pending.extend(seen.insert(file.clone()).then_some(file));
            }
        }
        Some(names)
    }

    /// A package in the host that exports `name`.
    pub fn host_exporter(&mut self, host_modules: &Path, name: &str) -> Option<String> {
        let entries = self.host_entries.take().unwrap_or_else(|| self.read_host_entries(host_modules));
        self.host_entries = Some(entries.clone());
        let mut mentions = entries.iter().filter(|(_, _, text)| text.contains(name));
        let found = mentions.find(|(_, file, _)| self.exports(file).is_some_and(|all| all.contains(name)));
        found.map(|(package, ..)| package.clone())
    }

    fn read_host_entries(&mut self, host_modules: &Path) -> Rc<[(String, PathBuf, String)]> {
        let folders = base::files::children(&host_modules.join("@deepseek-ai"));
        let names =
            folders.iter().filter_map(|dir| Some(format!("@deepseek-ai/{}", dir.file_name()?.display())));
        let entries = names.filter(|name| is_host_package(name)).filter_map(|name| {
            let file = self.resolver.resolve(host_modules, &name, Loader::Import).ok()?.into_file()?;
            let text = self.text(&file).ok()?;
            Some((name, file, text))
        });
        entries.collect()
    }
}

pub fn parse(text: &str, source_type: SourceType, file: &Path) -> Result<Parsed, Finding> {
    Parsed::parse(text, source_type).ok_or_else(|| {
        let problem = problem!("the file nests too deeply to be checked").in_file(file);
        problem.hint("use `--boot` to see whether it loads").warning()
    })
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn extension(file: &Path) -> &str {
    file.extension().and_then(|extension| extension.to_str()).unwrap_or("")
}

pub fn is_typescript(file: &Path) -> bool {
    matches!(extension(file), "ts" | "mts" | "cts")
}

pub fn is_script(file: &Path) -> bool {
    is_typescript(file) || matches!(extension(file), "js" | "mjs" | "cjs" | "")
}
