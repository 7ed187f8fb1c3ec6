//! A repository's set-up script.

use serde::{Deserialize, Serialize};

/// A repository's set-up script, as the user is shown it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Setup {
    pub script: String,
    /// The repository's files that the script names.
    pub files: Vec<SetupFile>,
    /// Changes with the script and with those files.
    pub digest: String,
    pub trusted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SetupFile {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SetupChoice {
    /// The user has seen the script with this [`Setup::digest`].
    Trust {
        digest: String,
    },
    /// Runs the script if it is trusted, even if it is not due.
    Run,
    Skip,
}

/// The optional body of a request to resume or restore a session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SetupRequest {
    /// By default the script runs only if it is due and trusted.
    #[cfg_attr(test, ts(optional))]
    pub setup: Option<SetupChoice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum SetupStatus {
    /// The script has not succeeded yet, or a removal has deleted caches since. Resuming runs it.
    Due,
    Done,
    /// The user chose not to run it, so it runs only on request.
    Skipped,
}
