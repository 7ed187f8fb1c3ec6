//! Extractors whose rejections are [`ApiError`]s, like every other failure.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{FromRef, FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::hosts::{HostRegistry, SessionRef};
use crate::model::{ApiError, RequestError};
use crate::session::{SessionHandle, SessionRegistry};

pub fn convert_rejection(status: StatusCode, message: String) -> ApiError {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => RequestError::RequestTooLarge { cause: message }.into(),
        _ => RequestError::InvalidRequest { cause: message }.into(),
    }
}

pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let json = axum::Json::from_request(request, state).await;
        json.map(|json| Self(json.0)).map_err(|error| convert_rejection(error.status(), error.body_text()))
    }
}

/// A JSON body that may be empty or `null`, whatever its content type.
pub struct OptionalBody<T>(pub T);

impl<T: DeserializeOwned + Default, S: Send + Sync> FromRequest<S> for OptionalBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let bytes = bytes::Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|error| convert_rejection(error.status(), error.body_text()))?;
        if bytes.trim_ascii().is_empty() {
            return Ok(Self(T::default()));
        }
        let json = axum::Json::<Option<T>>::from_bytes(&bytes);
        json.map(|json| Self(json.0.unwrap_or_default()))
            .map_err(|error| convert_rejection(error.status(), error.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|error| convert_rejection(error.status(), error.body_text()))
    }
}

async fn get_path_id(parts: &mut Parts) -> Result<String, ApiError> {
    let path = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await;
    Ok(path.map_err(|error| convert_rejection(error.status(), error.body_text()))?["id"].clone())
}

/// The session that the path's `{id}` names.
impl<S: Sync> FromRequestParts<S> for SessionHandle
where
    Arc<SessionRegistry>: FromRef<S>,
{
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        Arc::<SessionRegistry>::from_ref(state).find_session(&get_path_id(parts).await?)
    }
}

/// The local or remote session that the path's `{id}` names.
impl<S: Sync> FromRequestParts<S> for SessionRef
where
    Arc<HostRegistry>: FromRef<S>,
{
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        Arc::<HostRegistry>::from_ref(state).find_session(&get_path_id(parts).await?)
    }
}
