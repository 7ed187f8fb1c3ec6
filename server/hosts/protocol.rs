//! The protocol between hub and bridge: one handshake line from the bridge, then HTTP/2 with the hub
//! as the client. A `CONNECT` carries an already authenticated WebSocket to `/api/stream`. Every other
//! request is an API request.

use std::time::Duration;

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::limits::MAX_HOST_MESSAGE_BYTES;
use crate::model::READ_BUFFER_BYTES;

/// Followed by the version. Must never change, so that a version mismatch can be reported.
pub const HANDSHAKE_PREFIX: &str = "agentgrid bridge is ready, version ";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The targets of a `CONNECT`. A tunnel to `TERMINAL_TARGET` omits session state messages.
pub const STATES_TARGET: &str = "states";
pub const TERMINAL_TARGET: &str = "terminal";

/// Marks a request from a hub, which a server never forwards to its own hosts.
pub const FROM_HUB_HEADER: &str = "agentgrid-from-hub";

/// Limits the bytes that one upload or terminal can queue in the pipe ahead of a keystroke.
pub const STREAM_WINDOW_BYTES: u32 = 128 * 1024;
/// Large enough that stalled streams never block the others.
pub const CONNECTION_WINDOW_BYTES: u32 = 1 << 30;
/// Each side pings after this idle time, and disconnects if no reply arrives within `PING_TIMEOUT`.
pub const PING_INTERVAL: Duration = Duration::from_secs(3);
pub const PING_TIMEOUT: Duration = Duration::from_secs(7);

pub type Tunnel = WebSocketStream<TokioIo<Upgraded>>;

/// Releases that differ only in their patch version have the same API.
pub fn is_compatible(version: &str) -> bool {
    version.split('.').take(2).eq(VERSION.split('.').take(2))
}

pub fn build_socket_config() -> WebSocketConfig {
    let max_message_bytes = Some(MAX_HOST_MESSAGE_BYTES);
    WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(max_message_bytes)
        .max_frame_size(max_message_bytes)
}

pub async fn open_tunnel(upgraded: Upgraded, role: Role) -> Tunnel {
    WebSocketStream::from_raw_socket(TokioIo::new(upgraded), role, Some(build_socket_config())).await
}
