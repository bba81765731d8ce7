//! Every command on a usual profile and on one ten times as large, both on the real host.

use std::path::PathBuf;
use std::process::Command;

use crate::lab::Lab;
use crate::support::{HOST, Package, Run, json};
use crate::timing::{heading, medians};

const PACKAGES_PER_BUNDLE: usize = 15;
const ROWS_PER_BUNDLE: usize = 25;
/// With each at about 1 kB, 200 bundles give a 20 MB document.
const VERSIONS_PER_BUNDLE: usize = 100;

/// The command to time, after those that make ready for it. `@` stands for the profile's prefix, and
/// `pnpm` is dshpin's stand-in for it.
const COMMANDS: &[&[&str]] = &[
    &["profile remove fresh", "profile import export.tgz fresh"],
    &["plugin --profile web remove extra", "plugin --profile web add extra"],
    &["plugin --profile web add extra", "plugin --profile web remove extra"],
    &["plugin --profile web install"],
    &["plugin --profile web update"],
    &["plugin --profile web outdated"],
    &["plugin --profile web list"],
    &["plugin --profile web why @-shared"],
    &["plugin --profile web view @-0"],
    &["plugin --profile web diff @-0"],
    &["lock --profile web --check"],
    &["check --profile web"],
    &["web --dump-config"],
    &["run --profile web --locked --dump-config"],
    &["profile capture web"],
    &["config diff web headless"],
    &["config explain --profile web @-0-row-0"],
    &["config set --profile web @-0-row-0 size 1", "config set --profile web @-0-row-0 size 2"],
    &["plugin --profile web add extra", "plugin --profile web remove extra", "profile rollback web"],
    &["profile history web"],
    &["profile export web -o export.tgz"],
    &["pnpm view @-0 version --json"],
    &["pnpm add spare", "pnpm remove spare"],
    &["pnpm add spare", "pnpm remove spare", "pnpm add spare"],
    &["store verify"],
    &["store prune"],
];

/// Those that boot.
const TRIALS: &[&[&str]] = &[
    &["plugin --profile web remove extra --no-boot", "plugin --profile web add extra"],
    &["check --profile web"],
    &["try extra --call extra {}"],
    &["try extra --profile web --call extra {}"],
];

pub fn run(lab: &Lab) {
    time(lab, COMMANDS, false, 3);
}

pub fn run_trials(lab: &Lab) {
    time(lab, TRIALS, true, 1);
}

fn time(lab: &Lab, commands: &[&[&str]], boots: bool, runs: usize) {
    let tool = "export const inject = ['tools'];\nexport const apply = (ctx) => ctx.tools.register({ \
        name: 'extra', description: '', parameters: { type: 'object' }, execute: async () => 'done', \
        output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] } });\n";
    lab.sandbox.publish(Package::bundle("extra", "1.0.0").file("index.js", tool));
    lab.sandbox.publish(Package::bundle("spare", "1.0.0"));
    let (usual, large) = (Home::new(lab, "usual", 20, boots), Home::new(lab, "large", 200, boots));
    heading(&["Command", "Usual", "Ten times as large", "Growth"]);
    for steps in commands {
        let costs = medians(runs, &[("usual", &|| usual.after(steps)), ("large", &|| large.after(steps))]);
        let growth = costs[1].milliseconds / costs[0].milliseconds;
        println!("| `{}` | {} | {} | {growth:.1}x |", steps[steps.len() - 1], costs[0], costs[1]);
    }
}

struct Home<'a> {
    lab: &'a Lab,
    prefix: &'a str,
    dir: PathBuf,
    /// Whether changes and checks hold their trial boots.
    boots: bool,
}

impl<'a> Home<'a> {
    fn new(lab: &'a Lab, prefix: &'a str, bundles: usize, boots: bool) -> Self {
        let shared = format!("{prefix}-shared");
        lab.sandbox.publish(Package::new(&shared, "2.0.0").set("/deprecated", "-".repeat(800)));
        lab.sandbox.registry.edit(&shared, |document| {
            for minor in 0..bundles * VERSIONS_PER_BUNDLE {
                let mut older = document["versions"]["2.0.0"].clone();
                older["version"] = json!(format!("1.{minor}.0"));
                document["versions"][format!("1.{minor}.0")] = older;
            }
        });
        let names: Vec<_> = (0..bundles).map(|number| format!("{prefix}-{number}")).collect();
        names.iter().for_each(|name| publish_bundle(lab, name, &shared));

        let home = Self { lab, prefix, dir: lab.folder(), boots: false };
        for name in &names {
            let skill = format!("---\nname: {name}\ndescription: A skill\n---\n{}", "Do this.\n".repeat(200));
            lab.sandbox.write(home.dir.join("skills").join(name).join("SKILL.md"), skill);
        }
        for line in [
            format!("host use {HOST} --profile web"),
            format!("host use {HOST} --profile headless"),
            format!("plugin --profile web add extra {}", names.join(" ")),
            "profile capture web".to_owned(),
            "profile export web -o export.tgz".to_owned(),
            "profile import export.tgz fresh".to_owned(),
        ] {
            home.command(&line).finish().ok();
        }
        // A boot writes the stand-in.
        let mut boot = home.command("web");
        boot.env("DSHPIN_NODE", lab.script_for_node()).env("DSHPIN_NO_BOOT_CACHE", "1").finish().ok();
        if boots {
            home.command("store warm").finish().ok();
        }
        Self { boots, ..home }
    }

    fn command(&self, line: &str) -> Command {
        let line = line.replace('@', self.prefix);
        let mut command = self.lab.dshpin(&self.dir, &line);
        command.env_remove("DSHPIN_STORE").current_dir(&self.dir);
        if let Some(arguments) = line.strip_prefix("pnpm ") {
            let folders = base::files::children(&self.dir.join("dshpin/store/v1/runtime/pnpm"));
            command = self.lab.sandbox.program(folders[0].join("pnpm"));
            command.args(arguments.split(' ')).current_dir(self.dir.join("profiles/web"));
        }
        if !self.boots {
            command.env("DSHPIN_NO_BOOT", "1");
        }
        command
    }

    fn after(&self, steps: &[&str]) -> Command {
        let (last, earlier) = steps.split_last().unwrap();
        earlier.iter().for_each(|line| _ = self.command(line).finish().ok());
        Lab::settle(&self.dir);
        self.command(last)
    }
}

fn publish_bundle(lab: &Lab, name: &str, shared: &str) {
    let row = |number| {
        format!(
            "    - id: {name}-row-{number}\n      name: {name}\n      config: {{size: 0, tags: [a, b]}}\n"
        )
    };
    let rows: String = (0..ROWS_PER_BUNDLE).map(row).collect();
    let mut bundle = Package::new(name, "1.0.0").file("index.js", "export function apply() {}\n");
    for number in 1..PACKAGES_PER_BUNDLE {
        let library = Package::new(&format!("{name}-library-{number}"), "1.0.0").dep(shared, "^2");
        bundle = bundle.dep(library.name(), "^1");
        lab.sandbox.publish(library);
    }
    lab.sandbox.publish(bundle.patch(&format!("- insert:\n{rows}")));
}
