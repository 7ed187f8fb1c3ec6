//! The messages that a session's actor handles. It reads the event log to its end before each one.

use std::path::PathBuf;

use tokio::sync::oneshot;

use crate::events::EventKind;
use crate::keeper::client::Capture;
use crate::model::{Activity, ApiError, ChangeSummary, Conflict, Explanation, JobStatus, Progress};
use crate::session::observation::ScreenObservation;
use crate::session::record::{LaunchParameters, SessionRecord};
use crate::state::ResumeTarget;
use crate::time::Time;

pub type ReplySender<T> = oneshot::Sender<T>;

pub struct Envelope {
    pub message: ActorMessage,
    /// Signalled once the effects of `message` are in the published snapshot.
    pub acknowledgement: oneshot::Sender<()>,
}

pub enum ActorMessage {
    /// Appends events to the log, with the current time.
    AppendEvents(Vec<EventKind>),
    /// Edits a copy of the record, which takes effect only if it can be stored.
    UpdateRecord(Box<dyn FnOnce(&mut SessionRecord) + Send>, ReplySender<Result<(), ApiError>>),
    /// Takes effect even if the record cannot be stored. The next server then evaluates the job again.
    SetJobStatus(JobStatus, ReplySender<Result<(), ApiError>>),
    /// Stores the parameters of a relaunch, and logs that a new run begins.
    BeginRun(LaunchParameters, ReplySender<Result<(), ApiError>>),
    /// Connects to the keeper, unless the session has ended or is queued.
    WatchKeeper,
    /// Corrects a log that does not show that the keeper is running.
    RecordRunningKeeper,
    /// Parses a capture of the screen, and logs its dialog.
    ObserveScreen(Box<Capture>, ReplySender<ScreenObservation>),
    SetActivity(Option<Box<Activity>>),
    /// Replaces the change summary, except for its conflicts, and the name of the checked-out branch.
    SetChanges {
        summary: ChangeSummary,
        branch: String,
    },
    SetConflicts(Vec<Conflict>),
    ClearChanges,
    SetProgress(Option<Progress>),
    /// Clears the progress if it equals the argument. Otherwise a later operation has replaced it.
    ClearProgress(Progress),
    GetRunState(ReplySender<RunState>),
    Explain(ReplySender<Explanation>),
    /// Ends the actor, which fails every later message and every wait on the session.
    Shutdown,
}

/// The state of the current or latest run of the program that is not part of the snapshot.
pub struct RunState {
    /// Whether the program has yet to receive the prompt on its command line.
    pub has_pending_prompt: bool,
    /// Whether the agent has started too recently to accept a prompt.
    pub is_initializing: bool,
    /// When a denial or Esc last interrupted a turn.
    pub last_interrupted_at: Option<Time>,
    pub resume_target: ResumeTarget,
    /// The executable that the running keeper was started from.
    pub keeper_binary: Option<PathBuf>,
}
