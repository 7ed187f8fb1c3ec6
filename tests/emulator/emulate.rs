//! Runs the keeper's emulator for the specs in this directory. Reads a JSON array of steps from stdin,
//! and prints one result per step.

use std::io::{self, Read};

use agentgrid::model::{Colors, Size};
use agentgrid::terminal::{Painter, RESET_INPUT_MODES, Report, SideEffects, SnapshotScope, Terminal};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use sysinfo::{Pid, ProcessesToUpdate, System};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    Start {
        size: Size,
        history: usize,
    },
    Feed(String),
    /// Feeds `text` `times` times, discards the effects, and reports the growth of resident memory.
    #[serde(rename = "flood")]
    FeedRepeatedly {
        text: String,
        times: usize,
    },
    Resize(Size),
    Colors(Colors),
    Snapshot {
        history: bool,
    },
    /// Starts a painter for a window of this size.
    Window(Size),
    Paint {},
    Inspect {},
}

fn effects_to_json(effects: SideEffects) -> Value {
    let reports = effects.reports.into_iter().map(|report| match report {
        Report::Status(status) => json!({ "status": status }),
        Report::Title(title) => json!({ "title": title }),
    });
    json!({ "output": decode_utf8(effects.output), "replies": decode_utf8(effects.replies), "reports": Vec::from_iter(reports) })
}

fn decode_utf8(bytes: impl Into<Vec<u8>>) -> String {
    String::from_utf8(bytes.into()).expect("the emulator writes whole characters")
}

fn get_resident_bytes() -> u64 {
    let mut system = System::new().expect("processes can be listed");
    let pid = Pid::from_u32(std::process::id());
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).expect("this process is running").memory()
}

fn main() -> anyhow::Result<()> {
    let mut input = String::new();
    io::stdin().read_to_string(&mut input)?;
    let size = Size { cols: 80, rows: 24 };
    let mut terminal = Terminal::new(size, 0);
    let mut painter = Painter::new(size);
    let mut results = Vec::new();
    for step in serde_json::from_str::<Vec<Step>>(&input)? {
        let mut effects = SideEffects::default();
        results.push(match step {
            Step::Start { size, history } => {
                terminal = Terminal::new(size, history);
                json!({})
            }
            Step::Feed(bytes) => {
                terminal.feed(&BASE64_STANDARD.decode(bytes)?, &mut effects);
                effects_to_json(effects)
            }
            Step::FeedRepeatedly { text, times } => {
                let initial_bytes = get_resident_bytes();
                for _ in 0..times {
                terminal.feed(text.as_bytes(), &mut SideEffects::default());
                }
                json!({ "grownBytes": get_resident_bytes().saturating_sub(initial_bytes) })
            }
            Step::Resize(size) => {
                terminal.resize(size);
                json!({})
            }
            Step::Colors(colors) => {
                terminal.set_colors(colors, &mut effects);
                effects_to_json(effects)
            }
            Step::Snapshot { history } => {
                json!({ "snapshot": decode_utf8(terminal.build_snapshot(SnapshotScope::from_history_flag(history))), "history": history })
            }
            Step::Window(size) => {
                painter = Painter::new(size);
                json!({ "output": decode_utf8(Painter::ENTER), "leave": decode_utf8(Painter::LEAVE) })
            }
            Step::Paint {} => json!({ "output": decode_utf8(painter.paint(&terminal)) }),
            Step::Inspect {} => {
                let cursor = terminal.cursor();
                json!({
                    "screen": terminal.get_screen_lines(),
                    "withoutDim": terminal.get_screen_lines_without_dim(),
                    "full": terminal.get_history_and_screen_lines(),
                    "cursor": { "col": cursor.col, "row": cursor.row, "visible": cursor.visible },
                    "resetInputModes": decode_utf8(RESET_INPUT_MODES),
                })
            }
        });
    }
    println!("{}", Value::from(results));
    Ok(())
}
