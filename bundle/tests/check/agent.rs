use super::*;

const SKILL: &str = "---\nname: review\ndescription: d\n---\n";

fn check_files(files: &[(&str, &str)]) -> Vec<Finding> {
    let (world, folder) = (World::new(), format!("{PROFILE}/agent"));
    world.install("plugin", &[("index.js", PLUGIN)]).write(&folder, files);
    world.write("host/node_modules/@deepseek-ai/dsh/config/agent-presets/standard", &[("preset.yml", "")]);
    let files = files.iter().map(|(path, text)| (*path, text.as_bytes())).collect();
    world.checker().agent(&world.path(&folder), &files)
}

fn check_preset(rows: &str) -> Vec<Finding> {
    check_files(&[("presets/team/agent.cordis.yml", rows), ("presets/team/own.mjs", PLUGIN)])
}

#[test]
fn a_skill_that_dsh_never_sees_is_named() {
    assert_error(&check_files(&[("skills/git/review/SKILL.md", SKILL)]), &["one folder", "skills/review"]);
    assert_error(&check_files(&[("skills/review/skill.md", SKILL)]), &["skills/review/SKILL.md"]);
    assert_error(&check_files(&[("skills/review.md", "---\nname: review\n---")]), &["`description`"]);
    assert_clean(&check_files(&[("skills/review/SKILL.md", SKILL), ("skills/review/sample/SKILL.md", "")]));
}

#[test]
fn a_presets_packages_come_from_the_profile_and_its_files_from_its_folder() {
    assert_clean(&check_preset("\u{feff}- {id: a, name: plugin}\r\n- {id: b, name: ./own.mjs}\r\n"));
    assert_error(
        &check_preset("- {id: a, name: plugin}\n- {id: b, name: absent}"),
        &["agent.cordis.yml:2", "absent is not installed"],
    );
    assert_error(&check_preset("- {id: a, name: ./gone.mjs}"), &["agent.cordis.yml:1", "gone.mjs"]);
}

#[test]
fn a_preset_that_dsh_would_not_offer_is_named() {
    assert_error(&check_preset("- {id: a, name: plugin}\n- insert: []"), &["yml:2", "names no module"]);
    assert_error(&check_preset(""), &["no list"]);
    assert_error(&check_files(&[("presets/team/preset.yml", "")]), &["no agent.cordis.yml"]);
    assert_error(&check_files(&[("presets/My Team/agent.cordis.yml", "[]")]), &["name is not valid"]);
    assert_error(&check_files(&[("presets/standard/agent.cordis.yml", "[]")]), &["hides it"]);
}

#[test]
fn settings_are_sections_of_keys() {
    assert_clean(&check_files(&[("settings.yaml", "# None yet\n")]));
    assert_error(&check_files(&[("settings.yaml", "a: {b: 1}\nmodel: pro\n")]), &["yaml:2", "`model`"]);
    assert_error(&check_files(&[("settings.yaml", "- id: tools\n")]), &["no mapping"]);
}
