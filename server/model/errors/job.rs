//! A job that cannot be started or reported on.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum JobError {
    #[error("`{agent}` writes no transcript from which to build a report; a job needs {}", available.join(" or "))]
    JobAgentUnsupported { agent: String, available: Vec<String> },
    #[error("a job needs a prompt")]
    JobWithoutPrompt,
    #[error("max_minutes must be above zero")]
    InvalidTimeLimit,
    #[error("jobs nest at most {max_depth} deep (delegate.max_depth); do this task here")]
    JobsTooDeep { max_depth: u32 },
    #[error("at most {max_jobs} jobs of one parent run at once (delegate.max_jobs); wait for one to end")]
    TooManyJobs { max_jobs: usize },
    #[error("`{name}` was not started by `agentgrid delegate`")]
    NotAJob { name: String },
    #[error("the schema exceeds the limit of {max_kibibytes} KiB")]
    SchemaTooLarge { max_kibibytes: usize },
    #[error("the schema is not valid: {cause}")]
    InvalidSchema { cause: String },
    #[error("schema validation timed out after {seconds} s; simplify the schema")]
    ValidationTimedOut { seconds: u64 },
}

impl JobError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::JobAgentUnsupported { .. } => ErrorCode::BadAgent,
            Self::JobWithoutPrompt
            | Self::InvalidTimeLimit
            | Self::NotAJob { .. }
            | Self::InvalidSchema { .. } => ErrorCode::BadRequest,
            Self::JobsTooDeep { .. } => ErrorCode::Forbidden,
            Self::TooManyJobs { .. } => ErrorCode::TooManySessions,
            Self::SchemaTooLarge { .. } => ErrorCode::TooLarge,
            Self::ValidationTimedOut { .. } => ErrorCode::Timeout,
        }
    }
}
