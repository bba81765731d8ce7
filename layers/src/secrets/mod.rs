//! Finds the secrets that are written into values, and hides them.

mod javascript;
mod names;
mod text;

use std::ops::Range;

use serde::Serialize;
pub use text::{is_in_line, strip_url};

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

/// The value with `***` for each secret.
pub fn mask(value: &Value) -> Value {
    hide(value, MASK).0
}

pub fn find(layer: &Layer) -> Vec<Secret> {
    hide(&layer.entries, "").1
}

/// The layer as YAML, with its secrets emptied.
pub fn blank(layer: &Layer) -> String {
    yaml::emit(&blanked(&layer.entries))
}

pub(crate) fn blanked(value: &Value) -> Value {
    hide(value, "").0
}

fn hide(value: &Value, replacement: &str) -> (Value, Vec<Secret>) {
    let mut hider = Hider { replacement, found: Vec::new() };
    let mut value = value.clone();
    hider.visit(&mut value, Place { key: "", line: 1, is_secret: false });
    hider.found.dedup();
    (value, hider.found)
}

#[derive(Clone, Copy)]
struct Place<'a> {
    key: &'a str,
    line: usize,
    /// Whether what surrounds the value says that it is a secret.
    is_secret: bool,
}

struct Hider<'a> {
    replacement: &'a str,
    found: Vec<Secret>,
}

impl Hider<'_> {
    fn visit(&mut self, value: &mut Value, place: Place) {
        let was_secret = match value {
            Value::Number(_) if place.is_secret => {
                *value = self.replacement.into();
                true
            }
            Value::String(string) => self.replace(text::secrets(string, place.is_secret), string),
            Value::Js(source) => self.replace(javascript::secrets(source, place.is_secret), source),
            Value::List(items) => {
                let mut follows_flag = false;
                for item in items {
                    let flag = item.as_str().filter(|text| text.starts_with('-'));
                    let is_secret = place.is_secret || (follows_flag && flag.is_none());
                    follows_flag = flag.is_some_and(names::is_secret_flag);
                    self.visit(item, Place { is_secret, ..place });
                }
                false
            }
            // These list services, one of which is called `credentials`.
            Value::Map(_) if place.key == "isolate" => false,
            Value::Map(map) => {
                // Headers and variables are also listed as `{name: API_KEY, value: ...}`.
                let named = map.get("name").or(map.get("key")).and_then(Value::as_str);
                let names_secret = map.get("value").is_some() && named.is_some_and(names::is_secret);
                for (key, value, line) in map.iter_mut() {
                    let is_secret = names::is_secret(key)
                        || (names_secret && key == "value")
                        || (value.as_str().is_some_and(text::has_random_run) && names::may_be_secret(key))
                        || (place.is_secret && !names::describes_secret(key));
                    self.visit(value, Place { key, line: line.unwrap_or(place.line), is_secret });
                }
                false
            }
            _ => false,
        };
        if was_secret {
            self.found.push(Secret { key: place.key.to_owned(), line: place.line });
        }
    }

    fn replace(&self, secrets: Vec<Range<usize>>, string: &mut String) -> bool {
        let any = !secrets.is_empty();
        if any {
            *string = text::replace(string, secrets, self.replacement);
        }
        any
    }
}
