//! Ignore rules: what one line means, where lines come from, and those that npm adds everywhere.

use std::path::Path;
use std::sync::LazyLock;

use base::{Result, files, text};

use super::pattern::{self, Glob};

/// Left out of every folder, unless a rule asks for them.
static CLUTTER: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let lines = [
        ".{npmignore,gitignore,npmrc,git,svn,hg,DS_Store}",
        "**/{.git,.svn,.hg,CVS,.DS_Store,._*}/**",
        "{CVS,npm-debug.log,.*.swp,._*,*.orig}",
        "/{.lock-wscript,.wafpickle-*,build/config.gypi,archived-packages/**}",
    ];
    lines.into_iter().flat_map(Rule::parse).collect()
});

pub struct Rule {
    /// A `!` rule, which keeps what it matches.
    keeps: bool,
    globs: Vec<Glob>,
}

/// The questions that a walk asks about an entry. Their answers can differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Ask {
    /// Is it kept under its bare name?
    Name,
    /// Is it kept with a slash after its name?
    Folder,
    /// Might something in this folder be kept?
    Contents,
}

impl Rule {
    pub fn parse(line: &str) -> Result<Self> {
        let line = line.trim();
        let glob = line.trim_start_matches('!');
        let globs = if line.starts_with('#') || glob.is_empty() { Vec::new() } else { pattern::parse(glob)? };
        Ok(Self { keeps: (line.len() - glob.len()) % 2 == 1, globs })
    }

    /// `slashed` is the path from the rule's folder, with an empty name at each end.
    fn matches(&self, slashed: &[&str], ask: Ask) -> bool {
        let ["", folders @ .., name, ""] = slashed else { return false };
        let matches_at = |slashed: &[&str]| {
            let bare = &slashed[..slashed.len() - 1];
            let path = if ask == Ask::Name { bare } else { slashed };
            self.globs.iter().any(|glob| {
                if glob.is_one_name() {
                    return glob.matches(&[name]);
                }
                let looks_inside = self.keeps && ask == Ask::Contents;
                glob.matches(path)
                    || glob.matches(&path[1..])
                    || (looks_inside && (glob.reaches_into(bare) || glob.reaches_into(&bare[1..])))
            })
        };
        let fits_any_depth = || self.globs.iter().any(|glob| glob.is_one_name() || glob.is_one_folder());
        matches_at(slashed)
            || (ask == Ask::Contents
                && !folders.is_empty()
                && fits_any_depth()
                && matches_at(&["", name, ""]))
    }
}

/// The rules of one folder. The last that matches decides.
pub struct FolderRules {
    pub drop_clutter: bool,
    pub own: Vec<Rule>,
}

impl FolderRules {
    /// Whether a path is kept, given what the folders above said.
    pub fn keep(&self, slashed: &[&str], ask: Ask, inherited: bool) -> bool {
        let clutter = if self.drop_clutter { &CLUTTER[..] } else { &[] };
        let flips = |kept: bool, rule: &Rule| rule.keeps != kept && rule.matches(slashed, ask);
        clutter.iter().chain(&self.own).fold(inherited, |kept, rule| kept != flips(kept, rule))
    }
}

pub const IGNORE_FILES: [&str; 2] = [".npmignore", ".gitignore"];

/// The rules of a folder's .npmignore or, where it has none, of its .gitignore.
pub fn from_ignore_file(folder: &Path) -> Result<Vec<Rule>> {
    for file in IGNORE_FILES.map(|name| folder.join(name)) {
        let Some(bytes) = files::read_optional(&file)? else { continue };
        // A comment in a legacy encoding does no harm, but a rule in one would silently miss its files.
        let content = text::decode(&bytes, &file).or_else(|problem| {
            let lossy = String::from_utf8_lossy(&bytes);
            let is_sound = |line: &str| line.starts_with('#') || !line.contains(['\0', '\u{fffd}']);
            if lossy.lines().all(is_sound) { Ok(lossy) } else { Err(problem) }
        })?;
        let parse = |(line, number)| Rule::parse(line).map_err(|problem| problem.at(&file, number));
        return content.lines().zip(1..).map(parse).collect();
    }
    Ok(Vec::new())
}
