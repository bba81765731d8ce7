use super::repository::Repository;
use crate::support::*;

fn greeter(version: &str) -> Package {
    Package::bundle("greeter", version)
}

#[test]
fn every_way_to_name_a_repository_works() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    let repository = Repository::of(&sandbox, &greeter("1.0.0").dep("leaf", "1"));
    let commit = repository.git("rev-parse HEAD");
    for spec in [
        &repository.spec(),
        "github:acme/greeter",
        "acme/greeter",
        "greeter@github:acme/greeter#HEAD",
        "https://github.com/acme/greeter",
        "https://github.com/acme/greeter/tree/main",
        "https://example.com/acme/greeter.git",
        "git+https://example.com/acme/greeter.git",
        "git+https://example.com:acme/greeter.git",
        "git+ssh://git@example.com/acme/greeter.git",
        "git+ssh://git@example.com:acme/greeter.git",
        "git@example.com:acme/greeter.git",
    ] {
        sandbox.plugin(&format!("add {spec}")).ok().says(&["+ row greeter", "+ leaf 1.0.0", &commit]);
        assert!(!sandbox.web("node_modules/greeter/.git").exists());
        sandbox.plugin("remove greeter").ok();
    }
}

#[test]
fn a_branch_tag_commit_or_range_follows_the_hash() {
    let sandbox = Sandbox::new();
    let repository = Repository::of(&sandbox, &greeter("1.0.0"));
    let first = repository.git("rev-parse HEAD");
    repository.commit(&greeter("1.1.0"));
    repository.git("tag -a v1.1.0 -m release");
    repository.commit(&greeter("2.0.0"));
    repository.git("tag 2.0.0");
    repository.git("branch feature/x");
    repository.commit(&greeter("3.0.0"));
    for (reference, version) in [
        (&first[..], "1.0.0"),
        ("v1.1.0", "1.1.0"),
        (&first[..8], "1.0.0"),
        ("feature/x", "2.0.0"),
        ("semver:^1.0.0", "1.1.0"),
        ("semver:%3E1", "2.0.0"),
    ] {
        sandbox.plugin(&format!("add github:acme/greeter#{reference}")).ok();
        assert_eq!(sandbox.installed("greeter").unwrap(), version, "{reference}");
    }
    for (spec, cause) in [
        ("greeter#nope", "no branch, tag or commit `nope`"),
        ("greeter#semver:^9", "no tag that matches ^9"),
        (&format!("greeter#{}", "1".repeat(40)), "has no commit 1111"),
        ("greeter#path:nope", "no package.json in nope"),
        ("nope", "cannot fetch https://github.com/acme/nope.git"),
    ] {
        sandbox.refuses(&format!("plugin --profile web add github:acme/{spec}")).says(&[cause]);
    }
}

#[test]
fn a_package_may_be_a_folder_of_the_repository() {
    let sandbox = Sandbox::new();
    let repository = Repository::of(&sandbox, &Package::new("mono", "0.0.0"));
    greeter("1.0.0").write_to(&repository.dir.join("packages/greeter"));
    repository.commit(&Package::new("mono", "0.0.0"));
    sandbox.plugin("add github:acme/mono#main&path:/packages/greeter").ok().says(&["+ row greeter"]);
    sandbox.run("lock --check --profile web").ok();
}

#[test]
fn the_commit_is_locked_until_update() {
    let sandbox = Sandbox::new();
    let repository = Repository::of(&sandbox, &greeter("1.0.0"));
    sandbox.publish(Package::new("top", "1.0.0").dep("greeter", "github:acme/greeter#main"));
    sandbox.plugin("add top").ok();
    let next = repository.commit(&greeter("1.1.0"));

    [sandbox.web("node_modules"), sandbox.store.clone()]
        .iter()
        .for_each(|dir| base::files::remove(dir).unwrap());
    sandbox.plugin("install --frozen-lockfile").ok();
    assert_eq!(sandbox.installed("greeter").unwrap(), "1.0.0");
    sandbox.plugin("update greeter").ok().says(&[&next]);
    assert_eq!(sandbox.installed("greeter").unwrap(), "1.1.0");

    [sandbox.web("node_modules"), repository.dir].iter().for_each(|dir| base::files::remove(dir).unwrap());
    sandbox.plugin("install --offline").ok();
}

#[test]
fn a_private_repository_on_github_is_reached_over_ssh() {
    let sandbox = Sandbox::new();
    Repository::of(&sandbox, &greeter("1.0.0"));
    Repository::serve_as(&sandbox, &["git@github.com:"]);
    sandbox.plugin("add github:acme/greeter").ok().says(&["git+https://github.com/acme/greeter.git#"]);
}

#[test]
fn a_password_in_the_spec_is_used_and_stays_in_package_json() {
    let sandbox = Sandbox::new();
    Repository::of(&sandbox, &greeter("1.0.0"));
    Repository::serve_as(&sandbox, &["https://ada:hunter2@example.com/"]);
    let spec = "git+https://ada:hunter2@example.com/acme";
    sandbox.plugin(&format!("add {spec}/greeter.git")).ok().omits("hunter2");
    for failing in ["nope.git", "greeter.git#-x", "greeter.git#nope"] {
        sandbox.refuses(&format!("plugin --profile web add {spec}/{failing}")).omits("hunter2");
    }
    for line in
        ["plugin --profile web list --json", "plugin --profile web why greeter", "profile history web"]
    {
        sandbox.run(line).ok().omits("hunter2");
    }
    for file in ["dshpin.lock", "pnpm-lock.yaml"] {
        assert!(!sandbox.read(sandbox.web(file)).contains("hunter2"), "{file}");
    }
}

#[test]
fn list_fits_a_git_row_in_100_columns() {
    let sandbox = Sandbox::new();
    let long = "dsh-plugin-with-a-name-that-goes-on-and-on";
    for name in ["greeter", long] {
        let commit = Repository::of(&sandbox, &Package::bundle(name, "1.0.0")).git("rev-parse HEAD");
        sandbox.plugin(&format!("add github:acme/{name}")).ok();
        let origin = if name == long { "on-and-on" } else { "  github.com/acme/greeter" };
        let listed = sandbox.plugin("list").ok().says(&[&format!("{origin}#{commit:.7}\n")]).stdout;
        assert!(listed.lines().all(|line| line.len() <= 100), "{listed}");
        sandbox.plugin("list --json").ok().says(&[&commit]);
    }
}

#[test]
fn outdated_sees_a_branch_or_tag_move() {
    let sandbox = Sandbox::new();
    let repository = Repository::of(&sandbox, &greeter("1.0.0"));
    let first = repository.git("rev-parse HEAD");
    repository.git("tag stable");
    repository.git("tag v1.0.0");
    let names = ["head", "tag", "release", "commit"];
    let references = ["main", "stable", "v1.0.0", &first];
    for (name, reference) in names.iter().zip(references) {
        sandbox.plugin(&format!("add {name}@github:acme/greeter#{reference} --force")).ok();
        sandbox.plugin(&format!("disable {name}")).ok();
    }
    sandbox.plugin("outdated").ok().says(&["everything is up to date"]);

    let second = repository.commit(&greeter("1.0.0").file("more.js", ""));
    sandbox.plugin("outdated").ok().says(&["head", &format!("1.0.0 ({:.7})", second)]).omits("tag");
    let third = repository.commit(&greeter("1.1.0"));
    repository.git("tag -f stable");
    repository.git("tag -a v1.1.0 -m release");
    let outdated = sandbox.plugin("outdated --json").ok().json();
    let commits: Vec<_> =
        outdated.as_array().unwrap().iter().map(|it| json!([it["name"], it["commits"]])).collect();
    let moved = |name, wanted: &str| json!([name, { "current": first, "wanted": wanted, "latest": third }]);
    assert_eq!(commits, [moved("head", &third), moved("release", &first), moved("tag", &third)]);

    std::fs::rename(&repository.dir, repository.dir.with_extension("gone")).unwrap();
    sandbox.plugin("outdated").exits(1).says(&["acme/greeter"]).omits("up to date");
}

#[test]
fn view_shows_an_installed_git_package() {
    let sandbox = Sandbox::new();
    sandbox.publish(greeter("9.0.0"));
    let repository = Repository::of(&sandbox, &greeter("1.0.0"));
    let first = repository.git("rev-parse HEAD");
    sandbox.plugin("add github:acme/greeter").ok();
    sandbox.plugin("view greeter").ok().says(&["greeter 1.0.0", &first]).omits("9.0.0");
    let second = repository.commit(&greeter("1.1.0").patch("- insert: [{id: hello, name: greeter}]\n"));
    sandbox.plugin("view greeter").ok().says(&["greeter 1.1.0", &second, "+ row hello"]);
    sandbox.plugin("view greeter --offline").ok().says(&["showing the installed commit", &first]);
}
