//! Decodes Claude Code's hooks and OSC 7501 reports.

use serde_json::Value;

use super::registry;
use crate::agent::hook::HookPayload;
use crate::agent::pending_request::PendingRequest;
use crate::agent::signal::{AgentEvent, ReportedState, StatusReport};
use crate::events::Turn;
use crate::model::RequestKind;

pub fn decode_hook(payload: &Value, pid: Option<u32>) -> Vec<AgentEvent> {
    let hook = HookPayload::parse(payload);
    let mut events = hook.decode_common_events(parse_request);
    match hook.event.as_str() {
        "StopFailure" => {
            let message = hook.last_assistant_message.as_deref().or(payload["error"].as_str());
            let message = strip_error_prefix(message.unwrap_or_default());
            events.push(hook.build_turn_event(Turn::Failed { message, usage_limit: false, resets_at: None }));
        }
        // An MCP server's question.
        "Elicitation" => {
            let request =
                PendingRequest::for_free_text_question(payload["message"].as_str().unwrap_or_default());
            events.push(AgentEvent::RequestOpened(hook.add_context(request)));
        }
        "PostToolUseFailure" => events.push(AgentEvent::RequestClosed(parse_request(&hook))),
        _ => {}
    }
    if let Some(model) = payload["model"].as_str()
        && let Some(tokens) = payload["context_window"]["context_window_size"].as_u64()
    {
        // A transcript names the model without a suffix such as `[1m]`.
        let model = model.split('[').next().unwrap_or(model).to_owned();
        events.push(AgentEvent::ContextWindowChanged { model, tokens });
    }
    if let Some(transcript) = &hook.transcript_path
        && let Some(pid) = pid
    {
        events.extend(registry::get_entry_path(transcript, pid).map(AgentEvent::RegistryLocated));
    }
    events
}

fn parse_request(hook: &HookPayload) -> PendingRequest {
    let request = match hook.tool_name.as_str() {
        "Edit" => {
            build_edit_request(hook, hook.get_input_string("old_string"), hook.get_input_string("new_string"))
        }
        "Write" => build_edit_request(hook, "", hook.get_input_string("content")),
        "ExitPlanMode" => PendingRequest::for_plan(hook.get_input_string("plan")),
        "AskUserQuestion" => PendingRequest::for_questions(&hook.tool_input["questions"]),
        _ => return hook.parse_common_request(),
    };
    hook.add_context(request)
}

fn build_edit_request(hook: &HookPayload, old_text: &str, new_text: &str) -> PendingRequest {
    let file = hook.to_relative_path(hook.get_input_string("file_path"));
    let mut diff = format!("*** {file}\n");
    for (sign, text) in [('-', old_text), ('+', new_text)] {
        diff.extend(text.lines().map(|line| format!("{sign}{line}\n")));
    }
    if hook.tool_input["replace_all"] == true {
        diff.push_str("@@ at every occurrence\n");
    }
    PendingRequest::for_edit(&[file], diff)
}

/// The prefix would repeat the cause of the state, which clients show beside the message.
fn strip_error_prefix(message: &str) -> String {
    message.strip_prefix("API Error: ").unwrap_or(message).to_owned()
}

pub fn adjust_status_report(report: &mut StatusReport) {
    // Claude reports this after a request failed to authenticate. No dialog is open, and it accepts prompts.
    if report.state == ReportedState::Blocked && report.request_kind == RequestKind::Login {
        report.state = ReportedState::Error;
    }
    if report.state == ReportedState::Error {
        report.message = report.message.as_deref().map(strip_error_prefix);
    }
    if let Some((_count, rest)) = report.message.as_deref().and_then(|message| message.split_once(' ')) {
        report.is_background_only = matches!(rest, "shell still running" | "shells still running");
    }
}
