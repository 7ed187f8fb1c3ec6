//! Reads the turn events and errors from a transcript that no hook reports in full.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::events::{Event, EventKind, Turn};
use crate::time::Time;
use crate::transcript::lines;

/// The state depends only on how the file ends, so no more than this is ever read at once.
const TAIL_BYTES: u64 = 1024 * 1024;

pub struct TurnEvent {
    pub at: jiff::Timestamp,
    /// Set if it concerns a sub-agent of the thread whose file this is.
    pub subagent: Option<String>,
    pub turn_id: Option<String>,
    pub turn: Turn,
}

/// Receives the lines of one transcript in order, and returns the turn event of each line that has one.
pub type TurnParser = Box<dyn FnMut(&[u8]) -> Option<TurnEvent> + Send>;

pub struct TurnReader {
    path: PathBuf,
    subagent: Option<String>,
    offset: u64,
    parse_line: TurnParser,
}

impl TurnReader {
    pub fn new(path: PathBuf, subagent: Option<String>, parse_line: TurnParser) -> Self {
        Self { path, subagent, offset: 0, parse_line }
    }

    /// The events in the complete lines written since the last call.
    pub fn read(&mut self) -> io::Result<Vec<Event>> {
        let length = std::fs::metadata(&self.path)?.len();
        if length == self.offset {
            return Ok(Vec::new());
        }
        let start = self.offset.clamp(length.saturating_sub(TAIL_BYTES), length);
        let mut turn_events = Vec::new();
        self.offset = lines::read(&self.path, start, |line| {
            turn_events.extend(line.content.and_then(&mut self.parse_line));
            ControlFlow::Continue(())
        })?;
        Ok(turn_events.into_iter().filter_map(|turn_event| self.build_event(turn_event)).collect())
    }

    fn build_event(&self, TurnEvent { at, subagent, turn_id, turn }: TurnEvent) -> Option<Event> {
        let at = Time(at.as_microsecond().try_into().ok()?);
        let subagent = subagent.or_else(|| self.subagent.clone());
        Some(Event { at, kind: EventKind::Transcript { subagent, turn_id, turn } })
    }
}
