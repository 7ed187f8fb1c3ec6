//! A request that is malformed, or that names something which does not exist.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RequestError {
    #[error("{cause}")]
    InvalidRequest { cause: String },
    #[error("{cause}")]
    RequestTooLarge { cause: String },
    #[error("the API has no such route")]
    UnknownRoute,
    #[error("there is no such page")]
    UnknownPage,
    #[error("no operation `{key}` is running")]
    UnknownOperation { key: String },
    #[error("no {noun} has the id or name `{query}`")]
    NoMatch { noun: String, query: String },
    #[error("`{query}` matches several {noun}s: {}", matches.join(", "))]
    AmbiguousMatch { noun: String, query: String, matches: Vec<String> },
    #[error("session {session_id} was removed")]
    SessionRemoved { session_id: String },
    #[error("`{state}` is not a state")]
    UnknownState { state: String },
    #[error("the timeout must be a number of seconds")]
    InvalidTimeout,
    #[error("`{name}` timed out, and is still {state}")]
    WaitTimedOut { name: String, state: String },
    #[error("`{name}` has ended as {state}")]
    EndedWhileWaiting { name: String, state: String },
    #[error("a terminal has from {min}x{min} to {max_columns}x{max_rows} cells")]
    InvalidTerminalSize { min: u16, max_columns: u16, max_rows: u16 },
    #[error("a search takes 1 to {max_characters} characters, and gives 1 to {max_hits} hits")]
    InvalidSearch { max_characters: usize, max_hits: usize },
    #[error("there is no sub-agent `{agent_id}`")]
    UnknownSubagent { agent_id: String },
    #[error("cannot use {path}: {}", cause.trim_end())]
    InvalidConfig { path: String, cause: String },
    #[error("{cause}")]
    Internal { cause: String },
}

impl RequestError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::InvalidRequest { .. }
            | Self::AmbiguousMatch { .. }
            | Self::UnknownState { .. }
            | Self::InvalidTimeout
            | Self::InvalidSearch { .. } => ErrorCode::BadRequest,
            Self::RequestTooLarge { .. } | Self::InvalidTerminalSize { .. } => ErrorCode::TooLarge,
            Self::UnknownRoute
            | Self::UnknownPage
            | Self::UnknownOperation { .. }
            | Self::NoMatch { .. }
            | Self::SessionRemoved { .. }
            | Self::UnknownSubagent { .. } => ErrorCode::NotFound,
            Self::WaitTimedOut { .. } => ErrorCode::Timeout,
            Self::EndedWhileWaiting { .. } => ErrorCode::NotRunning,
            Self::InvalidConfig { .. } => ErrorCode::BadConfig,
            Self::Internal { .. } => ErrorCode::Internal,
        }
    }
}
