//! A prompt, an answer, a key or an upload that was not delivered.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum InputError {
    #[error("`{name}` is not running")]
    NotRunning { name: String },
    #[error("the worktree of `{name}` is still being created")]
    WorktreePending { name: String },
    #[error("the session is queued to start, so nothing was sent")]
    LaunchQueued,
    #[error("the set-up script is still running, so nothing was sent")]
    SetupRunning,
    #[error("the agent's input box is not on the screen, so nothing was sent")]
    InputBoxHidden,
    #[error("the agent's screen keeps changing, so nothing was sent")]
    ScreenUnstable,
    #[error("a dialog is open and would take the prompt as its answer; answer it first")]
    DialogOpen,
    #[error("the input box contains an unsent draft; send or clear it in the terminal first")]
    DraftBlocksPrompt,
    #[error("an unsent draft prevents the dialog from receiving keys; send or clear it in the terminal")]
    DraftBlocksAnswer,
    #[error("a dialog opened while the prompt was being pasted, so it was not submitted; open the terminal")]
    DialogOpenedDuringPaste,
    #[error("the prompt was pasted, but the agent has not accepted it; open the terminal")]
    PromptUnconfirmed,
    #[error("the answer was sent, but the agent has not reacted to it; open the terminal")]
    AnswerUnconfirmed,
    #[error("that request was answered already or has changed, so nothing was sent")]
    StaleRequest,
    #[error(
        "the dialog is not on the screen or does not accept keys now, so nothing was sent; open the terminal"
    )]
    DialogNotReady,
    #[error("this dialog can only be answered in the terminal")]
    TerminalOnlyDialog,
    #[error("this request is answered with one of {}", available.join(", "))]
    UnknownChoice { available: Vec<String> },
    #[error("the prompt is empty")]
    EmptyPrompt,
    #[error("the prompt exceeds the limit of {max_mebibytes} MiB")]
    PromptTooLarge { max_mebibytes: usize },
    #[error("the agent would run a prompt that starts with `!` as a shell command, with no approval")]
    ShellEscape,
    #[error(
        "the program is not reading its input, and the buffer is limited to {max_mebibytes} MiB; nothing was sent"
    )]
    InputBufferFull { max_mebibytes: usize },
    #[error("the upload exceeds the limit of {max_mebibytes} MiB")]
    UploadTooLarge { max_mebibytes: usize },
    #[error("a session keeps at most {max_gibibytes} GiB of uploads; delete some in {directory}")]
    UploadQuotaExceeded { max_gibibytes: usize, directory: String },
}

impl InputError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::NotRunning { .. } => ErrorCode::NotRunning,
            Self::WorktreePending { .. }
            | Self::LaunchQueued
            | Self::SetupRunning
            | Self::InputBoxHidden
            | Self::ScreenUnstable => ErrorCode::AgentNotReady,
            Self::DialogOpen => ErrorCode::DialogOpen,
            Self::DraftBlocksPrompt | Self::DraftBlocksAnswer => ErrorCode::DraftPresent,
            Self::DialogOpenedDuringPaste | Self::PromptUnconfirmed | Self::AnswerUnconfirmed => {
                ErrorCode::Unconfirmed
            }
            Self::StaleRequest => ErrorCode::StaleRequest,
            Self::DialogNotReady | Self::TerminalOnlyDialog => ErrorCode::DialogNotReady,
            Self::UnknownChoice { .. } | Self::EmptyPrompt | Self::ShellEscape => ErrorCode::BadRequest,
            Self::PromptTooLarge { .. }
            | Self::InputBufferFull { .. }
            | Self::UploadTooLarge { .. }
            | Self::UploadQuotaExceeded { .. } => ErrorCode::TooLarge,
        }
    }
}
