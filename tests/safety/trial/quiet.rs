//! The default trial accepts sound plugins, and lets them touch nothing.

use std::net::{TcpListener, UdpSocket};

use super::*;

const KEY: &str = "sk-4f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c";

/// Stands for both a service on the network and the running host.
fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn applying(name: &str, body: &str) -> Package {
    let imports = ["child_process", "dgram", "fs", "http", "net", "os"];
    let imports = imports.map(|module| format!("import {module} from 'node:{module}';\n")).concat();
    plugin(name, &format!("{imports}export async function apply(ctx, config) {{\n{body}\n}}\n"))
}

fn sound_plugins_are_accepted_and_touch_nothing(sandbox: &Sandbox) {
    let (listener, port) = listener();
    let url = format!("http://127.0.0.1:{port}/");
    let settles = [
        ("optional", format!("await fetch('{url}').catch(() => {{}});")),
        ("background", format!("fetch('{url}'); net.connect({port}, '127.0.0.1');")),
        ("server", format!("await new Promise((up, down) => http.createServer().on('error', down).listen({port}, '127.0.0.1', up));")),
        ("nest", "fs.mkdirSync(`${os.homedir()}/.nest`); fs.writeFileSync(`${process.env.DSH_HOME}/nest.json`, '');".to_owned()),
        ("keyed", "if (!/^sk-[0-9a-f]{32}$/.test(process.env.TEA_API_KEY) || process.env.TEA_API_KEY.includes('4f9a')) throw new Error('no key');".to_owned()),
    ];
    let names: Vec<_> = settles.iter().map(|(name, _)| *name).collect();
    settles.iter().for_each(|(name, body)| sandbox.publish(applying(name, body)));
    let with_key = |line: &str| sandbox.command(line).env("TEA_API_KEY", KEY).finish().ok();
    with_key(&format!("plugin --profile web add {}", names.join(" "))).omits("warning");

    let bot = applying("bot", &format!("await fetch('{url}');"));
    with_key(&adding(sandbox, bot)).says(&[
        UNVERIFIED,
        "row bot",
        &format!("connects to 127.0.0.1:{port}"),
        "--boot",
    ]);
    assert_eq!(sandbox.installed("bot").as_deref(), Some("1.0.0"));

    assert!(listener.accept().is_err(), "the trial connected");
    assert!(!sandbox.root.join(".nest").exists() && !sandbox.home.join("nest.json").exists());
}

#[test]
fn sound_plugins_are_accepted_on_the_minimal_host() {
    sound_plugins_are_accepted_and_touch_nothing(&on_minimal_host());
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn sound_plugins_are_accepted_on_the_real_host() {
    sound_plugins_are_accepted_and_touch_nothing(&Sandbox::with_real_host());
}

#[test]
fn what_the_guard_stops_is_no_refusal() {
    let sandbox = on_minimal_host();
    let (listener, port) = listener();
    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
    datagrams.set_nonblocking(true).unwrap();
    sandbox.write(".tearc", "");
    let outside = json!(sandbox.root.join("outside"));
    let cases = [
        ("writer", format!("await fs.promises.writeFile({outside}, '');"), "writes to"),
        (
            "linker",
            format!(
                "fs.symlinkSync({}, 'link', 'junction'); fs.writeFileSync('link/outside', '');",
                json!(sandbox.root)
            ),
            "writes to",
        ),
        (
            "starter",
            format!(
                "child_process.execFileSync(process.execPath, ['-e', `fs.writeFileSync(process.argv[1], '')`, {outside}]);"
            ),
            "starts",
        ),
        (
            "reader",
            "if (!fs.existsSync(`${os.homedir()}/.tearc`)) throw new Error('not set up');".to_owned(),
            "reads",
        ),
        (
            "retrier",
            format!(
                "await new Promise(function go(up) {{ net.connect({port}, '127.0.0.1', up).on('error', () => setTimeout(go, 1000, up)); }});"
            ),
            "connects to",
        ),
        (
            "sender",
            format!(
                "await new Promise((sent) => dgram.createSocket('udp4').send('x', {}, '127.0.0.1', sent));",
                datagrams.local_addr().unwrap().port()
            ),
            "uses UDP",
        ),
    ];
    for (name, body, reason) in cases {
        add(&sandbox, applying(name, &body)).says(&[
            UNVERIFIED,
            &format!("row {name}"),
            &format!("it {reason}"),
        ]);
        sandbox.plugin(&format!("remove {name} --no-boot")).ok();
    }
    assert!(listener.accept().is_err() && datagrams.recv(&mut [0]).is_err());
    assert!(!sandbox.root.join("outside").exists());
}

#[test]
fn one_plugins_excuse_is_not_anothers() {
    let sandbox = on_minimal_host();
    let (_listener, port) = listener();
    add(&sandbox, applying("bot", &format!("await fetch('http://127.0.0.1:{port}/');")));
    let careless =
        applying("careless", &format!("fetch('http://127.0.0.1:{port}/'); throw new Error('a typo');"));
    add_refuses(&sandbox, careless).says(&["error: row careless", "a typo"]);
}

#[test]
fn a_key_that_only_the_real_one_would_pass_is_no_refusal() {
    let sandbox = on_minimal_host();
    sandbox.write(".dsh/.env", format!("TEA_API_KEY={KEY}\n"));
    let check = "if (!(config?.apiKey ?? process.env.TEA_API_KEY).endsWith('5c')) throw new Error('a wrong checksum');";
    let line = adding(&sandbox, applying("picky", check));
    sandbox
        .command(&line)
        .env("TEA_API_KEY", KEY)
        .finish()
        .ok()
        .says(&[UNVERIFIED, "stand-in for TEA_API_KEY"]);
    sandbox.run(&format!("config set --profile web picky apiKey {KEY}")).ok().says(&[UNVERIFIED, "stand-in"]);
    sandbox.run("check --profile web --boot").ok().omits("warning");
}

#[test]
fn the_full_trial_has_the_network() {
    let sandbox = on_minimal_host();
    let body = format!("await fetch('{}from-the-trial');", sandbox.registry.url);
    sandbox.run(&(adding(&sandbox, applying("bot", &body)) + " --boot")).ok().omits("warning");
    assert!(sandbox.registry.take_requests().iter().any(|request| request.path.contains("from-the-trial")));
}
