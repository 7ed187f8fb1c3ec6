//! The actions that a thread performed, for comparison with what it reported.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};

use super::session_transcripts::SessionTranscripts;
use crate::limits::MAX_SHOWN_TOOL_BYTES;
use crate::model::{CommandRun, Millis, SubagentTrace, ThreadStatus};
use crate::text::truncate_middle;
use crate::transcript::{Action, FlagConfig, Outcome, Thread, TranscriptEvent};

/// Returns the trace of thread `thread_id`, with paths relative to the session's directory.
pub fn build_session_trace(transcripts: &SessionTranscripts, thread_id: &str) -> Result<SubagentTrace> {
    let thread = transcripts.find_thread(thread_id)?;
    let trace =
        build_thread_trace(thread, &transcripts.flag_config, |file| transcripts.to_relative_path(file))?;
    Ok(SubagentTrace { flags: transcripts.list_thread_flags(thread), ..trace })
}

/// `format_path` converts each file's path for display.
pub fn build_thread_trace(
    thread: &Thread,
    flag_config: &FlagConfig,
    format_path: impl Fn(&str) -> String,
) -> Result<SubagentTrace> {
    let mut trace = SubagentTrace { flags: thread.list_flags(flag_config), ..SubagentTrace::default() };
    let mut read_files = BTreeSet::new();
    let mut changed_files = BTreeSet::new();
    // Maps the entry of each command without a result to its index in `trace.commands`.
    let mut pending_commands = HashMap::new();
    let mut last_message: Option<String> = None;
    let replay_result = thread.replay(0..u64::MAX, |position, event| match event {
        TranscriptEvent::Prompt(text) if trace.instruction.is_empty() => {
            trace.instruction = text.decode().into()
        }
        TranscriptEvent::Reply(text) => {
            trace.unreported_messages.extend(last_message.replace(text.decode().into()))
        }
        TranscriptEvent::Call { .. } => trace.unreported_messages.extend(last_message.take()),
        TranscriptEvent::TurnEnded { status: ThreadStatus::Completed, .. } => {
            let is_withheld =
                last_message.as_ref().is_some_and(|text| was_withheld(thread, text, position.at));
            let messages = if is_withheld { &mut trace.unreported_messages } else { &mut trace.reports };
            messages.extend(last_message.take());
        }
        TranscriptEvent::TurnEnded { .. } => trace.unreported_messages.extend(last_message.take()),
        TranscriptEvent::Effect(effect) => match (effect.action, effect.outcome) {
            (Action::Read, Outcome::Succeeded) => {
                read_files.insert(format_path(effect.target));
            }
            (Action::Write, Outcome::Succeeded) => {
                changed_files.insert(format_path(effect.target));
            }
            (Action::Command, outcome) => {
                let command = truncate_middle(effect.target, MAX_SHOWN_TOOL_BYTES);
                let failed = outcome == Outcome::Failed;
                let run = CommandRun { command, exit_code: effect.exit_code, failed, entry: effect.entry };
                if let Some(index) = pending_commands.remove(&effect.entry) {
                    trace.commands[index] = run;
                    return;
                }
                if outcome == Outcome::Unknown {
                    pending_commands.insert(effect.entry, trace.commands.len());
                }
                trace.commands.push(run);
            }
            _ => {}
        },
        _ => {}
    });
    replay_result.with_context(|| format!("cannot read {}", thread.path.display()))?;
    // Some transcripts do not mark a turn's last message.
    let is_completed = thread.status() == ThreadStatus::Completed;
    let messages = if is_completed { &mut trace.reports } else { &mut trace.unreported_messages };
    messages.extend(last_message);
    Ok(SubagentTrace {
        files_read: Vec::from_iter(read_files),
        files_changed: Vec::from_iter(changed_files),
        ..trace
    })
}

/// Whether the parent never received `text`, which happens if a turn ends while nested sub-agents still run.
fn was_withheld(thread: &Thread, text: &str, turn_ended_at: Millis) -> bool {
    let lengths = [text, text.trim()].map(|text| text.chars().count() as u64);
    let is_missing =
        |received_lengths: &[u64]| lengths.iter().all(|length| !received_lengths.contains(length));
    turn_ended_at < thread.summary.last_turn_end_at
        && thread
            .received_reports
            .as_ref()
            .is_some_and(|received_reports| is_missing(&received_reports.character_counts))
}
