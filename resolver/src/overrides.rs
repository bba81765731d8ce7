//! pnpm's `overrides`: `[PARENT[@RANGE]>]NAME[@RANGE]` to a spec, or to `-` to drop the edge.

use std::collections::BTreeMap;

use crate::{Package, Range, split_name};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides(pub BTreeMap<String, String>);

impl Overrides {
    pub const DROP: &str = "-";

    /// The spec that replaces `spec` on an edge; the most specific rule wins.
    pub fn replacement(&self, parent: Option<&Package>, alias: &str, spec: &str) -> Option<&str> {
        let rules = self.0.iter().filter(|(selector, _)| selector.contains(alias));
        let matching = rules.filter_map(|(selector, replacement)| {
            let (parent_selector, child) = split_parent(selector);
            let (name, range) = split_name(child);
            let parent_fits = parent_selector.map(split_name).is_none_or(|(name, range)| {
                parent.is_some_and(|parent| {
                    parent.name == name
                        && range.is_none_or(|r| Range::parse(r).is_some_and(|r| r.matches(&parent.version)))
                })
            });
            let overlaps = |range: &str| {
                Range::parse(range).zip(Range::parse(spec)).is_some_and(|(a, b)| a.intersects(&b))
            };
            (name == alias && parent_fits && range.is_none_or(|range| range == spec || overlaps(range)))
                .then_some(((parent_selector.is_some(), range.is_some()), replacement.as_str()))
        });
        matching.max_by_key(|&(specificity, _)| specificity).map(|(_, replacement)| replacement)
    }
}

/// A `>` that follows a space, `|` or `@` belongs to a range.
fn split_parent(selector: &str) -> (Option<&str>, &str) {
    let separator =
        selector.match_indices('>').find(|&(at, _)| at > 0 && !selector[..at].ends_with([' ', '|', '@']));
    separator.map_or((None, selector), |(at, _)| (Some(&selector[..at]), &selector[at + 1..]))
}
