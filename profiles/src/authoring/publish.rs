//! Publishing a package, and finding published ones.

use std::path::Path;

use base::{Result, problem, text};
use bundle::manifest::Manifest;
use registry_client::{Release, SearchHit};
use resolver::{Range, Version};

use super::{PackOptions, Packed, identity, pack, run_scripts};
use crate::Context;

const KEYWORD: &str = "dsh-plugin";

#[derive(Clone, Debug, Default)]
pub struct PublishOptions {
    pub pack: PackOptions,
    pub tag: Option<String>,
    pub access: Option<String>,
    pub otp: Option<String>,
    pub dry_run: bool,
}

pub struct Published {
    pub packed: Packed,
    pub registry: String,
    pub tag: String,
}

pub fn publish(context: &Context, dir: &Path, options: &PublishOptions) -> Result<Published> {
    tag_for(&Manifest::read(dir)?, options)?;
    run_scripts(context, dir, &["prepublishOnly"], options.pack)?;
    let packed = pack(context, dir, options.pack, |_| Ok(()))?;
    let Packed { manifest, name, version, .. } = &packed;
    let (tag, configured) =
        (tag_for(manifest, options)?, |key: &str| manifest.json["publishConfig"][key].as_str());

    let scope_key = format!("{}:registry", name.split('/').next().unwrap_or_default());
    let address =
        context.registry_url.clone().or(configured(&scope_key).or(configured("registry")).map(str::to_owned));
    let registry = Context { registry_url: address, ..context.clone() }.registry_for_all_scopes(dir);
    let latest = registry.ensure_unpublished(name, version)?;
    if let Some(latest) =
        latest.filter(|latest| tag.is_none() && latest > version && latest.pre_release.is_empty())
    {
        return Err(problem!("{version} is older than {latest}, which `latest` points at")
            .hint("name a tag for it with --tag"));
    }
    let tag = tag.unwrap_or("latest".to_owned());
    if !options.dry_run {
        let readme = packed.files.iter().find(|file| file.path.eq_ignore_ascii_case("readme.md"));
        let readme = readme.and_then(|file| text::read(&dir.join(&file.path)).ok());
        context.reporter.progress(&format!("uploading {name} {version}"), 0, 0);
        registry.publish(&Release {
            name,
            version,
            manifest: &manifest.json,
            readme: readme.as_deref(),
            tarball: &packed.tarball,
            tag: &tag,
            access: options.access.as_deref().or(configured("access")),
            otp: options.otp.as_deref(),
        })?;
        run_scripts(context, dir, &["publish", "postpublish"], options.pack)?;
    }
    Ok(Published { registry: registry.url_for(name)?.to_string(), packed, tag })
}

/// The tag that was asked for, if any. Fails for a package that must not be published so.
fn tag_for(manifest: &Manifest, options: &PublishOptions) -> Result<Option<String>> {
    let (name, version): (_, Version) = identity(manifest)?;
    let tag = options.tag.as_deref().or(manifest.json["publishConfig"]["tag"].as_str());
    match tag {
        _ if manifest.json["private"] == true || manifest.json["private"] == "true" => {
            Err(problem!("{name} is private")
                .in_file(&manifest.file)
                .hint("take out `private` to publish it"))
        }
        None if !version.pre_release.is_empty() => {
            Err(problem!("{version} is a prerelease, and would become `latest`")
                .hint("name a tag for it, as with --tag next"))
        }
        Some(tag) if Range::parse(tag).is_some() => {
            Err(problem!("the tag `{tag}` reads as a version range").hint("use a word, such as next"))
        }
        tag => Ok(tag.map(str::to_owned)),
    }
}

/// Bundles, which by custom have the `dsh-plugin` keyword.
pub fn search(context: &Context, words: &str) -> Result<Vec<SearchHit>> {
    let registry = context.registry(&base::files::absolute(".")?);
    let mut hits = registry.search(format!("keywords:{KEYWORD} {words}").trim())?;
    if hits.is_empty() {
        // Smaller registries know no qualifiers.
        hits = registry.search(if words.is_empty() { KEYWORD } else { words })?;
    }
    let is_bundle = |hit: &SearchHit| {
        hit.keywords.iter().any(|keyword| keyword == KEYWORD)
            || hit.name.contains("dsh")
            || hit.keywords.is_empty()
    };
    Ok(hits.into_iter().filter(is_bundle).collect())
}
