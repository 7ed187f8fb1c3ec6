//! Sends requests to a bridge over HTTP/2 and validates the responses.

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::body::Body;
use axum::http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::protocol::Role;

use super::protocol::{self, Tunnel};
use super::transport::Pipe;
use crate::limits::{MAX_HOST_FILE_BYTES, MAX_HOST_MESSAGE_BYTES};
use crate::model::{ApiError, HostError, parse_from_host};
use crate::threads::run_blocking;

/// Each barrier is signalled once the mirror has every change that preceded it on the host.
pub type BarrierReceiver = mpsc::UnboundedReceiver<oneshot::Sender<()>>;

#[derive(Clone)]
pub struct HostConnection {
    host: String,
    request_sender: SendRequest<Body>,
    barriers: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

/// A validated response. The host's headers are discarded.
pub enum HostResponse {
    NoContent,
    Json(Value),
    /// A patch or a file of one session.
    Bytes(Body),
}

/// The successful response that a route has. It decides how a body is read, whatever its content type.
#[derive(Clone, Copy)]
pub enum ResponseFormat {
    NoContent,
    /// Holds a function that parses the body as the route's type, and serializes the result again.
    Json(fn(&[u8]) -> serde_json::Result<Value>),
    Bytes,
}

impl ResponseFormat {
    pub const fn json<T: Serialize + DeserializeOwned>() -> Self {
        Self::Json(|body| serde_json::to_value(serde_json::from_slice::<T>(body)?))
    }
}

impl HostConnection {
    /// The returned future drives the connection, and completes when the connection closes.
    pub(super) async fn open(
        host: String,
        pipe: Pipe,
    ) -> Result<(Self, BarrierReceiver, impl Future<Output = hyper::Result<()>>)> {
        let (request_sender, connection) = Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .initial_stream_window_size(protocol::STREAM_WINDOW_BYTES)
            .initial_connection_window_size(protocol::CONNECTION_WINDOW_BYTES)
            .keep_alive_interval(protocol::PING_INTERVAL)
            .keep_alive_timeout(protocol::PING_TIMEOUT)
            .keep_alive_while_idle(true)
            .handshake(TokioIo::new(pipe))
            .await?;
        let (barriers, barrier_receiver) = mpsc::unbounded_channel();
        Ok((Self { host, request_sender, barriers }, barrier_receiver, connection))
    }

    pub async fn open_tunnel(&self, target: &str) -> Result<Tunnel> {
        let response =
            self.request_sender.clone().send_request(Request::connect(target).body(Body::empty())?).await?;
        ensure!(response.status() == StatusCode::OK, "the host's server did not open the stream");
        Ok(protocol::open_tunnel(hyper::upgrade::on(response).await?, Role::Client).await)
    }

    /// The URI of `request` is relative to `/api`. Its effects are in the mirror when this returns.
    pub async fn send_request(
        &self,
        mut request: Request<Body>,
        format: ResponseFormat,
    ) -> Result<HostResponse, ApiError> {
        let host = &self.host;
        let is_read_only = request.method() == Method::GET;
        *request.uri_mut() =
            format!("http://bridge/api{}", request.uri()).parse().context("the request path is invalid")?;
        let response = self.request_sender.clone().send_request(request).await.map_err(|_| {
            ApiError::from(HostError::ConnectionDropped {
                host_name: host.clone(),
                may_have_effect: !is_read_only,
            })
        })?;
        let (head, body) = response.into_parts();
        if head.status == StatusCode::OK && matches!(format, ResponseFormat::Bytes) {
            return Ok(HostResponse::Bytes(Body::new(Limited::new(body, MAX_HOST_FILE_BYTES))));
        }
        let build_invalid_response_error = |error: anyhow::Error| {
            ApiError::from(HostError::InvalidHostResponse {
                host_name: host.clone(),
                cause: format!("{error:#}"),
            })
        };
        let content = Limited::new(body, MAX_HOST_MESSAGE_BYTES)
            .collect()
            .await
            .map_err(|error| build_invalid_response_error(anyhow!(error)))?;
        if !is_read_only {
            self.wait_for_mirror_sync().await;
        }
        let host = host.clone();
        run_blocking(move || Ok(parse_response(&host, head.status, &content.to_bytes(), format)))
            .await?
            .map_err(build_invalid_response_error)?
    }

    async fn wait_for_mirror_sync(&self) {
        let (barrier, completion) = oneshot::channel();
        self.barriers.send(barrier).ok();
        completion.await.ok();
    }
}

/// The outer error is a malformed response. The inner one is an error that the host reported.
fn parse_response(
    host: &str,
    status: StatusCode,
    content: &[u8],
    format: ResponseFormat,
) -> Result<Result<HostResponse, ApiError>> {
    if !status.is_success() {
        let error: ApiError = serde_json::from_slice(content).context(status)?;
        return Ok(Err(error.attribute_to_host(host)));
    }
    match format {
        ResponseFormat::Json(parse) => Ok(Ok(HostResponse::Json(parse_from_host(host, || parse(content))?))),
        ResponseFormat::NoContent if status == StatusCode::NO_CONTENT => Ok(Ok(HostResponse::NoContent)),
        _ => bail!("the status {status} is unexpected for this route"),
    }
}
