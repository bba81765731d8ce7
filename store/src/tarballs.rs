//! Tarballs kept under their integrity, and checked against it on the way in and on the way out.

use std::io::{self, Read};
use std::path::PathBuf;

use base::{Code, Result, files, problem};

use crate::{Integrity, Store};

pub const MAX_TARBALL_BYTES: u64 = 300 << 20;

impl Store {
    pub fn tarball_path(&self, integrity: &Integrity) -> PathBuf {
        self.root.join("tarballs").join(integrity.file_name())
    }

    pub fn tarballs(&self) -> Vec<Integrity> {
        let paths = files::children(&self.root.join("tarballs"));
        paths.iter().filter_map(|path| Integrity::from_file_name(path.file_name()?.to_str()?)).collect()
    }

    /// Whether the store has this tarball, undamaged.
    pub fn has_tarball(&self, integrity: &Integrity) -> bool {
        let digest =
            |mut file: std::fs::File| Integrity::of_copy(&mut file, &mut io::sink(), Some(integrity));
        std::fs::File::open(self.tarball_path(integrity))
            .and_then(digest)
            .is_ok_and(|found| found == *integrity)
    }

    pub fn add_tarball(&self, content: &mut dyn Read, expected: Option<&Integrity>) -> Result<Integrity> {
        let create =
            || tempfile::Builder::new().make_in(self.scratch(), |path| fs_err::File::create_new(path));
        let mut temporary =
            create().or_else(|_| fs_err::create_dir_all(self.scratch()).and_then(|()| create()))?;
        let mut limited = content.take(MAX_TARBALL_BYTES);
        let found = Integrity::of_copy(&mut limited, temporary.as_file_mut(), expected)?;
        if limited.limit() == 0 {
            return Err(
                problem!("the tarball is over {} MiB", MAX_TARBALL_BYTES >> 20).hint("check the package")
            );
        }
        if let Some(expected) = expected.filter(|expected| **expected != found) {
            return Err(problem!(
                "the tarball fails its integrity check: expected {expected}, found {found}"
            )
            .code(Code::Integrity)
            .hint("its content was damaged or replaced: try another registry"));
        }
        let (from, to) = (temporary.into_temp_path(), self.tarball_path(&found));
        files::rename(&from, &to)?;
        _ = from.keep();
        Ok(found)
    }
}
