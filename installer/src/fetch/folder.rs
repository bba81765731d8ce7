//! A folder as a tarball.

use std::path::Path;

use base::Result;
use bundle::pack;

/// The files that publishing would pack, in a tar whose digest follows from their content alone.
pub fn tarball(dir: &Path) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for file in pack::list(dir)? {
        let content = with_fixed_line_ends(&file.path, fs_err::read(dir.join(&file.path))?);
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        archive.append_data(&mut header, format!("package/{}", file.path), content.as_slice())?;
    }
    Ok(archive.into_inner()?)
}

/// The tarball that publishing would give, which is what lock format 1 has the digest of.
pub fn published(dir: &Path) -> Result<Vec<u8>> {
    pack::tarball(dir, &pack::list(dir)?)
}

/// git changes the line ends of text from one checkout to the next. Only batch files need CRLF.
fn with_fixed_line_ends(path: &str, content: Vec<u8>) -> Vec<u8> {
    let line_end = if path.ends_with(".cmd") || path.ends_with(".bat") { "\r\n" } else { "\n" };
    match str::from_utf8(&content) {
        Ok(text) if !text.contains('\0') => text.replace("\r\n", "\n").replace('\n', line_end).into_bytes(),
        _ => content,
    }
}
