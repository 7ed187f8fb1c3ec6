//! The request that starts a session, and the options of the launch form.

use serde::{Deserialize, Serialize};

use super::{Colors, JobConstraints, Millis, SetupChoice, Size, remote};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts", optional_fields))]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    pub agent: String,
    /// An absolute directory, or one that starts with `~`. The default is the server's directory.
    pub repo: Option<String>,
    pub name: Option<String>,
    /// The default is the checkout's `HEAD`.
    pub base: Option<String>,
    /// An existing branch to work on, instead of a new one.
    pub branch: Option<String>,
    /// Start from the directory's current files, uncommitted and untracked ones too.
    pub snapshot: Option<bool>,
    /// By default a set-up script runs if it is trusted, and the session is refused if it is not.
    pub setup: Option<SetupChoice>,
    /// The default is true inside a repository.
    pub worktree: Option<bool>,
    /// The default is that of `serve`.
    pub tmux: Option<bool>,
    pub prompt: Option<String>,
    /// The id of a conversation to continue. The session then runs without a worktree by default.
    pub conversation: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission_mode: Option<String>,
    pub args: Option<Arguments>,
    pub size: Option<Size>,
    pub colors: Option<Colors>,
    /// Only the server sets it.
    #[serde(skip)]
    pub job: Option<super::Job>,
}

/// Extra arguments for the agent: a list, or one line that is split as a shell would.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(untagged)]
pub enum Arguments {
    List(Vec<String>),
    Line(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct LaunchOptions {
    pub agents: Vec<AgentInfo>,
    /// The server's directory, then recent ones.
    #[serde(rename = "folders")]
    pub directories: Vec<String>,
    /// The user's home, for showing paths with `~`.
    pub home: String,
    /// Whether `serve` was given `--tmux`.
    pub tmux: bool,
    /// Why tmux cannot be used.
    #[serde(rename = "tmux_problem")]
    pub tmux_error: Option<String>,
    /// Why the config cannot be read. No session starts until it is fixed.
    #[serde(rename = "config_problem")]
    pub config_error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct AgentInfo {
    pub name: String,
    /// Its display name, which is `name` unless it is a built-in agent.
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub capabilities: super::AgentCapabilities,
    /// Why it cannot be started, with the PATH that was searched.
    #[serde(rename = "problem")]
    pub error: Option<String>,
    /// The command that installs it.
    pub install: Option<String>,
    /// Whether it takes a model and an effort.
    pub takes_model: bool,
    /// Suggestions only.
    pub models: Vec<String>,
    pub efforts: Vec<String>,
    /// From the strictest to the widest.
    pub permission_modes: Vec<String>,
}

/// The directory at a path, which may be incomplete.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct DirectoryInfo {
    pub exists: bool,
    /// Directories that complete the path, each ending in `/`.
    pub completions: Vec<String>,
    pub repository: Option<RepositoryInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct RepositoryInfo {
    /// The checked-out branch or commit; null before the first commit.
    pub head: Option<String>,
    pub branches: Vec<String>,
}

/// A conversation that an agent has stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Conversation {
    pub id: String,
    /// The start of its first prompt.
    pub title: String,
    /// When it last changed.
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub at: Millis,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(deny_unknown_fields)]
pub struct NewJob {
    /// By default the session starts from a snapshot of `repo`.
    pub session: NewSession,
    #[serde(default, rename = "terms")]
    #[cfg_attr(test, ts(as = "Option<JobConstraints>", optional))]
    pub constraints: JobConstraints,
}
