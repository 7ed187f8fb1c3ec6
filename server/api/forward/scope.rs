//! Which machines serve a route.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::request::ForwardQuery;
use crate::hosts::ResponseFormat;

/// The columns of the route table that forwarding reads.
#[derive(Clone)]
pub struct ForwardPolicy {
    /// The route's path, with placeholders such as `{id}`.
    pub path_template: &'static str,
    pub scope: Scope,
    pub response_format: ResponseFormat,
}

/// Merges a host's response (second argument) into the result so far (first argument).
pub type MergeFunction<T> = fn(T, T, &ForwardQuery) -> T;
/// A [`MergeFunction`] with its type erased.
pub type JsonMerger = Arc<dyn Fn(Value, Value, &ForwardQuery) -> serde_json::Result<Value> + Send + Sync>;

/// `?host=NAME` selects that host in every scope other than `Local`, `Session` and `Mirrored`.
#[derive(Clone)]
pub enum Scope {
    /// This server only.
    Local,
    /// This server, by default.
    Machine,
    /// The machine of the session that `{id}` names.
    Session,
    /// As `Session`, but served from the hub's mirror, also while the host is disconnected.
    Mirrored,
    /// The machine of the removed session that `{id}` names.
    Removed,
    /// The machine of the device that `{id}` names.
    Device,
    /// The first machine that has the resource.
    FirstFound,
    /// All machines, with their responses merged.
    Merged(JsonMerger),
}

impl Scope {
    pub fn from_merge_function<T: Serialize + DeserializeOwned + 'static>(merge: MergeFunction<T>) -> Self {
        Self::Merged(Arc::new(move |merged, response, query| {
            serde_json::to_value(merge(
                serde_json::from_value(merged)?,
                serde_json::from_value(response)?,
                query,
            ))
        }))
    }

    pub fn accepts_host_parameter(&self) -> bool {
        !matches!(self, Self::Local | Self::Session | Self::Mirrored)
    }
}
