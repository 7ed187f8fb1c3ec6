//! Derives a route's request and response types from the signature of its handler, so that forwarding and the
//! page's types cannot differ from what the handler accepts and returns.

use axum::extract::rejection::BytesRejection;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::{Extension, Json};
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::caller::Caller;
use super::extract::{Body, OptionalBody, Query};
use crate::hosts::{ResponseFormat, SessionRef};
use crate::model::ApiError;
use crate::process::Operation;
use crate::session::SessionHandle;

/// ts-rs is a dev-dependency, so only a test build requires the TypeScript type.
#[cfg(test)]
pub use ts_rs::TS as HasTypeScriptType;
#[cfg(not(test))]
pub trait HasTypeScriptType {}
#[cfg(not(test))]
impl<T> HasTypeScriptType for T {}

/// An argument of a handler.
pub trait Extractor {
    /// Returns the TypeScript field through which the page passes this argument, if there is one.
    #[cfg(test)]
    fn format_request_field(_config: &ts_rs::Config) -> Option<String> {
        None
    }
}

impl<T: HasTypeScriptType> Extractor for Body<T> {
    #[cfg(test)]
    fn format_request_field(config: &ts_rs::Config) -> Option<String> {
        Some(format!("body: {}", T::name(config)))
    }
}

impl<T: HasTypeScriptType> Extractor for OptionalBody<T> {
    #[cfg(test)]
    fn format_request_field(config: &ts_rs::Config) -> Option<String> {
        Some(format!("body?: {}", T::name(config)))
    }
}

impl<T: HasTypeScriptType + DeserializeOwned> Extractor for Query<T> {
    #[cfg(test)]
    fn format_request_field(config: &ts_rs::Config) -> Option<String> {
        let accepts_empty_query = axum::extract::Query::<T>::try_from_uri(&Default::default()).is_ok();
        let name = if accepts_empty_query { "query?" } else { "query" };
        Some(format!("{name}: {}", T::inline(config)))
    }
}

impl Extractor for axum::body::Body {
    #[cfg(test)]
    fn format_request_field(_config: &ts_rs::Config) -> Option<String> {
        Some("body: Blob".to_owned())
    }
}

impl Extractor for Result<Bytes, BytesRejection> {
    #[cfg(test)]
    fn format_request_field(config: &ts_rs::Config) -> Option<String> {
        axum::body::Body::format_request_field(config)
    }
}

// These read the server's state, the headers, or the parameters that the route's path declares.
impl<T> Extractor for State<T> {}
impl<T> Extractor for Path<T> {}
impl<T> Extractor for Extension<T> {}
impl Extractor for Caller {}
impl Extractor for HeaderMap {}
impl Extractor for Operation {}
impl Extractor for SessionHandle {}
impl Extractor for SessionRef {}
impl Extractor for WebSocketUpgrade {}

/// The return type of a handler.
pub trait HandlerOutput {
    const FORMAT: ResponseFormat;

    #[cfg(test)]
    fn format_type(config: &ts_rs::Config) -> String;
}

impl<T: Serialize + DeserializeOwned + HasTypeScriptType> HandlerOutput for Json<T> {
    const FORMAT: ResponseFormat = ResponseFormat::json::<T>();

    #[cfg(test)]
    fn format_type(config: &ts_rs::Config) -> String {
        T::name(config)
    }
}

impl HandlerOutput for Vec<u8> {
    const FORMAT: ResponseFormat = ResponseFormat::Bytes;

    #[cfg(test)]
    fn format_type(_config: &ts_rs::Config) -> String {
        "Blob".to_owned()
    }
}

impl HandlerOutput for StatusCode {
    const FORMAT: ResponseFormat = ResponseFormat::NoContent;

    #[cfg(test)]
    fn format_type(_config: &ts_rs::Config) -> String {
        "undefined".to_owned()
    }
}

/// The response to a WebSocket upgrade.
impl HandlerOutput for Response {
    const FORMAT: ResponseFormat = ResponseFormat::NoContent;

    #[cfg(test)]
    fn format_type(_config: &ts_rs::Config) -> String {
        "never".to_owned()
    }
}

impl<T: HandlerOutput> HandlerOutput for Result<T, ApiError> {
    const FORMAT: ResponseFormat = T::FORMAT;

    #[cfg(test)]
    fn format_type(config: &ts_rs::Config) -> String {
        T::format_type(config)
    }
}

/// An async function whose arguments are the tuple `Arguments`.
pub trait Signature<Arguments> {
    type Output: HandlerOutput;

    #[cfg(test)]
    fn list_request_fields(config: &ts_rs::Config) -> Vec<Option<String>>;
}

macro_rules! implement_signature {
    ($($argument:ident),*) => {
        impl<Function, Call, $($argument: Extractor),*> Signature<($($argument,)*)> for Function
        where
            Function: Fn($($argument),*) -> Call,
            Call: Future<Output: HandlerOutput>,
        {
            type Output = Call::Output;

            #[cfg(test)]
            fn list_request_fields(_config: &ts_rs::Config) -> Vec<Option<String>> {
                vec![$($argument::format_request_field(_config)),*]
            }
        }
    };
}

implement_signature!();
implement_signature!(A);
implement_signature!(A, B);
implement_signature!(A, B, C);
implement_signature!(A, B, C, D);
implement_signature!(A, B, C, D, E);
implement_signature!(A, B, C, D, E, F);
implement_signature!(A, B, C, D, E, F, G);
