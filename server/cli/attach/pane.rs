//! The viewer in a tmux pane, which connects directly to a keeper.

use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;

use super::message::ViewerMessage;
use super::viewer::{SessionConnection, run_viewer};
use crate::keeper::client::Connection;
use crate::keeper::protocol::{FlowLimits, Frame, FromKeeper, ToKeeper};
use crate::paths::SessionDirectory;

/// A pane is usually detached, so it has a low output rate and a long batch interval until it is used.
const IDLE_LIMITS: FlowLimits = FlowLimits {
    window_bytes: 64 * 1024,
    bytes_per_second: 128 * 1024,
    batch_millis: 125,
    snapshot_millis: 250,
};
const ACTIVE_LIMITS: FlowLimits = FlowLimits { batch_millis: 16, ..IDLE_LIMITS };
/// A pane starts just before its keeper, so connecting is retried.
const CONNECT_MAX_ATTEMPTS: u32 = 500;
const CONNECT_RETRY_INTERVAL: Duration = Duration::from_millis(20);

pub async fn run(directory: SessionDirectory) -> Result<()> {
    for _ in 0..CONNECT_MAX_ATTEMPTS {
        if let Some(mut keeper) = Connection::open(&directory).await? {
            keeper.send(ToKeeper::Watch { flow_limits: IDLE_LIMITS }).await?;
            let mut connection = KeeperConnection { keeper, has_sent_size: false, is_active: false };
            run_viewer(&mut connection, None).await?;
            return Ok(());
        }
        if !directory.0.exists() {
            break;
        }
        tokio::time::sleep(CONNECT_RETRY_INTERVAL).await;
    }
    Ok(())
}

struct KeeperConnection {
    keeper: Connection,
    has_sent_size: bool,
    is_active: bool,
}

impl SessionConnection for KeeperConnection {
    async fn receive(&mut self) -> Result<Option<Frame<FromKeeper>>> {
        Ok(self.keeper.frames.next().await.and_then(Result::ok))
    }

    async fn send(&mut self, message: ViewerMessage) -> Result<()> {
        let is_active = match message {
            ViewerMessage::Keys(_) | ViewerMessage::Pointer(_) => true,
            ViewerMessage::Focus(focused) => focused,
            ViewerMessage::Ack | ViewerMessage::Size(_) => self.is_active,
        };
        if self.is_active != is_active {
            self.is_active = is_active;
            let flow_limits = if is_active { ACTIVE_LIMITS } else { IDLE_LIMITS };
            self.keeper.send(ToKeeper::Watch { flow_limits }).await?;
        }
        match message {
            ViewerMessage::Keys(bytes) => {
                self.keeper.send(Frame { message: ToKeeper::Input { keys: true }, bytes }).await
            }
            ViewerMessage::Pointer(bytes) => {
                self.keeper.send(Frame { message: ToKeeper::Input { keys: false }, bytes }).await
            }
            ViewerMessage::Focus(true) => self.keeper.send(ToKeeper::Focus { focused: true }).await,
            // A pane stays connected when its user detaches, and receives only this focus report.
            ViewerMessage::Focus(false) => self.keeper.send(ToKeeper::Release).await,
            ViewerMessage::Ack => self.keeper.send(ToKeeper::Ack { frames: 1 }).await,
            ViewerMessage::Size(size) => {
                self.keeper.send(ToKeeper::Size { size }).await?;
                // The first size is that of a detached pane. A later one means that a user has attached.
                if self.has_sent_size {
                    self.keeper.send(ToKeeper::ClaimSizeIfUnowned).await?;
                }
                self.has_sent_size = true;
                Ok(())
            }
        }
    }
}
