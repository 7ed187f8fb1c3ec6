//! A capture of a live session's screen, on which a write to its terminal can be made conditional.

use std::ops::Range;

use crate::agent::Adapter;
use crate::agent::screen::{DialogOnScreen, InputBox};
use crate::keeper::client::{Capture, Connection};
use crate::keeper::protocol::{WritePrecondition, WriteResult};
use crate::limits::MAX_UNREAD_INPUT_BYTES;
use crate::model::{ApiError, InputError};
use crate::state::WaitState;

pub struct ScreenObservation {
    pub capture: Capture,
    /// The adapter of the agent that runs in the terminal.
    pub adapter: Option<&'static dyn Adapter>,
    pub dialog: Option<DialogOnScreen>,
    /// The open request, evaluated after the actor has recorded `dialog`.
    pub wait_state: Option<WaitState>,
}

impl ScreenObservation {
    /// Returns `None` if no agent runs in the terminal.
    pub fn parse_input_box(&self) -> Option<InputBox> {
        self.adapter.map(|adapter| adapter.parse_input_box(&self.capture.terminal))
    }

    /// Writes `keys`, unless input or a status report has arrived or `rows` have changed since the capture.
    /// Returns whether they were written.
    pub async fn send_keys_if_unchanged(
        &self,
        keeper: &mut Connection,
        keys: &str,
        rows: Range<usize>,
    ) -> Result<bool, ApiError> {
        let screen_rows = self.capture.terminal.get_screen_lines().into_iter().enumerate();
        let precondition = WritePrecondition {
            sequence: self.capture.counters.sequence,
            rows: screen_rows.filter(|(row, _)| rows.contains(row)).collect(),
        };
        match keeper.write(keys.to_owned().into(), Some(precondition)).await? {
            WriteResult::BufferFull => Err(build_buffer_full_error()),
            result => Ok(result == WriteResult::Written),
        }
    }
}

/// The error for a program that has stopped reading its input.
pub fn build_buffer_full_error() -> ApiError {
    InputError::InputBufferFull { max_mebibytes: MAX_UNREAD_INPUT_BYTES >> 20 }.into()
}
