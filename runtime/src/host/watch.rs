//! What a real boot reports to dshpin. `js/outcome.mjs` is the other end.

use std::ffi::OsString;

use serde::Deserialize;
use serde_json::{Value, json};

/// The command lines that the dsh host runs when its boot has ended.
pub struct BootWatch {
    pub on_boot: Option<Vec<OsString>>,
    /// It gets a [`BootFailure`] as JSON on its standard input.
    pub on_failure: Vec<OsString>,
}

#[derive(Deserialize)]
pub struct BootFailure {
    pub row: Option<String>,
    pub cause: String,
    /// The host's error in full, with its stack.
    pub log: String,
}

impl BootWatch {
    pub(super) fn settings(&self) -> Value {
        let text = |words: &Vec<OsString>| {
            Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()))
        };
        json!({ "onBoot": self.on_boot.as_ref().map(text), "onFailure": text(&self.on_failure) })
    }
}
