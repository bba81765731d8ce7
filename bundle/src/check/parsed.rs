//! The few facts about one JavaScript or TypeScript file that the checks use.

use std::collections::HashSet;

use oxc_ast::ast::WithClauseKeyword;

use super::resolve::Loader;

#[derive(Default)]
pub struct Parsed {
    pub is_esm: bool,
    pub imports: Vec<Import>,
    /// An ES module's own exports, without those of `export *`.
    pub exports: HashSet<String>,
    /// Whether the default export is a literal that has no `apply`.
    pub default_is_no_plugin: bool,
    /// The id of each `__ModuleLoader__.load` call, where it is a literal, and the call's line.
    pub registrations: Vec<(Option<String>, usize)>,
    /// A name such as `__dirname` that an ES module reads as it loads and does not define, and its line.
    pub undefined: Option<(&'static str, usize)>,
    /// Whether it could define that name all the same, through `globalThis`.
    pub touches_globals: bool,
    /// Why Node cannot load the file.
    pub fault: Option<Fault>,
}

pub struct Fault {
    pub cause: String,
    pub hint: &'static str,
    pub line: usize,
}

pub struct Import {
    pub specifier: String,
    pub kind: ImportKind,
    /// The exports that it asks for, `default` included.
    pub names: Vec<String>,
    pub attributes: Option<WithClauseKeyword>,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportKind {
    Static,
    ExportAll,
    /// An `import()` whose failure nothing catches.
    Dynamic,
    /// A `require` that runs whenever the file does.
    Require,
    /// The same, in a file that may define its own `require`.
    CustomRequire,
}

impl ImportKind {
    pub fn loader(self) -> Loader {
        if matches!(self, Self::Require | Self::CustomRequire) { Loader::Require } else { Loader::Import }
    }

    pub fn is_certain(self) -> bool {
        matches!(self, Self::Static | Self::ExportAll | Self::Require)
    }
}
