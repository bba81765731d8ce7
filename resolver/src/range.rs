//! npm's version ranges, with the `includePrerelease` mode that the library lacks.

use std::fmt;

use crate::Version;

#[derive(Clone, Debug)]
pub struct Range {
    text: String,
    parsed: js_semver::Range,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let read = |text: String| Some(Self { parsed: parse_as_npm(&text)?, text });
        read(text.to_owned()).or_else(|| read(tighten(text)))
    }

    pub fn matches(&self, version: &Version) -> bool {
        self.parsed.satisfies(version)
    }

    /// npm's `includePrerelease`: a prerelease counts like any other version.
    pub fn matches_prerelease(&self, version: &Version) -> bool {
        self.text.split("||").any(|alternative| terms(alternative).iter().all(|term| admits(term, version)))
    }

    /// Whether some version is in both. If one is, so is one at or just above a bound.
    pub fn intersects(&self, other: &Self) -> bool {
        let bounds = [self, other].into_iter().flat_map(|range| comparators(&range.parsed));
        bounds
            .flat_map(|(_, bound)| [Version::new(bound.major, bound.minor, bound.patch + 1), bound])
            .chain([Version::new(0, 0, 0)])
            .any(|version| self.matches(&version) && other.matches(&version))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

const OPERATORS: [char; 5] = ['<', '>', '=', '~', '^'];

/// npm reads `>=0.0.0` as `*`, which changes the prereleases that the rest of a range lets in.
fn parse_as_npm(text: &str) -> Option<js_semver::Range> {
    let parsed = js_semver::Range::parse(text).ok()?;
    if !text.contains('-') || !text.contains([' ', '|']) {
        return Some(parsed);
    }
    let plain = parsed.to_string().replace("||", " || ");
    let words: Vec<_> = plain.split(' ').map(|word| if word == ">=0.0.0" { "*" } else { word }).collect();
    js_semver::Range::parse(&words.join(" ")).ok()
}

/// A package's version, which npm also reads in loose forms such as `=1.0.0` and `1.0.0beta`.
pub(crate) fn parse_version(text: &str) -> Option<Version> {
    Version::parse(text).or_else(|_| Version::parse(&tighten(text.trim_start_matches(['=', 'v', ' '])))).ok()
}

/// Old packages use npm's loose forms: `1.0.0beta` with no hyphen, and `1.02.0`.
fn tighten(text: &str) -> String {
    let tighten_word = |word: &str| {
        let (operator, version) =
            word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
        let core_end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let (core, rest) = version.split_at(core_end);
        let numbers: Vec<_> = core
            .split('.')
            .map(|part| part.parse::<u64>().map_or(part.to_owned(), |n| n.to_string()))
            .collect();
        let lacks_hyphen =
            numbers.len() == 3 && !core.ends_with('.') && rest.starts_with(char::is_alphabetic);
        format!("{operator}{}{}{rest}", numbers.join("."), if lacks_hyphen { "-" } else { "" })
    };
    text.split_whitespace().map(tighten_word).collect::<Vec<_>>().join(" ")
}

/// The terms that must all hold. A hyphen range is one term, and an operator stays with its version.
fn terms(alternative: &str) -> Vec<String> {
    let words: Vec<_> = alternative.split_whitespace().collect();
    if words.get(1) == Some(&"-") {
        return vec![words.join(" ")];
    }
    let groups = words.split_inclusive(|word| !word.trim_start_matches(OPERATORS).is_empty());
    groups.map(<[_]>::concat).collect()
}

fn admits(term: &str, version: &Version) -> bool {
    let Ok(expanded) = js_semver::Range::parse(term) else { return false };
    // `1.2`, `^1.x` and `1.2.3 - 2` start at their first prerelease; `>=1.2.3` and `^1.2.3` do not.
    let starts_early = Version::parse(term.trim_start_matches(OPERATORS)).is_err();
    comparators(&expanded).into_iter().all(|(operator, bound)| match operator.as_str() {
        ">=" if starts_early && bound.pre_release.is_empty() => {
            Version::new(version.major, version.minor, version.patch) >= bound
        }
        ">=" => *version >= bound,
        ">" => *version > bound,
        "<=" => *version <= bound,
        "<" => *version < bound,
        _ => *version == bound,
    })
}

/// The library shows a range as plain comparators, which is its only way to give them out.
fn comparators(range: &js_semver::Range) -> Vec<(String, Version)> {
    let read = |word: &str| {
        let bound = word.trim_start_matches(OPERATORS);
        Some((word.strip_suffix(bound)?.to_owned(), Version::parse(bound).ok()?))
    };
    range.to_string().split([' ', '|']).filter_map(read).collect()
}
