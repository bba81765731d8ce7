//! Where the parts of a document are in its text.

use granit_parser::Event;

use super::parse::events;

/// The line break that a file uses.
pub(crate) fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// The offset just past the bracket that closes a flow list.
pub(crate) fn end_of_value(text: &str) -> Option<usize> {
    let ends =
        events(text).map_while(Result::ok).filter(|(event, _)| matches!(event, Event::SequenceEnd { .. }));
    Some(ends.last()?.1.start.byte_offset()? + 1)
}
