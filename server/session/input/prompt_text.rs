//! Validation of a prompt's text.

use crate::limits::MAX_PROMPT_BYTES;
use crate::model::{ApiError, InputError};
use crate::session::handle::SessionHandle;
use crate::text::escape_controls;

/// Returns `text` with `\n` line endings and no other control characters, which could end a bracketed paste and
/// make the remainder count as keys. Fails if `text` is blank or too large.
pub fn normalize_prompt(text: &str) -> Result<String, ApiError> {
    // U+FEFF is the byte order mark that a prompt read from a file may start with.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.len() > MAX_PROMPT_BYTES {
        return Err(InputError::PromptTooLarge { max_mebibytes: MAX_PROMPT_BYTES >> 20 }.into());
    }
    if text.trim().is_empty() {
        return Err(InputError::EmptyPrompt.into());
    }
    Ok(escape_controls(text.trim_end_matches('\n')))
}

/// Fails if `text` is for an agent and starts with `!`, since the agent would run it as a shell command.
pub fn reject_shell_escape(handle: &SessionHandle, text: &str) -> Result<(), ApiError> {
    if handle.get_snapshot().has_agent && text.trim_start().starts_with('!') {
        return Err(InputError::ShellEscape.into());
    }
    Ok(())
}
