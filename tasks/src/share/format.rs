//! An archive is a gzipped tar of `export.json`, the profile's files under `profile/`, and
//! optionally tarballs under `packages/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, BufWriter, Read};
use std::path::Path;

use base::{Code, Problem, Result, files, problem, text};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use profiles::{Snapshot, append};
use resolver::{Package, Source};
use serde::{Deserialize, Serialize};
use store::{Archive, Integrity, Store};

const FORMAT: u64 = 1;
const ABOUT: &str = "export.json";
const MAX_PROFILE_FILES: usize = 10_000;

#[derive(Deserialize, Serialize)]
struct About {
    format: u64,
    /// The digest of each of the profile's files.
    files: BTreeMap<String, String>,
    git: PackedCommits,
}

/// From a git package's locked reference to the integrity of its tarball.
pub type PackedCommits = BTreeMap<String, String>;

fn digests(files: &Snapshot) -> BTreeMap<String, String> {
    files
        .files
        .iter()
        .map(|(name, bytes)| (name.clone(), format!("sha256-{}", base::sha256(bytes))))
        .collect()
}

pub fn write(
    output: &Path,
    files: &Snapshot,
    tarballs: &[(Package, Integrity)],
    store: &Store,
) -> Result<()> {
    let git = tarballs.iter().filter(|(package, _)| matches!(package.source, Source::Git { .. }));
    let git = git.map(|(package, tarball)| (package.reference(), tarball.to_string())).collect();
    let about = About { format: FORMAT, files: digests(files), git };

    let temporary = tempfile::Builder::new()
        .prefix(".dshpin-tmp")
        .make_in(output.parent().unwrap_or(output), |path| fs_err::File::create_new(path))?;
    // Tarballs do not compress twice.
    let level = if tarballs.is_empty() { Compression::default() } else { Compression::none() };
    let mut archive = tar::Builder::new(GzEncoder::new(BufWriter::new(temporary.as_file()), level));
    append(&mut archive, ABOUT, format!("{:#}\n", serde_json::json!(about)).as_bytes(), None)?;
    files.append_to(&mut archive)?;
    let by_name: BTreeMap<_, _> =
        tarballs.iter().map(|(_, tarball)| (tarball.file_name(), tarball)).collect();
    for (name, tarball) in by_name {
        append(&mut archive, &format!("packages/{name}"), &fs_err::read(store.tarball_path(tarball))?, None)?;
    }
    archive.into_inner()?.finish()?.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    Ok(files::rename(&temporary.into_temp_path(), output)?)
}

/// Verifies all of an archive, and puts its tarballs in the store.
pub fn read(file: &Path, store: &Store) -> Result<(Snapshot, PackedCommits)> {
    let damaged = |cause: &dyn Display| -> Problem {
        problem!("this is not a whole profile archive: {cause}")
            .code(Code::InvalidFile)
            .in_file(file)
            .hint("copy it again, or export it again")
    };
    let (mut files, mut about) = (Snapshot::empty(file), None);
    let mut archive = Archive::new(GzDecoder::new(fs_err::File::open(file)?));
    while let Some(mut entry) = archive.next_entry().map_err(|error| damaged(&error))? {
        entry.path = entry.path.trim_start_matches("./").to_owned();
        let path = entry.path.clone();
        let tarball = path.strip_prefix("packages/").and_then(Integrity::from_file_name);
        if entry.kind.is_dir() {
            continue;
        } else if path == ABOUT {
            let mut bytes = Vec::new();
            entry.take(files::MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
            let json: serde_json::Value =
                text::parse_json(&bytes, file).map_err(|problem| damaged(&problem.message))?;
            if let Some(newer) = json["format"].as_u64().filter(|format| *format > FORMAT) {
                let unknown =
                    problem!("this archive has format {newer}, and this dshpin reads up to {FORMAT}");
                return Err(unknown.code(Code::NewerFormat).in_file(file).hint("upgrade dshpin"));
            }
            about = Some(About::deserialize(json).map_err(|error| damaged(&format!("{ABOUT}: {error}")))?);
        } else if let Some(expected) = tarball {
            store.add_tarball(&mut entry, Some(&expected)).map_err(|problem| damaged(&problem.message))?;
        } else if !entry.kind.is_file() || !path.starts_with("profile/") {
            return Err(damaged(&format!("`{path}` does not belong in one")));
        } else if files.files.len() == MAX_PROFILE_FILES {
            return Err(damaged(&format!("it has more than {MAX_PROFILE_FILES} files")));
        } else {
            files.take_entry(&mut entry).map_err(|problem| damaged(&problem.message))?;
        }
    }
    // The checksum is at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(|error| damaged(&error))?;

    let (about, found) = (about.ok_or_else(|| damaged(&format!("it has no {ABOUT}")))?, digests(&files));
    for name in about.files.keys().chain(found.keys()).collect::<BTreeSet<_>>() {
        let fault = match (about.files.get(name), found.get(name)) {
            (listed, found) if listed == found => continue,
            (_, None) => "is missing",
            (None, _) => "was added after the export",
            _ => "fails its integrity check",
        };
        return Err(damaged(&format!("{name} {fault}")));
    }
    Ok((files, about.git))
}
