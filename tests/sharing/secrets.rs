use super::helpers::*;
use crate::support::*;

const SECRETS: &str = "\
- id: greeter
  config:
    apiKey: hunter2-a
    headers: {Authorization: Bearer hunter2-b}
    url: https://me:hunter2-c@example.com/v1
    args: [--token, hunter2-d]
    password: !!js process.env.PASSWORD ?? 'hunter2-e'
";

#[test]
fn no_output_shows_a_secret_unless_asked() {
    let sandbox = with_greeter();
    sandbox.set_patch(SECRETS);
    sandbox.run("lock --profile web").ok().omits("hunter2");
    sandbox.write("dump.yml", sandbox.run("web --dump-config").ok().says(&["apiKey: hunter2-a"]).stdout);
    sandbox.write("other.yml", SECRETS.replace("hunter2", "hunter2-new"));
    sandbox.write(sandbox.home.join("settings.yaml"), "greeter:\n  apiKey: hunter2-f\n");
    for line in [
        "config diff web",
        "config diff web --patch other.yml",
        "config diff web web@1",
        "config diff web@1 dump.yml",
        "config explain --profile web greeter",
        "config explain --profile web greeter apiKey",
        "config explain --profile web greeter args.1",
        "config explain --profile web greeter headers.Authorization",
        "config set --profile web greeter token hunter2-g --dry-run",
        "config unset --profile web greeter --dry-run",
        "lock --profile web --patch other.yml --dry-run",
        "profile copy web copy --dry-run",
        "profile rollback web 1 --dry-run",
    ] {
        sandbox.run(line).ok().omits("hunter2");
        sandbox.run(&format!("{line} --json")).ok().says(&["***"]).omits("hunter2");
        sandbox.run(&format!("{line} --json --show-secrets")).ok().says(&["hunter2"]);
    }
    sandbox.run("config set --profile web greeter token hunter2-g").ok();
    for line in ["profile history web", "check --profile web", "plugin --profile web list"] {
        sandbox.run(line).ok().omits("hunter2");
    }
    sandbox.set_patch("- id: greeter\n  config:\n    apiKey: \"hunter2\n");
    sandbox.refuses("config diff web").omits("hunter2");
}

#[test]
fn the_lockfile_is_the_same_whatever_the_secret() {
    let sandbox = with_greeter();
    sandbox.set_patch(SECRETS);
    sandbox.run("lock --profile web").ok();
    sandbox.set_patch(&SECRETS.replace("hunter2", "another"));
    sandbox.run("lock --profile web --check").ok();
}

#[test]
fn credentials_of_packages_stay_out_of_the_lockfiles() {
    let sandbox = Sandbox::new();
    let patch = "- insert:\n    - {id: private, name: private, config: {token: hunter2}}\n";
    sandbox.publish(Package::bundle("private", "1.0.0").patch(patch));
    let url = sandbox.registry.url.replace("://", "://me:hunter2@") + "private/-/private-1.0.0.tgz";
    sandbox.plugin(&format!("add {url} --json")).ok().omits("hunter2");
    for name in [LOCK, "pnpm-lock.yaml"] {
        assert!(!sandbox.read(sandbox.web(name)).contains("hunter2"), "{name}");
    }
    for line in ["profile history web", "lock --profile web --check", "plugin --profile web list --json"] {
        sandbox.run(line).ok().omits("hunter2");
    }
    sandbox.refuses("profile export web -o web.tgz").says(&["package.json:5"]).omits("hunter2");
    sandbox.edit_web("package.json", "1.0.0.tgz", "2.0.0.tgz");
    sandbox.refuses("lock --profile web --check").says(&["2.0.0.tgz"]).omits("hunter2");
}

#[test]
fn an_export_refuses_each_literal_and_shows_the_way_out() {
    let sandbox = with_greeter();
    sandbox.set_patch(SECRETS);
    let lines = ["yml:3: apiKey", "yml:4: Authorization", "yml:5: url", "yml:6: args", "yml:7: password"];
    let refusal = sandbox.refuses("profile export web -o web.tgz").says(&lines).omits("hunter2");
    refusal.says(&["`apiKey: !!js process.env.API_KEY`", "--allow-secrets"]);
    assert!(!sandbox.root.join("web.tgz").exists());
    assert!(text_of(&sandbox.export("--allow-secrets")).contains("hunter2-a"));

    sandbox.set_patch("- id: greeter\n  config:\n    apiKey: !!js process.env.API_KEY\n    maxTokens: 9\n");
    sandbox.write(sandbox.home.join(PATCH), SECRETS);
    sandbox.write(sandbox.web(".npmrc"), "//example.com/:_authToken=hunter2\n");
    sandbox.write(sandbox.web(".env"), "API_KEY=hunter2\n");
    assert!(!text_of(&sandbox.export("--with-packages")).contains("hunter2"));
}

#[test]
fn an_export_looks_in_comments_overlays_plugin_files_and_local_packages() {
    let sandbox = with_greeter();
    let refuses =
        |place: &str| _ = sandbox.refuses("profile export web -o web.tgz").says(&[place]).omits("hunter2");
    sandbox.set_patch("[]\n# - id: greeter\n#   config: {apiKey: hunter2hunter2}\n");
    refuses("cordis.patch.yml:3: this comment holds a secret");

    sandbox.set_patch("- insert:\n    - {id: own, name: ./own.mjs}\n");
    sandbox.write(sandbox.web("own.mjs"), "export function apply() {}\nconst token = 'hunter2hunter2';\n");
    refuses("own.mjs:2");

    sandbox.set_patch("[]\n");
    Package::bundle("mine", "0.1.0").patch(SECRETS).write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add link:./mine").ok();
    refuses("cordis.patch.yml:3: apiKey");

    sandbox.write("team.yml", SECRETS);
    sandbox.run("lock --profile web --patch team.yml").ok().says(&["team.yml:3: apiKey holds a secret"]);
    refuses("team.yml:3: apiKey");
}

#[test]
fn a_key_in_a_packages_source_or_written_as_a_yaml_key_is_neither_exported_nor_shown() {
    let (sandbox, key) = (with_greeter(), "sk-hunter2hunter2hunter2hunter2hunter2");
    sandbox.set_patch(&format!("- id: greeter\n  config: {{apiKey:{key}}}\n"));
    sandbox.refuses("profile export web -o web.tgz").says(&["yml:2: apiKey holds a secret"]).omits("hunter2");
    for line in ["config diff web", "config diff web --json", "config explain --profile web greeter"] {
        sandbox.run(line).ok().says(&["apiKey:***"]).omits("hunter2");
    }
    sandbox.run("lock --profile web").ok().omits("hunter2");
    sandbox.run("config set --profile web greeter config {}").ok().omits("hunter2");

    let mine = Package::bundle("mine", "0.1.0").file("client.js", format!("\nnew Client('{key}');\n"));
    mine.write_to(&sandbox.root.join("mine"));
    sandbox.write("mine.tgz", mine.tarball());
    for spec in ["file:./mine", "./mine.tgz"] {
        sandbox.plugin(&format!("add {spec}")).ok();
        sandbox.refuses("profile export web -o web.tgz").says(&["client.js:2"]).omits("hunter2");
    }
}

#[test]
fn a_setting_that_only_sounds_like_a_secret_is_shown_and_exported() {
    let sandbox = with_greeter();
    sandbox.set_patch("- id: greeter\n  config: {credentials: {region: eu-west-1}, secondPass: strict}\n");
    sandbox.run("config diff web").ok().says(&["eu-west-1", "strict"]);
    assert!(text_of(&sandbox.export("")).contains("eu-west-1"));
}

#[test]
#[cfg(unix)]
fn the_copy_of_a_private_patch_is_private() {
    let sandbox = with_greeter();
    sandbox.write("team.yml", SECRETS);
    base::platform::set_mode(&sandbox.root.join("team.yml"), 0o600).unwrap();
    sandbox.run("lock --profile web --patch team.yml").ok();
    assert_eq!(base::platform::mode(&sandbox.web("overlays/team.yml").metadata().unwrap()) & 0o777, 0o600);
}
