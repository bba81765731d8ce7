//! Paths to the values inside a row.

use base::{Result, problem};

use crate::{Map, Value, yaml};

/// A place at which two values differ. `None` is a key that is absent.
pub struct Difference<'a> {
    pub path: Vec<&'a str>,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

/// Compares maps key by key, and anything else whole.
pub fn differences<'a>(old: Option<&'a Value>, new: Option<&'a Value>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare(old, new, &mut Vec::new(), &mut found);
    found
}

fn compare<'a>(
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    path: &mut Vec<&'a str>,
    found: &mut Vec<Difference<'a>>,
) {
    let has_keys = |value: Option<&Value>| value.is_some_and(|value| value.entries().next().is_some());
    let could_have_keys = |value: Option<&Value>| match value {
        Some(Value::Map(_)) => true,
        None | Some(Value::Null) => path.is_empty(),
        Some(_) => false,
    };
    if (has_keys(old) || has_keys(new)) && could_have_keys(old) && could_have_keys(new) {
        let get = |value: Option<&'a Value>, key: &str| value?.get(key);
        for key in union(old, new) {
            path.push(key);
            compare(get(old, key), get(new, key), path, found);
            path.pop();
        }
    } else if !same(old, new) {
        found.push(Difference { path: path.clone(), old, new });
    }
}

/// The keys of either map, each once.
pub fn union<'a>(old: Option<&'a Value>, new: Option<&'a Value>) -> impl Iterator<Item = &'a str> {
    let keys = |value: Option<&'a Value>| value.into_iter().flat_map(Value::entries).map(|(key, _)| key);
    keys(old).chain(keys(new).filter(move |key| old.and_then(|old| old.get(key)).is_none()))
}

pub fn same(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.same(b))
}

/// The row's own keys that a user's KEY can name. Any other is looked for inside `config`.
const ROW_KEYS: [&str; 5] = ["config", "disabled", "inject", "isolate", "intercept"];

/// The path from a row that a dotted KEY means. A key of the row that contains dots matches whole.
pub fn resolve(key: &str, row: &Value) -> Vec<String> {
    let names_own_key = key.split('.').next().is_some_and(|first| ROW_KEYS.contains(&first));
    let key = if names_own_key { key.to_owned() } else { format!("config.{key}") };
    let (mut path, mut place, mut rest) = (Vec::new(), Some(row), key.as_str());
    loop {
        let leads =
            |key: &&str| rest.strip_prefix(key).is_some_and(|tail| tail.is_empty() || tail.starts_with('.'));
        let existing = place.into_iter().flat_map(Value::entries).map(|(key, _)| key).filter(leads);
        let length = existing.map(str::len).max().or(rest.find('.')).unwrap_or(rest.len());
        path.push(rest[..length].to_owned());
        place = place.and_then(|place| child(place, &rest[..length]));
        match rest.get(length + 1..) {
            Some(tail) => rest = tail,
            None => return path,
        }
    }
}

fn child<'a>(value: &'a Value, segment: &str) -> Option<&'a Value> {
    value.get(segment).or_else(|| value.items().get(segment.parse::<usize>().ok()?))
}

pub fn get<'a>(value: &'a Value, path: &[impl AsRef<str>]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, segment| child(value, segment.as_ref()))
}

fn get_mut<'a>(value: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, segment| match value {
        Value::List(items) => items.get_mut(segment.parse::<usize>().ok()?),
        _ => value.get_mut(segment),
    })
}

/// Creates the maps on the way. The index just past a list's end appends to it.
pub fn set(root: &mut Value, path: &[String], value: Value) -> Result<()> {
    if path.len() > yaml::MAX_DEPTH {
        return Err(problem!("the key is nested deeper than the limit of {}", yaml::MAX_DEPTH)
            .hint("flatten the value"));
    }
    let mut place = root;
    for (depth, segment) in path.iter().enumerate() {
        let parent = || path[..depth].join(".");
        if *place == Value::Null {
            *place = Value::Map(Map::default());
        }
        place = match place {
            Value::Map(map) => map.get_or_insert(segment),
            Value::List(items) => {
                let Some(index) = segment.parse().ok().filter(|&index: &usize| index <= items.len()) else {
                    return Err(problem!("`{}` is a list, and `{segment}` is no place in it", parent())
                        .hint(format!("use an index from 0 to {}, the last of which appends", items.len())));
                };
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
            other => {
                let kind =
                    if matches!(other, Value::Js(_)) { "a `!!js` expression" } else { "a single value" };
                return Err(problem!("`{}` is {kind}, so it has no key `{segment}`", parent())
                    .hint(format!("set `{}` as a whole", parent())));
            }
        };
    }
    *place = value;
    Ok(())
}

pub fn remove(root: &mut Value, path: &[String]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    match get_mut(root, parents)? {
        Value::Map(map) => map.remove(last),
        Value::List(items) => {
            last.parse().ok().filter(|&index: &usize| index < items.len()).map(|index| items.remove(index))
        }
        _ => None,
    }
}

/// The paths inside `config` that the second of two leaves out.
pub fn dropped(old: &Value, new: &Value) -> Vec<String> {
    let is_lost = |found: &Difference| found.new.is_none() && !found.path.is_empty();
    differences(Some(old), Some(new)).into_iter().filter(is_lost).map(|found| found.path.join(".")).collect()
}
