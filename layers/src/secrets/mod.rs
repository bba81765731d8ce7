//! The one secret scanner: for values, for files, and for what programs print.
//!
//! Format 1 lockfiles hold digests of values without their secrets, so the rules that found those
//! (`names`, `text` and `javascript`) can never change. Better judgement goes into `judge`.

mod files;
mod javascript;
mod judge;
mod masker;
mod names;
mod shapes;
mod text;
mod values;

pub use files::{in_file, in_patch};
pub use judge::is_secret_name;
pub use masker::Masker;
use serde::Serialize;
pub use text::strip_url;

use self::values::{Edition, hide};
use crate::{Layer, Value, yaml};

const MASK: &str = "***";

/// Where a secret is written out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Secret {
    /// The nearest key above it.
    pub key: String,
    pub line: usize,
}

impl Secret {
    /// An environment variable to keep it in: `API_KEY` for `apiKey`.
    pub fn variable(&self) -> String {
        let name = names::words(&self.key).join("_").to_ascii_uppercase();
        if name.is_empty() || !name.is_ascii() { "SECRET".to_owned() } else { name }
    }
}

pub fn find(layer: &Layer) -> Vec<Secret> {
    hide(&layer.entries, Edition::Current, &mut |_| String::new()).found
}

/// The value with `***` for each secret.
pub fn mask(value: &Value) -> Value {
    hide(value, Edition::Current, &mut |_| MASK.to_owned()).value
}

/// A map's key as [`mask`] leaves it.
pub(crate) fn mask_key(key: &str) -> String {
    text::replace(key, judge::in_key(key), |_| MASK.to_owned())
}

/// The value with a [`stand_in`] for each secret.
pub fn with_stand_ins(value: &Value) -> Value {
    hide(value, Edition::Current, &mut stand_in).value
}

/// Harmless text of a secret's length and form, for code that checks a key's looks before it starts.
pub fn stand_in(secret: &str) -> String {
    let (public, rest) = secret.split_at(shapes::public_start(secret));
    let filler = if rest.contains(char::is_lowercase) {
        'a'
    } else if rest.contains(char::is_alphabetic) {
        'A'
    } else {
        '1'
    };
    public.chars().chain(rest.chars().map(|c| if "-_.:/= ".contains(c) { c } else { filler })).collect()
}

/// Whether an environment variable holds a secret, by its name or by its value.
pub fn is_variable(name: &str, value: &str) -> bool {
    let variable = Value::from_iter([(name.to_owned(), value.into())]);
    mask(&variable) != variable
}

/// The layer as YAML, with its secrets emptied.
pub fn blank(layer: &Layer) -> String {
    yaml::emit(&hide(&layer.entries, Edition::Current, &mut |_| String::new()).value)
}

/// What a format 1 lockfile digests: the value with its secrets emptied, by the rules of that day.
pub fn blanked_as_in_format_1(value: &Value) -> Value {
    hide(value, Edition::Format1, &mut |_| String::new()).value
}
