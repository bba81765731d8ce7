//! Profiles as people edit, save and copy them.

use super::{add, with_profile};
use crate::support::*;

const ROW: &str = "- insert:\n    - id: mine\n      name: plain\n";

fn with_plain_plugin() -> Sandbox {
    let sandbox = with_profile();
    add(&sandbox, Package::new("plain", "1.0.0").file("index.js", "export function apply() {}\n"));
    sandbox
}

#[test]
fn a_package_that_the_profiles_own_row_names_is_removed_only_with_its_rows() {
    let sandbox = with_plain_plugin();
    sandbox.write(sandbox.web("cordis.patch.yml"), format!("# mine\n- id: tools\n  disabled: true\n{ROW}"));
    sandbox.refuses("plugin --profile web remove plain").says(&["cordis.patch.yml:5", "mine", "--rows"]);
    sandbox.plugin("remove plain --rows").ok();
    assert_eq!(sandbox.read(sandbox.web("cordis.patch.yml")), "# mine\n- id: tools\n  disabled: true\n");
}

#[test]
fn a_package_that_the_home_patch_names_is_not_removed() {
    let (sandbox, file) = (with_plain_plugin(), ".dsh/cordis.patch.yml");
    sandbox.write(file, ROW);
    let place = sandbox.home.join("cordis.patch.yml").display().to_string();
    sandbox.refuses("plugin --profile web remove plain --rows").says(&[&place, "mine"]);
    assert_eq!(sandbox.read(file), ROW);
}

#[test]
fn a_leftover_override_only_warns() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    sandbox.write(sandbox.web("cordis.patch.yml"), "- id: memo\n  config: {size: 2}\n");
    sandbox.plugin("remove memo").ok().says(&["warning: ", "cordis.patch.yml:1"]);
}

#[test]
fn a_bundle_left_out_of_the_list_stays_off() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dsh"]["profile"]["bundles"].as_array_mut().unwrap().pop();
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    add(&sandbox, Package::bundle("other", "1.0.0"));
    sandbox.run("web --dump-config").ok().says(&["id: other"]).omits("memo");
}

#[test]
fn an_unquoted_ternary_is_an_error_at_its_line() {
    let sandbox = with_profile();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- id: tools\n  config:\n    a: !!js ready ? 1 : 2\n");
    for line in ["web", "web --dump-config"] {
        sandbox.refuses(line).says(&["cordis.patch.yml:3", "quote"]);
    }
}

#[test]
fn a_copied_profile_works_with_no_pnpm() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let copy = sandbox.home.join("profiles/copy");
    base::files::copy_folder(&sandbox.web(""), &copy, &|_| true).unwrap();
    let of_another_pnpm = "layoutVersion: 5\npackageManager: pnpm@9.0.0\nstoreDir: /elsewhere/v3\n";
    sandbox.write(copy.join("node_modules/.modules.yaml"), of_another_pnpm);
    sandbox.publish(Package::bundle("other", "1.0.0"));
    sandbox.command("plugin --profile copy add other").env("PATH", "").finish().ok();
    sandbox.run("copy --dump-config").ok().says(&["id: memo", "id: other"]);
}

#[test]
fn a_path_with_spaces_an_ampersand_and_chinese_is_one_argument() {
    let (sandbox, folder) = (with_profile(), "我的 R&D $(plugins)");
    let package = Package::bundle("local", "1.0.0");
    package.write_to(&sandbox.root.join(folder));
    sandbox.write(format!("{folder}.tgz"), package.tarball());
    for spec in [format!("./{folder}"), format!("file:{folder}"), format!("./{folder}.tgz")] {
        sandbox.command("plugin --profile web add").arg(spec).finish().ok().says(&["+ row local"]);
        sandbox.plugin("remove local").ok();
    }
}

#[test]
fn check_names_the_line_of_a_skill_that_the_host_would_drop() {
    let sandbox = with_profile();
    sandbox.write(".dsh/skills/review/SKILL.md", "---\nname: review\ndescription: Use when: asked\n---\n");
    sandbox.run("check --profile web").exits(1).says(&["SKILL.md:3"]);
    add(&sandbox, Package::bundle("memo", "1.0.0"));
}

#[test]
#[cfg(unix)]
fn rewriting_a_file_keeps_its_mode_and_its_link() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = with_profile();
    let (link, real) = (sandbox.web("package.json"), sandbox.root.join("dotfiles.json"));
    std::fs::rename(&link, &real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    base::platform::set_mode(&real, 0o640).unwrap();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    assert!(link.is_symlink() && sandbox.read(&real).contains("memo"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_manifest_that_is_not_json_gets_its_cause() {
    let sandbox = with_profile();
    for (text, cause) in [("{\n  // mine\n}", "comments"), ("```json\n{}", "Markdown"), ("", "empty")] {
        sandbox.write(sandbox.web("package.json"), text);
        sandbox.refuses("web --dump-config").says(&["package.json:", cause]);
    }
}

#[test]
fn a_node_modules_that_is_a_link_is_refused() {
    let sandbox = with_profile();
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    let (link, real) = (sandbox.web("node_modules"), sandbox.root.join("elsewhere"));
    std::fs::rename(&link, &real).unwrap();
    base::platform::link_folder(&real, &link).unwrap();
    sandbox.refuses("plugin --profile web add memo").says(&["node_modules", "delete the link"]);
}
