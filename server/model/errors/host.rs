//! A request that another machine did not respond to, or rejected.

use serde::{Deserialize, Serialize};

use super::{ApiError, ErrorCode};

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum HostError {
    #[error("{config_path} has no [hosts.{host_name}]")]
    UnknownHost { config_path: String, host_name: String },
    #[error("`{host_name}` is unreachable: {cause}")]
    HostUnreachable { host_name: String, cause: String },
    #[error("the connection to `{host_name}` dropped{}", if *may_have_effect { ", so the request may or may not have been executed" } else { "" })]
    ConnectionDropped { host_name: String, may_have_effect: bool },
    #[error("`{host_name}` sent an invalid response: {cause}")]
    InvalidHostResponse { host_name: String, cause: String },
    #[error("`{host_name}` is unreachable and may have a session `{query}`; use the full id")]
    AmbiguousWhileUnreachable { host_name: String, query: String },
    #[error("on {host_name}: {cause}")]
    RefusedByHost { host_name: String, cause: Box<ApiError> },
}

impl HostError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::UnknownHost { .. } => ErrorCode::BadHost,
            Self::HostUnreachable { .. }
            | Self::ConnectionDropped { .. }
            | Self::InvalidHostResponse { .. }
            | Self::AmbiguousWhileUnreachable { .. } => ErrorCode::HostUnreachable,
            Self::RefusedByHost { cause, .. } => cause.code,
        }
    }
}
