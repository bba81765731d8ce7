//! Profiles as pnpm leaves them, written out here so that no pnpm is needed.

use super::repository::Repository;
use crate::support::*;

pub const PATCH: &str = "\
diff --git a/index.js b/index.js
index 1111111..2222222 100644
--- a/index.js
+++ b/index.js
@@ -1 +1,2 @@
 export const version = '1.0.0';
+export const patched = true;
diff --git a/new.js b/new.js
new file mode 100644
index 0000000..3333333
--- /dev/null
+++ b/new.js
@@ -0,0 +1 @@
+// new
";

/// pnpm has installed one bundle, which its lockfile knows by `reference`.
fn made_by_pnpm(sandbox: &Sandbox, package: &Package, spec: &str, reference: &str, resolution: &str) {
    let name = package.name();
    let manifest = json!({ "dependencies": { name: spec }, "dsh": { "profile": { "bundles": [name] } } });
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    let lock = format!(
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      {name}:\n        specifier: {spec}\n        \
         version: {reference}\npackages:\n  {name}@{reference}:\n    resolution: {{{resolution}}}\n    version: 1.0.0\n"
    );
    sandbox.write(sandbox.web("pnpm-lock.yaml"), lock);
    sandbox.write(sandbox.web("node_modules/.modules.yaml"), "{}");
    package.write_to(&sandbox.web("node_modules").join(name));
}

fn with_settings(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        sandbox.publish(Package::new("leaf", version));
    }
    sandbox.publish(Package::new("top", "1.0.0").dep("leaf", "^1.0.0").dep("@deepseek-ai/dsh-tools", HOST));
    sandbox.write(sandbox.web("package.json"), "{}");
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), settings);
    sandbox
}

#[test]
fn a_github_tarball_keeps_its_commit() {
    let (sandbox, package) = (Sandbox::new(), Package::bundle("greeter", "1.0.0"));
    let repository = Repository::of(&sandbox, &Package::new("mono", "0.0.0"));
    package.write_to(&repository.dir.join("sub"));
    let commit = repository.commit(&Package::new("mono", "0.0.0"));
    repository.commit(&Package::new("mono", "0.0.1"));
    let url = format!("https://codeload.github.com/acme/mono/tar.gz/{commit}");
    let resolution = format!("gitHosted: true, path: /sub, tarball: '{url}'");
    made_by_pnpm(&sandbox, &package, "github:acme/mono#path:/sub", &format!("{url}#path:/sub"), &resolution);
    sandbox.plugin("list --json").ok().says(&[&format!("acme/mono.git#{commit}&path:sub")]);
}

#[test]
fn what_pnpm_installed_stays_when_its_source_is_gone() {
    let package = Package::bundle("greeter", "1.0.0");
    let integrity = format!("integrity: {}", store::Integrity::of(&package.tarball()));
    let git = format!("commit: {}, repo: 'file:///gone.git', type: git", "a".repeat(40));
    for (spec, reference, resolution) in [
        ("^1.0.0", "1.0.0".to_owned(), &integrity),
        ("file:/gone.tgz", "file:../gone.tgz".to_owned(), &integrity),
        ("git+file:///gone.git", format!("git+file:///gone.git#{}", "a".repeat(40)), &git),
    ] {
        let sandbox = Sandbox::new();
        sandbox.publish(Package::new("extra", "1.0.0"));
        made_by_pnpm(&sandbox, &package, spec, &reference, resolution);
        sandbox.plugin("add extra").ok();
        sandbox.plugin("remove extra").ok();
        sandbox.run("web --dump-config").ok().says(&["id: greeter"]);
    }
}

#[test]
fn a_file_that_was_edited_in_node_modules_is_kept_aside() {
    let (sandbox, package) = (Sandbox::new(), Package::bundle("greeter", "1.0.0"));
    sandbox.publish(package.clone());
    made_by_pnpm(&sandbox, &package.file("index.js", "// my fix"), "^1.0.0", "1.0.0", "");
    let said = sandbox.plugin("install").ok().says(&["index.js", "was edited"]).omits("package.json").stderr;
    let copy = said.lines().find_map(|line| line.split_once("is kept as ")).unwrap().1;
    assert_eq!(sandbox.read(copy), "// my fix");
}

#[test]
fn a_link_to_another_machines_folder_can_be_removed() {
    let sandbox = Sandbox::new();
    made_by_pnpm(&sandbox, &Package::new("mine", "1.0.0"), r"link:E:\a b\c", "link:E:/a b/c", "");
    sandbox.plugin("disable mine").ok().says(&["which is missing"]);
    sandbox.plugin("remove mine").ok();
}

#[test]
fn overrides_choose_replace_and_drop() {
    for (rule, version) in [
        ("leaf: 1.0.0", "1.0.0"),
        ("top@1>leaf: ^2.0.0", "2.0.0"),
        ("other>leaf: ^2.0.0", "1.1.0"),
        ("leaf@<1.1.0: 2.0.0", "2.0.0"),
        ("leaf@^2: 1.0.0", "1.1.0"),
        ("leaf: npm:@deepseek-ai/cordis@4", "4.0.1"),
        ("leaf: '-'", ""),
    ] {
        let sandbox = with_settings(&format!("overrides:\n  {rule}\n"));
        sandbox.plugin("add top").ok();
        assert_eq!(sandbox.installed("leaf").unwrap_or_default(), version, "{rule}");
    }
}

#[test]
fn overrides_in_package_json_outlast_those_that_dshpin_adds() {
    let sandbox = with_settings("");
    sandbox.write(sandbox.web("package.json"), r#"{"pnpm": {"overrides": {"leaf": "2.0.0"}}}"#);
    sandbox.plugin("add top").ok();
    assert!(sandbox.read(sandbox.web("pnpm-workspace.yaml")).contains("'@deepseek-ai/dsh-tools': '-'"));
    assert!(sandbox.read(sandbox.web("package.json")).contains(r#""@deepseek-ai/dsh-tools": "-""#));
    sandbox.plugin("update").ok();
    assert_eq!(sandbox.installed("leaf").unwrap(), "2.0.0");
}

#[test]
fn a_patch_is_applied_again_when_it_changes_and_must_fit() {
    let sandbox = with_settings("patchedDependencies:\n  leaf: patches/leaf.patch\n");
    let script = || sandbox.read(sandbox.web("node_modules/leaf/index.js"));
    sandbox.write(sandbox.web("patches/leaf.patch"), PATCH.replace('\n', "\r\n"));
    sandbox.plugin("add leaf@1.0.0").ok();
    assert!(script().ends_with("patched = true;\n") && sandbox.web("node_modules/leaf/new.js").exists());

    let mode_only = "diff --git a/package.json b/package.json\nold mode 100644\nnew mode 100755\n";
    let deletion = "diff --git a/gone.js b/gone.js\ndeleted file mode 100644\nindex 1111111..0000000\n";
    sandbox.write(
        sandbox.web("patches/leaf.patch"),
        [mode_only, deletion, &PATCH.replace("true", "2")].concat(),
    );
    sandbox.plugin("install").ok();
    assert!(script().ends_with("patched = 2;\n"));
    sandbox.refuses("plugin --profile web add leaf@2").says(&["leaf.patch", "does not apply"]);
}

#[test]
fn minimum_release_age_holds_back_all_but_its_exclusions() {
    let now = jiff::Timestamp::now().to_string();
    for (exclusion, version) in
        [("other", "1.1.0"), ("leaf", "1.2.0"), ("le*", "1.2.0"), ("leaf@1.2.0", "1.2.0")]
    {
        let sandbox =
            with_settings(&format!("minimumReleaseAge: 600\nminimumReleaseAgeExclude: [{exclusion}]\n"));
        sandbox.publish(Package::new("leaf", "1.2.0").published_at(&now));
        let output = sandbox.plugin("add top").ok();
        assert_eq!(sandbox.installed("leaf").unwrap(), version, "{exclusion}");
        assert_eq!(output.stderr.contains("1.2.0 is held back"), exclusion == "other");
    }
}
