//! The channels of remote terminals. Each has its own HTTP/2 stream, so that one terminal's output does
//! not delay another's echo. A channel survives a reconnection of its host.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::extract::ws::Message as BrowserMessage;
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;

use super::outbox::{Outbox, encode_server_message};
use crate::hosts::protocol::{self, Tunnel};
use crate::hosts::{Host, HostConnection};
use crate::model::{BinaryFrame, Channel, ClientMessage, Colors, FrameKind, ServerMessage, SessionId};

/// Reading from a host pauses while the client has this much unacknowledged output. It is much larger than a
/// keeper's flow-control window, so it limits only a host that ignores acknowledgements.
const MAX_UNACKNOWLEDGED_BYTES: usize = 2 * 1024 * 1024;
/// The memory that a queued message uses in addition to its payload.
const MESSAGE_OVERHEAD_BYTES: usize = 64;
const RECONNECT_DELAY: Duration = Duration::from_millis(200);

enum Command {
    Send(ClientMessage),
    /// An encoded binary frame, and the length of its payload.
    Input(Bytes, usize),
}

#[derive(Default)]
pub struct RemoteViews(HashMap<Channel, mpsc::UnboundedSender<Command>>);

impl RemoteViews {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn open(
        &mut self,
        host: Arc<Host>,
        id: &str,
        channel: Channel,
        colors: Option<Colors>,
        outbox: Outbox,
    ) {
        let (sender, commands) = mpsc::unbounded_channel();
        let mut settings = vec![ClientMessage::Watch { channel, session: SessionId(id.to_owned()) }];
        settings.extend(colors.map(|colors| ClientMessage::Colors { colors }));
        let relay = Relay {
            channel,
            outbox,
            commands,
            settings,
            window: FlowWindow::default(),
            unconfirmed_bytes: 0,
        };
        tokio::spawn(relay.run(host));
        self.0.insert(channel, sender);
    }

    /// Forwards `message` to the remote channels that it applies to.
    pub fn handle_message(&mut self, message: &ClientMessage) {
        let send_to = |view: &mpsc::UnboundedSender<Command>| {
            view.send(Command::Send(message.clone())).ok();
        };
        match message {
            ClientMessage::Unwatch { channel } => {
                self.0.remove(channel);
            }
            ClientMessage::Colors { .. } => self.0.values().for_each(send_to),
            ClientMessage::Ack { channel, .. }
            | ClientMessage::History { channel }
            | ClientMessage::Size { channel, .. }
            | ClientMessage::Focus { channel, .. } => {
                if let Some(view) = self.0.get(channel) {
                    send_to(view);
                }
            }
            _ => {}
        }
    }

    /// Returns false if `bytes` is not a frame for an open remote channel.
    pub fn try_send_input(&self, bytes: &Bytes) -> bool {
        let Some(frame) = BinaryFrame::decode(bytes.clone()) else { return false };
        let Some(view) = self.0.get(&frame.channel) else { return false };
        view.send(Command::Input(bytes.clone(), frame.payload.len())).is_ok()
    }
}

/// Accounts for the messages that the client has not acknowledged yet.
#[derive(Default)]
struct FlowWindow {
    frame_sizes: VecDeque<usize>,
    total_bytes: usize,
    /// The size of messages that get no acknowledgement. It is added to the size of the next frame.
    carried_bytes: usize,
    /// The number of frames that arrived through a previous connection to the host.
    stale_frame_count: usize,
}

impl FlowWindow {
    /// Records a message that the client does not acknowledge.
    fn record_message(&mut self, length: usize) {
        self.total_bytes += length + MESSAGE_OVERHEAD_BYTES;
        self.carried_bytes += length + MESSAGE_OVERHEAD_BYTES;
    }

    /// Records a frame that the client acknowledges.
    fn record_frame(&mut self, length: usize) {
        self.record_message(length);
        self.frame_sizes.push_back(std::mem::take(&mut self.carried_bytes));
    }

    fn mark_frames_stale(&mut self) {
        self.stale_frame_count = self.frame_sizes.len();
    }

    /// Releases the oldest `frame_count` frames. Returns how many of them the current connection sent.
    fn acknowledge(&mut self, frame_count: u32) -> u32 {
        let frame_count = self.frame_sizes.len().min(frame_count as usize);
        self.total_bytes -= self.frame_sizes.drain(..frame_count).sum::<usize>();
        let stale_count = self.stale_frame_count.min(frame_count);
        self.stale_frame_count -= stale_count;
        (frame_count - stale_count) as u32
    }
}

struct Relay {
    channel: Channel,
    outbox: Outbox,
    commands: mpsc::UnboundedReceiver<Command>,
    /// The latest message of each kind, which is sent again after a reconnection.
    settings: Vec<ClientMessage>,
    window: FlowWindow,
    /// The input bytes sent since the last frame from the host.
    unconfirmed_bytes: usize,
}

impl Relay {
    async fn run(mut self, host: Arc<Host>) {
        let mut connection = host.get_connection().ok();
        loop {
            if let Some(connection) = connection
                && self.relay(connection).await.is_ok()
            {
                return;
            }
            self.window.mark_frames_stale();
            self.report_undelivered();
            connection = self.reject_input_until_connected(&host).await;
            if connection.is_none() {
                return;
            }
        }
    }

    /// Input is never queued, because it could answer a different dialog after the reconnection.
    /// Returns `None` if the channel was closed or the host was removed.
    async fn reject_input_until_connected(&mut self, host: &Host) -> Option<HostConnection> {
        let mut reconnection = std::pin::pin!(async {
            tokio::time::sleep(RECONNECT_DELAY).await;
            host.wait_for_connection().await.ok()
        });
        loop {
            tokio::select! {
                biased;
                command = self.commands.recv() => {
                    self.process_command(command?);
                    self.report_undelivered();
                }
                connection = &mut reconnection => return connection,
            }
        }
    }

    /// Returns `Ok` when the client has closed the channel.
    async fn relay(&mut self, connection: HostConnection) -> Result<()> {
        let mut socket: Tunnel = connection.open_tunnel(protocol::TERMINAL_TARGET).await?;
        for setting in &self.settings {
            socket.feed(encode_client_message(setting)).await?;
        }
        loop {
            // Send the commands queued with `Watch` together, so that the first snapshot has the right size.
            while let Ok(command) = self.commands.try_recv() {
                socket.feed(self.process_command(command)).await?;
            }
            socket.flush().await?;
            tokio::select! {
                command = self.commands.recv() => match command {
                    Some(command) => socket.feed(self.process_command(command)).await?,
                    None => return Ok(socket.close(None).await?),
                },
                message = socket.next(), if self.window.total_bytes < MAX_UNACKNOWLEDGED_BYTES => {
                    self.forward_to_client(message.context("the stream has ended")??)?
                }
            }
        }
    }

    /// Updates the relay's state for `command`, and returns the message to send to the host.
    fn process_command(&mut self, command: Command) -> Message {
        match command {
            Command::Input(frame, length) => {
                self.unconfirmed_bytes += length;
                Message::Binary(frame)
            }
            Command::Send(ClientMessage::Ack { channel, frames }) => {
                encode_client_message(&ClientMessage::Ack {
                    channel,
                    frames: self.window.acknowledge(frames),
                })
            }
            Command::Send(message) => {
                self.settings
                    .retain(|setting| std::mem::discriminant(setting) != std::mem::discriminant(&message));
                self.settings.push(message.clone());
                encode_client_message(&message)
            }
        }
    }

    /// Validates `message`, so that a host cannot write to any other channel.
    fn forward_to_client(&mut self, message: Message) -> Result<()> {
        let channel = self.channel;
        match message {
            Message::Binary(bytes) => {
                let mut frame = BinaryFrame::decode(bytes.clone()).context("received a malformed frame")?;
                let is_valid = match frame.kind {
                    FrameKind::Output => true,
                    FrameKind::Snapshot | FrameKind::Resize => {
                        frame.take_size().is_some_and(|size| size.validate().is_ok())
                    }
                    _ => false,
                };
                if !is_valid || frame.channel != channel {
                    bail!("received an invalid frame on channel {channel}");
                }
                self.unconfirmed_bytes = 0;
                if frame.kind == FrameKind::Snapshot && frame.take_history_flag() == Some(true) {
                    self.settings.retain(|setting| !matches!(setting, ClientMessage::History { .. }));
                }
                if frame.kind == FrameKind::Resize {
                    self.window.record_message(bytes.len());
                } else {
                    self.window.record_frame(bytes.len());
                }
                self.outbox.send(BrowserMessage::Binary(bytes)).ok();
            }
            Message::Text(json) => {
                if let ServerMessage::Undelivered { bytes, .. } = serde_json::from_str(&json)? {
                    self.window.record_message(0);
                    self.unconfirmed_bytes = bytes;
                    self.report_undelivered();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn report_undelivered(&mut self) {
        if let bytes @ 1.. = std::mem::take(&mut self.unconfirmed_bytes) {
            self.outbox
                .send(encode_server_message(&ServerMessage::Undelivered { channel: self.channel, bytes }))
                .ok();
        }
    }
}

fn encode_client_message(message: &ClientMessage) -> Message {
    Message::text(serde_json::to_string(message).expect("messages are plain data"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn acknowledgement_releases_the_oldest_frames() {
        let mut window = FlowWindow::default();
        window.record_frame(100);
        window.record_frame(7);
        assert_eq!(window.acknowledge(1), 1);
        assert_eq!(window.total_bytes, 7 + MESSAGE_OVERHEAD_BYTES);
        assert_eq!(window.acknowledge(u32::MAX), 1);
        assert_eq!(window.total_bytes, 0);
    }

    #[test]
    fn unacknowledged_message_is_released_with_the_next_frame() {
        let mut window = FlowWindow::default();
        window.record_message(10);
        assert_eq!(window.acknowledge(1), 0);
        assert_eq!(window.total_bytes, 10 + MESSAGE_OVERHEAD_BYTES);
        window.record_frame(20);
        assert_eq!(window.acknowledge(1), 1);
        assert_eq!(window.total_bytes, 0);
    }

    #[test]
    fn stale_frames_are_not_acknowledged_to_the_new_connection() {
        let mut window = FlowWindow::default();
        window.record_frame(1);
        window.record_frame(1);
        window.mark_frames_stale();
        window.record_frame(1);
        assert_eq!(window.acknowledge(1), 0);
        assert_eq!(window.acknowledge(2), 1);
        assert_eq!(window.total_bytes, 0);
    }
}
