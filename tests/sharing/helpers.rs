use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::support::*;

pub const PATCH: &str = "cordis.patch.yml";
pub const LOCK: &str = "dshpin.lock";
/// What a team commits.
pub const COMMITTED: [&str; 3] = ["package.json", PATCH, LOCK];

pub const LEAF_PATCH: &str = "\
diff --git a/index.js b/index.js
--- a/index.js
+++ b/index.js
@@ -1 +1 @@
-export const version = '1.0.0';
+export const version = 'ours';
";

pub type Entries = BTreeMap<String, Vec<u8>>;

/// `web` with the bundle greeter, which needs the library leaf.
pub fn with_greeter() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("leaf", "^1.0.0"));
    sandbox.plugin("add greeter").ok();
    sandbox
}

impl Sandbox {
    /// Another machine, with an empty store and the same packages at another address.
    pub fn colleague(&self) -> Self {
        Self::using(self.registry.copy())
    }

    /// A colleague whose `web` has only the committed files.
    pub fn clone_elsewhere(&self) -> Self {
        let other = self.colleague();
        COMMITTED.iter().for_each(|name| other.write(other.web(name), self.read(self.web(name))));
        other
    }

    /// A machine that no registry answers.
    pub fn cut_off() -> Self {
        let sandbox = Self::using(Registry::start());
        sandbox.registry.stop();
        sandbox
    }

    pub fn set_patch(&self, yaml: &str) {
        self.write(self.web(PATCH), yaml);
    }

    /// Replaces text in one of the web profile's files.
    #[track_caller]
    pub fn edit_web(&self, name: &str, old: &str, new: &str) {
        let text = self.read(self.web(name));
        assert!(text.contains(old), "no `{old}` in:\n{text}");
        self.write(self.web(name), text.replacen(old, new, 1));
    }

    pub fn add_to_workspace(&self, yaml: &str) {
        let file = self.web("pnpm-workspace.yaml");
        self.write(&file, self.read(&file) + yaml);
    }

    /// The dump, with nothing of where the home is.
    #[track_caller]
    pub fn tree_of(&self, profile: &str) -> String {
        let dump = self.run(&format!("--profile {profile} --dump-config")).ok().stdout;
        dump.replace(self.home.join("profiles").join(profile).to_str().unwrap(), "PROFILE")
    }

    /// The web profile's packages, without dshpin's own records.
    pub fn package_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = Self::files_in(&self.web("node_modules"));
        files.retain(|path, _| !path.to_str().unwrap().starts_with(".dshpin"));
        files
    }

    /// Exports `web`, and returns the archive.
    #[track_caller]
    pub fn export(&self, flags: &str) -> Vec<u8> {
        self.run(&format!("profile export web -o web.tgz {flags}")).ok();
        std::fs::read(self.root.join("web.tgz")).unwrap()
    }

    pub fn import(&self, archive: &[u8], flags: &str) -> Output {
        self.write("web.tgz", archive);
        self.run(&format!("profile import web.tgz web {flags}"))
    }

    pub fn git_in(&self, dir: &Path, line: &str) -> Output {
        let identity =
            ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"];
        self.program("git").current_dir(dir).args(identity).args(line.split_whitespace()).finish()
    }
}

pub fn entries_of(archive: &[u8]) -> Entries {
    let mut archive = tar::Archive::new(GzDecoder::new(archive));
    let read = |mut entry: tar::Entry<_>| {
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        (String::from_utf8(entry.path_bytes().into_owned()).unwrap(), content)
    };
    archive.entries().unwrap().map(Result::unwrap).map(read).collect()
}

/// Writes short paths as they are, even those that the tar crate would refuse.
pub fn archive_of(entries: &Entries) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        match header.as_old_mut().name.get_mut(..path.len()) {
            Some(name) => {
                name.copy_from_slice(path.as_bytes());
                header.set_cksum();
                archive.append(&header, content.as_slice()).unwrap();
            }
            None => archive.append_data(&mut header, path, content.as_slice()).unwrap(),
        }
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// All that an archive holds, and the tarballs inside it, as text.
pub fn text_of(archive: &[u8]) -> String {
    let text = |(path, content): (String, Vec<u8>)| {
        let inner =
            if path.ends_with(".tgz") { text_of(&content) } else { String::from_utf8_lossy(&content).into() };
        format!("{path}\n{inner}\n")
    };
    entries_of(archive).into_iter().map(text).collect()
}

/// Boots `web` on the real host, and sees that it serves its page.
pub fn assert_web_boots(sandbox: &Sandbox) {
    let mut web = sandbox.command("web --locked --no-open --port 0").start();
    web.wait_for("started greeter 1.0.0");
    assert!(http_get(&web.wait_for_url()).contains("<html"));
}
