//! When a session is reported to lack its hooks, its transcript or its login.

use serde_json::json;

use super::rules::{
    build_events, build_exit, build_hook, build_osc, build_start, build_title, replay_events,
};
use crate::events::EventKind;
use crate::model::MissingCapability;
use crate::state::find_missing_capability;

fn build_turn_without_hooks() -> Vec<EventKind> {
    vec![build_osc("working"), build_osc("done")]
}

fn build_reply(transcript_path: &str) -> Vec<EventKind> {
    let payload = json!({ "hook_event_name": "Stop", "last_assistant_message": "Done.", "transcript_path": transcript_path });
    vec![EventKind::Hook { payload, pid: None }]
}

#[test]
fn a_capability_is_missing_only_after_a_turn_that_should_have_shown_it() {
    let turn = build_turn_without_hooks;
    let hook = || vec![build_hook("SessionStart")];
    let naming_turn = vec![build_osc("working"), build_title("Fix it | demo"), build_osc("done")];
    for (case, agent, signals, expected) in [
        ("no turn", "claude", vec![], None),
        ("no hook ever", "claude", vec![turn()], Some(MissingCapability::Hooks)),
        ("one turn after a hook", "claude", vec![hook(), turn()], None),
        ("two turns after a hook", "claude", vec![hook(), turn(), turn()], Some(MissingCapability::Hooks)),
        ("hooks that recover", "claude", vec![hook(), turn(), turn(), hook()], None),
        ("a program that has exited", "claude", vec![turn(), vec![build_exit(0)]], None),
        ("a shell escape", "codex", vec![turn()], None),
        ("a turn that names the conversation", "codex", vec![naming_turn], Some(MissingCapability::Hooks)),
        ("a program without hooks", "shell", vec![turn(), turn()], None),
        ("a stored reply", "claude", vec![build_reply("present")], None),
        ("an unstored reply", "claude", vec![build_reply("absent")], Some(MissingCapability::Transcript)),
        ("an ended login", "shell", vec![vec![EventKind::LoginEnded]], Some(MissingCapability::Login)),
    ] {
        let events = build_events(&[vec![build_start()], signals.concat()].concat());
        let reducer = replay_events(agent, &events);
        let missing = find_missing_capability(&reducer, |path| path.ends_with("present"));
        assert_eq!(missing.map(|(capability, _)| capability), expected, "{case}");
    }
}
