//! The other machines of a grid.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct HostStatus {
    pub name: String,
    /// Null while the host is connected.
    #[serde(rename = "outage")]
    pub connection_error: Option<ConnectionError>,
    /// Why each session that is stored there but not in the grid could not be opened.
    pub unreadable: Vec<String>,
}

/// Why a host is unreachable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct ConnectionError {
    pub kind: ConnectionErrorKind,
    /// Details, such as what the host's command printed. It may be empty.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum ConnectionErrorKind {
    /// The first attempt has not ended yet.
    Connecting,
    /// The connection dropped, or the host does not respond.
    #[serde(rename = "no_link")]
    Disconnected,
    #[serde(rename = "sign_in")]
    AuthenticationFailed,
    NotInstalled,
    #[serde(rename = "version")]
    VersionMismatch,
}

impl ConnectionErrorKind {
    pub fn with_detail(self, detail: impl Into<String>) -> ConnectionError {
        ConnectionError { kind: self, detail: detail.into() }
    }
}

impl std::fmt::Display for ConnectionError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self.kind {
            ConnectionErrorKind::Connecting => "it is being connected",
            ConnectionErrorKind::Disconnected => "the link is down",
            ConnectionErrorKind::AuthenticationFailed => {
                "the sign-in failed; its command has to work without asking anything"
            }
            ConnectionErrorKind::NotInstalled => {
                "agentgrid was not found there; install it, or give its full path"
            }
            ConnectionErrorKind::VersionMismatch => {
                "it runs another version of agentgrid; install the same on both machines"
            }
        })?;
        if self.detail.is_empty() {
            Ok(())
        } else {
            write!(formatter, " ({})", self.detail.replace('\n', " "))
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "About"))]
pub struct ServerInfo {
    pub version: String,
    /// The server's process id.
    pub pid: u32,
}
