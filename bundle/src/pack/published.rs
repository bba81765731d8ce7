//! The manifest that a registry is given. Installers plan from it without opening the tarball, so it
//! spells out what package.json may leave implied.

use base::Result;
use serde_json::{Map, Value, json};

use super::Contents;
use super::package::{Package, inside};

pub fn registry_manifest(contents: &Contents) -> Result<Value> {
    let Package { mut json, bins, dir, .. } = Package::new(contents.manifest.clone())?;
    let base_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let commands: Map<_, _> = match &json["bin"] {
        Value::String(path) => {
            Map::from_iter([(base_name(json["name"].as_str().unwrap_or("")), inside(path).into())])
        }
        Value::Object(commands) => commands
            .iter()
            .filter_map(|(name, path)| Some((base_name(name), inside(path.as_str()?).into())))
            .collect(),
        _ => bins
            .iter()
            .filter(|path| dir.join(path).is_file())
            .map(|path| (base_name(path), json!(path)))
            .collect(),
    };
    if !commands.is_empty() {
        json["bin"] = commands.into();
    }

    if let Some(bundled) = json.as_object_mut().and_then(|fields| fields.shift_remove("bundledDependencies"))
        && json["bundleDependencies"].is_null()
    {
        json["bundleDependencies"] = bundled;
    }
    if json["bundleDependencies"] == true {
        json["bundleDependencies"] =
            json["dependencies"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    }

    let builds_itself = ["preinstall", "install"].iter().any(|event| json["scripts"][event].is_string());
    let has_gyp_file =
        contents.files.iter().any(|file| file.path.ends_with(".gyp") && !file.path.contains('/'));
    if has_gyp_file && !builds_itself && json["gypfile"] != false {
        let mut scripts = json["scripts"].as_object().cloned().unwrap_or_default();
        scripts.insert("install".to_owned(), "node-gyp rebuild".into());
        (json["scripts"], json["gypfile"]) = (scripts.into(), true.into());
    }

    if let Some(words) = json["keywords"].as_str() {
        json["keywords"] = words.split(',').map(str::trim).collect();
    }
    if let Some(url) = json["repository"].as_str() {
        json["repository"] = json!({ "type": "git", "url": url });
    }
    Ok(json)
}
