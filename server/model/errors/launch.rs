//! A session that cannot be started or resumed.

use serde::{Deserialize, Serialize};

use super::{ApiError, ErrorCode};

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LaunchError {
    #[error("there is no agent `{agent}`; choose one of {}", available.join(", "))]
    UnknownAgent { agent: String, available: Vec<String> },
    #[error("{cause}{}", install.as_ref().map_or_default(|command| format!(". Install it with `{command}`")))]
    ProgramNotFound { cause: String, install: Option<String> },
    #[error("`{agent}` takes no model, effort or permission mode")]
    UnsupportedOptions { agent: String },
    #[error("`{agent}` has no permission mode `{mode}`; choose one of {}", available.join(", "))]
    UnknownPermissionMode { agent: String, mode: String, available: Vec<String> },
    #[error("an argument cannot contain a NUL character")]
    NulInArgument,
    #[error("the extra arguments have an unclosed quote")]
    UnclosedQuote,
    #[error("{cause}")]
    InvalidArgument { cause: String },
    #[error("`{agent}` cannot continue a conversation; choose one of {}", available.join(", "))]
    ConversationUnsupported { agent: String, available: Vec<String> },
    #[error("`{conversation_id}` is not a conversation id")]
    InvalidConversationId { conversation_id: String },
    #[error("a name cannot be empty")]
    EmptyName,
    #[error("a name has at most {max_characters} characters")]
    NameTooLong { max_characters: usize },
    #[error("a name cannot contain line breaks or other control characters")]
    ControlCharacterInName,
    #[error("the name `{name}` is in use; choose another")]
    NameInUse { name: String },
    #[error("the directory {path} does not exist")]
    DirectoryNotFound { path: String },
    #[error("{path} is a file, not a directory")]
    NotADirectory { path: String },
    #[error("the directory {path} has a name that is not UTF-8")]
    PathNotUtf8 { path: String },
    #[error("cannot read the directory {path}: {cause}")]
    DirectoryUnreadable { path: String, cause: String },
    #[error("a base or a branch needs a worktree, and this session runs directly in {path}")]
    StartPointWithoutWorktree { path: String },
    #[error("a snapshot needs a checkout, and takes no base or branch")]
    InvalidSnapshot,
    #[error("{repository} has no branch, tag or commit `{revision}`")]
    UnknownBase { repository: String, revision: String },
    #[error("{repository} has no branch `{branch}`")]
    UnknownStartBranch { repository: String, branch: String },
    #[error("{repository} has no commits yet; make a first commit, or start without a worktree")]
    EmptyRepository { repository: String },
    #[error("no port in {first}..{end} is free")]
    NoFreePort { first: u16, end: u16 },
    #[error("{max} sessions are live, which is the limit; stop one first")]
    TooManySessions { max: usize },
    #[error("{cause}. Install tmux {min_version} or later, or start without it")]
    TmuxUnavailable { cause: String, min_version: String },
    #[error("the set-up script in .agentgrid.toml is new or has changed, and runs only once you trust it")]
    SetupUntrusted,
    #[error("`{name}` has no set-up script; resume it without one")]
    NoSetupScript { name: String },
    #[error("`{name}` has not ended")]
    StillRunning { name: String },
    #[error("`{name}` is being removed or restored; try again afterwards")]
    RemovalInProgress { name: String },
    #[error(
        "`{name}` cannot be resumed, since its directory {path} does not exist; restore it, or remove the session"
    )]
    WorkingDirectoryMissing { name: String, path: String },
    #[error("the creation of the worktree did not finish; remove the session and start another")]
    IncompleteWorktree,
    #[error("{cause}. Its worktree could not be deleted ({cleanup_error}); `agentgrid rm {name}` removes it")]
    RollbackFailed { name: String, cause: Box<ApiError>, cleanup_error: String },
}

impl LaunchError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::UnknownAgent { .. } | Self::ProgramNotFound { .. } => ErrorCode::BadAgent,
            Self::UnsupportedOptions { .. }
            | Self::UnknownPermissionMode { .. }
            | Self::NulInArgument
            | Self::UnclosedQuote
            | Self::InvalidArgument { .. }
            | Self::ConversationUnsupported { .. }
            | Self::InvalidConversationId { .. } => ErrorCode::BadArguments,
            Self::EmptyName | Self::NameTooLong { .. } | Self::ControlCharacterInName => ErrorCode::BadName,
            Self::NameInUse { .. } => ErrorCode::NameInUse,
            Self::DirectoryNotFound { .. }
            | Self::NotADirectory { .. }
            | Self::PathNotUtf8 { .. }
            | Self::DirectoryUnreadable { .. }
            | Self::WorkingDirectoryMissing { .. }
            | Self::IncompleteWorktree => ErrorCode::BadDirectory,
            Self::StartPointWithoutWorktree { .. } | Self::InvalidSnapshot | Self::UnknownBase { .. } => {
                ErrorCode::BadBase
            }
            Self::UnknownStartBranch { .. } => ErrorCode::BadBranch,
            Self::EmptyRepository { .. } => ErrorCode::NoCommits,
            Self::NoFreePort { .. } | Self::TooManySessions { .. } => ErrorCode::TooManySessions,
            Self::TmuxUnavailable { .. } => ErrorCode::NoTmux,
            Self::SetupUntrusted => ErrorCode::SetupUntrusted,
            Self::NoSetupScript { .. } | Self::StillRunning { .. } | Self::RemovalInProgress { .. } => {
                ErrorCode::BadRequest
            }
            Self::RollbackFailed { cause, .. } => cause.code,
        }
    }
}
