//! The official Node build, kept in the store.

use std::path::{Path, PathBuf};

use base::{Code, Result, files, platform, problem};
use js_semver::Version;

use super::{Node, PROGRAM, Search, identify};

const OFFICIAL: &str = "https://nodejs.org/dist";

impl Search<'_> {
    /// Newest first.
    pub(super) fn downloaded(&self) -> impl Iterator<Item = Node> {
        let builds = files::children(&self.builds()).into_iter().filter_map(|folder| {
            let version = Version::parse(folder.file_name()?.to_str()?).ok()?;
            Some(Node { path: program_in(&folder), version }).filter(|node| node.path.is_file())
        });
        let mut builds: Vec<_> = builds.collect();
        builds.sort_by(|a, b| b.version.cmp(&a.version));
        builds.into_iter()
    }

    pub(super) fn download(&self, get: &dyn Fn(&str) -> Result<Vec<u8>>) -> Result<Node> {
        self.install(get).map_err(|cause| {
            let found = self.on_path().next().map_or("none is on PATH".to_owned(), |node| {
                format!("{} is Node {}", node.path.display(), node.version)
            });
            problem!("{}, but {found}, and downloading one failed: {cause}", self.need).code(Code::NoNode).hint(
                "put such a Node on PATH or name it in DSHPIN_NODE, or set NODEJS_ORG_MIRROR to a mirror that \
                 you can reach",
            )
        })
    }

    fn install(&self, get: &dyn Fn(&str) -> Result<Vec<u8>>) -> Result<Node> {
        let mirror = self.mirror.as_deref().unwrap_or(OFFICIAL).trim().trim_end_matches('/');
        let sums = get(&format!("{mirror}/latest-v{}.x/SHASUMS256.txt", self.need.line()))?;
        let (checksum, version) = listed_build(&String::from_utf8_lossy(&sums))
            .ok_or_else(|| problem!("SHASUMS256.txt lists no build for {}", target()))?;
        if !self.need.accepts(&version) {
            return Err(problem!("the newest that {mirror} has of that line is {version}"));
        }
        let name = format!("node-v{version}-{}", target());
        let archive = get(&format!("{mirror}/v{version}/{name}{EXTENSION}"))?;
        if !base::sha256(&archive).eq_ignore_ascii_case(&checksum) {
            return Err(problem!("{name}{EXTENSION} does not match its checksum in SHASUMS256.txt"));
        }

        fs_err::create_dir_all(self.builds())?;
        let staging = tempfile::Builder::new().prefix(".dshpin-tmp").tempdir_in(self.builds())?;
        unpack(&archive, staging.path())
            .map_err(|why| problem!("{name}{EXTENSION} cannot be unpacked: {why}"))?;
        let unpacked = staging.path().join(&name);
        identify::ask(&program_in(&unpacked))
            .map_err(|why| why.context(format!("{name} does not run here")))?;
        files::flush_folder(&unpacked)?;

        let folder = self.builds().join(version.to_string());
        let node = Node { path: program_in(&folder), version };
        if !node.path.is_file() {
            files::remove(&folder)?;
        }
        match files::rename(&unpacked, &folder) {
            // Another command may have been quicker.
            Err(error) if !node.path.is_file() => Err(error.into()),
            _ => Ok(node),
        }
    }

    fn builds(&self) -> PathBuf {
        self.cache.join(format!("node-{}", target()))
    }
}

/// The checksum and version of this platform's archive.
fn listed_build(sums: &str) -> Option<(String, Version)> {
    let suffix = format!("-{}{EXTENSION}", target());
    sums.lines().find_map(|line| {
        let (checksum, file) = line.split_once(' ')?;
        let version = file.trim().strip_prefix("node-v")?.strip_suffix(&suffix)?;
        Some((checksum.to_owned(), Version::parse(version).ok()?))
    })
}

/// This platform, as the names of Node's archives have it.
pub(super) fn target() -> String {
    let os = if cfg!(windows) { "win" } else { platform::os() };
    let cpu = if (os, platform::cpu()) == ("linux", "ppc64") { "ppc64le" } else { platform::cpu() };
    let libc = if platform::libc() == Some("musl") { "-musl" } else { "" };
    format!("{os}-{cpu}{libc}")
}

fn program_in(build: &Path) -> PathBuf {
    if cfg!(windows) { build.join(PROGRAM) } else { build.join("bin").join(PROGRAM) }
}

const EXTENSION: &str = if cfg!(windows) { ".zip" } else { ".tar.gz" };

/// Both libraries refuse to write outside `folder`.
#[cfg(unix)]
fn unpack(archive: &[u8], folder: &Path) -> std::io::Result<()> {
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(folder)
}

#[cfg(windows)]
fn unpack(archive: &[u8], folder: &Path) -> std::io::Result<()> {
    Ok(zip::ZipArchive::new(std::io::Cursor::new(archive))?.extract(folder)?)
}
