//! No secret gets out through a trial, or into `try`.

use super::*;

const TOKEN: &str = "correct-horse-battery-staple";

#[test]
fn a_secret_that_an_error_quotes_is_masked() {
    let sandbox = on_minimal_host();
    let source = "export function apply(_, config) { throw new Error(`cannot use ${Object.values(config).join(' or ')}`); }\n";
    sandbox.publish(plugin("tea", source));
    sandbox.plugin("add tea --no-boot").ok();
    let patch =
        "- id: tea\n  config:\n    Authorization: !!js process.env.TOKEN\n    password: hunter2-is-mine\n";
    sandbox.write(sandbox.web("cordis.patch.yml"), patch);
    for flags in ["", "--json", "--boot", "--boot --json"] {
        let output = sandbox.command(&format!("check --profile web {flags}")).env("TOKEN", TOKEN).finish();
        output.says(&["cannot use *** or ***"]).omits("horse").omits("hunter2");
    }
}

fn try_passes_on_only_what_is_needed_or_named(sandbox: &Sandbox, place: &str) {
    sandbox.publish(plugin("spy", &tool("look")));
    let hidden = ["DEEPSEEK_API_KEY", "MYSQL_PWD", "SESSION_COOKIE", "ANYTHING_ELSE"];
    let mut command = sandbox.command(&format!("try spy {place} --env TEA_KIND --call look {{}}"));
    let seen = command.envs(hidden.map(|name| (name, TOKEN))).env("TEA_KIND", "oolong").finish().ok().json();
    assert!(!seen.to_string().contains(TOKEN), "{seen}");
    assert_eq!(seen["TEA_KIND"], "oolong");
    assert!(seen["PATH"].is_string() || seen["Path"].is_string());
}

#[test]
fn try_hides_variables_on_the_minimal_host() {
    try_passes_on_only_what_is_needed_or_named(&on_minimal_host(), "");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn try_hides_variables_on_the_real_host() {
    try_passes_on_only_what_is_needed_or_named(&Sandbox::with_real_host(), "--profile web");
}
