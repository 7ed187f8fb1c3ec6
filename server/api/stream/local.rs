//! The channel of a local terminal: a relay to its keeper, or the saved screen of an ended session.

use axum::extract::ws::Message;
use futures_util::StreamExt;
use tokio::sync::mpsc;

use super::outbox::{Outbox, encode_server_message};
use crate::keeper::client::Connection;
use crate::keeper::protocol::{FlowLimits, Frame, FromKeeper, ToKeeper};
use crate::model::{ApiError, BinaryFrame, Channel, ServerMessage};
use crate::session::SessionHandle;
use crate::terminal::SnapshotScope;

const KIB: usize = 1024;
/// xterm.js lags with more than about 500 kB pending, and faster output is unreadable anyway.
pub const FOCUSED_LIMITS: FlowLimits = FlowLimits {
    window_bytes: 256 * KIB,
    bytes_per_second: 1024 * KIB,
    batch_millis: 0,
    snapshot_millis: 50,
};
pub const UNFOCUSED_LIMITS: FlowLimits = FlowLimits {
    window_bytes: 128 * KIB,
    bytes_per_second: 256 * KIB,
    batch_millis: 16,
    snapshot_millis: 250,
};

/// Dropping it ends the relay after the queued input has been forwarded.
pub struct LocalView(mpsc::UnboundedSender<Frame<ToKeeper>>);

struct Relay {
    handle: SessionHandle,
    channel: Channel,
    outbox: Outbox,
    commands: mpsc::UnboundedReceiver<Frame<ToKeeper>>,
}

impl LocalView {
    pub fn open(handle: SessionHandle, channel: Channel, outbox: Outbox) -> Self {
        let (sender, commands) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            if let Err(error) = (Relay { handle, channel, outbox, commands }).run().await {
                tracing::debug!("a terminal relay failed: {error}");
            }
        });
        Self(sender)
    }

    pub fn send(&self, frame: Frame<ToKeeper>) -> bool {
        self.0.send(frame).is_ok()
    }
}

impl Relay {
    async fn run(mut self) -> Result<(), ApiError> {
        if let Some(keeper) = self.handle.connect_keeper().await? {
            // A write error means that the keeper has exited, so the saved screen is sent next.
            if let Err(error) = self.relay_frames(keeper).await {
                tracing::debug!("the relay to the keeper of {} ended: {error:#}", self.handle.id);
            }
            if self.commands.is_closed() {
                return Ok(());
            }
        }
        self.send_saved_screen(SnapshotScope::Screen).await?;
        while let Some(command) = self.commands.recv().await {
            match command.message {
                ToKeeper::History => self.send_saved_screen(SnapshotScope::ScreenAndHistory).await?,
                ToKeeper::Input { .. } => {
                    self.forward_to_client(FromKeeper::Undelivered { bytes: command.bytes.len() }.into())
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn relay_frames(&mut self, mut keeper: Connection) -> anyhow::Result<()> {
        // Send the commands queued with `Watch` first, so that the first snapshot has the right size.
        let mut flow_limits = UNFOCUSED_LIMITS;
        let mut result = Ok(());
        // The queue is drained even after a write error.
        while let Ok(command) = self.commands.try_recv() {
            match command.message {
                ToKeeper::Watch { flow_limits: requested_limits } => flow_limits = requested_limits,
                ToKeeper::History => {
                    result = result.and(keeper.send(ToKeeper::Watch { flow_limits }).await);
                    result = result.and(keeper.send(command).await);
                }
                _ => result = result.and(keeper.send(command).await),
            }
        }
        result.and(keeper.send(ToKeeper::Watch { flow_limits }).await)?;
        loop {
            tokio::select! {
                command = self.commands.recv() => match command {
                    Some(command) => keeper.send(command).await?,
                    None => return Ok(()),
                },
                frame = keeper.frames.next() => match frame {
                    Some(Ok(frame)) => self.forward_to_client(frame),
                    _ => return Ok(()),
                },
            }
        }
    }

    async fn send_saved_screen(&self, scope: SnapshotScope) -> Result<(), ApiError> {
        let frame = self.handle.load_saved_terminal(move |terminal| {
            let history = scope == SnapshotScope::ScreenAndHistory || terminal.history_len() == 0;
            let message = FromKeeper::Snapshot { size: terminal.size(), history };
            Frame {
                message,
                bytes: terminal.build_snapshot(SnapshotScope::from_history_flag(history)).into(),
            }
        });
        self.forward_to_client(frame.await?);
        Ok(())
    }

    fn forward_to_client(&self, Frame { message, bytes }: Frame<FromKeeper>) {
        let channel = self.channel;
        let message = match message {
            FromKeeper::Output => Message::binary(BinaryFrame::encode_output(channel, &bytes)),
            FromKeeper::Snapshot { size, history } => {
                Message::binary(BinaryFrame::encode_snapshot(channel, size, history, &bytes))
            }
            FromKeeper::Resize { size } => Message::binary(BinaryFrame::encode_resize(channel, size)),
            FromKeeper::Undelivered { bytes } => {
                encode_server_message(&ServerMessage::Undelivered { channel, bytes })
            }
            FromKeeper::Hello { .. } | FromKeeper::Written { .. } | FromKeeper::Captured { .. } => return,
        };
        self.outbox.send(message).ok();
    }
}
