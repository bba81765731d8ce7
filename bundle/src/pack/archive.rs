//! The tarball, whose bytes depend on nothing but the files' paths and contents.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::{Result, problem};
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use tar::{EntryType, Header};

use super::{PackedFile, plain_manifest};

/// The tarball is built in memory.
const MAX_BYTES: u64 = 1 << 30;
/// The date that npm gives every entry, in 1985.
const MODIFIED: u64 = 499_162_500;
/// The room for a path in a header.
const NAME_BYTES: usize = 100;
/// Deflate, with no name, no time and an unknown system.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// Changing the level or the block size changes the integrity of every packed git or folder dependency.
const LEVEL: Compression = Compression::new(4);
const BLOCK_BYTES: usize = 512 << 10;

/// The gzipped tar of `files`, read from `dir`, each under `package/`.
pub fn tarball(dir: &Path, files: &[PackedFile]) -> Result<Vec<u8>> {
    write(dir, files, &|path| dir.join(path))
}

/// The same, where `source` says which file holds the content for a path.
pub(super) fn write(dir: &Path, files: &[PackedFile], source: &dyn Fn(&str) -> PathBuf) -> Result<Vec<u8>> {
    let size: u64 = files.iter().map(|file| file.size).sum();
    if size > MAX_BYTES {
        let limit = problem!("the package is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(limit.in_file(dir).hint("list only what users need under `files` in package.json"));
    }
    let mut archive = tar::Builder::new(Vec::with_capacity(size as usize + (files.len() + 1) * 1024));
    let mut content = Vec::new();
    for file in files {
        content.clear();
        let source = source(&file.path);
        match plain_manifest(&source)? {
            Some(manifest) => content.extend(manifest.bytes()),
            None => _ = fs_err::File::open(source)?.read_to_end(&mut content)?,
        }
        append(&mut archive, file, &content)?;
    }
    Ok(gzip(&archive.into_inner()?)?)
}

/// The tar crate's own ways to name an entry do not serve: `set_path` follows the platform's idea of a
/// path, and npm skips the nameless header that `append_pax_extensions` writes.
fn append(archive: &mut tar::Builder<Vec<u8>>, file: &PackedFile, content: &[u8]) -> io::Result<()> {
    let path = format!("package/{}", file.path);
    let short = &path[..path.floor_char_boundary(NAME_BYTES)];
    let mut write = |kind, name: &str, content: &[u8]| {
        let mut header = Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(MODIFIED);
        header.set_cksum();
        archive.append(&header, content)
    };
    if short != path || !path.is_ascii() {
        write(EntryType::XHeader, "PaxHeader", path_record(&path).as_bytes())?;
    }
    write(EntryType::Regular, short, content)
}

/// A pax record starts with its own length, whose digits count too.
fn path_record(path: &str) -> String {
    let body = format!(" path={path}\n");
    let with_digits_of = |number: usize| body.len() + number.to_string().len();
    format!("{}{body}", with_digits_of(with_digits_of(body.len())))
}

/// One gzip stream of blocks that are deflated apart. A plain encoder gives other bytes, and format 1 of
/// the lockfile holds the hash of these for each copied folder.
fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let inputs: Vec<_> = bytes.chunks(BLOCK_BYTES).zip(1..).collect();
    let blocks = base::parallel::map(&inputs, |&(input, number)| deflate(input, number == inputs.len()));
    let mut stream = GZIP_HEADER.to_vec();
    for block in blocks {
        stream.extend(block?);
    }
    let mut checksum = Crc::new();
    checksum.update(bytes);
    stream.extend([checksum.sum(), checksum.amount()].map(u32::to_le_bytes).as_flattened());
    Ok(stream)
}

fn deflate(block: &[u8], is_last: bool) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
    encoder.write_all(block)?;
    if is_last { encoder.finish() } else { encoder.flush_finish() }
}
