//! Choosing one version of a package from its registry document.

use base::{Code, Problem, Result, problem};
use jiff::{SignedDuration, Timestamp};

use crate::{Manifest, Packument, Range, Selector, Version, name_matches, split_name};

/// Why a version does not accept the host, if it does not.
type Misfit<'a> = &'a dyn Fn(&str, &Version, &Manifest) -> Option<String>;

/// What, beyond its range, decides between versions.
#[derive(Default)]
pub struct Policy<'a> {
    pub as_of: Option<AsOf>,
    pub minimum_age: Option<MinimumAge>,
    pub misfit: Option<Misfit<'a>>,
}

/// Resolves one scope as it stood at some time. With no time known, the oldest version is closest.
pub struct AsOf {
    pub scope: &'static str,
    pub time: Option<Timestamp>,
}

/// pnpm's `minimumReleaseAge`.
#[derive(Clone)]
pub struct MinimumAge {
    pub now: Timestamp,
    pub age: SignedDuration,
    /// `NAME`, a name with `*`, or `NAME@RANGE`.
    pub exclude: Vec<String>,
}

/// A version that would have been chosen but for the policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub name: String,
    pub version: Version,
    pub chosen: Version,
    pub reason: String,
}

pub(crate) struct Pick {
    pub version: Version,
    pub manifest: Manifest,
    pub passed_over: Option<PassedOver>,
}

impl Policy<'_> {
    pub(crate) fn needs_times(&self, name: &str) -> bool {
        self.minimum_age.is_some() || self.as_of(name).is_some()
    }

    fn as_of(&self, name: &str) -> Option<&AsOf> {
        self.as_of.as_ref().filter(|as_of| name.starts_with(as_of.scope))
    }

    /// The version that an unpinned edge would get.
    pub fn best(&self, packument: &Packument, selector: &Selector) -> Result<Version> {
        self.pick(packument, selector, &[]).map(|pick| pick.version)
    }

    /// A version that is also in all of `wishes` goes first.
    pub(crate) fn pick(&self, packument: &Packument, selector: &Selector, wishes: &[Range]) -> Result<Pick> {
        let mut candidates = candidates(packument, selector);
        if matches!(selector, Selector::Range(_)) {
            candidates.sort_by_key(|version| !wishes.iter().all(|range| range.matches(version)));
        }
        let as_of = self.as_of(&packument.name);
        if let Some(as_of) = as_of {
            candidates.sort_by(|a, b| b.cmp(a));
            let oldest = candidates.last().copied();
            let existed = |version: &&Version| {
                packument.published(version).zip(as_of.time).is_some_and(|(v, t)| v <= t)
            };
            candidates = candidates.into_iter().find(existed).or(oldest).into_iter().collect();
        }

        // Lower is better. A misfit is still returned if nothing fits, for the checks to refuse.
        let mut best: Option<((bool, bool), Pick)> = None;
        let mut first_objection = None;
        let mut too_new = None;
        for version in candidates {
            let Some(manifest) = packument.manifest(version) else { continue };
            let held = self.minimum_age.as_ref().and_then(|minimum| minimum.holds_back(packument, version));
            let misfit = self.misfit.and_then(|misfit| misfit(&packument.name, version, &manifest));
            if let Some(reason) = held.as_ref().or(misfit.as_ref()) {
                first_objection.get_or_insert((version, reason.clone()));
            }
            if let Some(reason) = held {
                too_new = Some((version, reason));
                continue;
            }
            let is_tagged =
                matches!(selector, Selector::Tag(tag) if packument.tags.get(tag) == Some(version));
            let rank = (misfit.is_some(), manifest.is_deprecated() && !is_tagged);
            if best.as_ref().is_none_or(|(best_rank, _)| rank < *best_rank) {
                let passed_over =
                    first_objection.clone().filter(|(other, _)| *other != version).map(|(other, reason)| {
                        PassedOver {
                            name: packument.name.clone(),
                            version: other.clone(),
                            chosen: version.clone(),
                            reason,
                        }
                    });
                best = Some((rank, Pick { version: version.clone(), manifest, passed_over }));
            }
            if rank == (false, false) {
                break;
            }
        }
        best.map(|(_, pick)| pick).ok_or_else(|| match too_new {
            Some((version, reason)) => problem!("{} {version} {reason}", packument.name)
                .code(Code::NoMatchingVersion)
                .hint("wait, or list it under minimumReleaseAgeExclude in pnpm-workspace.yaml"),
            None => no_match(packument, selector),
        })
    }
}

/// In npm's order of preference: the tagged version, then from newest to oldest.
fn candidates<'a>(packument: &'a Packument, selector: &Selector) -> Vec<&'a Version> {
    let newest_first = packument.versions().rev();
    match selector {
        Selector::Tag(tag) => {
            let Some(tagged) = packument.tags.get(tag) else { return Vec::new() };
            let is_as_stable =
                |version: &Version| version.pre_release.is_empty() || !tagged.pre_release.is_empty();
            newest_first.filter(|version| *version <= tagged && is_as_stable(version)).collect()
        }
        Selector::Range(range) => {
            let takes_anything = range.to_string() == "*";
            let latest =
                packument.tags.get("latest").filter(|latest| takes_anything || range.matches(latest));
            latest
                .into_iter()
                .chain(newest_first.filter(|v| Some(*v) != latest && range.matches(v)))
                .collect()
        }
    }
}

fn no_match(packument: &Packument, selector: &Selector) -> Problem {
    let Packument { name, registry, .. } = packument;
    let (missing, kind, known): (_, _, Vec<_>) = match selector {
        Selector::Tag(tag) => (
            problem!("{name} has no tag `{tag}` at {registry}").code(Code::NoMatchingVersion),
            "tags",
            packument.tags.keys().cloned().collect(),
        ),
        Selector::Range(range) => {
            let newest = packument.versions().rev().take(5).map(Version::to_string).collect();
            (
                problem!("no version of {name} matches {range} at {registry}").code(Code::NoMatchingVersion),
                "newest versions",
                newest,
            )
        }
    };
    if known.is_empty() {
        return missing.hint("check that it has not been unpublished");
    }
    missing.hint(format!("choose one that the registry has; its {kind} are {}\nif it is a mirror that lags, name another with --registry", known.join(", ")))
}

impl MinimumAge {
    fn holds_back(&self, packument: &Packument, version: &Version) -> Option<String> {
        let until = packument.published(version)?.saturating_add(self.age).ok()?;
        let excludes = |rule: &String| {
            let (pattern, range) = split_name(rule);
            name_matches(pattern, &packument.name)
                && range.is_none_or(|range| Range::parse(range).is_some_and(|range| range.matches(version)))
        };
        (until > self.now && !self.exclude.iter().any(excludes)).then(|| {
            format!("is held back by minimumReleaseAge until {}", until.strftime("%Y-%m-%d %H:%M UTC"))
        })
    }
}
