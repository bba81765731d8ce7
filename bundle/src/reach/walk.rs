//! Finds the code that a package can run: its entries, its rows, and all that those import.
//!
//! Tests and build scripts that a package ships and never loads are left out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use layers::{Dialect, Layer, Value};
use oxc_span::SourceType;
use walkdir::WalkDir;

use super::script::{self, Place, Reading};
use super::{Ability, Evidence};
use crate::check::Files;
use crate::check::disk::Disk;
use crate::check::modules::{Modules, extension, folder_of, is_script, is_typescript};
use crate::check::resolve::{Loader, Resolved, package_name};
use crate::manifest::{Manifest, is_host_package};

/// The package that a file belongs to.
struct Owner {
    /// `None` for the package that is being read.
    dependency: Option<String>,
    dir: PathBuf,
}

struct Walk {
    modules: Modules,
    pending: Vec<(PathBuf, Rc<Owner>)>,
    seen: HashSet<PathBuf>,
    /// The folders of the packages whose every file has been queued.
    read_whole: HashSet<PathBuf>,
    found: Vec<Evidence>,
}

pub fn evidence(files: &Files, host_modules: Option<&Path>, profile: &Path, name: &str) -> Vec<Evidence> {
    let modules = Modules::new(files, profile, host_modules);
    let Some(dir) = modules.disk.folder(&profile.join("node_modules").join(name)) else { return Vec::new() };
    let Ok(manifest) = modules.disk.manifest(&dir) else { return Vec::new() };
    let owner = Rc::new(Owner { dependency: None, dir });
    let mut walk = Walk {
        modules,
        pending: Vec::new(),
        seen: HashSet::new(),
        read_whole: HashSet::new(),
        found: Vec::new(),
    };
    walk.manifests(&owner);
    walk.page_script(&manifest, &owner);
    for subpath in subpaths(&manifest) {
        let entry = walk.modules.resolver.resolve(profile, &format!("{name}{subpath}"), Loader::Import);
        walk.queue(entry.ok().and_then(Resolved::into_file), &owner);
    }
    walk.patches(&manifest, &owner);
    // A library has no rows, so the user's may name any file that a pattern of its exports matches.
    let has_pattern =
        manifest.json["exports"].as_object().is_some_and(|it| it.keys().any(|key| key.contains('*')));
    if has_pattern && !manifest.is_bundle() {
        walk.whole_package(&owner);
    }
    while !walk.pending.is_empty() {
        walk.next_files();
    }
    walk.found
}

impl Walk {
    fn note(&mut self, ability: Ability, owner: &Owner, file: &Path, line: Option<usize>) {
        let file = file.strip_prefix(&owner.dir).unwrap_or(file).to_string_lossy().replace('\\', "/");
        self.found.push(Evidence { ability, through: owner.dependency.clone(), file, line });
    }

    fn queue(&mut self, file: Option<PathBuf>, owner: &Rc<Owner>) {
        let Some(file) = file.filter(|file| self.seen.insert(file.clone())) else { return };
        if extension(&file) == "node" {
            self.note(Ability::NativeCode, owner, &file, None);
        } else if is_script(&file) {
            self.pending.push((file, owner.clone()));
        }
    }

    /// Install scripts and native builds, which count whether or not anything imports their package.
    fn manifests(&mut self, root: &Rc<Owner>) {
        let (mut pending, mut seen) = (vec![root.clone()], HashSet::from([root.dir.clone()]));
        while let Some(owner) = pending.pop() {
            let Some(manifest) = self.modules.resolver.scope(&owner.dir) else { continue };
            let compiles = self.modules.disk.entry(&owner.dir.join("binding.gyp")).is_some();
            if compiles || manifest.has_install_script() {
                self.note(Ability::InstallScripts, &owner, &manifest.file, None);
            }
            // A package for one processor holds a binary.
            if compiles || !manifest.json["cpu"].is_null() {
                self.note(Ability::NativeCode, &owner, &manifest.file, None);
            }
            for name in manifest.installed_with().filter(|name| !is_host_package(name)) {
                let holder = self.modules.resolver.holder(owner.dir.ancestors(), name);
                if let Some(dir) = holder.and_then(|modules| self.modules.disk.folder(&modules.join(name)))
                    && seen.insert(dir.clone())
                {
                    pending.push(Rc::new(Owner { dependency: Some(name.to_owned()), dir }));
                }
            }
        }
    }

    fn page_script(&mut self, manifest: &Manifest, owner: &Owner) {
        let Some(file) =
            manifest.client_script().and_then(|path| self.modules.disk.file(&owner.dir.join(path)))
        else {
            return;
        };
        self.note(Ability::PageScript, owner, &file, None);
        for (ability, line) in read(&self.modules.disk, &file, Place::Page).abilities {
            self.note(ability, owner, &file, Some(line));
        }
        self.seen.insert(file);
    }

    /// A patch runs code too: the modules that its rows name, and its `!!js` expressions.
    fn patches(&mut self, manifest: &Manifest, owner: &Rc<Owner>) {
        for file in manifest.patches().iter().map(|patch| base::files::clean(owner.dir.join(patch))) {
            let Ok(bytes) = self.modules.disk.bytes(&file) else { continue };
            let Ok(layer) = Layer::parse("", &file, &bytes, Dialect::default()) else { continue };
            layer.entries().iter().for_each(|entry| self.patch_value(entry, &file, 1, owner));
        }
    }

    fn patch_value(&mut self, value: &Value, file: &Path, line: usize, owner: &Rc<Owner>) {
        if let Value::Js(expression) = value {
            let reading = script::read(expression, SourceType::cjs(), Place::Host);
            for (ability, _) in reading.abilities {
                self.note(ability, owner, file, Some(line));
            }
        }
        if let Some(module) = value.get("name").and_then(Value::as_str) {
            self.import(folder_of(file), module, Loader::Import, owner);
        }
        value.items().iter().for_each(|item| self.patch_value(item, file, line, owner));
        for (key, inner) in value.entries() {
            self.patch_value(inner, file, value.line_of(key).unwrap_or(line), owner);
        }
    }

    /// Parses all the files that are known so far, on every core, and queues what they load.
    fn next_files(&mut self) {
        let (files, owners): (Vec<_>, Vec<_>) = std::mem::take(&mut self.pending).into_iter().unzip();
        let disk = &self.modules.disk;
        let readings = base::parallel::map(&files, |file| read(disk, file, Place::Host));
        for ((file, owner), reading) in files.iter().zip(&owners).zip(readings) {
            for (ability, line) in reading.abilities {
                self.note(ability, owner, file, Some(line));
            }
            for (specifier, loader) in &reading.imports {
                self.import(folder_of(file), specifier, *loader, owner);
            }
            if reading.computes_imports {
                self.whole_package(owner);
            }
        }
    }

    fn import(&mut self, folder: &Path, specifier: &str, loader: Loader, importer: &Rc<Owner>) {
        let package = package_name(specifier);
        if package.is_some_and(is_host_package) {
            return;
        }
        let resolved = self.modules.resolver.resolve(folder, specifier, loader);
        let Some(file) = resolved.ok().and_then(Resolved::into_file) else { return };
        let dir = package.and_then(|name| {
            let installed = file.ancestors().find(|folder| folder.ends_with(name)).map(Path::to_owned);
            installed
                .or_else(|| Some(folder_of(&self.modules.resolver.package_of(&file, name)?.file).to_owned()))
        });
        let owner = match dir {
            Some(dir) if dir != importer.dir => {
                Rc::new(Owner { dependency: package.map(str::to_owned), dir })
            }
            _ => importer.clone(),
        };
        self.queue(Some(file), &owner);
    }

    /// A package that computes what it loads may load any of its files or dependencies.
    fn whole_package(&mut self, owner: &Rc<Owner>) {
        if !self.read_whole.insert(owner.dir.clone()) {
            return;
        }
        let Some(folder) = self.modules.disk.physical(&owner.dir) else { return };
        let entries = WalkDir::new(&folder).sort_by_file_name().min_depth(1).into_iter();
        let own =
            entries.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
        for entry in
            own.flatten().filter(|entry| matches!(extension(entry.path()), "js" | "mjs" | "cjs" | "node"))
        {
            self.queue(entry.path().strip_prefix(&folder).ok().map(|path| owner.dir.join(path)), owner);
        }
        let Some(manifest) = self.modules.resolver.scope(&owner.dir) else { return };
        manifest.installed_with().for_each(|name| self.import(&owner.dir, name, Loader::Import, owner));
    }
}

fn read(disk: &Disk, file: &Path, place: Place) -> Reading {
    let Ok(bytes) = disk.bytes(file) else { return Reading::unread() };
    let source_type = SourceType::unambiguous().with_typescript(is_typescript(file));
    script::read(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'), source_type, place)
}

/// What may follow the package's name in a row: nothing, and each exact path that it exports.
fn subpaths(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let keys = manifest.json["exports"].as_object().into_iter().flat_map(|exports| exports.keys());
    let exported = keys.filter(|key| key.starts_with("./") && !key.contains('*')).map(|key| &key[1..]);
    [""].into_iter().chain(exported)
}
