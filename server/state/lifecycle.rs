//! The lifecycle of one run of a session's program.

use std::path::PathBuf;

use super::timestamped::{Timestamped, impl_retained_timestamps};
use crate::model::Exit;
use crate::time::Time;

#[derive(Debug, PartialEq)]
pub enum Lifecycle {
    /// The launch waits for another agent to end.
    Queued,
    /// The keeper has not started the program yet.
    Launching,
    /// The repository's set-up script runs.
    SettingUp,
    Running,
    Stopping {
        since: Time,
        is_suspending: bool,
    },
    Ended {
        at: Time,
        reason: EndReason,
    },
}

#[derive(Debug, PartialEq)]
pub enum EndReason {
    Suspended,
    /// The session was removed and then restored.
    Restored,
    StoppedByUser,
    LaunchFailed,
    SetupFailed,
    ExitedNormally,
    ExitedWithError,
    /// The keeper ended without recording an exit status.
    KeeperLost,
}

/// The lifecycle events of one run. The keeper, the set-up script and the server append them
/// independently, so [`Lifecycle`] is derived from which have occurred and not from their order.
#[derive(Default)]
pub struct LifecycleEvents {
    pub queued_at: Option<Time>,
    /// The binary that the keeper runs from.
    pub started: Option<Timestamped<PathBuf>>,
    /// When the set-up script started, unless it has succeeded.
    pub setup_started_at: Option<Time>,
    /// The error message.
    pub launch_failure: Option<Timestamped<String>>,
    /// Whether the session's result was unread at the time.
    pub suspend_request: Option<Timestamped<bool>>,
    pub stop_requested_at: Option<Time>,
    /// The exit status, which is `None` if the launch failed or the keeper was lost.
    pub ended: Option<Timestamped<Option<Exit>>>,
    pub restored_at: Option<Time>,
}

impl_retained_timestamps!(LifecycleEvents {
    retained: [
        queued_at,
        started,
        setup_started_at,
        launch_failure,
        suspend_request,
        stop_requested_at,
        ended,
        restored_at
    ],
    ignored: [],
});

impl LifecycleEvents {
    pub fn get_lifecycle(&self) -> Lifecycle {
        if let Some(ended) = &self.ended {
            Lifecycle::Ended { at: ended.at, reason: self.get_end_reason(ended.value.as_ref()) }
        } else if let Some(since) = self.stop_requested_at {
            Lifecycle::Stopping { since, is_suspending: self.suspend_request.is_some() }
        } else if self.queued_at.is_some() {
            Lifecycle::Queued
        } else if self.started.is_none() {
            Lifecycle::Launching
        } else if self.setup_started_at.is_some() {
            Lifecycle::SettingUp
        } else {
            Lifecycle::Running
        }
    }

    fn get_end_reason(&self, exit: Option<&Exit>) -> EndReason {
        let is_stopped = self.stop_requested_at.is_some();
        match exit {
            _ if self.suspend_request.is_some() => EndReason::Suspended,
            _ if is_stopped && self.restored_at.is_some() => EndReason::Restored,
            _ if is_stopped => EndReason::StoppedByUser,
            _ if self.launch_failure.is_some() => EndReason::LaunchFailed,
            Some(_) if self.setup_started_at.is_some() => EndReason::SetupFailed,
            Some(Exit { code: Some(0), .. }) => EndReason::ExitedNormally,
            Some(_) => EndReason::ExitedWithError,
            None => EndReason::KeeperLost,
        }
    }

    /// Returns the exit status, unless a stop caused it: then it says nothing about the program's work.
    pub fn get_unrequested_exit(&self) -> Option<Exit> {
        if self.stop_requested_at.is_some() {
            return None;
        }
        self.ended.as_ref()?.value.clone()
    }
}
