//! Which keys, variables and flags hold a secret. The last word decides, so `apiKeyEnv` does not.

/// Names longer than this are prose.
const LONGEST_NAME: usize = 100;

const SECRET_ENDINGS: [&str; 14] = [
    "token",
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "apikey",
    "apikeys",
    "bearer",
];
const SECRET_KINDS_OF_KEY: [&str; 15] = [
    "api",
    "access",
    "secret",
    "private",
    "license",
    "signing",
    "encryption",
    "master",
    "app",
    "auth",
    "subscription",
    "account",
    "client",
    "admin",
    "service",
];
/// Words that make a name a switch or a count, or a token a piece of a model's text.
const HARMLESS_WORDS: [&str; 16] = [
    "max",
    "min",
    "per",
    "use",
    "no",
    "has",
    "require",
    "with",
    "eos",
    "bos",
    "pad",
    "stop",
    "start",
    "end",
    "public",
    "publishable",
];

/// The words of `camelCase`, `kebab-case` or `SNAKE_CASE`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_alphanumeric() || (c.is_ascii_uppercase() && previous.is_ascii_lowercase()) {
            words.push(String::new());
        }
        if c.is_alphabetic()
            && let Some(word) = words.last_mut()
        {
            word.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    words
}

pub fn is_secret(name: &str) -> bool {
    // A name with a slash is a package's or a file's.
    if name.len() > LONGEST_NAME || (name.contains('/') && !name.contains(':')) {
        return false;
    }
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    let ends_like_secret = match words.as_slice() {
        [.., kind, "key" | "keys"] => is_variable || SECRET_KINDS_OF_KEY.contains(kind),
        [.., "api" | "access" | "auth", "tokens"] | [.., "pass"] => true,
        [_, .., "pwd" | "pat"] | ["pwd"] => name != "PWD",
        [.., last] => {
            SECRET_ENDINGS.iter().chain(&["密钥", "密码", "令牌"]).any(|ending| last.ends_with(ending))
        }
        [] => false,
    };
    ends_like_secret && !words.iter().any(|word| HARMLESS_WORDS.contains(word))
}

/// Whether a name such as `tavilyKey` leaves it to the value's shape.
pub fn may_be_secret(name: &str) -> bool {
    let words = words(name);
    let ends_like_secret = matches!(words.as_slice(), [.., last] if ["key", "auth", "webhook"].contains(&last.as_str()))
        || words.ends_with(&["webhook".to_owned(), "url".to_owned()]);
    ends_like_secret && !words.iter().any(|word| HARMLESS_WORDS.contains(&word.as_str()))
}

/// Whether the argument after this one is a secret.
pub fn is_secret_flag(argument: &str) -> bool {
    argument.starts_with('-') && !argument.contains(['=', ' ']) && is_secret(argument)
}

pub fn is_secret_parameter(name: &str) -> bool {
    let last = name.rsplit(['-', '_']).next().unwrap_or_default().to_ascii_lowercase();
    is_secret(name) || matches!(last.as_str(), "key" | "sig" | "signature" | "auth")
}

/// Whether a key inside a secret's map says where or what the secret is, like `env` or `type`.
pub fn describes_secret(name: &str) -> bool {
    const ENDINGS: [&str; 22] = [
        "env", "var", "ref", "file", "path", "dir", "url", "type", "kind", "mode", "name", "id", "user",
        "username", "provider", "source", "from", "header", "scheme", "scope", "ttl", "ms",
    ];
    words(name).last().is_some_and(|last| ENDINGS.contains(&last.as_str()))
}
