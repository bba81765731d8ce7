//! Each hint that is a command, pasted into a shell on the state that printed it.

use crate::support::*;

const PROFILE: &str = "my work";
const PATCH: &str = "cordis.patch.yml";

/// A user's shell, with `$P` for the profile's name.
struct User(Sandbox);

impl User {
    /// Their profile has the bundle greeter 1.0.0, and 1.1.0 has come out since.
    fn new() -> Self {
        let user = Self(Sandbox::new());
        user.0.publish(Package::bundle("greeter", "1.0.0"));
        user.types("dshpin profile init \"$P\" && dshpin plugin --profile \"$P\" add greeter").ok();
        user.0.publish(Package::bundle("greeter", "1.1.0"));
        user
    }

    fn types(&self, line: &str) -> Output {
        let mut shell = self.0.program("sh");
        shell.env("P", PROFILE).env("DSHPIN", env!("CARGO_BIN_EXE_dshpin"));
        shell.arg("-c").arg(format!("dshpin() {{ \"$DSHPIN\" \"$@\"; }}; {line}")).finish()
    }

    fn file(&self, name: &str) -> std::path::PathBuf {
        self.0.home.join("profiles").join(PROFILE).join(name)
    }

    fn edits_manifest(&self, edit: impl FnOnce(&mut serde_json::Value)) {
        let mut manifest = self.0.read_json(self.file("package.json"));
        edit(&mut manifest);
        self.0.write(self.file("package.json"), manifest.to_string());
    }

    /// The command with `verb` that `dshpin LINE` advises.
    #[track_caller]
    fn is_told(&self, line: &str, verb: &str) -> String {
        let Output { stdout, stderr, .. } = self.types(&format!("dshpin {line}"));
        let output = stdout + &stderr;
        let found = output.split('`').find(|piece| piece.starts_with("dshpin ") && piece.contains(verb));
        found.unwrap_or_else(|| panic!("`{line}` advises no `{verb}`:\n{output}")).to_owned()
    }

    #[track_caller]
    fn follows(&self, line: &str, verb: &str) -> Output {
        let hint = self.is_told(line, verb);
        self.types(&hint.replace("VERSION", HOST).replace("KEY VALUE", "retries 2"))
    }

    /// The hint works, and then so does the command that gave it.
    #[track_caller]
    fn is_helped(&self, line: &str, verb: &str) {
        let hint = self.is_told(line, verb);
        self.types(&hint.replace("VERSION", HOST).replace("KEY VALUE", "retries 2")).ok();
        self.types(&format!("dshpin {line}")).ok().omits(&hint);
    }
}

#[test]
fn hints_that_show_something() {
    let user = User::new();
    for (line, verb, shown) in [
        (r#"plugin --profile "$P" remove nothing-like-it"#, "list", "greeter"),
        (r#"plugin --profile "$P" why nothing-like-it"#, "list --all", "greeter"),
        (r#"plugin --profile "$P" view @deepseek-ai/dsh-tools"#, "host list", HOST),
        (r#"profile rollback "$P" 99"#, "history", "add greeter"),
        (r#"config unset --profile "$P" tools absent"#, "explain", "retries"),
        (r#"view greeter --profile "$P""#, "plugin view", "1.1.0"),
        (r#"--profile "no such thing""#, "profile list", PROFILE),
    ] {
        user.follows(line, verb).ok().says(&[shown]);
    }
    user.0.write(user.file(PATCH), "- insert: [{id: lost, name: ./lost.js}]\n");
    user.follows(r#"plugin --profile "$P" update"#, "check").exits(1).says(&["lost.js"]);
}

#[test]
fn hints_about_a_profile() {
    let user = User::new();
    for name in [r#""new one""#, r#"'$HOME "x"'"#, r#""it's 5\$""#] {
        user.is_helped(&format!("--profile {name} --dump-config"), "profile init");
    }
    user.0.write(user.file(PATCH), "- {id: tools, config: {mode: code}}\n");
    user.is_helped(r#"lock --profile "$P" --check"#, "lock");
    user.is_helped(r#"check --profile "$P""#, "config set");

    for damaged in [
        "lockVersion: none\n".to_owned(),
        user.0.read(user.file("dshpin.lock")).replace("greeter@1.0.0", "greeter@"),
    ] {
        user.0.write(user.file("dshpin.lock"), damaged);
        user.is_helped(r#"plugin --profile "$P" install"#, "rollback");
    }
    user.follows(r#"profile remove "$P""#, "rollback").ok();
    assert!(user.file("node_modules/greeter").exists());
}

#[test]
fn a_damaged_lockfile_leads_to_a_rollback_of_its_own_profile_if_that_has_a_history() {
    let user = User::new();
    let damage = || user.0.write(user.file("dshpin.lock"), "lockVersion: none\n");
    for line in ["store prune", r#"config diff web "$P""#, r#"profile copy "$P" other"#] {
        damage();
        user.is_helped(line, "rollback");
    }
    damage();
    user.types(r#"mkdir "a clone" && cp ".dsh/profiles/$P"/*.* "a clone""#).ok();
    for line in [r#"dshpin install --profile "./a clone""#, r#"dshpin profile import "./a clone" new"#] {
        user.types(line).exits(1).says(&["from git"]).omits("rollback");
    }
}

#[test]
fn hints_about_a_package() {
    let user = User::new();
    user.follows(r#"plugin --profile "$P" add greeter"#, "update").ok().says(&["1.0.0 -> 1.1.0"]);
    user.types(r#"dshpin plugin --profile "$P" disable greeter"#).ok();
    user.is_helped(r#"plugin --profile "$P" add greeter@1.1.0"#, "enable");

    user.follows(r#"plugin --profile "$P" disable tools"#, "disabled true").ok().says(&["row tools"]);

    user.0.publish(Package::bundle("later", "1.0.0").peer("@deepseek-ai/dsh-tools", "^9.0.0"));
    user.is_helped(r#"plugin --profile "$P" add later"#, "allow-version");
    user.0.publish(Package::new("native", "1.0.0").set("/scripts/install", "touch built"));
    user.follows(r#"plugin --profile "$P" add native"#, "approve-builds").ok();
    assert!(user.file("node_modules/native/built").exists());

    user.0.publish(Package::new("lib", "1.0.0"));
    user.edits_manifest(|manifest| manifest["dependencies"]["lib"] = "1".into());
    user.is_helped(r#"plugin --profile "$P" list"#, "install");

    user.0.publish(Package::bundle("listed", "1.0.0"));
    for (name, verb) in [("listed", "add"), ("nowhere", "disable"), ("lib", "disable")] {
        user.edits_manifest(|manifest| {
            manifest["dsh"]["profile"]["bundles"].as_array_mut().unwrap().push(name.into());
        });
        user.is_helped(r#"--profile "$P" --dump-config"#, verb);
    }
    base::files::remove(&user.file("node_modules/greeter")).unwrap();
    user.is_helped(r#"--profile "$P" --dump-config"#, "install");
}

#[test]
#[ignore = "needs Node 24"]
fn hints_at_a_boot() {
    let user = User::new();
    user.0.write(user.file(PATCH), "# nothing\n");
    user.is_helped(r#"--profile "$P" --locked"#, "--fix");

    // A profile that is named like a command, and has never had a sound state.
    user.0.publish(Package::bundle("faulty", "1.0.0").without("index.js"));
    user.types("dshpin add faulty --force --profile list; dshpin --profile list").omits("rollback");
    user.follows("--profile list", "--safe").ok();

    user.0.publish_host("0.1.7");
    let hint = user.is_told(r#"--profile "$P" --dump-config-schema"#, "host use");
    user.types(&hint.replace("VERSION", "0.1.7")).ok();
    user.types(r#"dshpin --profile "$P" --dump-config-schema"#).ok();

    for host in base::files::children(&user.0.store.join("v1/hosts")) {
        base::files::remove(&host.join("node_modules/@deepseek-ai/dsh/lib/bin.js")).unwrap();
    }
    user.follows(r#"--profile "$P""#, "store verify").says(&["bin.js"]);
    user.types(r#"dshpin --profile "$P""#).ok();
}

#[test]
fn a_registry_without_dsh_leads_to_the_minimal_host() {
    let user = User(Sandbox::mirroring());
    user.0
        .registry
        .intercept(|request| (request.path == "/@deepseek-ai/dsh").then(|| Response::new(404, "")));
    user.0.publish(Package::new("lib", "1.0.0"));
    user.is_helped(r#"plugin --profile "$P" add lib"#, "host use minimal");
    user.follows(r#"--profile "$P" --safe"#, "check").ok();
    user.edits_manifest(|manifest| manifest["dsh"]["profile"]["bundles"] = json!(["@deepseek-ai/dsh-base"]));
    user.is_helped(r#"--profile "$P" --dump-config"#, "disable");
    user.follows(r#"new "my tool" --name my-tool"#, "--call").ok().says(&["Ada"]);
}

#[test]
fn a_home_that_no_dsh_can_read_leads_to_the_minimal_host() {
    let user = User(Sandbox::new());
    user.0.write(".dsh/.credentials.yaml", "version: 1\n");
    let hint = user.is_told(r#"install --profile "$P""#, "host use minimal");
    user.0.registry.mirror_real_packages();
    user.0.registry.unpublish("@deepseek-ai/cordis");
    user.0.registry.unpublish("@deepseek-ai/dsh-tools");
    user.types(&format!(r#"{hint} && dshpin install --profile "$P""#)).ok();
}

#[test]
fn hints_for_an_author() {
    let user = User::new();
    Package::bundle("demo", "1.0.0").patch("# nothing\n").write_to(&user.0.root);
    user.0.write(".npmignore", ".*\n");
    user.is_helped("check .", "--fix");

    user.0.write("demo-1.0.0.tgz", [0; 1024]);
    user.is_helped(r#"plugin --profile "$P" add ./demo-1.0.0.tgz"#, "pack");

    user.0.write(".npmrc", format!("{}:_authToken=x\n", user.0.registry.url.trim_start_matches("http:")));
    user.0.registry.intercept(|request| (request.method == "PUT").then(|| Response::new(413, "")));
    user.follows("publish", "pack --dry-run").ok().says(&["index.js"]);
}

/// A full disk cannot be had everywhere, and this device always is one.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leads_to_a_prune() {
    User::new().follows(r#"--profile "$P" --dump-config >/dev/full"#, "store prune").ok();
}
