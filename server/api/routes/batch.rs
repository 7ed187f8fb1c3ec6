//! The route that starts one task with several agents.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;

use super::response::{JsonResponse, run_to_completion};
use crate::api::caller::Caller;
use crate::api::extract::Body;
use crate::model::{NewSessionBatch, SessionBatch};
use crate::process::Operation;
use crate::session::Launcher;

/// Starts the sessions in order, and stops at the first failure. Fails only if no session has started.
pub async fn create_batch(
    State(launcher): State<Arc<Launcher>>,
    caller: Caller,
    operation: Operation,
    Body(batch): Body<NewSessionBatch>,
) -> JsonResponse<SessionBatch> {
    let create_sessions = async move {
        let mut sessions = Vec::new();
        for request in batch.iter_requests() {
            match launcher.create_session(request, caller.0.clone(), operation.clone()).await {
                Ok(session) => sessions.push(session),
                Err(error) if sessions.is_empty() => return Err(error),
                Err(error) => return Ok(SessionBatch { sessions, error: Some(error) }),
            }
        }
        Ok(SessionBatch { sessions, error: None })
    };
    run_to_completion(create_sessions).await.map(Json)
}
