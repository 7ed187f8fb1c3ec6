//! A repository, worktree or changed file that cannot be read.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RepositoryError {
    #[error("cannot open the repository at {path}: {cause}")]
    RepositoryUnreadable { path: String, cause: String },
    #[error("the worktree {path} does not exist; restore it, or remove the session")]
    WorktreeMissing { path: String },
    #[error("{path} is not in a checkout that has a commit")]
    NotInCheckout { path: String },
    #[error("{path} has no changes")]
    FileUnchanged { path: String },
    #[error("the file is new, so it has no old version")]
    NoOldVersion,
    #[error("{path} is not a file of at most {max_mebibytes} MiB")]
    FileNotServable { path: String, max_mebibytes: u64 },
}

impl RepositoryError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::RepositoryUnreadable { .. } | Self::WorktreeMissing { .. } => ErrorCode::BadDirectory,
            Self::NotInCheckout { .. } => ErrorCode::NoCommits,
            Self::FileUnchanged { .. } | Self::NoOldVersion | Self::FileNotServable { .. } => {
                ErrorCode::NotFound
            }
        }
    }
}
