//! Reading settings from where npm and pnpm keep them.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use base::{Result, files, text};
use layers::{Value, yaml};

/// By npm's names. A list is its items, one to a line.
pub type Settings = HashMap<String, String>;

const CREDENTIALS: [&str; 4] = ["_authToken", "_auth", "username", "_password"];
/// pnpm's YAML files have their own names for npm's settings.
const YAML_NAMES: [(&str, &str); 7] = [
    ("registry", "registry"),
    ("httpProxy", "proxy"),
    ("httpsProxy", "https-proxy"),
    ("noProxy", "noproxy"),
    ("strictSsl", "strict-ssl"),
    ("fetchRetries", "fetch-retries"),
    ("fetchTimeout", "fetch-timeout"),
];
const YAML_SCOPES: &str = "registries";

/// The keys of pnpm-workspace.yaml that say where requests, and so credentials, go.
pub fn workspace_keys() -> impl Iterator<Item = &'static str> {
    YAML_NAMES.into_iter().map(|(key, _)| key).chain([YAML_SCOPES])
}

/// Later sources win: npm's global and user files, pnpm's user files, the project's, the environment.
pub fn load(project: &Path) -> Result<Settings> {
    let mut settings = from_file(&project.join(".npmrc"))?;
    settings.extend(from_yaml(&project.join("pnpm-workspace.yaml"))?);
    settings.extend(from_environment());

    // Each source may say where those below it are.
    let path = |settings: &Settings, key: &str| settings.get(key).and_then(|path| from_home(path));
    let user = path(&settings, "userconfig").or_else(|| from_home("~/.npmrc"));
    if let Some(pnpm) = pnpm_folder() {
        add_below(&mut settings, from_yaml(&pnpm.join("config.yaml"))?);
        for name in ["auth.ini", "rc"] {
            add_below(&mut settings, from_file(&pnpm.join(name))?);
        }
    }
    if let Some(user) = user {
        add_below(&mut settings, from_file(&user)?);
    }
    let in_prefix = || Some(path(&settings, "prefix").or_else(npm_prefix)?.join("etc/npmrc"));
    if let Some(global) = path(&settings, "globalconfig").or_else(in_prefix) {
        add_below(&mut settings, from_file(&global)?);
    }
    settings.retain(|_, value| !value.is_empty() && value != "null");
    apply_exceptions_to_environment(&mut settings);
    Ok(settings)
}

fn add_below(settings: &mut Settings, lower: Settings) {
    lower.into_iter().for_each(|(key, value)| _ = settings.entry(key).or_insert(value));
}

/// `noproxy` also holds for a proxy that only the usual variables name.
fn apply_exceptions_to_environment(settings: &mut Settings) {
    let Some(exceptions) = settings.get_mut("noproxy") else { return };
    *exceptions = exceptions.replace('\n', ",");
    if !settings.contains_key("proxy") && !settings.contains_key("https-proxy") {
        for (key, name) in [("proxy", "http_proxy"), ("https-proxy", "https_proxy")] {
            let value = variable(name).or_else(|| variable(&name.to_uppercase()));
            settings.extend(value.map(|value| (key.to_owned(), value)));
        }
    }
}

fn from_file(file: &Path) -> Result<Settings> {
    let mut settings = Settings::new();
    // Docker makes a folder where it is told to mount a file that does not exist.
    if file.is_dir() {
        return Ok(settings);
    }
    let bytes = files::read_optional(file)?.unwrap_or_default();
    let content = text::decode_lossy(&bytes);
    if content.contains('\0') {
        // Such a file has lost all its settings, and requests would go to the wrong registry.
        text::decode(&bytes, file)?;
    }
    let lines = content.split(['\r', '\n']).map(str::trim).take_while(|line| !line.starts_with('['));
    for (key, value) in
        lines.filter(|line| !line.starts_with([';', '#'])).filter_map(|line| line.split_once('='))
    {
        let (key, value) = (expand(&unquote(key.trim())), expand(&unquote(value.trim())));
        match key.strip_suffix("[]") {
            Some(list) => *settings.entry(list.to_owned()).or_default() += &format!("{value}\n"),
            None => _ = settings.insert(key, value),
        }
    }
    Ok(with_scoped_credentials(settings))
}

/// A credential that names no registry was given for the one that is set beside it, and no other.
fn with_scoped_credentials(mut settings: Settings) -> Settings {
    let registry = settings.get("registry").and_then(|registry| url::Url::parse(registry).ok());
    let Some(place) = registry.as_ref().map(super::place_of) else { return settings };
    for key in CREDENTIALS {
        if let Some(value) = settings.remove(key) {
            settings.entry(format!("//{place}:{key}")).or_insert(value);
        }
    }
    settings
}

fn from_yaml(file: &Path) -> Result<Settings> {
    let Some(bytes) = files::read_optional(file)? else { return Ok(Settings::new()) };
    let document = yaml::parse(&text::decode(&bytes, file)?, file)?;
    let plain =
        YAML_NAMES.iter().filter_map(|(theirs, ours)| Some((ours.to_string(), document.get(theirs)?)));
    let by_scope = document.get(YAML_SCOPES).into_iter().flat_map(Value::entries).map(|(scope, url)| {
        (if scope == "default" { "registry".to_owned() } else { format!("{scope}:registry") }, url)
    });
    let text = |value: &Value| value.as_str().map_or_else(|| yaml::flow(value), expand);
    Ok(plain.chain(by_scope).map(|(key, value)| (key, text(value))).collect())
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
        let key = match CREDENTIALS.iter().find(|name| name.eq_ignore_ascii_case(rest)) {
            Some(name) => name.to_string(),
            None if rest.starts_with(['/', '@']) => key[key.len() - rest.len()..].to_owned(),
            None => rest.replace('_', "-"),
        };
        Some((key, expand(&value)))
    };
    with_scoped_credentials(variables.into_iter().filter_map(setting).collect())
}

/// Outside quotes, `;` and `#` start a comment unless a backslash is before them.
fn unquote(value: &str) -> String {
    let quoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    if let Some(inside) = quoted {
        return serde_json::from_str(value).unwrap_or_else(|_| inside.to_owned());
    }
    let (mut bare, mut characters) = (String::new(), value.chars().peekable());
    while let Some(character) = characters.next_if(|next| !";#".contains(*next)) {
        let escaped = characters.next_if(|next| character == '\\' && r"\;#".contains(*next));
        bare.push(escaped.unwrap_or(character));
    }
    bare.trim_end().to_owned()
}

/// `${NAME}` stays as it is when NAME is unset, `${NAME?}` becomes empty, and pnpm's
/// `${NAME:-TEXT}` becomes TEXT. A backslash before one keeps it as written.
fn expand(text: &str) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let Some((inside, rest)) = part.split_once('}') else { return format!("{done}${{{part}") };
        let slashes = done.len() - done.trim_end_matches('\\').len();
        let (name, fallback) = match inside.split_once(":-") {
            Some((name, fallback)) => (name, Some(fallback)),
            None => inside.strip_suffix('?').map_or((inside, None), |name| (name, Some(""))),
        };
        let value = env::var(name).ok().filter(|value| !value.is_empty() || fallback.is_none());
        let value = if slashes % 2 == 0 { value.or(fallback.map(str::to_owned)) } else { None };
        let before = &done[..done.len() - slashes.div_ceil(2)];
        format!("{before}{}{rest}", value.unwrap_or_else(|| format!("${{{inside}}}")))
    })
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn from_home(path: &str) -> Option<PathBuf> {
    path.strip_prefix("~/").map_or(Some(path.into()), |rest| Some(env::home_dir()?.join(rest)))
}

/// Where `pnpm config set` and `pnpm login` write.
fn pnpm_folder() -> Option<PathBuf> {
    match variable("XDG_CONFIG_HOME") {
        Some(folder) => Some(Path::new(&folder).join("pnpm")),
        None if cfg!(windows) => Some(Path::new(&variable("LOCALAPPDATA")?).join("pnpm/config")),
        None if cfg!(target_os = "macos") => from_home("~/Library/Preferences/pnpm"),
        None => from_home("~/.config/pnpm"),
    }
}

/// Where npm keeps its global settings: by default, beside the Node that it came with.
fn npm_prefix() -> Option<PathBuf> {
    if let Some(prefix) = variable("PREFIX") {
        return Some(prefix.into());
    }
    if cfg!(windows) {
        return Some(Path::new(&variable("APPDATA")?).join("npm"));
    }
    let node =
        env::split_paths(&env::var_os("PATH")?).find_map(|folder| files::real(folder.join("node")).ok())?;
    Some(node.parent()?.parent()?.to_owned())
}
