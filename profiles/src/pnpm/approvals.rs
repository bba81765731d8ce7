//! Which packages may run their build scripts.

use std::collections::BTreeMap;

use installer::selects;
use resolver::{GitRef, GitSpec, Package, Source, Spec, split_name};

use super::read::source_of;

#[derive(Clone, Debug, Default)]
pub struct Approvals {
    pub rules: BTreeMap<String, bool>,
    pub everything: bool,
    /// What the user has asked for in package.json.
    pub(super) direct: Vec<Spec>,
}

impl Approvals {
    /// Follows a `false` that is there only because pnpm needs an answer.
    pub const UNDECIDED: &str = "# until it is approved";

    /// How to name a package when approving it.
    pub fn selector(package: &Package) -> String {
        if package.source == Source::Registry { package.name.clone() } else { package.key() }
    }

    /// `None` when the user has not said.
    pub fn verdict(&self, package: &Package) -> Option<bool> {
        let applies = |selector: &str| {
            // Anyone can give a tarball or a repository an approved name, so only the user's own count.
            let name_counts = || {
                package.source == Source::Registry
                    || self.direct.iter().any(|spec| is_place_of(spec, &package.source))
            };
            let (name, reference) = split_name(selector);
            name == package.name
                && ((selects(selector, package) && name_counts())
                    || reference.is_some_and(|reference| names_source(reference, &package.source)))
        };
        let rules = self.rules.iter().filter(|(selector, _)| applies(selector));
        let closest = rules.max_by_key(|(selector, _)| (**selector == package.key(), selector.len()));
        closest.map(|(_, allowed)| *allowed).or(self.everything.then_some(true))
    }
}

/// A reference names one commit in any of pnpm's spellings, or with no `#` a whole repository.
fn names_source(reference: &str, source: &Source) -> bool {
    match (source_of(reference), source) {
        (Some(Source::Git { url: named_url, commit: named, .. }), Source::Git { url, commit, .. }) => {
            named == *commit && GitSpec::repository(&named_url) == GitSpec::repository(url)
        }
        (Some(named), _) => named != Source::Registry && named == *source,
        (None, _) => Spec::parse(reference).is_ok_and(|spec| {
            matches!(spec, Spec::Git(GitSpec { reference: GitRef::Head, .. })) && is_place_of(&spec, source)
        }),
    }
}

fn is_place_of(spec: &Spec, source: &Source) -> bool {
    match (spec, source) {
        (Spec::Git(git), Source::Git { url, .. }) => {
            GitSpec::repository(&git.url) == GitSpec::repository(url)
        }
        (Spec::Url(asked), Source::Url(url)) => layers::secrets::strip_url(asked) == **url,
        (Spec::File(asked), Source::File(path)) => asked == path,
        _ => false,
    }
}
