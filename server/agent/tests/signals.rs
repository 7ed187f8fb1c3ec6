use serde_json::Value;

use super::{get_adapter, get_fixture_path};
use crate::agent::decoder::SignalDecoder;
use crate::agent::signal::{AgentEvent, ReportedState, StatusUpdate, TitleState};
use crate::events::Turn;
use crate::model::RequestKind;

fn decode_recorded_hook(agent: &str, name: &str) -> Vec<AgentEvent> {
    let json = std::fs::read(get_fixture_path(&format!("{agent}/hooks.json"))).unwrap();
    let hooks: Value = serde_json::from_slice(&json).unwrap();
    get_adapter(agent).decode_hook(&hooks[name], Some(7))
}

#[test]
fn decodes_recorded_requests() {
    for (agent, hook, expected) in [
        ("claude", "PermissionRequest", (RequestKind::Command, "touch made.txt && sleep 3", 2, false)),
        ("claude", "PermissionRequest.subagent", (RequestKind::Command, "touch sub.txt", 2, false)),
        ("claude", "PermissionRequest.Edit", (RequestKind::Edit, "README.md", 2, false)),
        ("claude", "PermissionRequest.ExitPlanMode", (RequestKind::Plan, "1. Do it.", 2, false)),
        (
            "claude",
            "PermissionRequest.AskUserQuestion",
            (RequestKind::Question, "Which database should we use?", 2, false),
        ),
        ("claude", "Elicitation", (RequestKind::Question, "Which region?", 0, false)),
        ("codex", "PermissionRequest", (RequestKind::Command, "touch approved.txt", 2, false)),
        ("codex", "PermissionRequest.apply_patch", (RequestKind::Edit, "/home/dev/outside.txt", 2, false)),
        ("codex", "PreToolUse.request_user_input_async", (RequestKind::Question, "Which database?", 2, true)),
    ] {
        let events = decode_recorded_hook(agent, hook);
        let request = events.iter().find_map(|event| match event {
            AgentEvent::RequestOpened(request) => Some(request),
            _ => None,
        });
        let request = request.expect(hook);
        let actual = (request.kind, request.subject.as_str(), request.choices.len(), request.is_non_blocking);
        assert_eq!(actual, expected, "{agent} {hook}");
        assert_eq!(request.subagent.is_some(), hook.ends_with("subagent"), "{agent} {hook}");
    }
}

#[test]
fn decodes_recorded_turn_events() {
    let message = "Request rejected (429) · mock rate_limit_error".to_owned();
    for (agent, hook, expected) in [
        ("claude", "StopFailure", Some(Turn::Failed { message, usage_limit: false, resets_at: None })),
        ("claude", "SubagentStart", Some(Turn::Started)),
        ("claude", "SessionStart", None),
        ("claude", "PostToolUseFailure", None),
        ("codex", "Stop", Some(Turn::Finished { reply: Some("Done.".to_owned()) })),
        ("codex", "Interrupt", Some(Turn::Interrupted)),
    ] {
        let turn = decode_recorded_hook(agent, hook).into_iter().find_map(|event| match event {
            AgentEvent::TurnChanged { turn, .. } => Some(turn),
            _ => None,
        });
        assert_eq!(turn, expected, "{agent} {hook}");
    }
}

#[test]
fn only_codex_locates_the_transcript_of_a_subagent() {
    for (agent, expected) in [("codex", true), ("claude", false)] {
        let events = decode_recorded_hook(agent, "SubagentStart");
        assert_eq!(
            events.iter().any(|event| matches!(event, AgentEvent::TranscriptLocated { .. })),
            expected
        );
    }
}

#[test]
fn a_claude_hook_reports_the_registry_and_the_context_window() {
    let events = decode_recorded_hook("claude", "StopFailure");
    assert!(events.contains(&AgentEvent::RegistryLocated("/home/dev/.claude/sessions/7.json".into())));
    assert!(
        events.contains(&AgentEvent::ContextWindowChanged {
            model: "claude-opus-5-6".into(),
            tokens: 1_000_000
        })
    );
}

#[test]
fn a_task_notification_is_not_a_prompt() {
    let events = decode_recorded_hook("claude", "UserPromptSubmit.task-notification");
    assert!(events.iter().any(|event| matches!(event, AgentEvent::TurnChanged { turn: Turn::Started, .. })));
    assert!(!events.iter().any(|event| matches!(event, AgentEvent::PromptSubmitted(_))));
}

#[test]
fn decodes_a_codex_title_in_a_shell() {
    for (title, is_waiting, has_conversation_name) in [
        ("demo", false, false),
        ("Fix it | demo", false, true),
        ("[ ! ] Action Required | demo", true, false),
        ("[ . ] Action Required | Fix it | demo", true, true),
    ] {
        assert_eq!(
            SignalDecoder::default().decode_title(title),
            TitleState { is_waiting, has_conversation_name }
        );
    }
}

#[test]
fn adjusts_a_status_report_for_the_agent_that_sent_it() {
    // The message is "1 shell still running".
    let message = "msg=MSBzaGVsbCBzdGlsbCBydW5uaW5n";
    for (body, expected) in [
        ("state=blocked:kind=auth:app=claude-code".to_owned(), (ReportedState::Error, false)),
        ("state=blocked:kind=auth:app=other".to_owned(), (ReportedState::Blocked, false)),
        (format!("state=working:app=claude-code:{message}"), (ReportedState::Working, true)),
        (format!("state=working:app=other:{message}"), (ReportedState::Working, false)),
    ] {
        let Some(StatusUpdate::Report(report)) = SignalDecoder::default().decode_status(&body) else {
            panic!("{body} is not decoded as a report");
        };
        assert_eq!((report.state, report.is_background_only), expected, "{body}");
    }
}
