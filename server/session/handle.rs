//! The interface to a session's actor and keeper.

use std::sync::Arc;

use tokio::sync::{broadcast, mpsc, oneshot, watch};

use super::actor::{ActorMessage, Envelope, ReplySender, RunState, SessionActor};
use super::locks::{OperationKind, SessionLocks, WorktreeGuard};
use super::observation::ScreenObservation;
use super::record::{LaunchParameters, SessionRecord};
use super::snapshot::{Change, SessionSnapshot};
use crate::context::AppContext;
use crate::events::EventKind;
use crate::keeper::client::Connection;
use crate::keeper::saved_screen;
use crate::model::{
    Activity, ApiError, Cause, ChangeSummary, Conflict, Explanation, InputError, Job, JobStatus, LaunchError,
    RequestError, Screen, Session, SessionId, State,
};
use crate::paths::SessionDirectory;
use crate::process::Operation;
use crate::terminal::{SnapshotScope, Terminal};
use crate::threads::run_blocking;

/// Each method that sends the actor a message returns once the snapshot shows its effects. After the session's
/// removal, such methods and the waits fail with `NotFound`.
#[derive(Clone)]
pub struct SessionHandle {
    pub id: SessionId,
    pub directory: SessionDirectory,
    pub locks: Arc<SessionLocks>,
    message_sender: mpsc::UnboundedSender<Envelope>,
    snapshot_receiver: watch::Receiver<Arc<SessionSnapshot>>,
}

impl SessionHandle {
    /// Starts an actor for `record`, which sends each new snapshot to `change_sender`. Blocks on file I/O.
    pub(super) fn spawn(
        context: &AppContext,
        record: SessionRecord,
        change_sender: broadcast::Sender<Change>,
    ) -> Self {
        let id = record.id.clone();
        let directory = context.paths.session(&id);
        let (message_sender, snapshot_receiver) = SessionActor::spawn(context, record, change_sender);
        Self { id, directory, locks: Arc::default(), message_sender, snapshot_receiver }
    }

    pub fn get_snapshot(&self) -> Arc<SessionSnapshot> {
        self.snapshot_receiver.borrow().clone()
    }

    pub fn get_session(&self) -> Session {
        self.get_snapshot().session.clone()
    }

    pub fn get_record(&self) -> SessionRecord {
        self.get_snapshot().record.clone()
    }

    pub fn get_name(&self) -> String {
        self.get_snapshot().record.name.clone()
    }

    pub fn get_job(&self) -> Option<Job> {
        self.get_snapshot().record.job.clone()
    }

    /// Whether the session's keeper is running.
    pub fn is_live(&self) -> bool {
        self.get_snapshot().session.status.live
    }

    /// Whether the session waits in the launch queue.
    pub(super) fn is_queued(&self) -> bool {
        self.get_snapshot().session.status.cause == Some(Cause::Queued)
    }

    pub fn is_removed(&self) -> bool {
        self.message_sender.is_closed()
    }

    pub(super) fn ensure_not_removed(&self) -> Result<(), ApiError> {
        if self.is_removed() { Err(self.build_removed_error()) } else { Ok(()) }
    }

    /// Fails if the worktree's creation did not finish. An agent or a merge would treat its missing files as deleted.
    pub fn ensure_worktree_complete(&self) -> Result<(), ApiError> {
        if self.directory.creation_marker().exists() {
            return Err(LaunchError::IncompleteWorktree.into());
        }
        Ok(())
    }

    /// Returns the first state of the session, starting with the current one, that satisfies `predicate`.
    pub async fn wait_for(&self, mut predicate: impl FnMut(&Session) -> bool) -> Result<Session, ApiError> {
        let snapshot = self.wait_for_snapshot(|snapshot| predicate(&snapshot.session)).await?;
        Ok(snapshot.session.clone())
    }

    pub async fn wait_for_snapshot(
        &self,
        mut predicate: impl FnMut(&SessionSnapshot) -> bool,
    ) -> Result<Arc<SessionSnapshot>, ApiError> {
        let mut receiver = self.snapshot_receiver.clone();
        let result = receiver.wait_for(|snapshot| predicate(snapshot)).await;
        result.map(|snapshot| snapshot.clone()).map_err(|_| self.build_removed_error())
    }

    /// Waits until the keeper has started or the launch has ended without one.
    pub async fn wait_for_launch(&self) -> Result<Session, ApiError> {
        self.wait_for(|session| session.status.live || session.status.state != State::Starting).await
    }

    /// `edit` takes effect only if the edited record can be stored.
    pub async fn update_record(
        &self,
        edit: impl FnOnce(&mut SessionRecord) + Send + 'static,
    ) -> Result<(), ApiError> {
        self.send_request(|reply| ActorMessage::UpdateRecord(Box::new(edit), reply)).await?
    }

    pub async fn update_job(&self, edit: impl FnOnce(&mut Job) + Send + 'static) -> Result<(), ApiError> {
        self.update_record(|record| {
            if let Some(job) = &mut record.job {
                edit(job);
            }
        })
        .await
    }

    /// Publishes `status` even if the record cannot be stored.
    pub async fn set_job_status(&self, status: JobStatus) -> Result<(), ApiError> {
        self.send_request(|reply| ActorMessage::SetJobStatus(status, reply)).await?
    }

    pub(super) async fn append_event(&self, kind: EventKind) -> Result<(), ApiError> {
        self.send_message(ActorMessage::AppendEvents(vec![kind])).await
    }

    pub async fn mark_read(&self) -> Result<(), ApiError> {
        if self.get_snapshot().session.status.unread {
            self.append_event(EventKind::MarkedRead).await?;
        }
        Ok(())
    }

    /// Sets the state to stopped for a session whose keeper was never started.
    pub(super) async fn record_cancelled_launch(&self) -> Result<(), ApiError> {
        self.send_message(ActorMessage::AppendEvents(vec![EventKind::StopRequested, EventKind::KeeperLost]))
            .await
    }

    pub(super) async fn record_failed_launch(&self, error: &ApiError) -> Result<(), ApiError> {
        self.append_event(EventKind::LaunchFailed { message: error.message.clone() }).await
    }

    pub(super) async fn record_running_keeper(&self) -> Result<(), ApiError> {
        self.send_message(ActorMessage::RecordRunningKeeper).await
    }

    pub(super) async fn begin_run(&self, parameters: LaunchParameters) -> Result<(), ApiError> {
        self.send_request(|reply| ActorMessage::BeginRun(parameters, reply)).await?
    }

    pub(super) async fn watch_keeper(&self) -> Result<(), ApiError> {
        self.send_message(ActorMessage::WatchKeeper).await
    }

    pub(super) async fn get_run_state(&self) -> Result<RunState, ApiError> {
        self.send_request(ActorMessage::GetRunState).await
    }

    pub async fn explain_state(&self) -> Result<Explanation, ApiError> {
        self.send_request(ActorMessage::Explain).await
    }

    pub async fn set_activity(&self, activity: Option<Activity>) -> Result<(), ApiError> {
        self.send_message(ActorMessage::SetActivity(activity.map(Box::new))).await
    }

    /// Keeps the current conflicts, which [`Self::set_conflicts`] replaces.
    pub async fn set_changes(&self, summary: ChangeSummary, branch: String) -> Result<(), ApiError> {
        self.send_message(ActorMessage::SetChanges { summary, branch }).await
    }

    pub async fn set_conflicts(&self, conflicts: Vec<Conflict>) -> Result<(), ApiError> {
        self.send_message(ActorMessage::SetConflicts(conflicts)).await
    }

    pub async fn clear_changes(&self) -> Result<(), ApiError> {
        self.send_message(ActorMessage::ClearChanges).await
    }

    pub(super) async fn shut_down_actor(&self) -> Result<(), ApiError> {
        self.send_message(ActorMessage::Shutdown).await
    }

    /// Until the guard is dropped, the session shows the progress of `operation`, and `stop` cancels it.
    pub async fn lock_worktree(
        &self,
        kind: OperationKind,
        operation: &Operation,
    ) -> Result<WorktreeGuard, ApiError> {
        let guard = self.locks.lock_worktree(kind, operation, self.directory.command_pid_file()).await?;
        tokio::spawn(self.clone().publish_progress(operation.clone(), guard.wait_for_release()));
        Ok(guard)
    }

    async fn publish_progress(
        self,
        operation: Operation,
        lock_release: impl Future<Output = ()>,
    ) -> Result<(), ApiError> {
        let mut lock_release = std::pin::pin!(lock_release);
        let mut progress_receiver = operation.subscribe();
        let mut last_progress = None;
        loop {
            last_progress = tokio::select! {
                Ok(()) = progress_receiver.changed() => progress_receiver.borrow_and_update().clone(),
                () = &mut lock_release => break,
            };
            self.send_message(ActorMessage::SetProgress(last_progress.clone())).await?;
        }
        if let Some(progress) = last_progress {
            self.send_message(ActorMessage::ClearProgress(progress)).await?;
        }
        Ok(())
    }

    /// Waits for a pending launch. Returns `None` if the session has ended.
    pub async fn connect_keeper(&self) -> Result<Option<Connection>, ApiError> {
        if !self.wait_for_launch().await?.status.live {
            return Ok(None);
        }
        Ok(Connection::open(&self.directory).await?)
    }

    /// Like [`Self::connect_keeper`], but returns `None` immediately if the launch is queued.
    pub(super) async fn try_connect_keeper(&self) -> Result<Option<Connection>, ApiError> {
        if self.is_queued() { Ok(None) } else { self.connect_keeper().await }
    }

    /// Like [`Self::try_connect_keeper`], but fails if there is no keeper or the worktree is still being created.
    pub(super) async fn require_keeper(&self) -> Result<Connection, ApiError> {
        if self.locks.has_operation(OperationKind::Create) && !self.is_live() {
            return Err(InputError::WorktreePending { name: self.get_name() }.into());
        }
        let keeper = self.try_connect_keeper().await?;
        keeper.ok_or_else(|| InputError::NotRunning { name: self.get_name() }.into())
    }

    pub(super) async fn observe_screen(
        &self,
        keeper: &mut Connection,
    ) -> Result<ScreenObservation, ApiError> {
        let capture = Box::new(keeper.capture(None).await?);
        self.send_request(|reply| ActorMessage::ObserveScreen(capture, reply)).await
    }

    /// Loads the screen that the last keeper saved, and applies `read` to it on a blocking thread.
    pub async fn load_saved_terminal<T: Send + 'static>(
        &self,
        read: impl FnOnce(Terminal) -> T + Send + 'static,
    ) -> Result<T, ApiError> {
        let directory = self.directory.clone();
        run_blocking(move || saved_screen::load(&directory).map(read)).await
    }

    /// Returns the text of the live screen, or else of the saved one.
    pub async fn read_screen(&self, scope: SnapshotScope) -> Result<Screen, ApiError> {
        let includes_history = scope == SnapshotScope::ScreenAndHistory;
        let build_screen = move |terminal: Terminal| {
            let lines = if includes_history {
                terminal.get_history_and_screen_lines()
            } else {
                terminal.get_screen_lines()
            };
            Screen { cols: terminal.size().cols, rows: terminal.size().rows, lines }
        };
        self.read_terminal(scope, build_screen).await
    }

    /// Calls `read` on a blocking thread with the live terminal, or else with the saved one.
    pub async fn read_terminal<T: Send + 'static>(
        &self,
        scope: SnapshotScope,
        read: impl FnOnce(Terminal) -> T + Send + 'static,
    ) -> Result<T, ApiError> {
        let includes_history = scope == SnapshotScope::ScreenAndHistory;
        let live_snapshot = match self.try_connect_keeper().await? {
            Some(mut keeper) => keeper.request_snapshot(includes_history, None).await.ok(),
            None => None,
        };
        match live_snapshot {
            Some(snapshot) => run_blocking(move || Ok(read(snapshot.restore_terminal()))).await,
            None => self.load_saved_terminal(read).await,
        }
    }

    async fn send_message(&self, message: ActorMessage) -> Result<(), ApiError> {
        let (acknowledgement, acknowledgement_receiver) = oneshot::channel();
        self.message_sender
            .send(Envelope { message, acknowledgement })
            .map_err(|_| self.build_removed_error())?;
        acknowledgement_receiver.await.map_err(|_| self.build_removed_error())
    }

    async fn send_request<T>(
        &self,
        build_message: impl FnOnce(ReplySender<T>) -> ActorMessage,
    ) -> Result<T, ApiError> {
        let (reply, reply_receiver) = oneshot::channel();
        self.send_message(build_message(reply)).await?;
        reply_receiver.await.map_err(|_| self.build_removed_error())
    }

    fn build_removed_error(&self) -> ApiError {
        RequestError::SessionRemoved { session_id: self.id.to_string() }.into()
    }
}
