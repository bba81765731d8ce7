//! The secrets in a file that is about to leave the machine. No message repeats one.

use std::ops::Range;
use std::path::Path;

use base::{Code, Problem, problem, text};

use super::text::is_literal;
use super::{judge, shapes};
use crate::{Dialect, Layer};

/// On a line, this says that what looks like a secret there is public.
const NO_SECRET: &str = "not a secret";
const TEMPLATE_WORDS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];
const CODE_ENDINGS: [&str; 12] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "map", "vue", "html", "py"];

/// A patch's values are judged by their keys, and its comments as text.
pub fn in_patch(file: &Path, bytes: &[u8]) -> Vec<Problem> {
    let Ok(layer) = Layer::parse("", file, bytes, Dialect::default()) else { return in_file(file, bytes) };
    let mut found = Vec::new();
    for secret in super::find(&layer) {
        let hint =
            format!("take it from the environment: `{}: !!js process.env.{}`", secret.key, secret.variable());
        found.push(holds(&secret.key, "a secret").at(file, secret.line).hint(hint));
    }
    let content = text::decode_lossy(bytes);
    let lines: Vec<_> = content.lines().collect();
    for (line, number) in lines.iter().zip(1..) {
        if line.split_once('#').is_some_and(|(_, comment)| !judge::in_line(comment, false).is_empty()) {
            found.push(holds("this comment", "a secret").at(file, number).hint("delete it"));
        }
    }
    let is_marked = |number: usize| lines.get(number - 1).is_some_and(|line| line.contains(NO_SECRET));
    found.retain(|problem| !problem.line.is_some_and(is_marked));
    found
}

/// Any other file. Its name says how to read it.
pub fn in_file(file: &Path, bytes: &[u8]) -> Vec<Problem> {
    let content = text::decode_lossy(bytes);
    // Pictures and programs are large, and no one writes a secret into them.
    if content.contains('\0') {
        return Vec::new();
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let leave_out = "leave the file out, with `files` in package.json or with .npmignore";
    if let Some(key) = shapes::private_keys(&content).next() {
        let line = text::line_at(&content, key.start);
        return vec![holds("this file", "a private key").at(file, line).hint(leave_out)];
    }
    let lines = || content.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.contains(NO_SECRET));
    if let Some((_, line)) = lines().find(|(line, _)| is_stored_credential(&name, line)) {
        return vec![holds("this file", "what looks like a secret").at(file, line).hint(leave_out)];
    }
    let is_code = name.rsplit_once('.').is_some_and(|(_, ending)| CODE_ENDINGS.contains(&ending));
    let shows_samples = is_test_or_manual(file, &name);
    let holds_secret = |line: &str| {
        let is_comment = line.starts_with(['/', '*', '#']);
        let is_sample = |secret: &Range<usize>| shows_samples && shapes::is_sample_parameter(line, secret);
        !judge::in_line(line, is_code && !is_comment).iter().all(is_sample)
    };
    let hint = format!("read it from the environment or, if it is public, write `{NO_SECRET}` on that line");
    let found = lines().filter(|(line, _)| holds_secret(line));
    found.map(|(_, line)| holds("this line", "a secret").at(file, line).hint(&hint)).collect()
}

fn is_test_or_manual(file: &Path, name: &str) -> bool {
    let is_in = |folder| file.parent().is_some_and(|parent| parent.ends_with(folder));
    name.split('.').skip(1).any(|word| ["test", "spec", "md"].contains(&word))
        || ["test", "tests", "__tests__"].into_iter().any(is_in)
}

fn holds(place: &str, what: &str) -> Problem {
    problem!("{place} holds {what}").code(Code::Secret)
}

/// Whether the file `name` is where programs keep credentials, and this line of it sets one.
fn is_stored_credential(name: &str, line: &str) -> bool {
    if line.is_empty() || line.starts_with(['#', ';']) {
        return false;
    }
    match name {
        ".git-credentials" | ".netrc" | "_netrc" | ".pgpass" | ".credentials.yaml" => true,
        ".npmrc" => literal_setting(line)
            .is_some_and(|key| ["_authToken", "_auth", "_password"].iter().any(|end| key.ends_with(end))),
        _ => is_env_file(name) && literal_setting(line).is_some(),
    }
}

/// `.env`, `.env.local`, `prod.env` and `.envrc`, but neither `.env.example` nor `prod.env.js`.
fn is_env_file(name: &str) -> bool {
    let is_template = name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word));
    let starts_so = [".env.", ".env-", ".env_", ".envrc"].iter().any(|start| name.starts_with(start));
    (starts_so || name.ends_with(".env") || name == ".dev.vars") && !is_template
}

/// The key of a `KEY=value` line whose value is written out.
fn literal_setting(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (is_literal(value) && !value.starts_with('$') && !shapes::is_placeholder(value)).then_some(key.trim())
}
