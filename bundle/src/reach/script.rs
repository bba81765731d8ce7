//! Reads one script for what it can touch, and for what it loads.

use std::collections::BTreeMap;

use layers::secrets::is_secret_name;
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::Ability;
use crate::check::nesting;
use crate::check::resolve::Loader;
use crate::check::visitor::{MAX_EXPRESSION_DEPTH, imported_name, literal};

const PROGRAM_MODULES: [&str; 2] = ["child_process", "cluster"];
const NETWORK_MODULES: [&str; 8] = ["http", "https", "http2", "net", "tls", "dgram", "dns", "dns/promises"];
/// What those modules export that opens no connection.
const OFFLINE_EXPORTS: [&str; 6] = ["isIP", "isIPv4", "isIPv6", "BlockList", "STATUS_CODES", "METHODS"];
const NETWORK_GLOBALS: [&str; 3] = ["fetch", "WebSocket", "EventSource"];
/// The first words of error codes, such as `INVALID_API_KEY`, which look like the names of variables.
const ERROR_WORDS: [&str; 9] =
    ["ERR", "ERROR", "INVALID", "MISSING", "UNEXPECTED", "UNKNOWN", "NO", "BAD", "EXPIRED"];

/// Where a script runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Host,
    /// Nearly every script of the page calls its own host, so only a call to another address counts.
    Page,
}

#[derive(Default)]
pub struct Reading {
    /// Each with the line where it first shows.
    pub abilities: Vec<(Ability, usize)>,
    pub imports: Vec<(String, Loader)>,
    /// Whether it loads a module whose name only running would tell.
    pub computes_imports: bool,
}

impl Reading {
    pub fn unread() -> Self {
        Self { abilities: vec![(Ability::UnreadCode, 1)], ..Self::default() }
    }
}

pub fn read(text: &str, source_type: SourceType, place: Place) -> Reading {
    let read = || {
        let allocator = Allocator::default();
        let options = ParseOptions {
            preserve_parens: false,
            allow_return_outside_function: true,
            ..ParseOptions::default()
        };
        let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
        if parsed.panicked {
            return Reading::unread();
        }
        let mut reader = Reader::new(place);
        reader.visit_program(&parsed.program);
        reader.finish(text)
    };
    nesting::with_room_to_parse(text, source_type, read).unwrap_or_else(Reading::unread)
}

struct Reader {
    place: Place,
    reading: Reading,
    /// Each with its first offset.
    abilities: BTreeMap<Ability, u32>,
    /// The strings that could name a secret variable. They count if the script looks one up by a value.
    secret_names: BTreeMap<String, u32>,
    looks_up_secrets: bool,
    depth: usize,
}

impl Reader {
    fn new(place: Place) -> Self {
        Self {
            place,
            reading: Reading::default(),
            abilities: BTreeMap::new(),
            secret_names: BTreeMap::new(),
            looks_up_secrets: false,
            depth: 0,
        }
    }

    fn finish(mut self, text: &str) -> Reading {
        if self.looks_up_secrets {
            for (name, offset) in std::mem::take(&mut self.secret_names) {
                self.note(Ability::ReadsSecret(name), Span::empty(offset));
            }
        }
        let with_line = |(ability, offset)| (ability, base::text::line_at(text, offset as usize));
        Reading { abilities: self.abilities.into_iter().map(with_line).collect(), ..self.reading }
    }

    fn note(&mut self, ability: Ability, at: Span) {
        let applies_in = if ability == Ability::PageCallsOtherSites { Place::Page } else { Place::Host };
        if self.place == applies_in {
            self.abilities.entry(ability).or_insert(at.start);
        }
    }

    fn import(&mut self, specifier: &str, loader: Loader, at: Span) {
        let builtin = specifier.strip_prefix("node:").unwrap_or(specifier);
        if PROGRAM_MODULES.contains(&builtin) {
            self.note(Ability::StartsPrograms, at);
        } else if NETWORK_MODULES.contains(&builtin) {
            self.note(Ability::UsesNetwork, at);
        } else {
            self.reading.imports.push((specifier.to_owned(), loader));
        }
    }

    fn import_of(&mut self, specifier: &Expression, loader: Loader, at: Span) {
        match literal(specifier) {
            Some(specifier) => self.import(specifier, loader, at),
            None => self.reading.computes_imports = true,
        }
    }

    fn variable(&mut self, name: &str, at: Span) {
        if is_secret_name(name) {
            self.note(Ability::ReadsSecret(name.to_owned()), at);
        }
    }

    /// The host's services do on a plugin's behalf what Node's modules would.
    fn service(&mut self, name: &str, at: Span) {
        match name {
            "subprocess" | "shell" | "terminals" => self.note(Ability::StartsPrograms, at),
            "web" => self.note(Ability::UsesNetwork, at),
            "credentials" => {
                self.note(Ability::ReadsCredentials, at);
                self.looks_up_secrets = true;
            }
            _ => {}
        }
    }

    /// The value of an `inject`: a list of services, or a map from them.
    fn services(&mut self, injected: &Expression) {
        match injected {
            Expression::ArrayExpression(list) => {
                let names = list.elements.iter().filter_map(|item| literal(item.as_expression()?));
                names.for_each(|name| self.service(name, list.span));
            }
            Expression::ObjectExpression(map) => {
                for entry in map.properties.iter().filter_map(ObjectPropertyKind::as_property) {
                    self.service(&entry.key.static_name().unwrap_or_default(), entry.span);
                    self.services(&entry.value);
                }
            }
            _ => {}
        }
    }

    /// A call or a `new`.
    fn invocation(&mut self, callee: &Expression, arguments: &[Argument], at: Span) {
        let Some(argument) = arguments.first().and_then(Argument::as_expression) else { return };
        let object = callee.as_member_expression().and_then(|member| last_name(member.object()));
        let is_context =
            object.is_some_and(|name| name.len() <= 2 || mentions(name, "ctx") || mentions(name, "context"));
        // `createRequire(url)(name)`
        let called =
            if let Expression::CallExpression(call) = callee { last_name(&call.callee) } else { None };
        match last_name(callee).or(called).unwrap_or_default() {
            "createRequire" if called.is_none() => {}
            "createRequire" | "getBuiltinModule" => self.import_of(argument, Loader::Require, at),
            name if is_require(name) => self.import_of(argument, Loader::Require, at),
            "Worker" => self.reading.computes_imports = true,
            "dlopen" => self.note(Ability::NativeCode, at),
            "inject" => self.services(argument),
            "get" if is_context => self.service(literal(argument).unwrap_or_default(), at),
            "stringify" | "entries" | "values" if is_process_env(argument) => {
                self.note(Ability::ReadsAllVariables, at);
            }
            "fetch" | "WebSocket" | "EventSource" | "sendBeacon" if is_absolute_url(argument) => {
                self.note(Ability::PageCallsOtherSites, at);
            }
            // A helper such as `readEnv` or `credentialRef`.
            name if mentions(name, "env") || mentions(name, "credential") => self.looks_up_secrets = true,
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Reader {
    fn visit_expression(&mut self, it: &Expression<'a>) {
        if self.depth == MAX_EXPRESSION_DEPTH {
            return;
        }
        self.depth += 1;
        walk::walk_expression(self, it);
        self.depth -= 1;
    }

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        let from = match it {
            ModuleDeclaration::ImportDeclaration(it) if it.import_kind.is_value() => {
                let is_offline =
                    |name| imported_name(name).is_some_and(|name| OFFLINE_EXPORTS.contains(&&*name));
                let is_network = NETWORK_MODULES.contains(&it.source.value.trim_start_matches("node:"));
                if is_network && it.specifiers.iter().flatten().all(is_offline) {
                    return;
                }
                &it.source
            }
            ModuleDeclaration::ExportFromDeclaration(it) if it.export_kind.is_value() => &it.source,
            ModuleDeclaration::ExportAllDeclaration(it) if it.export_kind.is_value() => &it.source,
            _ => return walk::walk_module_declaration(self, it),
        };
        self.import(&from.value, Loader::Import, from.span);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.import_of(&it.source, Loader::Import, it.span);
        walk::walk_import_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.invocation(&it.callee, &it.arguments, it.span);
        walk::walk_call_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.invocation(&it.callee, &it.arguments, it.span);
        walk::walk_new_expression(self, it);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        if NETWORK_GLOBALS.contains(&&*it.name) {
            self.note(Ability::UsesNetwork, it.span);
        }
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        let at = oxc_span::GetSpan::span(it);
        match (last_name(it.object()).unwrap_or_default(), it.static_property_name()) {
            ("env", Some(name)) => self.variable(name, at),
            ("env", None) => self.looks_up_secrets = true,
            ("globalThis" | "global", Some(name)) if NETWORK_GLOBALS.contains(&name) => {
                self.note(Ability::UsesNetwork, at);
            }
            ("ctx", Some(name)) => self.service(name, at),
            // `require('http').METHODS`
            (_, Some(name)) if OFFLINE_EXPORTS.contains(&name) && it.object().is_require_call() => return,
            // `process.env` under another name. No other object has such a key.
            (_, Some(name)) if name.ends_with("_API_KEY") && is_variable_name(name) => {
                self.variable(name, at)
            }
            _ => {}
        }
        walk::walk_member_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        match (&it.id, &it.init) {
            (BindingPattern::BindingIdentifier(id), Some(value)) if id.name == "inject" => {
                self.services(value)
            }
            (BindingPattern::ObjectPattern(pattern), Some(value)) if last_name(value) == Some("env") => {
                for property in &pattern.properties {
                    self.variable(&property.key.static_name().unwrap_or_default(), property.span);
                }
            }
            _ => {}
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        if it.key.is_specific_static_name("inject") {
            self.services(&it.value);
        }
        walk::walk_object_property(self, it);
    }

    fn visit_property_definition(&mut self, it: &PropertyDefinition<'a>) {
        if it.key.is_specific_static_name("inject")
            && let Some(value) = &it.value
        {
            self.services(value);
        }
        walk::walk_property_definition(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if it.left.get_identifier_name() == Some("inject") {
            self.services(&it.right);
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        if it.value.ends_with(".credentials.yaml") {
            self.note(Ability::ReadsCredentials, it.span);
        } else if is_variable_name(&it.value) && is_secret_name(&it.value) {
            self.secret_names.entry(it.value.to_string()).or_insert(it.span.start);
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}

/// `b` of `a.b`, or a plain name.
fn last_name<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::Identifier(id) => Some(id.name.as_str()),
        _ => expression.as_member_expression()?.static_property_name(),
    }
}

fn is_process_env(expression: &Expression) -> bool {
    expression.is_specific_member_access("process", "env")
}

/// Bundlers rename it, as to `__require` or `require2`.
fn is_require(name: &str) -> bool {
    name.trim_matches(|c: char| c == '_' || c == '$' || c.is_ascii_digit()) == "require"
}

fn mentions(name: &str, word: &str) -> bool {
    name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_variable_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        && text.split_once('_').is_some_and(|(first, _)| !ERROR_WORDS.contains(&first))
}

fn is_absolute_url(expression: &Expression) -> bool {
    let start = match expression {
        Expression::TemplateLiteral(template) => template.quasis.first().map(|part| part.value.raw.as_str()),
        Expression::BinaryExpression(sum) => literal(&sum.left),
        _ => literal(expression),
    };
    start.and_then(|start| start.split_once("://")).is_some_and(|(_, address)| !address.is_empty())
}
