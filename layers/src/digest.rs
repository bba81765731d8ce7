//! What a lockfile's digests cover. Format 2's rule is part of that format, and must never change.

use crate::{Value, secrets, yaml};

/// A secret's name ends in one of these, once it is in lower case with no `-` or `_`.
const SECRET_ENDINGS: [&str; 8] =
    ["apikey", "password", "secret", "authorization", "accesstoken", "apitoken", "authtoken", "bottoken"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockFormat {
    One = 1,
    Two = 2,
}

impl LockFormat {
    /// Hashes YAML rather than JSON, which cannot tell `.inf` from `null`.
    pub fn digest(self, value: &Value) -> String {
        base::sha256(yaml::emit(&self.without_secrets(value)))
    }

    pub fn without_secrets(self, value: &Value) -> Value {
        if self == Self::One {
            return secrets::blanked_as_in_format_1(value);
        }
        let mut value = value.clone();
        leave_out_secrets(&mut value, false);
        value
    }
}

fn leave_out_secrets(value: &mut Value, is_secret: bool) {
    match value {
        Value::String(text) if is_secret => text.clear(),
        Value::String(text) => remove_user_of_url(text),
        Value::Js(source) if is_secret => {
            source.truncate(source.find(['"', '\'', '`']).unwrap_or(source.len()))
        }
        Value::Map(map) => {
            map.iter_mut().for_each(|(key, value, _)| leave_out_secrets(value, is_secret_name(key)))
        }
        Value::List(items) => {
            let mut follows_flag = false;
            for item in items {
                let flag = item.as_str().and_then(|text| text.strip_prefix("--"));
                let is_secret = follows_flag && flag.is_none();
                follows_flag = flag.is_some_and(is_secret_name);
                leave_out_secrets(item, is_secret);
            }
        }
        _ => {}
    }
}

fn is_secret_name(name: &str) -> bool {
    let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
    plain == "token"
        || name.ends_with("_TOKEN")
        || name.ends_with("_KEY")
        || SECRET_ENDINGS.iter().any(|ending| plain.ends_with(ending))
}

/// Takes `USER:PASSWORD@` out of the first URL.
fn remove_user_of_url(text: &mut String) {
    let Some(start) = text.find("://").map(|at| at + 3) else { return };
    let authority = text[start..].split(['/', ' ', '\n']).next().unwrap_or_default();
    if let Some(at) = authority.rfind('@').filter(|&at| authority[..at].contains(':')) {
        text.replace_range(start..=start + at, "");
    }
}
