//! Middleware that forwards a request to the host that it applies to, so that handlers are local only.

mod fan_out;
pub mod merge;
mod request;
mod scope;
mod target;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

pub use self::fan_out::UNREACHABLE_HOSTS_HEADER;
use self::request::{ForwardQuery, build_host_request};
pub use self::scope::{ForwardPolicy, MergeFunction, Scope};
use self::target::find_remote_target;
use super::caller::Caller;
use super::extract::Query;
use super::state::AppState;
use crate::hosts::protocol::FROM_HUB_HEADER;
use crate::hosts::{HostConnection, HostResponse, ResponseFormat};
use crate::model::{ApiError, JobStatus};

pub async fn forward_to_hosts(
    State((state, policy)): State<(AppState, ForwardPolicy)>,
    Query(query): Query<ForwardQuery>,
    caller: Caller,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if request.headers().contains_key(FROM_HUB_HEADER) {
        return Ok(next.run(request).await);
    }
    let format = policy.response_format;
    let path = request.uri().path().to_owned();
    let method = request.method().clone();
    if let Some(target) = find_remote_target(&state, &policy, &method, &path, &query).await? {
        // Wait for the job in the mirror, so that the wait survives a reconnection.
        if query.wait
            && let Some(session_ref) = target.session_ref
        {
            session_ref.wait_for(|session| session.job != Some(JobStatus::Running)).await?;
        }
        let connection = target.host.wait_for_first_attempt().await?;
        return forward_request(&connection, request, &target.path, &caller, format).await;
    }
    if let Some(name) = &query.host
        && policy.scope.accepts_host_parameter()
    {
        let connection = state.host_registry.get_host(name).await?.connect().await?;
        return forward_request(&connection, request, &path, &caller, format).await;
    }
    let is_fan_out = query.from.is_none();
    match policy.scope {
        Scope::FirstFound if is_fan_out => {
            fan_out::find_first(&state.host_registry, format, &caller, request, next).await
        }
        Scope::Merged(merger) if is_fan_out => {
            let merge = move |merged, response| merger(merged, response, &query);
            fan_out::merge_all(&state.host_registry, format, merge, &caller, request, next).await
        }
        _ => Ok(next.run(request).await),
    }
}

async fn forward_request(
    connection: &HostConnection,
    request: Request,
    path: &str,
    caller: &Caller,
    format: ResponseFormat,
) -> Result<Response, ApiError> {
    let mut host_request = build_host_request(&request, path, caller)?;
    *host_request.body_mut() = request.into_body();
    Ok(match connection.send_request(host_request, format).await? {
        HostResponse::NoContent => StatusCode::NO_CONTENT.into_response(),
        HostResponse::Json(value) => Json(value).into_response(),
        HostResponse::Bytes(body) => {
            ([(header::CONTENT_TYPE, "application/octet-stream")], body).into_response()
        }
    })
}
