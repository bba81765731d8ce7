//! The `.bin` folders of a node_modules.

use std::io;
use std::path::Path;

/// For a package's path, the path of the `.bin` folder that has its commands, and its name there.
pub fn folder_of(path: &str) -> (String, &str) {
    match path.rsplit_once("/node_modules/") {
        Some((parent, alias)) => (format!("{parent}/node_modules/.bin"), alias),
        None => (".bin".to_owned(), path),
    }
}

/// Links the commands of the packages at `paths` into the `.bin` folders below `staged`. A package
/// that is not staged is read from `installed`.
pub fn link<'a>(
    paths: impl IntoIterator<Item = &'a String>,
    staged: &Path,
    installed: &Path,
) -> io::Result<()> {
    for path in paths {
        let (bins, alias) = folder_of(path);
        let modules = if staged.join(path).join("package.json").exists() { staged } else { installed };
        store::link_bins(&staged.join(bins), alias, &modules.join(path))?;
    }
    Ok(())
}
