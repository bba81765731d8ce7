//! What a secret looks like, whatever it is called.

use std::ops::Range;

/// How services start their keys, and the most characters that follow.
const KEY_PREFIXES: [(&str, usize); 24] = [
    ("sk-", 200),
    ("sk_", 120),
    ("rk_live_", 120),
    ("ghp_", 80),
    ("gho_", 80),
    ("ghs_", 600),
    ("ghu_", 80),
    ("ghr_", 80),
    ("github_pat_", 100),
    ("glpat-", 80),
    ("xoxb-", 120),
    ("xoxp-", 120),
    ("npm_", 36),
    ("pypi-", 300),
    ("hf_", 40),
    ("gsk_", 60),
    ("xai-", 90),
    ("pplx-", 60),
    ("tvly-", 60),
    ("AIza", 35),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AKID", 32),
    ("LTAI", 20),
];
const SHORTEST_KEY: usize = 16;
/// The shortest run of letters and digits that no one would take for a word, in a key and in a password.
const KEY_RUN: usize = 12;
const PASSWORD_RUN: usize = 7;
const SHORTEST_PASSWORD: usize = 8;
const PEM_HEADER_END: &str = "PRIVATE KEY-----";
/// Code that only mentions a private key's header has no such run of Base64 after it.
const PEM_LINE: usize = 60;

pub fn is_key_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.+/=!@#%".contains(c)
}

/// Whether text only stands where a secret will go, like `YOUR_API_KEY`, `<token>` or `sk-xxx`.
pub fn is_placeholder(text: &str) -> bool {
    let words: Vec<_> = runs(text).map(str::to_ascii_lowercase).collect();
    let is_filler = |word: &String| word.len() >= 3 && word.bytes().all(|byte| byte == b'x');
    let says_so = |word: &String| ["your", "placeholder", "redacted"].contains(&word.as_str());
    let is_left_open = (text.starts_with('<') && text.ends_with('>'))
        || text.ends_with("...")
        || text.bytes().all(|byte| byte == b'*')
        || words.iter().any(|word| is_filler(word) || says_so(word));
    text.ends_with("EXAMPLE")
        || text.ends_with("EXAMPLEKEY")
        || (is_left_open && !has_mixed_run(text, PASSWORD_RUN))
}

/// Whether text is a key or a password, and no word, name, path or version.
pub fn is_made_up(text: &str) -> bool {
    let is_name = text.starts_with(['/', '.', '@']) || text.contains("process.env");
    text.len() >= SHORTEST_PASSWORD && !is_name && has_mixed_run(text, PASSWORD_RUN) && !is_placeholder(text)
}

/// Whether the `USER:PASSWORD`, or the password alone, before a URL's `host` is no mere example.
pub fn is_real_login(login: &str, is_password: bool, host: &str) -> bool {
    const EXAMPLES: [&str; 6] = ["password", "passwd", "secret", "postgres", "apikey", "x-oauth-basic"];
    let password =
        if is_password { Some(login) } else { login.split_once(':').map(|(_, password)| password) };
    let is_example_host = ["example.", "localhost", "host", "127."].iter().any(|name| host.starts_with(name));
    let is_chosen = |password: &str| {
        let is_example =
            password.contains('_') || EXAMPLES.iter().any(|word| password.eq_ignore_ascii_case(word));
        password.len() >= SHORTEST_PASSWORD && !is_example
    };
    login.chars().all(|c| c == ':' || is_key_character(c))
        && !is_placeholder(login)
        && (has_mixed_run(login, PASSWORD_RUN) || (password.is_some_and(is_chosen) && !is_example_host))
}

/// Whether a value is in the query of a URL at a domain that is reserved for examples, and is no
/// well-known kind of key.
pub fn is_sample_parameter(line: &str, value: &Range<usize>) -> bool {
    let Some((_, url)) = line[..value.start].rsplit_once("://") else { return false };
    let host = format!(".{}", url.split(['/', ':', '?']).next().unwrap_or_default());
    url.contains('?')
        && !url.contains([' ', '"', '\'', '`'])
        && [".example.com", ".example.org", ".example.net"].iter().any(|domain| host.ends_with(domain))
        && known_keys(&line[value.clone()]).next().is_none()
}

/// The keys of well-known services, wherever they stand.
pub fn known_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
    let keys = words.filter(|word| word.len() >= SHORTEST_KEY).filter(|word| {
        KEY_PREFIXES.iter().any(|(prefix, longest)| {
            let fits = |rest: &&str| (KEY_RUN..=*longest).contains(&rest.len());
            word.strip_prefix(prefix).filter(fits).is_some_and(is_random) && !is_placeholder(word)
        })
    });
    keys.map(move |key| {
        let start = key.as_ptr().addr() - text.as_ptr().addr();
        start..start + key.len()
    })
}

/// The bodies of PEM private keys, which may be written inside a string.
pub fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(PEM_HEADER_END).filter_map(|(at, _)| {
        let start = at + PEM_HEADER_END.len();
        let body = text[start..].split("-----").next()?;
        // The window leaves room for the headers of an encrypted key.
        let opening: String = body.chars().take(3 * PEM_LINE).collect();
        let mut runs = opening.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'));
        runs.any(|run| run.len() >= PEM_LINE).then_some(start..start + body.len())
    })
}

/// The length of the start that only says what kind of secret follows, as `Bearer sk-` or `https://host`.
pub fn public_start(secret: &str) -> usize {
    if let Some((scheme, rest)) = secret.split_once("://")
        && ["http", "https", "ws", "wss"].contains(&scheme)
    {
        let host = rest.split(['/', '?', '#']).next().filter(|host| !host.contains('@'));
        return secret.len() - rest.len() + host.map_or(0, str::len);
    }
    let rest = ["Bearer ", "Basic "].iter().find_map(|scheme| secret.strip_prefix(scheme)).unwrap_or(secret);
    let rest = KEY_PREFIXES.iter().find_map(|(prefix, _)| rest.strip_prefix(prefix)).unwrap_or(rest);
    secret.len() - rest.len()
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has_mixed_run(text: &str, shortest: usize) -> bool {
    runs(text).any(|run| {
        run.len() >= shortest
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(char::is_alphabetic)
    })
}

/// A long key may happen to have no digit, or no letter.
fn is_random(text: &str) -> bool {
    let is_varied = |run: &str| run.bytes().collect::<std::collections::HashSet<_>>().len() >= 10;
    has_mixed_run(text, KEY_RUN) || runs(text).any(|run| run.len() >= SHORTEST_KEY && is_varied(run))
}
