use super::*;

#[test]
fn a_duplicate_id_names_both_layers_even_when_disabled_or_nested() {
    let first = "- insert: [{id: x, name: a, disabled: true}]";
    let second = "- insert:\n  - {id: g, name: 'cordis:group', group: true, config: [{id: x, name: b}]}";
    let findings = World::new().checker().tree(&tree(&[("one", first), ("two", second)]), &|_| true);
    assert_error(&findings, &["two.yml:2", "`x`", "both one and two"]);
}

#[test]
fn a_row_needs_a_module_unless_it_is_disabled() {
    let world = World::new();
    assert_error(&world.check("{id: x}"), &["row `x` names no module"]);
    assert_error(&world.check("just-a-word"), &["a row names no module"]);
    assert_error(&world.check("{id: x, name: 'cordis:groups'}"), &["no such builtin"]);
    assert_error(&world.check("{name: 'cordis:group', group: true, config: {id: x}}"), &["no list of rows"]);
    assert_error(&world.check("{id: x, name: gone}"), &["user.yml:1", "row `x`", "gone is not installed"]);
    assert_error(&world.check("{name: '@deepseek-ai/dsh-new'}"), &["host 0.1.0-rc.8 has no package"]);
    assert_clean(&world.check("{id: x, disabled: true}, {id: y, name: gone, disabled: true}"));
    assert_clean(&world.check("{name: 'cordis:group', group: true, disabled: true, config: [{name: gone}]}"));
    assert_clean(&world.checker().tree(&inserting("{name: gone}"), &|_| true));
}

#[test]
fn a_row_that_an_expression_may_disable_only_warns() {
    let world = World::new();
    world.install("plugin", &[("index.js", "import './gone.js'; export default class {}")]);
    let conditional = "{name: plugin, disabled: !!js 'process.platform == `linux`'}";
    assert_warning(&world.check(conditional), &["gone.js"]);
    assert_error(&world.check(&format!("{conditional}, {{name: plugin}}")), &["gone.js"]);
}

#[test]
fn a_row_names_a_file_as_a_url_does() {
    let world = World::new();
    world.write(PROFILE, &[("my plugin.mjs", PLUGIN), ("dir/index.js", PLUGIN)]);
    let url = url::Url::from_file_path(world.path(PROFILE).join("my plugin.mjs")).unwrap();
    for name in ["./my plugin.mjs", "./my%20plugin.mjs?v=2", "../web/my plugin.mjs", url.as_str()] {
        assert_clean(&world.check(&format!("{{name: '{name}'}}")));
    }
    assert_error(&world.check("{name: ./dir}"), &["whole name", "from the profile's folder"]);
    assert_error(&world.check("{name: 'npm:plugin'}"), &["no such URL"]);
    assert_error(&world.check("{name: ''}"), &["not a module's name"]);
}

#[test]
fn an_entry_that_cannot_be_a_plugin_is_refused() {
    for source in ["export const name = 'x'", "", "export function apply() {}; export default { name: 'x' }"]
    {
        assert_error(&World::check_plugin(&[("index.js", source)]), &["index.js is not a plugin"]);
    }
    for source in
        ["export default { apply() {} }", "export default { ...base }", "export { x as apply }; let x"]
    {
        assert_clean(&World::check_plugin(&[("index.js", source)]));
    }
    assert_error(&World::new().check("{name: '@deepseek-ai/dsh-base'}"), &["not a plugin"]);
}

#[test]
fn an_expression_that_is_no_javascript_is_refused_without_being_shown() {
    let world = World::new();
    let base = "- insert:\n    - {id: it, name: '@deepseek-ai/dsh-settings'}";
    let check = |keys: &str| {
        world
            .checker()
            .tree(&tree(&[("host", base), ("user", &format!("- id: it\n{keys}"))]), &|layer| layer == 0)
    };
    let findings = check("  config:\n    a: 1\n    port: !!js hunter2 +");
    assert_error(&findings, &["user.yml:4", "`port`", "syntax error"]);
    assert!(!findings[0].problem.message.contains("hunter2"));
    assert_error(&check("  disabled: !!js a b"), &["user.yml:2", "`disabled`"]);
    assert_warning(&check("  disabled: !!js a\n  config: [!!js a +]"), &["`config`"]);
    assert_clean(&check("  disabled: true\n  config: !!js a +"));
    assert_clean(&check(
        "  config: {a: !!js 'const b = ctx.c?.d ?? 010; b', e: !!js '({f: 1})', g: !!js ''}",
    ));
}
