//! The operations of running requests, by a key that the client chose with `?operation=KEY`.
//!
//! A dropped connection does not cancel a request, so a client that wants to cancel one names it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::{FromRef, FromRequestParts, Path, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Deserialize;

use super::extract::Query;
use crate::model::{ApiError, Progress, RequestError};
use crate::process::{Operation, WeakOperation};

#[derive(Default)]
pub struct OperationRegistry(Mutex<HashMap<String, WeakOperation>>);

impl OperationRegistry {
    fn insert(&self, key: String, operation: &Operation) {
        let mut operations = self.0.lock().unwrap();
        operations.retain(|_, operation| operation.upgrade().is_some());
        operations.insert(key, operation.downgrade());
    }

    fn find(&self, key: &str) -> Result<Operation, ApiError> {
        let operation = self.0.lock().unwrap().get(key).and_then(WeakOperation::upgrade);
        operation.ok_or_else(|| ApiError::from(RequestError::UnknownOperation { key: key.to_owned() }))
    }
}

#[derive(Deserialize)]
struct OperationQuery {
    operation: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Operation
where
    Arc<OperationRegistry>: FromRef<S>,
{
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Query(query) = Query::<OperationQuery>::from_request_parts(parts, state).await?;
        let operation = Self::default();
        if let Some(key) = query.operation {
            Arc::<OperationRegistry>::from_ref(state).insert(key, &operation);
        }
        Ok(operation)
    }
}

pub async fn get_progress(
    State(registry): State<Arc<OperationRegistry>>,
    Path(key): Path<String>,
) -> Result<Json<Option<Progress>>, ApiError> {
    Ok(Json(registry.find(&key)?.get_progress()))
}

pub async fn cancel_operation(
    State(registry): State<Arc<OperationRegistry>>,
    Path(key): Path<String>,
) -> Result<StatusCode, ApiError> {
    registry.find(&key)?.cancel();
    Ok(StatusCode::NO_CONTENT)
}
