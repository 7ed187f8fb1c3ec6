//! The errors that the API reports. Each is a variant with its data; anything unexpected is an `anyhow` error.
//!
//! Clients act on `code` and `details`. The page translates by `details.kind` and never parses `message`.

mod access;
mod command;
mod host;
mod input;
mod job;
mod land;
mod launch;
mod repository;
mod request;
mod teardown;

use serde::{Deserialize, Deserializer, Serialize};

pub use self::access::AccessError;
pub use self::command::CommandError;
pub use self::host::HostError;
pub use self::input::InputError;
pub use self::job::JobError;
pub use self::land::LandError;
pub use self::launch::LaunchError;
pub use self::repository::RepositoryError;
pub use self::request::RequestError;
pub use self::teardown::TeardownError;
use crate::text::escape_controls;

/// The body of every response that is not a success.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[error("{message}")]
pub struct ApiError {
    pub code: ErrorCode,
    /// English; names the cause and what to do.
    pub message: String,
    /// Null only in an error from a host whose kind this build does not know.
    #[serde(default, deserialize_with = "deserialize_known_details")]
    #[cfg_attr(test, ts(as = "Option<ErrorDetails>"))]
    pub details: Option<Box<ErrorDetails>>,
}

impl ApiError {
    /// Sanitizes this error, which `host` sent, and wraps it in one that names the host.
    pub fn attribute_to_host(mut self, host: &str) -> Self {
        const MAX_MESSAGE_CHARACTERS: usize = 8192;
        // `Unauthorized` would make the client discard its token for the hub, which is valid.
        if self.code == ErrorCode::Unauthorized {
            self.code = ErrorCode::Forbidden;
        }
        if self.message.chars().count() > MAX_MESSAGE_CHARACTERS {
            self.message = self.message.chars().take(MAX_MESSAGE_CHARACTERS).collect();
            self.details = None;
        }
        self.message = escape_controls(&self.message);
        HostError::RefusedByHost { host_name: host.to_owned(), cause: Box::new(self) }.into()
    }
}

fn deserialize_known_details<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Box<ErrorDetails>>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(input)?).unwrap_or_default())
}

/// Defines the union of the error enums, and converts each of them, also from inside an `anyhow` error.
macro_rules! define_error_details {
    ($($variant:ident($error:ty)),* $(,)?) => {
        /// The `kind` of an error is unique across all of these.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
        #[serde(untagged)]
        pub enum ErrorDetails {
            $($variant($error)),*
        }

        $(impl From<$error> for ApiError {
            fn from(error: $error) -> Self {
                let (code, message) = (error.get_code(), error.to_string());
                Self { code, message, details: Some(Box::new(ErrorDetails::$variant(error))) }
            }
        })*

        impl From<anyhow::Error> for ApiError {
            fn from(error: anyhow::Error) -> Self {
                $(if let Some(typed) = error.downcast_ref::<$error>() {
                    return typed.clone().into();
                })*
                error.downcast().unwrap_or_else(|error| RequestError::Internal { cause: format!("{error:#}") }.into())
            }
        }
    };
}

define_error_details!(
    Access(AccessError),
    Command(CommandError),
    Host(HostError),
    Input(InputError),
    Job(JobError),
    Land(LandError),
    Launch(LaunchError),
    Repository(RepositoryError),
    Request(RequestError),
    Teardown(TeardownError),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    Unauthorized,
    Forbidden,
    BadRequest,
    NotFound,
    TooLarge,
    TooManySessions,
    BadConfig,
    /// No other device can reach this server, so none can be paired.
    NoPublicUrl,
    BadAgent,
    #[serde(rename = "bad_folder")]
    BadDirectory,
    NoCommits,
    BadBase,
    BadName,
    NameInUse,
    BadArguments,
    NoTmux,
    GitFailed,
    #[serde(rename = "would_lose_work")]
    WouldLoseChanges,
    BadBranch,
    /// The repository's set-up script is new or has changed.
    SetupUntrusted,
    HooksChanged,
    MergeConflict,
    /// The work is no longer what was reviewed.
    #[serde(rename = "work_changed")]
    RevisionMismatch,
    #[serde(rename = "cannot_land")]
    LandRejected,
    /// The step would publish or merge commits that the diff does not show.
    UnreviewedCommits,
    /// The remote branch has commits that the session lacks.
    RemoteAhead,
    #[serde(rename = "not_live")]
    NotRunning,
    CannotSleep,
    /// The request was answered already, or another has replaced it.
    StaleRequest,
    /// The dialog is not on screen, or does not accept keys.
    DialogNotReady,
    /// The keys were sent, but the agent did not react to them.
    Unconfirmed,
    /// An open dialog would receive the prompt.
    DialogOpen,
    /// The input box contains an unsent draft.
    DraftPresent,
    /// The agent's input box is not on screen yet.
    AgentNotReady,
    /// The config has no such host.
    BadHost,
    HostUnreachable,
    Timeout,
    /// The user cancelled the operation, or stopped or removed its session.
    Cancelled,
    Internal,
}
