//! The parts of a request that forwarding reads, and the request that a host receives.

use axum::body::Body;
use axum::extract::Request;
use axum::http::header;
use serde::Deserialize;

use crate::api::caller::{Caller, PERMISSIONS_HEADER};
use crate::model::ApiError;

#[derive(Deserialize)]
pub struct ForwardQuery {
    pub host: Option<String>,
    /// The maximum number of search hits after merging.
    pub limit: Option<usize>,
    /// A directory of this machine, so a request that has it is not sent to all machines.
    pub from: Option<String>,
    /// Whether a request for a job's report waits for the job to end.
    #[serde(default)]
    pub wait: bool,
}

/// Copies the method, query and content type of `request`, but not its body or the hub's token.
pub fn build_host_request(request: &Request, path: &str, caller: &Caller) -> Result<Request, ApiError> {
    let query = request.uri().query().map_or_default(|query| format!("?{query}"));
    let mut builder = Request::builder().method(request.method()).uri(format!("{path}{query}"));
    if let Some(content_type) = request.headers().get(header::CONTENT_TYPE) {
        builder = builder.header(header::CONTENT_TYPE, content_type);
    }
    if let Some(permissions) = &caller.0 {
        builder = builder
            .header(PERMISSIONS_HEADER, serde_json::to_string(permissions).map_err(anyhow::Error::from)?);
    }
    Ok(builder.body(Body::empty()).map_err(anyhow::Error::from)?)
}
