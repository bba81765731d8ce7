//! Subresource Integrity strings, such as `sha512-BASE64`.

use std::fmt;
use std::io::{self, Read, Write};

use base::{Result, problem};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{self, Algorithm, Context};

static ALGORITHMS: [(&str, &Algorithm); 4] = [
    ("sha512", &digest::SHA512),
    ("sha384", &digest::SHA384),
    ("sha256", &digest::SHA256),
    ("sha1", &digest::SHA1_FOR_LEGACY_USE_ONLY),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Integrity {
    /// An index into [`ALGORITHMS`].
    algorithm: usize,
    digest: Vec<u8>,
}

impl Integrity {
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            let (name, encoded) = text.split_once('-')?;
            let algorithm = ALGORITHMS.iter().position(|(known, _)| *known == name)?;
            let digest = BASE64_STANDARD.decode(encoded.split('?').next()?).ok()?;
            (digest.len() == ALGORITHMS[algorithm].1.output_len()).then_some(Self { algorithm, digest })
        };
        read().ok_or_else(|| {
            problem!("`{text}` is not an integrity digest").hint("check the registry and dshpin.lock")
        })
    }

    pub fn of(bytes: &[u8]) -> Self {
        Self { algorithm: 0, digest: digest::digest(ALGORITHMS[0].1, bytes).as_ref().to_vec() }
    }

    /// Copies a stream and digests it, with the algorithm of `like` or else SHA-512.
    pub(crate) fn of_copy(from: &mut dyn Read, to: &mut dyn Write, like: Option<&Self>) -> io::Result<Self> {
        let algorithm = like.map_or(0, |like| like.algorithm);
        let mut context = Context::new(ALGORITHMS[algorithm].1);
        let mut buffer = [0; 64 << 10];
        loop {
            match from.read(&mut buffer)? {
                0 => return Ok(Self { algorithm, digest: context.finish().as_ref().to_vec() }),
                count => {
                    context.update(&buffer[..count]);
                    to.write_all(&buffer[..count])?;
                }
            }
        }
    }

    /// Hex, since base64 differs by case and many file systems do not.
    pub fn file_name(&self) -> String {
        format!("{}-{}.tgz", ALGORITHMS[self.algorithm].0, hex::encode(&self.digest))
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        let (algorithm, digest) = name.strip_suffix(".tgz")?.split_once('-')?;
        Self::parse(&format!("{algorithm}-{}", BASE64_STANDARD.encode(hex::decode(digest).ok()?))).ok()
    }
}

impl fmt::Display for Integrity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", ALGORITHMS[self.algorithm].0, BASE64_STANDARD.encode(&self.digest))
    }
}
