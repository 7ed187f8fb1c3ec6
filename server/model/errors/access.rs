//! A caller that is not signed in, or that lacks a permission.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum AccessError {
    #[error("the token is missing or wrong")]
    InvalidToken,
    #[error(
        "this sign-in link was used or has expired; `agentgrid open` or `agentgrid pair` creates a new one"
    )]
    ExpiredSignInCode,
    #[error(
        "this server does not accept the Host header `{host_header}`; use {local_origin}, or set public_url in the config"
    )]
    ForeignHost { host_header: String, local_origin: String },
    #[error(
        "requests from another origin are refused; for a proxy, set public_url in the config to its origin"
    )]
    ForeignOrigin,
    #[error(
        "no other device can reach this server yet; publish it, as with `tailscale serve --bg {port}`, and set public_url in {config_path}"
    )]
    NoPublicUrl { port: u16, config_path: String },
    #[error("{max} devices are signed in, which is the limit; sign one out with `agentgrid revoke`")]
    TooManyDevices { max: usize },
    #[error("only a signed-in browser has a push subscription")]
    NotADevice,
    #[error(
        "AGENTGRID_SESSION names no session of a running server, so this command can only read; run it in a terminal outside that tile"
    )]
    UnknownCaller,
    #[error(
        "an agent cannot start a session with wider permissions than its own; a shell, a command from the config and extra arguments count as the widest"
    )]
    WiderLaunch,
    #[error(
        "an agent cannot start a session that edits {path}, outside its own directory; use a new worktree, or a permission mode that only reads"
    )]
    WiderDirectory { path: String },
    #[error(
        "an agent cannot prompt a session with wider permissions than its own; a session that was started without a permission mode counts as unrestricted until it has run a turn, so start a new session instead"
    )]
    WiderPromptTarget,
    #[error("an agent cannot {action}; a person has to")]
    HumanRequired { action: String },
}

impl AccessError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::InvalidToken | Self::ExpiredSignInCode => ErrorCode::Unauthorized,
            Self::ForeignHost { .. }
            | Self::ForeignOrigin
            | Self::UnknownCaller
            | Self::WiderLaunch
            | Self::WiderDirectory { .. }
            | Self::WiderPromptTarget
            | Self::HumanRequired { .. } => ErrorCode::Forbidden,
            Self::NoPublicUrl { .. } => ErrorCode::NoPublicUrl,
            Self::TooManyDevices { .. } => ErrorCode::TooLarge,
            Self::NotADevice => ErrorCode::BadRequest,
        }
    }
}
