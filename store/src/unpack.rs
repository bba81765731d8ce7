//! Reading package tarballs. Like npm, this drops the first folder of every path and takes only
//! plain files, so no link can lead a later entry outside. Like pnpm, it leaves out a file that has
//! the name of a folder with files in it.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use base::{Code, Problem, Remedy, Result, files, platform, problem, text};
use flate2::bufread::MultiGzDecoder;

use crate::Archive;

const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: u64 = 250_000;
const MAX_PATH_BYTES: usize = 1024;
/// Past a 25th of a limit, a tarball is read to its end before any more of it is written.
const SURVEY_AT: u64 = 25;
const BUFFER_BYTES: usize = 120 << 10;

/// Writes a tarball's files into `folder`, which must not exist yet.
pub fn unpack(tarball: &Path, folder: &Path) -> Result<()> {
    unpack_only(tarball, folder, |_| true)
}

/// The same, for the files whose paths are wanted.
pub fn unpack_only(tarball: &Path, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    let mut made = HashSet::from([String::new()]);
    let (mut count, mut bytes, mut surveyed) = (0, 0, false);
    each_file(tarball, |path, executable, content| {
        if !is_wanted(path) {
            return Ok(ControlFlow::Continue(()));
        }
        (count, bytes) = (count + 1, bytes + content.size);
        if !surveyed && (count > MAX_ENTRIES / SURVEY_AT || bytes > MAX_UNPACKED_BYTES / SURVEY_AT) {
            each_file(tarball, |_, _, _| Ok(ControlFlow::Continue(())))?;
            surveyed = true;
        }
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        if !made.contains(parent) {
            make_folder(folder, parent)?;
            made.insert(parent.to_owned());
        }
        let target = folder.join(path);
        let written = platform::create_with_mode(&target, if executable { 0o777 } else { 0o666 })
            .and_then(|mut file| content.chunks(|chunk| file.write_all(chunk)));
        match written {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(damaged("it ends in the middle of a file"))
            }
            Err(error) if !target.is_dir() => {
                Err(io::Error::new(error.kind(), format!("failed to write {}: {error}", target.display()))
                    .into())
            }
            _ => Ok(ControlFlow::Continue(())),
        }
    })
}

/// Makes the folder `path` below `top`, in place of any file that is in its way.
fn make_folder(top: &Path, path: &str) -> io::Result<()> {
    fs_err::create_dir_all(top.join(path)).or_else(|error| {
        let file = Path::new(path).ancestors().map(|above| top.join(above)).find(|above| above.is_file());
        fs_err::remove_file(file.ok_or(error)?)?;
        fs_err::create_dir_all(top.join(path))
    })
}

/// The package.json at the top of a tarball.
pub fn read_manifest(tarball: &Path) -> Result<Vec<u8>> {
    let mut manifest = None;
    each_file(tarball, |path, _, content| {
        if path != "package.json" {
            return Ok(ControlFlow::Continue(()));
        }
        manifest = Some(text::decode_lossy(&content.whole()?).as_bytes().to_vec());
        Ok(ControlFlow::Break(()))
    })?;
    manifest.ok_or_else(|| {
        problem!("the tarball has no package.json").hint("make it with `npm pack`").remedy(Remedy::Pack)
    })
}

/// The files of a tarball that are missing from `folder` or differ there.
pub fn differences(tarball: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(compare(tarball, folder)?.into_iter().filter(|(_, same)| !same).map(|(path, _)| path).collect())
}

/// For each file of a tarball, its place in `folder` and whether it is the same there.
pub fn compare(tarball: &Path, folder: &Path) -> Result<BTreeMap<PathBuf, bool>> {
    // The last entry for a path is the one that counts.
    let mut same = BTreeMap::new();
    each_file(tarball, |path, _, content| {
        let (on_disk, mut offset) = (std::fs::read(folder.join(path)).ok(), 0);
        let mut equal = true;
        content.chunks(|chunk| {
            equal &=
                on_disk.as_ref().and_then(|bytes| bytes.get(offset..offset + chunk.len())) == Some(chunk);
            offset += chunk.len();
            Ok(())
        })?;
        same.insert(folder.join(path), equal && on_disk.is_some_and(|bytes| bytes.len() == offset));
        Ok(ControlFlow::Continue(()))
    })?;
    let folders: HashSet<_> = same.keys().flat_map(|file| file.ancestors().skip(1)).collect();
    Ok(same
        .iter()
        .filter(|(file, _)| !folders.contains(file.as_path()))
        .map(|(file, same)| (file.clone(), *same))
        .collect())
}

/// One file's bytes, as they should be installed.
struct Content<'a> {
    reader: &'a mut dyn Read,
    size: u64,
    buffer: &'a mut Vec<u8>,
    is_manifest: bool,
}

impl Content<'_> {
    fn chunks(&mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if self.is_manifest {
            // The host reads package.json with JSON.parse, which fails on a byte-order mark.
            let bytes = self.whole()?;
            return take(text::decode_lossy(&bytes).as_bytes());
        }
        while self.size > 0 {
            let length = self.size.min(BUFFER_BYTES as u64);
            self.buffer.resize(self.buffer.len().max(length as usize), 0);
            let chunk = &mut self.buffer[..length as usize];
            self.reader.read_exact(chunk)?;
            take(chunk)?;
            self.size -= length;
        }
        Ok(())
    }

    fn whole(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.reader.read_exact(&mut bytes).map(|()| bytes)
    }
}

fn each_file(
    tarball: &Path,
    mut visit: impl FnMut(&str, bool, &mut Content) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut file = BufReader::with_capacity(64 << 10, fs_err::File::open(tarball)?);
    let plain: Box<dyn Read> = if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut archive = Archive::new(BufReader::with_capacity(BUFFER_BYTES, plain));
    let (mut buffer, mut total) = (Vec::new(), 0u64);

    for index in 0.. {
        let Some(mut entry) = archive.next_entry().map_err(damaged)? else { break };
        let size = entry.size;
        total = total.saturating_add(size);
        if total > MAX_UNPACKED_BYTES || index == MAX_ENTRIES {
            return Err(damaged(format!(
                "it holds over {} GiB or {MAX_ENTRIES} files",
                MAX_UNPACKED_BYTES >> 30
            )));
        }
        let Some(path) = inner_path(&entry.path)? else { continue };
        if !entry.kind.is_file() && !entry.kind.is_contiguous() {
            continue;
        }
        let executable = entry.mode.is_some_and(|mode| mode & 0o111 != 0);
        let is_manifest = path.rsplit('/').next() == Some("package.json");
        if is_manifest && size > files::MAX_FILE_BYTES {
            return Err(damaged(format!("{path} is too large")));
        }
        if visit(
            &path,
            executable,
            &mut Content { reader: &mut entry, size, buffer: &mut buffer, is_manifest },
        )?
        .is_break()
        {
            break;
        }
    }
    Ok(())
}

/// `None` for the top level itself, and for a path such as `a/../b`, which npm leaves out too.
fn inner_path(name: &str) -> Result<Option<String>> {
    if name.len() > MAX_PATH_BYTES {
        return Err(damaged(format!("the path `{name:.60}...` is over {MAX_PATH_BYTES} bytes long")));
    }
    let segments: Vec<_> =
        name.split(['/', '\\']).filter(|part| !part.is_empty()).skip(1).filter(|part| *part != ".").collect();
    let depth = segments.iter().try_fold(0u32, |depth, part| match *part {
        ".." => depth.checked_sub(1),
        _ if cfg!(windows) && part.contains(':') => None,
        _ => Some(depth + 1),
    });
    if name.starts_with("..") || depth.is_none() {
        return Err(damaged(format!("`{name}` leads outside the package")));
    }
    Ok((!segments.is_empty() && !segments.contains(&"..")).then(|| segments.join("/")))
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    problem!("the tarball cannot be unpacked: {cause}")
        .code(Code::InvalidFile)
        .hint("choose another version, or tell the package's author")
}
