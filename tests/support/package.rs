//! Packages that tests make up.

use std::collections::BTreeMap;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Package {
    pub manifest: Value,
    pub files: BTreeMap<String, Vec<u8>>,
    pub published: String,
    pub tag: String,
}

impl Package {
    /// A library, whose index.js exports its version.
    pub fn new(name: &str, version: &str) -> Self {
        let manifest = json!({ "name": name, "version": version, "type": "module", "main": "index.js" });
        let package = Self {
            manifest,
            files: BTreeMap::new(),
            published: "2026-01-01T00:00:00Z".into(),
            tag: "latest".into(),
        };
        package.file("index.js", format!("export const version = '{version}';\n"))
    }

    /// A bundle that inserts one row, named like itself, whose plugin says that it has started.
    pub fn bundle(name: &str, version: &str) -> Self {
        let id = name.rsplit('/').next().unwrap();
        Self::new(name, version)
            .file(
                "index.js",
                format!("export function apply() {{ console.error('started {name} {version}'); }}\n"),
            )
            .patch(&format!("- insert:\n    - id: {id}\n      name: '{name}'\n"))
    }

    /// The files of a folder, as they are.
    pub fn from_folder(dir: &Path) -> Self {
        let read = |file: &Path| {
            (file.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read(file).unwrap())
        };
        let mut files: BTreeMap<_, _> =
            base::files::children(dir).iter().filter(|f| f.is_file()).map(|f| read(f)).collect();
        let manifest = serde_json::from_slice(&files.remove("package.json").unwrap()).unwrap();
        Self { manifest, files, ..Self::new("", "") }
    }

    pub fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap()
    }

    pub fn version(&self) -> &str {
        self.manifest["version"].as_str().unwrap()
    }

    pub fn patch(self, yaml: &str) -> Self {
        self.file("cordis.patch.yml", yaml).set("/dsh/bundle/patch", "./cordis.patch.yml")
    }

    /// A file named package.json replaces the manifest in the tarball, and not in the registry.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.to_owned(), content.into());
        self
    }

    pub fn without(mut self, path: &str) -> Self {
        self.files.remove(path).expect("the package has that file");
        self
    }

    /// Sets a manifest field by a path such as `/scripts/postinstall`.
    pub fn set(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('/').skip(1).fold(&mut self.manifest, |slot, key| &mut slot[key]) = value.into();
        self
    }

    pub fn dep(self, name: &str, spec: &str) -> Self {
        self.listed("dependencies", name, spec)
    }

    pub fn peer(self, name: &str, spec: &str) -> Self {
        self.listed("peerDependencies", name, spec)
    }

    pub fn listed(mut self, field: &str, name: &str, spec: &str) -> Self {
        self.manifest[field][name] = spec.into();
        self
    }

    pub fn published_at(self, time: &str) -> Self {
        Self { published: time.to_owned(), ..self }
    }

    pub fn tagged(self, tag: &str) -> Self {
        Self { tag: tag.to_owned(), ..self }
    }

    fn all_files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.files.clone();
        files.entry("package.json".to_owned()).or_insert(format!("{:#}\n", self.manifest).into_bytes());
        files
    }

    pub fn tarball(&self) -> Vec<u8> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, content) in self.all_files() {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, format!("package/{path}"), content.as_slice()).unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    }

    pub fn write_to(&self, dir: &Path) {
        self.all_files()
            .iter()
            .for_each(|(path, content)| base::files::write_cache(&dir.join(path), content).unwrap());
    }
}
