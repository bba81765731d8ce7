//! What js/settings-import.mjs is told.

use std::path::PathBuf;

use serde::Serialize;

/// For a host that would move the home's settings.yaml into its profile.
#[derive(Clone, Debug, Serialize)]
pub struct SettingsImport {
    pub file: PathBuf,
    /// With none, the host does not get to see the file.
    pub receipt: Option<ImportReceipt>,
}

/// A file to write when the host takes the settings.
#[derive(Clone, Debug, Serialize)]
pub struct ImportReceipt {
    pub file: PathBuf,
    pub text: String,
}
