//! Finds the host of the session, removed session or device that a request's `{id}` names.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::Method;
use futures_util::future::join_all;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::fan_out::query_host;
use super::request::ForwardQuery;
use super::{ForwardPolicy, Scope};
use crate::api::state::AppState;
use crate::hosts::{Host, ResponseFormat, SessionRef};
use crate::model::{
    ApiError, ErrorCode, HostError, ID_PLACEHOLDER, REMOVED_SESSIONS_PATH, RemovedSession, SessionId,
    build_ambiguity_error,
};
use crate::text::encode_url_component;

pub struct RemoteTarget {
    pub host: Arc<Host>,
    /// The request path with the id that the host uses.
    pub path: String,
    /// Present if the id names a session in the host's mirror.
    pub session_ref: Option<SessionRef>,
}

/// Returns `None` if the route has no `{id}`, or if the id in `path` does not select a host.
pub async fn find_remote_target(
    state: &AppState,
    policy: &ForwardPolicy,
    method: &Method,
    path: &str,
    query: &ForwardQuery,
) -> Result<Option<RemoteTarget>, ApiError> {
    let Some(id_index) = policy.path_template.split('/').position(|segment| segment == ID_PLACEHOLDER) else {
        return Ok(None);
    };
    let mut segments: Vec<_> = path.split('/').map(str::to_owned).collect();
    let mut id = percent_decode_str(&segments[id_index]).decode_utf8_lossy().into_owned();
    let mut session_ref = None;
    match policy.scope {
        Scope::Session | Scope::Mirrored => match state.host_registry.find_session(&id) {
            Ok(_) if matches!(policy.scope, Scope::Mirrored) => return Ok(None),
            Ok(session) => session_ref = Some(session),
            // `ID@HOST` may name a removed session of that host.
            Err(error) if error.code == ErrorCode::NotFound => {}
            Err(error) => return Err(error),
        },
        Scope::Removed => {
            if query.host.is_none()
                && let Some(full_id) = resolve_removed_id(state, &id, method).await?
            {
                id = full_id.0;
            }
        }
        Scope::Device => {}
        Scope::Local | Scope::Machine | Scope::FirstFound | Scope::Merged(_) => return Ok(None),
    }
    let host_and_id = match &session_ref {
        Some(session_ref) => session_ref.get_remote_target(),
        None => state.host_registry.find_host_by_suffix(&id),
    };
    let Some((host, remote_id)) = host_and_id else { return Ok(None) };
    segments[id_index] = encode_url_component(remote_id);
    Ok(Some(RemoteTarget { host, path: segments.join("/"), session_ref }))
}

/// Returns the full id of the removed session that `query` names on any machine. Returns `None` if
/// nothing matches, or if `query` already determines the machine.
async fn resolve_removed_id(
    state: &AppState,
    query: &str,
    method: &Method,
) -> Result<Option<SessionId>, ApiError> {
    let hosts = state.host_registry.list_hosts();
    if hosts.is_empty() || state.host_registry.find_host_by_suffix(query).is_some() {
        return Ok(None);
    }
    let find_id = |sessions: &[RemovedSession]| {
        RemovedSession::find(sessions, query).ok().map(|session| session.id.clone())
    };
    let mut matching_ids = Vec::from_iter(find_id(&state.removed_store.list_sessions().await?));
    if matching_ids.first().is_some_and(|id| id.0 == query) {
        return Ok(None);
    }
    let host_sessions = join_all(hosts.iter().cloned().map(fetch_removed_sessions)).await;
    let mut unreachable_host = None;
    for (host, sessions) in hosts.iter().zip(host_sessions) {
        match sessions {
            Some(sessions) => matching_ids.extend(find_id(&sessions)),
            None => unreachable_host = Some(&host.name),
        }
    }
    if matching_ids.len() > 1 {
        return Err(build_ambiguity_error(query, "session", matching_ids.iter().map(|id| id.0.as_str())));
    }
    // A purge is irreversible, and the unreachable host may have a session of the same name.
    if let Some(host) = unreachable_host
        && (method == Method::DELETE || matching_ids.is_empty())
    {
        return Err(HostError::AmbiguousWhileUnreachable {
            host_name: host.to_string(),
            query: query.to_owned(),
        }
        .into());
    }
    Ok(matching_ids.pop())
}

async fn fetch_removed_sessions(host: Arc<Host>) -> Option<Vec<RemovedSession>> {
    let request = Request::get(REMOVED_SESSIONS_PATH).body(Body::empty()).expect("the request is constant");
    let response = query_host(host, request, ResponseFormat::json::<Vec<RemovedSession>>()).await?;
    Vec::deserialize(response).ok()
}
