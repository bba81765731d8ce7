//! The web page is booted too, and the verdict is the one that Chromium gives.

use super::*;
use crate::support::browser::client;

fn works_in_chromium(sandbox: &Sandbox) -> bool {
    browser::look(sandbox, None) == "works"
}

/// The change is refused for this cause, and forcing it blanks the page.
#[track_caller]
fn blanks(sandbox: &Sandbox, line: &str, cause: &[&str]) {
    sandbox.refuses(line).says(&["web page"]).says(cause);
    sandbox.run(&format!("{line} --force")).ok();
    assert!(!works_in_chromium(sandbox), "Chromium shows the page after `{line}`");
    sandbox.run("profile rollback web").ok();
}

#[test]
#[ignore = "needs Node 24, the real host and Chromium"]
fn a_script_that_blanks_the_page_is_refused() {
    let sandbox = Sandbox::with_real_host();
    let cases = [
        ("importer", "require('left-pad'); return { apply() {} };", "left-pad"),
        ("waiter", "return { inject: ['kettle'], apply() {} };", "kettle"),
        ("thrower", "return { apply() { throw new Error('the kettle is empty'); } };", "the kettle is empty"),
        ("nodish", "return { apply() { process.env.HOME; } };", "env"),
        ("mistaken", "return { inject: ['slots'], apply(ctx) { ctx.slots.addPanel(); } };", "addPanel"),
        (
            "slotter",
            "return { inject: ['slots'], apply(ctx) { ctx.slots.register({ name: 'root' }, () => null); } };",
            "slot",
        ),
    ];
    for (name, factory, cause) in cases {
        blanks(&sandbox, &adding(&sandbox, client(name, factory)), &[name, cause]);
    }
}

#[test]
#[ignore = "needs Node 24, the real host and Chromium"]
fn taking_away_what_the_page_needs_is_refused() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(Package::new("flat", "1.0.0").patch("- {id: ui-layout, disabled: true}\n"));
    blanks(&sandbox, "plugin --profile web add flat", &["layout", "row ui-layout"]);

    add(&sandbox, client("stove", "return { apply(ctx) { ctx.provide('kettle', {}); } };"));
    let cup = client("cup", "return { inject: ['kettle'], apply() {} };")
        .set("/dsh/client/inject", json!(["stove"]));
    add(&sandbox, cup);
    sandbox.plugin("why stove").ok().says(&["cup"]);
    blanks(&sandbox, "plugin --profile web disable stove", &["cup", "kettle", "stove"]);
}

#[test]
#[ignore = "needs Node 24, the real host and Chromium"]
fn scripts_that_use_the_browser_are_accepted() {
    let sandbox = Sandbox::with_real_host();
    let uses = [
        "document.body.append(Object.assign(document.createElement('div'), { className: 'tea' }))",
        "localStorage.setItem('tea', matchMedia('(min-width: 1px)').matches)",
        "indexedDB.open('tea').onsuccess = () => {}",
        "new ResizeObserver(() => {}).observe(document.body)",
        "document.createElement('canvas').getContext('2d').fillRect(0, 0, 1, 1)",
        "document.fonts.ready.then?.(() => {})",
        "if (!(await fetch('/favicon.svg')).ok) throw new Error('no icon')",
        "require('react').createElement('div')",
    ];
    add(&sandbox, client("painter", &format!("return {{ async apply() {{ {}; }} }};", uses.join("; "))))
        .omits("warning");

    let waits = "return { apply: async () => void (await new Promise((done) => (indexedDB.open('x').onsuccess = done))) };";
    add(&sandbox, client("keeper", waits)).says(&[UNVERIFIED, "keeper", "uses indexedDB"]);
    let animates = "return { apply() { document.body.animate([], 1); } };";
    add(&sandbox, client("dancer", animates)).says(&[UNVERIFIED, "dancer", "uses animate"]);
    assert!(works_in_chromium(&sandbox));
}
