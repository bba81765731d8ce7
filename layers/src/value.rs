//! A YAML value as the host's JavaScript sees it.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

/// The key that stands for `!!js` in JSON.
pub(crate) const JS_KEY: &str = "__jsExpr";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    /// The source of a `!!js` expression, which only the host evaluates.
    Js(String),
    List(Vec<Value>),
    Map(Map),
}

impl Value {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        if let Self::Map(map) = self { map.get_mut(key) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_map().into_iter().flat_map(Map::iter)
    }

    /// The line on which a parsed map starts.
    pub fn line(&self) -> Option<usize> {
        Some(self.start()?.line)
    }

    /// Tells a parsed map, and its edited copies, from every other map of its file.
    pub(crate) fn start(&self) -> Option<Start> {
        self.as_map()?.start
    }

    /// The line of a key in a parsed map.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.as_map()?.entries.get(key)?.1
    }

    /// JavaScript's `Boolean(value)`, for which an unevaluated expression is an object.
    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
            Self::Js(_) | Self::List(_) | Self::Map(_) => true,
        }
    }

    /// The value of a key, if JavaScript's `if` would take it.
    pub(crate) fn truthy(&self, key: &str) -> Option<&Value> {
        self.get(key).filter(|value| value.is_truthy())
    }

    /// JavaScript's `String(value)`.
    pub(crate) fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string().into(),
            Self::Number(number) => ryu_js::Buffer::new().format(*number).to_owned().into(),
            Self::String(text) => text.into(),
            Self::Js(_) | Self::Map(_) => "[object Object]".into(),
            Self::List(items) => {
                let texts =
                    items.iter().map(|item| if *item == Self::Null { "".into() } else { item.to_text() });
                texts.collect::<Vec<_>>().join(",").into()
            }
        }
    }

    pub(crate) fn to_json(&self) -> String {
        // Every key is a string, so this cannot fail.
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Whether both have the same JSON, in which the order of keys counts and `.nan` is `null`.
    pub(crate) fn same_json(&self, other: &Self) -> bool {
        let is_null = |value: &Self| *value == Self::Null || value.as_f64().is_some_and(|n| !n.is_finite());
        match (self, other) {
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_json(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && a.1.same_json(b.1))
            }
            _ => self == other || (is_null(self) && is_null(other)),
        }
    }

    /// Equality under which `.nan` is itself.
    pub(crate) fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::List(a), Self::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same(b)),
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| a.same(b)))
            }
            _ => self == other,
        }
    }
}

/// Keys in JavaScript's order: array indexes ascending, then the others as they were added.
///
/// Equality ignores the order and the lines.
#[derive(Clone, Debug, Default)]
pub struct Map {
    /// Boxed to keep every [`Value`] small.
    entries: Box<IndexMap<String, (Value, Option<usize>)>>,
    start: Option<Start>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Start {
    pub line: usize,
    pub column: usize,
}

impl Map {
    pub(crate) fn starting_at(start: Option<Start>) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.get(key).map(|(value, _)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.entries.get_mut(key).map(|(value, _)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.entries.iter().map(|(key, (value, _))| (key.as_str(), value))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value, Option<usize>)> {
        self.entries.iter_mut().map(|(key, (value, line))| (key.as_str(), value, *line))
    }

    /// A key that is already there keeps its place.
    pub fn insert(&mut self, key: impl Into<String>, value: Value) {
        let key = key.into();
        let moves = array_index(&key).is_some();
        self.push(key, value, None);
        if moves {
            self.order_keys();
        }
    }

    /// The value of a key, which starts as `Null` if it is new.
    pub(crate) fn get_or_insert(&mut self, key: &str) -> &mut Value {
        if self.get(key).is_none() {
            self.insert(key, Value::Null);
        }
        &mut self.entries[key].0
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.entries.shift_remove(key).map(|(value, _)| value)
    }

    /// Adds a key and returns its place. [`Self::order_keys`] must follow the last one.
    pub(crate) fn push(&mut self, key: String, value: Value, line: Option<usize>) -> usize {
        self.entries.insert_full(key, (value, line)).0
    }

    pub(crate) fn key_at(&self, place: usize) -> Option<&str> {
        self.entries.get_index(place).map(|(key, _)| key.as_str())
    }

    pub(crate) fn order_keys(&mut self) {
        if self.entries.keys().any(|key| array_index(key).is_some()) {
            self.entries.sort_by_cached_key(|key, _| array_index(key).unwrap_or(u32::MAX));
        }
    }
}

fn array_index(key: &str) -> Option<u32> {
    let canonical = key == "0" || matches!(key.as_bytes().first(), Some(b'1'..=b'9'));
    canonical.then(|| key.parse().ok()).flatten().filter(|&index| index < u32::MAX)
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl FromIterator<(String, Value)> for Value {
    fn from_iter<T: IntoIterator<Item = (String, Value)>>(entries: T) -> Self {
        let mut map = Map::default();
        map.entries.extend(entries.into_iter().map(|(key, value)| (key, (value, None))));
        map.order_keys();
        Self::Map(map)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(items)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const LARGEST_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(n) if n.fract() == 0.0 && n.abs() <= LARGEST_EXACT_INTEGER => {
                serializer.serialize_i64(*n as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::String(text) => serializer.serialize_str(text),
            Self::Js(source) => serializer.collect_map([(JS_KEY, source)]),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(map) => serializer.collect_map(map.iter()),
        }
    }
}
