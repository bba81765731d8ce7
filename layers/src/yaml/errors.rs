//! Turns what the parser met into what the writer got wrong.

use std::path::Path;

use base::{Problem, problem};
use granit_parser::{ErrorKind, ScanError};

use super::MAX_DEPTH;

const NO_TABS: &str = "use spaces, not tabs";
pub const QUOTE_EXPRESSION: &str = "quote the whole expression, as in !!js \"ready ? 1 : 2\"";

pub fn too_deep() -> Problem {
    problem!("lists and mappings are nested deeper than the limit of {MAX_DEPTH}").hint("flatten the value")
}

pub fn tab_in_indentation() -> Problem {
    problem!("this line is indented with a tab").hint(NO_TABS)
}

pub fn control_character(character: char) -> Problem {
    problem!("the control character U+{:04X} cannot be written here", u32::from(character))
        .hint("remove it, or write it as an escape inside double quotes")
}

pub fn bad_tag(tag: &str) -> Problem {
    match tag {
        "!!js" => problem!("`!!js` must be followed by an expression as one string").hint(QUOTE_EXPRESSION),
        "!js" => problem!("unknown tag `!js`").hint("write `!!js`, with two exclamation marks"),
        "!!str" | "!!int" | "!!float" | "!!bool" | "!!null" | "!!seq" | "!!map" => {
            problem!("the value does not fit its tag `{tag}`").hint("remove the tag")
        }
        _ => problem!("unknown tag `{tag}`")
            .hint("quote a value that starts with `!`, or use `!!js` for JavaScript"),
    }
}

pub fn syntax(error: &ScanError, text: &str, file: &Path) -> Problem {
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return problem!("the file has git conflict markers")
            .at(file, index + 1)
            .hint("keep one side, and remove the `<<<<<<<`, `=======` and `>>>>>>>` lines");
    }
    let line = error.marker().line().clamp(1, text.lines().count().max(1));
    match *error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep().at(file, line),
        ErrorKind::UnexpectedCharacter { character } if character.is_control() => {
            return control_character(character).at(file, line);
        }
        // The parser points at the value that the tab's line would continue.
        ErrorKind::TabInPlainScalar => {
            let is_tabbed =
                |text: &str| text.trim_start_matches(' ').starts_with('\t') && !text.trim().is_empty();
            if let Some((_, line)) = text.lines().zip(1..).skip(line).find(|(text, _)| is_tabbed(text)) {
                return tab_in_indentation().at(file, line);
            }
        }
        _ => {}
    }
    // A line that lacks its colon is only noticed on the next one.
    let nearby = || text.lines().zip(1..).take(line).skip(line.saturating_sub(2));
    let slip = nearby().filter_map(|(text, line)| Some((mistyped(text)?, line))).last();
    let source = nearby().last().map_or("", |(text, _)| text);
    let (hint, line) = slip.unwrap_or_else(|| (hint(error.kind(), source), line));
    problem!("invalid YAML: {}", error.info()).at(file, line).hint(hint)
}

/// Characters that look right and are not.
fn mistyped(line: &str) -> Option<&'static str> {
    let content = line.trim_start();
    let indentation = &line[..line.len() - content.len()];
    let key = content.split([':', '#', '\'', '"']).next().unwrap_or_default();
    if content.is_empty() || content.starts_with('#') {
        None
    } else if indentation.contains('\t') {
        Some(NO_TABS)
    } else if !indentation.is_ascii() {
        Some("indent with ordinary spaces, not full-width or no-break ones")
    } else if content.starts_with("```") {
        Some("delete the ``` lines, which come from Markdown")
    } else if content[key.len()..]
        .strip_prefix(':')
        .is_some_and(|rest| rest.starts_with(['\u{a0}', '\u{3000}']))
    {
        Some("put an ordinary space after the `:`, not a full-width or no-break one")
    } else if key.contains('：') {
        Some("replace the full-width colon `：` with `: `")
    } else {
        None
    }
}

fn hint(kind: &ErrorKind, line: &str) -> &'static str {
    use ErrorKind::*;
    match kind {
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape | InvalidUnicodeEscape => {
            "use single quotes around text with backslashes, such as a Windows path"
        }
        _ if line.contains("!!js") => QUOTE_EXPRESSION,
        UnexpectedCharacter { character: '@' } => "quote a name that starts with `@`, as in '@scope/name'",
        UnexpectedCharacter { .. } => "quote a value that starts with that character",
        UnknownAnchor | MissingAnchorOrAliasName => {
            "quote a value that starts with `*` or `&`, or define the anchor above"
        }
        FlowMappingValueAdjacentCollection => "put a space after the `:`",
        CommentNotSeparated => "put a space before `#`",
        UnclosedQuotedScalar | InvalidQuotedScalarIndent => "close the quotes",
        UnclosedFlowCollection { .. } | MismatchedFlowCollectionEnd { .. } => {
            "close each `[` with `]` and each `{` with `}`"
        }
        TabNotAllowed | TabInBlockIndentation | TabInIndentation | TabInPlainScalar => NO_TABS,
        MappingValueNotAllowed | InvalidColonPlacement if line.matches(": ").count() > 1 => {
            "quote a value that contains `: `"
        }
        _ => "check the indentation there, and that each key is followed by `: `",
    }
}
