//! The boot cache: the modules that a host loads as it starts, ready to run in one file.
//! `js/boot-cache` makes and reads that file. This decides when it may be used.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use base::{Result, files, problem};
use serde::Serialize;

use super::{Launch, Probe, Report, embedded};
use crate::Node;

/// The builder runs at the lowest priority, perhaps on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(300);
const RETRY_AFTER: Duration = Duration::from_secs(3600);

/// The cache of one host, for one Node and one version of those scripts.
pub struct BootCache {
    file: PathBuf,
}

/// What a boot does with a file of the cache. `js/boot-cache/index.mjs` reads it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "mode", content = "file", rename_all = "lowercase")]
pub enum CacheMode {
    /// Boots without a cache, and writes down what it loads.
    Record(PathBuf),
    /// Boots from a new cache, and writes it again, with V8's code, under the ending `.warm`. A page
    /// check writes the page's scripts under the ending `.page`.
    Warm(PathBuf),
    Use(PathBuf),
}

impl BootCache {
    pub fn of(host_modules: &Path, node: &Node) -> Self {
        let digest = base::sha256(format!("{} {node:?}", embedded::digest("boot-cache/")));
        Self { file: folder(host_modules).join(&digest[..16]) }
    }

    /// Removes a host's caches, for every Node.
    pub fn remove_all(host_modules: &Path) -> Result<()> {
        Ok(files::remove(&folder(host_modules))?)
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// `DSHPIN_NO_BOOT_CACHE` has Node load the host's own files.
    pub fn is_wanted() -> bool {
        std::env::var_os("DSHPIN_NO_BOOT_CACHE").is_none_or(|value| value.is_empty())
    }

    pub(super) fn mode(self) -> Option<CacheMode> {
        (Self::is_wanted() && self.exists()).then_some(CacheMode::Use(self.file))
    }

    /// Whether the caller should have it built. Each hour only one caller is told so, and on a
    /// read-only store none.
    pub fn take_turn(&self) -> bool {
        let age = self.attempt().metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
        let was_tried = matches!(age, Ok(Ok(age)) if age < RETRY_AFTER);
        !self.exists() && !was_tried && files::write_cache(&self.attempt(), b"").is_ok()
    }

    fn attempt(&self) -> PathBuf {
        self.file.with_extension("tried")
    }

    /// Records a boot, builds the cache from that, and keeps it if a boot from it has the same rows
    /// and tools. `launch` is of a throwaway home, and `bundler` gets a node_modules with rolldown.
    pub fn build(
        &self,
        launch: &Launch,
        bundler: impl FnOnce() -> Result<PathBuf>,
        page_library: Option<PathBuf>,
    ) -> Result<()> {
        let (recording, built) = (launch.home.join("recording"), launch.home.join("cache"));
        let boot = |mode, page_library| {
            Probe { boot_cache: Some(mode), page_library, timeout: TIMEOUT, ..Probe::default() }.run(launch)
        };

        let plain = boot(CacheMode::Record(recording.clone()), None)?;
        if !plain.is_up() || plain.rows.is_empty() {
            let cause = plain.failure.or(plain.unverified).unwrap_or("a row fails".to_owned());
            return Err(problem!("a boot of the stock web profile cannot be recorded: {cause}"));
        }
        let mut builder = Command::new(&launch.node.path);
        // It takes a third less memory so, and nobody waits for it.
        builder.arg("--optimize-for-size");
        builder.arg(embedded::folder(&launch.cache)?.join("boot-cache/build.mjs"));
        builder.args([&bundler()?, &launch.host_modules, &recording, &built]);
        launch.isolate(&mut builder)?;
        let output = builder.stdin(Stdio::null()).output()?;
        if !output.status.success() {
            return Err(problem!("the bundler failed: {}", String::from_utf8_lossy(&output.stderr)));
        }
        if !is_alike(&plain, &boot(CacheMode::Warm(built.clone()), page_library)?) {
            return Err(problem!("the host starts differently from the cache"));
        }

        // V8 does not check its code, so the files must be whole even after a power cut.
        if let Ok(page) = std::fs::read(built.with_extension("page")) {
            files::write_durable(&self.file.with_extension("page"), &page)?;
        }
        files::write_durable(&self.file, &fs_err::read(built.with_extension("warm"))?)?;
        Ok(files::remove(&self.attempt())?)
    }
}

/// Inside the host's folder, so that the caches go when the host does.
fn folder(host_modules: &Path) -> PathBuf {
    host_modules.with_file_name("boot-cache")
}

fn is_alike(plain: &Report, cached: &Report) -> bool {
    cached.is_up() && plain.rows == cached.rows && plain.tools == cached.tools
}
