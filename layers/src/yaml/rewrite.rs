//! Changes a document's text as little as it takes for it to mean another value.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use base::{Result, problem};

use super::emit::{is_block, nested_flow};
use super::outline::{Member, Node, Shape, line_end, outline};
use super::{emit, flow, parse, parse_as, quote};
use crate::{Dialect, Map, Value};

/// Sets a nested key of a mapping document, or removes it for `None`, keeping everything else as written.
pub fn set(text: &str, file: &Path, path: &[&str], value: Option<&Value>) -> Result<String> {
    let old = parse(text, file)?;
    let mut new = old.clone();
    let Some((key, parents)) = path.split_last() else {
        return rewrite(text, file, Dialect::default(), &old, value.unwrap_or(&Value::Null));
    };
    let Some(value) = value else {
        if let Some(Value::Map(map)) = parents.iter().try_fold(&mut new, |value, key| value.get_mut(key)) {
            map.remove(key);
        }
        return rewrite(text, file, Dialect::default(), &old, &new);
    };
    let mut place = &mut new;
    for (depth, key) in path.iter().enumerate() {
        if *place == Value::Null {
            *place = Value::Map(Map::default());
        }
        let Value::Map(map) = place else {
            let parent =
                if depth == 0 { "the file".into() } else { format!("`{}`", path[..depth].join(".")) };
            let wrong = problem!("{parent} is not a mapping, so `{key}` cannot be set in it");
            return Err(wrong.in_file(file).hint("write it as `key: value` lines"));
        };
        place = map.get_or_insert(key);
    }
    *place = value.clone();
    rewrite(text, file, Dialect::default(), &old, &new)
}

/// `old` is what `text` parses to. The result is parsed again, so it is right or it is an error.
pub(crate) fn rewrite(text: &str, file: &Path, dialect: Dialect, old: &Value, new: &Value) -> Result<String> {
    if old.same(new) {
        return Ok(text.to_owned());
    }
    // The editor finds lines by their line feeds.
    if text.contains('\r') && !text.contains('\n') {
        return Ok(rewrite(&text.replace('\r', "\n"), file, dialect, old, new)?.replace('\n', "\r"));
    }
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mark = &text[..text.len() - body.len()];
    let line_end = line_end(body);
    let body =
        if body.is_empty() || body.ends_with('\n') { body.to_owned() } else { [body, line_end].concat() };
    let root = outline(&body, dialect).filter(|root| root.start < root.end);
    // A new block scalar would swallow an indented comment below it, which one-line values cannot.
    let attempts = [false, true].into_iter().filter_map(|one_line| {
        let mut editor =
            Editor { text: &body, line_end, one_line, splices: Vec::new(), intact: HashSet::new() };
        match &root {
            Some(root) => editor.update(root, Place::Root, old, new)?,
            None if *old == Value::Null => {
                editor.splice(body.len()..body.len(), editor.block(new, 0) + line_end)
            }
            None => return None,
        }
        editor.finish()
    });
    let mut verified =
        attempts.filter(|text| parse_as(text, file, dialect).is_ok_and(|found| found.same(new)));
    verified.next().map(|text| [mark, &text].concat()).ok_or_else(|| {
        problem!("the change cannot be written without disturbing the rest of the file")
            .in_file(file)
            .hint("make the change by hand")
    })
}

/// What holds a value.
#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    Block(&'a Member),
    Flow(&'a Member),
}

struct Editor<'a> {
    text: &'a str,
    line_end: &'static str,
    one_line: bool,
    splices: Vec<(Range<usize>, String)>,
    /// The anchors so far that still name what they did. Any other's aliases are written out.
    intact: HashSet<usize>,
}

/// The old and new value of each member that stays, and the members to add.
struct Plan<'a> {
    kept: Vec<Option<(&'a Value, &'a Value)>>,
    added: Vec<(Option<&'a str>, &'a Value)>,
}

impl<'a> Plan<'a> {
    fn new(members: &[Member], old: &'a Value, new: &'a Value) -> Option<Self> {
        match (old, new) {
            (Value::Map(old), Value::Map(new)) => {
                let both = |key: &str| old.get(key).zip(new.get(key));
                let added = new.iter().filter(|(key, _)| old.get(key).is_none());
                Some(Self {
                    kept: members.iter().map(|member| both(member.key.as_deref()?)).collect(),
                    added: added.map(|(key, value)| (Some(key), value)).collect(),
                })
            }
            (Value::List(old), Value::List(new)) => {
                let mut surplus = old.len().saturating_sub(new.len());
                let mut rest = new.iter().peekable();
                let pair = |old| {
                    let is_gone = surplus > 0 && !rest.peek().is_some_and(|new| descends_from(new, old));
                    surplus -= usize::from(is_gone);
                    rest.next_if(|_| !is_gone).map(|new| (old, new))
                };
                let kept = old.iter().map(pair).collect();
                Some(Self { kept, added: rest.map(|item| (None, item)).collect() })
            }
            _ => None,
        }
    }
}

fn descends_from(new: &Value, old: &Value) -> bool {
    new.start().map_or_else(|| new.same(old), |start| old.start() == Some(start))
}

impl<'a> Editor<'a> {
    fn update(&mut self, node: &Node, place: Place, old: &Value, new: &Value) -> Option<()> {
        let is_same = old.same(new);
        let is_edited_in_place = match &node.shape {
            Shape::Opaque => is_same,
            Shape::Alias(anchor) => is_same && self.intact.contains(anchor),
            Shape::Block(members) | Shape::Flow(members) => match Plan::new(members, old, new) {
                Some(plan) if plan.kept.iter().any(Option::is_some) => {
                    match node.shape {
                        Shape::Block(_) => self.update_block(members, &plan)?,
                        _ => self.update_flow(members, &plan)?,
                    }
                    true
                }
                _ => is_same,
            },
        };
        if !is_edited_in_place {
            self.replace(node, place, new);
        } else if is_same {
            self.intact.extend(node.anchor);
        }
        Some(())
    }

    fn update_block(&mut self, members: &[Member], plan: &Plan) -> Option<()> {
        let first_kept = plan.kept.iter().position(Option::is_some)?;
        // The first member may share its line with a `- ` that has to stay.
        let skipped = if self.starts_line(members[0].start) { 0 } else { first_kept };
        self.splice(members[0].start..members.get(skipped)?.start, String::new());
        for (member, kept) in members.iter().zip(&plan.kept).skip(skipped) {
            match kept {
                Some((old, new)) => self.update(&member.value, Place::Block(member), old, new)?,
                None => self.remove_lines(member.start..member.value.end),
            }
        }
        if plan.added.is_empty() {
            return Some(());
        }
        let column = self.column(members[0].start);
        let mut end = self.next_line(members.last()?.value.end);
        // Comments that are indented further still belong to the last member.
        let is_inner_comment = |line: &&str| {
            line.len() - line.trim_start_matches(' ').len() > column && line.trim_start().starts_with('#')
        };
        end +=
            self.text[end..].split_inclusive('\n').take_while(is_inner_comment).map(str::len).sum::<usize>();
        for &(key, value) in &plan.added {
            let label = key.map_or("-".into(), |key| format!("{}:", quote::inline(key)));
            let lines = format!(
                "{}{label}{}",
                " ".repeat(column),
                self.after_indicator(key.is_some(), value, column)
            );
            self.splice(end..end, lines + self.line_end);
        }
        Some(())
    }

    fn update_flow(&mut self, members: &[Member], plan: &Plan) -> Option<()> {
        let last_kept = plan.kept.iter().rposition(Option::is_some)?;
        for (index, (member, kept)) in members.iter().zip(&plan.kept).enumerate() {
            let (start, end) = (member.start, member.value.end);
            let past_comma = self.text.len() - self.text[end..].trim_start_matches([' ', ',']).len();
            match kept {
                Some((old, new)) => self.update(&member.value, Place::Flow(member), old, new)?,
                None if self.starts_line(start) && self.rest_of_line(past_comma).is_empty() => {
                    self.remove_lines(start..end)
                }
                None => self.splice(start..past_comma, String::new()),
            }
            if index == last_kept {
                let gap =
                    if self.starts_line(start) { self.new_line(self.column(start)) } else { " ".into() };
                for &(key, value) in &plan.added {
                    let label =
                        key.map(|key| format!("{}: ", quote::inline_in_flow(key))).unwrap_or_default();
                    self.splice(end..end, format!(",{gap}{label}{}", nested_flow(value)));
                }
                if index + 1 < members.len() && !self.text[past_comma..].starts_with('#') {
                    self.splice(end..past_comma, String::new());
                }
            }
        }
        Some(())
    }

    fn replace(&mut self, node: &Node, place: Place, new: &Value) {
        let (start, written) = match (place, &node.shape) {
            (Place::Flow(member), _) => {
                let gap = if member.key.is_some() { " " } else { "" };
                return self.splice(member.slot..node.end, format!("{gap}{}", nested_flow(new)));
            }
            (Place::Root, Shape::Block(members)) if let Some((last, others)) = members.split_last() => {
                // Entry by entry, to keep the comments between them.
                others.iter().for_each(|member| self.remove_lines(member.start..member.value.end));
                (last.start, self.block(new, 0))
            }
            (Place::Root, _) if self.column(node.start) > 0 => {
                (node.start, self.new_line(0) + &self.block(new, 0))
            }
            (Place::Root, _) => (node.start, self.block(new, 0)),
            (Place::Block(member), Shape::Flow(members)) if !members.is_empty() => {
                (member.slot, format!(" {}", flow(new)))
            }
            (Place::Block(member), _) => {
                (member.slot, self.after_indicator(member.key.is_some(), new, self.column(member.start)))
            }
        };
        let comment = self.rest_of_line(node.end);
        let written = match written.split_once(self.line_end) {
            Some((first, rest)) => [first, comment, self.line_end, rest].concat(),
            None => written + comment,
        };
        self.splice(start..node.end + comment.len(), written);
    }

    /// A value as it follows the `:` or `-` of a member at `column`.
    fn after_indicator(&self, is_pair: bool, value: &Value, column: usize) -> String {
        if self.one_line {
            return format!(" {}", flow(value));
        }
        let wrapped = if is_pair {
            Value::from_iter([("k".into(), value.clone())])
        } else {
            vec![value.clone()].into()
        };
        self.block(&wrapped, column).split_off(if is_pair { "k:".len() } else { "-".len() })
    }

    /// A value in block style whose later lines start at `column`, without the last line break.
    fn block(&self, value: &Value, column: usize) -> String {
        if !is_block(value) {
            return flow(value);
        }
        let written = emit(value);
        let mut lines = written.lines();
        let first = lines.next().unwrap_or_default().to_owned();
        lines.fold(first, |out, line| out + &self.new_line(if line.is_empty() { 0 } else { column }) + line)
    }

    fn new_line(&self, column: usize) -> String {
        format!("{}{}", self.line_end, " ".repeat(column))
    }

    fn column(&self, offset: usize) -> usize {
        offset - self.text[..offset].rfind('\n').map_or(0, |line_break| line_break + 1)
    }

    fn starts_line(&self, offset: usize) -> bool {
        let before = self.text[..offset].trim_end_matches(' ');
        before.is_empty() || before.ends_with('\n')
    }

    fn next_line(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |length| offset + length + 1)
    }

    fn rest_of_line(&self, offset: usize) -> &'a str {
        self.text[offset..].split(['\r', '\n']).next().unwrap_or_default()
    }

    fn remove_lines(&mut self, range: Range<usize>) {
        self.splice(range.start - self.column(range.start)..self.next_line(range.end), String::new());
    }

    fn splice(&mut self, range: Range<usize>, text: String) {
        if !range.is_empty() || !text.is_empty() {
            self.splices.push((range, text));
        }
    }

    fn finish(mut self) -> Option<String> {
        self.splices.sort_by_key(|(range, _)| range.start);
        let (mut out, mut done) = (String::new(), 0);
        for (range, text) in &self.splices {
            out.extend([self.text.get(done..range.start)?, text]);
            done = range.end;
        }
        Some(out + self.text.get(done..)?)
    }
}
