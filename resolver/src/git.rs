//! The many ways to name a git repository in a spec.

use crate::Range;
use crate::address::{decoded, is_tarball};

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

    pub(crate) fn new(url: String, fragment: &str) -> Option<Self> {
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

/// A spec's repository and what follows its `#`, if it names one.
pub(crate) fn locate(spec: &str) -> Option<(String, &str)> {
    let (location, fragment) = spec.split_once('#').or_else(|| branch_page(spec)).unwrap_or((spec, ""));
    Some((git_url(location)?, fragment))
}

/// The address of a branch's page on GitHub, as the repository and the branch.
fn branch_page(url: &str) -> Option<(&str, &str)> {
    if url.starts_with("https://github.com/") { url.split_once("/tree/") } else { None }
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
