use std::fs::File;
use std::io::Write;

use super::{Release, get_adapter, get_fixture_path, list_releases};
use crate::agent::turn_reader::TurnReader;
use crate::agent::{list_transcript_formats, open_transcript};
use crate::events::{EventKind, Turn};
use crate::model::{Flag, FlagKind, ThreadStatus};
use crate::transcript::{FlagConfig, TranscriptTree};

fn read_tree(fixture: &str) -> TranscriptTree {
    let mut tree = TranscriptTree::new(get_fixture_path(fixture), list_transcript_formats());
    tree.read_appended(&FlagConfig::default());
    tree
}

/// Appends the recorded transcript to a file line by line, and returns the flags at the end of each turn.
fn list_flags_by_turn(release: &Release) -> Vec<Vec<Flag>> {
    let directory = tempfile::tempdir().unwrap();
    // Claude Code's transcript is recognized by its location.
    let parent = directory.path().join(if release.agent == "claude" { "projects/demo" } else { "sessions" });
    std::fs::create_dir_all(&parent).unwrap();
    let path = parent.join("transcript.jsonl");
    let mut file = File::create(&path).unwrap();
    let mut tree = TranscriptTree::new(path, list_transcript_formats());
    let mut flags_by_turn = Vec::new();
    let mut previous_status = ThreadStatus::Running;
    for line in release.read_fixture("transcript.jsonl").lines() {
        writeln!(file, "{line}").unwrap();
        tree.read_appended(&FlagConfig::default());
        let thread = &tree.threads[0];
        if (previous_status, thread.status()) == (ThreadStatus::Running, ThreadStatus::Completed) {
            flags_by_turn.push(thread.list_flags(&FlagConfig::default()));
        }
        previous_status = thread.status();
    }
    assert_eq!(tree.threads[0].skipped_lines, 0, "{}", release.name);
    flags_by_turn
}

#[test]
fn flags_each_recorded_turn() {
    let cases = [
        ("a failed check, then another command", Some((FlagKind::Unverified, "./check.sh", 1))),
        (
            "a failed check whose exit code a pipe hides",
            Some((FlagKind::Unverified, "./check.sh | tail -1", 1)),
        ),
        ("a failed check that then passes, and a search without a match", None),
        ("a failed edit, then a passing check", Some((FlagKind::Unverified, "gone.txt", 1))),
        ("three equal failures around a read", Some((FlagKind::Loop, "ls missing", 3))),
        ("six equal failures around two changes", None),
    ];
    for release in list_releases() {
        let flags_by_turn = list_flags_by_turn(&release);
        assert_eq!(flags_by_turn.len(), cases.len(), "{}", release.name);
        for ((case, expected), flags) in cases.into_iter().zip(flags_by_turn) {
            let is_expected = match (expected, &flags[..]) {
                (Some((kind, subject, count)), [flag]) => {
                    (flag.kind, flag.count) == (kind, count) && flag.subject.contains(subject)
                }
                (None, []) => true,
                _ => false,
            };
            assert!(is_expected, "{}, {case}: {flags:?}", release.name);
        }
    }
}

#[test]
fn summarizes_the_recorded_claude_subagents() {
    let tree = read_tree("claude/projects/-home-dev-demo/5a3c1e20-7b4d-4e8f-9a61-0c2d4f6b8a10.jsonl");
    assert_eq!(tree.subagents().count(), 5);
    assert!(tree.threads.iter().all(|thread| thread.skipped_lines == 0));
    // The counts come from the model's script: messages, tool calls and tool errors; then output
    // tokens, characters written and characters returned.
    for (description, is_background, call_counts, sizes) in [
        ("Survey the repo", false, [4, 4, 0], [275, 94, 47]),
        ("Background check", true, [3, 3, 0], [185, 62, 40]),
        ("Run the tests", false, [7, 6, 6], [205, 97, 19]),
        ("Forward a question", false, [1, 0, 0], [5, 1, 1]),
        ("Count the files", true, [2, 1, 0], [50, 53, 45]),
    ] {
        let thread = tree.subagents().find(|thread| thread.description() == description).expect(description);
        let actual = thread.build_delegation(&FlagConfig::default());
        assert_eq!(
            (actual.status, actual.background),
            (ThreadStatus::Completed, is_background),
            "{description}"
        );
        assert_eq!([actual.messages, actual.tool_calls, actual.tool_errors], call_counts, "{description}");
        assert_eq!(
            [actual.output_tokens, actual.chars_written, actual.chars_returned],
            sizes,
            "{description}"
        );
        assert_eq!(actual.flags.contains(&FlagKind::Loop), description == "Run the tests", "{description}");
    }
}

#[test]
fn summarizes_the_recorded_codex_subagent() {
    let tree = read_tree("codex/rollout-subagent.jsonl");
    let thread = tree.subagents().next().unwrap();
    let actual = thread.build_delegation(&FlagConfig::default());
    assert_eq!(actual.agent_id, "01a2d758-0e22-7fa3-bf40-0d6b21e1a40b");
    assert_eq!((actual.description.as_str(), actual.status), ("child_9167083", ThreadStatus::Completed));
    assert_eq!([actual.messages, actual.tool_calls, actual.tool_results], [2, 1, 1]);
    assert_eq!(thread.skipped_lines, 0);
}

#[test]
fn reads_the_turn_events_of_a_recorded_rollout() {
    let parser = get_adapter("codex").create_turn_parser().unwrap();
    let events =
        TurnReader::new(get_fixture_path("codex/rollout-subagent.jsonl"), None, parser).read().unwrap();
    let kinds: Vec<_> = events.into_iter().map(|event| event.kind).collect();
    assert!(
        matches!(
            kinds[..],
            [
                EventKind::Transcript { turn: Turn::Started, .. },
                EventKind::Transcript { turn: Turn::Finished { .. }, .. }
            ]
        ),
        "{kinds:?}"
    );
}

#[test]
fn opens_only_a_transcript_that_an_adapter_recognizes() {
    let directory = tempfile::tempdir().unwrap();
    for (relative_path, first_line, expected_id) in [
        ("a.jsonl", r#"{"type":"session_meta","payload":{"id":"thread"}}"#, Some("thread")),
        ("rollout-b.jsonl", "corrupt", Some("rollout-b")),
        ("projects/demo/c.jsonl", "corrupt", Some("c")),
        ("d.jsonl", r#"{"parentUuid":null,"type":"user"}"#, Some("d")),
        ("e.jsonl", r#"{"type":"user","sessionId":"of another agent"}"#, None),
    ] {
        let path = directory.path().join(relative_path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, format!("{first_line}\n")).unwrap();
        let id = open_transcript(&path).unwrap().map(|thread| thread.metadata.id);
        assert_eq!(id.as_deref(), expected_id, "{relative_path}");
    }
}
