//! Detects that an agent runs without its hooks, a transcript or a login, which it does not report.

use std::path::Path;
use std::time::Duration;

use super::ReducerState;
use super::timestamped::get_time;
use crate::model::MissingCapability;
use crate::time::Time;

/// How long after a turn its hooks and its transcript may appear. A slow shell profile delays the hooks.
const SIGNAL_GRACE_PERIOD: Duration = Duration::from_secs(5);
/// Returns what a live program lacks, and the time from which that is reported.
pub fn find_missing_capability(
    state: &ReducerState,
    file_exists: impl Fn(&Path) -> bool,
) -> Option<(MissingCapability, Time)> {
    if !state.is_live() {
        return None;
    }
    if let Some(at) = state.login_ended_at {
        return Some((MissingCapability::Login, at));
    }
    if !state.has_injected_hooks() {
        return None;
    }
    let turns = &state.turns;
    if let Some(turn) = state
        .missing_hook_detector
        .find_turn_with_missing_hooks(&state.get_quirks(), turns.main.transcript.is_some())
    {
        return Some((MissingCapability::Hooks, turn.end.plus(SIGNAL_GRACE_PERIOD)));
    }
    let replied_at = get_time(&turns.last_reply)?;
    let is_current_reply = replied_at > state.run_started_at && Some(replied_at) > turns.conversation_left_at;
    if !is_current_reply || turns.main.transcript.as_ref().is_some_and(|path| file_exists(&path.value)) {
        return None;
    }
    Some((MissingCapability::Transcript, replied_at.plus(SIGNAL_GRACE_PERIOD)))
}
