//! Adding and removing bundles, with every cache warm.

use std::process::Command;

use crate::lab::Lab;
use crate::support::{HOST, Package, Run};
use crate::timing::{compare, heading};

const RUNS: usize = 11;

pub fn run(lab: &Lab) {
    let sandbox = &lab.sandbox;
    let imports = "import '@modelcontextprotocol/sdk/server/mcp.js';\nexport function apply() {}\n";
    sandbox.publish(
        Package::bundle("large", "1.0.0").dep("@modelcontextprotocol/sdk", "^1").file("index.js", imports),
    );
    sandbox.publish(Package::bundle("small", "1.0.0").dep("is-number", "^7"));
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    let official_home = lab.folder();

    // Every run gets a new profile, and first does the steps before the last.
    let contender = |tool: &str, steps: &[&str]| {
        let folder = lab.folder();
        sandbox.write(folder.join("package.json"), "{}");
        let plugin = |step| format!("plugin --profile {} {step}", folder.file_name().unwrap().display());
        let command = |step| match tool {
            "dshpin" => sandbox.command(&plugin(step)),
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

    let steps = ["add large", "add small", "remove large"];
    let and_sweep = || {
        let (removal, mut both) = (contender("dshpin", &steps), sandbox.program("sh"));
        let wait = r#""$0" "$@" && while [ -n "$(ls "$DSH_HOME/dshpin/trash")" ]; do sleep 0.01; done"#;
        both.args(["-c", wait]).arg(removal.get_program()).args(removal.get_args());
        both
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
