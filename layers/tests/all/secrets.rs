use std::path::Path;

use dshpin_layers::secrets::{self, Masker, Secret};

use crate::{read, tree, value};

const KEY: &str = "sk-hunter2hunter2hunter2hunter2";

fn lines_with_secrets(name: &str, content: &str) -> Vec<usize> {
    let found = secrets::in_file(Path::new(name), content.as_bytes());
    assert!(!format!("{found:?}").contains("hunter2"));
    found.iter().filter_map(|problem| problem.line).collect()
}

#[test]
fn secrets_are_masked_wherever_they_are_written() {
    for text in [
        "apiKey: hunter2",
        "{tavilyKey: tv-hunter2hunter2, auth: hunter2hunter2, webhookUrl: https://example.com/hunter2hunter2}",
        "headers: {Authorization: Bearer hunter2}",
        "headers: {X-API-Key: hunter2}",
        "env: {GITHUB_TOKEN: hunter2, OPENAI_KEY: hunter2, PGPASSWORD: hunter2, DB_PASS: hunter2}",
        "env: [{name: API_KEY, value: hunter2}, TOKEN=hunter2]",
        "apiKeys: {one: hunter2, more: [hunter2]}",
        "url: https://me:hunter2@example.com/x",
        "url: git+https://hunter2@example.com/x.git",
        "url: postgres://me:hunter2@example.com/db",
        "url: https://example.com/?a=1&key=hunter2#top",
        "args: [--token=hunter2, --api-key, hunter2, -H, 'Authorization: Bearer hunter2']",
        "command: serve --password hunter2 --port 1",
        r#"body: '{"user": "me", "apiKey": "hunter2"}'"#,
        r#"pem: "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----""#,
        "model: sk-hunter2-0123456789abcdefghijklmnop",
        "token: !!js process.env.TOKEN ?? 'hunter2'",
        "token: !!js '`Bearer ${process.env.T || \"hunter2\"}`'",
        "token: !!js String('hunter2')",
        "headers: !!js \"({ Authorization: 'Bearer ' + 'hunter2', 'X-Api-Key': 'hunter2' })\"",
        "x: !!js process.env.API_KEY || 'hunter2'",
        "{apiKey:hunter2}",
        "{a: 1, model:sk-hunter2hunter2hunter2}",
        "config: apiKey:hunter2hunter2",
        "body: '{apiKey:sk-hunter2hunter2hunter2}'",
        "list: 'a,sk-hunter2hunter2hunter2,b'",
        "credentials: {region: eu, secretKey: hunter2, github: hunter2}",
        "{smtpPass: hunter2, jwt: hunter2, 接口秘钥: hunter2, AZURE_PRIMARY_KEY: hunter2hunter2}",
        "x: !!js \"'https://me:hunter2@example.com'\"",
    ] {
        let masked = serde_json::to_string(&secrets::mask(&value(text))).unwrap();
        assert!(!masked.contains("hunter2") && masked.contains("***"), "{masked}");
    }
    assert_eq!(secrets::mask(&value("password: 1234")), value("password: '***'"));
}

#[test]
fn look_alikes_are_left_alone() {
    for text in [
        "{maxTokens: 64, maxToken: 1, tokenLimit: 9, apiKeyEnv: API_KEY, key: name, publicKey: abc, eosToken: end}",
        "{token: '', password: null, secret: false, credentials: include, apiKey: '${API_KEY}'}",
        "credentials: {path: /etc/x, type: file}",
        "credentials: {region: us-east-1, profile: dev, endpoint: 'https://example.com', timeoutSeconds: 3000}",
        "cookie: {sameSite: lax, maxAge: 86400, domain: example.com, priority: 1}",
        "{secondPass: strict, firstPass: 2, multi_pass: gpt-4o, env: {SECOND_PASS: '1', CACHE_KEY: v2}}",
        "{args: [--second-pass, strict, --first-pass=1], run: x --second-pass 2}",
        "x: !!js \"({secondPass: 'strict'})\"",
        "{apiKey: YOUR_API_KEY, token: <token>, secret: sk-xxxxxxxx, password: '***'}",
        "{scopes: ['token:read'], 'http://example.com': 1}",
        "isolate: {credentials: realm}",
        "{cacheKey: build-cache-v2-linux, auth: oauth2, publicKey: abcdef0123456789, webhook: https://example.com/in}",
        "{name: '@scope/dsh-token', inject: [credentials, token]}",
        "url: git+ssh://git@example.com/x.git",
        "args: [--max-tokens, '9', --token-file, x, --no-token, y]",
        "prompt: 'Password: never ask for one. Send a Bearer token.'",
        "token: !!js process.env.TOKEN",
        "token: !!js process.env['TOKEN'] ?? ''",
        "token: !!js \"'Bearer ' + read('token.txt', 'utf8')\"",
        "token: !!js '`Bearer ${process.env.TOKEN}`'",
        "token: !!js \"mode === 'test' ? process.env.A : process.env.B\"",
        "headers: !!js \"(process.env.API_KEY ? { Authorization: 'Bearer ' + process.env.API_KEY, Accept: 'json' } : {})\"",
        "mode: !!js \"process.env.API_KEY ? 'online' : 'offline'\"",
    ] {
        assert_eq!(secrets::mask(&value(text)), value(text), "{text}");
    }
}

#[test]
fn secrets_are_located_and_blanked_but_dumps_stay_exact() {
    let text = "- insert:\n  - id: a\n    config:\n      apiKey: hunter2\n";
    let layer = read(text).unwrap();
    assert_eq!(secrets::find(&layer), [Secret { key: "apiKey".into(), line: 4 }]);
    assert_eq!(value(&secrets::blank(&layer)), value(&text.replace("hunter2", "''")));
    assert_eq!(
        tree(&[text]).locked(dshpin_layers::LockFormat::Two),
        value("- {id: a, config: {apiKey: ''}}")
    );
    assert!(tree(&[text]).dump().contains("hunter2"));
}

#[test]
fn blanking_leaves_no_secret_to_find() {
    let text = "- {a: 'https://u:p@example.com?token=t', b: [--token, t], c: run --token t --x, token: !!js x ?? 't'}";
    assert_eq!(secrets::find(&read(secrets::blank(&read(text).unwrap())).unwrap()), []);
}

#[test]
fn urls_lose_their_credentials() {
    for (url, stripped) in [
        ("https://me:p@ss@example.com/@s/a.tgz", "https://example.com/@s/a.tgz"),
        ("git+https://token@example.com/a.git#main", "git+https://example.com/a.git#main"),
        ("git+ssh://git:pw@example.com/a.git", "git+ssh://git@example.com/a.git"),
        ("https://example.com/a?token=t&v=1#x", "https://example.com/a?v=1#x"),
        ("https://example.com/a?sig=t", "https://example.com/a"),
    ] {
        assert_eq!(secrets::strip_url(url), stripped);
    }
    for url in ["git+ssh://git@example.com:22/a.git", "git@example.com:a/b.git", "npm:@s/a@1", "^1.0.0"] {
        assert_eq!(secrets::strip_url(url), url);
    }
}

#[test]
fn a_line_of_code_or_a_comment_holds_a_secret_only_if_it_looks_made_up() {
    for line in [
        "// apiKey: 9f8e7d6c5b4a",
        "const token = 'hunter2hunter2';",
        "const apiKey: string = `hunter2hunter2`",
        "const key = process.env.API_KEY ?? 'hunter2hunter2'",
        "headers.set('x-api-key', 'hunter2hunter2')",
        "new Client({apiKey:\"hunter2hunter2\"})",
        r#"  "password": "hunter2!hunter2","#,
        r#"JSON.parse("{\"token\":\"hunter2hunter2\"}")"#,
        r#"  "lib": "git+https://hunter2@example.com/x.git""#,
        "connect('postgres://app:correcthorse@db.internal/app')",
        "fetch('https://example.com/v1?key=hunter2hunter2')",
        "run(`curl -H 'Authorization: Bearer hunter2hunter2'`)",
        &format!("call({{key:{KEY}}})"),
        &format!("const a=[1,\"{KEY}\"]"),
    ] {
        assert_eq!(lines_with_secrets("index.js", &format!("\n{line}\n")), [2], "{line}");
    }
    for line in [
        "// apiKey: YOUR_KEY_HERE",
        "// token: see the wiki",
        "const token = process.env.TOKEN_V2 ?? read(file2);",
        "f({token:base64Token,password:e.sha256sum})",
        "if (token === 'heading1Open') style({token: 'delimiter.bracket'})",
        r#"  "jsonwebtoken": "9.0.0-beta1","#,
        r#"  "lib": "git+ssh://git@example.com/x.git""#,
        "fetch(`https://${user}:${password}@example.com`)",
        "// such as https://user:password@example.com or redis://a:b@host",
        "const id = 'AKIAIOSFODNN7EXAMPLE'",
        &format!("const key = '{KEY}' // not a secret"),
    ] {
        assert_eq!(lines_with_secrets("index.js", line), [0; 0], "{line}");
    }
    assert_eq!(lines_with_secrets("deploy.sh", "export API_KEY=hunter2hunter2"), [1]);
}

#[test]
fn a_test_or_a_manual_may_show_a_key_in_the_address_of_an_example() {
    let sample = "parse('https://example.com?key=Q7wErTy9uIoP3aSdFg_hJk')";
    for name in ["url.test.ts", "tests/url.js", "README.md"] {
        assert_eq!(lines_with_secrets(name, sample), [0; 0], "{name}");
        for real in [
            sample.replace("example.com", "maps.internal"),
            sample.replace("example.com", "example.com.internal"),
            sample.replace("?key=", "?a', {token: '"),
            format!("parse('https://example.com?key={KEY}')"),
        ] {
            assert_eq!(lines_with_secrets(name, &real), [1], "{real}");
        }
    }
}

#[test]
fn a_file_of_variables_may_hold_no_value() {
    for name in [".env", ".env.local", ".envrc", "prod.env", "PROD.ENV", ".env-prod", ".dev.vars"] {
        assert_eq!(lines_with_secrets(name, "# a\nA=\nexport B=hunter2\n"), [3], "{name}");
        assert_eq!(lines_with_secrets(name, "use nix\nA=${B}\nexport PATH=$PWD/bin:$PATH\n"), [0; 0]);
    }
    for name in [".env.example", "example.env", "prod.env.js", "environment.md"] {
        assert_eq!(lines_with_secrets(name, "B=hunter2"), [0; 0], "{name}");
        assert_eq!(lines_with_secrets(name, &format!("B={KEY}")), [1], "{name}");
    }
}

#[test]
fn a_secret_written_as_a_key_is_named_without_itself() {
    let text = format!("- insert:\n  - id: a\n    config: {{apiKey:{KEY}}}\n");
    assert_eq!(secrets::find(&read(&text).unwrap()), [Secret { key: "apiKey".into(), line: 3 }]);
    let [plain, leaky] = ["- insert: [{id: a, config: {b: 1}}]", &text].map(|text| tree(&[text]));
    for (old, new) in [(&plain, &leaky), (&leaky, &plain)] {
        let shown = serde_json::to_string(&dshpin_layers::diff(old, new, false)).unwrap();
        assert!(shown.contains("apiKey:***") && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn variables_are_secret_by_name_or_by_value() {
    for name in ["DEEPSEEK_API_KEY", "PGPASSWORD", "MYSQL_PWD", "SESSION_COOKIE", "npm_config__authToken"] {
        assert!(secrets::is_variable(name, "x"), "{name}");
    }
    for name in ["PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME", "KEYBOARD", "MAX_TOKENS", "SECOND_PASS"] {
        assert!(!secrets::is_variable(name, "/home/a"), "{name}");
    }
    assert!(secrets::is_variable("DATABASE_URL", "postgres://me:secret@example.com/db"));
    assert!(secrets::is_variable("MODEL", KEY));
}

#[test]
fn output_loses_the_secrets_that_its_program_was_given_and_any_that_look_so() {
    let config = value(r#"{password: 'open "sesame"', headers: {Authorization: !!js process.env.MINE}}"#);
    let variables = [("MINE", "Bearer swordfish"), ("MYSQL_PWD", "p@ss word"), ("HOME", "/home/a")];
    let masker = Masker::new([&config], &variables.map(|(name, value)| (name.into(), value.into())));
    for (output, masked) in [
        (r#"bad config {"password":"open \"sesame\""}"#, r#"bad config {"password":"***"}"#),
        ("swordfish was refused in /home/a", "*** was refused in /home/a"),
        ("p@ss word, ?p=p%40ss+word", "***, ?p=***"),
        (&format!("401 ({KEY})\nAuthorization: Basic aHVudGVyMg1="), "401 (***)\nAuthorization: Basic ***"),
        ("Unexpected token: export", "Unexpected token: export"),
    ] {
        assert_eq!(masker.mask(output), masked);
    }
}

#[test]
fn stand_ins_keep_the_form_of_a_secret_and_nothing_else() {
    let real = "{apiKey: sk-0f9e-Zq, password: 4821, url: 'https://me:pw@example.com', port: 80, \
        Authorization: Bearer X9!, webhook: 'https://example.com/hunter2hunter2', token: !!js a ?? 'b2'}";
    let harmless = "{apiKey: sk-aaaa-aa, password: 1111, url: 'https://aa:aa@example.com', port: 80, \
        Authorization: Bearer AAA, webhook: 'https://example.com/aaaaaaaaaaaaaa', token: !!js a ?? 'aa'}";
    assert_eq!(secrets::with_stand_ins(&value(real)), value(harmless));
}

proptest::proptest! {
    #[test]
    fn no_text_makes_the_scanner_panic(text in r#"(token|Bearer|sk-|://|密钥|é|[ :=?|,'"`\\@${}a1#\n]){0,30}"#) {
        secrets::in_file(Path::new("a.js"), text.as_bytes());
        secrets::with_stand_ins(&[(text.clone(), dshpin_layers::Value::Js(text.clone()))].into_iter().collect());
        Masker::new([], &[("TOKEN".into(), text.clone())]).mask(&text);
    }
}
