//! Git repositories in a sandbox, which stand in for those of GitHub and example.com.

use std::path::PathBuf;

use crate::support::*;

pub struct Repository<'a> {
    sandbox: &'a Sandbox,
    pub dir: PathBuf,
}

impl<'a> Repository<'a> {
    /// `acme/NAME`, with one commit. Git is told to use nothing but files.
    pub fn of(sandbox: &'a Sandbox, package: &Package) -> Self {
        let hosts =
            ["https://github.com/", "https://example.com/", "ssh://git@example.com/", "git@example.com:"];
        Self::serve_as(sandbox, &hosts);
        let repository =
            Self { sandbox, dir: sandbox.root.join(format!("../git/acme/{}.git", package.name())) };
        std::fs::create_dir_all(&repository.dir).unwrap();
        repository.git("init -q -b main");
        repository.commit(package);
        repository
    }

    pub fn serve_as(sandbox: &Sandbox, prefixes: &[&str]) {
        let rewrites: String = prefixes.iter().map(|prefix| format!("insteadOf = {prefix}\n")).collect();
        let top = url_of(&sandbox.root.join("../git"));
        let rest = "[user]\nname = Test\nemail = test@example.com\n[protocol]\nallow = never\n[protocol \"file\"]\nallow = always";
        sandbox.write(".gitconfig", format!("[url \"{top}/\"]\n{rewrites}{rest}\n"));
    }

    /// Returns the commit's id.
    pub fn commit(&self, package: &Package) -> String {
        package.write_to(&self.dir);
        self.git("add .");
        self.git("commit -q -m change");
        self.git("rev-parse HEAD")
    }

    pub fn spec(&self) -> String {
        format!("git+{}", url_of(&self.dir))
    }

    pub fn git(&self, line: &str) -> String {
        let output = self.sandbox.program("git").args(line.split(' ')).current_dir(&self.dir).finish();
        output.ok().stdout.trim().to_owned()
    }
}

fn url_of(path: &std::path::Path) -> String {
    let path = base::files::clean(path).to_str().unwrap().replace('\\', "/");
    format!("file:///{}", path.trim_start_matches('/'))
}
