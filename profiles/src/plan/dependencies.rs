//! The edits that change which packages a profile has, and which of its bundles are on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::{Code, Problem, Remedy, Result, files, problem, text};
use bundle::check::Files;
use bundle::manifest::{Manifest, is_host_package};
use bundle::pack::{self, Monorepo};
use installer::Host;
use resolver::{Detail, Freshness, Graph, Selector, Source, Spec, Unlock, Version};

use super::change::Change;
use super::intent::Mount;
use crate::snapshot::Snapshot;

/// What the edits leave for the steps that know the packages.
#[derive(Default)]
pub struct Edited {
    /// The packages whose locked versions may move.
    pub unlock: Unlock,
    /// Dependencies to save with their resolved version, and what goes before it, such as `^`.
    pub save: BTreeMap<String, String>,
    pub added: Vec<(String, Mount)>,
    /// What was wrong with each file that was repaired.
    pub repairs: Vec<String>,
}

pub struct Dependencies<'a> {
    pub change: &'a Change<'a>,
    pub host: &'a Host,
    pub pins: &'a Graph,
    pub files: &'a mut Snapshot,
    pub edited: &'a mut Edited,
}

impl Dependencies<'_> {
    /// Returns the package's name.
    pub fn add(&mut self, argument: &str, exact: bool) -> Result<String> {
        let (name, text) = Spec::split_argument(argument);
        let had = name.and_then(|name| self.files.manifest().ok()?.dependencies().remove(name));
        // As in pnpm, a bare name leaves a dependency as it is, wherever that is from.
        let is_kept = had.is_some() && name == Some(argument);
        let text = match &had {
            Some(edge) if is_kept => edge.spec.clone(),
            _ => self.anchored(text)?,
        };
        let spec = Spec::parse(&text)?;
        let name = match (name, &spec) {
            (Some(name), _) => name.to_owned(),
            (None, Spec::Registry { name: Some(name), .. }) => name.clone(),
            (None, Spec::Registry { .. }) => return Err(not_a_package(argument)),
            (None, _) => {
                self.change
                    .fetcher(self.files, Files::default(), &Graph::default())?
                    .locate(None, &spec)?
                    .name
            }
        };
        if self.host.shared()?.contains(&name) {
            self.change
                .note(&format!("{name} comes with the host, {}, so there is nothing to install", self.host));
            return Ok(name);
        }
        if is_kept && !exact {
            let kept = problem!("{name} is a dependency already").of_package(&name).remedy(Remedy::Update);
            self.change.profile.context.reporter.advise(&kept);
            return Ok(name);
        }
        let operator = match &spec {
            _ if exact => Some(""),
            // A tag is saved in the style that the dependency had.
            Spec::Registry { selector: Selector::Tag(_), .. } => {
                had.and_then(|edge| operator_of(&edge.spec)).or(Some("^"))
            }
            _ => operator_of(&text).filter(|operator| !operator.is_empty()),
        };
        self.edited.save.extend(saved_prefix(&spec, operator).map(|prefix| (name.clone(), prefix)));
        if !is_kept {
            self.edited.unlock.roots.insert(name.clone());
        }
        self.files.edit_manifest(|manifest| manifest.set_dependency(&name, &text))?;
        Ok(name)
    }

    /// A spec as package.json should hold it: a path no longer depends on the current folder.
    fn anchored(&self, text: &str) -> Result<String> {
        let profile = self.change.profile;
        // `fixtures/demo` also reads as a GitHub repository, but a folder that is here is what was meant.
        let is_folder = !text.contains(':')
            && text.contains(['/', '\\'])
            && Path::new(text).join("package.json").exists();
        let (mut scheme, path) =
            match if is_folder { Spec::Link(text.to_owned()) } else { Spec::parse(text)? } {
                Spec::Link(path) => ("link", path),
                Spec::File(path) => ("file", path),
                _ => return Ok(text.to_owned()),
            };
        let path = files::resolve(&files::absolute(".")?, &path);
        if files::real(&path).is_ok_and(|path| files::real(&profile.dir).is_ok_and(|own| path == own)) {
            return Err(problem!("`{text}` is the profile's own folder")
                .code(Code::InvalidArgument)
                .hint("name the plugin's folder"));
        }
        // Nothing installs a linked folder's dependencies, so one that lacks them is copied.
        if scheme == "link"
            && !text.starts_with("link:")
            && let Ok(manifest) = Manifest::read(&path)
            && let Some((needed, _)) = uninstalled_dependencies(&manifest).find(|(_, spec)| is_remote(spec))
        {
            self.change.note(&format!(
                "copying {}, since it needs {needed} and has no node_modules with it",
                path.display()
            ));
            scheme = "file";
        }
        Ok(format!("{scheme}:{}", profile.path_to(&path)))
    }

    pub fn supply_links(&mut self) -> Result<()> {
        let mut pending: Vec<_> =
            self.files.manifest()?.dependencies().into_values().map(|edge| edge.spec).collect();
        let mut seen = BTreeSet::new();
        while let Some(spec) = pending.pop() {
            let Ok(Spec::Link(path)) = Spec::parse(&spec) else { continue };
            let folder = self.change.profile.local_path(&path);
            let Ok(manifest) = Manifest::read(&folder) else { continue };
            if !seen.insert(files::real(&folder)?) {
                continue;
            }
            for (name, spec) in needs_of_link(&manifest)? {
                self.files.edit_manifest(|manifest| manifest.set_dependency(&name, &spec))?;
                pending.push(spec);
            }
        }
        Ok(())
    }

    /// Treats the dependencies that were written into package.json by hand as added.
    pub fn add_unlocked(&mut self) -> Result<()> {
        let unlocked = self
            .files
            .manifest()?
            .dependencies()
            .into_keys()
            .filter(|name| !self.pins.roots.contains_key(name));
        self.edited.added.extend(unlocked.map(|name| (name, Mount::AsBundle)));
        Ok(())
    }

    pub fn remove(&mut self, names: &[String]) -> Result<()> {
        names.iter().try_for_each(|name| self.ensure_known(name))?;
        self.files.edit_manifest(|manifest| {
            for name in names {
                manifest.set_listed(name, false);
                manifest.remove_dependency(name);
            }
        })
    }

    pub fn update(&mut self, arguments: &[String], latest: bool) -> Result<()> {
        let (dependencies, pins) = (self.files.manifest()?.dependencies(), self.pins);
        self.edited.unlock.everything = arguments.is_empty();
        for argument in arguments {
            let (pattern, range) = resolver::split_name(argument);
            if range.is_some() && dependencies.contains_key(pattern) {
                self.add(argument, false)?;
                continue;
            }
            // An optional package that the registry lacked is known only by its edge.
            let edges = pins.packages.values().flat_map(|package| &package.edges);
            let optional =
                edges.filter(|(_, edge)| edge.kind == resolver::EdgeKind::Optional).map(|(name, _)| name);
            let known = dependencies
                .keys()
                .chain(pins.packages.values().map(|package| &package.name))
                .chain(optional);
            let named: Vec<_> = known.filter(|name| resolver::name_matches(pattern, name)).collect();
            if named.is_empty() {
                return Err(self.unknown(pattern));
            }
            let aliased = named.iter().filter_map(|alias| Some(&pins.root(alias)?.name));
            self.edited.unlock.names.extend(aliased.chain(named.iter().copied()).cloned());
        }

        let (registry, mut to_latest) = (&self.change.registry, Vec::new());
        for (alias, edge) in &dependencies {
            if !arguments.is_empty() && !self.edited.unlock.names.contains(alias) {
                continue;
            }
            let spec = Spec::parse(&edge.spec)?;
            let Spec::Registry { selector: Selector::Range(_), .. } = &spec else { continue };
            let operator = operator_of(&edge.spec).or(latest.then_some("^"));
            self.edited.save.extend(saved_prefix(&spec, operator).map(|prefix| (alias.clone(), prefix)));
            if latest
                && let Some(installed) = pins.root(alias).filter(|package| package.source == Source::Registry)
            {
                registry.prefetch(&installed.name, Detail::Abbreviated, Freshness::Fresh);
                to_latest.extend(saved_prefix(&spec, Some("latest")).map(|spec| (alias, spec, installed)));
            }
        }
        for (alias, spec, installed) in to_latest {
            // A prerelease that is ahead of the `latest` tag must not move back to it.
            let packument = registry.packument(&installed.name, Detail::Abbreviated, Freshness::Fresh)?;
            if packument.is_some_and(|packument| packument.tags.get("latest") >= Some(&installed.version)) {
                self.files.edit_manifest(|manifest| manifest.set_dependency(alias, &spec))?;
            }
        }
        Ok(())
    }

    pub fn set_listed(&mut self, name: &str, is_listed: bool) -> Result<()> {
        if !(is_listed && self.host.shared()?.contains(name)) {
            self.ensure_known(name)?;
        }
        self.files.edit_manifest(|manifest| manifest.set_listed(name, is_listed))
    }

    pub fn move_bundle(&mut self, name: &str, other: Option<&str>, after: bool) -> Result<()> {
        let position = |bundles: &[String], wanted: &str| {
            let absent =
                || problem!("{wanted} is not another of the profile's bundles").code(Code::NotInProfile);
            bundles
                .iter()
                .position(|bundle| bundle == wanted)
                .ok_or_else(|| absent().remedy(Remedy::SeePackages))
        };
        let mut bundles = self.files.manifest()?.bundles();
        let moved = bundles.remove(position(&bundles, name)?);
        let index = match other {
            Some(other) => position(&bundles, other)? + usize::from(after),
            None if after => bundles.len(),
            None => 0,
        };
        bundles.insert(index, moved);
        self.files.edit_manifest(|manifest| manifest.edit_bundles(|listed| *listed = bundles))
    }

    fn ensure_known(&self, name: &str) -> Result<()> {
        let manifest = self.files.manifest()?;
        if manifest.dependencies().contains_key(name) || manifest.lists(name) {
            Ok(())
        } else {
            Err(self.unknown(name))
        }
    }

    fn unknown(&self, name: &str) -> Problem {
        let known: Vec<_> = self
            .files
            .manifest()
            .iter()
            .flat_map(|it| it.dependencies().into_keys().chain(it.bundles()))
            .collect();
        let unknown = problem!("profile {} does not have {name}", self.change.profile)
            .code(Code::NotInProfile)
            .of_package(name);
        match text::closest(name, known.iter().map(String::as_str)) {
            Some(meant) => unknown.hint(format!("did you mean {meant}?")),
            None => unknown.remedy(Remedy::SeePackages),
        }
    }
}

/// What goes before the resolved version in package.json; `None` keeps the spec as it was typed.
fn saved_prefix(spec: &Spec, operator: Option<&str>) -> Option<String> {
    let Spec::Registry { name, .. } = spec else { return None };
    Some(name.as_ref().map(|name| format!("npm:{name}@")).unwrap_or_default() + operator?)
}

/// `^`, `~` or nothing, where a spec is that and one whole version.
fn operator_of(spec: &str) -> Option<&'static str> {
    let Ok(Spec::Registry { selector: Selector::Range(range), .. }) = Spec::parse(spec) else { return None };
    let range = range.to_string();
    let is_before_version =
        |operator: &&str| range.strip_prefix(operator).is_some_and(|rest| Version::parse(rest).is_ok());
    ["^", "~", ""].into_iter().find(is_before_version)
}

/// The dependencies that Node would not find from a package's folder.
fn uninstalled_dependencies(manifest: &Manifest) -> impl Iterator<Item = (&str, &str)> {
    let is_installed =
        |name: &str| manifest.dir().ancestors().any(|above| above.join("node_modules").join(name).exists());
    manifest.dependencies("dependencies").filter(move |(name, _)| {
        resolver::is_valid_name(name) && !is_host_package(name) && !is_installed(name)
    })
}

fn is_remote(spec: &str) -> bool {
    matches!(Spec::parse(spec), Ok(Spec::Registry { .. } | Spec::Git(_) | Spec::Url(_)))
}

/// Those, with specs that a profile can install: a catalog's entry, or a link to the workspace's package.
fn needs_of_link(manifest: &Manifest) -> Result<Vec<(String, String)>> {
    let mut needs = Vec::new();
    let missing: Vec<_> = uninstalled_dependencies(manifest).collect();
    if missing.is_empty() {
        return Ok(needs);
    }
    let published = pack::rewrite(manifest, Monorepo::around(manifest.dir())?.as_ref())?;
    for (name, _) in missing {
        match (published.siblings.get(name), published.json["dependencies"][name].as_str()) {
            (Some(folder), _) => needs.push((name.to_owned(), format!("link:{}", files::slashed(folder)))),
            (None, Some(spec)) if is_remote(spec) => needs.push((name.to_owned(), spec.to_owned())),
            _ => {}
        }
    }
    Ok(needs)
}

fn not_a_package(argument: &str) -> Problem {
    problem!("`{argument}` names no package")
        .code(Code::InvalidArgument)
        .hint("write NAME, NAME@RANGE, a path such as ./DIR, a URL or github:USER/REPO")
}
