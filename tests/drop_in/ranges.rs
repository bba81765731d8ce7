//! Range matching, with node-semver as the oracle.

use fastrand::Rng;
use resolver::{Range, Version};

use crate::support::*;

const ORACLE: &str = "
const semver = require(process.argv[1]);
const answers = ([range, version]) => [false, true].map((includePrerelease) => semver.satisfies(version, range, { includePrerelease }));
console.log(JSON.stringify(require('./pairs.json').map(answers)));";

fn one_of(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

/// Few numbers, so that versions often lie on a bound.
fn version(rng: &mut Rng) -> String {
    let numbers = [(); 3].map(|()| one_of(rng, &["0", "0", "1", "1", "2", "10"])).join(".");
    numbers
        + one_of(
            rng,
            &["", "", "", "", "-0", "-rc.1", "-rc.2", "-rc.10", "-alpha", "-1.x", "+b1", "-rc.1+b2"],
        )
}

fn bound(rng: &mut Rng) -> String {
    let [major, minor] = [(); 2].map(|()| rng.u8(..3));
    let any = one_of(rng, &["x", "X", "*"]);
    match rng.u8(..12) {
        0 => any.to_owned(),
        1 => format!("{major}"),
        2 => format!("{major}.{minor}"),
        3 => format!("{major}.{any}"),
        4 => format!("{major}.{minor}.{any}"),
        5 => format!("{major}.{any}.{any}"),
        6 => format!("v{}", version(rng)),
        _ => version(rng),
    }
}

fn range(rng: &mut Rng) -> String {
    let term = |rng: &mut Rng| {
        let operator = one_of(rng, &["", "=", "^", "^", "~", "~>", ">", ">=", ">= ", "<", "< ", "<="]);
        format!("{operator}{}", bound(rng))
    };
    let alternative = |rng: &mut Rng| match rng.u8(..20) {
        0 => String::new(),
        1..4 => format!("{} - {}", bound(rng), bound(rng)),
        4..8 => format!("{} {}", term(rng), term(rng)),
        _ => term(rng),
    };
    let alternatives: Vec<_> = (0..rng.choice([1, 1, 1, 2, 3]).unwrap()).map(|_| alternative(rng)).collect();
    alternatives.join(one_of(rng, &["||", " || "]))
}

#[test]
fn ten_thousand_pairs_agree_with_node_semver() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let mut pairs: Vec<_> = (0..10_000).map(|_| (range(&mut rng), version(&mut rng))).collect();
    // Too rare to be generated: npm reads `>=0.0.0` as `*`.
    let rare = [("~0.1.0-rc.2 || >=0.0", "0.1.0-rc.2"), ("0.x - 0.0.0-rc.2", "0.0.0-rc.1")];
    pairs.extend(rare.map(|(range, version)| (range.to_owned(), version.to_owned())));
    sandbox.write("pairs.json", json!(pairs).to_string());
    let mut oracle = sandbox.program("node");
    oracle.args(["-e", ORACLE]).arg(tools::from_npm("semver@7.8.6").join("semver"));
    let expected: Vec<[bool; 2]> = serde_json::from_value(oracle.finish().ok().json()).unwrap();
    for answer in [[false, false], [false, true], [true, true]] {
        assert!(expected.iter().filter(|found| **found == answer).count() > 500, "few are {answer:?}");
    }

    let disagrees = |((range, version), expected): &(&(String, String), &[bool; 2])| {
        let version = Version::parse(version).unwrap();
        let ours =
            Range::parse(range).map(|range| [range.matches(&version), range.matches_prerelease(&version)]);
        ours != Some(**expected)
    };
    let wrong: Vec<_> = pairs.iter().zip(&expected).filter(disagrees).collect();
    assert!(wrong.is_empty(), "{} differ, such as {:?}", wrong.len(), &wrong[..wrong.len().min(30)]);
}
