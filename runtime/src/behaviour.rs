//! The one table of what each version of the dsh host does.

use js_semver::Version;

type Release = (u64, u64, u64);

const BASE: &str = "@deepseek-ai/dsh-base";

/// Each template's name, the first release that has it, and its bundles.
const TEMPLATES: [(&str, Release, &[&str]); 5] = [
    ("web", (0, 0, 0), &[BASE, "@deepseek-ai/dsh-web-app"]),
    ("headless", (0, 0, 0), &[BASE, "@deepseek-ai/dsh-headless"]),
    ("acp", (0, 1, 5), &[BASE, "@deepseek-ai/dsh-acp-app"]),
    ("sdk", (0, 1, 5), &[BASE, "@deepseek-ai/dsh-sdk-app"]),
    ("sdk-minimal", (0, 1, 5), &["@deepseek-ai/dsh-sdk-minimal"]),
];

/// Each bundle that the host takes off a profile's list, and the first release that does.
const RETIRED_BUNDLES: [(&str, Release); 1] = [("@deepseek-ai/dsh-experimental-schedule-bundle", (0, 2, 1))];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    /// An inserted row's path becomes a `file://` URL, resolved beside its patch file.
    pub file_urls: bool,
    /// Patches are YAML 1.2 core, and the children of a replaced group are addressable.
    pub core_schema: bool,
    /// `dsh.bundle.patch` may be a list of files.
    pub patch_lists: bool,
    /// `dsh.bundle.platforms` skips a layer on other platforms.
    pub platform_layers: bool,
    /// A package's `engines.dsh`, if it has one, alone decides whether it accepts the host.
    pub engines_decide: bool,
    /// Any failing or waiting row stops the boot, and not only a core row.
    pub failing_row_stops_boot: bool,
    /// A bundle that is missing, unreadable or incompatible is left out, and the rest boots.
    pub skips_bundles: bool,
    /// A change to the list of bundles takes effect without a restart.
    pub live_bundles: bool,
    /// A linked plugin gets the host's packages that it lists as peers, without dshpin's hook.
    pub supplies_linked_peers: bool,
    /// Settings live in each profile's patch, and a boot moves settings.yaml there.
    pub imports_settings: bool,
    /// No profile may be named `desktop`, in any letter case.
    pub reserves_desktop: bool,
    /// The host answers `--dump-config-schema`.
    pub dumps_schema: bool,
    /// The host can read a `.credentials.yaml` that has a `version`.
    pub reads_versioned_credentials: bool,
    release: Release,
}

impl Behaviour {
    /// The section of settings.yaml that overrides a host plugin's config. Most are named after it.
    pub fn settings_section(module: &str) -> Option<&str> {
        Some(match module.rsplit('/').next()?.strip_prefix("dsh-")? {
            "bash-local" | "bash-sandbox" | "pwsh-local" | "pwsh-sandbox" => "shell",
            "permission-presets" => "permission",
            name => name,
        })
    }

    pub fn of(version: &Version) -> Self {
        // A prerelease behaves as the release that it leads to.
        let release = (version.major, version.minor, version.patch);
        let after = |last: &str| Version::parse(last).is_ok_and(|last| *version > last);
        Self {
            file_urls: release >= (0, 1, 3),
            core_schema: after("0.2.2-rc.3"),
            patch_lists: release >= (0, 1, 7),
            platform_layers: after("0.2.1-rc.2"),
            engines_decide: after("0.2.1-alpha.3"),
            failing_row_stops_boot: release <= (0, 1, 5),
            skips_bundles: release >= (0, 1, 7),
            live_bundles: release >= (0, 1, 7),
            supplies_linked_peers: release >= (0, 1, 7),
            imports_settings: release >= (0, 1, 7),
            reserves_desktop: release >= (0, 1, 5),
            dumps_schema: release >= (0, 1, 7),
            reads_versioned_credentials: release >= (0, 1, 1),
            release,
        }
    }

    /// The bundles of a template that this host has.
    pub fn template(&self, name: &str) -> Option<&'static [&'static str]> {
        let found = TEMPLATES.iter().find(|(template, since, _)| *template == name && self.release >= *since);
        found.map(|(_, _, bundles)| *bundles)
    }

    pub fn has_retired(&self, bundle: &str) -> bool {
        RETIRED_BUNDLES.iter().any(|(name, since)| *name == bundle && self.release >= *since)
    }

    /// Whether any host has a template of this name.
    pub fn is_template(name: &str) -> bool {
        TEMPLATES.iter().any(|(template, ..)| *template == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(version: &str) -> Behaviour {
        Behaviour::of(&Version::parse(version).unwrap())
    }

    #[test]
    fn each_change_starts_at_its_version() {
        let flips = |before, after, field: fn(Behaviour) -> bool| {
            assert!(!field(of(before)) && field(of(after)), "between {before} and {after}");
        };
        flips("0.1.0-rc.8", "0.1.1-rc.2", |host| host.reads_versioned_credentials);
        flips("0.1.2", "0.1.3-alpha.1", |host| host.file_urls);
        flips("0.1.5-rc.2", "0.1.6-alpha.1", |host| !host.failing_row_stops_boot);
        flips("0.1.3", "0.1.5-rc.2", |host| host.reserves_desktop);
        flips("0.1.6", "0.1.7-rc.1", |host| host.patch_lists && host.dumps_schema);
        flips("0.1.6", "0.1.7-rc.1", |host| host.skips_bundles && host.imports_settings);
        flips("0.2.0-rc.2", "0.2.1-alpha.1", |host| host.has_retired(RETIRED_BUNDLES[0].0));
        flips("0.2.1-rc.2", "0.2.2-alpha.1", |host| host.platform_layers);
        flips("0.2.1-alpha.3", "0.2.1-alpha.4", |host| host.engines_decide);
        flips("0.2.2-rc.3", "0.2.2-rc.10", |host| host.core_schema);
    }

    #[test]
    fn a_host_has_only_the_templates_of_its_time() {
        assert_eq!(of("0.1.0-rc.8").template("web").unwrap(), [BASE, "@deepseek-ai/dsh-web-app"]);
        assert_eq!(of("0.1.0-rc.8").template("acp"), None);
        assert_eq!(of("0.1.5-rc.2").template("sdk-minimal").unwrap(), ["@deepseek-ai/dsh-sdk-minimal"]);
        assert!(Behaviour::is_template("acp") && !Behaviour::is_template("mine"));
    }
}
