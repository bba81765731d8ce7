//! Paths to the values inside a row.

use crate::Value;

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
        let keys = |value: Option<&'a Value>| value.into_iter().flat_map(Value::entries).map(|(key, _)| key);
        let get = |value: Option<&'a Value>, key: &str| value?.get(key);
        for key in keys(old).chain(keys(new).filter(|key| get(old, key).is_none())) {
            path.push(key);
            compare(get(old, key), get(new, key), path, found);
            path.pop();
        }
    } else if !same(old, new) {
        found.push(Difference { path: path.clone(), old, new });
    }
}

pub fn same(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.same(b))
}
