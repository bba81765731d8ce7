//! The .gitignore that a profile gets with its first lockfile, so that it can be committed as it is.

use base::files;

use super::change::Change;
use crate::names::LOCK;

pub const NAME: &str = ".gitignore";

pub const CONTENT: &str = "\
# Generated
node_modules
/cordis.yml
/pnpm-lock.yaml
/package.json.lock*
/.dshpin-*
settings.yaml.*

# Private
.env
.npmrc
";

/// One that the user has written, or has deleted since, stays so.
pub fn is_due(change: &Change) -> bool {
    let mut folders = change.intent.folder.iter().chain([&change.profile.dir]);
    !change.before.has(LOCK) && !folders.any(|folder| files::is_taken(&folder.join(NAME)))
}
