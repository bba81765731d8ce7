//! Which registry serves a package, and which credential belongs to which URL.

mod settings;
mod tls;

use std::collections::HashMap;
use std::sync::Arc;

use base::{Problem, Result, problem};
use base64::prelude::{BASE64_STANDARD, Engine};
use deno_npmrc::{
    NPM_DEFAULT_REGISTRY, NpmRc, NpmRegistryUrl, RegistryConfig, ReplaceRegistryHost, ResolvedNpmRc,
};
use layers::secrets;
use url::Url;

use self::settings::Settings;
pub use self::settings::workspace_keys;
use crate::{Options, parse_url};

const PRIVATE: [&str; 5] = ["username", "password", "email", "key", "otp"];

pub struct Npmrc {
    registries: ResolvedNpmRc,
    settings: Settings,
    /// By setting. An address that is no URL matters only when a package needs it.
    unusable: HashMap<String, Problem>,
}

impl Npmrc {
    pub fn load(options: &Options) -> Result<Self> {
        let mut settings = settings::load(&options.project)?;
        settings.extend(options.settings.clone());
        settings.retain(|key, _| !(options.over_scopes && key.starts_with('@')));
        settings.extend(options.registry.clone().map(|url| ("registry".to_owned(), url)));
        let mut unusable = HashMap::new();
        Ok(Self { registries: registries(&settings, &mut unusable)?, settings, unusable })
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// The settings as npm gives them to scripts, which is how `nodedir` or a mirror reaches a build.
    pub fn script_variables(&self) -> Vec<(String, String)> {
        let is_private = |key: &str| key.starts_with(['/', '@', '_']) || PRIVATE.contains(&key);
        let variable = |(key, value): (&String, &String)| {
            let value = if key == "registry" { secrets::strip_url(value) } else { value.trim_end().into() };
            (format!("npm_config_{}", key.replace('-', "_").to_lowercase()), value.into_owned())
        };
        // A certificate that is written out may be longer than a variable can be.
        let public =
            self.settings.iter().filter(|(key, value)| !is_private(key) && !value.contains(['\n', '\0']));
        public.map(variable).collect()
    }

    pub fn registry(&self, name: &str) -> Result<&Url> {
        let of_scope = name.split_once('/').map(|(scope, _)| format!("{scope}:registry"));
        let key = of_scope.filter(|key| self.settings.contains_key(key));
        match self.unusable.get(key.as_deref().unwrap_or("registry")) {
            Some(problem) => Err(problem.clone()),
            None => Ok(self.registries.get_registry_url(name)),
        }
    }

    /// Mirrors often leave the default registry's address in their metadata.
    pub fn through_mirror(&self, tarball: Url, name: &str) -> Url {
        self.registries.replace_tarball_url(tarball, name)
    }

    /// The Authorization header for one URL; `name` is the package that the request is about.
    pub fn authorization(&self, url: &Url, name: Option<&str>) -> Option<String> {
        let known = self.registries.get_all_known_registries_urls();
        let is_downgrade = url.scheme() == "http"
            && known.iter().any(|registry| registry.host() == url.host())
            && known.iter().all(|registry| registry.origin() != url.origin());
        let config = match name {
            _ if is_downgrade => return None,
            Some(name) => self.registries.tarball_config_for_package(url, name)?,
            None => self.registries.tarball_config(url)?,
        };
        if let Some(token) = &config.auth_token {
            return Some(format!("Bearer {token}"));
        }
        let from_parts = || {
            let password = BASE64_STANDARD.decode(config.password.as_ref()?).ok()?;
            Some(BASE64_STANDARD.encode([config.username.as_ref()?.as_bytes(), b":", &password].concat()))
        };
        Some(format!("Basic {}", config.auth.clone().or_else(from_parts)?))
    }
}

fn registries(settings: &Settings, unusable: &mut HashMap<String, Problem>) -> Result<ResolvedNpmRc> {
    let (mut npmrc, mut credentials) = (NpmRc::default(), credentials(settings));
    for (key, address) in settings {
        let scope = key.strip_prefix('@').and_then(|key| key.strip_suffix(":registry"));
        if scope.is_none() && key != "registry" {
            continue;
        }
        let mut url = match parse_url(address) {
            Ok(url) => url,
            Err(problem) => {
                let problem =
                    problem.hint(format!("correct {key} in .npmrc, or set the variable that it names"));
                unusable.insert(key.clone(), problem);
                continue;
            }
        };
        if let Some(password) = url.password() {
            let pair: Vec<_> =
                percent_encoding::percent_decode_str(&format!("{}:{password}", url.username())).collect();
            let auth = Some(BASE64_STANDARD.encode(pair));
            credentials.insert(place_of(&url), RegistryConfig { auth, ..RegistryConfig::default() });
        }
        _ = (url.set_username(""), url.set_password(None));
        match scope {
            Some(scope) => _ = npmrc.scope_registries.insert(scope.to_owned(), url.into()),
            None => npmrc.registry = Some(url.into()),
        }
    }
    npmrc.registry_configs =
        credentials.into_iter().map(|(place, config)| (place, Arc::new(config))).collect();
    npmrc.replace_registry_host = settings.get("replace-registry-host").map(|value| match value.as_str() {
        "npmjs" => ReplaceRegistryHost::NpmJs,
        "never" => ReplaceRegistryHost::Never,
        "always" => ReplaceRegistryHost::Always,
        host => {
            Url::parse(host).map_or(ReplaceRegistryHost::Hostname(host.to_owned()), ReplaceRegistryHost::Url)
        }
    });
    let default = NpmRegistryUrl { url: parse_url(NPM_DEFAULT_REGISTRY)?, from_env: false };
    npmrc.as_resolved(&default).map_err(|_| {
        problem!("the registry settings cannot be read").hint("check the registry lines in .npmrc")
    })
}

/// By place. A place with only other settings must not hide the credential of one above it.
fn credentials(settings: &Settings) -> HashMap<String, RegistryConfig> {
    let mut credentials: HashMap<_, RegistryConfig> = HashMap::new();
    for (key, value) in settings {
        let Some((place, field)) = key.strip_prefix("//").and_then(|key| key.rsplit_once(':')) else {
            continue;
        };
        let config = credentials.entry(format!("{}/", place.trim_end_matches('/'))).or_default();
        let slot = match field {
            "_authToken" => &mut config.auth_token,
            "_auth" => &mut config.auth,
            "username" => &mut config.username,
            "_password" => &mut config.password,
            _ => continue,
        };
        *slot = Some(value.trim().to_owned());
    }
    credentials.retain(|_, config| config.has_auth());
    credentials
}

/// `host[:port]/path/`, which is how .npmrc names where a credential applies.
fn place_of(registry: &Url) -> String {
    format!("{}/", registry[url::Position::BeforeHost..url::Position::AfterPath].trim_end_matches('/'))
}
