//! What only Windows does: it holds open files, reserves names, reads no `#!` line and kills no children.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::process::CommandExt;
use std::path::Path;

use crate::support::*;

/// Opens a file as many editors and scanners do, so that it cannot be renamed or deleted.
fn hold(file: &Path) -> File {
    const SHARE_READ_AND_WRITE: u32 = 3;
    File::options().read(true).share_mode(SHARE_READ_AND_WRITE).open(file).unwrap()
}

fn with_memo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    sandbox
}

#[test]
fn a_change_to_a_file_that_stays_held_is_undone() {
    for name in ["package.json", "dshpin.lock"] {
        let sandbox = with_memo();
        let held = hold(&sandbox.web(name));
        sandbox.refuses("plugin --profile web add memo").says(&[name, "stop what is using"]);
        sandbox.run("web --dump-config").ok().omits("memo");
        drop(held);
        sandbox.plugin("add memo").ok();
    }
}

#[test]
fn a_held_file_is_one_to_wait_for() {
    let sandbox = Sandbox::new();
    sandbox.write("held", "");
    let _held = hold(&sandbox.root.join("held"));
    assert!(base::platform::is_held(&std::fs::remove_file(sandbox.root.join("held")).unwrap_err()));
    assert!(!base::platform::is_held(&std::fs::remove_file(sandbox.root.join("none")).unwrap_err()));
}

#[test]
fn a_read_only_patch_is_named_and_left() {
    let sandbox = with_memo();
    sandbox.write(sandbox.web("cordis.patch.yml"), "[]\n");
    sandbox.program("attrib").arg("+r").arg(sandbox.web("cordis.patch.yml")).finish().ok();
    sandbox.refuses("config set --profile web tools retries 3").says(&["cordis.patch.yml", "read-only"]);
    sandbox.plugin("add memo").ok();
}

#[test]
fn a_name_that_no_folder_can_have_is_no_profile() {
    let sandbox = with_memo();
    for name in ["Node_Modules", "con", "NUL.txt", "com1", "a?b", "a*", "a|b", "web.", "node_modules."] {
        sandbox.refuses(&format!("profile init {name}")).says(&["cannot be a profile's name"]);
    }
    sandbox.run("profile init console").ok();
}

#[test]
fn a_real_path_has_no_prefix() {
    let sandbox = Sandbox::new();
    assert!(!base::files::real(&sandbox.root).unwrap().to_str().unwrap().starts_with(r"\\?\"));
    assert_eq!(base::platform::plain(r"\\?\UNC\server\share\a".into()), Path::new(r"\\server\share\a"));
}

#[test]
fn a_folder_may_be_spelled_in_each_of_windows_ways() {
    let sandbox = with_memo();
    Package::bundle("local", "1.0.0").write_to(&sandbox.root.join("dev/local"));
    let whole = sandbox.root.join("dev").join("local").to_str().unwrap().to_owned();
    for path in [&whole, &whole.replace('\\', "/"), &whole[2..], r".\dev\local\", r"~\dev\local"] {
        let mut add = sandbox.command("plugin --profile web add");
        add.arg(format!("file:{path}")).finish().ok().says(&["+ row local"]);
        sandbox.plugin("remove local").ok();
    }
}

#[test]
fn a_link_that_cannot_be_made_is_named() {
    let sandbox = Sandbox::new();
    let link = sandbox.root.join("missing").join("link");
    let error = base::platform::link_folder(&sandbox.root, &link).unwrap_err();
    assert!(error.to_string().contains(link.to_str().unwrap()), "{error}");
}

#[test]
fn a_command_runs_as_its_first_line_or_its_ending_says() {
    let sandbox = with_memo();
    let print =
        "console.log('ran', process.execArgv.join(), process.argv.slice(2).join('|')); process.exit(3)";
    let flagged = format!("#!/usr/bin/env -S node --no-warnings\r\n{print}");
    let batch = "@echo ran batch %1\r\n@exit /b 3\r\n";
    let commands = [
        ("plain", "plain.js", print, "ran  a|b c"),
        ("flagged", "flagged", &flagged, "ran --no-warnings a|b c"),
        ("other", "other.js", "#!/bin/mysh\n", "ran mysh"),
        ("batch", "BATCH.CMD", batch, "ran batch a"),
        ("工具", "工具.js", &flagged, "ran --no-warnings a|b c"),
        ("odd", "100% a&b.js", print, "ran  a|b c"),
        ("chinese-batch", "批.bat", batch, "ran batch a"),
    ];
    let mut package = Package::new("tools", "1.0.0");
    for (name, file, content, _) in commands {
        package = package.set(&format!("/bin/{name}"), file).file(file, content);
    }
    sandbox.publish(package);
    sandbox.plugin("add tools").ok();
    sandbox.write("mysh.cmd", "@echo ran mysh\r\n@exit /b 3\r\n");
    for (name, _, _, expected) in commands {
        let shim = sandbox.web("node_modules").join(".bin").join(format!("{name}.cmd"));
        let mut cmd = sandbox.program("cmd");
        cmd.raw_arg(format!(r#"/d /s /c ""{}" a "b c"""#, shim.display()))
            .finish()
            .exits(3)
            .says(&[expected]);
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_host_ends_when_dshpin_is_killed() {
    let sandbox = Sandbox::with_real_host();
    let mut running = sandbox.command("web --no-open --port 0").start();
    let url = running.wait_for_url();
    let mut connection = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    // A host that lives on answers half a request, once it has waited long enough for the rest.
    connection.write_all(b"GET / HTTP/1.1\r\n").unwrap();
    drop(running);
    let answer = connection.read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(answer, Ok(0) | Err(ErrorKind::ConnectionReset)), "the host lives on: {answer:?}");
}
