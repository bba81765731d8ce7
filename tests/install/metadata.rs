use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::*;

/// With `lib` 1.0.0 in its store and 1.1.0 published since.
fn after_a_release(max_age: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.registry.set_max_age(max_age);
    sandbox.publish(Package::new("lib", "1.0.0"));
    sandbox.plugin("add lib").ok();
    sandbox.publish(Package::new("lib", "1.1.0"));
    sandbox.registry.take_requests();
    sandbox
}

#[test]
fn metadata_is_trusted_within_its_max_age() {
    let sandbox = after_a_release(3600);
    sandbox.run("plugin --profile other add lib").ok().says(&["+ lib 1.0.0"]);
    assert!(sandbox.registry.take_requests().is_empty());
    after_a_release(0).run("plugin --profile other add lib").ok().says(&["+ lib 1.1.0"]);
}

#[test]
fn metadata_is_fetched_again_when_nothing_matches_and_to_update() {
    for line in ["add lib@1.1.0", "update", "update lib", "outdated"] {
        after_a_release(3600).plugin(line).ok().says(&["1.1.0"]);
    }
}

#[test]
fn offline_and_prefer_offline_use_the_store() {
    let sandbox = after_a_release(0);
    sandbox.run("plugin --profile a add lib --offline").ok().says(&["+ lib 1.0.0"]);
    sandbox.run("plugin --profile b add lib --prefer-offline").ok().says(&["+ lib 1.0.0"]);
    sandbox.refuses("plugin --profile web add unseen --offline").says(&["unseen", "without --offline"]);
    assert!(sandbox.registry.take_requests().is_empty());
    sandbox.plugin("add lib@1.1.0 --prefer-offline").ok();
}

#[test]
fn a_download_that_fails_or_breaks_off_is_tried_again() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("lib", "1.0.0"));
    let tries = AtomicUsize::new(0);
    sandbox.registry.intercept(move |request| {
        match request.path.ends_with("lib-1.0.0.tgz").then(|| tries.fetch_add(1, SeqCst))? {
            0 => Some(Response::new(503, "")),
            1 => Some(Response::new(200, "half").header("content-length", "999")),
            _ => None,
        }
    });
    sandbox.plugin("add lib").ok();
}

#[test]
fn two_registries_give_the_same_lockfile() {
    let first = Sandbox::new();
    first.publish(Package::bundle("greeter", "1.0.0").dep("@acme/leaf", "^1.0.0"));
    first.publish(Package::new("@acme/leaf", "1.2.0"));
    let second = Sandbox::using(first.registry.copy());
    let [one, two] = [&first, &second].map(|sandbox| {
        sandbox.plugin("add greeter").ok();
        std::fs::read(sandbox.web("dshpin.lock")).unwrap()
    });
    assert_ne!(first.registry.url, second.registry.url);
    assert!(one == two && String::from_utf8(one).unwrap().contains("@acme/leaf@1.2.0"));
}
