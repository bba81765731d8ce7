//! pnpm's queries, answered in the shape of its `--json`.

use base::{Code, Result, problem, text};
use profiles::{Lock, Mode, Profile, open};
use resolver::{Detail, Freshness, Policy, Source, Spec};
use serde_json::{Map, Value, json};

use crate::inspect;

/// The manifest of the version that `NAME[@RANGE]` means, with the package's versions, tags and times.
pub fn view(profile: &Profile, argument: &str) -> Result<Value> {
    let (name, spec) = Spec::split_argument(argument);
    let (Some(name), Spec::Registry { selector, .. }) = (name, Spec::parse(spec)?) else {
        let unfit = problem!("`{argument}` is not a package of a registry").code(Code::InvalidArgument);
        return Err(unfit.hint("write NAME or NAME@RANGE"));
    };
    let registry = profile.context.registry(&profile.dir);
    let Some(packument) = registry.packument(name, Detail::Full, Freshness::Fresh)? else {
        let missing =
            problem!("{} has no package named {name}", registry.url_for(name)?).code(Code::NotFound);
        return Err(missing.of_package(name).hint("check the name"));
    };
    let version = Policy::default().best(&packument, &selector)?;
    let document: Value = text::parse_json(packument.json().as_bytes(), name.as_ref())?;
    let mut answer = document["versions"][version.to_string()].as_object().cloned().unwrap_or_default();
    let versions: Vec<_> = packument.versions().collect();
    answer.insert("versions".into(), json!(versions));
    answer.insert("versionsCount".into(), json!(versions.len()));
    for (key, source) in [("distTags", "dist-tags"), ("dist-tags", "dist-tags"), ("time", "time")] {
        answer.extend(document.get(source).map(|value| (key.to_owned(), value.clone())));
    }
    Ok(answer.into())
}

/// The one project, with its direct dependencies whose names are `wanted`.
pub fn list(profile: &Profile, wanted: impl Fn(&str) -> bool) -> Result<Value> {
    let view = open::whole(profile, Mode::Sync)?;
    let graph = Lock::of(&view.files)?.map(|lock| lock.graph).unwrap_or_default();
    let registry = profile.context.registry(&profile.dir);
    let own = &view.manifest.json;
    let mut project = json!({ "name": own["name"], "path": profile.dir, "private": own["private"] == true });
    for alias in graph.roots.keys().filter(|alias| wanted(alias)) {
        let Some(package) = graph.root(alias) else { continue };
        let mut entry = json!({ "from": package.name, "version": package.version });
        match package.source {
            Source::Link(_) => entry["version"] = package.reference().into(),
            Source::Registry => {
                entry["resolved"] =
                    registry.usual_tarball_url(&package.name, &package.version)?.as_str().into();
            }
            _ => entry["resolved"] = package.reference().into(),
        }
        entry["path"] = json!(profile.modules().join(alias));
        project[view.manifest.field_of(alias)][alias] = entry;
    }
    Ok(json!([project]))
}

/// By name, the direct dependencies that are `wanted` and have something newer.
pub fn outdated(profile: &Profile, wanted: impl Fn(&str) -> bool) -> Result<Map<String, Value>> {
    let manifest = open::layers(profile)?.manifest;
    let (outdated, unreachable) = inspect::outdated(profile, wanted)?;
    unreachable.iter().for_each(|problem| profile.context.reporter.warn(problem));
    let entry = |it: inspect::Outdated| {
        let entry = json!({
            "current": it.current,
            "latest": it.latest,
            "wanted": it.wanted,
            "isDeprecated": it.is_deprecated,
            "dependencyType": manifest.field_of(&it.name),
        });
        (it.name, entry)
    };
    Ok(outdated.into_iter().map(entry).collect())
}
