//! Moving a profile between machines. An archive is a gzipped tar of `export.json`, the profile's
//! files under `profile/`, and optionally tarballs under `packages/`.

use std::collections::BTreeMap;
use std::io::{BufWriter, Read};
use std::path::Path;

use base::{Problem, Result, files, parallel, problem, text};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use layers::{Value, secrets, yaml};
use resolver::{Graph, Package, Platform, Source, Spec};
use serde::{Deserialize, Serialize};
use store::Integrity;

use crate::packages::{git_record_name, pack};
use crate::profile::{
    MANIFEST, PNPM_LOCK, Snapshot, WORKSPACE, Workspace, append, is_inside, local_path, slashed,
};
use crate::{Draft, HostKind, Origin, Plan, Profile, Rules};

const FORMAT: u32 = 1;
const ABOUT: &str = "export.json";

#[derive(Default, Deserialize, Serialize)]
struct About {
    format: u32,
    /// From a git package's locked reference to the integrity of its packed commit.
    #[serde(default)]
    git: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packages {
    None,
    ThisPlatform,
    AllPlatforms,
}

/// Writes the archive, and returns what it could not hold.
pub fn export(profile: &Profile, packages: Packages, output: &Path) -> Result<Vec<String>> {
    profile.ensure_known()?;
    let rules = Rules { reread_files: true, ..Rules::default() };
    let pending = Draft::open(profile, rules)?.plan()?;
    refuse_secrets(&pending, profile)?;
    pending.commit("lock before export")?;

    let mut draft = Draft::open(profile, rules)?;
    vendor_local_dependencies(&mut draft, profile)?;
    let plan = draft.plan()?;
    plan.ensure_sound()?;
    if plan.host.kind == HostKind::Source {
        return Err(problem!("the host is a folder on this machine")
            .hint("pin a released one with `dshpin host use VERSION`"));
    }
    let tarballs = if packages == Packages::None { Vec::new() } else { tarballs(&plan, packages)? };
    let git = tarballs.iter().filter(|(package, _)| matches!(package.source, Source::Git { .. }));
    let about = About {
        format: FORMAT,
        git: git.map(|(package, tarball)| (package.reference(), tarball.to_string())).collect(),
    };

    let folder = output.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    let temporary = tempfile::Builder::new()
        .prefix(".dshpin-tmp")
        .make_in(folder, |path| fs_err::File::create_new(path))?;
    // Tarballs do not compress twice.
    let level = if tarballs.is_empty() { Compression::default() } else { Compression::none() };
    let mut archive = tar::Builder::new(GzEncoder::new(BufWriter::new(temporary.as_file()), level));
    append(&mut archive, ABOUT, serde_json::json!(about).to_string().as_bytes())?;
    plan.files().append_to(&mut archive)?;
    for tarball in
        tarballs.iter().map(|(_, tarball)| (tarball.file_name(), tarball)).collect::<BTreeMap<_, _>>()
    {
        append(
            &mut archive,
            &format!("packages/{}", tarball.0),
            &fs_err::read(profile.context.store.tarball_path(tarball.1))?,
        )?;
    }
    archive.into_inner()?.finish()?.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    fs_err::rename(temporary.into_temp_path(), output)?;

    let tree = plan.stack.tree_of(Origin::is_locked);
    let rows = tree.rows();
    let loose = rows.iter().filter_map(|row| row.name).filter(|name| {
        name.starts_with(['.', '/']) || name.starts_with("file:") || Path::new(name).is_absolute()
    });
    Ok(loose
        .map(|name| format!("the plugin file {name}"))
        .chain(crate::diagnose::of_machine(&profile.context))
        .collect())
}

fn refuse_secrets(plan: &Plan, profile: &Profile) -> Result<()> {
    plan.stack.ensure_whole()?;
    let own = plan.stack.iter().filter(|(origin, _)| matches!(origin, Origin::Profile | Origin::Overlay));
    let in_layers = own
        .flat_map(|(_, layer)| secrets::find(layer).into_iter().map(move |secret| (layer, secret)))
        .map(|(layer, secret)| {
            let key = secret.key.rsplit('.').next().unwrap_or_default().to_owned();
            let variable: String = key
                .chars()
                .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
                .collect();
            problem!("{} holds a secret, which an export must not carry", secret.key)
                .at(&layer.file, secret.line)
                .hint(format!("take it from the environment: `{key}: !!js process.env.{variable}`"))
        });
    let mut found: Vec<_> = in_layers.collect();
    for name in [MANIFEST, WORKSPACE] {
        let content = plan.files().text(name)?.unwrap_or_default();
        let has_credential =
            |line: &str| line.split(['"', '\'', ' ']).any(|word| secrets::strip_url(word) != word);
        found.extend(content.lines().position(has_credential).map(|index| {
            problem!("this URL holds a credential, which an export must not carry")
                .at(profile.dir.join(name), index + 1)
                .hint("move it to .npmrc or git's credential helper")
        }));
    }
    profile.context.fail_on(found)
}

/// Turns each linked or copied path into a tarball inside the profile.
fn vendor_local_dependencies(draft: &mut Draft, profile: &Profile) -> Result<()> {
    let graph = draft.files.lock()?.map(|lock| lock.graph).unwrap_or_default();
    for (alias, package) in graph.roots.keys().filter_map(|alias| Some((alias, graph.root(alias)?))) {
        let (Source::Link(path) | Source::File(path)) = &package.source else { continue };
        if draft.files.get(path).is_some() {
            continue;
        }
        let source = profile.local_path(path);
        let stored = package
            .integrity
            .as_deref()
            .map(Integrity::parse)
            .transpose()?
            .filter(|tarball| profile.context.store.has_tarball(tarball));
        let tarball = match stored {
            Some(tarball) => files::read(&profile.context.store.tarball_path(&tarball))?,
            None if source.is_dir() => pack(&source)?,
            None => files::read(&source)?,
        };
        if source.is_dir() {
            crate::authoring::without_credentials(&source)?;
        }
        let name = format!("vendor/{}", bundle::pack::file_name(alias, &package.version.to_string()));
        draft.put(&name, tarball)?;
        draft.edit_manifest(|manifest| manifest.set_dependency(alias, &format!("file:{name}")))?;
    }
    Ok(())
}

fn tarballs(plan: &Plan, wanted: Packages) -> Result<Vec<(Package, Integrity)>> {
    let needed = |graph: Graph| {
        let runs_here = |edge: &resolver::Edge| {
            !edge.kind.is_optional() || graph.target(edge).is_some_and(|p| p.runs_on(&Platform::current()))
        };
        let keys = graph.reachable(|edge| wanted == Packages::AllPlatforms || runs_here(edge));
        graph.packages.into_iter().filter(move |(key, _)| keys.contains(key)).map(|(_, package)| package)
    };
    let packages: Vec<_> = needed(plan.host.pin()?.graph()?).chain(needed(plan.graph.clone())).collect();
    let fetched = parallel::map(&packages, |package| plan.stage.fetcher().tarball(package));
    packages.into_iter().zip(fetched).map(|(package, tarball)| Ok((package, tarball?))).collect()
}

/// Gives a draft the files of an archive or of a folder. Build approvals come only if `trusted`.
pub fn import(draft: &mut Draft, profile: &Profile, source: &Path, trusted: bool) -> Result<()> {
    let mut files = if source.is_dir() { read_folder(source)? } else { read_archive(source, profile)? };
    let Some(mut manifest) = files.manifest()? else {
        return Err(problem!("{} holds no profile: it has no package.json", source.display())
            .hint("name a file made by `dshpin profile export`"));
    };
    // It is written again from dshpin.lock, and a stale one must not outvote that.
    if files.get(crate::profile::LOCK).is_some() {
        files.files.remove(PNPM_LOCK);
    }
    let offered = files.workspace(&manifest)?.approvals;
    let own = draft
        .files
        .text(WORKSPACE)?
        .map(|text| yaml::parse(&text, &profile.dir.join(WORKSPACE)))
        .transpose()?
        .unwrap_or_default();
    if !trusted
        && let Some(settings) = manifest.json.get_mut("pnpm").and_then(serde_json::Value::as_object_mut)
    {
        settings.retain(|key, _| !Workspace::APPROVAL_KEYS.contains(&key.as_str()));
    }
    manifest.rename(&profile.name);
    draft.replace_files(files)?;
    draft.edit_manifest(|current| current.json = manifest.json)?;

    for key in Workspace::APPROVAL_KEYS.into_iter().filter(|_| !trusted) {
        let theirs = draft
            .files
            .text(WORKSPACE)?
            .map(|text| yaml::parse(&text, source))
            .transpose()?
            .unwrap_or(Value::Null);
        if theirs.get(key) != own.get(key) {
            draft.set_in_workspace(&[key], own.get(key))?;
        }
    }
    let manifest = draft.manifest()?;
    let kept = draft.files.workspace(&manifest)?.approvals;
    let dropped: Vec<_> = offered
        .rules
        .iter()
        .filter(|(name, allowed)| **allowed && !kept.rules.contains_key(*name))
        .map(|(name, _)| &**name)
        .collect();
    if !dropped.is_empty() {
        profile.context.reporter.note(&format!(
            "left out the build approvals for {}; --allow-builds takes them over",
            dropped.join(", ")
        ));
    }
    Ok(())
}

/// Paths that lead out of the folder are made absolute, since the files are about to leave it.
pub(crate) fn read_folder(dir: &Path) -> Result<Snapshot> {
    let mut files = Snapshot::read(dir)?;
    let Some(mut manifest) = files.manifest()? else { return Ok(files) };
    let original = manifest.clone();
    for (name, edge) in original.dependencies() {
        let (scheme, path) = match Spec::parse(&edge.spec) {
            Ok(Spec::Link(path)) => ("link", path),
            Ok(Spec::File(path)) if !is_inside(&path) || files.get(&path).is_none() => ("file", path),
            _ => continue,
        };
        manifest.set_dependency(&name, &format!("{scheme}:{}", slashed(&local_path(dir, &path))));
    }
    if manifest != original {
        files.set(MANIFEST, manifest.to_bytes());
    }
    Ok(files)
}

fn read_archive(file: &Path, profile: &Profile) -> Result<Snapshot> {
    let damaged = |cause: &dyn std::fmt::Display| -> Problem {
        problem!("this is not a whole profile archive: {cause}")
            .in_file(file)
            .hint("make it again with `dshpin profile export`")
    };
    let (store, mut files, mut about) = (&profile.context.store, Snapshot::empty(file), None);
    let mut archive = tar::Archive::new(GzDecoder::new(fs_err::File::open(file)?));
    for entry in archive.entries()? {
        let mut entry = entry.map_err(|error| damaged(&error))?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if path == ABOUT {
            let mut bytes = Vec::new();
            entry.take(files::MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
            if about.insert(text::parse_json::<About>(&bytes, file)?).format > FORMAT {
                return Err(problem!("a newer dshpin made this archive")
                    .in_file(file)
                    .hint("upgrade dshpin"));
            }
        } else if let Some(expected) = path.strip_prefix("packages/").and_then(Integrity::from_file_name) {
            store.add_tarball(&mut entry, Some(&expected)).map_err(|problem| damaged(&problem.message))?;
        } else if entry.header().entry_type().is_file() {
            files.take_entry(&path, &mut entry).map_err(|problem| damaged(&problem.message))?;
        }
    }
    // The checksum is at the very end.
    std::io::copy(&mut archive.into_inner().take(1 << 20), &mut std::io::sink())
        .map_err(|error| damaged(&error))?;
    let about = about.ok_or_else(|| damaged(&format!("it has no {ABOUT}")))?;
    // Nothing proves that a packed commit is that commit, so it stays this profile's own affair.
    for package in files.lock()?.iter().flat_map(|lock| lock.graph.packages.values()) {
        if let Some(tarball) = about.git.get(&package.reference()) {
            files::write_cache(
                &profile.private("imported").join(git_record_name(package, false)),
                tarball.as_bytes(),
            )?;
        }
    }
    Ok(files)
}
