//! What a dependency asks for: the right-hand side of a line in `dependencies`.

use base::{Result, problem};

use crate::address::{decoded, is_tarball};
use crate::{GitSpec, Range, git};

const MAX_SPEC_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub enum Spec {
    /// `name` is set by an `npm:` alias.
    Registry {
        name: Option<String>,
        selector: Selector,
    },
    Git(GitSpec),
    Url(String),
    /// A tarball, or a folder to copy.
    File(String),
    Link(String),
    Workspace(String),
}

#[derive(Clone, Debug)]
pub enum Selector {
    Range(Range),
    Tag(String),
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.len() > MAX_SPEC_BYTES {
            return Err(
                problem!("a package spec is longer than {MAX_SPEC_BYTES} bytes").hint("check the spec")
            );
        }
        let spec = if text.contains(char::is_control) { None } else { Self::read(text) };
        spec.ok_or_else(|| {
            // What comes before the last @ of a URL may be a password.
            let shown = text
                .split_once("://")
                .and_then(|(scheme, rest)| Some(format!("{scheme}://{}", rest.rsplit_once('@')?.1)));
            problem!(
                "`{}` is not a version range, tag, path, tarball URL or git repository",
                shown.as_deref().unwrap_or(text)
            )
            .hint("write it like ^1.2.0, latest, npm:NAME@RANGE, link:DIR, file:PATH or github:USER/REPO#REF")
        })
    }

    fn read(text: &str) -> Option<Self> {
        if let Some(alias) = text.strip_prefix("npm:") {
            let (name, selector) = split_name(alias);
            let selector = Selector::parse(selector.unwrap_or("latest"))?;
            return is_valid_name(name).then(|| Self::Registry { name: Some(name.to_owned()), selector });
        }
        if let Some(range) = text.strip_prefix("workspace:") {
            return Some(Self::Workspace(range.to_owned()));
        }
        if let Some(path) = text.strip_prefix("link:") {
            return Some(Self::Link(portable(path)));
        }
        if let Some(path) = text.strip_prefix("file:") {
            let is_url = path.starts_with("///");
            return Some(Self::File(portable(&if is_url { decoded(path) } else { path.into() })));
        }
        if !is_path(text)
            && let Some((url, fragment)) = git::locate(text)
        {
            return GitSpec::new(url, fragment).map(Self::Git);
        }
        if text.starts_with("https://") || text.starts_with("http://") {
            return Some(Self::Url(text.to_owned()));
        }
        if is_tarball(text) {
            return Some(Self::File(portable(text)));
        }
        // With one slash it was a repository on GitHub.
        if is_path(text) || (text.matches('/').count() > 1 && !text.contains(':')) {
            return Some(Self::Link(portable(text)));
        }
        Some(Self::Registry { name: None, selector: Selector::parse(text)? })
    }

    /// Reads a command-line argument, `[NAME@]SPEC` or `NAME`, as its name and the text of its spec.
    pub fn split_argument(argument: &str) -> (Option<&str>, &str) {
        match split_name(argument) {
            ("git", Some(address)) if address.split_once(':').is_some_and(|(host, _)| host != "npm") => {
                (None, argument)
            }
            (name, None) if is_valid_name(name) && !is_tarball(name) => (Some(name), "latest"),
            (name, Some(spec)) if is_valid_name(name) => {
                (Some(name), if spec.is_empty() { "latest" } else { spec })
            }
            _ => (None, argument),
        }
    }
}

impl Selector {
    fn parse(text: &str) -> Option<Self> {
        let is_tag = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._!'()".contains(&byte));
        Range::parse(text).map(Self::Range).or_else(|| is_tag.then(|| Self::Tag(text.to_owned())))
    }
}

fn is_path(text: &str) -> bool {
    text.starts_with(['.', '/', '\\']) || text.starts_with("~/") || text.starts_with("~\\") || has_drive(text)
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Forward slashes, which every platform reads, and `file:///x` as `/x`.
fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.strip_prefix("///") {
        Some(rest) if has_drive(rest) => rest.to_owned(),
        Some(rest) => format!("/{rest}"),
        None => path,
    }
}

/// Splits `name@rest`, minding the `@` of a scope.
pub fn split_name(text: &str) -> (&str, Option<&str>) {
    match text.match_indices('@').find(|&(at, _)| at > 0) {
        Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// In `pattern`, a `*` stands for any text.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(name)
}

/// Whether a package may have this name, and so whether it is safe as a folder in node_modules.
pub fn is_valid_name(name: &str) -> bool {
    let is_part = |part: &str| {
        let is_url_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~!*'()".contains(&byte);
        !part.is_empty() && !part.starts_with('.') && part.bytes().all(is_url_safe)
    };
    name.len() <= 214
        && match name.strip_prefix('@') {
            Some(scoped) => {
                scoped.split_once('/').is_some_and(|(scope, rest)| is_part(scope) && is_part(rest))
            }
            None => is_part(name) && !name.starts_with('_') && !name.eq_ignore_ascii_case("node_modules"),
        }
}
