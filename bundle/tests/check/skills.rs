use dshpin_bundle::check::skills;

use super::*;

fn check_files(files: &[(&str, &str)]) -> Vec<Finding> {
    let world = World::new();
    skills(&[world.write("skills", files).path("skills"), world.path("missing"), world.path("skills")])
}

fn check_fields(fields: &str) -> Vec<Finding> {
    check_files(&[("a/SKILL.md", &format!("---\n{fields}\n---\nText: with: colons\n"))])
}

#[test]
fn a_dropped_skill_is_named_with_its_line() {
    assert_error(&check_fields("name: a\ndescription: Use when: asked"), &["SKILL.md:3", "quotes"]);
    assert_error(&check_fields("description: d\nname: My Skill"), &["SKILL.md:3", "not a valid name"]);
    assert_error(&check_fields("name: a"), &["`description`"]);
    assert_error(&check_fields("name: 12\ndescription: d"), &["SKILL.md:2", "not text"]);
    assert_error(&check_fields("name: a\ndescription: d\nuserInvocable: true"), &[":4", "user-invocable"]);
    assert_error(&check_fields("name: a\ndescription: d\nuser-invocable: maybe"), &[":4", "boolean"]);
    assert_error(&check_files(&[("a/SKILL.md", "# Title")]), &["no front matter"]);
    assert_error(&check_files(&[("a.md", "\n---\nname: a\n---")]), &["first line"]);
    assert_error(&check_files(&[("a.md", "---\nname: a\n--- ")]), &["never ends"]);
}

#[test]
fn valid_skills_and_other_files_pass() {
    assert_clean(&check_fields("name: a-2\ndescription: >\n  Use when: 需要\nuser-invocable: Off"));
    assert_clean(&check_fields("name: a\ndescription: see http://example.com\nargument-hint: [file]"));
    assert_clean(&check_files(&[
        ("a.md", "\u{feff}---\r\nname: a\r\ndescription: 'Use when: asked'\r\n---"),
        ("README.md", "# My skills"),
        ("assets/logo.txt", "---"),
    ]));
}

#[test]
fn what_dsh_reads_leniently_only_warns() {
    assert_warning(&check_fields("name: a\ndescription: !important note"), &["SKILL.md:3", "misread"]);
}

#[test]
fn two_skills_of_one_name_warn() {
    let skill = "---\nname: same\ndescription: d\n---";
    assert_warning(&check_files(&[("a.md", skill), ("b/SKILL.md", skill)]), &["a.md is also named `same`"]);
}
