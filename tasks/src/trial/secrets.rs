//! What becomes of the user's secrets on their way into a trial, and in what comes out of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::{Result, files, text};
use layers::secrets::{self, Masker};
use layers::{Dialect, Layer, Value, yaml};
use profiles::{Profile, Stack, View};

/// How many characters of a stand-in are enough to know it by.
const KNOWN_BY: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// For other people's packages, which have no business with the user's settings.
    Blank,
    /// For a quiet trial.
    StandIn,
    /// For a full trial.
    Keep,
}

pub struct Secrets {
    treatment: Treatment,
    /// The content of each file that has passed through.
    values: Vec<Value>,
    /// Those of the environment, and of each .env that has passed through.
    variables: Vec<(String, String)>,
}

impl Secrets {
    pub fn new(treatment: Treatment) -> Self {
        Self { treatment, values: Vec::new(), variables: environment().collect() }
    }

    /// It knows the secrets in all that has passed through so far.
    pub fn masker(&self) -> Masker {
        Masker::new(&self.values, &self.variables)
    }

    /// A patch, repaired as a boot would repair it.
    pub fn layer(&mut self, bytes: &[u8], file: &Path, dialect: Dialect) -> Result<Vec<u8>> {
        let layer = match Layer::parse("", file, bytes, dialect) {
            Ok(layer) if self.treatment == Treatment::Blank => return Ok(secrets::blank(&layer).into()),
            Ok(layer) => layer,
            Err(problem) if self.treatment == Treatment::Blank => return Err(problem),
            Err(_) => return Ok(self.text(bytes)),
        };
        let entries = Value::from(layer.entries().to_vec());
        let readable = layer.repair.map_or(bytes.to_vec(), |repair| repair.text.into());
        Ok(self.value(entries).unwrap_or(readable))
    }

    /// One of the [`setting_files`].
    pub fn setting_file(&mut self, bytes: &[u8], file: &Path) -> Vec<u8> {
        match file.file_name().and_then(|name| name.to_str()) {
            Some(".env") => self.assignments(bytes),
            Some(".credentials.yaml") => self.credentials(bytes, file),
            _ => self.settings(bytes, file),
        }
    }

    pub fn settings(&mut self, bytes: &[u8], file: &Path) -> Vec<u8> {
        match text::decode(bytes, file).and_then(|text| yaml::parse(&text, file)) {
            Ok(value) => self.value(value).unwrap_or(bytes.to_vec()),
            Err(_) => self.text(bytes),
        }
    }

    /// .credentials.yaml, in which a value is a secret whatever its name. Later hosts keep those under `refs`.
    fn credentials(&mut self, bytes: &[u8], file: &Path) -> Vec<u8> {
        let Ok(value) = text::decode(bytes, file).and_then(|text| yaml::parse(&text, file)) else {
            return self.text(bytes);
        };
        let refs = value.entries().chain(value.get("refs").into_iter().flat_map(Value::entries));
        let named = refs.filter_map(|(_, secret)| Some(("SECRET".to_owned(), secret.as_str()?.to_owned())));
        self.variables.extend(named);
        let seen = self.settings(bytes, file);
        self.text(&seen)
    }

    /// A .env file.
    fn assignments(&mut self, bytes: &[u8]) -> Vec<u8> {
        for (name, value) in text::decode_lossy(bytes).lines().filter_map(|line| line.split_once('=')) {
            let name = name.split_whitespace().last().unwrap_or_default();
            self.variables.push((name.to_owned(), value.trim().trim_matches(['"', '\'']).to_owned()));
        }
        self.text(bytes)
    }

    /// The variables of the environment that hold a secret, each with a stand-in for it.
    pub fn environment(&self) -> Vec<(String, String)> {
        let masker = self.masker();
        let mut replaced = Vec::new();
        for (name, value) in environment().filter(|(name, value)| !runtime::is_needed_variable(name, value)) {
            if secrets::is_variable(&name, &value) || masker.knows(&value) {
                replaced.push((name, masker.with_stand_ins(&value)));
            }
        }
        replaced
    }

    /// The texts by which a row can be known to have got a stand-in. They go on a command line.
    pub fn stand_ins(&self) -> Vec<String> {
        let start = |text: String| String::from_iter(text.chars().take(KNOWN_BY));
        BTreeSet::from_iter(self.masker().stand_ins().map(start)).into_iter().collect()
    }

    /// The value as YAML, if stand-ins make it another.
    fn value(&mut self, value: Value) -> Option<Vec<u8>> {
        let seen =
            if self.treatment != Treatment::Keep { secrets::with_stand_ins(&value) } else { value.clone() };
        let text = (seen != value).then(|| yaml::emit(&seen).into());
        self.values.push(value);
        text
    }

    fn text(&self, bytes: &[u8]) -> Vec<u8> {
        if self.treatment == Treatment::Keep {
            return bytes.to_vec();
        }
        self.masker().with_stand_ins(&text::decode_lossy(bytes)).into()
    }
}

/// Knows the secrets that a real boot of the view is given.
pub fn masker(view: &View, one_offs: &[PathBuf]) -> Masker {
    let mut secrets = Secrets::new(Treatment::Keep);
    secrets.values.extend(Stack::of(view, one_offs).iter().map(|(_, layer)| layer.entries().to_vec().into()));
    for file in setting_files(&view.profile) {
        if let Ok(bytes) = files::read(&file) {
            secrets.setting_file(&bytes, &file);
        }
    }
    secrets.masker()
}

/// Those of the home's settings, credentials and .env that exist, and the .env of the current folder.
pub fn setting_files(profile: &Profile) -> impl Iterator<Item = PathBuf> {
    let files = ["settings.yaml", ".credentials.yaml", ".env"].map(|name| profile.context.home.join(name));
    // A Python project's .env is often a folder.
    files.into_iter().chain([profile.private("keys"), ".env".into()]).filter(|file| file.is_file())
}

fn environment() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}
