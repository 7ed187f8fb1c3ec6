//! A page of a thread's timeline, read from its file on request.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::session_transcripts::SessionTranscripts;
use crate::limits::{MAX_SHOWN_MESSAGE_BYTES, MAX_SHOWN_TOOL_BYTES};
use crate::model::{Entry, EntryId, EntryKind, ThreadNode, ThreadStatus, Timeline, ToolCall};
use crate::text::truncate_middle;
use crate::transcript::{Action, EntryPosition, Outcome, Thread, TranscriptEvent};

/// By default, the last page of the current conversation.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TimelineQuery {
    thread: Option<String>,
    page: Option<usize>,
    entry: Option<EntryId>,
}

pub fn read_page(transcripts: &SessionTranscripts, query: &TimelineQuery) -> Result<Timeline> {
    let mut timeline = Timeline {
        threads: build_nodes(transcripts),
        thread: None,
        page: 0,
        pages: 0,
        entries: Vec::new(),
        skipped_lines: transcripts.threads().map(|thread| thread.skipped_lines).sum(),
    };
    let requested_thread = query.thread.as_deref().map(|id| transcripts.find_thread(id)).transpose()?;
    let Some(thread) = requested_thread.or(transcripts.current_threads().first()) else {
        return Ok(timeline);
    };
    let entry_page =
        query.entry.map(|entry| thread.page_offsets.partition_point(|&start| start <= entry) - 1);
    timeline.thread = Some(thread.metadata.id.clone());
    timeline.pages = thread.page_offsets.len();
    timeline.page = query.page.or(entry_page).unwrap_or(usize::MAX).min(timeline.pages - 1);
    let range = thread.page_offsets[timeline.page]
        ..thread.page_offsets.get(timeline.page + 1).copied().unwrap_or(u64::MAX);
    let replay_result = thread.replay(range, |position, event| {
        append_entry(&mut timeline.entries, transcripts, thread, position, event)
    });
    replay_result.with_context(|| format!("cannot read {}", thread.path.display()))?;
    Ok(timeline)
}

fn build_nodes(transcripts: &SessionTranscripts) -> Vec<ThreadNode> {
    let mut nodes = Vec::new();
    for threads in transcripts.trees.iter().map(|tree| &tree.threads) {
        let mut sorted_threads: Vec<_> = threads.iter().collect();
        sorted_threads.sort_by_key(|thread| (thread.metadata.is_subagent, thread.summary.started_at));
        nodes.extend(sorted_threads.into_iter().map(|thread| {
            let metadata = &thread.metadata;
            let main_id = &threads[0].metadata.id;
            ThreadNode {
                id: metadata.id.clone(),
                parent: metadata.parent.clone().or((metadata.id != *main_id).then(|| main_id.clone())),
                call: metadata.call.clone(),
                description: thread.description(),
                status: transcripts.get_thread_status(thread),
                tool_calls: thread.summary.tool_calls,
                flags: transcripts.list_thread_flags(thread).iter().map(|flag| flag.kind).collect(),
            }
        }));
    }
    nodes
}

fn append_entry(
    entries: &mut Vec<Entry>,
    transcripts: &SessionTranscripts,
    thread: &Thread,
    position: EntryPosition,
    event: TranscriptEvent,
) {
    let build_entry = |kind, text: &str| Entry {
        id: position.entry,
        at: position.at,
        kind,
        text: truncate_middle(text, MAX_SHOWN_MESSAGE_BYTES),
        call: None,
    };
    let entry = match event {
        TranscriptEvent::Prompt(text) => build_entry(EntryKind::Prompt, &text.decode()),
        TranscriptEvent::Reply(text) => build_entry(EntryKind::Reply, &text.decode()),
        // A foreground sub-agent's report is its call's output.
        TranscriptEvent::Report { summary: "", status: Some(_), .. } => return,
        TranscriptEvent::Report { summary, text, .. } => {
            build_entry(EntryKind::Report, [summary, text.unwrap_or_default()].join("\n").trim())
        }
        TranscriptEvent::Compacted => build_entry(EntryKind::Compacted, ""),
        TranscriptEvent::TurnEnded { status: ThreadStatus::Failed, error } => {
            build_entry(EntryKind::Error, &error.decode())
        }
        TranscriptEvent::TurnEnded { status: ThreadStatus::Interrupted, .. } => {
            build_entry(EntryKind::Interrupted, "")
        }
        TranscriptEvent::Call { call, input } => {
            let call = ToolCall {
                id: call.id.clone(),
                tool: call.tool.clone(),
                subject: truncate_middle(&transcripts.to_relative_path(&call.subject), MAX_SHOWN_TOOL_BYTES),
                duration_ms: None,
                output: String::new(),
                failed: false,
                exit_code: None,
            };
            Entry {
                call: Some(call),
                ..build_entry(EntryKind::Call, &truncate_middle(&input.decode(), MAX_SHOWN_TOOL_BYTES))
            }
        }
        TranscriptEvent::Result { call, output } => {
            let Some(tool_call) = find_call(entries, call.position.entry) else { return };
            tool_call.duration_ms = Some(position.at.saturating_sub(call.position.at));
            tool_call.output = truncate_middle(&thread.format.decode_output(output), MAX_SHOWN_TOOL_BYTES);
            tool_call.failed |= call.outcome == Outcome::Failed;
            tool_call.exit_code = call.exit_code;
            return;
        }
        // A command may outlast its call, or fail behind a pipe.
        TranscriptEvent::Effect(effect) if effect.action == Action::Command => {
            let Some(tool_call) = find_call(entries, effect.entry) else { return };
            tool_call.failed |= effect.outcome == Outcome::Failed;
            tool_call.exit_code = effect.exit_code;
            return;
        }
        _ => return,
    };
    entries.push(entry);
}

fn find_call(entries: &mut [Entry], id: EntryId) -> Option<&mut ToolCall> {
    entries[entries.binary_search_by_key(&id, |entry| entry.id).ok()?].call.as_mut()
}
