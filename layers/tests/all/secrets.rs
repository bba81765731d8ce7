use dshpin_layers::secrets::{self, Secret};

use crate::{read, tree, value};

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
    assert_eq!(tree(&[text]).locked(), value("- {id: a, config: {apiKey: ''}}"));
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
fn a_line_of_code_or_a_comment_holds_a_secret_only_if_it_looks_random() {
    for line in [
        " apiKey: 9f8e7d6c5b4a",
        "const token = 'hunter2hunter2';",
        r#"  "password": "hunter2!hunter2","#,
        r#"  "lib": "git+https://hunter2@example.com/x.git""#,
        "curl -H 'Authorization: Bearer hunter2hunter2'",
        "see sk-hunter2-0123456789abcdefghijklmnop",
    ] {
        assert!(secrets::is_in_line(line), "{line}");
    }
    for line in [
        " apiKey: YOUR_KEY_HERE",
        " token: see the wiki",
        "const token = process.env.TOKEN_V2 ?? read(file2);",
        r#"  "jsonwebtoken": "9.0.0-beta1","#,
        r#"  "lib": "git+ssh://git@example.com/x.git""#,
        "fetch(`https://${user}:${password}@example.com`)",
    ] {
        assert!(!secrets::is_in_line(line), "{line}");
    }
}
