//! Parses the records of a Claude Code transcript.

use std::collections::HashSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::notifications;
use super::records::{Block, Message, Record, SubagentResult, ToolInput, classify_tool, is_metadata_record};
use crate::model::ThreadStatus;
use crate::transcript::calls::OpenCalls;
use crate::transcript::event::{
    Action, Call, EventSink, Outcome, Text, TranscriptEvent, compute_fingerprint,
};
use crate::transcript::parser::{ParseError, RecordParser, decode_utf8, parse_number_after, peek_field};

const QUEUED_COMMAND: &str = "queued_command";
static LEADING_TYPE_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#"{"type":""#));
static ATTACHMENT_TYPE_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#","attachment":{"type":""#));

#[derive(Default)]
pub struct Parser {
    /// Records and messages that were counted, since a file may repeat them.
    seen_ids: HashSet<u64>,
    /// Each block of a message is a record with the message's total usage, which may grow.
    current_message_id: u64,
    counted_output_tokens: u64,
    /// A fork's file begins with a copy of the parent's message that started it.
    is_inherited: bool,
    /// Background commands that have not finished.
    background_calls: OpenCalls,
}

impl RecordParser for Parser {
    fn parse_record(
        &mut self,
        line: &[u8],
        calls: &mut OpenCalls,
        sink: &mut EventSink,
    ) -> Result<(), ParseError> {
        let is_irrelevant = if line.starts_with(LEADING_TYPE_FINDER.needle()) {
            peek_field(line, &LEADING_TYPE_FINDER).is_some_and(is_metadata_record)
        } else {
            peek_field(line, &ATTACHMENT_TYPE_FINDER).is_some_and(|kind| kind != QUEUED_COMMAND)
        };
        if is_irrelevant {
            return Ok(());
        }
        let record: Record = serde_json::from_str(decode_utf8(line)?)?;
        if record.uuid.is_some_and(|uuid| !self.seen_ids.insert(compute_fingerprint(uuid))) {
            return Ok(());
        }
        sink.set_timestamp(record.timestamp);
        match (record.kind, record.subtype) {
            ("fork-context-ref", _) => self.is_inherited = true,
            ("assistant", _) if self.is_inherited => {}
            ("user", _) if self.is_inherited => {
                self.is_inherited = false;
                let text = record.message.content.0.last().map_or("", |block| &block.text.0);
                let directive = text.rsplit("</fork-boilerplate>").next().unwrap_or_default().trim();
                sink.emit(TranscriptEvent::Prompt(Text::Plain(
                    directive.trim_start_matches("Your directive: "),
                )));
            }
            ("assistant", _) if record.is_api_error_message => {
                let error = Text::Plain(record.message.content.0.first().map_or("", |block| &block.text.0));
                end_turn(ThreadStatus::Failed, error, calls, sink);
            }
            ("assistant", _) => self.parse_assistant_message(&record.message, calls, sink),
            ("user", _) if record.is_compact_summary => {}
            ("user", _) => self.parse_user_message(&record, calls, sink),
            ("attachment", _) if record.attachment.kind == QUEUED_COMMAND => {
                self.parse_user_text(&Text::from_json(record.attachment.prompt).decode(), false, calls, sink);
            }
            ("system", Some("compact_boundary")) => sink.emit(TranscriptEvent::Compacted),
            ("system", Some("turn_duration")) => end_turn(ThreadStatus::Completed, Text::NONE, calls, sink),
            ("cost-state", _) => {
                if let Some(cost) = record.cost {
                    sink.emit(TranscriptEvent::Cost(cost));
                }
            }
            ("system" | "attachment", _) => {}
            (kind, _) if is_metadata_record(kind) => {}
            _ => return Err(ParseError),
        }
        Ok(())
    }
}

impl Parser {
    fn parse_assistant_message(&mut self, message: &Message, calls: &mut OpenCalls, sink: &mut EventSink) {
        // The CLI writes these itself, as when a conversation is resumed.
        if message.model == Some("<synthetic>") {
            return;
        }
        self.count_usage(message, sink);
        for block in &message.content.0 {
            match block.kind {
                "text" => sink.emit(TranscriptEvent::Reply(Text::Plain(&block.text.0))),
                "tool_use" => {
                    let input = block.input.map_or("", |input| input.get());
                    let subject = serde_json::from_str::<ToolInput>(input).unwrap_or_default().into_subject();
                    let call = Call::new(
                        block.id,
                        block.name,
                        classify_tool(block.name),
                        subject,
                        input,
                        sink.position,
                    );
                    calls.open(call, Text::Plain(input), sink);
                }
                _ => {}
            }
        }
        let has_text = message.content.0.iter().any(|block| block.kind == "text");
        if has_text && matches!(message.stop_reason, Some("end_turn" | "stop_sequence" | "refusal")) {
            end_turn(ThreadStatus::Completed, Text::NONE, calls, sink);
        }
    }

    fn count_usage(&mut self, message: &Message, sink: &mut EventSink) {
        let Some(usage) = &message.usage else { return };
        let id = compute_fingerprint(message.id.ok_or(sink.position.entry));
        let is_new_message = self.seen_ids.insert(id);
        if is_new_message {
            self.current_message_id = id;
            self.counted_output_tokens = 0;
            if let Some(model) = message.model {
                sink.emit(TranscriptEvent::Model(model));
            }
        } else if self.current_message_id != id {
            return;
        }
        let cached_tokens = [usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
        let request_tokens =
            cached_tokens.into_iter().flatten().fold(usage.input_tokens, u64::saturating_add);
        let output = usage.output_tokens.saturating_sub(self.counted_output_tokens);
        self.counted_output_tokens += output;
        let input = if is_new_message { request_tokens } else { 0 };
        sink.emit(TranscriptEvent::Usage { is_new_message, input, output, context: request_tokens });
    }

    fn parse_user_message(&mut self, record: &Record, calls: &mut OpenCalls, sink: &mut EventSink) {
        for block in &record.message.content.0 {
            match block.kind {
                "tool_result" => self.parse_tool_result(record, block, calls, sink),
                "text" => self.parse_user_text(&block.text.0, record.is_meta, calls, sink),
                _ => {}
            }
        }
    }

    fn parse_tool_result(
        &mut self,
        record: &Record,
        block: &Block,
        calls: &mut OpenCalls,
        sink: &mut EventSink,
    ) {
        let call = calls.remove(block.id);
        if call.as_ref().is_none_or(|call| call.action == Action::Other)
            && let Some(json) = record.tool_use_result
            && let Ok(SubagentResult { agent_id, status: "completed", content }) =
                serde_json::from_str(json.get())
        {
            let status = Some(ThreadStatus::Completed);
            let text = Text::from_json(content).decode();
            sink.emit(TranscriptEvent::Report {
                agent: Some(agent_id),
                status,
                text: Some(&text),
                summary: "",
            });
        }
        let Some(mut call) = call else { return };
        let failed = block.is_error == Some(true);
        let output = block.content.map_or("", |output| output.get());
        let is_background =
            call.action == Action::Command && output.starts_with("\"Command running in background");
        if !is_background {
            call.outcome = Outcome::failed_if(failed);
        }
        if call.action == Action::Command && !is_background {
            call.exit_code = if failed { parse_number_after(output, "\"Exit code ") } else { Some(0) };
        }
        OpenCalls::close(&mut call, Text::from_json(block.content), sink);
        if is_background {
            self.background_calls.push(call);
        }
    }

    /// Parses text in the user's role, much of which the CLI generates.
    fn parse_user_text(&mut self, text: &str, is_meta: bool, calls: &mut OpenCalls, sink: &mut EventSink) {
        let text = text.trim();
        let is_injected =
            is_meta || text.starts_with("[SYSTEM NOTIFICATION") || text.starts_with("<system-reminder>");
        if text.starts_with(notifications::TASK_TAG)
            || (is_injected && text.contains(notifications::TASK_TAG))
        {
            notifications::parse_task_notifications(text, &mut self.background_calls, sink);
        } else if text.lines().take(2).any(|line| line.starts_with(notifications::TEAMMATE_TAG)) {
            notifications::parse_teammate_messages(text, sink);
        } else if text.starts_with("[Request interrupted") {
            end_turn(ThreadStatus::Interrupted, Text::NONE, calls, sink);
        } else if let Some(name) =
            notifications::find_element(text, "command-name").filter(|_| text.starts_with("<command-"))
        {
            let arguments = notifications::find_element(text, "command-args").unwrap_or_default();
            sink.emit(TranscriptEvent::Prompt(Text::Plain(format!("{name} {arguments}").trim())));
        } else if let Some(command) = text.strip_prefix("<bash-input>") {
            sink.emit(TranscriptEvent::Prompt(Text::Plain(&format!(
                "! {}",
                command.trim_end_matches("</bash-input>")
            ))));
        } else if text.starts_with("<bash-stdout>") {
            let output = ["bash-stdout", "bash-stderr"]
                .map(|name| notifications::find_element(text, name).unwrap_or_default());
            sink.emit(TranscriptEvent::Report {
                agent: None,
                status: None,
                text: Some(&output.join("\n")),
                summary: "",
            });
        } else if !is_injected && !text.starts_with("<local-command-") {
            sink.emit(TranscriptEvent::Prompt(Text::Plain(text)));
        }
    }
}

fn end_turn(status: ThreadStatus, error: Text, calls: &mut OpenCalls, sink: &mut EventSink) {
    calls.0.clear();
    sink.emit(TranscriptEvent::TurnEnded { status, error });
}
