//! pnpm's verbs, on the booted profile. Each returns the exit code.

use base::{Code, Result, problem};
use installer::Network;
use profiles::{Edit, Mount, Policy, Profile};
use resolver::name_matches;
use serde_json::{Map, Value};
use tasks::as_pnpm::{self, Request, query};

use super::command_line::CommandLine;
use super::failure::waiting_builds;
use crate::commands::{ChangeArgs, action};
use crate::output::{self, PLAIN};

/// The pnpm whose verbs, flags and codes these are.
pub const VERSION: &str = "11.0.0";

/// Each verb that dshpin answers, and its other names.
const VERBS: [(&str, &[&str]); 7] = [
    ("add", &[]),
    ("install", &["i", "prune", "dedupe", "rebuild", "rb"]),
    ("remove", &["rm", "uninstall", "un", "uni"]),
    ("update", &["up", "upgrade"]),
    ("view", &["info", "show", "v"]),
    ("list", &["ls", "ll", "la"]),
    ("config", &["c"]),
];

pub struct Call {
    pub profile: Profile,
    pub line: CommandLine,
    /// pnpm knows nothing of bundles, so whoever calls it by name lists them afterwards.
    pub caller_lists_bundles: bool,
}

impl Call {
    /// None for a verb that is not dshpin's to answer.
    pub fn answer(&mut self) -> Option<Result<i32>> {
        if let Some((verb, _)) = VERBS.iter().find(|(_, others)| others.contains(&self.line.verb.as_str())) {
            self.line.verb = verb.to_string();
        }
        if self.line.is_on("offline") {
            self.profile.context.network = Network::Offline;
        } else if self.line.is_on("prefer-offline") {
            self.profile.context.network = Network::PreferOffline;
        }
        let Self { profile, line, .. } = &*self;
        let words: Vec<_> = line.words.iter().map(String::as_str).collect();
        let print = |text: String| output::print_line(text).map(|()| 0);
        Some(match (line.verb.as_str(), &words[..]) {
            _ if line.is_on("help") => return None,
            ("", _) if line.is_on("version") => print(VERSION.to_owned()),
            ("add" | "remove", []) => {
                Err(problem!("`{}` needs a package", line.verb).code(Code::Usage).hint("name one"))
            }
            ("add" | "install" | "remove" | "update" | "link", _) => self.change(),
            ("view", [spec, fields @ ..]) => self.view(spec, fields),
            ("list", _) => self.list(),
            ("outdated", _) => self.outdated(),
            ("config", ["get", key]) | ("get", [key]) if *key == "registry" || key.ends_with(":registry") => {
                let registry = profile.context.registry(&profile.dir);
                registry.url_for(&key.replace(":registry", "/")).and_then(|url| print(url.to_string()))
            }
            ("store", ["path"]) => print(profile.context.store_root.display().to_string()),
            ("root", _) => print(profile.modules().display().to_string()),
            ("bin", _) => print(profile.modules().join(".bin").display().to_string()),
            _ => return None,
        })
    }

    fn change(&self) -> Result<i32> {
        let Self { profile, line, .. } = self;
        let args = ChangeArgs { dry_run: line.is_on("dry-run"), ..ChangeArgs::default() };
        // Here --ignore-scripts does not skip the trial, since the host is about to mount the plugin.
        let mut policy = args.policy();
        policy.run_scripts &= !line.is_on("ignore-scripts") && !line.is_on("lockfile-only");
        let request = Request {
            edits: self.edits(policy),
            action: format!("{} (from the host)", action(&line.verb, &line.words)),
            frozen: line.is_on("frozen-lockfile"),
        };
        let effect = as_pnpm::install(profile, request, policy).or_else(|problem| {
            let waiting = waiting_builds(&problem);
            if !waiting.is_empty() && !policy.dry_run {
                as_pnpm::offer_builds(profile, waiting, policy)?;
                if line.wants_events() {
                    as_pnpm::leave_markers(profile, waiting)?;
                }
            }
            Err(problem)
        })?;
        if line.wants_events() {
            output::Text::default().package_changes(&effect.packages).print_aside();
        } else {
            args.show(profile, &effect)?;
        }
        // A dry run fails as the real one would.
        profile.context.fail_on(effect.errors).map(|()| 0)
    }

    fn edits(&self, policy: Policy) -> Vec<Edit> {
        let (line, names) = (&self.line, self.line.words.clone());
        let approve = |selector: &String| Edit::DecideBuild { selector: selector.clone(), allowed: true };
        let exact = line.is_on("save-exact") || line.get("save-prefix") == Some("");
        let add = |spec| Edit::Add { spec, exact, mount: Mount::AsBundle };
        let mut edits: Vec<_> = line.allowed_builds.iter().map(approve).collect();
        match line.verb.as_str() {
            "remove" => edits.push(Edit::Remove { names, rows: false }),
            "update" => edits.push(Edit::Update { names, latest: line.is_on("latest") }),
            "link" => edits.extend(names.iter().map(|path| add(format!("link:{path}")))),
            _ if !names.is_empty() => edits.extend(names.into_iter().map(add)),
            // pnpm's --force unpacks again. It never turns dshpin's checks off.
            _ if line.is_on("force") => edits.extend([Edit::Install, Edit::Reinstall]),
            _ => edits.push(Edit::Install),
        }
        if policy.run_scripts && line.get("strict-dep-builds") != Some("false") {
            edits.push(Edit::AskForBuilds);
        }
        if line.is_on("lockfile-only") {
            edits.push(Edit::LockOnly);
        }
        if self.caller_lists_bundles {
            edits.push(Edit::LeaveListing);
        }
        edits
    }

    fn view(&self, spec: &str, fields: &[&str]) -> Result<i32> {
        let whole = query::view(&self.profile, spec)?;
        let field = |path: &str| path.split('.').try_fold(&whole, |value, key| value.get(key)).cloned();
        let chosen = fields.iter().filter_map(|path| Some((path.to_string(), field(path)?)));
        let chosen: Map<_, _> = chosen.collect();
        match (fields, self.line.is_on("json")) {
            ([], _) => output::print_json(&whole)?,
            ([only], json) => match chosen.get(*only) {
                Some(Value::String(text)) if !json => output::print_line(text)?,
                Some(value) => output::print_json(value)?,
                None => {}
            },
            (_, true) => output::print_json(&chosen)?,
            (_, false) => chosen.iter().try_for_each(|(path, value)| match value {
                Value::String(text) => output::print_line(format!("{path} = '{text}'")),
                value => output::print_line(format!("{path} = {value}")),
            })?,
        }
        Ok(0)
    }

    fn list(&self) -> Result<i32> {
        let projects = query::list(&self.profile, |name| self.is_named(name))?;
        output::show(&projects, self.line.is_on("json"), |text, projects| {
            for (name, entry) in projects[0]["dependencies"].as_object().into_iter().flatten() {
                text.line(PLAIN, format!("{name}@{}", entry["version"].as_str().unwrap_or_default()));
            }
        })?;
        Ok(0)
    }

    /// As in pnpm, finding something is a failure.
    fn outdated(&self) -> Result<i32> {
        let outdated = query::outdated(&self.profile, |name| self.is_named(name))?;
        let json = self.line.is_on("json") || self.line.get("format") == Some("json");
        output::show(&outdated, json, |text, outdated| {
            let cell = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            text.table(
                outdated.iter().map(|(name, it)| [name.clone(), cell(&it["current"]), cell(&it["latest"])]),
            );
        })?;
        Ok(i32::from(!outdated.is_empty()))
    }

    fn is_named(&self, name: &str) -> bool {
        self.line.words.is_empty() || self.line.words.iter().any(|pattern| name_matches(pattern, name))
    }
}
