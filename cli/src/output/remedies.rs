//! The wording of remedies: the one place where a way out becomes a command line.

use std::sync::OnceLock;

use base::{Problem, Remedy, Subject};
use installer::Context;
use profiles::Profile;
use serde::Deserialize;
use serde_json::Value;

/// What the command works on, which decides how its remedies are worded.
pub enum Target {
    /// `typed` is how the user named it, if they did.
    Profile { name: String, typed: Option<String> },
    /// A profile that will be gone when the user reads the hint, as in `try`.
    Throwaway,
}

static TARGET: OnceLock<Target> = OnceLock::new();
static CONTEXT: OnceLock<Context> = OnceLock::new();

/// Says in which home to look for a profile's history.
pub fn set_context(context: &Context) {
    CONTEXT.get_or_init(|| context.clone());
}

/// The first target that a command names is the one that counts.
pub fn set_target(target: Target) {
    TARGET.get_or_init(|| target);
}

/// A problem's hint and remedy, as one sentence.
pub fn hint(problem: &Problem) -> Option<String> {
    let Some(remedy) = problem.remedy.as_deref() else { return problem.hint.clone() };
    let mut subject = (*problem.subject).clone();
    if *remedy == Remedy::RollBack {
        let Some(profile) = restorable_owner(problem) else { return problem.hint.clone() };
        subject.profile = Some(profile.to_string());
    }
    let words = for_throwaway(remedy).map_or_else(|| words(remedy, &subject), str::to_owned);
    Some(match (&problem.hint, remedy) {
        (Some(hint), Remedy::AskAuthor) => format!("{words} {hint}"),
        (Some(hint), _) => format!("{hint}, or {words}"),
        (None, _) => words,
    })
}

/// The profile that a problem's file is in, if it can go back. It need not be the one that the command names.
fn restorable_owner(problem: &Problem) -> Option<Profile> {
    Some(Profile::at(CONTEXT.get()?, problem.file.as_ref()?.parent()?)).filter(tasks::manage::can_roll_back)
}

/// Gives each problem in a report its hint, in place of its remedy.
pub fn word_all(report: &mut Value) {
    if report.get("$remedy").is_some()
        && let Ok(problem) = Problem::deserialize(&*report)
    {
        report["hint"] = hint(&problem).into();
        report.as_object_mut().map(|fields| fields.shift_remove("$remedy"));
    }
    match report {
        Value::Array(items) => items.iter_mut().for_each(word_all),
        Value::Object(fields) => fields.values_mut().for_each(word_all),
        _ => {}
    }
}

/// An argument as sh, cmd and PowerShell all take it: in double quotes, unless it is one plain word.
pub fn quoted(argument: &str) -> String {
    // PowerShell takes `@name` for a variable, though not `@scope/name`.
    let is_variable = argument.starts_with('@') && !argument.contains('/');
    if !is_variable && argument.chars().all(|c| c.is_alphanumeric() || "-_./:@+=".contains(c)) {
        argument.to_owned()
    } else if argument.contains(['$', '`', '"']) {
        // No spelling suits cmd too, but in double quotes the others would run what follows these.
        format!("'{}'", argument.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
    } else {
        // Final backslashes are doubled, or they would hide the quote.
        format!("\"{argument}{}\"", &argument[argument.trim_end_matches('\\').len()..])
    }
}

fn for_throwaway(remedy: &Remedy) -> Option<&'static str> {
    match (TARGET.get()?, remedy) {
        (Target::Throwaway, Remedy::AllowVersion { .. }) => Some("go on with --force"),
        (Target::Throwaway, Remedy::ApproveBuilds(_)) => {
            Some("if they are needed, allow each with --allow-build NAME")
        }
        (Target::Throwaway, Remedy::UseHost) => Some("use a fuller or other host, as with --profile web"),
        _ => None,
    }
}

fn words(remedy: &Remedy, subject: &Subject) -> String {
    let argument = |name: Option<&String>| quoted(name.map_or("NAME", String::as_str));
    let other = subject.profile.as_ref();
    let named = match TARGET.get() {
        Some(Target::Profile { name, typed }) if other.is_none_or(|other| other == name) => {
            typed.as_deref().map(quoted)
        }
        _ => Some(argument(other)),
    };
    // A command that names no profile chooses the same one again.
    let [profile, flag] =
        ["", " --profile"].map(|flag| named.as_ref().map_or(String::new(), |name| format!("{flag} {name}")));
    let package = argument(subject.package.as_ref());
    let row = argument(subject.row.as_ref());
    let plugin = format!("dshpin plugin{flag}");
    match remedy {
        Remedy::SeeHistory => format!("see `dshpin profile history{profile}`"),
        Remedy::SeePackages => format!("see `{plugin} list`"),
        Remedy::SeeAllPackages => format!("see `{plugin} list --all`"),
        Remedy::SeeHosts => "see the other hosts in `dshpin host list`".to_owned(),
        Remedy::SeeFindings => format!("see `dshpin check{flag}`"),
        Remedy::SeeKeys => format!("see its keys with `dshpin config explain{flag} {row}`"),
        Remedy::SeePackedFiles => "see the sizes with `dshpin pack --dry-run`".to_owned(),

        Remedy::CreateProfile => {
            format!("create it with `dshpin profile init{profile}`, or see `dshpin profile list`")
        }
        Remedy::RollBack => format!("go back with `dshpin profile rollback{profile}`"),
        Remedy::Lock => format!("run `dshpin lock{flag}` and commit the result"),
        Remedy::RepairProfile => format!("run `dshpin check{flag} --fix`"),
        Remedy::SetKey => format!("set one key with `dshpin config set{flag} {row} KEY VALUE`"),
        Remedy::DisableRow => format!("turn it off with `dshpin config set{flag} {row} disabled true`"),

        Remedy::Install => format!("run `{plugin} install`"),
        Remedy::Add => format!("add it with `{plugin} add {package}`, or run `{plugin} disable {package}`"),
        Remedy::Update => format!("update it with `{plugin} update {package}`"),
        Remedy::Enable => format!("turn it on with `{plugin} enable {package}`"),
        Remedy::Disable => format!("turn it off with `{plugin} disable {package}`"),
        Remedy::AllowVersion { version, host } => format!(
            "accept the risk with `{plugin} allow-version {package}@{version} --dsh-version {host} --accept-risk`"
        ),
        Remedy::ApproveBuilds(selectors) => {
            let selectors: Vec<_> = selectors.iter().map(|selector| quoted(selector)).collect();
            format!("if they are needed, run `{plugin} approve-builds {}`", selectors.join(" "))
        }

        Remedy::UseHost => format!("choose a host with `dshpin host use VERSION{flag}`"),
        Remedy::UseMinimalHost => format!("use `dshpin host use minimal{flag}`"),
        Remedy::VerifyStore => "run `dshpin store verify`".to_owned(),
        Remedy::PruneStore => "run `dshpin store prune`".to_owned(),

        Remedy::Pack => "run `dshpin pack`".to_owned(),
        Remedy::RepairPackage => "run `dshpin check --fix` in the package's folder".to_owned(),
        Remedy::AskAuthor => "use a release that holds it; the package's author must".to_owned(),
    }
}
