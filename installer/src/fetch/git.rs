//! Git repositories: finding the commit that a spec means, and checking it out.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Code, Problem, Result, files, problem};
use layers::secrets;
use registry_client::Network;
use resolver::{GitRef, GitSpec, Version};

use crate::context::Context;

/// A remote repository, and an empty folder to work in.
pub struct Repository<'a> {
    url: String,
    dir: &'a Path,
}

/// The commit, where a reference spells it out.
pub fn whole_commit(reference: &GitRef) -> Option<String> {
    match reference {
        GitRef::Named(name) if name.len() >= 40 && is_hex(name) => Some(name.to_lowercase()),
        _ => None,
    }
}

fn is_hex(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> Repository<'a> {
    pub fn new(context: &Context, url: String, dir: &'a Path) -> Result<Self> {
        let repository = Self { url, dir };
        if context.network == Network::Offline && !repository.url.starts_with("file:") {
            let absent = problem!("{} is not in the store", repository.shown()).code(Code::Offline);
            return Err(absent.hint("run it once without --offline"));
        }
        context.reporter.progress(&format!("fetching {}", repository.shown()), 0, 0);
        Ok(repository)
    }

    pub fn find_commit(self, reference: &GitRef) -> Result<String> {
        let (repository, listing) = self.reach(|at| at.git(&["ls-remote", "--", &at.url]))?;
        let refs: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
        let commit_of =
            |form: &str| refs.iter().find(|(_, name)| *name == form).map(|(commit, _)| commit.to_string());
        // An annotated tag is listed twice; the entry that ends in ^{} is its commit.
        let find = |name: &str| {
            let forms =
                [("refs/tags/", "^{}"), ("refs/tags/", ""), ("refs/heads/", ""), ("refs/", ""), ("", "")];
            forms.iter().find_map(|(prefix, suffix)| commit_of(&format!("{prefix}{name}{suffix}")))
        };
        let (wanted, found) = match reference {
            GitRef::Head => ("default branch".to_owned(), find("HEAD")),
            GitRef::Semver(range) => {
                let tags = refs.iter().filter_map(|(_, name)| name.strip_prefix("refs/tags/"));
                let versions = tags.filter_map(|tag| Some((Version::parse(tag).ok()?, tag)));
                let newest = versions.filter(|(version, _)| range.matches(version)).max();
                (format!("tag that matches {range}"), newest.and_then(|(_, tag)| find(tag)))
            }
            GitRef::Named(name) => {
                (format!("branch, tag or commit `{name}`"), find(name).or_else(|| repository.lengthen(name)))
            }
        };
        found.ok_or_else(|| repository.lacks(&wanted).hint("check what follows the # in the spec"))
    }

    /// The commit that an abbreviation stands for, which only the whole history can tell.
    fn lengthen(&self, short: &str) -> Option<String> {
        if !is_hex(short) {
            return None;
        }
        self.git(&["init", "-q"]).and_then(|_| self.fetch_all()).ok()?;
        self.git(&["rev-parse", "--verify", &format!("{short}^{{commit}}")]).ok()
    }

    /// Returns the package's folder, which is `path` or the top.
    pub fn check_out(self, commit: &str, path: Option<&str>) -> Result<PathBuf> {
        self.git(&["init", "-q"])?;
        // Not every server lets a commit be fetched by its id.
        let (repository, _) = self.reach(|at| {
            at.git(&["fetch", "-q", "--depth=1", "--", &at.url, commit]).or_else(|_| at.fetch_all())
        })?;
        if let Err(problem) = repository.git(&["checkout", "-q", commit, "--"]) {
            let hint = "check what follows the # in the spec, or move to another commit with `update`";
            let is_there = repository.git(&["cat-file", "-e", commit]).is_ok();
            return Err(if is_there {
                problem
            } else {
                repository.lacks(&format!("commit {commit}")).hint(hint)
            });
        }
        if repository.dir.join(".gitmodules").exists() {
            repository.git(&["remote", "add", "--", "origin", &repository.url])?;
            repository.git(&["submodule", "update", "-q", "--init", "--recursive"])?;
        }
        let (top, dir) = (files::real(repository.dir)?, repository.dir.join(path.unwrap_or_default()));
        if !files::real(&dir).is_ok_and(|dir| dir.starts_with(top)) || !dir.join("package.json").exists() {
            let lack = repository.lacks(&format!("package.json in {}", path.unwrap_or("its top folder")));
            return Err(lack.hint("name the package's folder by ending the spec with #path:FOLDER"));
        }
        Ok(dir)
    }

    fn lacks(&self, what: &str) -> Problem {
        problem!("{} has no {what}", self.shown()).code(Code::Git)
    }

    fn shown(&self) -> String {
        secrets::strip_url(&self.url).into_owned()
    }

    /// A private repository on a well-known host is usually open to the user's ssh key.
    fn reach(self, request: impl Fn(&Self) -> Result<String>) -> Result<(Self, String)> {
        let problem = match request(&self) {
            Ok(answer) => return Ok((self, answer)),
            Err(problem) => problem,
        };
        let over_ssh = GitSpec::over_ssh(&self.url).map(|url| Self { url, ..self });
        over_ssh.and_then(|other| request(&other).ok().map(|answer| (other, answer))).ok_or(problem)
    }

    fn fetch_all(&self) -> Result<String> {
        self.git(&["fetch", "-q", "--tags", "--", &self.url, "+refs/heads/*:refs/remotes/origin/*"])
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        // The same commit must give the same files on every machine.
        for setting in [
            "core.autocrlf=false",
            "core.eol=lf",
            "core.longpaths=true",
            "core.hooksPath=",
            "protocol.ext.allow=never",
        ] {
            command.args(["-c", setting]);
        }
        // Set inside git hooks, where they would point at the user's own repository.
        for variable in
            ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"]
        {
            command.env_remove(variable);
        }
        if !std::io::stdin().is_terminal() || GitSpec::over_ssh(&self.url).is_some() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        let output = command.args(arguments).current_dir(self.dir).stdin(Stdio::null()).output();
        let output = output.map_err(|error| {
            problem!("cannot run git: {error}").code(Code::Git).hint("install git and put it on PATH")
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let is_cause = |line: &&str| !line.trim().is_empty() && !line.to_lowercase().starts_with("warning:");
        let cause = said.lines().find(is_cause).unwrap_or_default();
        let cause: Vec<_> = cause.split('\'').map(secrets::strip_url).collect();
        Err(problem!("git cannot fetch {}: {}", self.shown(), cause.join("'").trim_start_matches("fatal: "))
            .code(Code::Git)
            .hint("check the address and your access; for a private repository use git+ssh://"))
    }
}
