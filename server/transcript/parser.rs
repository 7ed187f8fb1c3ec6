//! The format-independent part of parsing: entry positions, timestamps and open tool calls.

use super::calls::OpenCalls;
use super::event::{Call, EntryPosition, EventSink, TranscriptEvent};
use super::lines::Line;
use crate::model::Millis;

/// The line is corrupt, too long, or a record of an unknown kind.
pub struct ParseError;

impl From<serde_json::Error> for ParseError {
    fn from(_: serde_json::Error) -> Self {
        Self
    }
}

/// Parses the records of one transcript, in file order. Each transcript format implements it.
pub trait RecordParser: Send {
    /// Emits the events of `line` to `sink`, and adds or removes its tool calls in `calls`.
    fn parse_record(
        &mut self,
        line: &[u8],
        calls: &mut OpenCalls,
        sink: &mut EventSink,
    ) -> Result<(), ParseError>;
}

pub struct Parser {
    record_parser: Box<dyn RecordParser>,
    calls: OpenCalls,
    /// The time of the last record that had one.
    at: Millis,
}

impl Parser {
    pub fn new(record_parser: Box<dyn RecordParser>) -> Self {
        Self { record_parser, calls: OpenCalls::default(), at: 0 }
    }

    pub fn open_calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.calls.0.iter()
    }

    /// Whether a new parser could take over at the next line.
    pub fn has_no_open_calls(&self) -> bool {
        self.calls.0.is_empty()
    }

    pub fn parse(
        &mut self,
        line: &Line,
        on_event: &mut dyn FnMut(EntryPosition, TranscriptEvent),
    ) -> Result<(), ParseError> {
        let content = line.content.filter(|content| content.ends_with(b"}")).ok_or(ParseError)?;
        let mut sink = EventSink { position: EntryPosition { entry: line.start, at: self.at }, on_event };
        let parsed = self.record_parser.parse_record(content, &mut self.calls, &mut sink);
        self.at = sink.position.at;
        parsed
    }
}

/// The string that follows `key` near the start of a line. Most bytes of a transcript are in
/// metadata records, which this identifies without parsing them.
pub fn peek_field<'a>(line: &'a [u8], key: &memchr::memmem::Finder) -> Option<&'a str> {
    let head = &line[..line.len().min(256)];
    let rest = &head[key.find(head)? + key.needle().len()..];
    std::str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
}

pub fn decode_utf8(line: &[u8]) -> Result<&str, ParseError> {
    std::str::from_utf8(line).map_err(|_| ParseError)
}

/// The number that follows `label`, as in `Exit code 2`.
pub fn parse_number_after(text: &str, label: &str) -> Option<i32> {
    let rest = text.split_once(label)?.1;
    rest[..rest.find(|next: char| next != '-' && !next.is_ascii_digit()).unwrap_or(rest.len())].parse().ok()
}
