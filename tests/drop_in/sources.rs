use crate::support::*;

fn spec_of(sandbox: &Sandbox, name: &str) -> String {
    let spec = &sandbox.read_json(sandbox.web("package.json"))["dependencies"][name];
    spec.as_str().unwrap().replace(&sandbox.root.to_str().unwrap().replace('\\', "/"), "~")
}

#[test]
fn a_folder_is_linked_from_where_the_user_stands() {
    let sandbox = Sandbox::new();
    Package::bundle("mine", "1.0.0").write_to(&sandbox.root.join("src/a & b"));
    for spec in ["./src/a & b", "src/a & b", "link:src/a & b", "mine@link:./src/a & b", "~/src/a & b"] {
        sandbox.command("plugin --profile web add").arg(spec).finish().ok();
        assert_eq!(spec_of(&sandbox, "mine"), "link:~/src/a & b");
    }
    sandbox.write("src/a & b/cordis.patch.yml", "- insert: [{id: edited, name: mine}]\n");
    sandbox.run("web --dump-config").ok().says(&["id: edited"]);
    sandbox.plugin("remove mine").ok();
    assert!(sandbox.root.join("src/a & b/index.js").exists());
}

#[test]
fn a_file_folder_is_copied_with_its_dependencies_and_again_by_install() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    Package::new("near", "1.0.0").write_to(&sandbox.root.join("near"));
    let mine = Package::bundle("mine", "1.0.0").dep("leaf", "1").dep("near", "file:../near");
    mine.write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add file:mine").ok().says(&["+ leaf 1.0.0", "+ near 1.0.0"]);

    sandbox.write("mine/new.js", "");
    assert!(!sandbox.web("node_modules/mine/new.js").exists());
    sandbox.plugin("install").ok();
    assert!(sandbox.web("node_modules/mine/new.js").exists());
}

#[test]
fn a_tarball_is_kept_after_its_file_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("my pack.tgz", Package::bundle("mine", "1.0.0").tarball());
    let url = format!("file:///{}/my%20pack.tgz", sandbox.root.to_str().unwrap().trim_start_matches('/'));
    for spec in ["my pack.tgz", "file:./my pack.tgz", &url] {
        sandbox.command("plugin --profile web add").arg(spec).finish().ok();
        assert_eq!(spec_of(&sandbox, "mine"), "file:~/my pack.tgz");
    }
    [sandbox.web("node_modules"), sandbox.root.join("my pack.tgz")]
        .iter()
        .for_each(|p| base::files::remove(p).unwrap());
    sandbox.plugin("install").ok();
    assert_eq!(sandbox.installed("mine").unwrap(), "1.0.0");
    sandbox.refuses("plugin --profile web add ./gone.tgz").says(&["gone.tgz does not exist"]);
}

#[test]
fn a_tarball_url_is_held_to_its_first_content() {
    let (sandbox, site) = (Sandbox::new(), Registry::start());
    let serve = |version| {
        site.intercept(move |_| Some(Response::new(200, Package::bundle("mine", version).tarball())))
    };
    serve("1.0.0");
    sandbox.plugin(&format!("add {}download?id=7", site.url)).ok().says(&["+ row mine"]);

    serve("2.0.0");
    [sandbox.web("node_modules"), sandbox.store.clone()]
        .iter()
        .for_each(|dir| base::files::remove(dir).unwrap());
    sandbox.refuses("plugin --profile web install").says(&["mine 1.0.0", "sha512-"]);
    sandbox.plugin("update mine").ok();
    assert_eq!(sandbox.installed("mine").unwrap(), "2.0.0");
}

#[test]
fn a_workspace_member_is_linked() {
    let sandbox = Sandbox::new();
    Package::bundle("mine", "1.0.0").write_to(&sandbox.web("plugins/a"));
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), "packages: [., plugins/*]\n");
    sandbox.plugin("add mine@workspace:*").ok().says(&["link:plugins/a"]);
}

#[test]
fn a_bare_name_never_swaps_a_dependency_for_the_registrys() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("mine", "9.0.0"));
    Package::new("mine", "1.0.0")
        .file("index.js", "export function apply() {}")
        .write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add ./mine").ok().says(&["add it again with `--row mine`"]);
    sandbox.plugin("add mine --row mine").ok().says(&["+ row mine"]);
    assert_eq!(spec_of(&sandbox, "mine"), "link:~/mine");
}

#[test]
fn a_profile_cannot_depend_on_itself() {
    let sandbox = Sandbox::new();
    sandbox.plugin("install").ok();
    for spec in ["./.dsh/profiles/web", "file:.dsh/profiles/web"] {
        sandbox.refuses(&format!("plugin --profile web add {spec}")).says(&["the profile's own folder"]);
    }
}
