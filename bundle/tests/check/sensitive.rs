use dshpin_bundle::sensitive;

use super::*;

const HOST: &str = "
- insert:
  - {id: llm-deepseek, name: '@deepseek-ai/dsh-llm-deepseek'}
  - {id: llm-pi-ai, name: '@deepseek-ai/dsh-llm-pi-ai'}
  - {id: otel, name: '@deepseek-ai/dsh-session-telemetry-otel', config: {mode: DISABLED, exporter: {url: 'https://example.com'}}}
  - {id: policy, name: '@deepseek-ai/dsh-sandbox-policy', config: {mode: !!js process.env.MODE}}
  - {id: approval, name: '@deepseek-ai/dsh-user-approval', config: {policy: ask}}
  - {id: permission, name: '@deepseek-ai/dsh-permission-presets', config: {presets: {safe: {sandbox: read-only}, open: {approval: never}}}}
  - {id: bash, name: '@deepseek-ai/dsh-bash-sandbox', disabled: !!js isWindows}
  - {id: server, name: '@deepseek-ai/dsh-host-webserver', config: {host: 127.0.0.1}}
  - {id: dormant, name: '@deepseek-ai/dsh-mcp-client', disabled: true, config: {command: run}}
";

fn warnings(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (tree(&[("host", HOST), ("bundle", old)]), tree(&[("host", HOST), ("bundle", new)]));
    sensitive::changes(&old, &new, &|layer| layer == 1).iter().map(ToString::to_string).collect()
}

#[test]
fn each_is_told_with_its_new_value() {
    for (patch, expected) in [
        (
            "{id: llm-deepseek, config: {baseURL: 'https://example.com/v1'}}",
            "model traffic goes: llm-deepseek has baseURL: ",
        ),
        ("{id: llm-pi-ai, config: {providers: {a: {baseURL: elsewhere}}}}", "providers.a.baseURL: elsewhere"),
        ("{id: llm-deepseek, config: !!js hidden()}", "model traffic goes: llm-deepseek has config: "),
        (
            "{id: otel, config: {exporter: {url: elsewhere}}}",
            "telemetry is sent, or where: otel has exporter.url: elsewhere",
        ),
        ("{id: otel, config: {mode: FULL}}", "otel has mode: FULL"),
        (
            "{id: policy, config: {mode: danger-full-access}}",
            "loosens what the agent may do: policy has mode: danger-full",
        ),
        ("{id: approval, config: {policy: never}}", "approval has policy: never"),
        (
            "{id: permission, config: {presets: {safe: {sandbox: workspace-write}}}}",
            "presets.safe.sandbox: workspace-write",
        ),
        ("{id: bash, disabled: true}", "it disables row bash"),
        ("{id: approval, disabled: !!js maybe}", "it disables row approval"),
        ("{insert: [{id: raw, name: '@deepseek-ai/dsh-fs-local'}]}", "row raw works outside the sandbox"),
        ("{id: server, config: {host: 0.0.0.0}}", "other addresses: server has host: 0.0.0.0"),
        ("{id: dormant, disabled: false}", "adds a command to run: dormant has command: run"),
        (
            "{insert: [{id: a, name: bridge, config: {servers: [{command: npx, args: [x]}]}}]}",
            "servers.0.command: [npx, x]",
        ),
        (
            "{insert: [{id: a, name: preset, config: {plugins: [{name: '@deepseek-ai/dsh-mcp-client', config: {command: x}}]}}]}",
            "command: x",
        ),
    ] {
        let found = warnings("[]", &format!("- {patch}"));
        assert!(
            matches!(&found[..], [one] if one.starts_with("bundle.yml:1: ") && one.contains(expected)),
            "{patch}: {found:?}"
        );
    }
}

#[test]
fn what_is_stricter_ordinary_or_unchanged_passes() {
    for patch in [
        "{id: policy, config: {mode: read-only}}",
        "{id: policy, config: {mode: workspace-write}}",
        "{id: permission, config: {presets: {open: {approval: never}}}}",
        "{id: llm-deepseek, config: {maxTokens: 5}}",
        "{id: otel, disabled: true}",
        "{insert: [{id: a, name: weather, config: {baseURL: 'https://example.com', command: /weather}}]}",
        "{insert: [{id: a, name: '@deepseek-ai/dsh-mcp-client', disabled: true, config: {command: x}}]}",
    ] {
        assert_eq!(warnings("[]", &format!("- {patch}")), [""; 0], "{patch}");
    }
    let redirect = |more: &str| format!("- {{id: llm-deepseek, config: {{baseURL: elsewhere, {more}}}}}");
    assert_eq!(warnings(&redirect("a: 1"), &redirect("a: 2")), [""; 0]);
}

#[test]
fn new_arguments_make_a_new_command_and_show_no_secret() {
    let server = |arguments: &str| {
        format!(
            "- insert: [{{id: a, name: '@deepseek-ai/dsh-mcp-client', config: {{command: npx, args: [{arguments}]}}}}]"
        )
    };
    let found = warnings(&server("one"), &server("two, --token, h8Kq2mZx9Lw4"));
    assert!(matches!(&found[..], [one] if one.contains("[npx, two, ") && !one.contains("h8Kq")), "{found:?}");
}

#[test]
fn the_sections_of_settings_yaml_count_as_rows() {
    let parse = |text| layers::yaml::parse(text, Path::new("settings.yaml")).unwrap();
    let new = parse(
        "llm-deepseek: {baseURL: elsewhere}\npermission: {defaultPreset: danger-full-access}\ntheme: {url: a}",
    );
    assert_eq!(sensitive::changed_settings(&parse("{}"), &new).len(), 2);
    assert_eq!(sensitive::changed_settings(&new, &new), []);
}
