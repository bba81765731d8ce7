//! Finding and downloading Node, with scripts that stand in for it.

use crate::support::*;

fn script(version: &str) -> String {
    format!("#!/bin/sh\nif [ \"$1\" = -p ]; then echo v{version}; else echo booted on {version}; fi\n")
}

/// With only Node 20 on its PATH.
fn boot(sandbox: &Sandbox) -> std::process::Command {
    // A file that this process had open for writing could be busy in a child of another test.
    let write = "mkdir -p old && printf %s \"$0\" > old/node && chmod +x old/node";
    sandbox.program("sh").args(["-c", write, &script("20.1.0")]).finish().ok();
    let mut command = sandbox.command("web");
    command.env("PATH", sandbox.root.join("old"));
    command
}

fn serve_node(sandbox: &Sandbox, checksum: Option<&str>) {
    let libc = if base::platform::libc() == Some("musl") { "-musl" } else { "" };
    let name = format!("node-v24.9.0-{}-{}{libc}", base::platform::os(), base::platform::cpu());
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    let (mut header, program) = (tar::Header::new_gnu(), script("24.9.0"));
    header.set_size(program.len() as u64);
    header.set_mode(0o755);
    archive.append_data(&mut header, format!("{name}/bin/node"), program.as_bytes()).unwrap();
    let archive = archive.into_inner().unwrap().finish().unwrap();
    let sums = format!("{}  {name}.tar.gz\n", checksum.unwrap_or(&base::sha256(&archive)));
    sandbox.registry.intercept(move |request| match request.path.strip_prefix("/node/")? {
        "latest-v24.x/SHASUMS256.txt" => Some(Response::new(200, sums.clone())),
        path => (path == format!("v24.9.0/{name}.tar.gz")).then(|| Response::new(200, archive.clone())),
    });
}

#[test]
fn node_is_downloaded_once_from_the_mirror() {
    let sandbox = Sandbox::new();
    serve_node(&sandbox, None);
    boot(&sandbox).finish().ok().says(&["downloaded Node 24.9.0", "booted on 24.9.0"]);
    sandbox.registry.stop();
    boot(&sandbox).finish().ok().says(&["booted on 24.9.0"]).omits("downloaded");
}

#[test]
fn a_download_with_a_wrong_checksum_is_not_used() {
    let sandbox = Sandbox::new();
    serve_node(&sandbox, Some(&"0".repeat(64)));
    boot(&sandbox).finish().exits(1).says(&["does not match its checksum"]).omits("booted");
}

#[test]
fn a_node_that_is_too_old_gets_told_what_is_needed() {
    let sandbox = Sandbox::new();
    let needed = "needs Node ^22.19 or >=24";
    boot(&sandbox).finish().exits(1).says(&[needed, "is Node 20.1.0", "DSHPIN_NODE", "NODEJS_ORG_MIRROR"]);
    serve_node(&sandbox, None);
    boot(&sandbox).env("DSHPIN_NODE", "old/node").finish().exits(1).says(&[needed, "DSHPIN_NODE (old/node)"]);
}
