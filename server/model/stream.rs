//! The WebSocket at `/api/stream`. Text frames are the JSON messages below. Binary frames carry
//! terminal bytes; see [`super::BinaryFrame`].

use serde::{Deserialize, Serialize};

use super::{Colors, HostStatus, Session, SessionId, Size};

/// A client's number for one view of one terminal. It is never used twice on a socket.
pub type Channel = u32;

/// Close code for a wrong token, the one case where reconnecting cannot help.
pub const CLOSE_UNAUTHORIZED: u16 = 4401;

/// The size of a WebSocket's read buffer. It is small because the library zeroes the whole buffer before each
/// read, which delays the echo of a keystroke.
pub const READ_BUFFER_BYTES: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    /// Comes first. Tabs that share `browser` get each alert once between them.
    Hello {
        token: String,
        browser: Option<String>,
    },
    /// Starts a view: a snapshot without history, then output.
    Watch {
        channel: Channel,
        session: SessionId,
    },
    Unwatch {
        channel: Channel,
    },
    /// The terminal has parsed this many more `Output` and `Snapshot` frames.
    Ack {
        channel: Channel,
        frames: u32,
    },
    /// Asks for one snapshot with all history.
    History {
        channel: Channel,
    },
    /// This view's preferred size. It applies while the view owns the size, or nobody does.
    Size {
        channel: Channel,
        size: Size,
    },
    /// Gaining focus takes over the size. The keeper sends the program its focus reports.
    Focus {
        channel: Channel,
        focused: bool,
    },
    Colors {
        colors: Colors,
    },
    /// `looking_at` is the focused tile of a visible, focused page; that clears its `unread`.
    Presence {
        #[serde(rename = "looking_at")]
        focused_session: Option<SessionId>,
        audible: bool,
    },
    /// `present` is true after user input, which delays push messages, and false when the page is hidden.
    #[serde(rename = "attendance")]
    UserActivity {
        present: bool,
    },
    Ping,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    /// The answer to `Hello`. A page whose `build` differs from the first that it saw is outdated.
    Welcome {
        build: String,
        history_lines: usize,
        /// Why each session that is stored but not in the grid could not be opened.
        unreadable: Vec<String>,
    },
    /// The whole grid, in order: after `Welcome`, and when a session is added, moved or removed, or
    /// a host connects or disconnects.
    Sessions {
        sessions: Vec<Session>,
        hosts: Vec<HostStatus>,
    },
    Session {
        session: Box<Session>,
    },
    /// This many bytes of input did not reach the program.
    Undelivered {
        channel: Channel,
        bytes: usize,
    },
    Alert {
        alert: Alert,
    },
    Pong,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Alert {
    pub kind: AlertKind,
    /// Whether it repeats the alert for a session that is still waiting.
    pub reminder: bool,
    pub session: Box<Session>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Waiting,
    Done,
    Failed,
}
