//! Patches for plugins that are loose files, in no package.

use std::path::Path;

use base::{Code, Result, problem};
use layers::{Value, yaml};
use serde_json::json;
use url::Url;

/// A patch whose one row is the plugin in `file`, an absolute path. Its id is the file's name.
pub fn patch_for(file: &Path) -> Result<String> {
    let (true, Ok(url)) = (file.is_file(), Url::from_file_path(file)) else {
        return Err(problem!("there is no such file")
            .code(Code::NotFound)
            .in_file(file)
            .hint("check the path"));
    };
    let id = file.file_stem().unwrap_or_default().to_string_lossy();
    // JSON is YAML.
    Ok(format!("{:#}\n", json!([{ "insert": [{ "id": id, "name": url.as_str() }] }])))
}

/// The patch in `file` with a URL for each row that names a file beside it; none if it has no such row.
pub fn with_urls(file: &Path) -> Option<String> {
    let written = yaml::parse(&base::text::read(file).ok()?, file).ok()?;
    let mut patch = written.clone();
    let Value::List(entries) = &mut patch else { return None };
    for inserted in entries.iter_mut().filter_map(|entry| entry.get_mut("insert")) {
        let Value::List(rows) = inserted else { continue };
        for name in rows.iter_mut().filter_map(|row| row.get_mut("name")) {
            let Some(path) = name.as_str().filter(|path| path.starts_with('.')) else { continue };
            let module = base::files::clean(file.parent()?.join(path));
            if module.is_file() {
                *name = Url::from_file_path(module).ok()?.as_str().into();
            }
        }
    }
    (patch != written).then(|| yaml::emit(&patch))
}
