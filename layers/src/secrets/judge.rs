//! Today's judgement: it drops the false alarms of the first rules, and finds what they miss.

use std::ops::Range;

use super::{names, shapes, text};
use crate::Value;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Before `pass` or `key`, these make it a round of work or the key of a table.
const ORDINARY_KINDS: &str = "first second third last final next initial extra single multi one two each \
    double render review compile analysis refine draft by all low high must should \
    cache sort primary partition foreign storage group index map object row hot shortcut state config";

/// The last words of settings that stand beside a secret, as in `credentials: {region, secretKey}`.
const SETTINGS: &str = "region location zone profile endpoint uri host hostname port domain site bucket \
    project tenant account org organization email role arn issuer audience scopes strategy method format \
    encoding algorithm version backend store storage service prefix label title description model database \
    age timeout interval expires expiry seconds minutes days length limit count retries";

pub fn is_secret_name(name: &str) -> bool {
    let is_listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    match names::words(name).as_slice() {
        [.., kind, last] if is_listed("pass key keys", last) && is_listed(ORDINARY_KINDS, kind) => false,
        [.., last] if is_listed("jwt passcode sendkey 口令", last) || last.ends_with("秘钥") => true,
        _ => names::is_secret(name),
    }
}

/// Whether an entry of a secret's map only says how or where the secret is used.
pub fn is_setting(key: &str, value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number < 1000.0)
        || names::words(key).last().is_some_and(|last| SETTINGS.split(' ').any(|setting| setting == last))
}

/// Corrects what the first rules `found` in a string or an expression.
pub fn review(string: &str, mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    found.retain(|range| {
        let name = name_before(string[..range.start].trim_end_matches([' ', ':', '=', '"', '\'', '`']));
        let is_misread = names::is_secret(name) && !is_secret_name(name);
        !is_misread && !shapes::is_placeholder(&string[range.clone()])
    });
    found.extend(in_line(string, false));
    found
}

/// With no space after its colon, YAML reads all of `{apiKey:TEXT}` as a key.
pub fn in_key(key: &str) -> Vec<Range<usize>> {
    if let Some((name, value)) = key.split_once([':', '='])
        && !value.contains(['/', ':'])
        && is_secret_name(name)
        && text::is_literal(value)
        && !shapes::is_placeholder(value)
    {
        return std::iter::once(name.len() + 1..key.len()).collect();
    }
    in_line(key, false)
}

/// The secrets in any text. Code and prose say `token = x` all the time, so a value counts only if it
/// looks made up. In code it must also be quoted, or else it is a variable.
pub fn in_line(line: &str, is_code: bool) -> Vec<Range<usize>> {
    let mut found = named_values(line, is_code);
    found.retain(|range| shapes::is_made_up(&line[range.clone()]));
    found.extend(shapes::known_keys(line));
    found.extend(text::credentials(line).map(|(_, secret)| secret).filter(|secret| {
        let is_password = line[..secret.start].ends_with(':');
        shapes::is_real_login(&line[secret.clone()], is_password, &line[secret.end + 1..])
    }));
    found
}

pub fn identifiers(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The values of `token: x`, `TOKEN=x`, `env.TOKEN ?? 'x'`, `set('token', 'x')`, `--token x` and `Bearer x`.
fn named_values(line: &str, is_code: bool) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, separator) in line.match_indices([':', '=', '?', '|', ',', ' ']) {
        let (before, after) = (&line[..at], &line[at + 1..]);
        if found.last().is_some_and(|last| at < last.end) || (separator == " " && before.ends_with(' ')) {
            continue;
        }
        let before = before.trim_end_matches(' ');
        let before = before.strip_suffix(": string").unwrap_or(before);
        let name = name_before(before.trim_end_matches(['"', '\'', '`', ']', '\\']));
        let follows_header = before.ends_with("uthorization: Basic");
        let after = match separator {
            ":" | "=" => after,
            "?" | "|" if after.starts_with(separator) => &after[1..],
            "," if before.ends_with(QUOTES) => after,
            " " if name.starts_with("--") || name == "Bearer" || follows_header => after,
            _ => continue,
        };
        let value = after.trim_start_matches([' ', '\\']);
        let unquoted = value.strip_prefix(QUOTES);
        let is_parameter = before.strip_suffix(name).is_some_and(|start| start.ends_with(['?', '&']));
        let needs_quotes = is_code && separator != " " && !is_parameter;
        let value = unquoted.unwrap_or(value);
        if (needs_quotes && unquoted.is_none()) || !value.starts_with(shapes::is_key_character) {
            continue;
        }
        if follows_header || is_secret_name(name) || (is_parameter && name == "key") {
            let start = line.len() - value.len();
            found.push(start..line.len() - value.trim_start_matches(shapes::is_key_character).len());
        }
    }
    found
}

/// The name that `text` ends in.
fn name_before(text: &str) -> &str {
    &text[text.trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-')).len()..]
}
