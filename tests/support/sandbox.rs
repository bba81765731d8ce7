//! A user's machine in a temporary folder, whose path has a space and Chinese text in it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Output, Package, Registry, Run, json, tools};

/// The dsh version that tests use, real or not.
pub const HOST: &str = "0.1.0-rc.8";

pub struct Sandbox {
    /// The current folder of commands, and the user's home.
    pub root: PathBuf,
    /// DSH_HOME.
    pub home: PathBuf,
    pub store: PathBuf,
    pub registry: Registry,
    /// The stand-in host cannot be booted, so each trial would only warn of that.
    skips_trials: bool,
    _folder: TempDir,
}

impl Sandbox {
    /// With a small stand-in for the dsh host in its registry, which composes and checks like the
    /// real one and on a boot only prints its arguments.
    pub fn new() -> Self {
        let sandbox = Self::using(Registry::start());
        sandbox.publish_host(HOST);
        sandbox
    }

    /// With the real packages in its registry, as the minimal host needs, and an empty store.
    pub fn mirroring() -> Self {
        let sandbox = Self { skips_trials: false, ..Self::using(Registry::start()) };
        sandbox.registry.mirror_real_packages();
        sandbox
    }

    /// With `web` pinned to the real host, in a store that such tests share, with its boot cache.
    pub fn with_real_host() -> Self {
        let sandbox = Self { store: tools::cache().join("store"), ..Self::mirroring() };
        sandbox.run(&format!("host use {HOST} --profile web --no-boot")).ok();
        sandbox.run("store warm").ok();
        sandbox
    }

    pub fn using(registry: Registry) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let real = base::files::real(folder.path()).unwrap();
        let root = real.join("用户 a");
        std::fs::create_dir(&root).unwrap();
        Self {
            home: root.join(".dsh"),
            store: root.join(".dsh/dshpin/store"),
            root,
            registry,
            skips_trials: true,
            _folder: folder,
        }
    }

    pub fn publish(&self, package: Package) {
        self.registry.publish(&package);
    }

    /// Publishes a version of the stand-in host.
    pub fn publish_host(&self, version: &str) {
        let part = |name: &str| Package::new(&format!("@deepseek-ai/dsh-{name}"), version);
        let base = "- insert:\n    - id: tools\n      name: '@deepseek-ai/dsh-tools'\n      config: {mode: native, retries: 2}\n";
        let app = |id: &str| {
            format!(
                "- insert:\n    - id: {id}\n      name: '@deepseek-ai/dsh-settings'\n      config: {{port: 3080}}\n"
            )
        };
        let parts = [
            Package::new("@deepseek-ai/cordis", "4.0.1"),
            part("tools").file("index.js", "export function apply() {}\nexport function defineTool() {}\n"),
            part("settings").file("index.js", "export function apply() {}\n"),
            part("base").patch(base),
            part("web-app").patch(&app("webserver")),
            part("headless").patch(&app("headless-runner")),
        ];
        let dsh = Package::new("@deepseek-ai/dsh", version).set("/bin", json!({ "dsh": "lib/bin.js" }));
        let dsh = dsh.file("lib/bin.js", "console.log(JSON.stringify(process.argv.slice(2)));\n");
        self.publish(parts.iter().fold(dsh, |dsh, part| dsh.dep(part.name(), part.version())));
        parts.into_iter().for_each(|part| self.publish(part));
    }

    /// Any program, with nothing of this machine's own settings.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let lower = name.to_string_lossy().to_lowercase();
            if ["npm_", "pnpm_", "dsh", "xdg_", "git_"].iter().any(|prefix| lower.starts_with(prefix))
                || lower.ends_with("_proxy")
            {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.root).envs([
            ("HOME", &self.root),
            ("USERPROFILE", &self.root),
            ("DSH_HOME", &self.home),
            ("DSHPIN_STORE", &self.store),
        ]);
        command
            .env("npm_config_globalconfig", self.root.join("global.npmrc"))
            .env("DSH_TELEMETRY_DISABLED", "1");
        command.envs(["npm_config_registry", "pnpm_config_registry"].map(|name| (name, &self.registry.url)));
        command.env("DSHM_REGISTRY_URL", format!("{}plugins.json", self.registry.url));
        if self.store.starts_with(&self.root) {
            // Its builder would outlive the test.
            command.env("DSHPIN_NO_BOOT_CACHE", "1");
        }
        if self.skips_trials {
            command.env("DSHPIN_NO_BOOT", "1");
        }
        command.env("NODEJS_ORG_MIRROR", format!("{}node", self.registry.url));
        command
    }

    /// dshpin, with arguments split at spaces. Add others with `.arg`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_dshpin"));
        command.args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).finish()
    }

    /// `dshpin plugin --profile web ...`
    pub fn plugin(&self, line: &str) -> Output {
        self.run(&format!("plugin --profile web {line}"))
    }

    /// The command exits with 1, gives a hint, and leaves every profile as it was, to the byte.
    #[track_caller]
    pub fn refuses(&self, line: &str) -> Output {
        let before = Self::files_in(&self.home.join("profiles"));
        let output = self.run(line).exits(1).says(&["hint: "]);
        assert!(before == Self::files_in(&self.home.join("profiles")), "`{line}` changed a profile");
        output
    }

    /// A path inside the web profile.
    pub fn web(&self, path: &str) -> PathBuf {
        self.home.join("profiles/web").join(path)
    }

    /// How a row names a file by its whole path. Node takes a Windows path for a URL, so there it must be one.
    pub fn row_name(&self, path: &str) -> String {
        let file = self.root.join(path).display().to_string();
        if cfg!(windows) { format!("file:///{}", file.replace('\\', "/")) } else { file }
    }

    /// `path` is absolute, or starts at the root.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let file = self.root.join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        base::text::read(&self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// The version at a path below the web profile's node_modules.
    pub fn installed(&self, path: &str) -> Option<String> {
        let file = self.web("node_modules").join(path).join("package.json");
        file.exists().then(|| self.read_json(file)["version"].as_str().unwrap().to_owned())
    }

    /// Every file below a folder by its relative path; a link counts as its target's name.
    pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut pending) = (BTreeMap::new(), base::files::children(folder));
        while let Some(path) = pending.pop() {
            let content = match std::fs::read_link(&path) {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) if path.is_dir() => {
                    pending.extend(base::files::children(&path));
                    continue;
                }
                Err(_) => std::fs::read(&path).unwrap(),
            };
            files.insert(path.strip_prefix(folder).unwrap().to_owned(), content);
        }
        files
    }
}

pub fn fixture(name: &str) -> PathBuf {
    base::files::clean(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name))
}
