//! Data from a session's transcripts: the metrics on its tile, its flags and its timeline.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Millis, SessionId, remote};

/// The metrics of the current conversation, including its sub-agents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Activity {
    pub tool: Option<RunningTool>,
    pub running_subagents: u32,
    pub tool_calls: u32,
    /// Includes cached tokens.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The size of the main agent's last request.
    pub context_tokens: u64,
    pub context_window: Option<u64>,
    pub cost_usd: Option<f64>,
    pub limits: Vec<UsageLimit>,
    pub flags: Vec<Flag>,
    /// When the main agent completed its turn; null during a turn, and after a failed or interrupted one.
    #[serde(default, deserialize_with = "remote::deserialize_timestamp")]
    pub finished: Option<Millis>,
    /// Changes whenever the timeline does.
    pub revision: u64,
}

impl Activity {
    /// Returns the name of each distinct flag kind.
    pub fn list_flag_names(&self) -> impl Iterator<Item = String> + use<> {
        let kinds: BTreeSet<_> = self.flags.iter().map(|flag| flag.kind).collect();
        kinds.into_iter().map(|kind| kind.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct RunningTool {
    pub name: String,
    pub subject: String,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub since: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct UsageLimit {
    pub used_percent: f64,
    pub window_minutes: Option<u64>,
    #[serde(default, deserialize_with = "remote::deserialize_timestamp")]
    pub resets_at: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    Loop,
    Stalled,
    Unverified,
    NotDelegated,
    Context,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Flag {
    pub kind: FlagKind,
    /// The description of the sub-agent that it concerns; null for the main agent.
    pub subagent: Option<String>,
    /// The call that failed, hangs or is missing. It may be empty.
    pub subject: String,
    /// The failures of a `loop`, or the percentage of a `context`.
    pub count: u32,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub at: Millis,
    #[serde(rename = "evidence")]
    pub entry_ref: EntryRef,
}

impl std::fmt::Display for Flag {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { kind, subagent, subject, count, .. } = self;
        let description = match kind {
            FlagKind::Loop => format!("`{subject}` failed {count} times with nothing changed in between"),
            FlagKind::Stalled => "no progress, and no active process".to_owned(),
            FlagKind::Unverified => format!("ended as completed although `{subject}` failed"),
            FlagKind::NotDelegated => format!("ended without calling `{subject}`"),
            FlagKind::Context => format!("the context window is {count}% full"),
        };
        let location = subagent.as_ref().map_or_default(|name| format!(" in sub-agent {name}"));
        write!(formatter, "{kind}{location}: {description}")
    }
}

/// A reference to an entry of a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct EntryRef {
    pub thread: String,
    pub entry: EntryId,
}

/// Unique within a thread, and larger for later entries.
pub type EntryId = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum ThreadStatus {
    #[default]
    Running,
    Completed,
    Failed,
    Interrupted,
}

/// One conversation of the main agent, or one sub-agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct ThreadNode {
    pub id: String,
    pub parent: Option<String>,
    /// The id of the parent's call that started it.
    pub call: Option<String>,
    pub description: String,
    pub status: ThreadStatus,
    pub tool_calls: u32,
    pub flags: Vec<FlagKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Timeline {
    /// Oldest first.
    pub threads: Vec<ThreadNode>,
    /// The thread that `entries` belong to; null before the first prompt.
    pub thread: Option<String>,
    /// Counted from zero. Only the last page ever changes.
    pub page: usize,
    pub pages: usize,
    pub entries: Vec<Entry>,
    pub skipped_lines: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Entry {
    pub id: EntryId,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub at: Millis,
    pub kind: EntryKind,
    /// For a call, its input.
    pub text: String,
    pub call: Option<ToolCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Prompt,
    Reply,
    Call,
    /// What a sub-agent or a background command sent back.
    Report,
    Error,
    Interrupted,
    Compacted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    /// The command, file or task.
    pub subject: String,
    /// Null while it runs.
    pub duration_ms: Option<u64>,
    pub output: String,
    pub failed: bool,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SearchHit {
    pub session: SessionId,
    pub name: String,
    pub removed: bool,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub at: Millis,
    /// A prompt, a reply or a call.
    pub kind: EntryKind,
    /// The text before the match, the match, and the text after it.
    pub excerpt: [String; 3],
    #[serde(rename = "place")]
    pub entry_ref: EntryRef,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Diagnostics {
    /// The path of the archive on the session's machine.
    pub path: String,
}
