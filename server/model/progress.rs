//! The progress of a slow operation.

use serde::{Deserialize, Serialize};

use super::{Millis, remote};

/// The external command or the lock that an operation is waiting for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Progress {
    /// Such as `git push`.
    pub description: String,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub started: Millis,
    /// The end of what the command and its hooks have printed.
    pub output: String,
}

impl Progress {
    pub fn new(description: &str, started: Millis) -> Self {
        Self { description: description.to_owned(), started, output: String::new() }
    }
}
