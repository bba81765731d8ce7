//! A profile as a git revision has it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Code, Result, files, problem};
use bundle::check::Files;
use installer::Context;
use profiles::names::{IN_PROJECT, MANIFEST};
use profiles::{Lock, Mode, Profile, Snapshot, View, open, read_files};
use resolver::Source;
use tempfile::TempDir;

/// Links that lead on to other links, as in a circle, are followed no further.
const MAX_LINKS: usize = 8;

/// The view names the files by their places in the working tree, and reads them from a copy.
pub struct Checkout {
    pub view: View,
    _planned: View,
    _copy: TempDir,
}

/// `path` starts at the top of the repository, as in git, or else at the current folder.
pub fn check_out(context: &Context, revision: &str, path: &str) -> Result<Checkout> {
    let here = files::absolute(".")?;
    let top = files::clean(here.join(text_of(git(&here, &["rev-parse", "--show-cdup"], "")?)));
    let tree = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")], "");
    let tree = text_of(tree.map_err(|_| {
        problem!("git knows no revision {revision}").code(Code::Git).hint("check the name, or fetch it first")
    })?);
    let copy = tempfile::Builder::new().prefix("dshpin-").tempdir()?;
    let repository = Repository { top: &top, tree, copy: copy.path() };

    let bases = if Path::new(path).starts_with(".") || path.starts_with("..") {
        vec![&here]
    } else {
        vec![&top, &here]
    };
    let folders = bases.into_iter().flat_map(|base| [base.join(path).join(IN_PROJECT), base.join(path)]);
    let Some(dir) = folders.map(files::clean).find(|dir| repository.has(&dir.join(MANIFEST))) else {
        let absent = problem!("revision {revision} has no profile at {path}").code(Code::NoSuchProfile);
        return Err(absent.hint("write REVISION:PATH, as in main:.dsh/profile"));
    };
    let copied = repository.copy(&dir)?;
    // A local bundle's patch is part of what the revision composes.
    for package in Lock::graph_of(&read_files(&copied)?)?.packages.values() {
        if let Source::Link(local) | Source::File(local) = &package.source {
            repository.copy(&files::resolve(&dir, local))?;
        }
    }
    // The registry's settings are private, and so in no revision.
    if let Some(npmrc) = files::read_optional(&dir.join(".npmrc"))? {
        files::write_private(&copied.join(".npmrc"), &npmrc)?;
    }

    let (planned, profile) =
        (open::whole(&Profile::at(context, &copied), Mode::Sync)?, Profile::at(context, &dir));
    let mut disk = Files::default();
    for bundle in planned.manifest.bundles() {
        disk.mount(profile.modules().join(&bundle), planned.folder(&bundle));
    }
    let files = Snapshot { dir: profile.dir.clone(), ..planned.files.clone() };
    Ok(Checkout {
        view: View::new(&profile, planned.host.clone(), files, disk)?,
        _planned: planned,
        _copy: copy,
    })
}

/// One tree of a repository, and the folder that parts of it are copied into.
struct Repository<'a> {
    top: &'a Path,
    tree: String,
    copy: &'a Path,
}

impl Repository<'_> {
    fn has(&self, path: &Path) -> bool {
        self.list(path).is_ok_and(|entries| !entries.is_empty())
    }

    /// Copies what the tree has at a path of the working tree. Returns the copy's path.
    fn copy(&self, path: &Path) -> Result<PathBuf> {
        let copied = self.copy.join(path.strip_prefix(self.top).unwrap_or(Path::new("")));
        self.copy_to(path, &copied, MAX_LINKS).map(|()| copied)
    }

    /// It reads git's objects as they are stored, since a checkout would run filters and hooks.
    fn copy_to(&self, path: &Path, copied: &Path, links_left: usize) -> Result<()> {
        let entries = self.list(path)?;
        let ids: String = entries.iter().map(|entry| format!("{}\n", entry.id)).collect();
        let output = git(self.top, &["cat-file", "--batch=%(objectsize)"], &ids)?;
        let mut rest = &output[..];
        for Entry { is_link, path: source, .. } in entries {
            let Some((content, after)) = next_object(rest) else {
                return Err(problem!("git lacks the content of {}", source.display())
                    .code(Code::Git)
                    .hint("fetch it first"));
            };
            rest = after;
            let target = files::clean(copied.join(source.strip_prefix(path).unwrap_or(&source)));
            if !is_link {
                files::write_cache(&target, content)?;
            } else if links_left > 0 {
                let linked = files::clean(source.with_file_name(&*String::from_utf8_lossy(content)));
                // One that leads to a folder above it would be copied into itself.
                if !source.starts_with(&linked) {
                    self.copy_to(&linked, &target, links_left - 1)?;
                }
            }
        }
        Ok(())
    }

    /// The files at or below a path; none for one outside the repository.
    fn list(&self, path: &Path) -> Result<Vec<Entry>> {
        let Ok(inside) = path.strip_prefix(self.top) else { return Ok(Vec::new()) };
        let pattern = format!("./{}", files::slashed(inside));
        let listing = git(self.top, &["ls-tree", "-r", "-z", &self.tree, "--", &pattern], "")?;
        let read = |line: &str| {
            let (about, name) = line.split_once('\t')?;
            let [mode, "blob", id] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            let entry = Entry {
                id: id.to_owned(),
                is_link: mode == "120000",
                path: files::clean(self.top.join(name)),
            };
            (files::stays_inside(name) && entry.path.starts_with(path)).then_some(entry)
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(read).collect())
    }
}

struct Entry {
    id: String,
    is_link: bool,
    /// In the working tree.
    path: PathBuf,
}

/// An object is its size on a line, its content, and a line end. Returns that content and what follows.
fn next_object(output: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = output.split_at(output.iter().position(|byte| *byte == b'\n')? + 1);
    let (content, rest) = rest.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
    Some((content, rest.get(1..)?))
}

fn git(dir: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    std::io::Seek::rewind(&mut stdin)?;
    let mut command = Command::new("git");
    command.current_dir(dir).arg("--literal-pathspecs").args(arguments).stdin(Stdio::from(stdin));
    let output = command
        .output()
        .map_err(|error| problem!("cannot run git: {error}").code(Code::Git).hint("install git"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let failed = problem!("git failed: {}", text_of(output.stderr)).code(Code::Git);
    Err(failed.hint("name a revision only inside a git repository"))
}

fn text_of(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).trim().to_owned()
}
