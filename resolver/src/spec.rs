//! What a dependency asks for: the right-hand side of a line in `dependencies`.

use std::borrow::Cow;

use base::{Result, problem};

use crate::Range;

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

#[derive(Clone, Debug)]
pub struct GitSpec {
    /// As the `git` program takes it.
    pub url: String,
    pub reference: GitRef,
    /// The package's folder inside the repository.
    pub path: Option<String>,
}

#[derive(Clone, Debug)]
pub enum GitRef {
    Head,
    /// A branch, tag or commit.
    Named(String),
    Semver(Range),
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.len() > MAX_SPEC_BYTES {
            return Err(
                problem!("a package spec is longer than {MAX_SPEC_BYTES} bytes").hint("check the spec")
            );
        }
        Self::read(text).filter(|_| !text.contains(char::is_control)).ok_or_else(|| {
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
        let (location, fragment) = text.split_once('#').or_else(|| branch_page(text)).unwrap_or((text, ""));
        if !is_path(text)
            && let Some(url) = git_url(location)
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

impl GitSpec {
    /// Where the same repository is reached with a key, on the hosts whose short forms mean https.
    pub fn over_ssh(url: &str) -> Option<String> {
        let (host, repository) = url.strip_prefix("https://")?.split_once('/')?;
        GIT_HOSTS.iter().any(|(_, known)| *known == host).then(|| format!("git@{host}:{repository}"))
    }

    /// A repository whatever the protocol and account that it is reached with.
    pub fn repository(url: &str) -> String {
        let address = url.split_once("://").map_or(url, |(_, address)| address);
        let authority = address.split('/').next().unwrap_or_default();
        let address = &address[authority.rfind('@').map_or(0, |at| at + 1)..];
        let address = short_form(address).map_or(address.to_owned(), |(host, path)| format!("{host}/{path}"));
        address.trim_end_matches('/').trim_end_matches(".git").to_owned()
    }

    fn new(url: String, fragment: &str) -> Option<Self> {
        let mut spec = Self { url, reference: GitRef::Head, path: None };
        for part in fragment.split('&').flat_map(|part| part.split("::")).filter(|part| !part.is_empty()) {
            if let Some(path) = part.strip_prefix("path:") {
                let inside = !path.contains(['\\', ':']) && path.split('/').all(|segment| segment != "..");
                spec.path =
                    Some(inside.then(|| path.trim_matches('/').to_owned())?).filter(|p| !p.is_empty());
            } else if let Some(range) = part.strip_prefix("semver:") {
                spec.reference = GitRef::Semver(Range::parse(&decoded(range))?);
            } else {
                // git would read a leading dash as an option.
                spec.reference = GitRef::Named((!part.starts_with('-')).then(|| part.to_owned())?);
            }
        }
        Some(spec)
    }
}

const GIT_HOSTS: [(&str, &str); 3] =
    [("github:", "github.com"), ("gitlab:", "gitlab.com"), ("bitbucket:", "bitbucket.org")];

/// The address of a branch's page on GitHub, as the repository and the branch.
fn branch_page(url: &str) -> Option<(&str, &str)> {
    url.split_once("/tree/").filter(|_| url.starts_with("https://github.com/"))
}

fn git_url(location: &str) -> Option<String> {
    if let Some(gist) = location.strip_prefix("gist:") {
        return Some(format!("https://gist.github.com/{}.git", gist.rsplit('/').next()?));
    }
    let hosted = |host: &str, repository: &str| {
        let repository = repository.trim_end_matches('/').trim_end_matches(".git");
        let is_plain = repository.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte));
        // GitLab has groups within groups, and `-` starts the path of a page.
        let parts = repository.split('/').count();
        let is_name = parts == 2
            || (parts > 2
                && host == "gitlab.com"
                && !repository.contains("/-/")
                && !repository.starts_with("api/"));
        (is_plain && is_name && !is_tarball(repository)).then(|| format!("https://{host}/{repository}.git"))
    };
    for (prefix, host) in GIT_HOSTS {
        let page =
            location.strip_prefix("https://").and_then(|rest| rest.strip_prefix(host)?.strip_prefix('/'));
        if let Some(url) =
            location.strip_prefix(prefix).or(page).and_then(|repository| hosted(host, repository))
        {
            return Some(url);
        }
    }
    match location.split_once("://") {
        Some(("git+ssh" | "ssh", address)) => ssh_url(address),
        Some(("git+file", _)) => Some(location["git+".len()..].to_owned()),
        Some((scheme @ ("git+https" | "git+http"), address)) => {
            let address =
                short_form(address).map_or(address.to_owned(), |(host, path)| format!("{host}/{path}"));
            Some(format!("{}://{address}", &scheme["git+".len()..]))
        }
        Some(("git", _)) => Some(location.to_owned()),
        Some(("https" | "http", _)) => location.ends_with(".git").then(|| location.to_owned()),
        Some(_) => None,
        None if location.starts_with("git@") && location.contains(':') => ssh_url(location),
        None => hosted(GIT_HOSTS[0].1, location),
    }
}

/// The path of git's short form is relative to the account, so it stays short.
fn ssh_url(address: &str) -> Option<String> {
    (!address.starts_with('-') && !address.contains("::"))
        .then(|| if short_form(address).is_some() { address.to_owned() } else { format!("ssh://{address}") })
}

/// `[user@]host:path` as its two sides; a colon may also start a password or a port.
fn short_form(address: &str) -> Option<(&str, &str)> {
    let authority = address.split('/').next()?;
    let (host, after) = authority.rsplit_once(':')?;
    let is_short = !after.contains(['@', ']']) && after.parse::<u16>().is_err();
    is_short.then(|| (host, address[host.len() + 1..].trim_start_matches('/')))
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}

fn is_path(text: &str) -> bool {
    text.starts_with(['.', '/', '\\']) || text.starts_with("~/") || has_drive(text)
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

pub fn is_tarball(text: &str) -> bool {
    [".tgz", ".tar.gz", ".tar"].iter().any(|ending| text.to_ascii_lowercase().ends_with(ending))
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
