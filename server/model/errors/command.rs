//! An external command that failed, or an operation that was ended before it finished.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CommandError {
    #[error("git or one of its hooks failed ({}){}", format_exit_code(*exit_code), prefix_unless_empty(": ", output))]
    CommandFailed { exit_code: Option<i32>, output: String },
    #[error("`{command}` was cancelled{}", prefix_unless_empty(". Its last output: ", last_line))]
    CommandCancelled { command: String, last_line: String },
    #[error(
        "`{command}` did not finish within {seconds} s and was terminated{}",
        prefix_unless_empty(". Its last output: ", last_line)
    )]
    CommandTimedOut { command: String, seconds: u64, last_line: String },
    #[error("`{command}` printed more than {max_mebibytes} MiB and was terminated")]
    CommandOutputTooLarge { command: String, max_mebibytes: u64 },
    #[error("the operation was cancelled")]
    OperationCancelled,
    #[error("timed out after {seconds} s {description}; try again")]
    LockTimedOut { description: String, seconds: u64 },
}

impl CommandError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::CommandFailed { .. } | Self::CommandOutputTooLarge { .. } => ErrorCode::GitFailed,
            Self::CommandCancelled { .. } | Self::OperationCancelled => ErrorCode::Cancelled,
            Self::CommandTimedOut { .. } | Self::LockTimedOut { .. } => ErrorCode::Timeout,
        }
    }
}

fn format_exit_code(exit_code: Option<i32>) -> String {
    match exit_code {
        Some(code) => format!("exit code {code}"),
        None => "killed".to_owned(),
    }
}

fn prefix_unless_empty(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{text}") }
}
