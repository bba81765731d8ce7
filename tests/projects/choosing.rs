//! Which profile a command is about, and the short commands.

use super::*;

#[test]
fn the_short_commands_work_on_web_and_say_so() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    sandbox.run("add greeter").ok().says(&["using profile web", "created profile web", "+ greeter 1.0.0"]);
    sandbox.publish(Package::bundle("greeter", "1.1.0"));
    sandbox.run("outdated").ok().says(&["1.1.0"]).omits("using profile");
    sandbox.run("update --profile web").ok().says(&["1.0.0 -> 1.1.0"]).omits("profile web");
    for line in ["list", "why greeter", "config explain greeter", "run --dump-config", "profile history"] {
        sandbox.run(line).ok().says(&["greeter"]);
    }
    for line in ["install", "lock --check", "check", "config diff", "store path --profile web", "help add"] {
        sandbox.run(line).ok();
    }
    sandbox.run("profile rollback 1").ok().says(&["1.1.0 -> 1.0.0"]);
    sandbox.run("remove greeter").ok().says(&["- greeter"]);
    sandbox.run("disable greeter").exits(2).says(&["dshpin plugin disable"]);
    sandbox.run("--help").ok().says(&["  add ", "  run "]);
    sandbox.run("run --help").ok().says(&["--locked"]);
}

#[test]
fn the_flag_goes_before_the_variable_and_that_before_the_project() {
    let sandbox = Sandbox::new();
    sandbox.run("profile init shop/.dsh/profile --template web").ok();
    run_in(&sandbox, "shop/src/deep", "lock").ok().says(&["using profile ", "shop"]);
    let with_variable = |line| {
        sandbox
            .command(line)
            .current_dir(sandbox.root.join("shop"))
            .env("DSHPIN_PROFILE", "headless")
            .finish()
    };
    with_variable("lock").ok().says(&["using profile headless"]);
    with_variable("lock --profile web").ok().says(&["created profile web"]);
}

#[test]
#[ignore = "needs Node 24"]
fn only_run_boots_a_project() {
    let sandbox = Sandbox::new();
    sandbox.run("profile init shop/.dsh/profile --template web").ok();
    assert!(run_in(&sandbox, "shop/src", "run").ok().json()[1].as_str().unwrap().starts_with("shop-"));
    assert_eq!(run_in(&sandbox, "shop/src", "web").ok().json()[1], "web");
    run_in(&sandbox, "shop/src", "--locked").exits(2).says(&["dshpin run"]);
    let arguments = sandbox.run("run web --port 0").ok().json();
    assert_eq!(arguments, json!(["--profile", "web", "--", "web", "--port", "0"]));
}

#[test]
fn two_projects_of_one_name_keep_their_own_histories() {
    let sandbox = Sandbox::new();
    for project in ["a/shop", "b/shop"] {
        sandbox.run(&format!("profile init {project}/.dsh/profile --template web")).ok();
    }
    run_in(&sandbox, "a/shop", "config set tools mode code").ok();
    sandbox.run("profile history a/shop").ok().says(&["config set"]);
    sandbox.run("profile history b/shop").ok().omits("config set");
    assert_eq!(sandbox.run("profile list --json").ok().json().as_array().unwrap().len(), 2);
    assert_eq!(
        sandbox.read("a/shop/.dsh/profile/package.json"),
        sandbox.read("b/shop/.dsh/profile/package.json")
    );
}

#[test]
fn a_package_that_is_no_profile_is_not_taken_for_one() {
    let sandbox = Sandbox::new();
    sandbox.write("app/package.json", "{}");
    sandbox.run("install --profile ./app").exits(1).says(&["no `dsh.profile`"]);
    assert_eq!(Sandbox::files_in(&sandbox.root.join("app")).len(), 1);
}

#[test]
fn a_plugin_is_named_by_its_row_and_a_near_miss_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    let name = "@team/dsh-memento";
    sandbox.publish(
        Package::bundle(name, "1.0.0").patch(&format!("- insert: [{{id: memory, name: '{name}'}}]")),
    );
    sandbox.run(&format!("add {name}")).ok();
    sandbox.run("why memory").ok().says(&[name]);
    sandbox.refuses("remove memroy").says(&["did you mean memory?"]);
    sandbox.refuses("remove memento").says(&["did you mean @team/dsh-memento?"]);
    sandbox.refuses("plugin disable tools").says(&["`dshpin config set tools disabled true`"]);
    sandbox.run("remove memory").ok().says(&["- @team/dsh-memento"]);
}

#[test]
fn a_project_that_moves_keeps_its_history_and_a_copy_starts_its_own() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    for line in ["init", "add memo"] {
        shop(&sandbox, line).ok();
    }
    sandbox.write(format!("{PROFILE}/node_modules/memo/data.json"), "mine");
    shop(&sandbox, "remove memo").ok();

    base::files::copy_folder(&sandbox.root.join("shop"), &sandbox.root.join("copy"), &|_| true).unwrap();
    run_in(&sandbox, "copy", "profile history").omits("memo");
    std::fs::rename(sandbox.root.join("shop"), sandbox.root.join("store")).unwrap();
    run_in(&sandbox, "store", "profile history").ok().says(&["add memo"]);
    run_in(&sandbox, "store", "profile rollback").ok();
    assert_eq!(sandbox.read("store/.dsh/profile/node_modules/memo/data.json"), "mine");
    assert!(base::files::children(&sandbox.home.join("profiles")).iter().all(|link| link.exists()));
}
