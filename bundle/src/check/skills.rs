//! Finds the skills that dsh would drop with only a line in its log.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use base::{Finding, Problem, Result, files, problem, text};
use layers::{Value, yaml};

const SKILL: &str = "SKILL.md";
const FENCE: &str = "---";
const SWITCHES: [&str; 2] = ["disable-model-invocation", "user-invocable"];
const RETIRED_KEYS: [(&str, &str); 3] = [
    ("disableModelInvocation", SWITCHES[0]),
    ("modelInvocable", SWITCHES[0]),
    ("userInvocable", SWITCHES[1]),
];

/// Checks `NAME/SKILL.md` and `NAME.md` in each root. A missing root has no skills.
pub fn skills(roots: &[PathBuf]) -> Vec<Finding> {
    let distinct = roots.iter().enumerate().filter(|(index, root)| !roots[..*index].contains(root));
    distinct.flat_map(|(_, root)| in_root(root)).collect()
}

/// Checks a root's files, given by their paths in it, and finds the skills that dsh never sees.
pub(super) fn among(root: &Path, files: &BTreeMap<&str, &[u8]>) -> Vec<Finding> {
    let (mut candidates, mut unseen) = (Vec::new(), Vec::new());
    for (path, bytes) in files {
        let file = files::clean(root.join(path));
        match path.split('/').collect::<Vec<_>>()[..] {
            [name] if name.ends_with(".md") => candidates.push((file, false, Ok(bytes.to_vec()))),
            [_, SKILL] => candidates.push((file, true, Ok(bytes.to_vec()))),
            // Inside a skill, it is one of that skill's resources.
            [top, .., name, SKILL] if !files.contains_key(format!("{top}/{SKILL}").as_str()) => {
                let problem = problem!("it looks only one folder deep").at(file, 1);
                unseen.push(dropped(problem.hint(format!("move the folder to skills/{name}"))));
            }
            [top, name] if name.eq_ignore_ascii_case(SKILL) => {
                let problem = problem!("on Linux it finds only a file named {SKILL}").at(file, 1);
                unseen.push(dropped(problem.hint(format!("rename it to skills/{top}/{SKILL}"))));
            }
            _ => {}
        }
    }
    [check(candidates), unseen].concat()
}

fn in_root(root: &Path) -> Vec<Finding> {
    let mut candidates = Vec::new();
    for entry in files::children(root) {
        let is_folder = entry.is_dir();
        let file = if is_folder { entry.join(SKILL) } else { entry };
        if file.is_file() && file.extension().is_some_and(|extension| extension == "md") {
            let content = files::read(&file);
            candidates.push((file, is_folder, content));
        }
    }
    check(candidates)
}

/// Each candidate is a file, whether it has a folder of its own, and its content.
fn check(candidates: Vec<(PathBuf, bool, Result<Vec<u8>>)>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A skill may override one in a later root on purpose, but hardly one beside it.
    let mut files_by_name = HashMap::new();
    for (file, is_folder, content) in candidates {
        match content.map_err(dropped).and_then(|bytes| read_name(&file, &bytes)) {
            Ok(Some(name)) => {
                findings.extend(files_by_name.insert(name.clone(), file.clone()).map(|other| {
                    let problem =
                        problem!("{} is also named `{name}`, and dsh keeps only one", other.display());
                    problem.at(&file, 1).hint("rename one of the two skills").warning()
                }))
            }
            // A loose file with no front matter is a note, such as a README.
            Ok(None) if !is_folder => {}
            Ok(None) => {
                let hint =
                    "start the file with `---`, `name: NAME`, `description: TEXT` and `---`, a line each";
                findings.push(dropped(problem!("it has no front matter").at(&file, 1).hint(hint)));
            }
            Err(finding) => findings.push(finding),
        }
    }
    findings
}

fn dropped(problem: Problem) -> Finding {
    problem.context("dsh drops this skill").error()
}

/// The skill's name; `None` for a file with no front matter.
fn read_name(file: &Path, bytes: &[u8]) -> Result<Option<String>, Finding> {
    let text = text::decode(bytes, file).map_err(dropped)?;
    let here = |line, problem: Problem, hint: &str| Err(dropped(problem.at(file, line).hint(hint)));
    if !text.trim_start().starts_with(FENCE) {
        return Ok(None);
    }
    if str::from_utf8(bytes).is_err() {
        return here(1, problem!("it is saved as UTF-16"), "save the file again with the encoding UTF-8");
    }
    let lines: Vec<_> = text.lines().collect();
    if lines.first() != Some(&FENCE) {
        return here(
            1,
            problem!("its first line is not exactly `---`"),
            "remove what is before or after `---`",
        );
    }
    let Some(end) = lines.iter().skip(1).position(|line| *line == FENCE) else {
        return here(1, problem!("its front matter never ends"), "end it with a line that is exactly `---`");
    };
    // The empty first line stands for the fence, and keeps the line numbers.
    let front_matter = format!("\n{}\n", lines[1..=end].join("\n"));
    let fields = yaml::parse(&front_matter, file).map_err(|problem| {
        let line = problem.line.and_then(|line| lines.get(line.checked_sub(1)?)).unwrap_or(&"");
        // dsh reads skills with a more lenient library than patches.
        if line.contains(": !") || line.contains(|c: char| c.is_control() && c != '\t') {
            problem.context("dsh may misread this skill").warning()
        } else if line.matches(": ").count() > 1 || line.ends_with(':') {
            dropped(problem.hint("put the value in quotes, since it holds a colon"))
        } else {
            dropped(problem)
        }
    })?;
    name_of(&fields, file).map(Some).map_err(dropped)
}

fn name_of(fields: &Value, file: &Path) -> Result<String> {
    let at = |key: &str, problem: Problem| problem.at(file, fields.line_of(key).unwrap_or(1));
    let text = |key: &str| {
        fields.get(key).and_then(Value::as_str).filter(|text| !text.is_empty()).ok_or_else(|| {
            let hint = format!("write `{key}: \"TEXT\"` in the front matter");
            at(key, problem!("`{key}` is missing or is not text").hint(hint))
        })
    };
    let (name, _) = (text("name")?, text("description")?);
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
    if !name.split('-').all(is_word) {
        let hint = "use lower-case letters and digits, with single hyphens between words";
        return Err(at("name", problem!("{name:?} is not a valid name").hint(hint)));
    }
    if let Some((old, new)) = RETIRED_KEYS.iter().find(|(old, _)| fields.get(old).is_some()) {
        return Err(at(old, problem!("`{old}` is not supported").hint(format!("use `{new}`"))));
    }
    if let Some(key) = SWITCHES.iter().find(|key| fields.get(key).is_some_and(|value| !is_switch(value))) {
        return Err(at(key, problem!("`{key}` is not a boolean").hint("write `true` or `false`")));
    }
    Ok(name.to_owned())
}

fn is_switch(value: &Value) -> bool {
    let words = ["true", "false", "yes", "no", "on", "off", "1", "0"];
    match value {
        Value::Bool(_) => true,
        Value::Number(number) => [0.0, 1.0].contains(number),
        Value::String(text) => words.iter().any(|word| text.eq_ignore_ascii_case(word)),
        _ => false,
    }
}
