//! A session's events: the only input of its state besides the time. They are stored, so a variant or a field
//! may be added but never changed.

pub mod hook;
pub mod log;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Exit, Millis, RequestKind};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Set by the writer before it appends, so the log is not sorted by time.
    pub at: Time,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    /// The keeper started the program. It and the hooks run from `binary`.
    Started {
        binary: PathBuf,
    },
    /// The program begins with the repository's set-up script.
    SetupStarted,
    /// The script has succeeded, and the agent starts.
    SetupFinished,
    /// The body of an OSC 7501 report.
    Status {
        body: String,
    },
    /// The foreground job that sent the last report has ended, though the session continues.
    #[serde(rename = "reporter_gone")]
    ReporterExited,
    /// The keeper has outlived the macOS login that it was started in.
    LoginEnded,
    Title {
        text: String,
    },
    Exited {
        exit: Exit,
    },
    /// What a hook read on its standard input; `pid` is the agent's, if it exports one.
    Hook {
        payload: serde_json::Value,
        pid: Option<u32>,
    },
    /// A turn event in a transcript.
    Transcript {
        subagent: Option<String>,
        turn_id: Option<String>,
        turn: Turn,
    },
    /// A change in the agent's session registry.
    Registry {
        status: String,
        waiting_for: Option<String>,
    },
    /// A dialog appeared on the screen, changed or left it.
    Screen {
        dialog: Option<Dialog>,
    },
    /// agentgrid sent the keys that answer a request.
    Answered {
        /// The id of the request.
        request: String,
    },
    /// The user viewed the tile.
    #[serde(rename = "read")]
    MarkedRead,
    StopRequested,
    /// The stop that follows suspends the session, to free memory.
    #[serde(rename = "sleep_requested")]
    SuspendRequested {
        /// Whether the session's result was unread.
        unread: bool,
    },
    /// A new run begins. Of the last one, only the conversation still counts.
    Relaunched,
    /// The run before this one ended in the middle of a turn.
    #[serde(rename = "cut_off")]
    TurnAborted {
        #[serde(default)]
        by_user: bool,
    },
    /// The session was restored after a removal.
    Restored,
    /// The launch waits for another agent to end.
    Queued,
    LaunchFailed {
        message: String,
    },
    /// The keeper ended without recording an exit status.
    #[serde(rename = "lost")]
    KeeperLost,
    /// The event is too large for the log, and is stored in this file of the payloads directory.
    #[serde(rename = "stored")]
    ExternalPayload {
        file: String,
    },
}

impl EventKind {
    /// Returns an event of this kind with the current time.
    pub fn now(self) -> Event {
        Event { at: Time::now(), kind: self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Turn {
    Started,
    Finished { reply: Option<String> },
    Interrupted,
    Failed { message: String, usage_limit: bool, resets_at: Option<Millis> },
}

/// A dialog on the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    pub kind: RequestKind,
    /// Its subject, such as the command. It may be wrapped.
    pub text: String,
    /// Whether `text` is only a part of the subject.
    #[serde(rename = "is_cut")]
    pub is_truncated: bool,
    /// Its numbered options; none while it cannot take keys.
    pub options: Vec<String>,
}

impl Dialog {
    /// A dialog that only the terminal can answer.
    pub fn without_content(kind: RequestKind) -> Self {
        Self { kind, text: String::new(), is_truncated: true, options: Vec::new() }
    }

    /// Returns the digit of the option that satisfies `predicate`, unless several do.
    pub fn find_option_digit(&self, predicate: impl Fn(&str) -> bool) -> Option<String> {
        match self.options.iter().enumerate().filter(|(_, label)| predicate(label)).collect::<Vec<_>>()[..] {
            [(index @ ..9, _)] => Some((index + 1).to_string()),
            _ => None,
        }
    }

    /// Returns the digit of a question's option. The screen truncates a long `label`.
    pub fn find_answer_digit(&self, label: &str) -> Option<String> {
        let is_prefix = |shown: &str| !shown.is_empty() && label.starts_with(shown.trim_end_matches('…'));
        self.find_option_digit(|shown| shown == label).or_else(|| self.find_option_digit(is_prefix))
    }
}
