//! `attach`, which shows a session through the server.

mod input_parser;
mod message;
pub mod pane;
mod viewer;

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use ureq::http::Method;

use self::message::ViewerMessage;
use self::viewer::{ExitReason, SessionConnection};
use super::client::{Client, build_session_path};
use super::print;
use crate::keeper::protocol::{Frame, FromKeeper};
use crate::model::{BinaryFrame, Channel, ClientMessage, FrameKind, ServerMessage, Session};
use crate::paths::{SESSION_VARIABLE, StatePaths};

/// Ctrl-], which neither agent uses.
const DETACH_KEY: u8 = 0x1d;
/// The stream channel of the only terminal that this connection watches.
const CHANNEL: Channel = 1;

pub async fn attach(paths: StatePaths, id: String) -> Result<()> {
    let client = Client::connect(&paths)?;
    let session: Session = client.get(&build_session_path(&id, ""))?;
    ensure!(
        std::env::var(SESSION_VARIABLE).ok().as_ref() != Some(&session.id.0),
        "a session cannot be attached inside itself"
    );
    // Empty input checks that the caller may send input and that the session is running.
    client.send::<()>(Method::POST, &build_session_path(&id, "/input"), Vec::new())?;

    let mut request = client.stream_url().into_client_request()?;
    if let Some((name, value)) = &client.caller_header {
        request.headers_mut().insert(*name, value.parse()?);
    }
    let (socket, _) = tokio_tungstenite::connect_async_with_config(request, None, true).await?;
    let mut connection = ServerConnection { socket, session };
    connection.send_json(ClientMessage::Hello { token: client.token, browser: None }).await?;
    connection
        .send_json(ClientMessage::Watch { channel: CHANNEL, session: connection.session.id.clone() })
        .await?;
    connection.send(ViewerMessage::Focus(true)).await?;
    let exit_reason = viewer::run_viewer(&mut connection, Some(DETACH_KEY)).await?;
    connection.socket.close(None).await.ok();
    let as_json = false;
    print::print_result(as_json, &connection.session, |session| match exit_reason {
        ExitReason::Detached => format!("detached from {}", session.name),
        ExitReason::SessionEnded => print::format_state_line(session),
    })
}

struct ServerConnection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    session: Session,
}

impl ServerConnection {
    async fn send_json(&mut self, message: ClientMessage) -> Result<()> {
        Ok(self.socket.send(Message::text(serde_json::to_string(&message)?)).await?)
    }
}

impl SessionConnection for ServerConnection {
    async fn receive(&mut self) -> Result<Option<Frame<FromKeeper>>> {
        while self.session.status.live {
            let message = self
                .socket
                .next()
                .await
                .and_then(Result::ok)
                .context("the connection to the server closed; the session is still running")?;
            let sessions = match message {
                Message::Binary(bytes) => {
                    return BinaryFrame::decode(bytes)
                        .and_then(to_keeper_frame)
                        .context("received a malformed frame")
                        .map(Some);
                }
                Message::Text(json) => match serde_json::from_str(&json)? {
                    ServerMessage::Undelivered { bytes, .. } => {
                        return Ok(Some(FromKeeper::Undelivered { bytes }.into()));
                    }
                    ServerMessage::Sessions { sessions, .. } => sessions,
                    ServerMessage::Session { session } => vec![*session],
                    _ => continue,
                },
                _ => continue,
            };
            if let Some(session) = sessions.into_iter().find(|session| session.id == self.session.id) {
                self.session = session;
            }
        }
        Ok(None)
    }

    async fn send(&mut self, message: ViewerMessage) -> Result<()> {
        let channel = CHANNEL;
        match message {
            ViewerMessage::Keys(keys) => {
                Ok(self.socket.send(Message::binary(BinaryFrame::encode_keys(channel, &keys))).await?)
            }
            ViewerMessage::Pointer(report) => {
                Ok(self.socket.send(Message::binary(BinaryFrame::encode_pointer(channel, &report))).await?)
            }
            ViewerMessage::Size(size) => self.send_json(ClientMessage::Size { channel, size }).await,
            ViewerMessage::Focus(focused) => self.send_json(ClientMessage::Focus { channel, focused }).await,
            ViewerMessage::Ack => self.send_json(ClientMessage::Ack { channel, frames: 1 }).await,
        }
    }
}

fn to_keeper_frame(mut frame: BinaryFrame) -> Option<Frame<FromKeeper>> {
    let message = match frame.kind {
        FrameKind::Resize => FromKeeper::Resize { size: frame.take_size()? },
        FrameKind::Snapshot => {
            FromKeeper::Snapshot { size: frame.take_size()?, history: frame.take_history_flag()? }
        }
        _ => FromKeeper::Output,
    };
    Some(Frame { message, bytes: frame.payload })
}
