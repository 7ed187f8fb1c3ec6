//! Answering a request. The keys are written only while that request's dialog is on the screen and accepts input.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tracing::instrument;

use super::screen_change::wait_for_change_until;
use crate::agent::screen::InputBox;
use crate::events::EventKind;
use crate::model::{Answer, ApiError, Choice, InputError, Request, Session};
use crate::session::handle::SessionHandle;
use crate::session::observation::ScreenObservation;

/// After a key, an agent can report a request up to a second before it draws the dialog.
const DIALOG_TIMEOUT: Duration = Duration::from_secs(4);
/// The time for the agent to process a key that the user typed just before the capture.
const KEY_PROCESSING_DELAY: Duration = Duration::from_millis(100);
/// Claude ignores keys for this long after it has drawn a dialog.
const DIALOG_INPUT_DELAY: Duration = Duration::from_millis(400);
/// The time for the request to close after its answer was written.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(5);

/// Returns the session once the request has closed.
#[instrument(name = "answer", skip_all, fields(session = %handle.id))]
pub async fn answer_request(handle: &SessionHandle, answer: Answer) -> Result<Session, ApiError> {
    let _input_guard = handle.locks.lock_input().await;
    write_answer_keys(handle, &answer).await?;
    handle.append_event(EventKind::Answered { request: answer.request.clone() }).await?;
    let confirmation = handle.wait_for(|session| !is_request_open(session, &answer.request));
    timeout(CONFIRMATION_TIMEOUT, confirmation).await.map_err(|_| InputError::AnswerUnconfirmed)?
}

async fn write_answer_keys(handle: &SessionHandle, answer: &Answer) -> Result<(), ApiError> {
    let mut keeper = handle.require_keeper().await?;
    let deadline = Instant::now() + DIALOG_TIMEOUT;
    loop {
        let observation = handle.observe_screen(&mut keeper).await?;
        let wait_state = match &observation.wait_state {
            Some(wait_state) if wait_state.request.id == answer.request => wait_state,
            _ => return Err(InputError::StaleRequest.into()),
        };
        ensure_choice_available(&wait_state.request, &answer.choice)?;
        ensure_no_draft(&observation)?;
        if let Some(adapter) = observation.adapter
            && let Some(on_screen) = &observation.dialog
            && let Some(displayed_at) = wait_state.displayed_at
        {
            let rows = on_screen.rows.clone();
            if let Some(keys) = on_screen.expand_keys {
                observation.send_keys_if_unchanged(&mut keeper, keys, rows).await?;
            } else if let Some(keys) = adapter.get_answer_keys(&on_screen.dialog, &answer.choice) {
                let remaining_delay = displayed_at.plus(DIALOG_INPUT_DELAY).remaining();
                sleep(remaining_delay.clamp(KEY_PROCESSING_DELAY, DIALOG_INPUT_DELAY)).await;
                // A hook that arrived during the delay may show that the dialog belongs to another request.
                if is_request_open(&handle.get_session(), &answer.request)
                    && observation.send_keys_if_unchanged(&mut keeper, &keys, rows).await?
                {
                    return Ok(());
                }
                if Instant::now() < deadline {
                    continue;
                }
            }
        }
        wait_for_change_until(handle, &observation, deadline, InputError::DialogNotReady.into()).await?;
    }
}

fn is_request_open(session: &Session, request_id: &str) -> bool {
    session.status.request.as_ref().is_some_and(|request| request.id == request_id)
}

fn ensure_choice_available(request: &Request, choice: &Choice) -> Result<(), ApiError> {
    if request.choices.contains(choice) {
        return Ok(());
    }
    if request.choices.is_empty() {
        return Err(InputError::TerminalOnlyDialog.into());
    }
    Err(InputError::UnknownChoice { available: request.choices.iter().map(format_choice).collect() }.into())
}

fn format_choice(choice: &Choice) -> String {
    match choice {
        Choice::Approve => "approve".to_owned(),
        Choice::Deny => "deny".to_owned(),
        Choice::Option { label } => format!("`{label}`"),
    }
}

/// While the input box has a draft, Claude sends keys to the draft instead of the dialog.
fn ensure_no_draft(observation: &ScreenObservation) -> Result<(), ApiError> {
    let is_dialog_expanded =
        observation.dialog.as_ref().is_some_and(|on_screen| on_screen.expand_keys.is_none());
    if is_dialog_expanded && matches!(observation.parse_input_box(), Some(InputBox::Draft { .. })) {
        return Err(InputError::DraftBlocksAnswer.into());
    }
    Ok(())
}
