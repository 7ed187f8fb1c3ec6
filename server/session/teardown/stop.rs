//! Stopping a session.

use std::time::Duration;

use anyhow::Context;
use tokio::time::timeout;
use tracing::instrument;

use crate::events::EventKind;
use crate::keeper::protocol::ToKeeper;
use crate::model::{ApiError, Cause, ErrorCode, Session};
use crate::paths::StatePaths;
use crate::session::handle::SessionHandle;
use crate::session::locks::{InputGuard, OperationKind};
use crate::session::processes::ProcessTree;
use crate::threads::run_blocking;

/// The time for a keeper to reply, and to save the screen and exit after its program has exited.
const KEEPER_TIMEOUT: Duration = Duration::from_secs(10);

/// Cancels the session's operations and terminates its processes.
#[instrument(name = "stop", skip_all, fields(session = %handle.id))]
pub async fn stop_session(paths: &StatePaths, handle: &SessionHandle) -> Result<Session, ApiError> {
    let is_being_created = handle.locks.has_operation(OperationKind::Create);
    handle.locks.cancel_operations(|_| true);
    if is_being_created {
        handle.locks.wait_for_operations().await;
    }
    match terminate_session(paths, handle, &handle.locks.lock_input().await).await {
        // The rollback of a cancelled creation or restore unregisters the session.
        Err(error) if error.code == ErrorCode::NotFound => Ok(handle.get_session()),
        result => result,
    }
}

/// Terminates the session's processes if the previous server had begun to.
pub async fn finish_interrupted_stop(paths: &StatePaths, handle: &SessionHandle) {
    let input_guard = handle.locks.lock_input().await;
    let status = handle.get_session().status;
    let is_being_stopped =
        status.live && matches!(status.cause, Some(Cause::StoppedByUser | Cause::Suspended));
    // Detached processes can outlive the program, and then only the marker shows that the stop is unfinished.
    if (is_being_stopped || handle.directory.stop_marker().exists())
        && let Err(error) = terminate_session(paths, handle, &input_guard).await
    {
        tracing::warn!("cannot finish stopping {}: {error}", handle.id);
    }
}

/// Terminates the session's processes, and returns the session once its keeper has exited.
pub async fn terminate_session(
    paths: &StatePaths,
    handle: &SessionHandle,
    _input_guard: &InputGuard<'_>,
) -> Result<Session, ApiError> {
    let marker = handle.directory.stop_marker();
    // A stop must also work on a full disk.
    if let Err(error) = tokio::fs::write(&marker, "").await {
        tracing::debug!("cannot write {}: {error}", marker.display());
    }
    let result = terminate_processes(paths, handle).await;
    if let Err(error) = tokio::fs::remove_file(&marker).await {
        tracing::debug!("cannot delete {}: {error}", marker.display());
    }
    result
}

async fn terminate_processes(paths: &StatePaths, handle: &SessionHandle) -> Result<Session, ApiError> {
    if handle.is_queued() {
        handle.record_cancelled_launch().await?;
    }
    if let Some(mut keeper) = handle.connect_keeper().await? {
        handle.append_event(EventKind::StopRequested).await?;
        // The reply to the capture shows that the keeper has handled `DiscardOutput`. Both fail if it has exited.
        keeper.send(ToKeeper::DiscardOutput).await.ok();
        if timeout(KEEPER_TIMEOUT, keeper.capture(None)).await.is_err() {
            tracing::debug!("the keeper did not reply within {KEEPER_TIMEOUT:?}");
        }
    }
    let process_tree = ProcessTree::new(paths, &handle.id)?;
    run_blocking(move || process_tree.terminate()).await?;
    let keeper_exit = handle.wait_for(|session| !session.status.live);
    timeout(KEEPER_TIMEOUT, keeper_exit).await.context("the session's keeper has not ended")?
}
