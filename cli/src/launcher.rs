//! dsh's own command line: a profile, the launcher's flags, and then whatever the app takes.
//! An argument parser cannot express "the first unknown token starts the app's arguments".

use std::ffi::OsString;
use std::path::PathBuf;

use base::{Result, files, problem};

pub enum Invocation {
    /// One of dshpin's subcommands, or a request for help.
    Command,
    Version,
    Launch(Launch),
}

#[derive(Default)]
pub struct Launch {
    /// None leaves the choice to the environment and the current folder.
    pub profile: Option<String>,
    pub patches: Vec<PathBuf>,
    pub dump: Option<Dump>,
    pub template: Option<String>,
    pub locked: bool,
    pub watch: bool,
    pub safe: bool,
    pub app_args: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dump {
    Config,
    DefaultConfig,
    Schema,
}

/// `is_command` knows the names of dshpin's own commands.
pub fn parse(arguments: &[OsString], is_command: fn(&str) -> bool) -> Result<Invocation> {
    let mut rest = arguments.iter().skip(1).peekable();
    let first = rest.peek().map_or("help".into(), |first| first.to_string_lossy());
    let asks_for_help = |word: &str| ["-h", "--help"].contains(&word);
    let is_run =
        first == "run" && !arguments.get(2).is_some_and(|word| asks_for_help(&word.to_string_lossy()));
    if is_run {
        rest.next();
    } else if is_command(&first) || first == "help" || asks_for_help(&first) {
        return Ok(Invocation::Command);
    }
    let (mut launch, mut profile) = (Launch::default(), None::<String>);
    // After `dsh web`, these two belong to the app.
    let mut named_by_position = false;
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let (flag, attached) = text
            .split_once('=')
            .filter(|(flag, _)| ["--profile", "--patch", "--from-default-profile"].contains(flag))
            .map_or((&*text, None), |(f, v)| (f, Some(v)));
        let mut value = |what: &str| {
            let given = attached
                .map(OsString::from)
                .or_else(|| rest.next().cloned())
                .filter(|value| !value.is_empty());
            given.ok_or_else(|| problem!("{flag} needs {what}").hint("see `dshpin --help`"))
        };
        let mut dump = |kind| match launch.dump.replace(kind) {
            Some(other) if other != kind => {
                Err(problem!("the --dump flags exclude each other").hint("give one of them"))
            }
            _ => Ok(()),
        };
        match flag {
            "--profile" if !named_by_position => {
                profile = Some(value("a name")?.to_string_lossy().into_owned())
            }
            "-V" | "--version" if !named_by_position && !is_run => return Ok(Invocation::Version),
            "--patch" => launch.patches.push(files::absolute(value("a path")?)?),
            "--from-default-profile" => {
                launch.template = Some(value("a template")?.to_string_lossy().into_owned())
            }
            "--dump-config" => dump(Dump::Config)?,
            "--dump-default-config" => dump(Dump::DefaultConfig)?,
            "--dump-config-schema" => dump(Dump::Schema)?,
            "--locked" => launch.locked = true,
            "--safe" => launch.safe = true,
            "--watch" => launch.watch = true,
            "--" => break,
            "plugin" if !named_by_position && !is_run => {
                return Err(problem!("`plugin` goes before its flags")
                    .hint("write `dshpin plugin --profile NAME ...`"));
            }
            name if profile.is_none() && !is_run && !name.starts_with('-') => {
                (profile, named_by_position) = (Some(name.to_owned()), true)
            }
            _ => {
                launch.app_args.push(argument.clone());
                break;
            }
        }
    }
    launch.app_args.extend(rest.cloned());
    // A project's code runs only when that is asked for by name.
    if profile.is_none() && !is_run {
        return Err(problem!("no profile is named")
            .hint("write `dshpin run`, `dshpin web` or `dshpin --profile NAME`, or see `dshpin --help`"));
    }
    launch.profile = profile;
    if let (Some(_), Some(extra)) = (launch.dump, launch.app_args.first()) {
        return Err(problem!("a dump takes no app arguments, and got {extra:?}").hint("leave them out"));
    }
    if launch.safe && (launch.dump.is_some() || launch.locked || launch.watch || !launch.patches.is_empty()) {
        return Err(problem!(
            "--safe boots the template alone, and takes no --patch, --locked, --watch or dump"
        )
        .hint("leave them out"));
    }
    if launch.dump == Some(Dump::DefaultConfig) && !launch.patches.is_empty() {
        return Err(problem!("--dump-default-config prints the bundle layers and takes no --patch")
            .hint("use --dump-config"));
    }
    Ok(Invocation::Launch(launch))
}
