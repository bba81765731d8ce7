//! Adding and removing bundles. Like its peers, dshpin boots nothing here.

use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;

use crate::lab::Lab;
use crate::support::{HOST, Package, Run};
use crate::timing::{compare, heading, in_shell};

const RUNS: usize = 7;

pub fn run(lab: &Lab) {
    let sandbox = &lab.sandbox;
    let imports = "import '@modelcontextprotocol/sdk/server/mcp.js';\nexport function apply() {}\n";
    sandbox.publish(
        Package::bundle("large", "1.0.0").dep("@modelcontextprotocol/sdk", "^1").file("index.js", imports),
    );
    sandbox.publish(Package::bundle("small", "1.0.0").dep("is-number", "^7"));
    sandbox.run(&format!("host use {HOST} --profile web --no-boot")).ok();
    let official_home = lab.folder();

    // Every run gets a new profile, and first does the steps before the last.
    let contender = |tool: &str, steps: &[&str]| {
        let folder = lab.folder();
        sandbox.write(folder.join("package.json"), "{}");
        let plugin = |step| format!("plugin --profile {} {step}", folder.file_name().unwrap().display());
        let command = |step| match tool {
            "dshpin" => sandbox.command(&format!("{} --no-boot", plugin(step))),
            "dsh" => lab.dsh(&official_home, &plugin(step)),
            _ => lab.peer(tool, &sandbox.root, &folder, step),
        };
        let mut commands: Vec<Command> = steps.iter().copied().map(command).collect();
        let last = commands.pop().unwrap();
        commands.iter_mut().for_each(|command| _ = command.finish().ok());
        Lab::settle(&sandbox.home);
        last
    };
    heading(&["Work", "dshpin", "Peers"]);
    for (work, steps) in [
        ("Add a bundle of 95 packages to a new profile", &["add large"][..]),
        ("Add a bundle of 2 packages to that", &["add large", "add small"]),
        ("Remove the large one", &["add large", "add small", "remove large"]),
        ("Install with nothing to do", &["add large", "add small", "install"]),
    ] {
        compare(
            work,
            RUNS,
            &[
                ("dshpin", &|| contender("dshpin", steps)),
                ("bun", &|| contender("bun", steps)),
                ("dsh", &|| contender("dsh", steps)),
            ],
        );
    }

    // The host is unpacked, and the store has no tarball and no metadata.
    let cold = |tool: &str| {
        let (home, project) = (lab.folder(), lab.folder());
        sandbox.write(project.join("package.json"), "{}");
        lab.latency.store(0, Relaxed);
        let mut command = match tool {
            "dshpin" => lab.dshpin(&home, "plugin --profile web add large --no-boot"),
            "dsh" => lab.dsh(&home, "plugin --profile web add large"),
            _ => lab.peer(tool, &home, &project, "add large"),
        };
        if tool == "dshpin" {
            lab.dshpin(&home, &format!("host use {HOST} --profile web --no-boot")).finish().ok();
            let store = store::Store::new(&sandbox.store);
            for tarball in store.tarballs() {
                std::fs::remove_file(store.tarball_path(&tarball)).unwrap();
            }
            base::files::remove(&store.metadata()).unwrap();
        }
        command.env("HOME", &home);
        lab.latency.store(40, Relaxed);
        command
    };
    compare(
        "Add the bundle of 95 packages, cold, 40 ms",
        RUNS,
        &[("dshpin", &|| cold("dshpin")), ("bun", &|| cold("bun")), ("dsh", &|| cold("dsh"))],
    );
    lab.latency.store(0, Relaxed);

    let steps = ["add large", "add small", "remove large"];
    let and_sweep = || {
        let wait = r#""$0" "$@" && while [ -n "$(ls "$DSH_HOME/dshpin/trash")" ]; do sleep 0.01; done"#;
        in_shell(&contender("dshpin", &steps), wait)
    };
    compare(
        "Remove the large one, until its files are deleted",
        RUNS,
        &[
            ("dshpin", &and_sweep),
            ("bun", &|| contender("bun", &steps)),
            ("dsh", &|| contender("dsh", &steps)),
        ],
    );
}
