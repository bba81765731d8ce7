//! `publish`, against a registry that shows each request and gives any answer.

use serde_json::Value;

use super::packing::logging_scripts;
use super::*;

fn answer_uploads(registry: &Registry, status: u16, body: &'static str) {
    registry.intercept(move |request| (request.method == "PUT").then(|| Response::new(status, body)));
}

fn token_line(registry: &Registry, token: &str) -> String {
    format!("{}:_authToken={token}\n", registry.url.trim_start_matches("http:"))
}

/// The author of `package`, logged in to a registry that takes every upload.
fn author_of(package: &Package) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox, package);
    sandbox.write(".npmrc", token_line(&sandbox.registry, "hunter2"));
    answer_uploads(&sandbox.registry, 201, "{}");
    sandbox
}

fn uploads(registry: &Registry) -> Vec<Request> {
    registry.take_requests().into_iter().filter(|request| request.method == "PUT").collect()
}

#[track_caller]
fn upload(registry: &Registry) -> (Request, Value) {
    let [request] = <[_; 1]>::try_from(uploads(registry)).expect("one upload");
    let document = serde_json::from_slice(&request.body).unwrap();
    (request, document)
}

#[test]
fn the_upload_and_the_scripts_are_those_of_npm() {
    let package = logging_scripts(Package::bundle("@me/demo", "1.0.0+build"))
        .set("/directories/bin", "bin")
        .file("bin/run.js", "#!/usr/bin/env node")
        .file("binding.gyp", "{}")
        .file("README.md", "# 你好")
        .set("/description", "A demo")
        .set("/keywords", "dsh-plugin, demo")
        .set("/bundledDependencies", json!(["leaf"]))
        .dep("leaf", "^1.0.0");
    let sandbox = author_of(&package);
    let flags = "--access public --tag next --otp 123456";
    let mut npm = sandbox.program(tools::NPM);
    npm.args(["publish", "./demo", "--no-update-notifier"]).args(flags.split(' ')).finish().ok();
    let ((npms, expected), ran) = (upload(&sandbox.registry), sandbox.read("ran"));

    sandbox
        .run(&format!("publish demo {flags}"))
        .ok()
        .says(&["published @me/demo 1.0.0 as next"])
        .omits("hunter2");
    let (ours, document) = upload(&sandbox.registry);
    assert_eq!(sandbox.read("ran"), ran.repeat(2));
    assert_eq!(ours.path, npms.path);
    for header in ["authorization", "npm-otp", "content-type"] {
        assert_eq!(ours.headers[header], npms.headers[header]);
    }
    let of_version =
        "_id version bin scripts gypfile keywords bundleDependencies dependencies dsh readme readmeFilename";
    let fields =
        "_id name description access dist-tags _attachments/@me~1demo-1.0.0.tgz/content_type".split(' ');
    for field in
        fields.map(str::to_owned).chain(of_version.split(' ').map(|key| format!("versions/1.0.0/{key}")))
    {
        assert_eq!(
            document.pointer(&format!("/{field}")),
            Some(expected.pointer(&format!("/{field}")).expect(&field)),
            "{field}"
        );
    }
}

#[test]
fn the_command_line_outranks_publish_config_which_outranks_npmrc() {
    let (package, other) = (Package::bundle("@me/demo", "1.0.0"), Registry::start());
    answer_uploads(&other, 201, "{}");
    let sandbox = author_of(&package);
    sandbox.write(
        "demo/.npmrc",
        "tag=nightly\naccess=public\n".to_owned() + &token_line(&other, "${OTHER_TOKEN}"),
    );
    let publish = |flags: &str, registry: &Registry| {
        sandbox.command(&format!("publish demo {flags}")).env("OTHER_TOKEN", "second").finish().ok();
        let (request, document) = upload(registry);
        json!([request.headers["authorization"], document["dist-tags"], document["access"]])
    };
    assert_eq!(publish("", &sandbox.registry), json!(["Bearer hunter2", { "nightly": "1.0.0" }, "public"]));

    let config = json!({ "registry": other.url, "tag": "beta", "access": "restricted" });
    write(&sandbox, &package.set("/publishConfig", config));
    assert_eq!(publish("", &other), json!(["Bearer second", { "beta": "1.0.0" }, "restricted"]));

    let flags = format!("--registry {} --tag next --access public", sandbox.registry.url);
    assert_eq!(publish(&flags, &sandbox.registry), json!(["Bearer hunter2", { "next": "1.0.0" }, "public"]));
}

#[test]
fn a_member_of_a_workspace_goes_to_the_registry_that_the_workspace_names() {
    let (sandbox, private) = (author_of(&tutorial()), Registry::start());
    answer_uploads(&private, 201, "{}");
    sandbox.write("repo/package.json", r#"{"workspaces": ["packages/*"]}"#);
    sandbox.write("repo/.npmrc", format!("@me:registry={}\n", private.url));
    let dir = sandbox.root.join("repo/packages/demo");
    Package::bundle("@me/demo", "1.0.0").write_to(&dir);
    assert_eq!(
        sandbox.command("publish --json").current_dir(dir).finish().ok().json()["registry"],
        private.url
    );
    assert!(!upload(&private).0.headers.contains_key("authorization"));
}

#[test]
fn what_must_not_be_published_is_never_sent() {
    let sandbox = author_of(&tutorial());
    sandbox.publish(tutorial());
    let version = |version: &str| tutorial().set("/version", version);
    for (package, flags, words) in [
        (tutorial(), "", "hello 1.0.0 is already published"),
        (tutorial(), "--dry-run", "hello 1.0.0 is already published"),
        (version("2.0.0").set("/private", true), "", "hello is private"),
        (version("2.0.0-rc.1"), "", "--tag next"),
        (version("0.9.0"), "", "older than 1.0.0"),
        (version("2.0.0"), "--tag 2.x", "cannot be a tag"),
        (version("2.0.0"), "--tag a/b", "cannot be a tag"),
        (version("2.0.0"), "--access restricted", "has no scope"),
        (version("2.0.0").set("/files", json!([])), "", "cordis.patch.yml"),
        (version("2.0.0").set("/scripts/prepublishOnly", "exit 1"), "", "prepublishOnly"),
    ] {
        write(&sandbox, &package);
        sandbox.refuses(&format!("publish hello {flags}")).says(&[words]);
    }
    assert!(uploads(&sandbox.registry).is_empty());
}

#[test]
fn a_dry_run_sends_nothing_and_says_what_would_stop_the_upload() {
    let sandbox = author_of(&Package::bundle("demo", "1.0.0"));
    sandbox.run("publish demo --dry-run").ok().says(&["would publish demo 1.0.0 as latest"]).omits("warning");
    sandbox.write(".npmrc", "");
    sandbox.run("publish demo --dry-run").ok().says(&["no credential is set", "npm login"]);
    assert!(uploads(&sandbox.registry).is_empty());
}

#[test]
fn each_refusal_says_what_to_do() {
    let sandbox = author_of(&tutorial());
    for (status, body, words) in [
        (401, "", "is wrong or has expired"),
        (403, r#"{"error": "not your package"}"#, "(not your package)"),
        (403, r#"{"error": "cannot publish over the previously published versions"}"#, "raise `version`"),
        (402, "", "--access public"),
        (404, "<html>", "own this name or scope"),
        (409, "", "raise `version`"),
        (413, "", "smaller"),
    ] {
        answer_uploads(&sandbox.registry, status, body);
        sandbox.refuses("publish hello").says(&[words]).omits("hunter2");
    }
    sandbox.registry.stop();
    sandbox
        .command("publish hello")
        .env("npm_config_fetch_retries", "0")
        .finish()
        .exits(1)
        .says(&["cannot upload"]);
}

#[test]
fn a_one_time_password_is_asked_for_and_sent() {
    let sandbox = author_of(&tutorial());
    sandbox.registry.intercept(|request| {
        (request.method == "PUT").then(|| match request.headers.get("npm-otp").map(String::as_str) {
            Some("123456") => Response::new(200, "{}"),
            _ => Response::new(401, "{}").header("www-authenticate", "OTP"),
        })
    });
    sandbox.refuses("publish hello").says(&["asks for a one-time password", "--otp CODE"]);
    sandbox.refuses("publish hello --otp 000000").says(&["did not accept"]);
    sandbox.run("publish hello --otp 123456").ok();
    sandbox.command("publish hello").env("NPM_CONFIG_OTP", "123456").finish().ok();
}

#[test]
fn a_script_that_fails_after_the_upload_says_that_the_version_is_out() {
    let sandbox = author_of(&tutorial().set("/scripts/postpublish", "exit 1"));
    sandbox.refuses("publish hello").says(&["hello 1.0.0 is published", "postpublish"]);
}
