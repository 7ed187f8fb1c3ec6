//! The fields of Codex's records that are read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::model::UsageLimit;
use crate::transcript::event::BorrowedStr;

pub fn is_metadata_record(kind: &str) -> bool {
    matches!(
        kind,
        "session_meta"
            | "turn_context"
            | "world_state"
            | "token_usage_record"
            | "inter_agent_communication_metadata"
    )
}

#[derive(Deserialize)]
pub struct Record<'a> {
    #[serde(default)]
    pub timestamp: &'a str,
    pub ordinal: Option<u64>,
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub payload: Payload<'a>,
}

/// The fields of all kinds at once: a tagged enum would copy each payload before reading it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub role: &'a str,
    pub content: Option<&'a RawValue>,
    pub message: Option<&'a RawValue>,
    pub call_id: Option<&'a str>,
    pub name: Option<&'a str>,
    #[serde(alias = "arguments")]
    pub input: Option<&'a RawValue>,
    pub output: Option<&'a RawValue>,
    #[serde(borrow)]
    pub item: Item<'a>,
    #[serde(borrow)]
    pub error: Option<Failure<'a>>,
    pub info: Option<TokenCounts>,
    pub rate_limits: Option<RateLimits>,
}

#[derive(Deserialize)]
pub struct Failure<'a> {
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub id: &'a str,
    pub content: Option<&'a RawValue>,
    pub status: Option<&'a str>,
    #[serde(borrow)]
    pub command: Vec<BorrowedStr<'a>>,
    #[serde(borrow)]
    pub parsed_cmd: Vec<ParsedCommand<'a>>,
    pub exit_code: Option<i32>,
    pub aggregated_output: Option<&'a RawValue>,
    pub changes: BTreeMap<String, IgnoredAny>,
    #[serde(rename = "kind")]
    pub activity: &'a str,
    pub agent_thread_id: &'a str,
}

#[derive(Deserialize)]
pub struct ParsedCommand<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub path: Option<BorrowedStr<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenCounts {
    pub total_token_usage: Usage,
    pub last_token_usage: Usage,
    pub model_context_window: Option<u64>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
}

#[derive(Deserialize)]
pub struct RateLimits {
    primary: Option<RateLimitWindow>,
    secondary: Option<RateLimitWindow>,
}

#[derive(Deserialize)]
struct RateLimitWindow {
    used_percent: f64,
    window_minutes: Option<u64>,
    resets_at: Option<u64>,
}

impl RateLimits {
    pub fn into_usage_limits(self) -> Vec<UsageLimit> {
        let limit = |RateLimitWindow { used_percent, window_minutes, resets_at }| UsageLimit {
            used_percent,
            window_minutes,
            resets_at: resets_at.and_then(|seconds| seconds.checked_mul(1000)),
        };
        [self.primary, self.secondary].into_iter().flatten().map(limit).collect()
    }
}
