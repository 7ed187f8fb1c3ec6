//! The session from whose tile a request was made.

use anyhow::Context;
use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;

use crate::model::{ApiError, RequestError};
use crate::session::{CallerPermissions, SessionRegistry};

/// The CLI sends the id of the session in whose tile it runs.
pub const CALLER_HEADER: &str = "agentgrid-caller";
/// Appended to the id in `CALLER_HEADER` if an agent runs the CLI, because the server cannot detect an agent
/// that has no terminal interface.
pub const AGENT_CALLER_SUFFIX: &str = "; agent";
/// The permissions of a session that belongs to another server: a hub, or one with another state directory.
pub const PERMISSIONS_HEADER: &str = "agentgrid-rights";

/// The permissions of the calling session, or `None` for a request from outside any tile.
#[derive(Clone)]
pub struct Caller(pub Option<CallerPermissions>);

impl Caller {
    pub async fn identify(registry: &SessionRegistry, headers: &HeaderMap) -> Result<Self, ApiError> {
        if let Some(json) = headers.get(PERMISSIONS_HEADER) {
            let permissions = serde_json::from_slice(json.as_bytes()).map_err(|error| {
                ApiError::from(RequestError::InvalidRequest {
                    cause: format!("the {PERMISSIONS_HEADER} header is invalid: {error}"),
                })
            })?;
            return Ok(Self(Some(permissions)));
        }
        let Some(header) = headers.get(CALLER_HEADER) else { return Ok(Self(None)) };
        let header = header.to_str().unwrap_or_default();
        let id = header.trim_suffix(AGENT_CALLER_SUFFIX);
        let permissions = match registry.list_handles().into_iter().find(|handle| id == handle.id.0) {
            Some(handle) => {
                CallerPermissions::from_session(&handle, header.ends_with(AGENT_CALLER_SUFFIX)).await
            }
            None => CallerPermissions::for_unknown_session(),
        };
        Ok(Self(Some(permissions)))
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(parts.extensions.get().cloned().context("the route has no permission check")?)
    }
}
