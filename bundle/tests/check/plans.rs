//! Where packages are found: in a staged plan, through links, and through the hook.

use super::*;

const ROW: &str = "{name: plugin}";

fn importing(specifier: &str) -> String {
    format!("import {{ {} }} from '{specifier}'\n{PLUGIN}", if specifier == "zod" { "z" } else { "more" })
}

#[test]
fn the_longest_mount_wins() {
    let mut files = Files::default();
    files.mount("/p/a".into(), Some("/stage/1".into()));
    files.mount("/p/a/node_modules/b".into(), None);
    assert_eq!(files.locate(Path::new("/p/a/x.js")), Some("/stage/1/x.js".into()));
    assert_eq!(files.locate(Path::new("/p/a/node_modules/b/x.js")), None);
    assert_eq!(files.locate(Path::new("/p/ab")), Some("/p/ab".into()));
}

#[test]
fn a_plan_is_checked_before_its_profile_exists() {
    let mut world = World::new();
    world.write("stage/1", &[("index.js", &importing("@scope/lib"))]);
    world.write("stage/2", &[("index.js", "export let more")]);
    let plugin = world.path(PROFILE).join("node_modules/plugin");
    world.files.mount(plugin.clone(), Some(world.path("stage/1")));
    assert_error(&world.check(ROW), &["web/node_modules/plugin/index.js:1", "@scope/lib"]);
    world.files.mount(plugin.join("node_modules/@scope/lib"), Some(world.path("stage/2")));
    assert_clean(&world.check(ROW));
}

#[test]
fn a_removed_package_is_gone_even_behind_a_linked_home() {
    let mut world = World::new();
    world.write("elsewhere", &[("file", "")]).link("elsewhere", "home");
    world
        .install("plugin", &[("index.js", &importing("lib"))])
        .install("lib", &[("index.js", "export let more")]);
    assert_clean(&world.check(ROW));
    world.files.mount(world.path(PROFILE).join("node_modules/lib"), None);
    assert_error(
        &world.check(ROW),
        &["home/profiles/web/node_modules/plugin/index.js", "lib is not installed"],
    );
}

#[test]
fn a_linked_folder_gets_the_hosts_packages_through_the_hook() {
    let mut world = World::new();
    let source = importing("@deepseek-ai/dsh-tools");
    world.write("work", &[("package.json", r#"{"main": "index.ts"}"#), ("index.ts", &source)]);
    world.link("work", "stage/link");
    world.files.mount(world.path(PROFILE).join("node_modules/plugin"), Some(world.path("stage/link")));
    let mut checker = world.checker();
    assert_clean(&checker.tree(&inserting(ROW), &|_| false));
    assert_eq!(checker.needs_hook(), [world.path("work/index.ts")]);
    assert_eq!(checker.inputs(), [world.path("work/index.ts"), world.path("work/package.json")]);
}

#[test]
fn the_hosts_copy_wins_only_for_host_packages() {
    let world = World::new();
    world
        .install("@deepseek-ai/dsh-tools", &[("index.js", "export {}")])
        .install("zod", &[("index.js", "export {}")]);
    assert_clean(&world.install("plugin", &[("index.js", &importing("@deepseek-ai/dsh-tools"))]).check(ROW));
    assert_error(&world.install("plugin", &[("index.js", &importing("zod"))]).check(ROW), &["no export `z`"]);
}

#[test]
fn the_links_that_hosts_share_do_not_count() {
    let world = World::new();
    world.write("home/profiles/node_modules/zod", &[("index.js", "export {}")]);
    world.write("home/profiles/node_modules/stale", &[("index.js", "export let more")]);
    assert_clean(&world.install("plugin", &[("index.js", &importing("zod"))]).check(ROW));
    assert_error(&world.install("plugin", &[("index.js", &importing("stale"))]).check(ROW), &["stale"]);
}

#[test]
fn a_hosts_package_may_be_a_link() {
    let world = World::new();
    world.write("checkout/lib", &[("index.js", "export {}")]);
    world.link("checkout/lib", "host/node_modules/@deepseek-ai/dsh-lib");
    world.install("plugin", &[("index.js", &importing("@deepseek-ai/dsh-lib"))]);
    let mut checker = world.checker();
    assert_error(&checker.tree(&inserting(ROW), &|_| false), &["in host 0.1.0-rc.8"]);
    assert!(checker.inputs().iter().all(|file| file.starts_with(world.path(PROFILE))));
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_a_missing_package() {
    let world = World::new();
    let link = format!("{PROFILE}/node_modules/plugin");
    world.link(&link, &link);
    assert_error(&world.check(ROW), &["not installed"]);
}

#[test]
fn with_no_host_what_a_host_could_serve_is_no_error() {
    let world = World::new();
    let check = |specifier| {
        world.install("plugin", &[("index.js", &importing(specifier))]);
        Checker::new(&world.files, None, &world.path(PROFILE), true).tree(&inserting(ROW), &|_| false)
    };
    assert_clean(&check("@deepseek-ai/dsh-tools"));
    assert_warning(&check("zod"), &["zod"]);
    assert_error(&check("./gone.js"), &["gone.js"]);
}
