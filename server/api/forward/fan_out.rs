//! Routes that cover all machines: the request goes to each host too.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::future::{join, join_all};
use serde_json::Value;

use super::request::build_host_request;
use crate::api::caller::Caller;
use crate::hosts::{Host, HostRegistry, HostResponse, ResponseFormat};
use crate::model::ApiError;
use crate::text::encode_url_component;
use crate::threads::run_blocking;

/// A response header with the percent-encoded name of each host whose response is missing or invalid.
pub const UNREACHABLE_HOSTS_HEADER: &str = "agentgrid-unreached";

/// How long a connected host may take to respond. A disconnected host is skipped immediately.
const HOST_RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);

/// Returns the local response, or the first successful response of a host if the local one is 404.
pub async fn find_first(
    host_registry: &HostRegistry,
    format: ResponseFormat,
    caller: &Caller,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let host_queries = prepare_host_queries(&host_registry.list_hosts(), &request, caller, format)?;
    let local_response = next.run(request).await;
    if local_response.status() != StatusCode::NOT_FOUND {
        return Ok(local_response);
    }
    Ok(match join_all(host_queries).await.into_iter().flatten().next() {
        Some(response) => Json(response).into_response(),
        None => local_response,
    })
}

/// Returns the local response, with the response of each host added by `merge`.
pub async fn merge_all(
    host_registry: &HostRegistry,
    format: ResponseFormat,
    merge: impl Fn(Value, Value) -> serde_json::Result<Value> + Send + 'static,
    caller: &Caller,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let hosts = host_registry.list_hosts();
    let host_queries = prepare_host_queries(&hosts, &request, caller, format)?;
    let (local_response, host_responses) = join(next.run(request), join_all(host_queries)).await;
    if hosts.is_empty() || local_response.status() != StatusCode::OK {
        return Ok(local_response);
    }
    let local_body =
        axum::body::to_bytes(local_response.into_body(), usize::MAX).await.map_err(anyhow::Error::from)?;
    run_blocking(move || {
        let mut merged = serde_json::from_slice(&local_body)?;
        let mut headers = HeaderMap::new();
        for (host, response) in hosts.iter().zip(host_responses) {
            if let Some(response) = response {
                merged = merge(merged, response)?;
            } else {
                headers.append(UNREACHABLE_HOSTS_HEADER, encode_url_component(&host.name).parse()?);
            }
        }
        Ok((headers, Json(merged)).into_response())
    })
    .await
}

/// Returns one future for each of `hosts`, which sends a copy of `request` when it is awaited.
fn prepare_host_queries(
    hosts: &[Arc<Host>],
    request: &Request,
    caller: &Caller,
    format: ResponseFormat,
) -> Result<Vec<impl Future<Output = Option<Value>> + use<>>, ApiError> {
    let mut queries = Vec::new();
    for host in hosts {
        let host_request = build_host_request(request, request.uri().path(), caller)?;
        queries.push(query_host(host.clone(), host_request, format));
    }
    Ok(queries)
}

/// Returns `None` if `host` is disconnected, times out, or responds with an error or invalid JSON.
pub async fn query_host(host: Arc<Host>, request: Request, format: ResponseFormat) -> Option<Value> {
    let connection = host.get_connection().ok()?;
    match tokio::time::timeout(HOST_RESPONSE_TIMEOUT, connection.send_request(request, format)).await {
        Ok(Ok(HostResponse::Json(response))) => Some(response),
        _ => None,
    }
}
