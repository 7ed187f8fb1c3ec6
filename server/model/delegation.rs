//! What sub-agents did, and how much of it reached their parents.

use serde::{Deserialize, Serialize};

use super::{EntryId, Flag, FlagKind, Millis, ThreadStatus, remote};

/// The metrics of one sub-agent. Character counts are in Unicode scalar values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Delegation {
    pub agent_id: String,
    /// Null when the main agent started it.
    pub parent_agent_id: Option<String>,
    pub agent_type: String,
    /// The name of the plugin that defines `agent_type`, if that plugin registers its own jobs.
    pub plugin: Option<String>,
    pub description: String,
    /// The beginning of the instruction; [`SubagentTrace`] has the full text.
    pub instruction: String,
    pub background: bool,
    pub status: ThreadStatus,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub started: Millis,
    pub duration_ms: u64,
    pub messages: u32,
    pub tool_calls: u32,
    pub tool_results: u32,
    pub tool_errors: u32,
    pub output_tokens: u64,
    /// All its text, without thinking.
    pub chars_written: u64,
    /// Its reports, without the wrapper that the agent's CLI adds.
    pub chars_returned: u64,
    pub flags: Vec<FlagKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct DelegationReport {
    /// Oldest first.
    pub delegations: Vec<Delegation>,
    pub summary: DelegationSummary,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct DelegationSummary {
    #[serde(flatten)]
    pub all: Statistics,
    /// Sorted by count, in descending order.
    pub by_type: Vec<TypeStatistics>,
    /// A histogram of the tool calls per delegation.
    pub distribution: Vec<Bucket>,
    pub skipped_lines: u64,
    /// Files and directories that could not be read, each with the reason.
    pub unreadable: Vec<String>,
    pub plugin_jobs: Vec<PluginJob>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Statistics {
    pub count: usize,
    // How many of the `count` delegations have at least one flag.
    pub flagged: usize,
    pub tool_calls: SummaryStatistics,
    pub tool_results: SummaryStatistics,
    pub tool_errors: SummaryStatistics,
    pub output_tokens: SummaryStatistics,
    pub chars_written: SummaryStatistics,
    pub chars_returned: SummaryStatistics,
    /// Characters returned over characters written; null if none were written.
    #[serde(rename = "share_returned")]
    pub returned_ratio: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct TypeStatistics {
    pub agent_type: String,
    #[serde(flatten)]
    pub statistics: Statistics,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SummaryStatistics {
    pub total: u64,
    pub median: f64,
    pub p90: u64,
    pub max: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Bucket {
    /// A range of tool calls, such as `3-5` or `51+`.
    pub tool_calls: String,
    pub count: usize,
}

/// A job that an agent's plugin has registered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct PluginJob {
    /// The name of the plugin.
    pub plugin: String,
    pub id: String,
    pub title: String,
    /// The status that the plugin stored, or `lost` for a running job whose process has exited.
    pub status: String,
    pub error: Option<String>,
}

/// A sub-agent's reports, and the actions that its transcript records.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "Evidence"))]
pub struct SubagentTrace {
    pub instruction: String,
    /// The last message of each finished turn.
    pub reports: Vec<String>,
    /// The text that the parent never saw.
    #[serde(rename = "unseen")]
    pub unreported_messages: Vec<String>,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
    pub commands: Vec<CommandRun>,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct CommandRun {
    pub command: String,
    /// Null if it was refused or has not ended.
    pub exit_code: Option<i32>,
    pub failed: bool,
    pub entry: EntryId,
}
