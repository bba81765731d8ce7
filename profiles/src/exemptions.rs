//! compatibility.json: package versions that the user lets run on a host they do not accept.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Result, text};
use resolver::Version;

/// From `name@version` to host versions.
#[derive(Debug, Default)]
pub struct Exemptions(pub BTreeMap<String, Vec<String>>);

impl Exemptions {
    pub fn parse(bytes: Option<&[u8]>, file: &Path) -> Result<Self> {
        Ok(Self(bytes.map(|bytes| text::parse_json(bytes, file)).transpose()?.unwrap_or_default()))
    }

    pub fn allows(&self, name: &str, version: impl std::fmt::Display, host: &Version) -> bool {
        self.0.get(&format!("{name}@{version}")).is_some_and(|hosts| hosts.contains(&host.to_string()))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        format!("{:#}\n", serde_json::json!(self.0)).into_bytes()
    }
}
