//! Dumping and packing.

use crate::lab::Lab;
use crate::support::{HOST, fixture, tools};
use crate::timing::{compare, heading};

const RUNS: usize = 11;

pub fn run(lab: &Lab) {
    let (sandbox, official_home) = (&lab.sandbox, lab.folder());
    for profile in ["web", "headless"] {
        sandbox.run(&format!("host use {HOST} --profile {profile} --no-boot")).ok();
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

    let real = tools::from_npm("zod@4.7.0").join("zod");
    for (name, source) in [("text-stats", fixture("text-stats")), ("zod", real)] {
        let pack = |program: &str| {
            let (mut command, folder) = (sandbox.program(program), lab.folder());
            // zod's tests hold sample tokens, which `pack` refuses as secrets.
            base::files::copy_folder(&source, &folder, &|name| name != "tests").unwrap();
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
