//! Reading with a limit, and writing so that a reader sees the old file or the new one.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

pub use path_clean::clean;

use crate::{Code, Result, parallel, platform, problem};

/// The largest configuration or source file that is read whole.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn read(file: &Path) -> Result<Vec<u8>> {
    read_optional(file)?
        .ok_or_else(|| problem!("there is no such file").code(Code::Io).in_file(file).hint("check the path"))
}

/// `None` when the file does not exist.
pub fn read_optional(file: &Path) -> Result<Option<Vec<u8>>> {
    let handle = match fs_err::File::open(file) {
        Err(error) if is_missing(&error) => return Ok(None),
        handle => handle?,
    };
    let size = handle.metadata()?.len();
    let mut bytes = Vec::with_capacity(size.min(MAX_FILE_BYTES) as usize + 1);
    // A pipe or a device says that its size is 0.
    if size > MAX_FILE_BYTES
        || handle.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
    {
        let limit = problem!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
            .code(Code::InvalidFile);
        return Err(limit.in_file(file).hint("check that this is the right file"));
    }
    Ok(Some(bytes))
}

/// Whether reading it uses it up, as with the pipe behind a shell's `<(...)`.
pub fn is_stream(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Replaces a user's file durably, keeping its mode and writing through a symlink.
pub fn write_durable(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = real(file).unwrap_or_else(|_| file.to_owned());
    let temporary = write_beside(&file, &[bytes])?;
    if let Ok(existing) = std::fs::metadata(&file) {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.as_file().sync_all()?;
    rename(&temporary.into_temp_path(), &file)
}

/// Durably writes a file that only its owner can read, in a folder that only they can enter.
pub fn write_private(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = write_beside(file, &[bytes])?;
    platform::set_mode(temporary.path(), 0o600)?;
    temporary.as_file().sync_all()?;
    rename(&temporary.into_temp_path(), file)
}

/// Replaces a file that can be rebuilt: atomic, but not flushed to the disk.
pub fn write_cache(file: &Path, bytes: &[u8]) -> io::Result<()> {
    write_cache_parts(file, &[bytes])
}

pub fn write_cache_parts(file: &Path, parts: &[&[u8]]) -> io::Result<()> {
    rename(&write_beside(file, parts)?.into_temp_path(), file)
}

fn write_beside(file: &Path, parts: &[&[u8]]) -> io::Result<tempfile::NamedTempFile> {
    let folder = file.parent().unwrap_or(Path::new("."));
    let create = || {
        tempfile::Builder::new().prefix(".dshpin-tmp").make_in(folder, |path| std::fs::File::create_new(path))
    };
    let written = create().or_else(|_| fs_err::create_dir_all(folder).and_then(|()| create()));
    written
        .and_then(|mut temporary| {
            parts.iter().try_for_each(|part| temporary.write_all(part)).map(|()| temporary)
        })
        .map_err(|error| failed_to(format!("write {}", file.display()), &error))
}

/// Waits until every file below a folder is on the disk, so that a power cut cannot empty one.
pub fn flush_folder(folder: &Path) -> io::Result<()> {
    const AT_ONCE: usize = 32;
    let entries: Vec<_> = walkdir::WalkDir::new(folder).into_iter().collect::<Result<_, _>>()?;
    let flush = |entry: &walkdir::DirEntry| match entry.file_type().is_file() {
        true => open_for_upkeep(entry.path())?.sync_all(),
        false => Ok(()),
    };
    let is_refused = |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    parallel::map_on(AT_ONCE, &entries, flush)
        .into_iter()
        .filter(|it| !it.as_ref().is_err_and(is_refused))
        .collect()
}

/// Opens a file to flush or date it. Windows does that only to one that is open for writing, and elsewhere
/// a file may be read-only.
pub fn open_for_upkeep(file: &Path) -> io::Result<std::fs::File> {
    std::fs::File::options().append(true).open(file).or_else(|_| std::fs::File::open(file))
}

/// Creates a folder that only its owner can read and that git passes over.
pub fn create_private(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    platform::set_mode(folder, 0o700)?;
    fs_err::write(folder.join(".gitignore"), "*\n")
}

/// Renames, making the new place's folder if need be.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let attempt = || patiently(|| std::fs::rename(from, to));
    let renamed = match attempt() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs_err::create_dir_all(to.parent().unwrap_or(to))?;
            attempt()
        }
        outcome => outcome,
    };
    renamed.map_err(|error| failed_to(format!("move {} to {}", from.display(), to.display()), &error))
}

/// Tries again for about a second while a file is held, as a scanner or an editor does on Windows.
fn patiently(attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    for pause in [1, 4, 16, 64, 256, 512] {
        match attempt() {
            Err(error) if platform::is_held(&error) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}

fn failed_to(action: String, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("failed to {action}: {error}"))
}

/// Whether anything is at a path, even a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Removes a file, a link or a whole folder, following no link. A missing path is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    let removed = patiently(|| match path.symlink_metadata() {
        Err(error) if is_missing(&error) => Ok(()),
        Err(error) => Err(error),
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            std::fs::remove_dir_all(path)
        }),
        Ok(found) if found.is_symlink() => platform::remove_link(path),
        Ok(_) => std::fs::remove_file(path),
    });
    removed.map_err(|error| failed_to(format!("remove {}", path.display()), &error))
}

/// Lets the owner move and delete a folder and all below it, as far as it can. Some builds take that right away.
pub fn make_writable(folder: &Path) {
    let Some(found) = folder.symlink_metadata().ok().filter(|found| found.is_dir()) else { return };
    if platform::mode(&found) & 0o700 != 0o700 {
        _ = platform::set_mode(folder, platform::mode(&found) | 0o700);
    }
    children(folder).iter().for_each(|child| make_writable(child));
}

/// Copies the files and folders whose names `wanted` accepts, at every depth. A link to a folder
/// stays a link.
pub fn copy_folder(from: &Path, to: &Path, wanted: &dyn Fn(&str) -> bool) -> io::Result<()> {
    fs_err::create_dir_all(to)?;
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type()? {
            _ if !wanted(&entry.file_name().to_string_lossy()) => {}
            kind if kind.is_dir() => copy_folder(&source, &target, wanted)?,
            _ if source.is_dir() => platform::link_folder(&real(source)?, &target)?,
            _ if source.is_file() => _ = fs_err::copy(source, target)?,
            _ => {}
        }
    }
    Ok(())
}

/// The entries of a folder, sorted; none when it cannot be listed.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// An absolute path with no `.` or `..`, as Node's `path.resolve` gives it. A leading `~` is the user's
/// home, since cmd and Windows PowerShell pass it on as it is.
pub fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    Ok(clean(std::path::absolute(from_home(path.as_ref()))?))
}

/// A path with every link followed, as Node's `realpath` gives it.
pub fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    #[expect(clippy::disallowed_methods)]
    fs_err::canonicalize(path.as_ref()).map(platform::plain)
}

/// Where a path that a user wrote leads from `base`. A leading `~` is their home.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    clean(base.join(from_home(path.as_ref())))
}

fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// A path with forward slashes, which every platform reads.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a path only goes down from where it starts.
pub fn stays_inside(path: impl AsRef<Path>) -> bool {
    path.as_ref().components().all(|part| matches!(part, Component::Normal(_)))
}
