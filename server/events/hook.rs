//! The command that agents run for each hook.

use std::io::{self, Read};

use anyhow::Result;
use serde_json::json;

use super::{Event, EventKind, log};
use crate::limits::MAX_HOOK_PAYLOAD_BYTES;
use crate::model::SessionId;
use crate::paths::{SESSION_VARIABLE, StatePaths};
use crate::time::Time;

/// This command is identical for every session, and so is an agent's trust hash of it. It is valid in sh, zsh and fish.
/// Agents show a hook's output and failures to the user or the model, so both are suppressed.
pub const COMMAND: &str = r#""$AGENTGRID_BIN" hook >/dev/null 2>&1 || true"#;

/// The event name that is logged instead of a payload that exceeds the limit.
pub const OVERSIZED_EVENT_NAME: &str = "PayloadTooLarge";

/// Appends the hook on standard input to its session's log. `pid` is the process id of the agent.
pub fn record(pid: Option<u32>) -> Result<()> {
    let at = Time::now();
    let mut input = Vec::new();
    io::stdin().take(MAX_HOOK_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut input)?;
    let payload = if input.len() > MAX_HOOK_PAYLOAD_BYTES {
        // The agent would report a broken pipe.
        io::copy(&mut io::stdin(), &mut io::sink())?;
        json!({ "hook_event_name": OVERSIZED_EVENT_NAME })
    } else {
        serde_json::from_slice(&input)?
    };
    let directory = StatePaths::locate()?.session(&SessionId(std::env::var(SESSION_VARIABLE)?));
    log::append(&directory, &[Event { at, kind: EventKind::Hook { payload, pid } }])
}
