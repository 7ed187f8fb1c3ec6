//! Claude's hook reports a usage limit like any 429. Its transcript distinguishes them.

use serde_json::Value;

use crate::agent::turn_reader::TurnEvent;
use crate::events::Turn;

const USAGE_LIMIT_ERROR: &str = "usage_limit_reached";

pub fn parse_line(line: &[u8]) -> Option<TurnEvent> {
    memchr::memmem::find(line, USAGE_LIMIT_ERROR.as_bytes())?;
    let record: Value =
        serde_json::from_slice(line).ok().filter(|record: &Value| record["apiError"] == USAGE_LIMIT_ERROR)?;
    let message = record["message"]["content"][0]["text"].as_str().unwrap_or_default().to_owned();
    let resets_at = record["quotaLimits"]["resetsAt"].as_u64().and_then(|seconds| seconds.checked_mul(1000));
    let turn = Turn::Failed { message, usage_limit: true, resets_at };
    Some(TurnEvent { at: record["timestamp"].as_str()?.parse().ok()?, subagent: None, turn_id: None, turn })
}
