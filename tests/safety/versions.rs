//! Choosing versions that fit the host, and keeping those that are locked.

use super::{add, add_refuses, with_profile};
use crate::support::*;

const TOOLS: &str = "@deepseek-ai/dsh-tools";

#[test]
fn the_newest_version_that_accepts_the_host_is_chosen() {
    let sandbox = with_profile();
    sandbox.publish(Package::bundle("memo", "1.0.0").peer(TOOLS, "^0.1.0-rc.6"));
    add(&sandbox, Package::bundle("memo", "2.0.0").peer(TOOLS, "^0.2.0")).says(&["2.0.0", "^0.2.0", HOST]);
    assert_eq!(sandbox.installed("memo").unwrap(), "1.0.0");
}

#[test]
fn an_authors_range_of_hosts_decides_between_versions() {
    for place in ["/engines/dsh", "/dsh/engines/dsh"] {
        let sandbox = with_profile();
        sandbox.publish(Package::bundle("memo", "1.0.0").set(place, ">=0.1.0"));
        add(&sandbox, Package::bundle("memo", "2.0.0").set(place, ">=0.2.0"))
            .says(&["2.0.0 is for dsh >=0.2.0"]);
        assert_eq!(sandbox.installed("memo").unwrap(), "1.0.0");
    }
}

#[test]
fn a_prerelease_passes_for_its_release_only_where_the_host_enforces_nothing() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0").peer(TOOLS, ">=0.1.0")).omits("warning");

    sandbox.publish_host("0.1.7-rc.1");
    sandbox.run("host use 0.1.7-rc.1 --profile web").ok();
    add_refuses(&sandbox, Package::bundle("notes", "1.0.0").peer(TOOLS, ">=0.1.7")).says(&["0.1.7-rc.1"]);
}

#[test]
fn a_version_for_another_host_is_refused_until_it_is_allowed() {
    let sandbox = with_profile();
    add_refuses(&sandbox, Package::bundle("memo", "2.0.0").peer(TOOLS, "^0.2.0")).says(&["^0.2.0", HOST]);
    sandbox.plugin(&format!("allow-version memo@2.0.0 --dsh-version {HOST} --accept-risk")).ok();
    sandbox.plugin("add memo").ok();
}

#[test]
fn a_later_prerelease_of_the_host_is_within_a_caret_range() {
    let sandbox = Sandbox::new();
    sandbox.publish_host("0.1.1-rc.2");
    sandbox.run("host use 0.1.1-rc.2 --profile web").ok();
    add(&sandbox, Package::bundle("memo", "1.0.0").peer(TOOLS, "^0.1.0-rc.6")).omits("warning");
}

#[test]
fn a_pinned_host_never_moves_as_a_side_effect() {
    let sandbox = with_profile();
    sandbox.publish_host("0.1.1-rc.2");
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    sandbox.plugin("update --latest").ok();
    assert!(!sandbox.read(sandbox.web("dshpin.lock")).contains("0.1.1-rc.2"));
}

#[test]
fn an_unpublished_package_does_not_stop_another_change() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("gone", "1.0.0"));
    sandbox.registry.unpublish("gone");
    std::fs::remove_dir_all(sandbox.store.join("v1/metadata")).unwrap();
    add(&sandbox, Package::bundle("other", "1.0.0"));
    assert_eq!(sandbox.installed("gone").unwrap(), "1.0.0");
}

#[test]
fn a_version_inside_the_minimum_release_age_is_held_back_aloud() {
    let sandbox = with_profile();
    let workspace = sandbox.web("pnpm-workspace.yaml");
    sandbox.write(&workspace, sandbox.read(&workspace) + "minimumReleaseAge: 1440\n");
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    add(&sandbox, Package::bundle("memo", "1.1.0").published_at("2099-03-01T10:00:00Z"))
        .says(&["1.1.0", "2099-03-02"]);
    assert_eq!(sandbox.installed("memo").unwrap(), "1.0.0");
}
