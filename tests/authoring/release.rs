//! The whole way from `new` to a tool's answer in the real host, through a real Verdaccio.

use super::*;

const START: &str = "const [verdaccio, config] = process.argv.slice(1)
const server = await require(verdaccio).runServer(config)
server.listen(0, '127.0.0.1', async () => {
  const url = `http://127.0.0.1:${server.address().port}/`
  const body = JSON.stringify({ name: 'author', password: 'for this test' })
  const headers = { 'content-type': 'application/json' }
  const answer = await fetch(url + '-/user/org.couchdb.user:author', { method: 'PUT', headers, body })
  console.log('ready', url, (await answer.json()).token)
})";

/// Only a user who is logged in may read or publish.
struct Verdaccio {
    url: String,
    _server: Running,
}

impl Verdaccio {
    /// Logs the sandbox in, and makes this the registry of the scope `@me`.
    fn start(sandbox: &Sandbox) -> Self {
        let config = json!({
            "storage": "storage",
            "auth": { "htpasswd": { "file": "htpasswd" } },
            "packages": { "**": { "access": "$authenticated", "publish": "$authenticated" } },
            "web": { "enable": false },
            "log": { "type": "stdout", "level": "error" },
        });
        sandbox.write("verdaccio/config.yaml", config.to_string());
        let mut node = sandbox.program("node");
        node.args(["-e", &format!("(async () => {{ {START} }})()")]);
        node.arg(tools::from_npm("verdaccio@6.10.4").join("verdaccio"))
            .arg(sandbox.root.join("verdaccio/config.yaml"));
        let mut server = node.start();
        let line = server.wait_for("ready http");
        let [_, url, token] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
        let place = url.trim_start_matches("http:");
        sandbox.write(
            ".npmrc",
            format!("@me:registry={url}\n{place}:_authToken={token}\nupdate-notifier=false\n"),
        );
        Self { url: url.to_owned(), _server: server }
    }
}

fn npm_install(sandbox: &Sandbox, dir: &str, arguments: &[&str]) {
    let mut npm = sandbox.program(tools::NPM);
    npm.args(["install", "--no-audit", "--no-fund"])
        .args(arguments)
        .current_dir(sandbox.root.join(dir))
        .finish()
        .ok();
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn javascript_and_typescript_go_from_new_to_the_real_host() {
    let sandbox = Sandbox::with_real_host();
    let verdaccio = Verdaccio::start(&sandbox);
    for (name, flags, source) in [("js", "", "index.js"), ("ts", "--typescript", "src/index.ts")] {
        let call = format!(r#"--call {name} {{"name":"Ada"}}"#);
        sandbox.run(&format!("new {name} --name @me/{name} {flags}")).ok();
        assert_eq!(sandbox.run(&format!("try ./{name} {call}")).ok().stdout, "Hello, Ada!\n");
        if name == "ts" {
            npm_install(&sandbox, name, &[]);
        }
        let source = format!("{name}/{source}");
        sandbox.write(&source, sandbox.read(&source).replace("Hello", "Welcome"));

        sandbox
            .run(&format!("publish {name} --strict"))
            .ok()
            .says(&[&format!("as latest to {}", verdaccio.url)]);
        let found = sandbox.run(&format!("search greets --registry {}", verdaccio.url));
        found.ok().says(&[&format!("@me/{name} 0.1.0\n")]);
        sandbox.plugin(&format!("add @me/{name}")).ok().says(&[&format!("+ row {name}")]);
        assert_eq!(sandbox.run(&format!("try --profile web {call}")).ok().stdout, "Welcome, Ada!\n");
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn npm_and_the_official_dsh_install_the_tutorial_bundle_that_dshpin_published() {
    let sandbox = Sandbox::with_real_host();
    let _verdaccio = Verdaccio::start(&sandbox);
    let source = tool("hello", "'Hello!'").replace("  }))\n", "  }))\n  console.error('registered hello')\n");
    let package = Package::bundle("@me/hello", "1.0.0").file("index.js", source).file("说明/用法.md", "你好");
    write(&sandbox, &package);
    sandbox.run("publish hello").ok().says(&["warning"]);

    sandbox.write("project/package.json", "{}");
    npm_install(&sandbox, "project", &["@me/hello"]);
    let installed = Sandbox::files_in(&sandbox.root.join("project/node_modules/@me/hello"));
    assert!(installed == Sandbox::files_in(&sandbox.root.join("hello")));

    let official = |line: &str| {
        let mut command = tools::official_dsh(&sandbox, line);
        command.env("DSH_HOME", sandbox.root.join("official"));
        command
    };
    official("plugin --profile web add @me/hello").finish().ok();
    let mut web = official("web --no-open --port 0").start();
    web.wait_for("registered hello");
    assert!(http_get(&web.wait_for_url()).contains("<html"));

    sandbox.plugin("add @me/hello").ok();
    assert_eq!(sandbox.run("try --profile web --call hello {}").ok().stdout, "Hello!\n");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn verdaccio_refuses_a_stranger_and_a_second_upload() {
    let sandbox = Sandbox::new();
    let verdaccio = Verdaccio::start(&sandbox);
    write(&sandbox, &tutorial());
    let publish = format!("publish hello --registry {}", verdaccio.url);
    sandbox.run(&publish).ok();
    sandbox.refuses(&publish).says(&["already published"]);
    sandbox.write(".npmrc", "");
    sandbox.refuses(&publish).says(&["401", "npm login"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_guide_works_as_written() {
    let sandbox = Sandbox::with_real_host();
    let verdaccio = Verdaccio::start(&sandbox);
    Guide::read("docs/writing-a-bundle.md")
        .replace("https://registry.example.com/", &verdaccio.url)
        .run(&sandbox);
}

#[test]
#[ignore = "needs Node 24, the real host and Chromium"]
fn a_new_browser_half_passes_its_own_test_and_shows_in_the_page() {
    let sandbox = Sandbox::with_real_host();
    let _verdaccio = Verdaccio::start(&sandbox);
    sandbox.run("new badge --name @me/badge --client").ok();
    let dshpin = PathBuf::from(env!("CARGO_BIN_EXE_dshpin")).with_file_name("");
    let path = std::env::var_os("PATH").unwrap();
    let mut npm = sandbox.program(tools::NPM);
    npm.env("PATH", std::env::join_paths([dshpin].into_iter().chain(std::env::split_paths(&path))).unwrap());
    npm.arg("test").current_dir(sandbox.root.join("badge")).finish().ok().says(&["Hello, Ada!", "pass 1"]);

    sandbox.run("publish badge --strict").ok();
    sandbox.plugin("add @me/badge").ok().says(&["runs in the web page, registers the tool badge"]);
    assert_eq!(browser::look(&sandbox, Some("#badge-badge")), "Hello from @me/badge");
}
