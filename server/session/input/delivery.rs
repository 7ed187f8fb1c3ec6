//! Writing a prompt to a program's input box. It is never written into a dialog or appended to a draft.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::{Instant, sleep, timeout};

use super::screen_change::{wait_for_change, wait_for_change_until};
use crate::agent::screen::InputBox;
use crate::agent::{self, Adapter, bracket_paste};
use crate::keeper::client::Connection;
use crate::keeper::protocol::WriteResult;
use crate::model::{ApiError, ErrorCode, InputError, RequestKind, State};
use crate::session::handle::SessionHandle;
use crate::session::observation::{ScreenObservation, build_buffer_full_error};
use crate::session::record::PasteMarker;
use crate::time::Time;

/// The time for an agent that has just started to draw its input box.
const INPUT_BOX_TIMEOUT: Duration = Duration::from_secs(5);
/// The time for an agent to display a paste and then accept it. The largest prompts take seconds.
const SUBMIT_TIMEOUT: Duration = Duration::from_secs(20);
/// Both agents ignore Enter while they process a paste or start a conversation, so it is repeated at this interval.
const ENTER_INTERVAL: Duration = Duration::from_millis(300);
/// If a prompt arrives while a denial or Esc is still ending the turn, Codex sends it and also keeps it as a draft.
const POST_INTERRUPT_DELAY: Duration = Duration::from_millis(500);
/// The time between two captures of an agent that is still initializing.
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum DeliveryMode {
    /// The prompt cannot be queued, so the delivery waits for an input box that is not drawn yet.
    Immediate,
    /// The caller queues the prompt if the delivery fails with a retryable error.
    Queueable,
    /// The prompt is the record's queued prompt, so a [`PasteMarker`] is stored before the paste.
    Queued,
}

/// One attempt to deliver a prompt. The session's input lock must be held.
pub struct PromptDelivery<'a> {
    handle: &'a SessionHandle,
    mode: DeliveryMode,
    last_enter_at: Option<Instant>,
}

impl<'a> PromptDelivery<'a> {
    pub fn new(handle: &'a SessionHandle, mode: DeliveryMode) -> Self {
        Self { handle, mode, last_enter_at: None }
    }

    pub fn has_pressed_enter(&self) -> bool {
        self.last_enter_at.is_some()
    }

    /// Pastes and submits `text`. If `is_for_agent` is set, fails unless an agent runs in the terminal.
    pub async fn deliver(&mut self, text: &str, is_for_agent: bool) -> Result<(), ApiError> {
        let handle = self.handle;
        if handle.is_queued() {
            return Err(InputError::LaunchQueued.into());
        }
        let mut keeper = handle.require_keeper().await?;
        if let Some(interrupted_at) = handle.get_run_state().await?.last_interrupted_at {
            sleep(interrupted_at.plus(POST_INTERRUPT_DELAY).remaining().min(POST_INTERRUPT_DELAY)).await;
        }
        if handle.get_snapshot().session.status.state == State::Starting {
            return Err(InputError::SetupRunning.into());
        }
        let deadline = Instant::now() + INPUT_BOX_TIMEOUT;
        loop {
            let observation = handle.observe_screen(&mut keeper).await?;
            // The shell that remains after an agent exits would run the prompt as a command.
            if is_for_agent && observation.adapter.is_none() {
                return Err(InputError::InputBoxHidden.into());
            }
            let Some((row, keys)) = self.prepare_paste(&observation, text, deadline).await? else { continue };
            if self.mode == DeliveryMode::Queued {
                let sequence = observation.capture.counters.sequence;
                set_paste_marker(handle, Some(PasteMarker { pasted_at: Time::now(), sequence })).await?;
            }
            if observation.send_keys_if_unchanged(&mut keeper, &keys, row..row + 1).await? {
                if observation.adapter.is_some() {
                    self.submit_draft(&mut keeper).await?;
                }
                return Ok(());
            }
            if Instant::now() >= deadline {
                return Err(InputError::ScreenUnstable.into());
            }
        }
    }

    /// Returns the row of the empty input box and the keys to write. If the program is not ready, waits and
    /// returns `None`, after which the screen must be observed again.
    async fn prepare_paste(
        &self,
        observation: &ScreenObservation,
        text: &str,
        deadline: Instant,
    ) -> Result<Option<(usize, String)>, ApiError> {
        let run_state = self.handle.get_run_state().await?;
        let empty_row = find_empty_input_row(observation)?;
        let not_ready_error = ApiError::from(InputError::InputBoxHidden);
        match (observation.adapter, empty_row) {
            // An agent draws its input box shortly before it submits the prompt on its command line.
            (Some(_), Some(_)) if run_state.has_pending_prompt || run_state.is_initializing => {
                sleep(STARTUP_POLL_INTERVAL).await;
                Ok(None)
            }
            (Some(adapter), Some(row)) => Ok(Some((row, adapter.encode_paste(text)))),
            (Some(_), None) if self.mode != DeliveryMode::Immediate => Err(not_ready_error),
            (Some(_), None) => {
                wait_for_change_until(self.handle, observation, deadline, not_ready_error).await?;
                Ok(None)
            }
            (None, Some(row)) if observation.capture.terminal.is_bracketed_paste_enabled() => {
                Ok(Some((row, bracket_paste(text) + "\r")))
            }
            (None, Some(row)) => Ok(Some((row, format!("{text}\r")))),
            // Some programs never write any output.
            (None, None) if Instant::now() >= deadline => Ok(Some((0, format!("{text}\r")))),
            (None, None) => {
                wait_for_change_until(self.handle, observation, deadline, not_ready_error).await.ok();
                Ok(None)
            }
        }
    }

    /// Presses Enter once the paste is displayed as a draft. Enter would approve a dialog that had opened
    /// before the paste, but while a draft exists, both agents send no keys to a dialog.
    pub async fn submit_draft(&mut self, keeper: &mut Connection) -> Result<(), ApiError> {
        let deadline = Instant::now() + SUBMIT_TIMEOUT;
        while Instant::now() < deadline {
            let observation = self.handle.observe_screen(keeper).await?;
            let is_enter_due = self.last_enter_at.is_none_or(|enter_at| enter_at.elapsed() >= ENTER_INTERVAL);
            match observation.parse_input_box().unwrap_or(InputBox::Absent) {
                InputBox::Draft { row } if is_enter_due => {
                    if observation.send_keys_if_unchanged(keeper, "\r", row..row + 1).await? {
                        self.last_enter_at = Some(Instant::now());
                    }
                }
                InputBox::Empty { .. } | InputBox::Absent if self.has_pressed_enter() => return Ok(()),
                InputBox::Absent if observation.dialog.is_some() => {
                    return Err(InputError::DialogOpenedDuringPaste.into());
                }
                _ => timeout(ENTER_INTERVAL, wait_for_change(self.handle, &observation))
                    .await
                    .unwrap_or(Ok(()))?,
            }
        }
        Err(InputError::PromptUnconfirmed.into())
    }
}

/// Whether a delivery that failed with `error` can succeed once the screen has changed.
pub fn is_retryable(error: &ApiError) -> bool {
    matches!(error.code, ErrorCode::DialogOpen | ErrorCode::DraftPresent | ErrorCode::AgentNotReady)
}

/// Stores `paste_marker` in the queued prompt.
pub async fn set_paste_marker(
    handle: &SessionHandle,
    paste_marker: Option<PasteMarker>,
) -> Result<(), ApiError> {
    handle
        .update_record(move |record| {
            if let Some(queued_prompt) = &mut record.queued_prompt {
                queued_prompt.paste_marker = paste_marker;
            }
        })
        .await
}

/// Writes `bytes` to the terminal unconditionally and without the input lock, as if the user had typed them.
pub async fn send_raw_input(handle: &SessionHandle, bytes: Bytes) -> Result<(), ApiError> {
    match handle.require_keeper().await?.write(bytes, None).await? {
        WriteResult::Written => Ok(()),
        _ => Err(build_buffer_full_error()),
    }
}

/// Returns the row of the input box, or `None` if it is not drawn. For a program without an adapter, the input box
/// is the cursor's row. Fails if a dialog is open or the input box has a draft.
fn find_empty_input_row(observation: &ScreenObservation) -> Result<Option<usize>, ApiError> {
    let terminal = &observation.capture.terminal;
    let counters = &observation.capture.counters;
    // An agent that the user started in a shell and that sends no status reports is detected only by its dialogs.
    let shows_request = |adapter: &&dyn Adapter| {
        adapter.parse_dialog(terminal).is_some_and(|on_screen| on_screen.dialog.kind != RequestKind::Dialog)
    };
    if observation.wait_state.is_some()
        || observation.dialog.is_some()
        || (observation.adapter.is_none() && agent::ADAPTERS.iter().any(shows_request))
    {
        return Err(InputError::DialogOpen.into());
    }
    match observation.parse_input_box() {
        Some(InputBox::Empty { row }) => Ok(Some(row)),
        Some(InputBox::Absent) => Ok(None),
        Some(InputBox::Draft { .. }) => Err(InputError::DraftBlocksPrompt.into()),
        None if counters.has_partial_input => Err(InputError::DraftBlocksPrompt.into()),
        // The program has not written any output yet.
        None if counters.revision == 0 => Ok(None),
        None => Ok(Some(terminal.cursor().row.into())),
    }
}
