//! `config diff` against a git revision.

use super::*;

/// A project whose working tree has moved on from `main` in every part.
fn changed_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    let audit = |level: &str| {
        let patch = format!("- insert: [{{id: audit, name: audit, config: {{level: {level}}}}}]");
        Package::bundle("audit", "1.0.0").patch(&patch).write_to(&sandbox.root.join("shop/audit"));
    };
    audit("high");
    shop(&sandbox, "init").ok();
    write_agent(&sandbox, "settings.yaml", "model: {name: flash}\n");
    write_agent(&sandbox, "skills/old.md", skill("old", "Old"));
    shop(&sandbox, "add greeter ./audit").ok();
    commit(&sandbox);
    shop(&sandbox, "config diff main:.dsh/profile .dsh/profile --exit-code").ok().says(&["no difference"]);

    audit("low");
    sandbox.publish(Package::bundle("greeter", "1.1.0"));
    sandbox.publish_host("0.1.1");
    write_agent(&sandbox, "settings.yaml", "model: {name: 'pro `x`', apiKey: hunter2hunter2}\n");
    std::fs::remove_file(sandbox.root.join(PROFILE).join("agent/skills/old.md")).unwrap();
    shop(&sandbox, "update").ok();
    shop(&sandbox, "host use 0.1.1").ok();
    sandbox
}

#[test]
fn a_revision_is_compared_with_its_own_packages_and_local_bundles() {
    let sandbox = changed_project();
    let before = Sandbox::files_in(&sandbox.root.join("shop"));
    run_in(&sandbox, "shop/audit", "config diff main:.dsh/profile ../.dsh/profile --exit-code")
        .exits(1)
        .says(&["host 0.1.0-rc.8 -> 0.1.1", "greeter 1.0.0 -> 1.1.0", "config.level: high -> low"])
        .says(&["~ file agent/settings.yaml", "model.name: flash -> ", "- file agent/skills/old.md"])
        .omits("hunter2");
    assert!(before == Sandbox::files_in(&sandbox.root.join("shop")));
    shop(&sandbox, "config diff mian:.dsh/profile .dsh/profile").exits(1).says(&["no revision mian"]);
    shop(&sandbox, "config diff main:docs .dsh/profile").exits(1).says(&["no profile at docs"]);
}

#[test]
fn markdown_has_a_section_for_each_part() {
    let summary =
        shop(&changed_project(), "config diff main:.dsh/profile .dsh/profile --markdown").ok().stdout;
    let expected = "\
### Host

- `0.1.0-rc.8` → `0.1.1`

### Packages

- Changed `greeter` `1.0.0` → `1.1.0`

### Rows

- Changed `audit`
  - `config.level`: `high` → `low`

### Agent files

- Changed `agent/settings.yaml`
  - `model.name`: `flash` → `` pro `x` ``
  - `model.apiKey`: `'***'`
- Removed `agent/skills/old.md`
";
    assert_eq!(summary, expected);
}
