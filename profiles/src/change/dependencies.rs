//! The edits that change which packages a profile has, and which of its bundles are on.

use std::path::Path;

use base::{Problem, Result, files, problem, text};
use bundle::manifest::{Manifest, is_host_package};
use layers::edit;
use resolver::{Detail, Freshness, Selector, Source, Spec, Version};

use super::Draft;
use crate::checks::package_of;
use crate::profile::{LOCK, PATCH, local_path, slashed};

#[derive(Clone, Debug, Default)]
pub struct AddOptions {
    /// Save the version itself, not a range.
    pub exact: bool,
    /// Insert a row with this id for a plain plugin package.
    pub row: Option<String>,
}

impl Draft {
    /// Adds one `[NAME@]SPEC`, with a path relative to the current folder. Returns its name.
    pub fn add(&mut self, argument: &str, options: &AddOptions) -> Result<String> {
        let host = self.host()?;
        let (name, text) = Spec::split_argument(argument);
        let had = name.and_then(|name| self.manifest().ok()?.dependencies().remove(name));
        // As in pnpm, a bare name leaves a dependency as it is, wherever that is from.
        let kept = had.as_ref().filter(|_| name == Some(argument));
        let text = kept.map_or_else(|| self.anchored(text), |edge| Ok(edge.spec.clone()))?;
        let spec = Spec::parse(&text)?;
        let name = match (name, &spec) {
            (Some(name), _) => name.to_owned(),
            (None, Spec::Registry { name: Some(name), .. }) => name.clone(),
            (None, Spec::Registry { .. }) => return Err(not_a_package(argument)),
            (None, _) => self.fetcher()?.locate(None, &spec)?.name,
        };
        self.row = options.row.clone().or(self.row.take());
        self.added.push(name.clone());
        if host.shared()?.contains(&name) {
            self.profile
                .context
                .reporter
                .note(&format!("{name} comes with the host, {host}, so there is nothing to install"));
            return Ok(name);
        }
        if kept.is_some() && !options.exact {
            let update = self.profile.plugin_command(&format!("update {name}"));
            self.profile
                .context
                .reporter
                .note(&format!("{name} is a dependency already; move it with {update}"));
            return Ok(name);
        }
        // A tag is saved in the style that the dependency had.
        let style = had.as_ref().filter(|_| !options.exact).and_then(|edge| operator_of(&edge.spec));
        let operator = match &spec {
            _ if options.exact => Some(""),
            Spec::Registry { selector: Selector::Tag(_), .. } => style.or(Some("^")),
            _ => operator_of(&text).filter(|operator| !operator.is_empty()),
        };
        self.save.extend(saved_prefix(&spec, operator).map(|prefix| (name.clone(), prefix)));
        self.unlock.roots.extend(kept.is_none().then(|| name.clone()));
        self.edit_manifest(|manifest| manifest.set_dependency(&name, &text))?;
        Ok(name)
    }

    /// A spec as package.json should hold it: a path no longer depends on the current folder.
    fn anchored(&self, text: &str) -> Result<String> {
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
        let path = local_path(&files::absolute(".")?, &path);
        if path.canonicalize().is_ok_and(|path| self.profile.dir.canonicalize().is_ok_and(|own| path == own))
        {
            return Err(problem!("`{text}` is the profile's own folder").hint("name the plugin's folder"));
        }
        if scheme == "link" && !text.starts_with("link:") && self.profile.context.stands_in_for.is_none() {
            // Nothing installs a linked folder's dependencies, so one that lacks them is copied.
            if let Some((needed, _)) = uninstalled_dependencies(&path).first() {
                let note = format!(
                    "copying {}, since it needs {needed} and has no node_modules with it",
                    path.display()
                );
                self.profile.context.reporter.note(&note);
                scheme = "file";
            }
        }
        let inside = path.strip_prefix(self.profile.origin()).ok().filter(|inside| *inside != "");
        Ok(format!("{scheme}:{}", slashed(inside.unwrap_or(&path))))
    }

    /// Installs what a linked folder needs and lacks beside it, where dshpin's hook will find it.
    pub(crate) fn add_needs_of_link(&mut self, name: &str) -> Result<()> {
        let spec =
            self.manifest()?.dependencies().get(name).map(|edge| Spec::parse(&edge.spec)).transpose()?;
        let Some(Spec::Link(path)) = spec else { return Ok(()) };
        let needs = uninstalled_dependencies(&self.profile.local_path(&path));
        self.edit_manifest(|manifest| {
            needs.iter().for_each(|(name, spec)| manifest.set_dependency(name, spec))
        })
    }

    /// Treats the dependencies that were written into package.json by hand as added.
    pub fn add_unlocked(&mut self) -> Result<()> {
        if self.files.get(LOCK).is_some() {
            let pins = self.pins()?;
            self.added = self
                .manifest()?
                .dependencies()
                .into_keys()
                .filter(|name| !pins.roots.contains_key(name))
                .collect();
        }
        Ok(())
    }

    /// With `rows`, the rows that the profile's own patch inserts for them go too.
    pub fn remove(&mut self, names: &[String], rows: bool) -> Result<()> {
        for name in names {
            let was_there = self.edit_manifest(|manifest| {
                let was_listed = manifest.bundles().contains(name);
                manifest.edit_bundles(|bundles| bundles.retain(|bundle| bundle != name));
                manifest.remove_dependency(name) || was_listed
            })?;
            if !was_there && !self.removed.contains(name) {
                return Err(self.unknown(name));
            }
            self.removed.insert(name.clone());
        }
        if rows {
            let is_chosen = |_: Option<&str>, module: Option<&str>| {
                module.and_then(package_of).is_some_and(|p| names.iter().any(|n| n == p))
            };
            let file = self.profile.dir.join(PATCH);
            self.edit_patch(|text| edit::remove_rows(text, &file, is_chosen))?;
        }
        Ok(())
    }

    /// Moves packages, or all with no names, as far as their ranges allow or with `latest` beyond.
    pub fn update(&mut self, arguments: &[String], latest: bool) -> Result<()> {
        let (dependencies, pins) = (self.manifest()?.dependencies(), self.pins()?);
        self.unlock.everything = arguments.is_empty();
        for argument in arguments {
            match resolver::split_name(argument) {
                (name, Some(_)) if dependencies.contains_key(name) => {
                    self.add(argument, &AddOptions::default())?;
                    self.added.pop();
                }
                (pattern, _) => {
                    let known =
                        dependencies.keys().chain(pins.packages.values().map(|package| &package.name));
                    let named: Vec<_> = known.filter(|name| resolver::name_matches(pattern, name)).collect();
                    if named.is_empty() {
                        return Err(self.unknown(pattern));
                    }
                    let aliased = named.iter().filter_map(|alias| Some(&pins.root(alias)?.name));
                    self.unlock.names.extend(aliased.chain(named.iter().copied()).cloned());
                }
            }
        }

        let mut chosen = Vec::new();
        for (alias, edge) in dependencies
            .iter()
            .filter(|(alias, _)| arguments.is_empty() || self.unlock.names.contains(*alias))
        {
            let spec = Spec::parse(&edge.spec)?;
            let Spec::Registry { name, selector: Selector::Range(_) } = &spec else { continue };
            let aliased = name.as_ref().map(|name| format!("npm:{name}@")).unwrap_or_default();
            let operator = operator_of(&edge.spec).or(latest.then_some("^"));
            self.save.extend(saved_prefix(&spec, operator).map(|prefix| (alias.clone(), prefix)));
            if let Some(installed) =
                pins.root(alias).filter(|package| latest && package.source == Source::Registry)
            {
                self.registry.prefetch(&installed.name, Detail::Abbreviated, Freshness::Fresh);
                chosen.push((alias, aliased + "latest", installed));
            }
        }
        let mut manifest = self.manifest()?;
        for (alias, spec, installed) in chosen {
            // A prerelease that is ahead of the `latest` tag must not move back to it.
            let packument =
                self.registry.packument(&installed.name, Detail::Abbreviated, Freshness::Fresh)?;
            if packument.is_some_and(|packument| packument.tags.get("latest") >= Some(&installed.version)) {
                manifest.set_dependency(alias, &spec);
            }
        }
        self.edit_manifest(|current| *current = manifest)
    }

    pub fn enable(&mut self, name: &str) -> Result<()> {
        if !self.manifest()?.dependencies().contains_key(name) && !self.host()?.shared()?.contains(name) {
            return Err(self.unknown(name));
        }
        self.edit_manifest(|manifest| manifest.edit_bundles(|bundles| list_once(bundles, name)))
    }

    pub fn disable(&mut self, name: &str) -> Result<()> {
        let manifest = self.manifest()?;
        if !manifest.dependencies().contains_key(name)
            && !manifest.bundles().iter().any(|bundle| bundle == name)
        {
            return Err(self.unknown(name));
        }
        self.edit_manifest(|manifest| {
            manifest.edit_bundles(|bundles| bundles.retain(|bundle| bundle != name))
        })
    }

    /// Puts a bundle before or `after` another; with no other, first or last.
    pub fn move_bundle(&mut self, name: &str, other: Option<&str>, after: bool) -> Result<()> {
        let mut bundles = self.manifest()?.bundles();
        let position = |bundles: &[String], wanted: &str| {
            bundles.iter().position(|bundle| bundle == wanted).ok_or_else(|| {
                problem!("{wanted} is not another of the profile's bundles")
                    .hint(format!("see {}", self.profile.plugin_command("list")))
            })
        };
        let moved = bundles.remove(position(&bundles, name)?);
        let end = if after { bundles.len() } else { 0 };
        let index = other
            .map_or(Ok(end), |other| position(&bundles, other).map(|index| index + usize::from(after)))?;
        bundles.insert(index, moved);
        self.edit_manifest(|manifest| manifest.edit_bundles(|listed| *listed = bundles))
    }

    fn unknown(&self, name: &str) -> Problem {
        let manifest = self.before.manifest().ok().flatten();
        let known: Vec<_> =
            manifest.iter().flat_map(|m| m.dependencies().into_keys().chain(m.bundles())).collect();
        problem!("profile {} does not have {name}", self.profile.name).hint(
            match text::closest(name, known.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean {meant}?"),
                None => format!("see {}", self.profile.plugin_command("list")),
            },
        )
    }
}

pub(super) fn list_once(bundles: &mut Vec<String>, name: &str) {
    if !bundles.iter().any(|bundle| bundle == name) {
        bundles.push(name.to_owned());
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

fn uninstalled_dependencies(dir: &Path) -> Vec<(String, String)> {
    let Ok(manifest) = Manifest::read(dir) else { return Vec::new() };
    let is_installed =
        |name: &str| dir.ancestors().any(|above| above.join("node_modules").join(name).exists());
    let is_remote =
        |spec: &str| matches!(Spec::parse(spec), Ok(Spec::Registry { .. } | Spec::Git(_) | Spec::Url(_)));
    let wanted = manifest
        .dependencies("dependencies")
        .filter(|(name, spec)| resolver::is_valid_name(name) && is_remote(spec));
    let missing = wanted.filter(|(name, _)| !is_host_package(name) && !is_installed(name));
    missing.map(|(name, spec)| (name.to_owned(), spec.to_owned())).collect()
}

fn not_a_package(argument: &str) -> Problem {
    problem!("`{argument}` names no package")
        .hint("write NAME, NAME@RANGE, a path such as ./DIR, a URL or github:USER/REPO")
}
