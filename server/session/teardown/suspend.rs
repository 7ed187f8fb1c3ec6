//! Suspending an idle agent (`sleep` in the API): its processes are terminated to free their memory, and its next
//! prompt resumes it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::error::RecvError;
use tracing::instrument;

use super::stop::terminate_session;
use crate::agent;
use crate::agent::screen::InputBox;
use crate::context::AppContext;
use crate::events::EventKind;
use crate::model::{ApiError, Cause, Session, SessionId, State, TeardownError};
use crate::paths::StatePaths;
use crate::session::handle::SessionHandle;
use crate::session::processes::list_running_commands;
use crate::session::registry::SessionRegistry;
use crate::time::Time;

/// Fails if a turn, a queued prompt, a background command, a draft or a dialog would be lost.
#[instrument(name = "suspend", skip_all, fields(session = %handle.id))]
pub async fn suspend_session(paths: &StatePaths, handle: &SessionHandle) -> Result<Session, ApiError> {
    let input_guard = handle.locks.lock_input().await;
    let has_commands = !list_running_commands(paths, handle).await?.is_empty();
    let observation = handle.observe_screen(&mut handle.require_keeper().await?).await?;
    let has_pending_prompt = handle.get_run_state().await?.has_pending_prompt;
    let terminal = &observation.capture.terminal;
    let Session { name, status, queued_prompt, .. } = handle.get_session();

    let Some(adapter) = handle.get_snapshot().record.get_adapter() else {
        let available = agent::list_names_with(|capabilities| capabilities.resume);
        return Err(TeardownError::SleepUnsupported { name, available }.into());
    };
    if has_pending_prompt || !matches!(status.state, State::Done | State::Idle) {
        return Err(TeardownError::SleepDuringTurn { name }.into());
    }
    if queued_prompt.is_some() {
        return Err(TeardownError::SleepWithQueuedPrompt { name }.into());
    }
    if has_commands
        || status.cause == Some(Cause::BackgroundCommand)
        || adapter.shows_background_command(terminal)
    {
        return Err(TeardownError::SleepWithBackgroundCommand { name }.into());
    }
    if observation.dialog.is_some() || !matches!(adapter.parse_input_box(terminal), InputBox::Empty { .. }) {
        return Err(TeardownError::SleepWithDraft { name }.into());
    }
    handle.append_event(EventKind::SuspendRequested { unread: status.unread }).await?;
    terminate_session(paths, handle, &input_guard).await
}

/// Suspends each agent that has been idle for `sleep_after_seconds`. Runs until the server exits.
pub async fn suspend_idle_sessions(context: Arc<AppContext>, registry: Arc<SessionRegistry>) {
    let mut changes = registry.subscribe();
    // A failed attempt restarts the session's idle time.
    let mut last_failure_times: HashMap<SessionId, Time> = HashMap::new();
    loop {
        let mut idle_handles = registry.list_handles();
        idle_handles.retain(is_idle_agent);
        last_failure_times.retain(|id, _| idle_handles.iter().any(|handle| handle.id == *id));
        let mut idle_timeout_seconds = None;
        if !idle_handles.is_empty() {
            idle_timeout_seconds = context.config.load_or_last_valid().await.sleep_after_seconds;
        }
        let get_idle_start = |handle: &SessionHandle| {
            let state_start = Time::from_millis(handle.get_snapshot().session.status.since);
            state_start.max(last_failure_times.get(&handle.id).copied().unwrap_or_default())
        };
        let wait_for_due_session = async {
            let seconds = idle_timeout_seconds?;
            let handle = idle_handles.into_iter().min_by_key(get_idle_start)?;
            let deadline = get_idle_start(&handle).plus(Duration::from_secs(seconds.get().into()));
            tokio::time::sleep(deadline.remaining()).await;
            Some(handle)
        };
        tokio::select! {
            change = changes.recv() => match change {
                Err(RecvError::Closed) => return,
                // The next iteration reads all sessions, so the buffered changes are skipped.
                _ => changes = changes.resubscribe(),
            },
            Some(handle) = wait_for_due_session => {
                if let Err(error) = suspend_session(&context.paths, &handle).await {
                    tracing::debug!("cannot suspend {}: {error}", handle.id);
                    last_failure_times.insert(handle.id, Time::now());
                }
            }
        }
    }
}

fn is_idle_agent(handle: &SessionHandle) -> bool {
    let snapshot = handle.get_snapshot();
    let status = &snapshot.session.status;
    // A resumed agent is `Idle`, not `Done`. It counts too, or it could block the launch queue indefinitely.
    let is_idle =
        status.state == State::Done || (status.state == State::Idle && status.last_prompt.is_some());
    is_idle && snapshot.record.get_adapter().is_some()
}
