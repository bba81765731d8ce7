//! The settings of pnpm-workspace.yaml that dshpin honours.

use std::collections::{BTreeMap, BTreeSet};

use base::{Code, Result, problem};
use bundle::manifest::is_host_package;
use installer::Context;
use jiff::{SignedDuration, Timestamp};
use layers::{Value, yaml};
use resolver::{MinimumAge, Overrides, Spec};

use super::approvals::Approvals;
use crate::names::{MANIFEST, WORKSPACE, is_inside};
use crate::snapshot::Snapshot;

#[derive(Clone, Default)]
pub struct Workspace {
    /// The user's own, without those that keep host packages out.
    pub overrides: Overrides,
    /// Host packages that pnpm is told not to install.
    pub kept_out: BTreeSet<String>,
    /// From `NAME[@RANGE]` to a patch file in the profile.
    pub patches: BTreeMap<String, String>,
    pub approvals: Approvals,
    /// For how many minutes a release is held back, and the packages that are not.
    release_age: (f64, Vec<String>),
    /// Folders, or `folder/*`, whose packages a `workspace:` spec may name.
    pub members: Vec<String>,
}

impl Workspace {
    pub const TEMPLATE: &str = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n";

    pub fn of(files: &Snapshot) -> Result<Self> {
        let (dir, manifest) = (&files.dir, files.manifest()?);
        let (file, text) = (dir.join(WORKSPACE), files.text(WORKSPACE)?.unwrap_or_default());
        let settings = yaml::parse(&text, &file)?;
        // pnpm 10 and earlier also read these from package.json.
        let legacy = yaml::parse(&manifest.json["pnpm"].to_string(), &dir.join(MANIFEST))?;
        let setting = |key: &str| settings.get(key).or(legacy.get(key)).unwrap_or(&Value::Null);
        let invalid = |key: &str, why: &str| {
            problem!("`{key}` {why}")
                .code(Code::InvalidFile)
                .at(&file, settings.line_of(key).unwrap_or(1))
                .hint("correct the file at that line")
        };
        let strings = |key| {
            setting(key).items().iter().filter_map(Value::as_str).map(str::to_owned).collect::<Vec<_>>()
        };
        let pairs = |key| -> Result<BTreeMap<String, String>> {
            let pair = |(name, value): (&str, &Value)| match value {
                Value::String(value) => Ok((name.to_owned(), value.clone())),
                _ => Err(invalid(key, &format!("needs the value of {name} in quotes"))),
            };
            // dshpin adds to the workspace file's maps, which must not hide those of package.json.
            [&legacy, &settings]
                .into_iter()
                .filter_map(|source| source.get(key))
                .flat_map(Value::entries)
                .map(pair)
                .collect()
        };

        let (kept_out, mut overrides): (BTreeMap<_, _>, BTreeMap<_, _>) = pairs("overrides")?
            .into_iter()
            .partition(|(name, spec)| is_host_package(name) && spec == Overrides::DROP);
        let dependencies = manifest.dependencies();
        for spec in overrides.values_mut().filter(|spec| spec.starts_with('$')) {
            let direct = dependencies.get(&spec[1..]);
            *spec = direct
                .ok_or_else(|| invalid("overrides", &format!("refers to {spec}, which is no dependency")))?
                .spec
                .clone();
        }
        let mut patches = pairs("patchedDependencies")?;
        patches
            .values_mut()
            .for_each(|path| *path = path.replace('\\', "/").trim_start_matches("./").to_owned());
        if let Some(path) = patches.values().find(|path| !is_inside(path)) {
            return Err(invalid(
                "patchedDependencies",
                &format!("names {path}, which is outside the profile"),
            ));
        }
        let minutes = match setting("minimumReleaseAge") {
            Value::Null => 0.0,
            other => {
                other.as_f64().ok_or_else(|| invalid("minimumReleaseAge", "is not a number of minutes"))?
            }
        };

        let allowed = strings("onlyBuiltDependencies").into_iter().map(|key| (key, true));
        let ignored = strings("ignoredBuiltDependencies").into_iter().map(|key| (key, false));
        // Any other value is pnpm's placeholder for a choice not yet made.
        let decided = [&legacy, &settings]
            .into_iter()
            .filter_map(|source| source.get("allowBuilds"))
            .flat_map(Value::entries);
        let decided = decided.filter_map(|(key, value)| Some((key.to_owned(), value.as_bool()?)));
        let is_held = |key: &str| {
            let line = setting("allowBuilds").line_of(key).and_then(|line| text.lines().nth(line - 1));
            line.is_some_and(|line| line.trim_end().ends_with(Approvals::UNDECIDED))
        };
        let decided = decided.filter(|(key, allowed)| *allowed || !is_held(key));
        Ok(Self {
            overrides: Overrides(overrides),
            kept_out: kept_out.into_keys().collect(),
            patches,
            approvals: Approvals {
                rules: allowed.chain(ignored).chain(decided).collect(),
                everything: setting("dangerouslyAllowAllBuilds").as_bool() == Some(true),
                direct: dependencies.values().filter_map(|edge| Spec::parse(&edge.spec).ok()).collect(),
            },
            release_age: (minutes, strings("minimumReleaseAgeExclude")),
            members: strings("packages"),
        })
    }

    /// The file's `minimumReleaseAge`, unless the command line has one.
    pub fn minimum_age(&self, context: &Context) -> Option<MinimumAge> {
        let (minutes, mut exclude) = self.release_age.clone();
        let given = context.settings.get("minimum-release-age").and_then(|text| text.parse().ok());
        let minutes = given.unwrap_or(minutes);
        exclude.extend(context.settings.get("minimum-release-age-exclude").cloned());
        let age = SignedDuration::from_secs((minutes * 60.0) as i64);
        (minutes > 0.0).then(|| MinimumAge { now: Timestamp::now(), age, exclude })
    }
}
