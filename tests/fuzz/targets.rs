//! The invariants of each parser for arbitrary input. Part of the library, since the parsers are private.

use bytes::{Bytes, BytesMut};
use serde::de::DeserializeOwned;
use tokio_util::codec::Decoder;

use crate::activity::trace;
use crate::agent::{self, ADAPTERS};
use crate::events::Event;
use crate::keeper::protocol::{Codec, FromKeeper, ToKeeper};
use crate::model::{BinaryFrame, ClientMessage, Size};
use crate::state::{self, ReducerState};
use crate::terminal::{Painter, SideEffects, SnapshotScope, Terminal};
use crate::time::Time;
use crate::transcript::{FlagConfig, TranscriptTree};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 6] = [
    ("terminal", fuzz_terminal),
    ("screen", fuzz_screen),
    ("keeper", fuzz_keeper),
    ("stream", fuzz_stream),
    ("transcript", fuzz_transcript),
    ("events", fuzz_events),
];

const HISTORY_LINES: usize = 20;

fn build_terminal(size: Size, bytes: &[u8]) -> Terminal {
    let mut terminal = Terminal::new(size, HISTORY_LINES);
    terminal.feed(bytes, &mut SideEffects::default());
    terminal
}

/// The byte 0xff, which UTF-8 never uses, starts a step: two bytes of size, followed by output.
fn fuzz_terminal(input: &[u8]) {
    let get_state = |terminal: &Terminal| (terminal.get_history_and_screen_lines(), terminal.cursor());
    let [mut unsplit, mut bytewise] = [(); 2].map(|()| build_terminal(Size { cols: 10, rows: 4 }, b""));
    for step in input.split(|&byte| byte == 0xff) {
        let [cols, rows, output @ ..] = step else { continue };
        let size = Size { cols: u16::from(cols % 40) + 2, rows: u16::from(rows % 8) + 2 };
        unsplit.resize(size);
        bytewise.resize(size);
        let mut viewer = build_terminal(size, &unsplit.build_snapshot(SnapshotScope::ScreenAndHistory));
        let mut effects = SideEffects::default();
        unsplit.feed(output, &mut effects);
        for byte in output.chunks(1) {
            bytewise.feed(byte, &mut SideEffects::default());
        }
        assert_eq!(get_state(&bytewise), get_state(&unsplit), "how the output is split must not matter");

        let mut viewer_effects = SideEffects::default();
        viewer.feed(&effects.output, &mut viewer_effects);
        assert_eq!(
            get_state(&viewer),
            get_state(&unsplit),
            "a snapshot and the output after it must give the same"
        );
        assert_eq!(viewer_effects.replies, b"", "no query may reach a viewer");
        Painter::new(Size { cols: 7, rows: 3 }).paint(&unsplit);
    }
}

fn fuzz_screen(input: &[u8]) {
    let terminal = build_terminal(Size { cols: 80, rows: 24 }, input);
    for adapter in ADAPTERS.iter() {
        adapter.parse_dialog(&terminal);
        adapter.parse_input_box(&terminal);
    }
}

fn fuzz_keeper(input: &[u8]) {
    fn decode_frames<M: DeserializeOwned + std::fmt::Debug>(input: &[u8], chunk_bytes: usize) -> Vec<String> {
        let mut codec = Codec::<M>::default();
        let mut buffer = BytesMut::new();
        let mut frames = Vec::new();
        for chunk in input.chunks(chunk_bytes) {
            buffer.extend_from_slice(chunk);
            while let Some(frame) = codec.decode(&mut buffer).unwrap() {
                frames.push(format!("{frame:?}"));
            }
        }
        frames
    }
    assert_eq!(decode_frames::<ToKeeper>(input, 3), decode_frames::<ToKeeper>(input, usize::MAX));
    assert_eq!(decode_frames::<FromKeeper>(input, 3), decode_frames::<FromKeeper>(input, usize::MAX));
}

fn fuzz_stream(input: &[u8]) {
    serde_json::from_slice::<ClientMessage>(input).ok();
    let Some(mut frame) = BinaryFrame::decode(Bytes::copy_from_slice(input)) else { return };
    if let (Some(size), Some(history)) = (frame.take_size(), frame.take_history_flag()) {
        let encoded = BinaryFrame::encode_snapshot(frame.channel, size, history, &frame.payload);
        assert_eq!((&encoded[1..9], &encoded[10..]), (&input[1..9], &input[10..]));
    }
}

/// Parses the input in each agent's format, once in full and once as a growing file.
fn fuzz_transcript(input: &[u8]) {
    let directory = tempfile::tempdir().unwrap();
    let flag_config = FlagConfig::default();
    // Never split after `}` or whitespace, where a partial line may be parsed as complete.
    let split_index =
        input[..input.len() / 2].iter().rposition(|&byte| byte != b'}' && !byte.is_ascii_whitespace());
    for name in ["projects/demo/claude.jsonl", "rollout-codex.jsonl"] {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let summaries = [split_index.map_or(0, |last| last + 1), input.len()].map(|first| {
            let mut tree = TranscriptTree::new(path.clone(), agent::list_transcript_formats());
            for length in [first, input.len()] {
                std::fs::write(&path, &input[..length]).unwrap();
                tree.read_appended(&flag_config);
            }
            let thread = tree.threads.first()?;
            trace::build_thread_trace(thread, &flag_config, str::to_owned).unwrap();
            Some((
                serde_json::to_string(&thread.build_delegation(&flag_config)).unwrap(),
                thread.skipped_lines,
            ))
        });
        assert_eq!(summaries[0], summaries[1]);
    }
    for mut parse_line in ADAPTERS.iter().filter_map(|adapter| adapter.create_turn_parser()) {
        for line in input.split(|&byte| byte == b'\n') {
            parse_line(line);
        }
    }
}

fn fuzz_events(input: &[u8]) {
    for agent in ["codex", "claude", "shell"] {
        let mut reducer = ReducerState::new(agent, Time(0));
        for event in input.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Event>) {
            let at = event.at;
            state::describe_event(&event);
            reducer.apply(event);
            let expires = state::evaluate_status(&reducer, at).expires_at;
            assert!(expires.is_none_or(|expires| expires > at), "the session's task would spin");
        }
    }
}

/// Runs the inputs that once failed. Each is in the directory named after its target.

#[test]
fn regression_inputs_pass() {
    for directory in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/regressions")).unwrap().flatten()
    {
        let (_, target) = TARGETS.iter().find(|(name, _)| directory.file_name() == *name).unwrap();
        for file in std::fs::read_dir(directory.path()).unwrap().flatten() {
            println!("{}", file.path().display());
            target(&std::fs::read(file.path()).unwrap());
        }
    }
}
