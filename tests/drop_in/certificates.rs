//! Registries behind TLS, with certificates made by `openssl`.

use crate::support::*;

/// Passes connections on to a registry. With a third argument, only those of a client that `ca` signed.
const FRONT: &str = "
    const [port, name, checks] = process.argv.slice(1);
    const [key, cert, ca] = [`${name}.key`, `${name}.pem`, 'ca.pem'].map((file) => require('fs').readFileSync(file));
    const pipe = (outer) => outer.on('error', () => {}).pipe(require('net').connect(port, '127.0.0.1')).pipe(outer);
    const server = require('tls').createServer({ key, cert, ca, requestCert: !!checks }, pipe);
    server.listen(0, '127.0.0.1', () => console.log(`https://127.0.0.1:${server.address().port}/`));";

/// A proxy that tunnels to this machine, and says for whom.
const TUNNEL: &str = "
    const server = require('http').createServer().on('connect', ({ url, headers }, outer) => {
      console.log('tunnel', headers['proxy-authorization'], headers.authorization);
      outer.on('error', () => {}).write('HTTP/1.1 200 OK\\r\\n\\r\\n');
      outer.pipe(require('net').connect(url.split(':')[1], '127.0.0.1')).pipe(outer);
    });
    server.listen(0, '127.0.0.1', () => console.log(`http://ada:pw@127.0.0.1:${server.address().port}`));";

/// `ca` and `alone` are signed by themselves, and `signed` by `ca`.
fn with_certificates() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("lib", "1.0.0"));
    sandbox.plugin("install").ok();
    let by_ca = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    for (name, more) in [("ca", ""), ("alone", ""), ("signed", by_ca)] {
        let kind = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1";
        let line = format!("req -x509 {kind} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}");
        sandbox.program("openssl").args(line.split_whitespace()).finish().ok();
    }
    sandbox
}

/// Tries each .npmrc, where `HERE` is the front's place, and expects it to work or not.
fn check(sandbox: &Sandbox, front: &[&str], cases: &[(&str, bool)]) {
    let port = sandbox.registry.url.rsplit(':').next().unwrap().trim_end_matches('/');
    let mut front = sandbox.program("node").args(["-e", FRONT, port]).args(front).start();
    let url = front.wait_for("https://");
    for (lines, works) in cases {
        let lines = lines.replace("HERE", url.trim().trim_start_matches("https:"));
        sandbox.write(".npmrc", format!("fetch-retries=0\n{lines}\n"));
        let output = sandbox.plugin(&format!("add lib --dry-run --registry {url}"));
        assert_eq!(output.code == Some(0), *works, "{lines}: {}", output.stderr);
        output.says(&[if *works { "+ lib" } else { "hint: " }]);
    }
}

#[test]
fn cafile_names_the_companys_authority() {
    let sandbox = with_certificates();
    let inline = format!("ca={}", json!(sandbox.read("ca.pem")));
    let cases = [
        ("", false),
        ("cafile=~/ca.pem", true),
        (&inline, true),
        ("HERE:cafile=ca.pem", true),
        ("//example.com/:cafile=ca.pem", false),
        ("cafile=alone.pem", false),
        ("cafile=missing.pem", false),
        ("strict-ssl=false", true),
    ];
    check(&sandbox, &["signed"], &cases);
}

#[test]
fn cafile_may_be_the_servers_own_certificate() {
    check(&with_certificates(), &["alone"], &[("cafile=alone.pem", true), ("cafile=ca.pem", false)]);
}

#[test]
fn a_client_certificate_goes_to_its_registry_alone() {
    let for_place = |place| format!("cafile=ca.pem\n{place}:certfile=signed.pem\n{place}:keyfile=signed.key");
    let cases = [(&*for_place("HERE"), true), (&for_place("//example.com/"), false)];
    check(&with_certificates(), &["signed", "checks"], &cases);
}

#[test]
fn https_goes_through_a_proxy_that_sees_no_token() {
    let sandbox = with_certificates();
    let mut proxy = sandbox.program("node").args(["-e", TUNNEL]).start();
    let url = proxy.wait_for("http://");
    let through = format!("https-proxy={}\nreplace-registry-host=always\nHERE:_authToken=secret", url.trim());
    check(&sandbox, &["signed"], &[(&format!("{through}\ncafile=ca.pem"), true), (&through, false)]);
    assert_eq!(proxy.wait_for("tunnel").trim(), "tunnel Basic YWRhOnB3 undefined");
}
