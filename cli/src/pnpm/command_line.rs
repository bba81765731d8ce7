//! A command line meant for pnpm. It has hundreds of flags, and those that dshpin does not look up do no harm.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::files;

use super::settings;

/// Beside the settings, the flags whose value may be the next word.
const WITH_VALUE: [&str; 15] = [
    "allow-build",
    "child-concurrency",
    "depth",
    "dir",
    "filter",
    "format",
    "lockfile-dir",
    "loglevel",
    "network-concurrency",
    "node-linker",
    "package-import-method",
    "prefix",
    "reporter",
    "save-prefix",
    "store-dir",
];
const SHORT: [(char, &str); 9] = [
    ('C', "dir"),
    ('E', "save-exact"),
    ('F', "filter"),
    ('L', "latest"),
    ('f', "force"),
    ('g', "global"),
    ('h', "help"),
    ('s', "silent"),
    ('v', "version"),
];

#[derive(Default)]
pub struct CommandLine {
    pub verb: String,
    pub words: Vec<String>,
    /// By long name. A switch is `true` or `false`.
    pub flags: BTreeMap<String, String>,
    /// The one flag that may be repeated.
    pub allowed_builds: Vec<String>,
}

impl CommandLine {
    pub fn parse(arguments: &[OsString]) -> Self {
        let mut line = Self::default();
        let mut rest = arguments.iter().map(|word| word.to_string_lossy().into_owned());
        while let Some(word) = rest.next() {
            let flags = match (settings::parse(&word), word.strip_prefix('-')) {
                _ if word == "--" => break,
                (Some(flag), _) => vec![flag],
                (None, Some(letters)) => {
                    let named = SHORT.iter().filter(|(letter, _)| letters.contains(*letter));
                    named.map(|(_, name)| (name.to_string(), None)).collect()
                }
                (None, None) => {
                    line.words.push(word);
                    continue;
                }
            };
            for (name, value) in flags {
                let value = match value {
                    None if WITH_VALUE.contains(&name.as_str()) || settings::takes_value(&name) => {
                        rest.next()
                    }
                    value => value.map(str::to_owned),
                };
                if name == "allow-build" {
                    line.allowed_builds.extend(value.clone());
                }
                line.flags.insert(name, value.unwrap_or("true".to_owned()));
            }
        }
        line.words.extend(rest);
        if !line.words.is_empty() {
            line.verb = line.words.remove(0);
        }
        line
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// The folder that pnpm would start in.
    pub fn folder(&self) -> Option<PathBuf> {
        files::absolute(self.get("dir").or(self.get("prefix")).unwrap_or(".")).ok()
    }

    /// Whether pnpm would work on the project in a folder: the nearest one with a package.json.
    pub fn is_for(&self, project: &Path) -> bool {
        let nearest = || {
            let start = files::real(self.folder()?).ok()?;
            start.ancestors().find(|folder| folder.join("package.json").exists()).map(Path::to_owned)
        };
        !self.is_on("global")
            && nearest().is_some_and(|nearest| files::real(project).is_ok_and(|own| own == nearest))
    }

    pub fn wants_events(&self) -> bool {
        self.get("reporter") == Some("ndjson")
    }
}
