//! What npm installs, however odd the registry's document, the package.json or the .npmrc.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::Value;

use crate::support::*;

fn with_greeter() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    sandbox.publish(Package::bundle("greeter", "2.0.0-rc.1").tagged("next"));
    sandbox
}

/// Adds greeter to a new profile, and expects it there as a bundle.
#[track_caller]
fn installs(sandbox: &Sandbox, number: usize, spec: &str) {
    sandbox
        .run(&format!("plugin --profile p{number} add {spec}"))
        .ok()
        .says(&["+ greeter 1.0.0", "row greeter"]);
}

/// `text` with `inserted` as its first fields.
fn starting_with(inserted: &[u8], text: &str) -> Vec<u8> {
    [b"{", inserted, b",", &text.as_bytes()[1..]].concat()
}

const ODD_FIELDS: [&[u8]; 4] = [
    br#""description": "cut \ud83d", "author": "\udc00 \ud83d\ude00 \\ud83d""#,
    b"\"description\": \"\xd6\xd0\xff\"",
    br#""dependencies": {}, "dependencies": [], "name": "other", "time": 1"#,
    br#""engines": ["node >= 0.4"], "os": null, "deprecated": false"#,
];

#[test]
fn tags_times_and_digests_may_be_missing_or_of_any_type() {
    let sandbox = with_greeter();
    let odd = [
        ("/dist-tags", json!({})),
        ("/dist-tags", Value::Null),
        ("/dist-tags/latest", json!("0.5.0")),
        ("/dist-tags/latest", json!("1.5.0")),
        ("/time", Value::Null),
        ("/time", json!([])),
        ("/versions/1.0.0/dist/integrity", json!("sha512-")),
        ("/versions/1.0.0/dist", json!({ "integrity": false, "shasum": "" })),
        ("/versions/1.0.0/dist", Value::Null),
    ];
    for (number, (path, mut value)) in odd.into_iter().enumerate() {
        let mut swap = |document: &mut Value| std::mem::swap(document.pointer_mut(path).unwrap(), &mut value);
        sandbox.registry.edit("greeter", &mut swap);
        installs(&sandbox, number, "greeter");
        sandbox.registry.edit("greeter", swap);
    }
    sandbox.registry.edit("greeter", |document| document["dist-tags"]["next"] = "3.0.0".into());
    sandbox.refuses("plugin --profile web add greeter@next").says(&["no tag `next`"]);
}

#[test]
fn a_version_may_be_spelt_loosely() {
    for (loose, strict) in
        [("1.0.0beta", "1.0.0-beta"), ("v1.0.0", "1.0.0"), ("=1.0.0", "1.0.0"), ("1.02.0", "1.2.0")]
    {
        let sandbox = Sandbox::new();
        sandbox.publish(Package::bundle("old", loose));
        sandbox.plugin("add old").ok().says(&[&format!("+ old {strict}")]);
        sandbox.run("lock --check").ok();
        // The lockfile alone leads to the tarball, whose address has the loose spelling.
        for folder in [sandbox.web("node_modules"), sandbox.store.clone()] {
            std::fs::remove_dir_all(folder).unwrap();
        }
        sandbox.plugin("install --frozen-lockfile").ok();
        assert_eq!(sandbox.installed("old").unwrap(), loose);
        sandbox.plugin("remove old").ok().omits("kept");
    }
}

#[test]
fn what_javascript_parses_is_json_in_a_document_and_in_a_package() {
    let sandbox = Sandbox::new();
    for (number, fields) in ODD_FIELDS.into_iter().enumerate() {
        let package = Package::bundle("greeter", "1.0.0");
        let manifest = starting_with(fields, &package.manifest.to_string());
        let package = package.file("package.json", manifest);
        sandbox.publish(package.clone());
        let registry = sandbox.registry.clone();
        sandbox.registry.intercept(move |request| {
            if request.path != "/greeter" {
                return None;
            }
            let mut version = Value::Null;
            registry.edit("greeter", |document| version = document["versions"]["1.0.0"].clone());
            let version = starting_with(fields, &version.to_string());
            let document = [b"{", fields, br#", "time": {}, "versions": {"1.0.0": "#, &version, b"}}"];
            Some(Response::new(200, document.concat()))
        });
        installs(&sandbox, 2 * number, "greeter");
        sandbox.write(format!("{number}.tgz"), package.tarball());
        installs(&sandbox, 2 * number + 1, &format!("./{number}.tgz"));
    }
}

#[test]
fn an_answer_that_is_cut_short_without_a_length_is_asked_for_again() {
    for path in ["/greeter", "/greeter/-/greeter-1.0.0.tgz"] {
        let sandbox = with_greeter();
        let (registry, tries) = (sandbox.registry.clone(), AtomicUsize::new(0));
        sandbox.registry.intercept(move |request| {
            let is_first = request.path == path && tries.fetch_add(1, SeqCst) == 0;
            is_first.then(|| {
                Response::new(200, &registry.answer(request).body[..50]).header("connection", "close")
            })
        });
        installs(&sandbox, 0, "greeter");
    }
}

#[test]
fn what_is_wrong_in_npmrc_matters_only_where_it_is_used() {
    let sandbox = with_greeter();
    let private = Registry::start();
    private.publish(&Package::new("@acme/lib", "1.0.0"));
    let scopes = format!("@acme:registry={}\r@other:registry=${{UNSET}}\n", private.url);
    sandbox.write(".npmrc", [b"# \xd6\xd0\xce\xc4\n", scopes.as_bytes()].concat());
    std::fs::create_dir(sandbox.root.join("global.npmrc")).unwrap();
    installs(&sandbox, 0, "greeter @acme/lib");
    sandbox.registry.take_requests();
    sandbox.refuses("plugin --profile p0 add @other/lib").says(&["${UNSET}", "@other:registry"]);
    assert!(sandbox.registry.take_requests().is_empty());
}

#[test]
fn a_build_gets_the_settings_of_npmrc_and_none_of_its_credentials() {
    let sandbox = Sandbox::new();
    let script = r#"node -e "fs.writeFileSync('seen', JSON.stringify(process.env))""#;
    sandbox.publish(Package::new("native", "1.0.0").set("/scripts/install", script));
    sandbox.write(
        ".npmrc",
        "nodedir=/opt/node\nsharp-binary-host=mine\n//example.com/:_authToken=hunter2\n_auth=hunter2\n",
    );
    sandbox.plugin("add native --allow-build native").ok();
    let seen = sandbox.read_json(sandbox.web("node_modules/native/seen"));
    assert_eq!([&seen["npm_config_nodedir"], &seen["npm_config_sharp_binary_host"]], ["/opt/node", "mine"]);
    assert!(!seen.to_string().contains("hunter2"));
}

#[test]
fn a_proxy_may_speak_socks() {
    let sandbox = with_greeter();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.write(".npmrc", format!("proxy=socks5://{}\n", proxy.local_addr().unwrap()));
    let registry = sandbox.registry.url.trim_start_matches("http://").trim_end_matches('/').to_owned();
    static TUNNELS: AtomicUsize = AtomicUsize::new(0);
    std::thread::spawn(move || {
        for mut client in proxy.incoming().flatten() {
            // The greeting, then the request for an IPv4 address; each is answered with a yes.
            for (length, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
                client.read_exact(&mut vec![0; length]).unwrap();
                client.write_all(answer).unwrap();
            }
            TUNNELS.fetch_add(1, SeqCst);
            let server = TcpStream::connect(&registry).unwrap();
            for (mut from, mut to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    installs(&sandbox, 0, "greeter");
    assert!(TUNNELS.load(SeqCst) > 0);
}
