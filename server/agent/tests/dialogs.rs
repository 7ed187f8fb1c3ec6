//! Replays each recorded screen and its events through the screen parser and the reducer.

use serde::Deserialize;

use super::{Release, get_adapter, list_releases};
use crate::events::{Dialog, Event, EventKind};
use crate::model::{Choice, Request, RequestKind, Size};
use crate::state::{ReducerState, evaluate_status};
use crate::terminal::{SideEffects, Terminal};
use crate::time::Time;

const WRAPPED_COMMAND: &str = "touch a-long-name-of-a-file.txt another-long-name-of-a-file.txt";

#[derive(Deserialize)]
struct RecordedScreen {
    size: Size,
    snapshot: Vec<String>,
    /// From the hooks and the transcript.
    events: Vec<Event>,
}

/// Returns the dialog on the screen `name`, and the request that the session offers for it.
fn replay_screen(release: &Release, name: &str) -> (Option<Dialog>, Option<Request>) {
    let screen: RecordedScreen = release.read_json(&format!("screens/{name}.json"));
    let mut terminal = Terminal::new(screen.size, 0);
    terminal.feed(screen.snapshot.concat().as_bytes(), &mut SideEffects::default());
    let dialog = get_adapter(release.agent).parse_dialog(&terminal).map(|on_screen| on_screen.dialog);

    let mut reducer = ReducerState::new(release.agent, Time(0));
    reducer.apply(Event { at: Time(1), kind: EventKind::Started { binary: "agentgrid".into() } });
    let captured_at = Time(screen.events.iter().map(|event| event.at.0 + 1).max().unwrap());
    for event in screen.events {
        reducer.apply(event);
    }
    reducer.apply(Event { at: captured_at, kind: EventKind::Screen { dialog: dialog.clone() } });
    (dialog, evaluate_status(&reducer, Time(u64::MAX)).status.request)
}

fn build_option(label: &str) -> Choice {
    Choice::Option { label: label.to_owned() }
}

#[test]
fn each_dialog_is_matched_to_its_request_and_has_keys_for_its_choices() {
    let file_names: Vec<_> = (0..60).map(|index| format!("file-{index}")).collect();
    let tall_command = format!("touch {}", file_names.join(" \\\n  "));
    for release in list_releases() {
        let (approve_keys, plan_keys) = if release.agent == "codex" { ("y", "1") } else { ("1", "2") };
        let approval = |keys| [(Choice::Approve, keys), (Choice::Deny, "\x1b")];
        let options = [(build_option("This"), "1"), (build_option("That"), "2")];
        for (name, expected_kind, expected_text, expected_keys) in [
            ("command-on-phone", RequestKind::Command, WRAPPED_COMMAND, approval(approve_keys)),
            ("command-taller-than-screen", RequestKind::Command, &tall_command, approval(approve_keys)),
            ("edit", RequestKind::Edit, "notes.txt", approval(approve_keys)),
            ("plan", RequestKind::Plan, "Use Postgres", approval(plan_keys)),
            ("question", RequestKind::Question, "Which?", options),
        ] {
            let case = format!("{} {name}", release.name);
            let (dialog, request) = replay_screen(&release, name);
            let (dialog, request) = dialog.zip(request).expect(&case);
            assert_eq!(request.kind, expected_kind, "{case}");
            if expected_kind == RequestKind::Command {
                assert_eq!(request.body, expected_text, "{case}");
            } else {
                assert!(request.subject.contains(expected_text), "{case}: {}", request.subject);
            }
            let get_keys = |choice| get_adapter(release.agent).get_answer_keys(&dialog, choice);
            let keys: Vec<_> =
                request.choices.iter().map(|choice| (choice.clone(), get_keys(choice))).collect();
            assert_eq!(keys, expected_keys.map(|(choice, keys)| (choice, Some(keys.to_owned()))), "{case}");
        }
    }
}

#[test]
fn of_two_requests_a_truncated_dialog_offers_only_the_one_that_it_shows() {
    for release in list_releases() {
        let request = replay_screen(&release, "command-before-another-request").1.unwrap();
        // Claude Code's dialog has lost its title, and Codex's the entire command.
        let expected = if release.agent == "claude" { (WRAPPED_COMMAND, 2) } else { ("", 0) };
        assert_eq!((request.body.as_str(), request.choices.len()), expected, "{}", release.name);
    }
}

#[test]
fn no_key_answers_a_question_while_its_text_field_is_selected() {
    for release in list_releases() {
        let (dialog, _) = replay_screen(&release, "question-in-text-field");
        let keys = get_adapter(release.agent).get_answer_keys(&dialog.unwrap(), &build_option("That"));
        assert_eq!(keys, None, "{}", release.name);
    }
}

#[test]
fn the_text_of_a_dialog_in_a_reply_is_not_a_dialog() {
    for release in list_releases() {
        assert_eq!(replay_screen(&release, "dialog-text-in-reply"), (None, None), "{}", release.name);
    }
}
