//! Waiting for a session to change after its screen was observed.

use tokio::time::{Instant, timeout_at};

use crate::model::ApiError;
use crate::session::handle::SessionHandle;
use crate::session::observation::ScreenObservation;

/// Returns when the screen differs from `observation`, or the session's state changes.
pub async fn wait_for_change(
    handle: &SessionHandle,
    observation: &ScreenObservation,
) -> Result<(), ApiError> {
    let previous_session = handle.get_session();
    // This needs a separate connection, since the keeper still replies to a capture whose future was dropped.
    let mut keeper = handle.require_keeper().await?;
    tokio::select! {
        result = keeper.capture(Some(observation.capture.counters.revision)) => { result?; }
        result = handle.wait_for(|session| *session != previous_session) => { result?; }
    }
    Ok(())
}

/// Like [`wait_for_change`], but fails with `timeout_error` at `deadline`.
pub async fn wait_for_change_until(
    handle: &SessionHandle,
    observation: &ScreenObservation,
    deadline: Instant,
    timeout_error: ApiError,
) -> Result<(), ApiError> {
    if Instant::now() >= deadline {
        return Err(timeout_error);
    }
    timeout_at(deadline, wait_for_change(handle, observation)).await.unwrap_or(Err(timeout_error))
}
