//! A session as clients see it, and the requests that act on one.

use serde::{Deserialize, Serialize};

use super::{ChangeSummary, Millis, SessionId, remote};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Session {
    pub id: SessionId,
    pub name: String,
    /// `codex`, `claude`, `shell`, or a name from the config.
    pub agent: String,
    /// The display name of `agent`.
    #[serde(default)]
    pub agent_label: String,
    #[serde(default)]
    pub capabilities: AgentCapabilities,
    #[serde(flatten)]
    pub status: Status,
    pub cwd: String,
    /// The main checkout; null outside a repository.
    pub repo: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
    /// The remote branches whose fetch failed or timed out, so that the session started from an earlier fetch.
    #[serde(default, rename = "unfetched")]
    pub unfetched_branches: Vec<String>,
    /// What its worktree was started without.
    #[serde(default)]
    pub omissions: Vec<Omission>,
    /// Whether agentgrid made a worktree for it.
    pub worktree: bool,
    /// Null if it has had no set-up script.
    pub setup: Option<super::SetupStatus>,
    /// Null outside a repository, and until its files have been scanned.
    pub work: Option<ChangeSummary>,
    /// What a slow operation on its worktree, such as a push, is waiting for.
    pub progress: Option<super::Progress>,
    /// Its `AGENTGRID_PORT`.
    pub port: u16,
    /// Null for this machine.
    #[serde(deserialize_with = "remote::deserialize_host_name")]
    pub host: Option<String>,
    // The names of its warnings, such as `stalled` or `conflict`.
    pub flags: Vec<String>,
    /// A capability that its program was detected to lack. `flags` also has its name.
    #[serde(rename = "missing")]
    pub missing_capability: Option<MissingCapability>,
    /// Null until an agent has written a transcript.
    pub activity: Option<super::Activity>,
    /// Null unless `agentgrid delegate` started it.
    pub job: Option<super::JobStatus>,
    /// The session that delegated it.
    pub parent: Option<SessionId>,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub created: Millis,
    /// The shell command that attaches to its tmux pane.
    pub tmux_attach: Option<String>,
    /// A prompt that is sent once the agent is ready.
    pub queued_prompt: Option<String>,
}

/// The features that are available for an agent's sessions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(default)]
pub struct AgentCapabilities {
    /// Whether its input is a prompt for a model. A shell's input is a command.
    pub accepts_prompts: bool,
    /// Whether it has an input box that agentgrid can read.
    pub input_box: bool,
    /// Whether a relaunch continues its conversation, so that it can also sleep.
    pub resume: bool,
    /// Whether it writes transcripts that agentgrid can read.
    pub timeline: bool,
}

/// Something that the user may expect in a new worktree, and that is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Omission {
    /// Files that `.worktreeinclude` lists, or that a job should inherit. `paths` has the first few of `count`.
    SkippedFiles { paths: Vec<String>, count: usize },
    /// The base is the branch of another session, which has uncommitted changes.
    UncommittedWork { session_name: String, file_count: usize },
}

impl Omission {
    pub fn from_skipped_files(mut paths: Vec<String>) -> Self {
        const MAX_PATHS: usize = 20;
        let count = paths.len();
        paths.truncate(MAX_PATHS);
        Self::SkippedFiles { paths, count }
    }
}

impl Session {
    /// Returns `NAME@HOST` for a remote session, since names are unique only per machine.
    pub fn format_qualified_name(&self) -> String {
        match &self.host {
            Some(host) => format!("{}@{host}", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub enum MissingCapability {
    /// Its requests get no buttons, and its conversation is not known.
    #[serde(rename = "no_hooks")]
    Hooks,
    /// Its conversation cannot be resumed or searched.
    #[serde(rename = "no_transcript")]
    Transcript,
    /// It has outlived its macOS login, so the keychain and the network may fail until it is resumed.
    #[serde(rename = "no_login")]
    Login,
}

/// The state that is derived from a session's events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Status {
    pub state: State,
    /// When this state, or this wait, began.
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub since: Millis,
    /// `cause` and `detail` as one English line.
    pub reason: Option<String>,
    pub cause: Option<Cause>,
    /// Text from the agent or the system, such as an error message.
    pub detail: Option<String>,
    // Whether it has a result that the user has not seen yet.
    pub unread: bool,
    /// When it was last started or resumed. A view of its terminal shows one launch.
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub launched: Millis,
    /// Whether its program is running.
    pub live: bool,
    pub exit: Option<Exit>,
    /// Present exactly while the state is `waiting`.
    pub request: Option<Request>,
    /// When a usage limit ends.
    #[serde(default, deserialize_with = "remote::deserialize_timestamp")]
    pub resets_at: Option<Millis>,
    /// The start of the last prompt.
    pub last_prompt: Option<String>,
    /// The start of the last reply.
    pub last_reply: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum State {
    Starting,
    Running,
    Waiting,
    Done,
    Idle,
    Failed,
    Stopped,
    /// Its host cannot be reached, so its state is not known.
    Unreachable,
}

impl Status {
    pub fn has_ended(&self) -> bool {
        !self.live && !matches!(self.state, State::Starting | State::Unreachable)
    }
}

/// Why a session is in its state. A waiting session has a [`Request`] instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Running: the turn has ended, but a sub-agent still works.
    Subagents,
    /// Done: a background command, such as a dev server, is still running.
    BackgroundCommand,
    /// Idle: the user interrupted the turn or denied a request.
    Interrupted,
    /// Idle: it was resumed, and a crash or a reboot had ended its last turn.
    #[serde(rename = "cut_off")]
    TurnAborted,
    /// Idle: it was resumed, and the user had stopped or removed it in its last turn.
    StoppedMidTurn,
    /// Failed: `detail` has the message.
    ApiError,
    UsageLimit,
    /// Failed or stopped: see `exit`.
    Exited,
    StoppedByUser,
    /// Stopped: it was removed and then restored.
    Restored,
    /// Stopped: its processes were ended to free memory, and its next prompt resumes it.
    #[serde(rename = "asleep")]
    Suspended,
    /// Starting: as many agents run as the config allows.
    Queued,
    /// Failed: `detail` says why its program could not be started.
    LaunchFailed,
    /// Starting: the repository's set-up script runs.
    SettingUp,
    /// Failed: see `exit`.
    SetupFailed,
    /// Stopped: the keeper ended without an exit status, as in a reboot.
    #[serde(rename = "lost")]
    KeeperLost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Exit {
    pub code: Option<i32>,
    /// The name of the signal that ended it, such as `SIGKILL`.
    pub signal: Option<String>,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.code {
            Some(code) => write!(formatter, "exited with code {code}"),
            None => write!(formatter, "killed by {}", self.signal.as_deref().unwrap_or("a signal")),
        }
    }
}

/// The approval or answer that a waiting session needs from the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Request {
    /// Differs for each dialog, also when two ask the same thing.
    pub id: String,
    pub kind: RequestKind,
    /// One line: the command, the file, the tool or the question. It may be empty.
    pub subject: String,
    /// The whole command, diff, plan or question. It may be empty.
    pub body: String,
    /// The content of `body` as data, if a hook has reported multiple-choice questions.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// The agent's stated reason for asking.
    pub note: Option<String>,
    /// The type of the sub-agent that asks.
    pub subagent: Option<String>,
    /// Empty when only the terminal can answer.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Question {
    pub text: String,
    pub options: Vec<QuestionOption>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct QuestionOption {
    pub label: String,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Command,
    /// `body` is a diff whose lines start with `+`, `-`, a space, `@@` or `***`.
    Edit,
    /// Any other tool; `subject` is its name.
    Tool,
    Question,
    Plan,
    Trust,
    Login,
    HookReview,
    Update,
    /// A dialog that is not recognised.
    Dialog,
}

impl RequestKind {
    pub fn is_startup_dialog(self) -> bool {
        matches!(self, Self::Trust | Self::Login | Self::HookReview | Self::Update)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Choice {
    Approve,
    Deny,
    Option { label: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Answer {
    /// The [`Request::id`] that this answers.
    pub request: String,
    pub choice: Choice,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Prompt {
    pub text: String,
    /// Queue the prompt, rather than refuse it, while a dialog or a draft blocks it.
    #[serde(default)]
    pub when_ready: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Rename {
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Screen {
    pub cols: u16,
    pub rows: u16,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Upload {
    /// The path of the file on the session's machine.
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "Resumed"))]
pub struct ResumeResult {
    pub session: Session,
    /// Why this session could not be resumed.
    #[serde(rename = "refusal")]
    pub error: Option<super::ApiError>,
}
