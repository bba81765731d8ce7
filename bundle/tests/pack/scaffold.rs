//! New bundles.

use std::fs;
use std::path::{Path, PathBuf};

use dshpin_bundle::scaffold;
use serde_json::Value;

use crate::{listed, write};

fn create(dir: &Path, name: &str, typescript: bool) -> base::Result<Vec<PathBuf>> {
    scaffold::create(
        dir,
        name,
        scaffold::Features { typescript, client: false },
        &"0.1.0-rc.8".parse().unwrap(),
    )
}

#[test]
fn a_new_bundle_packs_its_entry_and_its_patch() {
    for (typescript, entry) in [(false, "index.js"), (true, "lib/index.js")] {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("新 folder");
        for file in create(&dir, "@me/my-tool", typescript).unwrap() {
            assert!(!base::text::read(&file).unwrap().contains("__"), "{}", file.display());
        }
        assert_eq!(listed(&dir), ["README.md", "cordis.patch.yml", entry, "package.json"]);

        let read = |path| base::text::read(&dir.join(path)).unwrap();
        let manifest: Value = read("package.json").parse().unwrap();
        assert_eq!(manifest["main"], entry);
        assert_eq!(manifest["peerDependencies"]["@deepseek-ai/dsh-tools"], "^0.1.0-rc.8");
        assert!(read("cordis.patch.yml").ends_with("id: 'my-tool'\n      name: '@me/my-tool'\n"));
        assert!(read(entry).contains("name: 'my_tool'"));
    }
}

#[test]
fn refuses_a_name_that_npm_would_not_publish() {
    let root = tempfile::tempdir().unwrap();
    let dir = root.path().join("new");
    for name in ["", "My-Tool", "it's", "a b", "工具", ".a", "_a", "a/b", "@me", "@me/", &"a".repeat(215)] {
        assert!(create(&dir, name, false).unwrap_err().message.contains("not a valid name"), "{name}");
    }
    assert!(!dir.exists());
}

#[test]
fn leaves_a_folder_in_use_alone() {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("index.js"), "mine");
    assert_eq!(create(dir.path(), "tool", false).unwrap_err().message, "the folder is not empty");
    assert_eq!(base::files::children(dir.path()).len(), 1);
    assert_eq!(fs::read_to_string(dir.path().join("index.js")).unwrap(), "mine");
}

#[test]
fn tool_names_suit_every_model() {
    assert_eq!(scaffold::tool_name("@me/my-tool.js"), "my_tool_js");
    assert_eq!(scaffold::tool_name(&"a".repeat(100)).len(), 64);
}
