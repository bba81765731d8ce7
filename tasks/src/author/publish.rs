//! Publishing a package, and finding published ones.

use std::path::Path;
use std::sync::Arc;

use base::{Result, problem, text};
use bundle::manifest::Manifest;
use installer::Context;
use profiles::TrialKind;
use registry_client::{Options, Registry, Release};
use resolver::Range;

use super::boot;
use super::pack::{PackOptions, Packed, identity, npm_project, pack, run_scripts};

#[derive(Clone, Debug)]
pub struct PublishOptions {
    pub pack: PackOptions,
    pub tag: Option<String>,
    pub access: Option<String>,
    pub otp: Option<String>,
    pub dry_run: bool,
    pub trial: TrialKind,
}

pub struct Published {
    pub packed: Packed,
    pub registry: String,
    pub tag: String,
}

pub fn publish(context: &Context, dir: &Path, options: &PublishOptions) -> Result<Published> {
    // A refusal comes before any script, and again after them, since they may edit package.json.
    Target::of(context, dir, &Manifest::read(dir)?, options)?;
    run_scripts(context, dir, &["prepublishOnly"], options.pack)?;
    let packed = pack(context, dir, options.pack, |_| Ok(()))?;
    let Packed { contents, name, version, .. } = &packed;
    // A `publishConfig.directory` has a package.json of its own, and the settings stay the project's.
    let mut manifest = contents.manifest.clone();
    manifest.json["publishConfig"] = Manifest::read(dir)?.json["publishConfig"].take();
    let Target { registry, tag, access, otp } = Target::of(context, dir, &manifest, options)?;

    let latest = registry.ensure_unpublished(name, version)?;
    if let Some(latest) =
        latest.filter(|latest| tag.is_none() && latest > version && latest.pre_release.is_empty())
    {
        return Err(problem!("{version} is older than {latest}, which `latest` points at")
            .hint("raise `version` in package.json, or name a tag for it with --tag"));
    }
    if options.trial != TrialKind::Skipped {
        let findings = boot::prove(context, &manifest, dir, options.trial).into_iter();
        let (errors, warnings): (Vec<_>, Vec<_>) =
            findings.partition(|it| it.is_error() || options.pack.strict);
        warnings.iter().for_each(|warning| context.reporter.warn(&warning.problem));
        context.fail_on(errors.into_iter().map(|error| error.problem))?;
    }
    let tag = tag.unwrap_or("latest".to_owned());
    if options.dry_run {
        registry.doubts(name)?.iter().for_each(|problem| context.reporter.warn(problem));
    } else {
        let is_readme = |path: &str| path.to_lowercase().split('.').next() == Some("readme");
        // README.md goes before README.zh.md.
        let readme = contents
            .files
            .iter()
            .map(|file| &file.path)
            .filter(|path| is_readme(path))
            .min_by_key(|path| path.len());
        let mut manifest = bundle::pack::registry_manifest(contents)?;
        if let Some(file) = readme {
            manifest["readme"] = text::read(&contents.source(file)).unwrap_or_default().into();
            manifest["readmeFilename"] = file.as_str().into();
        }
        context.reporter.progress(&format!("uploading {name} {version}"), 0, 0);
        registry.publish(&Release {
            name,
            version,
            manifest: &manifest,
            tarball: &packed.tarball,
            tag: &tag,
            access: access.as_deref(),
            otp: otp.as_deref(),
        })?;
        run_scripts(context, dir, &["publish", "postpublish"], options.pack).map_err(|problem| {
            problem
                .context(format!("{name} {version} is published"))
                .hint("correct the script, and run it by hand")
        })?;
    }
    Ok(Published { registry: registry.url_for(name)?.to_string(), packed, tag })
}

/// Where and how to publish: by the command line, else `publishConfig`, else .npmrc.
struct Target {
    registry: Arc<Registry>,
    tag: Option<String>,
    access: Option<String>,
    otp: Option<String>,
}

impl Target {
    /// Fails for a package that must not be published so.
    fn of(context: &Context, dir: &Path, manifest: &Manifest, options: &PublishOptions) -> Result<Self> {
        let (name, version) = identity(manifest)?;
        if manifest.is_private() {
            return Err(problem!("{name} is private")
                .in_file(&manifest.file)
                .hint("take out `private` to publish it"));
        }
        let configured = |key: &str| manifest.json["publishConfig"][key].as_str().map(str::to_owned);
        let at = |registry_url| Context { registry_url, ..context.clone() };
        let scope_key = format!("{}:registry", name.split('/').next().unwrap_or_default());
        // As in npm, a scope's registry in .npmrc outranks `publishConfig.registry`.
        let registry = match context.registry_url.clone().or(configured(&scope_key)) {
            Some(url) => Registry::new(Options {
                over_scopes: true,
                ..at(Some(url)).registry_options(&npm_project(dir))
            }),
            None => at(configured("registry")).registry(&npm_project(dir)),
        };
        let setting = |given: &Option<String>, key: &str| -> Result<_> {
            Ok(given.clone().or(configured(key)).or(registry.setting(key)?.map(str::to_owned)))
        };
        let (tag, access) = (setting(&options.tag, "tag")?, setting(&options.access, "access")?);
        let otp = setting(&options.otp, "otp")?;

        let is_word = |tag: &str| tag.chars().all(|c| c.is_ascii_alphanumeric() || "-_.!~*'()".contains(c));
        match &tag {
            None if !version.pre_release.is_empty() => {
                Err(problem!("{version} is a prerelease, and would become `latest`")
                    .hint("name a tag for it, as with --tag next"))
            }
            Some(tag) if Range::parse(tag).is_some() || !is_word(tag) => {
                Err(problem!("`{tag}` cannot be a tag")
                    .hint("use a word that is no version range, such as next"))
            }
            _ if access.as_deref() == Some("restricted") && !name.starts_with('@') => {
                Err(problem!("{name} has no scope, so its access cannot be restricted")
                    .hint(format!("name it @SCOPE/{name}, or publish it with --access public")))
            }
            _ => Ok(Self { registry, tag, access, otp }),
        }
    }
}
