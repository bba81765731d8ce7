//! Walks a value, and replaces the secrets in it.

use std::ops::Range;

use super::{Secret, javascript, judge, names, text};
use crate::{Map, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Edition {
    /// The first rules alone, which the digests in format 1 lockfiles depend on.
    Format1,
    Current,
}

pub struct Hidden {
    pub value: Value,
    pub found: Vec<Secret>,
    /// The `!!js` expressions that yield a secret, whether or not it is written in them.
    pub expressions: Vec<String>,
}

/// `replacement` is given each secret, and returns what takes its place.
pub fn hide(value: &Value, edition: Edition, replacement: &mut dyn FnMut(&str) -> String) -> Hidden {
    let is_current = edition == Edition::Current;
    let mut hider = Hider { is_current, replacement, found: Vec::new(), expressions: Vec::new() };
    let mut value = value.clone();
    hider.visit(&mut value, Place { key: "", line: 1, is_secret: false });
    hider.found.dedup();
    Hidden { value, found: hider.found, expressions: hider.expressions }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    key: &'a str,
    line: usize,
    /// Whether what surrounds the value says that it is a secret.
    is_secret: bool,
}

struct Hider<'a> {
    is_current: bool,
    replacement: &'a mut dyn FnMut(&str) -> String,
    found: Vec<Secret>,
    expressions: Vec<String>,
}

impl Hider<'_> {
    fn visit(&mut self, value: &mut Value, place: Place) {
        match value {
            Value::Number(_) if place.is_secret => {
                let replaced = (self.replacement)(&value.to_text());
                *value = replaced.parse().map_or(Value::String(replaced), Value::Number);
                self.note(place);
            }
            Value::String(string) => self.replace(text::secrets(string, place.is_secret), string, place),
            Value::Js(source) => {
                if place.is_secret || judge::identifiers(source).any(judge::is_secret_name) {
                    self.expressions.push(source.clone());
                }
                self.replace(javascript::secrets(source, place.is_secret), source, place);
            }
            Value::List(items) => {
                let mut follows_flag = false;
                for item in items {
                    let flag = item.as_str().filter(|text| text.starts_with('-'));
                    let is_secret = place.is_secret || (follows_flag && flag.is_none());
                    follows_flag =
                        flag.is_some_and(|flag| names::is_secret_flag(flag) && self.is_secret(flag));
                    self.visit(item, Place { is_secret, ..place });
                }
            }
            // These list services, one of which is called `credentials`.
            Value::Map(_) if place.key == "isolate" => {}
            Value::Map(map) => {
                if self.is_current && map.iter().any(|(key, _)| !judge::in_key(key).is_empty()) {
                    self.replace_in_keys(map, place);
                }
                // Headers and variables are also listed as `{name: API_KEY, value: ...}`.
                let named = map.get("name").or(map.get("key")).and_then(Value::as_str);
                let names_secret =
                    map.get("value").is_some() && named.is_some_and(|name| self.is_secret(name));
                for (key, value, line) in map.iter_mut() {
                    let is_setting =
                        || names::describes_secret(key) || (self.is_current && judge::is_setting(key, value));
                    let is_secret = self.is_secret(key)
                        || (names_secret && key == "value")
                        || (value.as_str().is_some_and(text::has_random_run) && names::may_be_secret(key))
                        || (place.is_secret && !is_setting());
                    self.visit(value, Place { key, line: line.unwrap_or(place.line), is_secret });
                }
            }
            _ => {}
        }
    }

    fn replace_in_keys(&mut self, map: &mut Map, place: Place) {
        for (key, value, line) in std::mem::take(map).iter_mut() {
            let secrets = judge::in_key(key);
            if let Some(start) = secrets.iter().map(|secret| secret.start).min() {
                let name = key[..start].split_once([':', '=']).map_or(place.key, |(name, _)| name);
                self.note(Place { key: name, line: line.unwrap_or(place.line), ..place });
            }
            map.push(text::replace(key, secrets, &mut *self.replacement), std::mem::take(value), line);
        }
    }

    fn is_secret(&self, name: &str) -> bool {
        if self.is_current { judge::is_secret_name(name) } else { names::is_secret(name) }
    }

    fn replace(&mut self, mut secrets: Vec<Range<usize>>, string: &mut String, place: Place) {
        if self.is_current {
            secrets = judge::review(string, secrets);
        }
        if !secrets.is_empty() {
            *string = text::replace(string, secrets, &mut *self.replacement);
            self.note(place);
        }
    }

    fn note(&mut self, place: Place) {
        self.found.push(Secret { key: place.key.to_owned(), line: place.line });
    }
}
