//! pnpm's `--config.NAME=VALUE`.

use std::collections::BTreeMap;
use std::ffi::OsString;

use base::{Code, Result, problem};
use installer::Context;

/// Those that dshpin has a flag for, under the same name.
const SWITCHES: [&str; 6] =
    ["force", "frozen-lockfile", "ignore-scripts", "offline", "prefer-offline", "save-exact"];
const NUMBERS: [&str; 3] = ["fetch-retries", "fetch-timeout", "minimum-release-age"];
/// With the numbers and `@SCOPE:registry`, these go before the settings in files.
const TEXTS: [&str; 8] = [
    "cafile",
    "https-proxy",
    "minimum-release-age-exclude",
    "no-proxy",
    "noproxy",
    "proxy",
    "registry",
    "strict-ssl",
];
/// What these ask for is so already, or is about a part of pnpm that dshpin does not have.
const NEEDLESS: [&str; 9] = [
    "auto-install-peers=false",
    "confirm-modules-purge",
    "ignore-workspace-root-check",
    "lockfile",
    "node-linker=hoisted",
    "package-import-method",
    "reporter",
    "strict-dep-builds=false",
    "strict-peer-dependencies=false",
];

/// A flag as pnpm reads it: `--fetchTimeout=1`, `--config.fetch-timeout=1`, `--offline` or `--no-offline`.
pub fn parse(word: &str) -> Option<(String, Option<&str>)> {
    let flag = word.strip_prefix("--")?;
    let flag = flag.strip_prefix("config.").unwrap_or(flag);
    let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    let mut dashed = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            dashed.push('-');
        }
        dashed.push(letter.to_ascii_lowercase());
    }
    match (dashed.strip_prefix("no-"), value) {
        (Some(negated), None) => Some((negated.to_owned(), Some("false"))),
        _ => Some((dashed, value)),
    }
}

pub fn takes_value(name: &str) -> bool {
    name != "strict-ssl" && is_setting(name)
}

fn is_setting(name: &str) -> bool {
    NUMBERS.contains(&name) || TEXTS.contains(&name) || (name.starts_with('@') && name.ends_with(":registry"))
}

/// Those of the flags that go before the settings in files.
pub fn overrides(flags: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    for (name, value) in flags {
        if NUMBERS.contains(&name.as_str()) && value.parse::<u64>().is_err() {
            let wrong = problem!("{name} needs a whole number, and got `{value}`").code(Code::Usage);
            return Err(wrong.hint(format!("write --config.{name}=NUMBER")));
        }
    }
    Ok(flags.clone().into_iter().filter(|(name, _)| is_setting(name)).collect())
}

/// Moves the `--config.*` of one of dshpin's own command lines into the context, or turns them into its flags.
pub fn take(arguments: &[OsString], context: &mut Context) -> Result<Vec<OsString>> {
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let (mut kept, mut flags) = (Vec::new(), BTreeMap::new());
    let mut words = arguments[..end].iter();
    while let Some(word) = words.next() {
        let Some((name, value)) = word.to_str().filter(|word| word.starts_with("--config.")).and_then(parse)
        else {
            kept.push(word.clone());
            continue;
        };
        let value = match value {
            None if takes_value(&name) => words.next().and_then(|value| value.to_str()).unwrap_or_default(),
            value => value.unwrap_or("true"),
        };
        flags.insert(name, value.to_owned());
    }
    for (name, value) in &flags {
        let is_needless =
            NEEDLESS.contains(&name.as_str()) || NEEDLESS.contains(&format!("{name}={value}").as_str());
        match (SWITCHES.contains(&name.as_str()), value.as_str()) {
            (true, "true") => kept.push(format!("--{name}").into()),
            (true, "false") => {}
            (true, _) => {
                let wrong = problem!("{name} is true or false, and got `{value}`").code(Code::Usage);
                return Err(wrong.hint(format!("write --{name}")));
            }
            _ if is_setting(name) || is_needless => {}
            _ => context.reporter.warn(&problem!("--config.{name} means nothing to dshpin").hint(
                if name.contains("build") {
                    "approve builds by name, with --allow-build NAME"
                } else {
                    "leave it out"
                },
            )),
        }
    }
    context.settings = overrides(&flags)?;
    Ok(kept.into_iter().chain(arguments[end..].iter().cloned()).collect())
}
