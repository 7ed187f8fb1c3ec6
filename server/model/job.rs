//! Jobs: sessions that are started for one task and end with a report.

use serde::{Deserialize, Serialize};

use super::{CommandRun, Flag, SessionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts", optional_fields))]
#[serde(deny_unknown_fields)]
pub struct JobConstraints {
    /// Includes the tool calls of sub-agents.
    pub max_tool_calls: Option<u32>,
    pub max_minutes: Option<f64>,
    /// A JSON Schema for the final message.
    #[cfg_attr(test, ts(type = "unknown", optional))]
    pub schema: Option<serde_json::Value>,
}

/// The state of a job, which is stored in its session's record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Null for a job that was not started from a session.
    pub parent: Option<SessionId>,
    /// The nesting depth, which is 1 for a job that no other job started.
    pub depth: u32,
    #[serde(rename = "terms")]
    pub constraints: JobConstraints,
    pub status: JobStatus,
    /// The limit for which it is being interrupted.
    pub limit_reached: Option<String>,
    pub retry: Option<Retry>,
}

/// The single retry after a final message that does not match the schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    // When the retry prompt was sent.
    pub at: super::Millis,
    /// The flags of the first turn, which the new prompt clears.
    pub flags: Vec<Flag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Running,
    Success,
    /// It finished with a flag, or reached a limit.
    Partial,
    Failed,
}

/// Why a job is partial or has failed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub enum JobFailureReason {
    Interrupted,
    Unfinished,
    #[serde(rename = "schema_misfit")]
    SchemaMismatch,
    #[serde(rename = "past_limit")]
    LimitExceeded,
    Flagged,
    CheckPending,
    ChangesUnknown,
    NoMessage,
    /// The server could not compute a result, or could not store it.
    SupervisionFailed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct JobReport {
    pub id: SessionId,
    pub name: String,
    pub parent: Option<SessionId>,
    pub status: JobStatus,
    #[serde(rename = "shortfall")]
    pub failure_reason: Option<JobFailureReason>,
    /// The failure reason with its details, in English.
    pub reason: Option<String>,
    pub final_message: Option<String>,
    /// The final message as JSON, if it matches the schema.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub output: Option<serde_json::Value>,
    pub retried: bool,
    pub cwd: String,
    pub branch: Option<String>,
    pub files_changed: Vec<String>,
    pub commands: Vec<CommandRun>,
    pub tool_calls: u32,
    pub flags: Vec<super::FlagKind>,
}
