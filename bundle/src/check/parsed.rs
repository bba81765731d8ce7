//! Parses one JavaScript or TypeScript file into the few facts that the checks use.

use std::collections::HashSet;

use oxc_allocator::Allocator;
use oxc_ast::ast::WithClauseKeyword;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use oxc_syntax::module_record::ExportExportName;

use super::resolve::Loader;
use super::{nesting, visitor::Visitor};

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

impl Parsed {
    /// `None` when the text nests too deeply to parse.
    pub fn parse(text: &str, source_type: SourceType) -> Option<Self> {
        nesting::with_room_to_parse(text, source_type, || parse(text, source_type))
    }
}

fn parse(text: &str, source_type: SourceType) -> Parsed {
    let allocator = Allocator::default();
    let options = ParseOptions { preserve_parens: false, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    let has_module_syntax = parsed.module_record.has_module_syntax;
    let mut visitor = Visitor::new(text, parsed.program.source_type.is_module());

    if let Some(error) = parsed.diagnostics.errors().next() {
        // Only CommonJS allows a `return` outside a function, and the like.
        if source_type.is_unambiguous() && !has_module_syntax {
            let as_commonjs = parse(text, source_type.with_commonjs(true));
            if as_commonjs.fault.is_none() {
                return as_commonjs;
            }
        }
        let offset = error.labels.iter().map(|label| label.offset()).max().unwrap_or(0);
        visitor.fail(offset, format!("syntax error: {}", error.message), "correct the file at that line");
        return visitor.finish();
    }
    visitor.visit_program(&parsed.program);
    let mut source = visitor.finish();
    let record = &parsed.module_record;
    for export in record.local_export_entries.iter().chain(&record.indirect_export_entries) {
        source.exports.extend(match &export.export_name {
            _ if export.is_type => None,
            ExportExportName::Name(name) => Some(name.name.to_string()),
            ExportExportName::Default(_) => Some("default".to_owned()),
            ExportExportName::Null => None,
        });
    }
    source
}
