//! A thread's metrics, updated with each event. Only excerpts of its text are stored.

use super::event::{EntryPosition, Outcome, TranscriptEvent};
use super::failure_tracker::FailureTracker;
use super::flag_config::FlagConfig;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Millis, ThreadStatus, UsageLimit};
use crate::text::truncate_line;

#[derive(Default)]
pub struct ThreadSummary {
    pub status: ThreadStatus,
    pub started_at: Millis,
    /// The time of the last event.
    pub last_event_at: Millis,
    pub last_prompt_at: Millis,
    pub last_turn_end_at: Millis,
    /// The last entry of its timeline.
    pub last_entry: EntryPosition,
    pub entry_count: u64,
    pub first_prompt: String,
    pub messages: u32,
    pub tool_calls: u32,
    pub tool_results: u32,
    pub tool_errors: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub chars_written: u64,
    /// The total length of the final messages of its completed turns.
    pub final_message_chars: u64,
    /// The length of the latest reply, unless a tool call has followed it.
    chars_since_call: u64,
    pub context_tokens: u64,
    pub context_window: Option<u64>,
    pub model: String,
    pub cost_usd: Option<f64>,
    pub limits: Vec<UsageLimit>,
    /// Whether a sub-agent that only forwards its task has made the forwarding tool call.
    pub has_forwarded: bool,
    pub failures: FailureTracker,
}

impl ThreadSummary {
    /// `forwarding_terms` has the terms of the call that this thread exists to make.
    pub fn apply(
        &mut self,
        position: EntryPosition,
        event: TranscriptEvent,
        flag_config: &FlagConfig,
        forwarding_terms: Option<&str>,
    ) {
        if self.started_at == 0 {
            self.started_at = position.at;
        }
        if !matches!(event, TranscriptEvent::Cost(_) | TranscriptEvent::Limits(_)) {
            self.last_event_at = self.last_event_at.max(position.at);
        }
        if event.is_entry() {
            self.last_entry = position;
            self.entry_count += 1;
        }
        if matches!(
            event,
            TranscriptEvent::Prompt(_)
                | TranscriptEvent::Reply(_)
                | TranscriptEvent::Call { .. }
                | TranscriptEvent::TurnStarted
        ) {
            self.status = ThreadStatus::Running;
        }
        match event {
            TranscriptEvent::Prompt(text) => {
                self.last_prompt_at = position.at;
                self.chars_since_call = 0;
                self.failures = FailureTracker::default();
                if self.first_prompt.is_empty() {
                    self.first_prompt = truncate_line(&text.decode(), MAX_SUBJECT_CHARACTERS);
                }
            }
            TranscriptEvent::Reply(text) => {
                let characters = text.parts().iter().map(|part| part.chars().count() as u64).sum::<u64>();
                self.chars_written += characters;
                self.chars_since_call = characters;
            }
            TranscriptEvent::Call { call, .. } => {
                self.tool_calls += 1;
                self.chars_since_call = 0;
                let is_in_call = |term| call.subject.contains(term) || call.tool.contains(term);
                self.has_forwarded |=
                    forwarding_terms.is_some_and(|terms| terms.split_whitespace().all(is_in_call));
            }
            TranscriptEvent::Result { call, .. } => {
                self.tool_results += 1;
                self.tool_errors += u32::from(call.outcome == Outcome::Failed);
            }
            TranscriptEvent::Effect(effect) => self.failures.apply(position.at, &effect, flag_config),
            // A sub-agent may have changed files.
            TranscriptEvent::Report { text: Some(_), .. } => self.failures.reset_counts(),
            TranscriptEvent::Usage { is_new_message, input, output, context } => {
                self.messages += u32::from(is_new_message);
                self.input_tokens = self.input_tokens.saturating_add(input);
                self.output_tokens = self.output_tokens.saturating_add(output);
                self.context_tokens = context;
            }
            TranscriptEvent::Model(model) => model.clone_into(&mut self.model),
            TranscriptEvent::ContextWindow(window) => self.context_window = Some(window),
            TranscriptEvent::Limits(limits) if !limits.is_empty() => self.limits = limits,
            TranscriptEvent::Cost(cost) => self.cost_usd = Some(cost),
            TranscriptEvent::Compacted => self.context_tokens = 0,
            // A turn's end can be recorded twice, and only the first record has its outcome.
            TranscriptEvent::TurnEnded { status, .. } if self.status == ThreadStatus::Running => {
                self.status = status;
                self.last_turn_end_at = position.at;
                if status == ThreadStatus::Completed {
                    self.final_message_chars += std::mem::take(&mut self.chars_since_call);
                }
            }
            _ => {}
        }
    }
}
