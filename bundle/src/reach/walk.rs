//! Finds the code that a package can run: its entries, its rows, and all that those import.
//!
//! Tests and build scripts that a package ships and never loads are left out.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use layers::{Dialect, Layer, Value};
use oxc_span::SourceType;
use walkdir::WalkDir;

use super::script::{self, Place, Reading};
use super::{Ability, Evidence};
use crate::check::Files;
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
    pending: VecDeque<(PathBuf, Rc<Owner>)>,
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
        pending: VecDeque::new(),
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
    while let Some((file, owner)) = walk.pending.pop_front() {
        walk.file(&file, &owner);
    }
    walk.found
}

impl Walk {
    fn note(&mut self, ability: Ability, owner: &Owner, file: &Path, line: Option<usize>) {
        let file = file.strip_prefix(&owner.dir).unwrap_or(file).to_string_lossy().replace('\\', "/");
        self.found.push(Evidence { ability, through: owner.dependency.clone(), file, line });
    }

    fn queue(&mut self, file: Option<PathBuf>, owner: &Rc<Owner>) {
        if let Some(file) = file
            && self.seen.insert(file.clone())
        {
            self.pending.push_back((file, owner.clone()));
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
        self.read(&file, Place::Page, owner);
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

    fn file(&mut self, file: &Path, owner: &Rc<Owner>) {
        if extension(file) == "node" {
            return self.note(Ability::NativeCode, owner, file, None);
        }
        if !is_script(file) {
            return;
        }
        let reading = self.read(file, Place::Host, owner);
        for (specifier, loader) in &reading.imports {
            self.import(folder_of(file), specifier, *loader, owner);
        }
        if reading.computes_imports && self.read_whole.insert(owner.dir.clone()) {
            self.whole_package(owner);
        }
    }

    fn read(&mut self, file: &Path, place: Place, owner: &Owner) -> Reading {
        let source_type = SourceType::unambiguous().with_typescript(is_typescript(file));
        let text = self.modules.text(file);
        let mut reading =
            text.map_or_else(|_| Reading::unread(), |text| script::read(&text, source_type, place));
        for (ability, line) in std::mem::take(&mut reading.abilities) {
            self.note(ability, owner, file, Some(line));
        }
        reading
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

/// What may follow the package's name in a row: nothing, and each exact path that it exports.
fn subpaths(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let keys = manifest.json["exports"].as_object().into_iter().flat_map(|exports| exports.keys());
    let exported = keys.filter(|key| key.starts_with("./") && !key.contains('*')).map(|key| &key[1..]);
    [""].into_iter().chain(exported)
}
