//! Detects turns during which no hook has run.

use std::ops::Range;
use std::time::Duration;

use super::osc7501::StatusRecord;
use super::timestamped::impl_retained_timestamps;
use crate::agent::StateQuirks;
use crate::agent::signal::ReportedState;
use crate::time::Time;

/// Some operations, such as compacting, are reported as a turn and trigger no hook. So once a hook
/// has run, it takes this many turns without one to show that hooks are missing.
const MAX_TURNS_WITHOUT_HOOKS: usize = 2;

/// How far the title may lag behind a short turn.
const MAX_TITLE_LAG: Duration = Duration::from_secs(1);

/// Tracks the turns that OSC 7501 has reported since the last hook.
#[derive(Default)]
pub struct MissingHookDetector {
    last_hook_at: Option<Time>,
    turn_started_at: Option<Time>,
    /// The first [`MAX_TURNS_WITHOUT_HOOKS`] such turns.
    turns_without_hooks: Vec<Range<Time>>,
    /// When the title first had a conversation's name.
    title_named_at: Option<Time>,
}

// If compaction drops those turns, later ones reveal the missing hooks again.
impl_retained_timestamps!(MissingHookDetector {
    retained: [last_hook_at, title_named_at],
    ignored: [turn_started_at, turns_without_hooks],
});

impl MissingHookDetector {
    pub fn record_hook(&mut self, at: Time) {
        *self = Self { last_hook_at: Some(at), ..Self::default() };
    }

    pub fn record_named_title(&mut self, at: Time) {
        self.title_named_at.get_or_insert(at);
    }

    pub fn record_status(&mut self, record: &StatusRecord) {
        match record.report.state {
            ReportedState::Working if self.last_hook_at < Some(record.since) => {
                self.turn_started_at = Some(record.since)
            }
            ReportedState::Done if self.turns_without_hooks.len() < MAX_TURNS_WITHOUT_HOOKS => {
                if let Some(started_at) = self.turn_started_at.take() {
                    self.turns_without_hooks.push(started_at..record.since);
                }
            }
            _ => {}
        }
    }

    /// Returns the turn that proves that hooks are missing. `has_transcript` is whether a hook has named the transcript.
    pub fn find_turn_with_missing_hooks(
        &self,
        quirks: &StateQuirks,
        has_transcript: bool,
    ) -> Option<&Range<Time>> {
        // A shell command never names the conversation, so a turn that did should have triggered hooks.
        let expects_hooks = |turn: &&Range<Time>| {
            !quirks.has_turns_without_hooks || (self.has_named_conversation(turn) && !has_transcript)
        };
        let required_count = if self.last_hook_at.is_some() { MAX_TURNS_WITHOUT_HOOKS } else { 1 };
        self.turns_without_hooks.iter().filter(expects_hooks).nth(required_count - 1)
    }

    fn has_named_conversation(&self, turn: &Range<Time>) -> bool {
        self.title_named_at.is_some_and(|at| (turn.start..turn.end.plus(MAX_TITLE_LAG)).contains(&at))
    }
}
