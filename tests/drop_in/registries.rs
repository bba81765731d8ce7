//! Registries as companies run them.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::support::*;

/// A sandbox that has its host, and another registry with `lib` and `@acme/lib`.
fn company() -> (Sandbox, Registry) {
    let (sandbox, registry) = (Sandbox::new(), Registry::start());
    sandbox.plugin("install").ok();
    ["lib", "@acme/lib"].iter().for_each(|name| registry.publish(&Package::new(name, "1.0.0")));
    sandbox.registry.take_requests();
    sandbox.write("global.npmrc", format!("registry={}", sandbox.registry.url));
    (sandbox, registry)
}

/// With no registry in the environment, so that the files decide.
fn add(sandbox: &Sandbox, spec: &str) -> std::process::Command {
    let mut command = sandbox.command(&format!("plugin --profile web add {spec} --dry-run"));
    command.env_remove("npm_config_registry").env_remove("pnpm_config_registry");
    command
}

fn place(registry: &Registry) -> &str {
    registry.url.trim_start_matches("http:")
}

/// The different Authorization headers since the last call, of at least one request.
fn credentials(registry: &Registry) -> Vec<String> {
    let requests = registry.take_requests().into_iter();
    let mut sent: Vec<_> =
        requests.map(|mut r| r.headers.remove("authorization").unwrap_or_default()).collect();
    sent.dedup();
    sent
}

#[test]
fn each_place_for_settings_beats_those_before_it() {
    let (sandbox, _) = company();
    let serving = |version: usize| {
        let registry = Registry::start();
        registry.publish(&Package::new("lib", &format!("{version}.0.0")));
        registry.url
    };
    let files = [
        ("global.npmrc", "registry=URL"),
        (".npmrc", "\u{feff}; mine\r\nregistry = \"URL\"\r\n"),
        ("xdg/pnpm/auth.ini", "registry=URL # by pnpm config set"),
        (".dsh/profiles/web/.npmrc", "registry=URL"),
        (".dsh/profiles/web/pnpm-workspace.yaml", "registries:\n  default: URL\n"),
    ];
    for (version, (file, text)) in files.into_iter().enumerate() {
        sandbox.write(file, text.replace("URL", serving(version).trim_end_matches('/')));
        let output = add(&sandbox, "lib").env("XDG_CONFIG_HOME", sandbox.root.join("xdg")).finish();
        output.ok().says(&[&format!("+ lib {version}.0.0")]);
    }
    add(&sandbox, "lib").env("NPM_CONFIG_REGISTRY", serving(7)).finish().ok().says(&["+ lib 7.0.0"]);
    sandbox.plugin(&format!("add lib --registry {}", serving(8))).ok().says(&["+ lib 8.0.0"]);
}

#[test]
fn the_users_prefix_says_where_the_global_file_is() {
    let (sandbox, registry) = company();
    sandbox.write(".npmrc", "prefix=~/tools\n");
    sandbox.write("tools/etc/npmrc", format!("@acme:registry={}", registry.url));
    let mut command = sandbox.command("plugin --profile web add @acme/lib");
    command.env_remove("npm_config_globalconfig").finish().ok();
}

#[test]
fn every_kind_of_credential_goes_to_its_scope_alone() {
    let (sandbox, registry) = company();
    sandbox.publish(Package::new("top", "1.0.0").dep("@acme/lib", "1"));
    for (lines, header) in [
        ("HERE:_authToken=${TOKEN}", r"Bearer s3\cret"),
        (r"HERE:_authToken=a\;b\${TOKEN}${UNSET?} ; comment", "Bearer a;b${TOKEN}"),
        ("HERE:_authToken=t\nHERE@acme/:always-auth=true", "Bearer t"),
        ("HERE:_auth=YWRhOnB3", "Basic YWRhOnB3"),
        ("HERE:username=ada\nHERE:_password=\"cHc=\"", "Basic YWRhOnB3"),
        ("@acme:registry=http://ada:pw@BARE", "Basic YWRhOnB3"),
        ("HEREother/:_authToken=t\n_authToken=u", ""),
    ] {
        let lines = lines.replace("HERE", place(&registry)).replace("BARE", &place(&registry)[2..]);
        sandbox.write(".npmrc", format!("@acme:registry={}\n{lines}\n", registry.url));
        sandbox.command("plugin --profile web add top").env("TOKEN", r"s3\cret").finish().ok();
        assert_eq!(credentials(&registry), [header], "{lines}");
        assert_eq!(credentials(&sandbox.registry), [""]);
        assert!(!sandbox.read(sandbox.web("dshpin.lock")).contains("127.0.0.1"));
        sandbox.plugin("remove top").ok();
    }
}

#[test]
fn a_credential_with_no_place_belongs_to_the_registry_beside_it() {
    let (sandbox, registry) = company();
    sandbox.write(".npmrc", format!("registry={}\n_auth=YWRhOnB3\n", registry.url));
    add(&sandbox, "lib").finish().ok();
    assert_eq!(credentials(&registry), ["Basic YWRhOnB3"]);
    sandbox.plugin("add lib").exits(1);
    assert_eq!(credentials(&sandbox.registry), [""]);
}

#[test]
fn a_credential_does_not_follow_a_redirect() {
    let (sandbox, files) = company();
    let (front, target) = (Registry::start(), files.url.clone());
    front.intercept(move |r| {
        Some(Response::new(302, "").header("location", &format!("{target}{}", &r.path[1..])))
    });
    sandbox.write(".npmrc", format!("registry={}\n{}:_authToken=s3cret\n", front.url, place(&front)));
    add(&sandbox, "lib").finish().ok();
    assert_eq!(credentials(&front), ["Bearer s3cret"]);
    assert_eq!(credentials(&files), [""]);
}

#[test]
fn a_refusal_says_what_to_do_and_shows_no_credential() {
    let (sandbox, registry) = company();
    registry.intercept(|_| Some(Response::new(401, "")));
    for (token, advice) in
        [("", "_authToken=TOKEN"), ("s3cret", "has expired"), ("${UNSET}", "set the variable")]
    {
        sandbox
            .write(".npmrc", format!("registry={}\n{}:_authToken={token}\n", registry.url, place(&registry)));
        add(&sandbox, "lib").finish().exits(1).says(&["401", advice]).omits("s3cret");
    }
}

#[test]
fn too_many_requests_waits_as_long_as_it_is_told() {
    let (sandbox, registry) = company();
    let asked = AtomicBool::new(false);
    registry.intercept(move |_| {
        (!asked.swap(true, SeqCst)).then(|| Response::new(429, "").header("retry-after", "1"))
    });
    let started = Instant::now();
    sandbox.plugin(&format!("add lib --registry {}", registry.url)).ok();
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_proxy_is_used_but_for_the_exceptions() {
    let (sandbox, registry) = company();
    let (proxy, behind) = (Registry::start(), registry.clone());
    proxy.intercept(move |r| {
        Some(behind.answer(&Request { path: r.path.replace(&behind.url, "/"), ..r.clone() }))
    });
    let with_password = proxy.url.replace("//", "//ada:pw@");
    for (lines, variable, is_proxied) in [
        (format!("proxy={with_password}"), None, true),
        (format!("https-proxy={with_password}"), None, true),
        (String::new(), Some(&with_password), true),
        (format!("proxy={}\nnoproxy[]=example.com\nnoproxy[]=127.0.0.1", proxy.url), None, false),
        ("noproxy=example.com,127.0.0.1".to_owned(), Some(&with_password), false),
    ] {
        sandbox.write(".npmrc", format!("registry={}\n{lines}\n", registry.url));
        add(&sandbox, "lib").envs(variable.map(|url| ("HTTP_PROXY", url))).finish().ok();
        let through = proxy.take_requests();
        assert_eq!(
            (!through.is_empty(), registry.take_requests().is_empty()),
            (is_proxied, is_proxied),
            "{lines}"
        );
        assert!(through.iter().all(|request| request.headers["proxy-authorization"] == "Basic YWRhOnB3"));
    }
}
