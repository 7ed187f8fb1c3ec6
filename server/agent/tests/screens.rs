use std::fs::File;

use flate2::read::GzDecoder;
use serde::Deserialize;

use super::{get_adapter, get_project_path};
use crate::agent::screen::InputBox;
use crate::model::{Choice, RequestKind, Size};
use crate::terminal::{SideEffects, Terminal};

#[derive(Deserialize)]
struct Recording {
    size: Size,
    steps: Vec<RecordedStep>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordedStep {
    /// One character for each byte of output.
    Feed(String),
    Resize(Size),
}

/// Replays one of the emulator's recordings, and calls `on_screen` after each piece of output.
fn replay(name: &str, mut on_screen: impl FnMut(&Terminal)) {
    let file = File::open(get_project_path(&format!("tests/emulator/fixtures/{name}.json.gz"))).unwrap();
    let json = std::io::read_to_string(GzDecoder::new(file)).unwrap();
    let recording: Recording = serde_json::from_str(&json).unwrap();
    let mut terminal = Terminal::new(recording.size, 0);
    for step in recording.steps {
        match step {
            RecordedStep::Resize(size) => terminal.resize(size),
            RecordedStep::Feed(output) => {
                let bytes: Vec<u8> =
                    output.chars().map(|character| u8::try_from(character).unwrap()).collect();
                terminal.feed(&bytes, &mut SideEffects::default());
                on_screen(&terminal);
            }
        }
    }
}

fn draw(rows: &[&str]) -> Terminal {
    let mut terminal = Terminal::new(Size { cols: 60, rows: 12 }, 0);
    terminal.feed(rows.join("\r\n").as_bytes(), &mut SideEffects::default());
    terminal
}

#[test]
fn finds_only_the_approval_dialog_in_a_recorded_turn() {
    for (agent, recording, expected_approve_keys) in [
        ("codex", "codex", "y"),
        ("codex", "codex-inline", "y"),
        ("claude", "claude", "1"),
        ("claude", "claude-inline", "1"),
    ] {
        let adapter = get_adapter(agent);
        let mut dialogs = Vec::new();
        replay(recording, |terminal| {
            let dialog = adapter.parse_dialog(terminal).map(|on_screen| on_screen.dialog);
            assert_eq!(
                adapter.parse_input_box(terminal) == InputBox::Absent,
                dialog.is_some(),
                "{recording}"
            );
            dialogs.push(dialog);
        });
        let [None, Some(dialog), None] = &dialogs[..] else { panic!("{recording}: {dialogs:?}") };
        assert_eq!((dialog.kind, dialog.text.as_str()), (RequestKind::Command, "touch a.txt"), "{recording}");
        assert_eq!(adapter.get_answer_keys(dialog, &Choice::Approve).as_deref(), Some(expected_approve_keys));
        assert_eq!(adapter.get_answer_keys(dialog, &Choice::Deny).as_deref(), Some("\x1b"));
    }
}

#[test]
fn distinguishes_an_empty_input_box_from_a_draft() {
    let rule = "────────";
    for (agent, rows, expected) in [
        ("codex", &["reply", "› "][..], InputBox::Empty { row: 1 }),
        ("codex", &["› \x1b[2mplaceholder\x1b[m\x1b[3G"], InputBox::Empty { row: 0 }),
        ("codex", &["› first", "  second"], InputBox::Draft { row: 0 }),
        ("codex", &["› \x1b[?25l"], InputBox::Absent),
        ("claude", &[rule, "❯ \x1b[2mplaceholder\x1b[m", rule], InputBox::Empty { row: 1 }),
        ("claude", &[rule, "❯ Send a message to try again", rule], InputBox::Empty { row: 1 }),
        ("claude", &[rule, "❯ draft", rule], InputBox::Draft { row: 1 }),
        ("claude", &[rule, "! ", rule], InputBox::Draft { row: 1 }),
        ("claude", &["❯ an earlier prompt"], InputBox::Absent),
    ] {
        assert_eq!(get_adapter(agent).parse_input_box(&draw(rows)), expected, "{rows:?}");
    }
}

#[test]
fn conversation_text_above_an_input_box_is_not_a_dialog() {
    let rule = "────────";
    for (agent, rows) in [
        (
            "codex",
            &["  Would you like to run the following command?", "  › 1. Yes, proceed (y)", "", "› "][..],
        ),
        ("claude", &["  Do you want to proceed?", "  ❯ 1. Yes", rule, "❯ ", rule]),
    ] {
        assert!(get_adapter(agent).parse_dialog(&draw(rows)).is_none(), "{agent}");
    }
}
