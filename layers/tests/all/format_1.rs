//! Format 1 lockfiles hold digests of values without their secrets. If what counts as one there
//! changed, profiles that nobody has touched would show drift. The digests below come from 0.1.0.

use dshpin_layers::{Value, secrets};

const NAMES: &str = "apiKey apikey apiKeys API_KEY api-key X-API-Key apiKeyEnv accessKeyId secretKey key keys KEY \
    CACHE_KEY sortKey cacheKey tavilyKey publicKey privateKey licenseKey token tokens TOKEN apiTokens maxTokens \
    eosToken pageToken useToken password passwords PGPASSWORD passwd passphrase passcode pass secondPass DB_PASS \
    bypass pwd PWD MYSQL_PWD pat GITHUB_PAT secret secrets clientSecret Authorization auth cookie Set-Cookie \
    credential credentials bearer jwt webhook webhookUrl sig signature 密钥 接口密码 令牌 秘钥 isolate name value \
    region env file path url type user ttl timeout model @scope/token //example.com/:_authToken apiKey:x token2";

const TEXTS: [&str; 42] = [
    "",
    "x",
    "hunter2",
    "hunter2hunter2",
    "us-east-1",
    "none",
    "Bearer",
    "include",
    "YOUR_API_KEY",
    "<token>",
    "***",
    "${API_KEY}",
    "$API_KEY",
    "a${B}c",
    "Bearer ${T}",
    "Bearer hunter22",
    "Basic aHVudGVyMg==",
    "Authorization: Bearer abc",
    "Cookie: a=b",
    "Password: never ask",
    "sk-short1",
    "sk-0123456789abcdefghijklmnopqrstuv",
    "sk-abcdefghijklmnopqrstuvwxyzabcdef",
    "see ghp_0123456789abcdefghijklmnopqrstuv now",
    "{apiKey:sk-0123456789abcdefghijklmnopqrstuv}",
    "AKIA0123456789ABCDEF",
    "npm_0123456789abcdefghijklmnopqrstuvwxyz0123",
    "https://example.com/in",
    "https://example.com/0123456789abcdef",
    "https://me:pw@example.com/?key=a&v=1&sig=b#c",
    "wss://me@example.com",
    "postgres://me:p@ss@example.com/db",
    "git+ssh://git@example.com/x.git",
    "run --token t --api-key=k --password <p> --second-pass 2",
    "A_TOKEN='a b' B=c;PASS=\"d\" token=token=x",
    r#"{"user": "me", "token" : "t", "a":"secret":"b", "password"="c", "apiKey": "open"#,
    "token: 0123456789abcdef",
    "-----BEGIN PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----",
    "--token",
    "两个 密钥=值 é",
    "line\ttoken=a\nBearer  0123456789",
];

/// Each is written with a name for `N` and a text for `T`.
const STRINGS: [&str; 7] =
    ["N=T", "N: T", "--N T", "--N=T", "https://example.com/?N=T", r#"{"N": "T"}"#, "N:T"];
const EXPRESSIONS: [&str; 10] = [
    "process.env.N ?? 'T'",
    "process.env['N'] || \"T\"",
    "({ N: 'T', other: 'b' })",
    "({ 'N': 'Bearer ' + 'T' })",
    "`Bearer ${process.env.N || 'T'}`",
    "a === 'T' ? N : 'c'",
    "read('T', 'utf8')",
    "String('T')",
    "N?.b ?? 'T\\'",
    "['T', `T`]",
];

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Every way to write `text` under or after `name`.
fn forms(name: &str, text: &str) -> Vec<Value> {
    let fill =
        |form: &str| form.split('N').map(|part| part.replace('T', text)).collect::<Vec<_>>().join(name);
    let mut forms = vec![
        map([(name, text.into())]),
        map([(text, Value::Null)]),
        map([(name, vec![text.into(), Value::Number(7.0), true.into(), Value::Null].into())]),
        map([(name, map([("one", text.into()), ("region", text.into()), ("id", text.into())]))]),
        map([("credentials", map([(name, text.into())])), ("secrets", map([(name, Value::Number(7.0))]))]),
        map([("name", name.into()), ("value", text.into())]),
        map([("key", name.into()), ("value", text.into())]),
        vec![format!("--{name}").into(), text.into(), text.into()].into(),
    ];
    forms.extend(STRINGS.map(|form| Value::String(fill(form))));
    forms.extend(EXPRESSIONS.map(|form| Value::Js(fill(form))));
    forms.extend(EXPRESSIONS.map(|form| map([(name, Value::Js(fill(form)))])));
    forms
}

fn digest(of: impl Fn(&str, &str) -> String) -> String {
    let all = NAMES.split(' ').flat_map(|name| TEXTS.map(|text| of(name, text)));
    base::sha256(all.collect::<String>())
}

#[test]
fn values_are_blanked_as_they_always_were() {
    let blanked = |name: &str, text: &str| {
        serde_json::to_string(&secrets::blanked_as_in_format_1(&forms(name, text).into())).unwrap()
    };
    assert_eq!(digest(blanked), "b1eb9ddb162fa6589f1e70b850a9a74455ec416e42ddcfbd909c6f7206fffbc7");
}

/// A stripped URL is a package's key in the lockfile.
#[test]
fn urls_are_stripped_as_they_always_were() {
    let stripped = |name: &str, text: &str| {
        let urls =
            [format!("https://{name}@example.com/a?{name}={text}&v=1#x"), format!("ssh://{name}:{text}@a")];
        urls.iter().map(|url| secrets::strip_url(url)).collect()
    };
    assert_eq!(digest(stripped), "146120208b8c22b5b574ba89fa0d0e9e0fe95c017dd65e10bf443d9b804fd646");
}
