mod missing_signals;
mod rules;
mod scenario;

use scenario::Scenario;

use super::{ReducerState, ResumeTarget, evaluate_status};
use crate::events::{Event, EventKind};
use crate::model::{Cause, State, Status};
use crate::time::Time;

const SEED_COUNT: u64 = 150;

fn replay<'a>(scenario: &Scenario, events: impl IntoIterator<Item = &'a Event>) -> ReducerState {
    let mut reducer = ReducerState::new(scenario.agent, Time(0));
    for event in events {
        reducer.apply(event.clone());
    }
    reducer
}

/// The status after every grace period has expired.
fn get_status(reducer: &ReducerState) -> Status {
    evaluate_status(reducer, Time(u64::MAX)).status
}

#[test]
fn the_state_is_correct_however_late_hooks_arrive() {
    for seed in 0..SEED_COUNT {
        let mut scenario = Scenario::new(seed);
        for (length, state, command) in scenario.expectations.clone() {
            let in_order = get_status(&replay(&scenario, &scenario.events[..length]));
            let request_body = in_order.request.as_ref().map(|request| request.body.clone());
            assert_eq!((in_order.state, request_body), (state, command), "seed {seed}, event {length}");

            let mut late: Vec<_> = scenario.events[..length].iter().enumerate().collect();
            late.sort_by_cached_key(|(index, event)| match event.kind {
                EventKind::Hook { .. } => index + scenario.random.usize(..12),
                _ => *index,
            });
            let late = get_status(&replay(&scenario, late.into_iter().map(|(_, event)| event)));
            // If two sources report the same transition, the first to arrive determines `since`.
            assert_eq!(Status { since: in_order.since, ..late }, in_order, "seed {seed}, event {length}");
        }
    }
}

#[test]
fn compaction_changes_no_state_then_or_later() {
    for seed in 0..SEED_COUNT {
        let mut scenario = Scenario::new(seed);
        let (mut uncompacted, mut restarted, mut log) =
            (replay(&scenario, []), replay(&scenario, []), Vec::new());
        for (index, event) in scenario.events.iter().enumerate() {
            uncompacted.apply(event.clone());
            restarted.apply(event.clone());
            log.push(event);
            if scenario.random.usize(..8) == 0 {
                let retained = restarted.list_retained_timestamps();
                log.retain(|event| retained.contains(&event.at));
                restarted = replay(&scenario, log.iter().copied());
            }
            assert_eq!(get_status(&restarted), get_status(&uncompacted), "seed {seed}, event {index}");
        }
    }
}

#[test]
fn compaction_keeps_an_aborted_turn() {
    for seed in 0..SEED_COUNT {
        let scenario = Scenario::new(seed);
        for (length, ..) in
            scenario.expectations.clone().into_iter().filter(|expectation| expectation.1 == State::Running)
        {
            let mut log = scenario.events[..length].to_vec();
            assert!(replay(&scenario, &log).is_mid_turn(), "seed {seed}, event {length}");
            let resumed = [
                EventKind::KeeperLost,
                EventKind::Relaunched,
                EventKind::TurnAborted { by_user: false },
                EventKind::Started { binary: "".into() },
            ];
            let times = (log[length - 1].at.0 + 1..).map(Time);
            log.extend(times.zip(resumed).map(|(at, kind)| Event { at, kind }));
            let retained = replay(&scenario, &log).list_retained_timestamps();
            log.retain(|event| retained.contains(&event.at));
            let cause = get_status(&replay(&scenario, &log)).cause;
            assert_eq!(cause, Some(Cause::TurnAborted), "seed {seed}, event {length}");
        }
    }
}

#[test]
fn neither_elapsed_time_nor_a_new_spinner_ends_a_turn() {
    for seed in 0..SEED_COUNT {
        let scenario = Scenario::new(seed);
        for (length, state, _) in
            scenario.expectations.clone().into_iter().filter(|expectation| expectation.1 == State::Running)
        {
            let mut reducer = replay(&scenario, &scenario.events[..length]);
            for text in ["◴ Fix it | demo", "Fix it | demo"] {
                reducer.apply(Event {
                    at: scenario.events[length - 1].at,
                    kind: EventKind::Title { text: text.into() },
                });
                assert_eq!(get_status(&reducer).state, state, "seed {seed}, event {length}");
            }
        }
    }
}

#[test]
fn a_cleared_conversation_is_not_resumed_though_the_next_was_never_named() {
    let hook = |event: &str, file: &str| {
        let payload =
            serde_json::json!({ "hook_event_name": event, "reason": "clear", "transcript_path": file });
        EventKind::Hook { payload, pid: None }
    };
    let resumed = |later: Vec<EventKind>| {
        let mut reducer = ReducerState::new("claude", Time(0));
        let kinds = [hook("Stop", "old")].into_iter().chain(later).chain([EventKind::Relaunched]);
        kinds.zip(1..).for_each(|(kind, at)| reducer.apply(Event { at: Time(at), kind }));
        if let ResumeTarget::Transcript(path) = reducer.get_resume_target() { Some(path) } else { None }
    };
    let (end, start) = (|| hook("SessionEnd", "old"), |file| hook("SessionStart", file));
    assert_eq!(resumed(vec![end()]), None);
    assert_eq!(resumed(vec![end(), start("new")]), Some("new".into()));
    assert_eq!(resumed(vec![start("new"), end()]), Some("new".into()));
    assert_eq!(resumed(vec![end(), start("new"), start("old")]), Some("old".into()));
}

#[test]
fn an_answered_dialog_that_outlasts_its_request_is_not_a_new_request() {
    let hook = |event: &str| {
        let input = serde_json::json!({ "command": "touch a" });
        let payload =
            serde_json::json!({ "hook_event_name": event, "tool_name": "Bash", "tool_input": input });
        EventKind::Hook { payload, pid: None }
    };
    let blocked =
        |message: &str| EventKind::Status { body: format!("state=blocked:kind=permission:msg={message}") };
    let mut reducer = ReducerState::new("claude", Time(0));
    let mut request_after = |at, kind| {
        reducer.apply(Event { at: Time(at), kind });
        get_status(&reducer).request.map(|request| request.id)
    };
    request_after(1, EventKind::Started { binary: "".into() });
    request_after(2, blocked("YQ=="));
    let request_id = request_after(3, hook("PermissionRequest"));
    request_after(4, EventKind::Answered { request: request_id.clone().unwrap() });
    assert_eq!(request_after(5, hook("PostToolUse")), request_id);
    assert_ne!(request_after(6, blocked("Yg==")), request_id);
}
