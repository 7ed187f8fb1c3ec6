//! The agent-neutral forms of the signals in the event log. The state reducer sees only these.

use std::path::PathBuf;

use super::pending_request::PendingRequest;
use crate::events::Turn;
use crate::model::RequestKind;

/// What a hook reports. A `subagent` of `None` is the main thread.
#[derive(Debug, PartialEq)]
pub enum AgentEvent {
    /// A turn started or ended. An agent's turn ids must sort by time.
    TurnChanged {
        subagent: Option<String>,
        turn_id: Option<String>,
        turn: Turn,
    },
    /// The user submitted this prompt to the main thread.
    PromptSubmitted(String),
    /// A tool call needs a decision, though not necessarily the user's.
    RequestOpened(PendingRequest),
    /// The tool call that this request describes has ended.
    RequestClosed(PendingRequest),
    TranscriptLocated {
        subagent: Option<String>,
        path: PathBuf,
    },
    /// The conversation with this transcript is the current one.
    ConversationEntered(PathBuf),
    /// The user left the conversation. `cleared_transcript` is its transcript if a new conversation replaces it.
    ConversationLeft {
        cleared_transcript: Option<PathBuf>,
    },
    /// The context window of `model`, by the name that it has in transcripts.
    ContextWindowChanged {
        model: String,
        tokens: u64,
    },
    /// The agent keeps its state in this file, which `Adapter::read_registry` reads.
    RegistryLocated(PathBuf),
}

/// The state in an agent's terminal title.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TitleState {
    pub is_waiting: bool,
    pub has_conversation_name: bool,
}

/// The state in an agent's session registry, a file that it keeps up to date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegistryState {
    pub activity: RegistryActivity,
    pub wait: Option<RegistryWait>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RegistryActivity {
    Busy,
    Idle,
    /// The turn has ended, and only background commands run.
    BackgroundCommand,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RegistryWait {
    Request,
    /// A dialog that the user opened, such as a model picker.
    UserDialog,
}

/// The body of an OSC 7501 sequence, of the Program Status Protocol.
#[derive(Debug, PartialEq)]
pub enum StatusUpdate {
    Report(StatusReport),
    /// Removes the record `id` and its descendants, or all records if `id` is `None`.
    Clear {
        id: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct StatusReport {
    pub state: ReportedState,
    /// Set for the record of a part of the program, such as a sub-agent or a start-up dialog.
    pub id: Option<String>,
    pub app: Option<String>,
    /// What a blocked program waits for.
    pub request_kind: RequestKind,
    pub message: Option<String>,
    /// Whether it is working only because background commands run.
    pub is_background_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportedState {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
}
