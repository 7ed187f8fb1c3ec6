//! Sends a session's prompts and manages its queued prompt, which is sent exactly once even across a crash.

use super::delivery::{DeliveryMode, PromptDelivery, is_retryable, set_paste_marker};
use super::prompt_text::{normalize_prompt, reject_shell_escape};
use crate::agent::open_transcript;
use crate::keeper::client::Connection;
use crate::model::{ApiError, ErrorCode, Prompt};
use crate::session::handle::SessionHandle;
use crate::session::locks::InputGuard;
use crate::session::record::{PasteMarker, QueuedPrompt};
use crate::threads::run_blocking;

#[derive(PartialEq)]
pub enum PromptOutcome {
    Sent,
    /// The prompt is stored in the record. The caller must start the task that delivers it.
    Queued,
}

/// Holds the session's input lock until it is dropped.
pub struct InputController<'a> {
    handle: &'a SessionHandle,
    _input_guard: InputGuard<'a>,
}

impl<'a> InputController<'a> {
    pub async fn acquire(handle: &'a SessionHandle) -> Self {
        Self { handle, _input_guard: handle.locks.lock_input().await }
    }

    /// With `prompt.when_ready`, a prompt that cannot be sent yet is queued, after the text of any queued prompt.
    pub async fn send_or_queue_prompt(&self, prompt: Prompt) -> Result<PromptOutcome, ApiError> {
        let mut text = normalize_prompt(&prompt.text)?;
        reject_shell_escape(self.handle, &text)?;
        let mut is_for_agent = self.handle.get_snapshot().has_agent;
        self.recover_interrupted_paste().await?;
        if prompt.when_ready
            && let Some(earlier_prompt) = self.get_queued_prompt()
        {
            text = normalize_prompt(&format!("{}\n\n{text}", earlier_prompt.text))?;
            is_for_agent |= earlier_prompt.is_for_agent;
        } else {
            let mode = if prompt.when_ready { DeliveryMode::Queueable } else { DeliveryMode::Immediate };
            match PromptDelivery::new(self.handle, mode).deliver(&text, is_for_agent).await {
                Ok(()) => return Ok(PromptOutcome::Sent),
                Err(error) if prompt.when_ready && is_retryable(&error) => {}
                Err(error) => return Err(error),
            }
        }
        let queued_prompt = QueuedPrompt { text, is_for_agent, paste_marker: None };
        self.handle.update_record(|record| record.queued_prompt = Some(queued_prompt)).await?;
        Ok(PromptOutcome::Queued)
    }

    pub async fn clear_queued_prompt(&self) -> Result<(), ApiError> {
        self.handle.update_record(|record| record.queued_prompt = None).await
    }

    /// Makes one attempt to send the queued prompt. Does nothing if its text is no longer `expected_text`.
    pub(super) async fn send_queued_prompt(&self, expected_text: &str) -> Result<(), ApiError> {
        let queued_prompt = match self.get_queued_prompt() {
            Some(queued_prompt) if queued_prompt.text == expected_text => queued_prompt,
            _ => return Ok(()),
        };
        let mut delivery = PromptDelivery::new(self.handle, DeliveryMode::Queued);
        let Err(error) = delivery.deliver(expected_text, queued_prompt.is_for_agent).await else {
            return self.clear_queued_prompt().await;
        };
        match error.code {
            // The keeper exited at an unknown step, so the paste marker stays for `recover_interrupted_paste`.
            ErrorCode::Internal | ErrorCode::NotRunning => {}
            _ if delivery.has_pressed_enter() => self.clear_queued_prompt().await?,
            _ if self.get_queued_prompt() != Some(queued_prompt) => {
                set_paste_marker(self.handle, None).await?
            }
            _ => {}
        }
        Err(error)
    }

    /// Resolves the paste marker of an interrupted delivery: clears the queued prompt if the program received
    /// it, and otherwise only the marker.
    pub async fn recover_interrupted_paste(&self) -> Result<(), ApiError> {
        let Some(marker) = self.get_queued_prompt().and_then(|prompt| prompt.paste_marker) else {
            return Ok(());
        };
        let record = self.handle.get_record();
        let was_received = match self.handle.try_connect_keeper().await? {
            Some(mut keeper) => self.finish_paste(&mut keeper, marker).await?,
            // A program without an adapter gets Enter in the same write as the text, and has no transcript.
            None if record.get_adapter().is_none() => true,
            None => {
                run_blocking(move || {
                    let thread = record.transcript_path.and_then(|path| open_transcript(&path).ok()?);
                    Ok(thread.is_some_and(|thread| thread.has_prompt_since(marker.pasted_at.millis())))
                })
                .await?
            }
        };
        if was_received {
            self.clear_queued_prompt().await
        } else {
            set_paste_marker(self.handle, None).await
        }
    }

    /// Returns whether the paste was written. Presses Enter only if no input has followed the paste, since the
    /// draft could otherwise be the user's.
    async fn finish_paste(&self, keeper: &mut Connection, marker: PasteMarker) -> Result<bool, ApiError> {
        let counters = keeper.capture(None).await?.counters;
        let was_pasted =
            counters.sequence > marker.sequence && counters.last_write_sequence >= Some(marker.sequence);
        let is_last_input = counters.sequence == marker.sequence + 1 && counters.has_partial_input;
        if was_pasted && is_last_input && self.handle.get_snapshot().has_agent {
            match PromptDelivery::new(self.handle, DeliveryMode::Queued).submit_draft(keeper).await {
                Err(error) if error.code == ErrorCode::Unconfirmed => tracing::warn!("{error}"),
                result => result?,
            }
        }
        Ok(was_pasted)
    }

    fn get_queued_prompt(&self) -> Option<QueuedPrompt> {
        self.handle.get_snapshot().record.queued_prompt.clone()
    }
}
