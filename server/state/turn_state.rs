//! The latest turn of the main thread or of one sub-agent.

use std::cmp::Ordering;
use std::path::PathBuf;
use std::time::Duration;

use super::timestamped::{Timestamped, get_time, impl_retained_timestamps, keep_latest};
use crate::events::Turn;
use crate::time::Time;

/// Two failures without a turn id that are reported within this interval are the same failure.
const DUPLICATE_FAILURE_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct TurnState {
    /// The start or the end of the latest turn.
    pub(super) turn: Option<Timestamped<Turn>>,
    /// The id of that turn, if the agent has turn ids. They sort by time.
    turn_id: Option<String>,
    /// The time of the event that added detail to `turn`.
    detail_merged_at: Option<Time>,
    pub transcript: Option<Timestamped<PathBuf>>,
    /// The time of the last event that was read from `transcript`.
    pub last_transcript_event_at: Option<Time>,
}

impl_retained_timestamps!(TurnState {
    retained: [turn, detail_merged_at, transcript, last_transcript_event_at],
    ignored: [turn_id],
});

impl TurnState {
    pub(super) fn apply(&mut self, at: Time, turn_id: Option<&str>, turn: Turn) {
        let id_order =
            turn_id.zip(self.turn_id.as_deref()).map(|(new_id, current_id)| new_id.cmp(current_id));
        match (&mut self.turn, id_order) {
            (_, Some(Ordering::Less)) => {}
            // A hook and the transcript both report this turn's end. The first report determines its time.
            (Some(current), Some(Ordering::Equal)) if current.value != Turn::Started => {
                if merge_turn_detail(&mut current.value, turn) {
                    self.detail_merged_at = Some(at);
                }
            }
            (Some(current), None) if is_same_failure(current, at, &turn) => {
                merge_turn_detail(&mut current.value, turn);
                self.detail_merged_at = Some(at);
            }
            (Some(_), Some(Ordering::Equal)) if turn == Turn::Started => {}
            _ if turn_id.is_some() => {
                self.turn = Some(Timestamped::new(at, turn));
                self.turn_id = turn_id.map(str::to_owned);
            }
            _ => keep_latest(&mut self.turn, at, turn),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.value == Turn::Started)
    }

    pub(super) fn get_end_time(&self) -> Option<Time> {
        if self.is_running() { None } else { get_time(&self.turn) }
    }
}

fn is_same_failure(current: &Timestamped<Turn>, at: Time, turn: &Turn) -> bool {
    matches!((&current.value, turn), (Turn::Failed { .. }, Turn::Failed { .. }))
        && current.at.max(at) < current.at.min(at).plus(DUPLICATE_FAILURE_INTERVAL)
}

/// Replaces `current` if `candidate` describes the same end in more detail, and returns whether it did.
fn merge_turn_detail(current: &mut Turn, candidate: Turn) -> bool {
    let rank_detail = |turn: &Turn| match turn {
        Turn::Started => (0, 0),
        Turn::Finished { reply } => (1, reply.as_ref().map_or(0, String::len)),
        Turn::Interrupted => (2, 0),
        Turn::Failed { usage_limit, .. } => (3, usize::from(*usage_limit)),
    };
    let has_more_detail = rank_detail(&candidate) > rank_detail(current);
    if has_more_detail {
        *current = candidate;
    }
    has_more_detail
}
