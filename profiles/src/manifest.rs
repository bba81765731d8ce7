//! A profile's package.json, edited in place so that unknown keys, order and style survive.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Code, Result, problem, text};
use resolver::{Edge, EdgeKind, is_valid_name};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Map, Serializer, Value, json};

use crate::names::is_inside;

/// Later fields win, as in pnpm.
const DEPENDENCY_FIELDS: [&str; 3] = ["devDependencies", "dependencies", "optionalDependencies"];
const BUNDLES: [&str; 3] = ["dsh", "profile", "bundles"];
const OVERLAYS: [&str; 2] = ["dshpin", "overlays"];
const AGENT: [&str; 2] = ["dshpin", "agent"];
const ISOLATED: [&str; 2] = ["dshpin", "isolated"];
const HOST: [&str; 2] = ["dshpin", "host"];

#[derive(Clone, Debug, PartialEq)]
pub struct ProfileManifest {
    pub json: Value,
    indent: String,
    crlf: bool,
}

impl ProfileManifest {
    /// The agent's folder, unless the user names another.
    pub const AGENT: &str = "agent";

    pub fn new(profile: &str, bundles: &[&str]) -> Self {
        let json = json!({
            "name": format!("dsh-profile-{profile}"),
            "private": true,
            "dependencies": {},
            "dsh": { "profile": { "bundles": bundles } },
        });
        Self { json, indent: "  ".to_owned(), crlf: false }
    }

    pub fn parse(bytes: &[u8], file: &Path) -> Result<Self> {
        let content = text::decode(bytes, file)?;
        let indented = content.lines().find(|line| line.starts_with([' ', '\t']) && !line.trim().is_empty());
        let indent =
            indented.map_or("  ", |line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        let manifest = Self {
            json: text::parse_json(bytes, file)?,
            indent: indent.to_owned(),
            crlf: content.contains("\r\n"),
        };
        match manifest.misshapen() {
            None => Ok(manifest),
            Some((key, expected)) => {
                let line = text::line_at(&content, content.find(&format!("\"{key}\"")).unwrap_or(0));
                Err(problem!("`{key}` is not {expected}")
                    .code(Code::InvalidFile)
                    .at(file, line)
                    .hint("correct the file at that line"))
            }
        }
    }

    fn misshapen(&self) -> Option<(&str, &'static str)> {
        if !self.json.is_object() {
            return Some(("package.json", "a JSON object"));
        }
        let maps = DEPENDENCY_FIELDS.into_iter().chain(["dsh", "dshpin"]).map(|key| (key, &self.json[key]));
        let mut maps = maps.chain([("profile", &self.json["dsh"]["profile"])]);
        if let Some((key, _)) = maps.find(|(_, value)| !value.is_null() && !value.is_object()) {
            return Some((key, "a JSON object"));
        }
        let mut dependencies =
            DEPENDENCY_FIELDS.iter().filter_map(|field| self.json[field].as_object()).flatten();
        if let Some((name, _)) = dependencies.find(|(name, spec)| !is_valid_name(name) || !spec.is_string()) {
            return Some((name, "a package name with a spec in quotes"));
        }
        let is_list_of = |path: &[&str], fits: fn(&str) -> bool| match self.at(path) {
            Value::Array(items) => items.iter().all(|item| item.as_str().is_some_and(fits)),
            other => other.is_null(),
        };
        if !is_list_of(&BUNDLES, is_valid_name) {
            return Some(("bundles", "a list of package names"));
        }
        if !self.at(&AGENT).is_null() && !self.at(&AGENT).as_str().is_some_and(|it| is_inside(plain_path(it)))
        {
            return Some(("agent", "the path of a folder inside the profile"));
        }
        if !self.at(&ISOLATED).is_null() && !self.at(&ISOLATED).is_boolean() {
            return Some(("isolated", "true or false"));
        }
        (!is_list_of(&OVERLAYS, is_inside)).then_some(("overlays", "a list of files inside the profile"))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
        // Writing JSON values to memory cannot fail.
        _ = self.json.serialize(&mut Serializer::with_formatter(&mut bytes, formatter));
        bytes.push(b'\n');
        if self.crlf { String::from_utf8_lossy(&bytes).replace('\n', "\r\n").into_bytes() } else { bytes }
    }

    pub fn dependencies(&self) -> BTreeMap<String, Edge> {
        let listed = DEPENDENCY_FIELDS.iter().flat_map(|&field| {
            let kind = if field == "optionalDependencies" { EdgeKind::Optional } else { EdgeKind::Required };
            let entries = self.json[field].as_object().into_iter().flatten();
            entries.filter_map(move |(name, spec)| Some((name.clone(), Edge::new(kind, spec.as_str()?))))
        });
        listed.collect()
    }

    pub fn field_of(&self, name: &str) -> &'static str {
        DEPENDENCY_FIELDS
            .into_iter()
            .rfind(|field| self.json[field].get(name).is_some())
            .unwrap_or("dependencies")
    }

    /// A new name goes where it keeps a sorted list sorted.
    pub fn set_dependency(&mut self, name: &str, spec: &str) {
        let map = object(self.slot(&[self.field_of(name)]));
        let position =
            map.keys().position(|key| key == name).or_else(|| map.keys().position(|key| key.as_str() > name));
        map.shift_insert(position.unwrap_or(map.len()), name.to_owned(), spec.into());
    }

    pub fn remove_dependency(&mut self, name: &str) -> bool {
        let remove = |field: &&str| self.json.get_mut(field)?.as_object_mut()?.shift_remove(name);
        DEPENDENCY_FIELDS.iter().filter_map(remove).count() > 0
    }

    /// For a package's own manifest.
    pub fn make_peer(&mut self, name: &str, range: &str) {
        for field in ["dependencies", "optionalDependencies"] {
            self.json.get_mut(field).and_then(Value::as_object_mut).map(|listed| listed.shift_remove(name));
        }
        *self.slot(&["peerDependencies", name]) = range.into();
    }

    pub fn bundles(&self) -> Vec<String> {
        self.strings(&BUNDLES)
    }

    pub fn edit_bundles(&mut self, edit: impl FnOnce(&mut Vec<String>)) {
        let mut bundles = self.bundles();
        edit(&mut bundles);
        if bundles != self.bundles() {
            *self.slot(&BUNDLES) = bundles.into();
        }
    }

    pub fn lists(&self, bundle: &str) -> bool {
        self.bundles().iter().any(|listed| listed == bundle)
    }

    /// Puts a bundle at the end of the list unless it is there, or takes it off.
    pub fn set_listed(&mut self, bundle: &str, is_listed: bool) {
        if !is_listed {
            self.edit_bundles(|bundles| bundles.retain(|listed| listed != bundle));
        } else if !self.lists(bundle) {
            self.edit_bundles(|bundles| bundles.push(bundle.to_owned()));
        }
    }

    /// Patch files in the profile that apply at every boot.
    pub fn overlays(&self) -> Vec<String> {
        self.strings(&OVERLAYS)
    }

    pub fn add_overlay(&mut self, path: &str) {
        let overlays = self.overlays();
        if !overlays.iter().any(|listed| listed == path) {
            *self.slot(&OVERLAYS) = overlays.into_iter().chain([path.to_owned()]).collect();
        }
    }

    /// The host that the user asked for, which outlives a deleted lockfile.
    pub fn host(&self) -> Option<&str> {
        self.at(&HOST).as_str()
    }

    pub fn set_host(&mut self, host: &str) {
        *self.slot(&HOST) = host.into();
    }

    /// The folder of the agent's files. An isolated profile has one even if it names none, since the
    /// page must save its settings somewhere.
    pub fn agent(&self) -> Option<&str> {
        self.at(&AGENT).as_str().map(plain_path).or(self.is_isolated().then_some(Self::AGENT))
    }

    /// Names the usual folder, unless it has one.
    pub fn set_agent(&mut self) {
        if self.agent().is_none() {
            *self.slot(&AGENT) = Self::AGENT.into();
        }
    }

    /// Whether the home's patch, settings, skills, presets and instructions are kept out.
    pub fn is_isolated(&self) -> bool {
        self.at(&ISOLATED) == true
    }

    pub fn isolate(&mut self) {
        *self.slot(&ISOLATED) = true.into();
    }

    pub fn reloads_live(&self) -> bool {
        self.json["dsh"]["profile"]["patchReload"] != "startup"
    }

    /// dsh once gave `headless` the web app too, and rewrites that list when it sees it.
    pub fn modernize(&mut self, profile: &str) {
        let outdated = ["base", "web-app", "headless"].map(|name| format!("@deepseek-ai/dsh-{name}"));
        if profile == "headless" && self.bundles() == outdated {
            self.edit_bundles(|bundles| _ = bundles.remove(1));
        }
    }

    pub fn rename(&mut self, profile: &str) {
        if self.json["name"].as_str().is_some_and(|name| name.starts_with("dsh-profile-")) {
            self.json["name"] = format!("dsh-profile-{profile}").into();
        }
    }

    fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.json, |value, key| &value[key])
    }

    fn slot(&mut self, path: &[&str]) -> &mut Value {
        path.iter().fold(&mut self.json, |value, key| object(value).entry(*key).or_insert(Value::Null))
    }

    fn strings(&self, path: &[&str]) -> Vec<String> {
        self.at(path).as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    }
}

fn plain_path(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

fn object(value: &mut Value) -> &mut Map<String, Value> {
    match value {
        Value::Object(map) => map,
        _ => {
            *value = json!({});
            object(value)
        }
    }
}
