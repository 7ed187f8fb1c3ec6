//! Why a session is in its state. Each rule and signal has an id, which the page translates, and English text.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Exit, Millis, RequestKind, State, remote};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Explanation {
    pub state: State,
    /// The rule that determined `state`.
    pub rule_id: StateRule,
    /// `rule_id` in English.
    pub rule: String,
    /// Oldest first.
    pub signals: Vec<Signal>,
}

impl Explanation {
    pub fn new(state: State, rule: StateRule, signals: Vec<Signal>) -> Self {
        Self { state, rule_id: rule, rule: rule.to_string(), signals }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum StateRule {
    Stopping,
    Queued,
    Launching,
    SettingUp,
    Suspended,
    Restored,
    StoppedByUser,
    LaunchFailed,
    SetupFailed,
    ExitedNormally,
    ExitedWithError,
    KeeperLost,
    OscWorking,
    OscDone,
    OscIdle,
    OscBlocked,
    OscError,
    OscBackgroundCommand,
    RegistryBusy,
    RegistryWaiting,
    RegistryGracePeriod,
    RegistryIdle,
    TitleWaiting,
    DialogOnScreen,
    NoTurn,
    TurnStarted,
    TurnFinished,
    TurnInterrupted,
    TurnFailed,
    RegistryBackgroundCommand,
    SubagentRunning,
}

impl fmt::Display for StateRule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Stopping => "it is being stopped",
            Self::Queued => "as many agents run as the config allows",
            Self::Launching => "the program has not started yet",
            Self::SettingUp => "the set-up script has not ended",
            Self::Suspended => "it was put to sleep",
            Self::Restored => "it was removed and then restored",
            Self::StoppedByUser => "the user stopped it",
            Self::LaunchFailed => "its program could not be started",
            Self::SetupFailed => "the set-up script failed",
            Self::ExitedNormally => "the program exited normally",
            Self::ExitedWithError => "the program exited with an error or was killed",
            Self::KeeperLost => "its keeper is gone and left no exit status",
            Self::OscWorking => "the program reports that it works (OSC 7501)",
            Self::OscDone => "the program reports that it is done (OSC 7501)",
            Self::OscIdle => "the program reports that it is idle (OSC 7501)",
            Self::OscBlocked => "the program reports that it is blocked (OSC 7501)",
            Self::OscError => "the program reports an error (OSC 7501)",
            Self::OscBackgroundCommand => "the agent reports that only a command runs (OSC 7501)",
            Self::RegistryBusy => "the agent's session registry says busy",
            Self::RegistryWaiting => "the agent's session registry says that it waits",
            Self::RegistryGracePeriod => "the agent's session registry has only just left busy",
            Self::RegistryIdle => "the agent's session registry says idle, and no hook ended the turn",
            Self::TitleWaiting => "the title says that the agent waits",
            Self::DialogOnScreen => "a dialog is on the screen",
            Self::NoTurn => "no turn has begun in this conversation",
            Self::TurnStarted => "a hook or the transcript began a turn, and none has ended it",
            Self::TurnFinished => "a hook or the transcript ended the turn",
            Self::TurnInterrupted => "a hook or the transcript says that the turn was interrupted",
            Self::TurnFailed => "a hook or the transcript says that the turn failed",
            Self::RegistryBackgroundCommand => {
                "the turn has ended, and the agent's session registry says that only a command runs"
            }
            Self::SubagentRunning => "the turn has ended, but a sub-agent has not",
        })
    }
}

/// One event of the session's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Signal {
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub at: Millis,
    pub source: SignalSource,
    pub details: SignalDetails,
    /// `details` as one English line.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum SignalSource {
    Hook,
    Keeper,
    Osc7501,
    Registry,
    Screen,
    Server,
    Setup,
    Title,
    Transcript,
    User,
}

/// In the turn variants, `subagent` is the id of the sub-agent, or null for the main agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SignalDetails {
    // Text that the program sent, which is never translated.
    Verbatim { text: String },
    ProgramStarted,
    ProgramExited { exit: Exit },
    SetupStarted,
    SetupSucceeded,
    ReporterExited,
    LoginEnded,
    HookPayloadTruncated { max_mebibytes: usize },
    TurnStarted { subagent: Option<String> },
    TurnFinished { subagent: Option<String> },
    TurnInterrupted { subagent: Option<String> },
    TurnFailed { subagent: Option<String>, message: String },
    TurnAborted,
    NoDialog,
    DialogShown { dialog_kind: RequestKind, text: String },
    RequestAnswered { request_id: String },
    MarkedRead,
    StopRequested,
    SuspendRequested,
    Resumed,
    Restored,
    Queued,
    LaunchFailed { message: String },
    KeeperLost,
    PayloadStored { file: String },
}

impl fmt::Display for SignalDetails {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Verbatim { text } => formatter.write_str(text),
            Self::ProgramStarted => formatter.write_str("the program started"),
            Self::ProgramExited { exit } => exit.fmt(formatter),
            Self::SetupStarted => formatter.write_str("the set-up script started"),
            Self::SetupSucceeded => formatter.write_str("the set-up script succeeded"),
            Self::ReporterExited => formatter.write_str("the program that reported has ended"),
            Self::LoginEnded => formatter.write_str("its login has ended"),
            Self::HookPayloadTruncated { max_mebibytes } => {
                write!(formatter, "a payload of more than {max_mebibytes} MiB was truncated")
            }
            Self::TurnStarted { subagent } => write!(formatter, "{} started", format_turn_subject(subagent)),
            Self::TurnFinished { subagent } => {
                write!(formatter, "{} finished", format_turn_subject(subagent))
            }
            Self::TurnInterrupted { subagent } => {
                write!(formatter, "{} interrupted", format_turn_subject(subagent))
            }
            Self::TurnFailed { subagent, message } => {
                write!(formatter, "{} failed: {message}", format_turn_subject(subagent))
            }
            Self::TurnAborted => formatter.write_str("its last turn was cut off"),
            Self::NoDialog => formatter.write_str("no dialog"),
            Self::DialogShown { dialog_kind, text } => write!(formatter, "{dialog_kind:?} dialog: {text}"),
            Self::RequestAnswered { request_id } => write!(formatter, "answered request {request_id}"),
            Self::MarkedRead => formatter.write_str("marked the session as read"),
            Self::StopRequested => formatter.write_str("stopped the session"),
            Self::SuspendRequested => formatter.write_str("put to sleep"),
            Self::Resumed => formatter.write_str("resumed"),
            Self::Restored => formatter.write_str("restored the session"),
            Self::Queued => formatter.write_str("queued"),
            Self::LaunchFailed { message } => write!(formatter, "the launch failed: {message}"),
            Self::KeeperLost => formatter.write_str("the keeper is gone"),
            Self::PayloadStored { file } => write!(formatter, "stored in {file}"),
        }
    }
}

fn format_turn_subject(subagent: &Option<String>) -> String {
    match subagent {
        Some(id) => format!("sub-agent {id}"),
        None => "turn".to_owned(),
    }
}
