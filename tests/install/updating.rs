//! `update`, when what was installed is no longer as it was.

use crate::support::*;

#[test]
fn the_others_update_when_a_plugins_tarball_or_folder_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("lib", "1.0.0"));
    sandbox.write("mine.tgz", Package::bundle("mine", "1.0.0").tarball());
    Package::bundle("copied", "1.0.0").write_to(&sandbox.root.join("copied"));
    sandbox.plugin("add lib ./mine.tgz file:./copied").ok();
    for gone in ["mine.tgz", "copied"] {
        base::files::remove(&sandbox.root.join(gone)).unwrap();
    }
    sandbox.publish(Package::new("lib", "1.1.0"));
    sandbox.plugin("update").ok().says(&["lib 1.0.0 -> 1.1.0", "mine.tgz"]);
    assert!(sandbox.installed("mine").is_some() && sandbox.installed("copied").is_some());
}

#[test]
fn a_republished_version_is_taken_only_by_an_update_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    sandbox.plugin("add greeter").ok();
    sandbox.publish(Package::bundle("greeter", "1.0.0").file("new.js", ""));
    for folder in [sandbox.web("node_modules"), sandbox.store.join("v1/tarballs")] {
        base::files::remove(&folder).unwrap();
    }
    for line in ["install", "update"] {
        sandbox.refuses(&format!("plugin --profile web {line}")).says(&["integrity", "update greeter"]);
    }
    sandbox.plugin("update greeter").ok().says(&["greeter 1.0.0, with other files"]);
    assert!(sandbox.web("node_modules/greeter/new.js").exists());
}

fn with_package_patch(patch: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("lib", "1.0.0").file("old.sh", "true\n"));
    sandbox.plugin("install").ok();
    sandbox.write(sandbox.web("patches/lib.patch"), patch);
    sandbox
        .write(sandbox.web("pnpm-workspace.yaml"), "patchedDependencies:\n  lib@1.0.0: patches/lib.patch\n");
    sandbox.plugin("add lib").ok();
    sandbox
}

const NEW_SCRIPT: &str =
    "diff --git a/new.sh b/new.sh\nnew file mode 100755\n--- /dev/null\n+++ b/new.sh\n@@ -0,0 +1 @@\n+true\n";

#[test]
fn an_update_past_the_version_of_a_package_patch_says_so() {
    let sandbox = with_package_patch(NEW_SCRIPT);
    sandbox.publish(Package::new("lib", "1.1.0"));
    sandbox.plugin("update").ok().says(&["warning: ", "patches/lib.patch", "lib 1.1.0"]);
    sandbox.plugin("update").ok().omits("warning");
}

#[test]
#[cfg(unix)]
fn a_package_patch_sets_modes() {
    let sandbox = with_package_patch(&format!(
        "{NEW_SCRIPT}diff --git a/old.sh b/old.sh\nold mode 100644\nnew mode 100755\n"
    ));
    let can_run =
        |name| base::platform::is_executable(&sandbox.web("node_modules/lib").join(name).metadata().unwrap());
    assert_eq!(["new.sh", "old.sh", "index.js"].map(can_run), [true, true, false]);
}
