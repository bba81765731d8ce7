//! `profile capture`: the home's skills, presets, settings and instructions, copied into a profile.

use std::path::{Path, PathBuf};

use base::{Code, Finding, Problem, Result, files, problem, text};
use layers::{Value, secrets, yaml};
use profiles::{Effect, Intent, Mode, Policy, Profile, Snapshot, open};
use runtime::Launch;

use crate::change::change;
use crate::home;
use crate::share::leaks;

/// What the profile already has stays, and no secret comes along.
pub fn capture(profile: &Profile, policy: Policy) -> Result<Effect> {
    let mut files = open::whole(profile, Mode::Sync)?.files;
    files.edit_manifest(|manifest| manifest.set_agent())?;
    files.load_agent()?;
    let (context, folder) = (&profile.context, files.agent_folder().unwrap_or_default());

    let mut items = vec![(format!("{folder}/AGENTS.md"), context.home.join("AGENTS.md"))];
    let named =
        |kind: &str, path: PathBuf| Some((format!("{folder}/{kind}/{}", path.file_name()?.to_str()?), path));
    for root in home::skill_folders(context) {
        items.extend(skills_in(&root, profile).into_iter().filter_map(|skill| named("skills", skill)));
    }
    let presets = files::children(&context.home.join(home::PRESETS));
    let presets = presets.into_iter().filter(|preset| preset.join("agent.cordis.yml").exists());
    items.extend(presets.filter_map(|preset| named("presets", preset)));
    for (name, source) in items {
        copy(&mut files, &name, &source, profile)?;
    }
    merge_settings(&mut files, &format!("{folder}/settings.yaml"), profile)?;

    if files.manifest()?.is_isolated() && context.home_patch().exists() {
        let patch = context.home_patch();
        context.reporter.note(&format!("left out {}, which `lock --patch` can take in", patch.display()));
    }
    change(profile, &Intent { files: Some(files), ..Intent::edit([]) }, "capture", policy)
}

/// The skills that dsh loads from a folder.
fn skills_in(root: &Path, profile: &Profile) -> Vec<PathBuf> {
    let dropped: Vec<_> =
        bundle::check::skills(&[root.to_owned()]).into_iter().filter(Finding::is_error).collect();
    dropped.iter().for_each(|finding| profile.context.reporter.warn(&finding.problem));
    let mut skills = files::children(root);
    skills.retain(|skill| {
        let is_skill =
            skill.join("SKILL.md").is_file() || skill.extension().is_some_and(|ending| ending == "md");
        let is_hidden = skill.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut faulty = dropped.iter().filter_map(|finding| finding.problem.file.as_ref());
        is_skill && !is_hidden && !faulty.any(|file| file.starts_with(skill))
    });
    skills
}

/// Copies a file or a folder whole, or not at all.
fn copy(files: &mut Snapshot, name: &str, source: &Path, profile: &Profile) -> Result<()> {
    let mut item = Snapshot::empty(&files.dir);
    if source.is_dir() {
        item.load_folder(name, source)?
    } else {
        item.load_as(name, source)?
    }
    let reporter = &profile.context.reporter;
    if files.files.keys().any(|held| Path::new(held).starts_with(name)) {
        if item.files.iter().any(|(held, bytes)| files.get(held) != Some(bytes)) {
            reporter.note(&format!("left out {}, since the profile has its own {name}", source.display()));
        }
        return Ok(());
    }
    let original = |held: &str| files::clean(source.join(held[name.len()..].trim_start_matches('/')));
    let found = item.files.iter().flat_map(|(held, bytes)| leaks::in_file(&original(held), bytes));
    match found.into_iter().next() {
        Some(secret) => reporter.warn(&secret.context(format!("left out {name}"))),
        None => {
            files.files.extend(item.files);
            files.modes.extend(item.modes);
        }
    }
    Ok(())
}

/// Adds the home's sections that the profile lacks. The page's looks stay in the home.
fn merge_settings(files: &mut Snapshot, name: &str, profile: &Profile) -> Result<()> {
    let (source, target) = (profile.context.home.join("settings.yaml"), files.dir.join(name));
    if !source.exists() {
        return Ok(());
    }
    let theirs = yaml::parse(&text::read(&source)?, &source)?;
    let before = files.text(name)?.unwrap_or_default().into_owned();
    let (own, masked, mut merged) = (yaml::parse(&before, &target)?, secrets::mask(&theirs), before.clone());
    for (section, value) in
        theirs.entries().filter(|(section, _)| !Launch::PERSONAL_SETTINGS.contains(section))
    {
        let mut left_out = Vec::new();
        let value = without_secrets(value, masked.get(section), &mut left_out);
        match own.get(section) {
            None => merged = yaml::set(&merged, &target, &[section], Some(&value))?,
            Some(held) if *held == value => continue,
            Some(_) => {
                profile
                    .context
                    .reporter
                    .note(&format!("left out the settings of {section}, since the profile has its own"));
                continue;
            }
        }
        for problem in left_out {
            profile.context.reporter.warn(&problem.in_file(&source).hint(leaks::SETTING_HINT));
        }
    }
    if merged != before {
        files.set(name, merged);
    }
    Ok(())
}

/// A map less the keys that its `masked` twin hides something of.
fn without_secrets(value: &Value, masked: Option<&Value>, left_out: &mut Vec<Problem>) -> Value {
    let mut kept = Vec::new();
    for (key, inner) in value.entries() {
        let twin = masked.and_then(|masked| masked.get(key));
        if twin == Some(inner) {
            kept.push((key.to_owned(), inner.clone()));
        } else if twin.is_some() && inner.as_map().is_some() {
            kept.push((key.to_owned(), without_secrets(inner, twin, left_out)));
        } else {
            let secret = problem!("left out a setting that holds a secret").code(Code::Secret);
            left_out.push(Problem { line: value.line_of(key), ..secret });
        }
    }
    kept.into_iter().collect()
}
