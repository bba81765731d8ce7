//! The edits to a profile's patch, overlays, build approvals and exemptions.

use std::path::Path;

use base::{Result, files, problem, text};
use bundle::check::Files;
use layers::{Dialect, Layer, Value, edit, secrets, yaml};
use resolver::Version;

use super::Draft;
use crate::profile::{EXEMPTIONS, PATCH, PATCH_TEMPLATE, WORKSPACE, is_inside, slashed};
use crate::stack::Places;
use crate::{Origin, Stack};

impl Draft {
    /// Sets a key of a row in the profile's patch.
    pub fn set(&mut self, row: &str, key: &str, value: Value) -> Result<()> {
        self.edit_row(row, Some(key), |below, text, file, dialect| {
            edit::set(below, text, file, dialect, row, key, value)
        })
    }

    pub fn unset(&mut self, row: &str, key: Option<&str>) -> Result<()> {
        self.edit_row(row, key, |below, text, file, dialect| {
            edit::unset(below, text, file, dialect, row, key)
        })
    }

    /// The profile's patch is not the last layer, so this says when a later one has the row or the key.
    fn edit_row(
        &mut self,
        row: &str,
        key: Option<&str>,
        edit: impl FnOnce(&[Layer], &str, &Path, Dialect) -> Result<String>,
    ) -> Result<()> {
        let (stack, file) = (self.stack()?, self.profile.dir.join(PATCH));
        let is_later = |touched: &Path| {
            stack.iter().any(|(origin, layer)| {
                matches!(origin, Origin::Home | Origin::Overlay) && layer.file == touched
            })
        };
        if let Some(found) = stack.tree().row(row).ok().filter(|found| is_later(found.file)) {
            return Err(problem!("row `{row}` is inserted after the profile's patch, which cannot reach it")
                .at(found.file, found.line)
                .hint("change it in this file"));
        }
        self.edit_patch(|text| edit(&stack.layers(Origin::is_bundle), text, &file, stack.dialect))?;

        let explained = key.and_then(|key| {
            layers::explain(&self.stack().ok()?.layers(|_| true), stack.dialect, row, Some(key), false).ok()
        });
        for touch in explained.iter().flat_map(|it| &it.touches).filter(|it| it.won && is_later(&it.file)) {
            let overruled = problem!("this later layer overrides the change").at(&touch.file, touch.line);
            self.profile.context.reporter.warn(&overruled.hint("change or delete that entry too"));
        }
        Ok(())
    }

    /// Fails if a bundle cannot be read; the user's layers that cannot are left out.
    fn stack(&mut self) -> Result<Stack> {
        let (host, manifest) = (self.host()?, self.manifest()?);
        let places = Places {
            profile: &self.profile,
            host: Some(&host),
            dialect: host.dialect(),
            files: &self.files,
            packages: &Files::default(),
        };
        let bundles = Stack::of_bundles(&places, &manifest.bundles(), None).whole()?;
        Ok(bundles.with_users(&places, &manifest.overlays(), &[]))
    }

    /// `edit` gets the text as the host can read it.
    pub(super) fn edit_patch(&mut self, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let (file, dialect) = (self.profile.dir.join(PATCH), self.host()?.dialect());
        let bytes = self.files.get(PATCH).unwrap_or(PATCH_TEMPLATE.as_bytes());
        let readable = match Layer::parse("", &file, bytes, dialect)?.repair {
            Some(repair) => repair.text,
            None => text::decode(bytes, &file)?.into_owned(),
        };
        let edited = edit(&readable)?;
        if edited != readable {
            self.files.set(PATCH, edited);
        }
        Ok(())
    }

    /// Copies a patch file into the profile, to be applied at every boot. Returns its name there.
    pub fn add_overlay(&mut self, file: &Path) -> Result<String> {
        let content = files::read(file)?;
        let layer = Layer::parse("", file, &content, self.host()?.dialect())?;
        let inside = file.strip_prefix(&self.profile.dir).map(slashed).ok().filter(|path| is_inside(path));
        let file_name = file.file_name().unwrap_or_default().to_string_lossy();
        let name = inside.unwrap_or_else(|| {
            format!("overlays/{}", file_name.trim_start_matches('.').replace([':', '\\'], "-"))
        });
        if name == PATCH {
            return Err(problem!("{} is already the profile's own layer", layer.file.display())
                .hint("name another file"));
        }
        for secret in secrets::find(&layer) {
            let hint = format!(
                "write `{}: !!js process.env.{}` before you commit it",
                secret.key,
                secret.variable()
            );
            let problem = problem!("{} holds a secret, and the profile gets a copy", secret.key);
            self.profile.context.reporter.warn(&problem.at(file, secret.line).hint(hint));
        }
        self.put(&name, content)?;
        self.edit_manifest(|manifest| manifest.add_overlay(&name))?;
        Ok(name)
    }

    /// Records whether a package, as `NAME` or `NAME@VERSION`, may run its build scripts.
    pub fn decide_build(&mut self, selector: &str, allowed: bool) -> Result<()> {
        if !resolver::is_valid_name(resolver::split_name(selector).0) {
            return Err(problem!("`{selector}` is not a package name").hint("write NAME or NAME@VERSION"));
        }
        self.set_in_workspace(&["allowBuilds", selector], Some(&allowed.into()))
    }

    pub(crate) fn set_in_workspace(&mut self, path: &[&str], value: Option<&Value>) -> Result<()> {
        let edited = yaml::set(&self.workspace_text()?, &self.profile.dir.join(WORKSPACE), path, value)?;
        self.files.set(WORKSPACE, edited);
        Ok(())
    }

    /// Lets `NAME@VERSION` run on a host version that it does not accept, or takes that back.
    pub fn exempt(&mut self, package: &str, host: Option<&Version>, allowed: bool) -> Result<()> {
        let (name, version) = resolver::split_name(package);
        if !resolver::is_valid_name(name) || version.is_none_or(|version| Version::parse(version).is_err()) {
            return Err(
                problem!("`{package}` is not an exact package version").hint("write it like my-plugin@1.2.3")
            );
        }
        let mut exemptions = self.files.exemptions()?;
        let hosts = exemptions.0.entry(package.to_owned()).or_default();
        let host = host.map(Version::to_string);
        hosts.retain(|listed| host.as_ref().is_some_and(|host| listed != host));
        hosts.extend(host.filter(|_| allowed));
        exemptions.0.retain(|_, hosts| !hosts.is_empty());
        self.files.set(EXEMPTIONS, exemptions.to_bytes());
        Ok(())
    }
}
