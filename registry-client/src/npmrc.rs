//! Settings from .npmrc files and the environment, and which credential belongs to which URL.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, str};

use base::{Result, files, problem, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use deno_npmrc::{NPM_DEFAULT_REGISTRY, NpmRc, NpmRegistryUrl, RegistryConfig, ResolvedNpmRc};
use sys_traits::impls::RealSys;
use url::Url;

use crate::{Options, parse_url};

pub struct Npmrc {
    registries: ResolvedNpmRc,
    settings: Settings,
}

type Settings = HashMap<String, String>;

impl Npmrc {
    /// Later sources win: global, user, project, environment, command line.
    pub fn load(options: &Options) -> Result<Self> {
        let environment = from_environment();
        let named = |key: &str| environment.get(key).map(PathBuf::from);
        let global =
            named("globalconfig").or_else(|| Some(named("prefix").or_else(npm_prefix)?.join("etc/npmrc")));
        let user = named("userconfig").or_else(|| Some(env::home_dir()?.join(".npmrc")));
        let mut settings = Settings::new();
        for file in [global, user, Some(options.project.join(".npmrc"))].into_iter().flatten() {
            settings.extend(from_file(&file)?);
        }
        settings.extend(environment);
        settings.retain(|key, _| !(options.over_scopes && key.starts_with('@')));
        settings.extend(options.registry.clone().map(|url| ("registry".to_owned(), url)));
        Ok(Self { registries: registries(&settings)?, settings })
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str).filter(|value| !value.is_empty() && *value != "null")
    }

    pub fn registry(&self, name: &str) -> &Url {
        self.registries.get_registry_url(name)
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

/// The library reads registries and credentials, from one text with no sections.
fn registries(settings: &Settings) -> Result<ResolvedNpmRc> {
    let invalid =
        || problem!("the registry settings cannot be read").hint("check the registry lines in .npmrc");
    let wanted = settings.iter().filter(|(key, _)| key.starts_with("//") || key.contains("registry"));
    let lines: String =
        wanted.map(|(key, value)| format!("{key}=\"{}\"\n", value.replace(['"', '\n'], ""))).collect();
    let mut parsed = NpmRc::parse(&RealSys, &lines).map_err(|_| invalid())?;
    for address in parsed.registry.iter_mut().chain(parsed.scope_registries.values_mut()) {
        let mut url = parse_url(address)?;
        if let Some(password) = url.password() {
            let pair = percent_encoding::percent_decode_str(&format!("{}:{password}", url.username()))
                .collect::<Vec<_>>();
            let config =
                RegistryConfig { auth: Some(BASE64_STANDARD.encode(pair)), ..RegistryConfig::default() };
            let place = url[url::Position::BeforeHost..].trim_end_matches('/');
            parsed.registry_configs.insert(format!("{place}/"), Arc::new(config));
        }
        _ = (url.set_username(""), url.set_password(None));
        *address = url.into();
    }
    let default = NpmRegistryUrl { url: parse_url(NPM_DEFAULT_REGISTRY)?, from_env: false };
    parsed.as_resolved(&default).map_err(|_| invalid())
}

fn from_file(file: &Path) -> Result<Settings> {
    let Some(bytes) = files::read_optional(file)? else { return Ok(Settings::new()) };
    let mut settings = Settings::new();
    let content = text::decode(&bytes, file)?;
    let lines = content.lines().map(str::trim).take_while(|line| !line.starts_with('['));
    for (key, value) in
        lines.filter(|line| !line.starts_with([';', '#'])).filter_map(|line| line.split_once('='))
    {
        let (key, value) = (expand(key.trim()), expand(&unquote(value.trim())));
        match key.strip_suffix("[]") {
            Some(list) => *settings.entry(list.to_owned()).or_default() += &format!("{value}\n"),
            None => _ = settings.insert(key, value),
        }
    }
    Ok(settings)
}

fn unquote(value: &str) -> String {
    let single = || Some(value.strip_prefix('\'')?.strip_suffix('\'')?.to_owned());
    let double = || Some(value.strip_prefix('"')?.strip_suffix('"')?.to_owned());
    let bare = || value.split([';', '#']).next().unwrap_or_default().trim().to_owned();
    serde_json::from_str(value).ok().or_else(single).or_else(double).unwrap_or_else(bare)
}

/// `${NAME}` stays as it is when NAME is unset, and `${NAME?}` becomes empty.
fn expand(text: &str) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let replaced = part.split_once('}').and_then(|(name, rest)| {
            let value = env::var(name.trim_end_matches('?')).ok();
            Some(value.or_else(|| name.ends_with('?').then(String::new))? + rest)
        });
        done + &replaced.unwrap_or_else(|| format!("${{{part}"))
    })
}

fn from_environment() -> Settings {
    let variables =
        env::vars_os().filter_map(|(key, value)| key.into_string().ok().zip(value.into_string().ok()));
    let mut variables: Vec<_> = variables.filter(|(_, value)| !value.is_empty()).collect();
    // Sorted, so that lower case wins over upper and pnpm's over npm's, whatever the order given.
    variables.sort();
    let setting = |(key, value): (String, String)| {
        let lower = key.to_ascii_lowercase();
        let rest = lower.strip_prefix("npm_config_").or_else(|| lower.strip_prefix("pnpm_config_"))?;
        let key = if rest.starts_with("//") {
            key[key.len() - rest.len()..].to_owned()
        } else {
            rest.replace('_', "-")
        };
        Some((key, value))
    };
    variables.into_iter().filter_map(setting).collect()
}

/// Where npm keeps its global settings: beside the Node that it came with.
fn npm_prefix() -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(PathBuf::from(env::var_os("APPDATA")?).join("npm"));
    }
    let node =
        env::split_paths(&env::var_os("PATH")?).find_map(|folder| folder.join("node").canonicalize().ok())?;
    Some(node.parent()?.parent()?.to_owned())
}
