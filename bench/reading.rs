//! Dumping, booting and packing.

use std::process::Command;

use crate::lab::Lab;
use crate::support::{HOST, Run, fixture, tools};
use crate::timing::{UNTIL, compare, heading};

const RUNS: usize = 11;
const BOOT: &str = "web --no-open --port 0";

pub fn run(lab: &Lab) {
    let (sandbox, official_home) = (&lab.sandbox, lab.folder());
    for profile in ["web", "headless"] {
        sandbox.run(&format!("host use {HOST} --profile {profile}")).ok();
    }
    heading(&["Work", "dshpin", "Peers"]);
    for line in ["web --dump-config", "config diff web headless", "config explain --profile web tool-bash"] {
        compare(
            &format!("`{line}`"),
            RUNS,
            &[
                ("dshpin", &|| sandbox.command(line)),
                ("dsh's dump", &|| lab.dsh(&official_home, "web --dump-config")),
            ],
        );
    }

    let launcher = tools::dshpin_from_npm(sandbox);
    let through_launcher = || {
        let mut command = sandbox.program(&launcher);
        command.args(["web", "--dump-config"]);
        command
    };
    compare(
        "`web --dump-config`, installed from npm",
        RUNS,
        &[("dshpin", &through_launcher), ("dsh's dump", &|| lab.dsh(&official_home, "web --dump-config"))],
    );

    // Node writes its compile cache when it exits, which the timed boots do not get to do.
    let mut first_boot = sandbox.command(BOOT).start();
    first_boot.wait_for_url();
    #[cfg(unix)]
    first_boot.signal("TERM");
    let with = |mut command: Command, name: &str, value: &std::ffi::OsStr| {
        command.env(name, value);
        command
    };
    compare(
        "`web`, to its URL",
        RUNS,
        &[
            ("dshpin", &|| with(sandbox.command(BOOT), UNTIL, "http://".as_ref())),
            ("dsh", &|| with(lab.dsh(&official_home, BOOT), UNTIL, "http://".as_ref())),
        ],
    );
    let no_node = sandbox.root.join("node");
    sandbox.write(&no_node, "#!/bin/sh\necho v24.0.0\necho \"$0\"\n");
    base::platform::set_mode(&no_node, 0o755).unwrap();
    compare(
        "`web`, with a shell script for Node",
        RUNS,
        &[("dshpin", &|| with(sandbox.command(BOOT), "DSHPIN_NODE", no_node.as_ref()))],
    );

    let real = tools::from_npm("zod@4").join("zod");
    for (name, source) in [("text-stats", fixture("text-stats")), ("zod", real)] {
        let pack = |program: &str| {
            let (mut command, folder) = (sandbox.program(program), lab.folder());
            base::files::copy_folder(&source, &folder, &|_| true).unwrap();
            command.args(["pack", "--ignore-scripts"]).current_dir(folder);
            command
        };
        compare(
            &format!("`pack` of {name}"),
            RUNS,
            &[("dshpin", &|| pack(env!("CARGO_BIN_EXE_dshpin"))), ("npm", &|| pack(tools::NPM))],
        );
    }
}
