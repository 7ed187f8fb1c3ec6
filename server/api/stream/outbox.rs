//! The queue of messages to one WebSocket client.

use axum::extract::ws::Message;
use tokio::sync::mpsc;

use crate::model::ServerMessage;

/// The channel has no capacity limit, but each terminal view limits its own unacknowledged output.
pub type Outbox = mpsc::UnboundedSender<Message>;

pub fn encode_server_message(message: &ServerMessage) -> Message {
    Message::text(serde_json::to_string(message).expect("messages are plain data"))
}
