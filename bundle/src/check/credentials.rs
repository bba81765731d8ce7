//! Finds credentials among the files to be published. No message repeats one.

use std::path::Path;

use base::{Finding, problem, text};

const TEMPLATE_WORDS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];
const KEY_HEADER_END: &str = "PRIVATE KEY-----";
/// Code that only mentions a key's header has no such run of Base64 after it.
const KEY_BODY_CHARS: usize = 60;

pub fn find(dir: &Path, packed: &[String]) -> Vec<Finding> {
    // What a bundled dependency holds is already public.
    let own = packed.iter().filter(|file| !file.starts_with("node_modules/"));
    own.filter_map(|file| in_file(&dir.join(file))).collect()
}

fn in_file(file: &Path) -> Option<Finding> {
    let bytes = base::files::read(file).ok()?;
    let text = text::decode(&bytes, file).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
    let line_where = |is_secret: fn(&str) -> bool| {
        let mut lines = text.lines().map(str::trim);
        lines.position(|line| !line.starts_with(['#', ';']) && is_secret(line)).map(|index| index + 1)
    };
    let line = match file.file_name()?.to_str()? {
        ".npmrc" => line_where(is_npm_token),
        ".git-credentials" | ".netrc" | ".credentials.yaml" => line_where(|line| !line.is_empty()),
        name if is_env_file(name) => line_where(|line| literal_setting(line).is_some()),
        _ => None,
    };
    let (line, what) = match line {
        Some(line) => (line, "what looks like a credential"),
        None => (text::line_at(&text, private_key(&text)?), "a private key"),
    };
    let hint = "leave the file out, with `files` in package.json or with .npmignore";
    Some(problem!("this file would be published with {what}").at(file, line).hint(hint).error())
}

fn is_env_file(name: &str) -> bool {
    (name == ".env" || name.starts_with(".env."))
        && !name.split('.').any(|word| TEMPLATE_WORDS.contains(&word))
}

fn is_npm_token(line: &str) -> bool {
    let keys = ["_authToken", "_auth", "_password"];
    literal_setting(line).is_some_and(|key| keys.iter().any(|secret| key.ends_with(secret)))
}

/// The key of a `KEY=value` line whose value is neither empty nor taken from a variable.
fn literal_setting(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (!value.is_empty() && !value.starts_with("${")).then_some(key.trim())
}

/// The offset of a PEM private key, which may be written inside a string.
fn private_key(text: &str) -> Option<usize> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/');
    text.match_indices(KEY_HEADER_END).map(|(at, _)| at).find(|at| {
        // The window leaves room for the headers of an encrypted key.
        let after: String = text[at + KEY_HEADER_END.len()..].chars().take(3 * KEY_BODY_CHARS).collect();
        after.split(|c| !is_base64(c)).any(|run| run.len() >= KEY_BODY_CHARS)
    })
}
