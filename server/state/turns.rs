//! The turns, sub-agents and requests that hooks and transcripts report, in any order.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::timestamped::{Timestamped, get_time, impl_retained_timestamps, keep_latest};
use super::turn_state::TurnState;
use crate::agent::pending_request::PendingRequest;
use crate::events::Turn;
use crate::text::truncate_line;
use crate::time::Time;

pub(super) const MAX_EXCERPT_CHARACTERS: usize = 300;
const MAX_TRACKED_REQUESTS: usize = 32;
const MAX_TRACKED_SUBAGENTS: usize = 32;

#[derive(Default)]
pub struct Turns {
    pub main: TurnState,
    /// Keyed by sub-agent id.
    pub subagents: BTreeMap<String, TurnState>,
    /// When the user last left a conversation for another.
    pub(super) conversation_left_at: Option<Time>,
    /// That conversation's transcript, if a hook reported that a new conversation replaced it.
    pub(super) cleared_transcript: Option<PathBuf>,
    pub(super) last_prompt: Option<Timestamped<String>>,
    pub(super) last_reply: Option<Timestamped<String>>,
    /// Requests whose tool call has not ended, oldest first. They include those that are decided automatically.
    pub(super) pending_requests: Vec<Timestamped<PendingRequest>>,
}

impl_retained_timestamps!(Turns {
    retained: [main, subagents, conversation_left_at, last_prompt, last_reply, pending_requests],
    ignored: [cleared_transcript],
});

impl Turns {
    pub(super) fn apply_transcript_turn(
        &mut self,
        at: Time,
        subagent: Option<&str>,
        turn_id: Option<&str>,
        turn: Turn,
    ) {
        self.get_or_insert_thread(subagent).last_transcript_event_at = Some(at);
        self.apply_turn(at, subagent, turn_id, turn);
    }

    pub(super) fn apply_turn(&mut self, at: Time, subagent: Option<&str>, turn_id: Option<&str>, turn: Turn) {
        if subagent.is_none()
            && let Turn::Finished { reply: Some(reply) } = &turn
        {
            keep_latest(&mut self.last_reply, at, truncate_line(reply, MAX_EXCERPT_CHARACTERS));
        }
        // The end of a turn closes the earlier requests of its thread.
        if turn != Turn::Started {
            self.pending_requests.retain(|request| {
                let requester = request.value.subagent.as_ref().map(|subagent| subagent.id.as_str());
                request.at > at || requester != subagent
            });
        }
        self.get_or_insert_thread(subagent).apply(at, turn_id, turn);
    }

    pub(super) fn record_prompt(&mut self, at: Time, prompt: &str) {
        keep_latest(&mut self.last_prompt, at, truncate_line(prompt, MAX_EXCERPT_CHARACTERS));
    }

    pub(super) fn set_transcript(&mut self, at: Time, subagent: Option<&str>, path: PathBuf) {
        keep_latest(&mut self.get_or_insert_thread(subagent).transcript, at, path);
    }

    pub(super) fn leave_conversation(&mut self, at: Time, cleared_transcript: Option<PathBuf>) {
        if self.conversation_left_at < Some(at) {
            self.conversation_left_at = Some(at);
            self.cleared_transcript = cleared_transcript;
        }
    }

    pub(super) fn open_request(&mut self, at: Time, request: PendingRequest) {
        let index = self.pending_requests.partition_point(|pending| pending.at <= at);
        self.pending_requests.insert(index, Timestamped::new(at, request));
        if self.pending_requests.len() > MAX_TRACKED_REQUESTS {
            self.pending_requests.remove(0);
        }
    }

    /// Removes the oldest request before `at` that equals `request`, unless it outlasts its tool call.
    pub(super) fn close_request(&mut self, at: Time, request: &PendingRequest) {
        if request.is_non_blocking {
            return;
        }
        let index = self.pending_requests.iter().position(|pending| {
            pending.at < at
                && pending.value.has_same_content(request)
                && pending.value.subagent == request.subagent
        });
        if let Some(index) = index {
            self.pending_requests.remove(index);
        }
    }

    pub(super) fn close_non_blocking_requests(&mut self, at: Time) {
        self.pending_requests.retain(|pending| !pending.value.is_non_blocking || pending.at > at);
    }

    fn get_or_insert_thread(&mut self, subagent: Option<&str>) -> &mut TurnState {
        let Some(id) = subagent else { return &mut self.main };
        if self.subagents.len() >= MAX_TRACKED_SUBAGENTS && !self.subagents.contains_key(id) {
            // The end of a sub-agent may never be reported, so running ones are evicted too, but last.
            let oldest =
                self.subagents.iter().min_by_key(|(_, thread)| (thread.is_running(), get_time(&thread.turn)));
            if let Some(oldest_id) = oldest.map(|(id, _)| id.clone()) {
                self.subagents.remove(&oldest_id);
            }
        }
        self.subagents.entry(id.to_owned()).or_default()
    }
}
