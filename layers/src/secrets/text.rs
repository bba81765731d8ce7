//! Secrets inside a string: in URLs, arguments and headers.

use std::borrow::Cow;
use std::ops::Range;

use super::names;

const SHORTEST_RANDOM: usize = 8;
const SHORTEST_RANDOM_RUN: usize = 12;
const SHORTEST_KNOWN_KEY: usize = 30;
const PRIVATE_KEY: &str = "PRIVATE KEY-----";

/// A URL or dependency spec without its user, password and secret query parameters.
pub fn strip_url(url: &str) -> Cow<'_, str> {
    let mut cuts: Vec<_> = credentials(url).map(|(user_info, _)| user_info).collect();
    let end = url.find('#').unwrap_or(url.len());
    if let Some(mark) = url[..end].find('?').filter(|&mark| url[..mark].contains("://")) {
        let is_secret =
            |pair: &&str| pair.split_once('=').is_some_and(|(name, _)| names::is_secret_parameter(name));
        let pairs = url[mark + 1..end].split('&');
        if pairs.clone().any(|pair| is_secret(&pair)) {
            let kept = pairs.filter(|pair| !is_secret(pair)).collect::<Vec<_>>().join("&");
            cuts.retain(|cut| cut.end <= mark);
            let separator = if kept.is_empty() { "" } else { "?" };
            return format!(
                "{}{separator}{kept}{}",
                replace(&url[..mark], cuts, |_| String::new()),
                &url[end..]
            )
            .into();
        }
    }
    if cuts.is_empty() { url.into() } else { replace(url, cuts, |_| String::new()).into() }
}

/// Replaces ranges that may overlap.
pub(super) fn replace(
    text: &str,
    mut ranges: Vec<Range<usize>>,
    mut replacement: impl FnMut(&str) -> String,
) -> String {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    let (mut out, mut done) = (String::new(), 0);
    for range in ranges {
        out += &text[done..range.start];
        done = range.end;
        out += &replacement(&text[range]);
    }
    out + &text[done..]
}

/// The secret parts of a string, which is all of it under a secret key.
pub(super) fn secrets(text: &str, is_secret: bool) -> Vec<Range<usize>> {
    if (is_secret && is_literal(text)) || text.matches(PRIVATE_KEY).count() > 1 {
        return std::iter::once(0..text.len()).collect();
    }
    let mut found: Vec<_> = credentials(text).map(|(_, secret)| secret).collect();
    found.extend(assignments(text));
    found.extend(words(text));
    found.extend(json_pairs(text));
    if let Some((name, value)) = text.split_once(':')
        && is_header(name, value)
    {
        found.push(text.len() - value.trim_start().len()..text.len());
    }
    found.retain(|range| is_literal(&text[range.clone()]));
    found
}

/// Whether text holds more than `${VARIABLES}`, a scheme such as `Bearer`, or a word for "no secret".
pub(super) fn is_literal(text: &str) -> bool {
    const NO_SECRET: [&str; 9] =
        ["bearer", "basic", "token", "none", "true", "false", "include", "omit", "same-origin"];
    let is_variable = |word: &str| {
        word.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
    };
    let mut parts = text.split("${");
    let first = parts.next();
    let outside =
        first.into_iter().chain(parts.map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)));
    outside.flat_map(str::split_whitespace).any(|word| {
        word != ":"
            && !is_variable(word)
            && !NO_SECRET.iter().any(|harmless| word.eq_ignore_ascii_case(harmless))
    })
}

/// Whether text has a stretch that nobody would choose as a word, such as the end of a UUID.
pub(super) fn has_random_run(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= SHORTEST_RANDOM_RUN && run.contains(|c: char| c.is_ascii_digit()))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// `Authorization: Bearer ...`, but not a sentence that starts with "Password: ".
fn is_header(name: &str, value: &str) -> bool {
    name.chars().all(is_name_character)
        && (name.contains('-')
            || name.eq_ignore_ascii_case("authorization")
            || name.eq_ignore_ascii_case("cookie"))
        && !value.starts_with("//")
        && names::is_secret(name)
}

/// For each URL with credentials, the part to cut out of it and the part that is secret.
pub(super) fn credentials(text: &str) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    text.match_indices(':').filter(|&(at, _)| text[at..].starts_with("://")).filter_map(|(at, _)| {
        let start = at + "://".len();
        let authority = text[start..].split(|c: char| c.is_whitespace() || "/?#\"".contains(c)).next()?;
        let end = start + authority.rfind('@')?;
        let scheme = &text[..at];
        let password = text[start..end].find(':').map(|colon| start + colon);
        // Over HTTP the user name is often the token; elsewhere it only names an account.
        if ["http", "https", "ws", "wss"].iter().any(|web| scheme.ends_with(web)) {
            Some((start..end + 1, start..end))
        } else {
            password.map(|colon| (colon..end, colon + 1..end))
        }
    })
}

/// The values of `--token=x`, `API_KEY=x` and `?key=x`.
fn assignments(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices('=') {
        let before = text[..at].trim_end_matches(is_name_character);
        let (name, rest) = (&text[before.len()..at], &text[at + 1..]);
        let is_secret =
            if before.ends_with(['?', '&']) { names::is_secret_parameter } else { names::is_secret };
        if found.last().is_some_and(|last| at < last.end) || !is_secret(name) {
            continue;
        }
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''));
        let start = at + 1 + usize::from(quote.is_some());
        let ends = |c: char| quote.map_or(c.is_whitespace() || "&;#\"'".contains(c), |quote| c == quote);
        found.push(start..text[start..].find(ends).map_or(text.len(), |length| start + length));
    }
    found
}

/// The values of `"token": "x"`.
fn json_pairs(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices([':', '=']).filter_map(move |(at, _)| {
        let before = text[..at].trim_end_matches(' ').strip_suffix('"')?;
        let value = text[at + 1..].trim_start_matches(' ').strip_prefix('"')?;
        let start = text.len() - value.len();
        let name = before.rsplit(|c| !is_name_character(c)).next()?;
        names::is_secret(name).then(|| start..start + value.find('"').unwrap_or(value.len()))
    })
}

fn is_word_end(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '"' | '\'' | '`')
}

/// Whether a word has the prefix of a well-known kind of key.
fn is_known_key(word: &str) -> bool {
    const PREFIXES: [&str; 9] =
        ["sk-", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "npm_", "AIza"];
    word.len() >= SHORTEST_KNOWN_KEY
        && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.contains(|c: char| c.is_ascii_digit())
        && word.chars().all(is_name_character)
}

/// The word after `--token` or `Bearer`, and well-known kinds of key.
fn words(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut previous, mut start) = (Vec::new(), "", 0);
    for word in text.split(is_word_end) {
        let looks_random = word.len() >= SHORTEST_RANDOM && word.contains(|c: char| c.is_ascii_digit());
        if (names::is_secret_flag(previous) && !word.starts_with(['-', '<']))
            || (previous == "Bearer" && looks_random)
            || is_known_key(word)
        {
            found.push(start..start + word.len());
        }
        start += word.len() + 1;
        if !word.is_empty() {
            previous = word;
        }
    }
    found
}
