//! Parsing one JavaScript or TypeScript file.

use oxc_allocator::Allocator;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use oxc_syntax::module_record::ExportExportName;

use super::nesting;
use super::parsed::Parsed;
use super::visitor::Visitor;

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
