//! Checks the files of a profile's agent folder, whose faults dsh meets only when a session starts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::{Code, Finding, Problem, Result, Severity, problem, text};
use layers::{Tree, Value, yaml};

use super::{Checker, skills};

pub(super) const COMPOSITION: &str = "agent.cordis.yml";
/// Where in its node_modules a host keeps its own presets: before 0.1.5, and until they became rows.
pub const SHIPPED_PRESETS: [&str; 2] =
    ["@deepseek-ai/dsh/config/agent-presets", "@deepseek-ai/dsh-agent-presets/presets"];

impl Checker {
    /// `files` are those in `folder`, by their paths in it.
    pub fn agent(&mut self, folder: &Path, files: &BTreeMap<&str, &[u8]>) -> Vec<Finding> {
        let below = |part: &str| -> BTreeMap<&str, &[u8]> {
            files.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(part)?, *bytes))).collect()
        };
        for finding in skills::among(&folder.join("skills"), &below("skills/")) {
            self.report(finding.severity, finding.problem);
        }
        let presets = below("presets/");
        let ids: BTreeSet<_> = presets.keys().filter_map(|path| Some(path.split_once('/')?.0)).collect();
        for id in ids {
            let composition = presets.get(format!("{id}/{COMPOSITION}").as_str()).copied();
            if let Err(problem) = self.preset(&folder.join("presets").join(id), id, composition) {
                self.report(Severity::Error, problem.context(format!("dsh cannot use the preset {id}")));
            }
        }
        if let Some(Err(problem)) = files.get("settings.yaml").map(|bytes| settings(folder, bytes)) {
            self.report(Severity::Error, problem);
        }
        if files.get("AGENTS.md").is_some_and(|bytes| str::from_utf8(bytes).is_err()) {
            self.report(Severity::Error, not_utf8(&folder.join("AGENTS.md")));
        }
        std::mem::take(&mut self.findings)
    }

    fn preset(&mut self, folder: &Path, id: &str, composition: Option<&[u8]>) -> Result<()> {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if id.starts_with('-') || !id.bytes().all(is_plain) {
            let hint = "name the folder with lower-case letters, digits and hyphens";
            return Err(problem!("its name is not valid").in_file(folder).hint(hint));
        }
        let ships = |modules: &Path| SHIPPED_PRESETS.iter().any(|root| modules.join(root).join(id).is_dir());
        if self.host.as_ref().is_some_and(|host| ships(&host.modules)) {
            let hint = "rename the folder, and make that name the default in settings.yaml";
            return Err(problem!("the host's own preset of that name hides it").in_file(folder).hint(hint));
        }
        let Some(bytes) = composition else {
            let hint = format!("put the list of its rows in {COMPOSITION}");
            return Err(problem!("it has no {COMPOSITION}").in_file(folder).hint(hint));
        };
        self.rows(&preset_rows(&folder.join(COMPOSITION), bytes)?, &|_| false);
        Ok(())
    }
}

/// The rows of a preset's agent.cordis.yml.
pub fn preset_rows(file: &Path, bytes: &[u8]) -> Result<Tree> {
    let text = read_utf8(file, bytes)?;
    let hint = "write a list of rows, each with an `id` and the `name` of a package or file";
    let Value::List(rows) = yaml::parse(&text, file)? else {
        return Err(problem!("the file is no list").at(file, 1).hint(hint));
    };
    if let Some(row) = rows.iter().find(|row| row.get("name").is_none() || row.get("insert").is_some()) {
        return Err(problem!("this entry names no module").at(file, row.line().unwrap_or(1)).hint(hint));
    }
    Tree::from_dump(&text, file)
}

fn settings(folder: &Path, bytes: &[u8]) -> Result<()> {
    let file = folder.join("settings.yaml");
    let sections = yaml::parse(&read_utf8(&file, bytes)?, &file)?;
    let hint = "write each plugin's settings as a mapping under its name";
    if !matches!(sections, Value::Null | Value::Map(_)) {
        return Err(problem!("the settings are no mapping").at(&file, 1).hint(hint));
    }
    match sections.entries().find(|(_, section)| section.as_map().is_none()) {
        Some((name, _)) => {
            let line = sections.line_of(name).unwrap_or(1);
            Err(problem!("the section `{name}` is no mapping").at(&file, line).hint(hint))
        }
        None => Ok(()),
    }
}

fn read_utf8(file: &Path, bytes: &[u8]) -> Result<String> {
    str::from_utf8(bytes).map_err(|_| not_utf8(file))?;
    Ok(text::decode(bytes, file)?.into_owned())
}

fn not_utf8(file: &Path) -> Problem {
    let problem = problem!("dsh reads this file as UTF-8, which it is not").code(Code::InvalidFile);
    problem.at(file, 1).hint("save the file again with the encoding UTF-8")
}
