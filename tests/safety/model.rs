//! Random sequences of what users, plugins, pnpm and power cuts do to a profile.
//!
//! `DSHPIN_MODEL_SECONDS=600` runs one seed after another for that long.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::damage::{host_modules, restart_the_machine};
use super::lost_files::install_as_pnpm;
use super::with_profile;
use crate::support::*;

const NAMES: [&str; 3] = ["alpha", "beta", "gamma"];
const VERSIONS: [&str; 3] = ["1.0.0", "1.1.0", "1.2.0"];
const STEPS: usize = 30;

fn package(name: &str, version: &str) -> Package {
    Package::bundle(name, version).file(&format!("only-in-{version}.js"), "// here\n")
}

struct Model {
    sandbox: Sandbox,
    random: Rng,
    /// The content of every file that a user or a plugin has written and not overwritten.
    written: HashSet<String>,
    /// The versions that each history entry had installed.
    entries: BTreeMap<u64, [Option<String>; 3]>,
    log: Vec<String>,
}

impl Model {
    fn run(seed: u64) {
        let sandbox = with_profile();
        NAMES
            .iter()
            .for_each(|name| VERSIONS.iter().for_each(|version| sandbox.publish(package(name, version))));
        let (random, log) = (Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let mut model = Self { sandbox, random, written: HashSet::new(), entries: BTreeMap::new(), log };
        for _ in 0..STEPS {
            model.step();
            model.assert_whole();
        }
        model.sandbox.registry.stop();
        for (number, versions) in model.entries.clone() {
            model.dshpin(&format!("profile rollback web {number}"));
            model.assert_whole();
            assert_eq!(model.versions(), versions, "{:#?}", model.log);
        }
    }

    fn step(&mut self) {
        let (name, version) = (self.random.choice(NAMES).unwrap(), self.random.choice(VERSIONS).unwrap());
        let folder = self.sandbox.web("node_modules").join(name);
        match self.random.u8(..11) {
            _ if !folder.exists() => self.dshpin(&format!("plugin --profile web add {name}@{version}")),
            0 => self.dshpin(&format!("plugin --profile web add {name}@{version}")),
            1 => self.dshpin(&format!("plugin --profile web update {name} --latest")),
            2 => self.dshpin(&format!("plugin --profile web remove {name}")),
            3 => {
                let number = self.random.choice(self.entries.keys()).copied().unwrap_or(1);
                self.dshpin(&format!("profile rollback web {number}"))
            }
            4 => self.write(&folder.join("index.js"), "export function apply() {} //"),
            5 => self.write(&self.sandbox.web("cordis.patch.yml"), "[] #"),
            6 | 7 => {
                let file = self.random.choice(["settings.json", "data/log.txt"]).unwrap();
                self.write(&folder.join(file), "data")
            }
            8 => self.let_pnpm_install(name, version),
            9 => self.cut_the_power(name),
            _ => self.dshpin("store prune"),
        }
    }

    #[track_caller]
    fn dshpin(&mut self, line: &str) {
        let output = self.sandbox.run(line);
        self.log.push(format!("{line}\n{}", output.stderr));
        assert_eq!(output.code, Some(0), "{:#?}", self.log);
        let history = self.sandbox.run("profile history web --json").ok().json();
        let last = history.as_array().unwrap().last().unwrap()["number"].as_u64().unwrap();
        let versions = self.versions();
        self.entries.entry(last).or_insert(versions);
    }

    fn versions(&self) -> [Option<String>; 3] {
        NAMES.map(|name| self.sandbox.installed(name))
    }

    fn write(&mut self, file: &std::path::Path, start: &str) {
        self.forget(file);
        let content = format!("{start} {}\n", self.log.len());
        self.sandbox.write(file, &content);
        self.log.push(format!("write {}", file.display()));
        self.written.insert(content);
    }

    /// For what someone other than dshpin destroys.
    fn forget(&mut self, file: &std::path::Path) {
        self.written.remove(&std::fs::read_to_string(file).unwrap_or_default());
    }

    fn let_pnpm_install(&mut self, name: &str, version: &str) {
        self.log.push(format!("pnpm add {name}@{version}"));
        let folder = self.sandbox.web("node_modules").join(name);
        if self.sandbox.installed(name).unwrap() != version {
            Sandbox::files_in(&folder).keys().for_each(|path| self.forget(&folder.join(path)));
        }
        let mut manifest = self.sandbox.read_json(self.sandbox.web("package.json"));
        manifest["dependencies"][name] = json!(version);
        self.sandbox.write(self.sandbox.web("package.json"), manifest.to_string());
        let chosen = |other: &&str| {
            Some(package(
                other,
                &if *other == name { version.to_owned() } else { self.sandbox.installed(other)? },
            ))
        };
        install_as_pnpm(&self.sandbox, &NAMES.iter().filter_map(chosen).collect::<Vec<_>>());
        self.dshpin("plugin --profile web install");
    }

    fn cut_the_power(&mut self, name: &str) {
        let sandbox = &self.sandbox;
        let own = ["index.js", "package.json", "cordis.patch.yml"]
            .map(|file| sandbox.web("node_modules").join(name).join(file));
        let of_host = host_modules(sandbox).join("@deepseek-ai/dsh-tools/index.js");
        let tarball = store::Integrity::of(&package(name, &sandbox.installed(name).unwrap()).tarball());
        let caches = [
            store::Store::new(&sandbox.store).tarball_path(&tarball),
            sandbox.home.join("dshpin/receipts/web"),
        ];
        let mut lost: Vec<_> = own.into_iter().chain([of_host]).chain(caches).collect();
        lost.retain(|_| self.random.bool());
        self.log.push(format!("power cut {lost:?}"));
        for file in lost {
            self.forget(&file);
            self.sandbox.write(file, "");
        }
        restart_the_machine(&self.sandbox);
        self.dshpin("plugin --profile web install");
    }

    #[track_caller]
    fn assert_whole(&self) {
        let (sandbox, log) = (&self.sandbox, &self.log);
        let checked = sandbox.run("check --profile web --no-boot");
        assert_eq!(checked.code, Some(0), "{checked:?} {log:#?}");
        assert_ne!(
            sandbox.read(host_modules(sandbox).join("@deepseek-ai/dsh-tools/index.js")),
            "",
            "{log:#?}"
        );
        for (name, version) in
            NAMES.iter().zip(self.versions()).filter_map(|(name, version)| Some((name, version?)))
        {
            let files = Sandbox::files_in(&sandbox.web("node_modules").join(name));
            let of_versions: Vec<_> =
                files.keys().filter_map(|path| path.to_str()?.strip_prefix("only-in-")).collect();
            assert!(
                of_versions == [format!("{version}.js")] && files.values().all(|content| !content.is_empty()),
                "{files:?} {log:#?}"
            );
        }
        let folders = [sandbox.web(""), sandbox.home.join("dshpin/history")];
        let on_disk: String = folders
            .iter()
            .flat_map(|folder| Sandbox::files_in(folder).into_values())
            .map(|it| String::from_utf8_lossy(&it).into_owned())
            .collect();
        for content in &self.written {
            assert!(on_disk.contains(content), "`{content}` is gone: {log:#?}");
        }
    }
}

#[test]
fn nothing_is_lost_and_every_entry_restores_whatever_happens_in_between() {
    let seconds = std::env::var("DSHPIN_MODEL_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (started, mut seed) = (Instant::now(), 0);
    while seed < 4 || started.elapsed() < Duration::from_secs(seconds) {
        Model::run(seed);
        seed += 1;
    }
    // Unlike `eprintln!`, this is shown when the test passes.
    writeln!(std::io::stderr(), "{seed} sequences of {STEPS} steps").unwrap();
}
