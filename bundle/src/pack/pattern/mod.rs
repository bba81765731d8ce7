//! Globs in npm's dialect. Case never matters: callers give names in lower case.
//!
//! `globset` and `glob` know neither `!(a|b)`, which `files` lists use to leave tests out, nor `{1..3}`.
//! A pattern that is misread publishes a private file or drops a needed one, so the dialect is matched
//! in full here, and tested against `npm pack`.

mod braces;
mod name;

use base::{Result, problem};
use name::NamePattern;

const MAX_PATTERN_BYTES: usize = 4096;

/// A glob with its braces expanded, split at slashes. A slash at either end, of a glob or of a path,
/// shows as an empty name.
pub struct Glob(Vec<Segment>);

enum Segment {
    /// `**`
    AnyNames,
    Name(NamePattern),
}

/// One glob for each choice that the braces in `pattern` offer.
pub fn parse(pattern: &str) -> Result<Vec<Glob>> {
    let globs = || braces::expand(&pattern.to_lowercase())?.iter().map(|text| Glob::parse(text)).collect();
    (pattern.len() <= MAX_PATTERN_BYTES).then(globs).flatten().ok_or_else(|| {
        problem!("the pattern `{pattern:.60}` is too long, nests too deeply or has too many choices")
            .hint("write it as several simpler patterns")
    })
}

impl Glob {
    fn parse(text: &str) -> Option<Self> {
        let last = text.matches('/').count();
        let mut names = Vec::new();
        for (index, name) in text.split('/').enumerate() {
            match (names.last().copied(), name) {
                (Some(_), "") if index < last => {}
                (Some("**"), "**") => {}
                (Some(parent), "..") if !["", ".", "..", "**"].contains(&parent) => _ = names.pop(),
                _ => names.push(name),
            }
        }
        let segment = |name| match name {
            "**" => Some(Segment::AnyNames),
            name => NamePattern::parse(name).map(Segment::Name),
        };
        names.into_iter().map(segment).collect::<Option<_>>().map(Self)
    }

    /// Whether it has no slash at all.
    pub fn is_one_name(&self) -> bool {
        self.0.len() == 1
    }

    /// Whether it has no slash but one at the end.
    pub fn is_one_folder(&self) -> bool {
        matches!(&self.0[..], [_, Segment::Name(last)] if last.matches_only_empty())
    }

    pub fn matches(&self, path: &[&str]) -> bool {
        // A folder's path also matches a glob that does not end in a slash.
        self.matches_whole(path) || path.strip_suffix(&[""]).is_some_and(|path| self.matches_whole(path))
    }

    /// Whether it could match something below `folder`.
    pub fn reaches_into(&self, folder: &[&str]) -> bool {
        for (segment, name) in self.0.iter().zip(folder) {
            match segment {
                Segment::AnyNames => return true,
                Segment::Name(pattern) if !pattern.matches(name) => return false,
                Segment::Name(_) => {}
            }
        }
        self.0.len() >= folder.len()
    }

    fn matches_whole(&self, path: &[&str]) -> bool {
        let (mut segment, mut name) = (0, 0);
        // Where to go on after a mismatch: the latest `**` takes one more name.
        let mut retry = None;
        while name < path.len() {
            match (self.0.get(segment), retry) {
                (Some(Segment::AnyNames), _) if segment + 1 == self.0.len() => return true,
                (Some(Segment::AnyNames), _) => {
                    segment += 1;
                    retry = Some((segment, name + 1));
                }
                (Some(Segment::Name(pattern)), _) if pattern.matches(path[name]) => {
                    (segment, name) = (segment + 1, name + 1);
                }
                (_, Some(next)) => {
                    (segment, name) = next;
                    retry = Some((segment, name + 1));
                }
                (_, None) => return false,
            }
        }
        segment == self.0.len()
    }
}
