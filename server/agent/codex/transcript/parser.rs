//! Parses the records of a Codex rollout.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;

use super::records::{Item, Payload, Record, TokenCounts, Usage, is_metadata_record};
use super::tools;
use crate::model::ThreadStatus;
use crate::transcript::calls::OpenCalls;
use crate::transcript::commands::has_masked_failure;
use crate::transcript::event::{
    Action, BorrowedStr, Call, EventSink, Outcome, Text, ToolEffect, TranscriptEvent, compute_fingerprint,
    get_str_or_empty,
};
use crate::transcript::parser::{ParseError, RecordParser, decode_utf8, peek_field};

static TYPE_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#","type":""#));
static ROLE_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#","role":""#));

pub struct Parser {
    /// A forked sub-agent's file begins with a copy of its parent's history.
    first_own_ordinal: u64,
    /// Codex repeats its last count whenever the rate limits change.
    counted_usage: Usage,
    /// Commands that outlast their calls.
    background_calls: OpenCalls,
}

impl Parser {
    pub fn new(first_own_ordinal: u64) -> Self {
        Self { first_own_ordinal, counted_usage: Usage::default(), background_calls: OpenCalls::default() }
    }
}

impl RecordParser for Parser {
    fn parse_record(
        &mut self,
        line: &[u8],
        calls: &mut OpenCalls,
        sink: &mut EventSink,
    ) -> Result<(), ParseError> {
        match peek_field(line, &TYPE_FINDER) {
            Some("response_item")
                if peek_field(line, &ROLE_FINDER).is_some_and(|role| role != "assistant") =>
            {
                return Ok(());
            }
            Some(kind) if is_metadata_record(kind) => return Ok(()),
            _ => {}
        }
        let Record { timestamp, ordinal, kind, payload } = serde_json::from_str(decode_utf8(line)?)?;
        if ordinal.is_some_and(|ordinal| ordinal < self.first_own_ordinal) {
            return Ok(());
        }
        sink.set_timestamp(timestamp);
        match kind {
            "response_item" => self.parse_response_item(&payload, calls, sink),
            "event_msg" => self.parse_event_message(payload, calls, sink),
            "compacted" => sink.emit(TranscriptEvent::Compacted),
            kind if is_metadata_record(kind) => {}
            _ => return Err(ParseError),
        }
        Ok(())
    }
}

impl Parser {
    fn parse_response_item(&mut self, payload: &Payload, calls: &mut OpenCalls, sink: &mut EventSink) {
        let id = payload.call_id.unwrap_or_default();
        match payload.kind {
            "message" if payload.role == "assistant" => {
                sink.emit(TranscriptEvent::Reply(Text::from_json(payload.content)))
            }
            "agent_message" => parse_agent_message(payload, sink),
            "reasoning" => sink.emit(TranscriptEvent::TurnStarted),
            "function_call" | "custom_tool_call" => {
                let input = Text::from_json(payload.input).decode();
                let call = tools::parse_call(id, payload.name.unwrap_or_default(), &input, sink.position);
                calls.open(call, Text::Plain(&input), sink);
            }
            "function_call_output" | "custom_tool_call_output" => {
                let Some(mut call) = calls.remove(id) else { return };
                let output = Text::from_json(payload.output);
                if !call.has_effect_records {
                    tools::parse_outcome(&mut call, &output.parts());
                }
                OpenCalls::close(&mut call, output, sink);
                if call.outcome == Outcome::Unknown {
                    self.background_calls.push(call);
                }
            }
            _ => {}
        }
    }

    fn parse_event_message(&mut self, payload: Payload, calls: &mut OpenCalls, sink: &mut EventSink) {
        let mut end_turn = |status, error| {
            calls.0.clear();
            TranscriptEvent::TurnEnded { status, error }
        };
        match (payload.kind, payload.error) {
            ("task_started", _) => sink.emit(TranscriptEvent::TurnStarted),
            ("task_complete", None) => sink.emit(end_turn(ThreadStatus::Completed, Text::NONE)),
            ("task_complete", Some(error)) => {
                sink.emit(end_turn(ThreadStatus::Failed, Text::from_json(error.message)))
            }
            ("turn_aborted", _) => sink.emit(end_turn(ThreadStatus::Interrupted, Text::NONE)),
            ("user_message", _) => sink.emit(TranscriptEvent::Prompt(Text::from_json(payload.message))),
            ("item_completed", _) => self.parse_item(&payload.item, calls, sink),
            ("token_count", _) => {
                if let Some(tokens) = payload.info {
                    self.count_usage(tokens, sink);
                }
                if let Some(limits) = payload.rate_limits {
                    sink.emit(TranscriptEvent::Limits(limits.into_usage_limits()));
                }
            }
            _ => {}
        }
    }

    /// A fork's totals include its parent's, so the requests are added up instead.
    fn count_usage(&mut self, tokens: TokenCounts, sink: &mut EventSink) {
        if let Some(window) = tokens.model_context_window {
            sink.emit(TranscriptEvent::ContextWindow(window));
        }
        let is_new_message = tokens.total_token_usage != self.counted_usage;
        let last = tokens.last_token_usage;
        let (input, output) = if is_new_message { (last.input_tokens, last.output_tokens) } else { (0, 0) };
        self.counted_usage = tokens.total_token_usage;
        sink.emit(TranscriptEvent::Usage { is_new_message, input, output, context: last.total_tokens });
    }

    fn parse_item(&mut self, item: &Item, calls: &mut OpenCalls, sink: &mut EventSink) {
        let outcome = Outcome::failed_if(item.status != Some("completed"));
        match item.kind {
            "UserMessage" => sink.emit(TranscriptEvent::Prompt(Text::from_json(item.content))),
            "SubAgentActivity" if item.activity == "started" => {
                sink.emit(TranscriptEvent::Spawned { agent: item.agent_thread_id, call: item.id });
            }
            "CommandExecution" => self.parse_command(item, outcome, calls, sink),
            "FileChange" => {
                let Some(call) = find_owning_call(calls, item, |call| call.action == Action::Write) else {
                    return;
                };
                record_outcome(call, outcome, None);
                for file in item.changes.keys() {
                    sink.emit(TranscriptEvent::Effect(ToolEffect {
                        outcome,
                        ..call.build_effect(Action::Write, file)
                    }));
                }
            }
            _ => {}
        }
    }

    fn parse_command(&mut self, item: &Item, outcome: Outcome, calls: &mut OpenCalls, sink: &mut EventSink) {
        let command =
            tools::join_command_line(&item.command.iter().map(|token| &*token.0).collect::<Vec<_>>());
        let exit_code = item.exit_code;
        let background_index = self.background_calls.0.iter().position(|call| call.subject == command);
        let entry =
            if let Some(call) = background_index.and_then(|index| self.background_calls.0.remove(index)) {
                call.position.entry
            } else if let Some(call) = find_owning_call(calls, item, |call| call.subject == command) {
                record_outcome(call, outcome, exit_code);
                call.position.entry
            } else {
                sink.position.entry
            };
        let outcome = Outcome::failed_if(
            outcome == Outcome::Failed
                || has_masked_failure(&command, Text::from_json(item.aggregated_output)),
        );
        let effect = |action, target| {
            TranscriptEvent::Effect(ToolEffect {
                action,
                target,
                fingerprint: compute_fingerprint(target),
                outcome,
                exit_code,
                entry,
            })
        };
        sink.emit(effect(Action::Command, &command));
        for read in item.parsed_cmd.iter().filter(|part| part.kind == "read" && outcome == Outcome::Succeeded)
        {
            sink.emit(effect(Action::Read, get_str_or_empty(&read.path)));
        }
    }
}

/// Finds the call that produced `item`. An item that a script produced does not have the id of its call.
fn find_owning_call<'a>(
    calls: &'a mut OpenCalls,
    item: &Item,
    matches_item: impl Fn(&Call) -> bool,
) -> Option<&'a mut Call> {
    let find = |predicate: &dyn Fn(&Call) -> bool| calls.0.iter().position(predicate);
    let index = find(&|call| call.id == item.id)
        .or_else(|| find(&|call| !call.has_effect_records && matches_item(call)))
        .or_else(|| {
            find(&|call| call.tool == tools::SCRIPT_TOOL || call.subject.is_empty() || matches_item(call))
        })?;
    calls.0.get_mut(index)
}

fn record_outcome(call: &mut Call, outcome: Outcome, exit_code: Option<i32>) {
    call.has_effect_records = true;
    if call.outcome != Outcome::Failed {
        call.outcome = outcome;
        call.exit_code = exit_code;
    }
}

/// Parses a task for this agent, or a message from another agent.
fn parse_agent_message(payload: &Payload, sink: &mut EventSink) {
    #[derive(Deserialize)]
    struct Part<'a> {
        #[serde(borrow, alias = "encrypted_content")]
        text: Option<BorrowedStr<'a>>,
    }
    let parts = payload.content.and_then(|content| serde_json::from_str::<Vec<Part>>(content.get()).ok());
    let message: String = parts.iter().flatten().map(|part| get_str_or_empty(&part.text)).collect();
    let (heading, text) = message.split_once("Payload:\n").unwrap_or(("", &message));
    if heading.contains("NEW_TASK") {
        sink.emit(TranscriptEvent::Prompt(Text::Plain(text)));
    } else {
        let summary = heading.lines().find_map(|line| line.strip_prefix("Sender: ")).unwrap_or_default();
        sink.emit(TranscriptEvent::Report { agent: None, status: None, text: Some(text), summary });
    }
}
