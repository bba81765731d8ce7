//! Turns the package.json that an author works with into the one that is published, as pnpm does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::{Code, Problem, Result, files, problem};
use resolver::{GitRef, GitSpec, Spec, split_name};
use serde_json::{Value, json};

use super::Monorepo;
use crate::manifest::Manifest;

const DEPENDENCY_FIELDS: [&str; 4] =
    ["dependencies", "optionalDependencies", "peerDependencies", "devDependencies"];
/// The fields that `publishConfig` may replace. Its other keys are settings for the upload.
const REPLACEABLE: &str = "name bin engines type imports main module typings types exports browser esnext \
    es2015 unpkg umd:main os cpu libc typesVersions";
/// The scripts that have done their work once the package is packed.
const PACKING_SCRIPTS: [&str; 6] =
    ["prepublishOnly", "prepack", "prepare", "postpack", "publish", "postpublish"];
const GIT_HOSTS: [&str; 3] = ["github.com/", "gitlab.com/", "bitbucket.org/"];

pub struct Rewritten {
    pub json: Value,
    /// The folders of the `workspace:` dependencies that are installed with it, by the name that it uses.
    pub siblings: BTreeMap<String, PathBuf>,
}

/// A package that needs nothing of pnpm, and is in no workspace of pnpm's, stays as npm would publish it.
pub fn rewrite(manifest: &Manifest, monorepo: Option<&Monorepo>) -> Result<Rewritten> {
    let (mut json, mut siblings) = (manifest.json.clone(), BTreeMap::new());
    for field in DEPENDENCY_FIELDS {
        for (name, spec) in manifest.dependencies(field) {
            let (published, sibling) =
                Dependency { manifest, monorepo, name }.published(spec).map_err(|problem| {
                    let problem = problem.context(format!("`{field}` has {name} at {spec}"));
                    problem.code(Code::InvalidFile).in_file(&manifest.file)
                })?;
            json[field][name] = published.into();
            if field != "devDependencies" {
                siblings.extend(sibling.map(|sibling| (name.to_owned(), sibling.dir().to_owned())));
            }
        }
    }
    apply_publish_config(&mut json);
    if json != manifest.json || monorepo.is_some_and(Monorepo::is_pnpms) {
        tidy(&mut json);
    }
    Ok(Rewritten { json, siblings })
}

/// Whether `publishConfig` changes which files of the package run.
pub fn moves_entry(manifest: &Manifest) -> bool {
    let differs =
        |key: &&str| manifest.json["publishConfig"].get(key).is_some_and(|it| *it != manifest.json[key]);
    ["directory", "name", "main", "exports", "imports", "type"].iter().any(differs)
}

struct Dependency<'a> {
    /// Of the package that has the dependency.
    manifest: &'a Manifest,
    monorepo: Option<&'a Monorepo>,
    name: &'a str,
}

impl Dependency<'_> {
    /// The spec as other machines can use it, and the workspace's package if it names one.
    fn published(&self, spec: &str) -> Result<(String, Option<Manifest>)> {
        let spec = match spec.strip_prefix("catalog:") {
            Some(catalog) => self.in_catalog(catalog.trim())?,
            None => spec,
        };
        if let Some(wanted) = spec.strip_prefix("jsr:") {
            let (name, range) =
                if wanted.starts_with('@') { split_name(wanted) } else { (self.name, Some(wanted)) };
            let mirrored = format!("npm:@jsr/{}", name.trim_start_matches('@').replace('/', "__"));
            return Ok((range.map_or(mirrored.clone(), |range| format!("{mirrored}@{range}")), None));
        }
        // A peer may accept other versions as well, as in `workspace:^ || ^1.0.0`.
        let (mut choices, mut sibling) = (Vec::new(), None);
        for choice in spec.split("||") {
            let Some(wanted) = choice.trim().strip_prefix("workspace:") else {
                choices.push(choice.to_owned());
                continue;
            };
            let (published, member) = self.in_workspace(wanted)?;
            choices.push(choice.replace(choice.trim(), &published));
            sibling = member;
        }
        Ok((choices.join("||"), sibling))
    }

    fn in_catalog(&self, catalog: &str) -> Result<&str> {
        let monorepo = self.monorepo.ok_or_else(outside_workspace)?;
        monorepo.catalog_entry(catalog, self.name).ok_or_else(|| {
            problem!("that catalog has no such entry").hint(format!("add it in {}", monorepo.file.display()))
        })
    }

    /// `wanted` is a path, a range, a bare operator such as `^`, or `NAME@` before one of the last two.
    fn in_workspace(&self, wanted: &str) -> Result<(String, Option<Manifest>)> {
        let (member, name, range) = if wanted.starts_with("./") || wanted.starts_with("../") {
            (Manifest::read(&files::clean(self.manifest.dir().join(wanted))).ok(), wanted, "")
        } else {
            let (name, range) = wanted.rsplit_once('@').unwrap_or((self.name, wanted));
            let mut members = self.monorepo.into_iter().flat_map(Monorepo::members);
            (members.find(|member| member.name() == Some(name)).cloned(), name, range)
        };
        let published_name =
            member.as_ref().and_then(|it| it.json["publishConfig"]["name"].as_str().or(it.name()));
        let range = match (range, &member) {
            ("" | "*" | "^" | "~" | ">=" | ">" | "<=" | "<", None) => {
                let monorepo = self.monorepo.ok_or_else(outside_workspace)?;
                let hint = format!("correct the name, or list its folder in {}", monorepo.file.display());
                return Err(problem!("the workspace has no package {name}").hint(hint));
            }
            ("" | "*" | "^" | "~" | ">=" | ">" | "<=" | "<", Some(member)) => {
                let version = member.version().ok_or_else(|| {
                    problem!("that package has no version")
                        .hint(format!("give it one in {}", member.file.display()))
                })?;
                format!("{}{version}", range.trim_start_matches('*'))
            }
            _ => range.to_owned(),
        };
        let name = published_name.unwrap_or(name);
        Ok((if name == self.name { range } else { format!("npm:{name}@{range}") }, member))
    }
}

fn outside_workspace() -> Problem {
    problem!("the package is in no workspace").hint(
        "list its folder under `packages` in pnpm-workspace.yaml, or write the range of a published version",
    )
}

fn apply_publish_config(json: &mut Value) {
    let Some(mut config) = json["publishConfig"].as_object().cloned() else { return };
    let count = config.len();
    for field in REPLACEABLE.split(' ') {
        if let Some(value) = config.shift_remove(field) {
            json[field] = value;
        }
    }
    if config.is_empty() && count > 0 {
        remove(json, "publishConfig");
    } else {
        json["publishConfig"] = config.into();
    }
}

/// Drops what only the author's tools read, and writes the rest in its usual form.
fn tidy(json: &mut Value) {
    remove(json, "pnpm");
    remove(json, "packageManager");
    if let Some(scripts) = json.get_mut("scripts") {
        PACKING_SCRIPTS.iter().for_each(|event| remove(scripts, event));
    }
    if let Some((version, _build)) = json["version"].as_str().and_then(|version| version.split_once('+')) {
        json["version"] = version.into();
    }
    if let (Some(path), Some(name)) = (json["bin"].as_str(), json["name"].as_str()) {
        json["bin"] = json!({ name.rsplit('/').next().unwrap_or(name): path });
    }
    if let Some(url) = json["repository"].as_str() {
        json["repository"] = json!({ "type": "git", "url": url });
    }
    if let Some(url) = json["repository"]["url"].as_str().and_then(hosted_url) {
        json["repository"]["url"] = url.into();
    }
}

/// The full address of a repository on one of the hosts that have short forms.
fn hosted_url(written: &str) -> Option<String> {
    let Ok(Spec::Git(GitSpec { url, reference, .. })) = Spec::parse(written) else { return None };
    let repository = GitSpec::repository(&url);
    let scheme = match url.split_once("://") {
        _ if !GIT_HOSTS.iter().any(|host| repository.starts_with(host)) => return None,
        Some(("https", _)) => "git+https://",
        Some(("git", _)) => "git://",
        Some(("ssh", _)) | None => "git+ssh://git@",
        Some(_) => return None,
    };
    let branch = match &reference {
        // The address of a folder's page goes on after the branch.
        GitRef::Named(name) if !written.contains('#') => format!("#{}", name.split('/').next()?),
        GitRef::Named(name) => format!("#{name}"),
        _ => String::new(),
    };
    Some(format!("{scheme}{repository}.git{branch}"))
}

fn remove(object: &mut Value, key: &str) {
    if let Some(fields) = object.as_object_mut() {
        fields.shift_remove(key);
    }
}
