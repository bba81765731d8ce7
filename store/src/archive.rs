//! Reading a tar stream as leniently as npm does. The tar library's own reader refuses headers that
//! old packers wrote, and holds a long name in memory whatever its size.

use std::io::{self, Read};

use tar::{EntryType, Header, PaxExtensions};

const BLOCK: u64 = 512;
const MAX_HEADER_BYTES: u64 = 1 << 20;

pub struct Archive<R> {
    /// Limited to what is unread of the current entry.
    stream: io::Take<R>,
    /// The bytes between the current entry and the next header.
    padding: u64,
    /// The size that the current entry claims, if it is a folder. That many bytes may follow it, or none.
    folder_size: u64,
}

/// A member of an archive. Reading it gives its content.
pub struct Entry<'a> {
    pub path: String,
    pub kind: EntryType,
    pub mode: Option<u32>,
    pub size: u64,
    content: &'a mut dyn Read,
}

impl Read for Entry<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

impl<R: Read> Archive<R> {
    pub fn new(stream: R) -> Self {
        Self { stream: stream.take(0), padding: 0, folder_size: 0 }
    }

    pub fn into_inner(self) -> R {
        self.stream.into_inner()
    }

    pub fn next_entry(&mut self) -> io::Result<Option<Entry<'_>>> {
        // Extension headers come first, and replace the entry's own path and size.
        let (mut long_path, mut long_size, mut extension_bytes) = (None, None, 0u64);
        while let Some(header) = self.next_header()? {
            let size = content_size(&header)?;
            let mut kind = header.entry_type();
            if !b"LKxg".contains(&kind.as_byte()) {
                let path = long_path.unwrap_or_else(|| text(&header.path_bytes()));
                if kind.is_file() && path.ends_with('/') {
                    kind = EntryType::Directory;
                }
                let size = long_size.unwrap_or(size);
                let (size, folder_size) = if kind.is_dir() { (0, size) } else { (size, 0) };
                self.folder_size = folder_size.min(MAX_HEADER_BYTES);
                self.start_content(size);
                return Ok(Some(Entry {
                    path,
                    kind,
                    mode: header.mode().ok(),
                    size,
                    content: &mut self.stream,
                }));
            }
            extension_bytes = extension_bytes.saturating_add(size).saturating_add(BLOCK);
            if extension_bytes > MAX_HEADER_BYTES {
                return Err(io::Error::other("a header is too large"));
            }
            let mut extension = vec![0; size as usize];
            self.start_content(size);
            self.stream.read_exact(&mut extension)?;
            if kind.is_gnu_longname() {
                long_path = Some(text(&extension));
            } else if kind.is_pax_local_extensions() {
                for field in PaxExtensions::new(&extension).flatten() {
                    match field.key_bytes() {
                        b"path" => long_path = Some(text(field.value_bytes())),
                        b"size" => long_size = text(field.value_bytes()).parse().ok(),
                        _ => {}
                    }
                }
            }
        }
        Ok(None)
    }

    fn start_content(&mut self, size: u64) {
        self.stream.set_limit(size);
        self.padding = size.wrapping_neg() % BLOCK;
    }

    /// `None` at the end, which is a block of zeros, a part of one, or nothing.
    fn next_header(&mut self) -> io::Result<Option<Header>> {
        self.stream.set_limit(self.stream.limit().saturating_add(self.padding));
        io::copy(&mut self.stream, &mut io::sink())?;
        if self.stream.limit() > 0 {
            return Err(io::Error::other("it ends in the middle of a file"));
        }
        let mut header = Header::new_old();
        loop {
            self.start_content(BLOCK);
            header.as_mut_bytes().fill(0);
            io::copy(&mut self.stream, &mut header.as_mut_bytes().as_mut_slice())?;
            let is_whole = self.stream.limit() == 0;
            if is_whole && has_checksum(&header) {
                self.folder_size = 0;
                return Ok(Some(header));
            } else if is_whole && self.folder_size > 0 {
                self.folder_size = self.folder_size.saturating_sub(BLOCK);
            } else if header.as_bytes().iter().all(|byte| *byte == 0) {
                return Ok(None);
            } else {
                return Err(io::Error::other("a header is damaged"));
            }
        }
    }
}

/// The sum counts its own field as spaces. Some packers add the bytes as signed numbers.
fn has_checksum(header: &Header) -> bool {
    let bytes = || header.as_bytes()[..148].iter().chain(&[b' '; 8]).chain(&header.as_bytes()[156..]);
    header.cksum().is_ok_and(|expected| {
        expected == bytes().map(|byte| u32::from(*byte)).sum::<u32>()
            || expected as i32 == bytes().map(|byte| i32::from(*byte as i8)).sum::<i32>()
    })
}

fn content_size(header: &Header) -> io::Result<u64> {
    let is_blank = header.as_old().size.iter().all(|byte| matches!(byte, 0 | b' '));
    if is_blank { Ok(0) } else { header.entry_size() }
}

/// The text up to the first NUL.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}
