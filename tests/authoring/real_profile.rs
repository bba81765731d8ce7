//! `try --profile` and `check --boot`, which run a throwaway copy of a profile.

use super::*;

/// A tool that answers with its config, the files of its home, and the variable DEMO_API_KEY.
fn inspector() -> Package {
    let answer = "JSON.stringify({ config, key: process.env.DEMO_API_KEY, home: process.env.DSH_HOME, \
        files: ['', '/profiles/web'].flatMap((dir) => readdirSync(process.env.DSH_HOME + dir)) })";
    tutorial().file("index.js", "import { readdirSync } from 'node:fs'\n".to_owned() + &tool("hello", answer))
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn try_replaces_the_package_in_a_copy_that_has_no_secrets() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(tutorial());
    sandbox.plugin("add hello").ok();
    let patch = "- id: hello\n  config: {apiKey: sk-hunter2hunter2, city: Hangzhou}\n";
    sandbox.write(sandbox.web("cordis.patch.yml"), patch);
    sandbox.write(sandbox.web("cordis.patch.yml.bak"), patch);
    sandbox.write(sandbox.home.join(".credentials.yaml"), "DEEPSEEK_API_KEY: hunter2\n");
    sandbox.write(".env", "DEMO_API_KEY=hunter2\n");
    write(&sandbox, &inspector());
    let before = Sandbox::files_in(&sandbox.home.join("profiles"));

    let mut command = with_own_temp(&sandbox, "try ./hello --profile web --call hello {}");
    let output = command.env("DEMO_API_KEY", "hunter2").finish().ok();
    let seen = output.omits("hunter2").omits(".credentials").omits(".bak").json();
    assert_eq!(seen["config"], json!({ "apiKey": "", "city": "Hangzhou" }));
    assert!(before == Sandbox::files_in(&sandbox.home.join("profiles")));
    assert_eq!(left_in_temp(&sandbox), [] as [PathBuf; 0]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_boot_check_has_the_variables_that_a_real_boot_would() {
    let sandbox = Sandbox::with_real_host();
    let source = "export function apply(ctx, { keys }) { if (keys != 'shell,project,home') throw Error(`got ${keys}`) }";
    let row = "- insert:\n    - id: keyed\n      name: keyed\n      config:\n        keys: !!js \
        \"[process.env.A_KEY, process.env.B_KEY, process.env.C_KEY].join()\"\n";
    sandbox.publish(Package::bundle("keyed", "1.0.0").file("index.js", source).patch(row));
    sandbox.refuses("plugin --profile web add keyed --boot").says(&["got ,,"]);

    sandbox.write(sandbox.home.join(".env"), "B_KEY=home\nC_KEY=home");
    sandbox.write(".env", "A_KEY=project\nB_KEY=project\n");
    for line in ["plugin --profile web add keyed --boot", "check --profile web --boot"] {
        sandbox.command(line).env("A_KEY", "shell").finish().ok();
    }
    sandbox.command("web --no-open --port 0").env("A_KEY", "shell").start().wait_for_url();
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_copy_comes_up_while_the_profiles_own_port_is_taken() {
    let sandbox = Sandbox::with_real_host();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = json!({ "host": "127.0.0.1", "port": taken.local_addr().unwrap().port() });
    sandbox
        .write(sandbox.web("cordis.patch.yml"), json!([{ "id": "webserver", "config": config }]).to_string());

    let rows = sandbox.run("check --profile web --boot --json").ok().json()["rows"].clone();
    let dump = sandbox.run("web --dump-config").ok().stdout;
    assert!(rows.as_array().unwrap().len() > 100);
    for row in rows.as_array().unwrap() {
        assert!(
            dump.contains(&format!("id: {}\n", row["id"].as_str().unwrap())),
            "{row} is not the profile's"
        );
    }

    let source =
        format!("{SAY_PID}export function apply() {{ console.error('key', process.env.DEMO_API_KEY) }}");
    write(&sandbox, &tutorial().file("index.js", source));
    let mut command = with_own_temp(&sandbox, "try ./hello --profile web -- --no-open");
    let mut running = command.env("DEMO_API_KEY", "hunter2").start();
    running.wait_for("key undefined");
    assert!(http_get(&running.wait_for_url()).contains("<html"));
    #[cfg(unix)]
    {
        let pid = next_pid(&mut running);
        assert_eq!(running.signal("INT"), Some(130));
        assert!(!base::platform::is_running(pid) && left_in_temp(&sandbox).is_empty());
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_folder_is_booted_on_the_host_that_it_was_checked_against() {
    let sandbox = Sandbox::with_real_host();
    write(
        &sandbox,
        &tutorial().file("index.js", "export const inject = ['webServer']; export function apply() {}"),
    );
    assert_eq!(sandbox.run("check hello --boot").ok().stdout, "active   hello\nno problem found\n");
}

#[test]
fn a_bundle_that_the_profile_has_off_is_on_in_the_copy() {
    let sandbox = with_minimal_host();
    sandbox.run("host use minimal --profile web").ok();
    sandbox.publish(tutorial());
    sandbox.plugin("add hello").ok();
    sandbox.plugin("disable hello").ok();
    assert_eq!(sandbox.run("try hello --profile web --call hello {}").ok().stdout, "Hello!\n");
}

#[test]
fn a_copy_writes_to_none_of_the_users_layers() {
    let sandbox = with_minimal_host();
    sandbox.run("host use minimal --profile web").ok();
    sandbox.write("layers/key.yml", "- id: hello\n  config: {apiKey: sk-hunter2hunter2}\n");
    sandbox.write("layers/empty.yml", "# dsh cannot read a file with no list\n");
    base::platform::link_folder(&sandbox.root.join("layers"), &sandbox.web("shared")).unwrap();
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dshpin"]["overlays"] = json!(["shared/key.yml"]);
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    write(&sandbox, &inspector());
    let before = Sandbox::files_in(&sandbox.root.join("layers"));

    let seen = sandbox.run("try ./hello --profile web --call hello {}").ok().json();
    assert_eq!(seen["config"], json!({ "apiKey": "" }));
    sandbox.run("check --profile web --boot --patch layers/empty.yml").ok();
    assert!(before == Sandbox::files_in(&sandbox.root.join("layers")));
}

#[test]
fn a_copy_finds_every_plugin_that_the_profile_does() {
    let sandbox = with_minimal_host();
    sandbox.run("host use minimal --profile web").ok();
    let (plugin, through) = ("export function apply() {}", |name| format!("export * from '{name}'"));
    let package = |dir: PathBuf| Package::new("lib", "1.0.0").file("index.js", plugin).write_to(&dir);
    for file in [".dsh/plugins/a.mjs", "above.mjs", ".dsh/profiles/web/.hidden/a.mjs", "dev/part.mjs"] {
        sandbox.write(file, plugin);
    }
    for dir in [".dsh/node_modules/@home/lib", ".dsh/profiles/web/node_modules/dropped", "dev/linked"] {
        package(sandbox.root.join(dir));
    }
    package(sandbox.web("own/node_modules/inner"));
    sandbox.write(sandbox.web("own/a.mjs"), through("inner"));
    sandbox.write(sandbox.web("up.mjs"), through("../../plugins/a.mjs"));
    sandbox.write("dev/a.mjs", through("./part.mjs"));
    base::platform::link_folder(&sandbox.root.join("dev/linked"), &sandbox.web("node_modules/linked"))
        .unwrap();
    base::platform::link_file(&sandbox.root.join("dev/a.mjs"), &sandbox.web("link.mjs")).unwrap();
    let names = "./up.mjs ../../../above.mjs ./.hidden/a.mjs @home/lib dropped ./own/a.mjs linked ./link.mjs";
    let rows: Vec<_> = names.split(' ').map(|name| json!({ "id": name, "name": name })).collect();
    sandbox.write("dotfiles/package.json", sandbox.read(sandbox.web("package.json")));
    std::fs::remove_file(sandbox.web("package.json")).unwrap();
    base::platform::link_file(&sandbox.root.join("dotfiles/package.json"), &sandbox.web("package.json"))
        .unwrap();
    sandbox.write(sandbox.web("cordis.patch.yml"), json!([{ "insert": rows }]).to_string());
    sandbox.publish(tutorial());
    let users_files = || {
        let mut files = Sandbox::files_in(&sandbox.root);
        files.retain(|path, _| !path.starts_with(".dsh/dshpin"));
        files
    };
    let before = users_files();

    let report = with_own_temp(&sandbox, "check --profile web --boot").finish().ok();
    assert_eq!(report.stdout.matches("active ").count(), rows.len());
    with_own_temp(&sandbox, "try hello --profile web --call hello {}").finish().ok().says(&["Hello!"]);
    with_own_temp(&sandbox, "plugin --profile web add hello --boot --dry-run").finish().ok();
    assert!(before == users_files());
}
