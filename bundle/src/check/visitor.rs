//! Walks a syntax tree, collecting a [`Parsed`].

use std::collections::BTreeSet;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::parsed::{Fault, Import, ImportKind, Parsed};

/// A chain such as `a + b + ...` parses in a loop, but makes a tree as deep as it is long.
pub const MAX_EXPRESSION_DEPTH: usize = 500;
/// What Node gives a CommonJS file, and no ES module.
const COMMONJS_NAMES: [&str; 5] = ["require", "module", "exports", "__dirname", "__filename"];

/// Whether the code being visited runs when the file loads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Runs {
    Always,
    Perhaps,
    /// Its failure is caught.
    Guarded,
}

pub struct Visitor {
    source: Parsed,
    line_ends: Vec<usize>,
    runs: Runs,
    depth: usize,
    in_function: bool,
    may_have_returned: bool,
    /// Of the CommonJS names, those that the file defines, and where it reads one as it loads.
    bound: BTreeSet<&'static str>,
    read: Vec<(&'static str, usize)>,
}

impl Visitor {
    pub fn new(text: &str, is_esm: bool) -> Self {
        Self {
            source: Parsed { is_esm, ..Parsed::default() },
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            runs: Runs::Always,
            depth: 0,
            in_function: false,
            may_have_returned: false,
            bound: BTreeSet::new(),
            read: Vec::new(),
        }
    }

    pub fn fail(&mut self, offset: u32, cause: impl Into<String>, hint: &'static str) {
        let line = self.line(offset);
        self.source.fault.get_or_insert(Fault { cause: cause.into(), hint, line });
    }

    pub fn finish(mut self) -> Parsed {
        let Parsed { imports, is_esm, undefined, .. } = &mut self.source;
        if self.bound.contains("require") {
            let requires = imports.iter_mut().filter(|import| import.kind == ImportKind::Require);
            requires.for_each(|import| import.kind = ImportKind::CustomRequire);
        }
        if *is_esm {
            imports.retain(|import| import.kind != ImportKind::Require);
            *undefined = self.read.into_iter().find(|(name, _)| !self.bound.contains(name));
        }
        self.source
    }

    fn bind(&mut self, name: &str) {
        self.bound.extend(commonjs_name(name));
    }

    fn line(&self, offset: u32) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset as usize)
    }

    fn import(
        &mut self,
        kind: ImportKind,
        specifier: &str,
        at: Span,
        names: Vec<String>,
        attributes: Option<WithClauseKeyword>,
    ) {
        let (specifier, line) = (specifier.to_owned(), self.line(at.start));
        self.source.imports.push(Import { specifier, kind, names, attributes, line });
    }

    fn within(&mut self, runs: Runs, visit: impl FnOnce(&mut Self)) {
        let outer = self.runs;
        self.runs = outer.max(runs);
        visit(self);
        self.runs = outer;
    }

    fn within_function(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_function, true);
        self.within(Runs::Perhaps, visit);
        self.in_function = outer;
    }

    fn needs_compiling(&mut self, at: Span, syntax: &str) {
        let hint = "compile the file first, or write it without that syntax";
        self.fail(at.start, format!("Node cannot run {syntax}"), hint);
    }
}

impl<'a> Visit<'a> for Visitor {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        let is_type = |declaration: &Declaration| declaration.declare();
        if it.as_declaration().is_some_and(is_type) {
            return;
        }
        let runs = match it {
            Statement::TryStatement(_) => Runs::Guarded,
            Statement::ExpressionStatement(_) | Statement::VariableDeclaration(_) => Runs::Always,
            _ => Runs::Perhaps,
        };
        self.may_have_returned |= !self.in_function && matches!(it, Statement::ReturnStatement(_));
        self.within(runs, |this| walk::walk_statement(this, it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        if self.depth == MAX_EXPRESSION_DEPTH {
            return;
        }
        let runs = match it {
            Expression::AssignmentExpression(assignment) if assignment.operator.is_logical() => Runs::Perhaps,
            Expression::UnaryExpression(unary) if unary.operator.is_typeof() => Runs::Perhaps,
            Expression::ConditionalExpression(_)
            | Expression::LogicalExpression(_)
            | Expression::ChainExpression(_)
            | Expression::ClassExpression(_) => Runs::Perhaps,
            _ => Runs::Always,
        };
        self.depth += 1;
        self.within(runs, |this| walk::walk_expression(this, it));
        self.depth -= 1;
    }

    // A pattern's default values run only when needed.
    fn visit_binding_pattern(&mut self, it: &BindingPattern<'a>) {
        self.within(Runs::Perhaps, |this| walk::walk_binding_pattern(this, it));
    }

    fn visit_assignment_target(&mut self, it: &AssignmentTarget<'a>) {
        if let AssignmentTarget::AssignmentTargetIdentifier(id) = it {
            self.bind(&id.name);
        }
        // `exports.name = ...` reads `exports`, whatever is assigned.
        if let Some(member) = it.as_member_expression() {
            return self.visit_member_expression(member);
        }
        self.within(Runs::Perhaps, |this| walk::walk_assignment_target(this, it));
    }

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        self.bind(&it.name);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.source.touches_globals |= matches!(&*it.name, "globalThis" | "global");
        if self.source.is_esm
            && self.runs == Runs::Always
            && let Some(name) = commonjs_name(&it.name)
        {
            self.read.push((name, self.line(it.span.start)));
        }
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.within_function(|this| walk::walk_function(this, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.within_function(|this| walk::walk_arrow_function_expression(this, it));
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let argument = it.arguments.first().and_then(Argument::as_expression);
        let member = it.callee.as_member_expression();
        let method = member.and_then(MemberExpression::static_property_name);
        if it.callee.is_specific_id("require")
            && self.runs == Runs::Always
            && !self.may_have_returned
            && let Some(specifier) = argument.and_then(literal)
        {
            self.import(ImportKind::Require, specifier, it.span, Vec::new(), None);
        }
        if method == Some("load") && member.is_some_and(|member| is_module_loader(member.object())) {
            let id = argument.and_then(|registration| property(registration, "id")).and_then(literal);
            self.source.registrations.push((id.map(str::to_owned), self.line(it.span.start)));
        }
        let catches = method == Some("catch") || (method == Some("then") && it.arguments.len() > 1);
        let runs = if catches || method == Some("allSettled") { Runs::Guarded } else { Runs::Always };
        self.within(runs, |this| walk::walk_call_expression(this, it));
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if self.runs != Runs::Guarded
            && let Some(specifier) = literal(&it.source)
        {
            let attributes = it.options.as_ref().map(|_| WithClauseKeyword::With);
            self.import(ImportKind::Dynamic, specifier, it.span, Vec::new(), attributes);
        }
    }

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        let (kind, from, names, attributes) = match it {
            ModuleDeclaration::ImportDeclaration(it) if it.import_kind.is_value() => {
                it.specifiers.iter().flatten().for_each(|specifier| self.bind(&specifier.local().name));
                let names = it.specifiers.iter().flatten().filter_map(imported_name).collect();
                (ImportKind::Static, &it.source, names, &it.with_clause)
            }
            ModuleDeclaration::ExportFromDeclaration(it) if it.export_kind.is_value() => {
                let values = it.specifiers.iter().filter(|name| name.export_kind.is_value());
                let names = values.map(|name| name.local.name().to_string()).collect();
                (ImportKind::Static, &it.source, names, &it.with_clause)
            }
            ModuleDeclaration::ExportAllDeclaration(it) if it.export_kind.is_value() => {
                let kind = if it.exported.is_some() { ImportKind::Static } else { ImportKind::ExportAll };
                (kind, &it.source, Vec::new(), &it.with_clause)
            }
            ModuleDeclaration::ExportDeclaration(it) if it.declaration.declare() => return,
            _ => return walk::walk_module_declaration(self, it),
        };
        self.import(kind, &from.value, it.span(), names, attributes.as_ref().map(|clause| clause.keyword));
    }

    fn visit_program(&mut self, it: &Program<'a>) {
        let is_esm_only = |statement: &&Statement| {
            statement.as_module_declaration().is_some_and(|it| !it.is_typescript_syntax())
        };
        if !self.source.is_esm
            && it.source_type.is_javascript()
            && let Some(statement) = it.body.iter().find(is_esm_only)
        {
            let hint = r#"set "type": "module" in package.json, or end the file's name with .mjs"#;
            self.fail(statement.span().start, "a CommonJS file cannot use `import` or `export`", hint);
        }
        walk::walk_program(self, it);
    }

    fn visit_export_default_declaration(&mut self, it: &ExportDefaultDeclaration<'a>) {
        self.source.default_is_no_plugin = it.declaration.as_expression().is_some_and(is_no_plugin);
        walk::walk_export_default_declaration(self, it);
    }

    fn visit_ts_enum_declaration(&mut self, it: &TSEnumDeclaration<'a>) {
        self.needs_compiling(it.span, "an enum");
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if it.has_modifier() {
            self.needs_compiling(it.span, "a parameter property");
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.needs_compiling(it.span, "a decorator");
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}

fn commonjs_name(name: &str) -> Option<&'static str> {
    COMMONJS_NAMES.into_iter().find(|known| *known == name)
}

pub fn imported_name(specifier: &ImportDeclarationSpecifier) -> Option<String> {
    match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_value() => {
            Some(it.imported.name().to_string())
        }
        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default".to_owned()),
        _ => None,
    }
}

pub fn literal<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::StringLiteral(string) => Some(string.value.as_str()),
        Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

fn is_module_loader(expression: &Expression) -> bool {
    let member = expression.as_member_expression().and_then(MemberExpression::static_property_name);
    member == Some("__ModuleLoader__") || expression.is_specific_id("__ModuleLoader__")
}

/// The value of a key in an object literal.
fn property<'a, 'b>(object: &'b Expression<'a>, key: &str) -> Option<&'b Expression<'a>> {
    let Expression::ObjectExpression(object) = object else { return None };
    let mut properties = object.properties.iter().rev().map_while(ObjectPropertyKind::as_property);
    properties.find(|property| property.key.is_specific_static_name(key)).map(|property| &property.value)
}

fn is_no_plugin(expression: &Expression) -> bool {
    let Expression::ObjectExpression(object) = expression else { return false };
    object.properties.iter().all(|property| {
        let key = property.as_property().and_then(|property| property.key.static_name());
        key.is_some_and(|key| !matches!(&*key, "apply" | "__esModule" | "__proto__"))
    })
}
