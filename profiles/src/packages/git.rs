//! Packages from git: a commit is checked out, prepared if that is approved, and packed into the store.

use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, Stdio};

use base::{Result, files, problem};
use layers::secrets;
use registry_client::Network;
use resolver::{GitRef, GitSpec, Package, Source, Version};
use store::Integrity;

use super::{Fetcher, pack};

/// The file in the store that names the tarball of a commit.
pub fn record_name(package: &Package, prepared: bool) -> String {
    base::sha256(format!("{} {prepared}", package.reference()))
}

pub fn recorded_tarball(record: &Path) -> Option<Integrity> {
    Integrity::parse(&std::fs::read_to_string(record).ok()?).ok()
}

impl Fetcher {
    pub(super) fn git_commit(&self, spec: &GitSpec) -> Result<String> {
        let is_hex = |name: &str| name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if let GitRef::Named(name) = &spec.reference
            && name.len() >= 40
            && is_hex(name)
        {
            return Ok(name.to_lowercase());
        }
        let scratch = self.context.store.scratch_folder()?;
        let (repository, listing) =
            self.repository(&spec.url, scratch.path())?.reach(|at| at.git(&["ls-remote", "--", &at.url]))?;
        let refs: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
        // An annotated tag is listed twice; the entry that ends in ^{} is its commit.
        let find = |name: &str| {
            let forms =
                [format!("refs/tags/{name}^{{}}"), format!("refs/tags/{name}"), format!("refs/heads/{name}")];
            let mut forms = forms.into_iter().chain([format!("refs/{name}"), name.to_owned()]);
            forms
                .find_map(|form| refs.iter().find(|(_, listed)| *listed == form))
                .map(|(commit, _)| commit.to_string())
        };
        let (wanted, found) = match &spec.reference {
            GitRef::Head => ("default branch".to_owned(), find("HEAD")),
            GitRef::Semver(range) => {
                let tags = refs.iter().filter_map(|(_, name)| name.strip_prefix("refs/tags/"));
                let versions = tags.filter_map(|tag| Some((Version::parse(tag).ok()?, tag)));
                let newest = versions.filter(|(version, _)| range.matches(version)).max();
                (format!("tag that matches {range}"), newest.and_then(|(_, tag)| find(tag)))
            }
            GitRef::Named(name) => {
                let abbreviated = || {
                    repository.git(&["init", "-q"]).and_then(|_| repository.fetch_all()).ok()?;
                    repository.git(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).ok()
                };
                (
                    format!("branch, tag or commit `{name}`"),
                    find(name).or_else(|| is_hex(name).then(abbreviated)?),
                )
            }
        };
        found.ok_or_else(|| {
            problem!("{} has no {wanted}", repository.shown()).hint("check what follows the # in the spec")
        })
    }

    pub(super) fn git_tarball(&self, package: &Package, prepared: bool) -> Result<Integrity> {
        let Source::Git { url, commit, path } = &package.source else { return self.tarball(package) };
        let store = &self.context.store;
        let record = store.git().join(record_name(package, prepared));
        let imported = self.imported.as_ref().map(|folder| folder.join(record_name(package, false)));
        let mut recorded = imported.iter().chain([&record]).filter_map(|file| recorded_tarball(file));
        if let Some(tarball) = recorded.find(|tarball| store.has_tarball(tarball)) {
            return Ok(tarball);
        }

        let scratch = store.scratch_folder()?;
        let repository = self.repository(url, scratch.path())?;
        repository.git(&["init", "-q"])?;
        // Not every server lets a commit be fetched by its id.
        let (repository, _) = repository.reach(|at| {
            at.git(&["fetch", "-q", "--depth=1", "--", &at.url, commit]).or_else(|_| at.fetch_all())
        })?;
        repository.git(&["checkout", "-q", commit, "--"]).map_err(|problem| {
            match repository.git(&["cat-file", "-e", commit]) {
                Ok(_) => problem,
                Err(_) => problem!("{} has no commit {commit}", repository.shown())
                    .hint("check what follows the # in the spec, or move to another commit with `update`"),
            }
        })?;
        if scratch.path().join(".gitmodules").exists() {
            repository.git(&["remote", "add", "--", "origin", &repository.url])?;
            repository.git(&["submodule", "update", "-q", "--init", "--recursive"])?;
        }
        let dir = scratch.path().join(path.as_deref().unwrap_or_default());
        let is_inside = dir
            .canonicalize()
            .is_ok_and(|dir| scratch.path().canonicalize().is_ok_and(|top| dir.starts_with(top)));
        if !is_inside || !dir.join("package.json").exists() {
            let place = path.as_deref().unwrap_or("its top folder");
            return Err(problem!("{} has no package.json in {place}", repository.shown())
                .hint("name the package's folder by ending the spec with #path:FOLDER"));
        }
        if prepared {
            self.prepare(package, &dir)?;
        }
        let tarball = store.add_tarball(&mut pack(&dir)?.as_slice(), None)?;
        files::write_cache(&record, tarball.to_string().as_bytes())?;
        Ok(tarball)
    }

    fn repository<'a>(&self, url: &str, dir: &'a Path) -> Result<Repository<'a>> {
        let repository = Repository { url: self.full_url(url), dir };
        if self.context.network == Network::Offline && !url.starts_with("file:") {
            return Err(
                problem!("{} is not in the store", repository.shown()).hint("run it once without --offline")
            );
        }
        self.context.reporter.progress(&format!("fetching {}", repository.shown()), 0, 0);
        Ok(repository)
    }
}

struct Repository<'a> {
    url: String,
    dir: &'a Path,
}

impl Repository<'_> {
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
        let output = output
            .map_err(|error| problem!("cannot run git: {error}").hint("install git and put it on PATH"))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let is_cause = |line: &&str| !line.trim().is_empty() && !line.to_lowercase().starts_with("warning:");
        let cause = said.lines().find(is_cause).unwrap_or_default();
        let cause: Vec<_> = cause.split('\'').map(secrets::strip_url).collect();
        Err(problem!("git cannot fetch {}: {}", self.shown(), cause.join("'").trim_start_matches("fatal: "))
            .hint("check the address and your access; for a private repository use git+ssh://"))
    }
}
