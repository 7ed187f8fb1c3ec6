//! A session that cannot be put to sleep, removed, restored or purged.

use serde::{Deserialize, Serialize};

use super::{ApiError, ErrorCode};

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TeardownError {
    #[error("`{name}` cannot be put to sleep: only {} can resume a conversation", available.join(" and "))]
    SleepUnsupported { name: String, available: Vec<String> },
    #[error("`{name}` cannot be put to sleep: it has not finished")]
    SleepDuringTurn { name: String },
    #[error("`{name}` cannot be put to sleep: a prompt is queued for it")]
    SleepWithQueuedPrompt { name: String },
    #[error("`{name}` cannot be put to sleep: that would end its background command")]
    SleepWithBackgroundCommand { name: String },
    #[error("`{name}` cannot be put to sleep: a draft or a dialog would be lost")]
    SleepWithDraft { name: String },
    #[error("the session `{name}` runs in its worktree; stop that one first")]
    WorktreeShared { name: String },
    #[error("the worktree is locked; run `git worktree unlock {path}` first")]
    WorktreeLocked { path: String },
    #[error("{path} is no longer the worktree that agentgrid made; move it away first")]
    WorktreeReplaced { path: String },
    #[error("its work could not be saved, so nothing was removed: {cause}")]
    ArchiveFailed { cause: Box<ApiError> },
    #[error(
        "the repository {repository} has been moved or replaced; move it back, and restore again. The files that git did not hold are in {files_directory}"
    )]
    RepositoryMoved { repository: String, files_directory: String },
    #[error("{path} already exists; move it, and restore again")]
    RestorePathTaken { path: String },
    #[error(
        "cannot keep the submodule commits that a branch points at ({cause}); try again, or delete {git_dir} to discard them"
    )]
    SubmoduleCommitsNotCopied { cause: String, git_dir: String },
    #[error("session {session_id} was restored or purged meanwhile")]
    NoLongerRemoved { session_id: String },
    #[error("`{name}` was restored and removed again since its contents were listed, so it was not purged")]
    RemovedAgain { name: String },
    #[error("`{name}` is partly purged already")]
    PartlyPurged { name: String },
    #[error("{cause}; `agentgrid removed` lists them")]
    RemovedSessionNotFound { cause: Box<ApiError> },
}

impl TeardownError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::SleepUnsupported { .. }
            | Self::SleepDuringTurn { .. }
            | Self::SleepWithQueuedPrompt { .. }
            | Self::SleepWithBackgroundCommand { .. }
            | Self::SleepWithDraft { .. } => ErrorCode::CannotSleep,
            Self::WorktreeShared { .. }
            | Self::WorktreeLocked { .. }
            | Self::WorktreeReplaced { .. }
            | Self::ArchiveFailed { .. }
            | Self::RepositoryMoved { .. }
            | Self::RestorePathTaken { .. }
            | Self::SubmoduleCommitsNotCopied { .. } => ErrorCode::WouldLoseChanges,
            Self::NoLongerRemoved { .. } | Self::PartlyPurged { .. } => ErrorCode::NotFound,
            Self::RemovedAgain { .. } => ErrorCode::RevisionMismatch,
            Self::RemovedSessionNotFound { cause, .. } => cause.code,
        }
    }
}
