//! One case for each rule.

use serde_json::json;

use super::get_status;
use crate::events::{Dialog, Event, EventKind};
use crate::model::{Cause, Exit, RequestKind, State};
use crate::state::ReducerState;
use crate::time::Time;

pub fn build_start() -> EventKind {
    EventKind::Started { binary: "agentgrid".into() }
}

pub fn build_exit(code: i32) -> EventKind {
    EventKind::Exited { exit: Exit { code: Some(code), signal: None } }
}

pub fn build_hook(name: &str) -> EventKind {
    EventKind::Hook { payload: json!({ "hook_event_name": name }), pid: None }
}

fn build_subagent_start() -> EventKind {
    EventKind::Hook { payload: json!({ "hook_event_name": "SubagentStart", "agent_id": "a" }), pid: None }
}

pub fn build_osc(fields: &str) -> EventKind {
    EventKind::Status { body: format!("state={fields}") }
}

fn build_registry(status: &str, waiting_for: Option<&str>) -> EventKind {
    EventKind::Registry { status: status.to_owned(), waiting_for: waiting_for.map(str::to_owned) }
}

pub fn build_title(text: &str) -> EventKind {
    EventKind::Title { text: text.to_owned() }
}

fn build_dialog(kind: RequestKind) -> EventKind {
    EventKind::Screen { dialog: Some(Dialog::without_content(kind)) }
}

/// The events are one second apart.
pub fn build_events(kinds: &[EventKind]) -> Vec<Event> {
    kinds.iter().cloned().zip(1..).map(|(kind, index)| Event { at: Time(index * 1_000_000), kind }).collect()
}

pub fn replay_events(agent: &str, events: &[Event]) -> ReducerState {
    let mut reducer = ReducerState::new(agent, Time(0));
    for event in events {
        reducer.apply(event.clone());
    }
    reducer
}

/// Asserts the state after `kinds`, both from all events and from those that compaction keeps.
#[track_caller]
fn assert_state(agent: &str, kinds: &[EventKind], expected_state: State, expected_cause: Option<Cause>) {
    let mut events = build_events(kinds);
    for log in ["full", "compacted"] {
        let reducer = replay_events(agent, &events);
        let status = get_status(&reducer);
        assert_eq!(
            (status.state, status.cause),
            (expected_state, expected_cause),
            "{agent}, {log} log: {kinds:?}"
        );
        let retained = reducer.list_retained_timestamps();
        events.retain(|event| retained.contains(&event.at));
    }
}

#[test]
fn the_lifecycle_takes_precedence_over_signals() {
    let suspend = || EventKind::SuspendRequested { unread: false };
    for (kinds, state, cause) in [
        (vec![], State::Starting, None),
        (vec![EventKind::Queued], State::Starting, Some(Cause::Queued)),
        (vec![EventKind::Queued, build_start()], State::Idle, None),
        (
            vec![EventKind::SetupStarted, build_start(), build_osc("working")],
            State::Starting,
            Some(Cause::SettingUp),
        ),
        (vec![build_start(), EventKind::SetupStarted, EventKind::SetupFinished], State::Idle, None),
        (
            vec![build_start(), EventKind::SetupStarted, build_exit(1)],
            State::Failed,
            Some(Cause::SetupFailed),
        ),
        (vec![EventKind::LaunchFailed { message: "error".into() }], State::Failed, Some(Cause::LaunchFailed)),
        (
            vec![build_start(), EventKind::StopRequested, build_osc("blocked")],
            State::Idle,
            Some(Cause::StoppedByUser),
        ),
        (
            vec![build_start(), EventKind::StopRequested, build_exit(1)],
            State::Stopped,
            Some(Cause::StoppedByUser),
        ),
        (
            vec![build_start(), suspend(), EventKind::StopRequested, build_exit(1)],
            State::Stopped,
            Some(Cause::Suspended),
        ),
        (
            vec![build_start(), EventKind::StopRequested, build_exit(1), EventKind::Restored],
            State::Stopped,
            Some(Cause::Restored),
        ),
        (vec![build_start(), build_osc("working"), build_exit(0)], State::Stopped, Some(Cause::Exited)),
        (vec![build_start(), build_exit(1), EventKind::KeeperLost], State::Failed, Some(Cause::Exited)),
        (vec![build_start(), EventKind::KeeperLost], State::Stopped, Some(Cause::KeeperLost)),
        (vec![build_start(), EventKind::KeeperLost, EventKind::Relaunched], State::Starting, None),
    ] {
        assert_state("shell", &kinds, state, cause);
    }
}

#[test]
fn signals_determine_the_state_of_a_running_program() {
    let prompt = || build_hook("UserPromptSubmit");
    let stop = || build_hook("Stop");
    for (agent, signals, state, cause) in [
        ("shell", vec![build_osc("working")], State::Running, None),
        ("shell", vec![build_osc("working"), build_osc("blocked:id=a")], State::Waiting, None),
        ("shell", vec![build_osc("working"), EventKind::ReporterExited], State::Idle, None),
        ("shell", vec![build_osc("done"), EventKind::ReporterExited], State::Done, None),
        ("shell", vec![build_osc("done"), build_osc("idle")], State::Idle, None),
        ("shell", vec![build_osc("done:app=codex"), build_osc("idle:app=codex")], State::Done, None),
        ("shell", vec![build_osc("error")], State::Failed, None),
        ("codex", vec![build_osc("error")], State::Failed, Some(Cause::ApiError)),
        ("codex", vec![prompt()], State::Running, None),
        ("codex", vec![prompt(), build_hook("PermissionRequest")], State::Running, None),
        ("codex", vec![prompt(), build_title("[ ! ] Action Required | demo")], State::Waiting, None),
        ("codex", vec![prompt(), build_hook("Interrupt")], State::Idle, Some(Cause::Interrupted)),
        ("codex", vec![prompt(), build_subagent_start(), stop()], State::Running, Some(Cause::Subagents)),
        (
            "codex",
            vec![prompt(), build_title("Fix it | demo"), stop(), build_title("demo")],
            State::Idle,
            None,
        ),
        ("codex", vec![build_osc("idle"), build_dialog(RequestKind::Plan)], State::Waiting, None),
        ("codex", vec![EventKind::TurnAborted { by_user: false }], State::Idle, Some(Cause::TurnAborted)),
        ("codex", vec![EventKind::TurnAborted { by_user: true }], State::Idle, Some(Cause::StoppedMidTurn)),
        ("claude", vec![build_dialog(RequestKind::Trust)], State::Waiting, None),
        ("claude", vec![build_osc("idle"), build_dialog(RequestKind::Dialog)], State::Idle, None),
        ("claude", vec![prompt(), build_subagent_start(), stop()], State::Done, None),
        ("claude", vec![prompt(), build_hook("StopFailure")], State::Failed, Some(Cause::ApiError)),
        ("claude", vec![build_registry("busy", None)], State::Running, None),
        ("claude", vec![prompt(), build_registry("idle", None)], State::Idle, None),
        ("claude", vec![build_registry("waiting", Some("permission prompt"))], State::Waiting, None),
        ("claude", vec![build_registry("waiting", Some("dialog open"))], State::Idle, None),
        (
            "claude",
            vec![prompt(), stop(), build_registry("shell", None)],
            State::Done,
            Some(Cause::BackgroundCommand),
        ),
    ] {
        assert_state(agent, &[vec![build_start()], signals].concat(), state, cause);
    }
}
