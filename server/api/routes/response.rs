//! The return types of handlers, and a helper for their uninterruptible work.

use axum::Json;
use axum::http::StatusCode;
use tracing::Instrument;

use crate::model::ApiError;

pub type JsonResponse<T> = Result<Json<T>, ApiError>;
pub type EmptyResponse = Result<StatusCode, ApiError>;

/// Runs `future` in its own task. axum drops a handler when its client disconnects, which must not interrupt an
/// operation of several steps.
pub async fn run_to_completion<T: Send + 'static>(
    future: impl Future<Output = Result<T, ApiError>> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::spawn(future.in_current_span()).await.map_err(anyhow::Error::from)?
}
