//! The background task that sends a session's queued prompt once the input box is empty and no dialog is open.

use std::time::Duration;

use tracing::Instrument;

use super::controller::InputController;
use super::delivery::is_retryable;
use super::screen_change::wait_for_change;
use crate::model::ApiError;
use crate::session::handle::SessionHandle;

/// The minimum time between two delivery attempts.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// Does nothing unless the session is live and has a queued prompt. A prompt that cannot be sent stays queued.
pub fn spawn_queued_prompt_delivery(handle: &SessionHandle) {
    if !handle.is_live() {
        return;
    }
    let Some(queued_prompt) = handle.get_snapshot().record.queued_prompt.clone() else { return };
    let span = tracing::info_span!(parent: None, "queued_prompt", session = %handle.id);
    let handle = handle.clone();
    let task = async move {
        if let Err(error) = deliver_when_ready(&handle, &queued_prompt.text).await {
            tracing::warn!("the queued prompt of `{}` was not sent: {error}", handle.get_name());
        }
    };
    tokio::spawn(task.instrument(span));
}

async fn deliver_when_ready(handle: &SessionHandle, text: &str) -> Result<(), ApiError> {
    let mut keeper = handle.require_keeper().await?;
    loop {
        let observation = handle.observe_screen(&mut keeper).await?;
        let controller = InputController::acquire(handle).await;
        controller.recover_interrupted_paste().await?;
        match controller.send_queued_prompt(text).await {
            Err(error) if is_retryable(&error) => tracing::debug!("the prompt stays queued: {error}"),
            result => return result,
        }
        drop(controller);
        wait_for_change(handle, &observation).await?;
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
