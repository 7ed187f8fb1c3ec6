//! Decodes Codex's hooks and terminal title.

use serde_json::Value;

use crate::agent::hook::HookPayload;
use crate::agent::pending_request::PendingRequest;
use crate::agent::signal::{AgentEvent, TitleState};

const QUESTION_TOOL: &str = "request_user_input";
/// Asks a question that does not block the turn.
const ASYNC_QUESTION_TOOL: &str = "request_user_input_async";
const TITLE_SEPARATOR: &str = " | ";

pub fn decode_hook(payload: &Value) -> Vec<AgentEvent> {
    let hook = HookPayload::parse(payload);
    let mut events = hook.decode_common_events(parse_request);
    match (hook.event.as_str(), hook.tool_name.as_str()) {
        // A question triggers no PermissionRequest hook.
        ("PreToolUse", QUESTION_TOOL | ASYNC_QUESTION_TOOL) => {
            events.push(AgentEvent::RequestOpened(parse_request(&hook)));
        }
        // This hook has the sub-agent's own rollout as its transcript.
        ("SubagentStart", _) => {
            if let Some(id) = hook.agent_id
                && let Some(path) = hook.transcript_path
            {
                events.push(AgentEvent::TranscriptLocated { subagent: Some(id), path });
            }
        }
        _ => {}
    }
    events
}

fn parse_request(hook: &HookPayload) -> PendingRequest {
    let mut request = match hook.tool_name.as_str() {
        "apply_patch" => parse_patch(hook),
        QUESTION_TOOL | ASYNC_QUESTION_TOOL => PendingRequest::for_questions(&hook.tool_input["questions"]),
        _ => return hook.parse_common_request(),
    };
    request.is_non_blocking = hook.tool_name == ASYNC_QUESTION_TOOL;
    hook.add_context(request)
}

fn parse_patch(hook: &HookPayload) -> PendingRequest {
    let patch = hook.get_input_string("command");
    let lines: Vec<_> =
        patch.lines().filter(|line| !matches!(*line, "*** Begin Patch" | "*** End Patch")).collect();
    let files: Vec<_> = lines
        .iter()
        .filter_map(|line| line.strip_prefix("*** "))
        .filter_map(|heading| heading.split_once(" File: ").or(heading.split_once("Move to: ")))
        .map(|(_, file)| hook.to_relative_path(file))
        .collect();
    PendingRequest::for_edit(&files, lines.join("\n"))
}

/// The title is `[ ! ] Action Required | CONVERSATION | DIRECTORY`, without the parts that do not apply.
pub fn decode_title(title: &str) -> Option<TitleState> {
    let after_alert =
        title.strip_prefix('[').and_then(|title| title.split_once("] Action Required")).map(|(_, rest)| rest);
    let is_waiting = after_alert.is_some();
    let has_conversation_name =
        after_alert.unwrap_or(title).trim_start_matches(TITLE_SEPARATOR).contains(TITLE_SEPARATOR);
    (is_waiting || has_conversation_name).then_some(TitleState { is_waiting, has_conversation_name })
}
