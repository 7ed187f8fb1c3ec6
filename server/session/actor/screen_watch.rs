//! An actor's connection to its keeper. It detects the keeper's exit and changes of the dialog on the screen.

use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::{mpsc, watch};

use crate::agent::Adapter;
use crate::events::Dialog;
use crate::keeper::client::Connection;
use crate::keeper::protocol::ToKeeper;
use crate::paths::SessionDirectory;

/// The minimum time between two captures of a screen that keeps changing.
const CAPTURE_INTERVAL: Duration = Duration::from_millis(50);
/// The delay before the next attempt to connect to an unreachable keeper.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// The adapter of the agent that currently runs in the terminal.
pub type ActiveAdapter = Option<&'static dyn Adapter>;

/// Sends the dialog of each new screen to `dialog_sender`. Returns only when the keeper has certainly exited.
pub async fn watch_keeper(
    directory: SessionDirectory,
    mut adapter_receiver: watch::Receiver<ActiveAdapter>,
    dialog_sender: mpsc::Sender<Option<Dialog>>,
) {
    loop {
        match Connection::open(&directory).await {
            Ok(None) => return,
            Ok(Some(mut keeper)) => {
                let adapter = *adapter_receiver.borrow_and_update();
                tokio::select! {
                    () = watch_screen(&mut keeper, adapter, &dialog_sender) => {}
                    Ok(()) = adapter_receiver.changed() => {}
                }
            }
            Err(error) => {
                tracing::warn!("{}: {error:#}", directory.0.display());
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
        }
    }
}

async fn watch_screen(
    keeper: &mut Connection,
    adapter: ActiveAdapter,
    dialog_sender: &mpsc::Sender<Option<Dialog>>,
) {
    let Some(adapter) = adapter else {
        dialog_sender.send(None).await.ok();
        // The keeper sends nothing unrequested, so this returns when the connection closes.
        keeper.frames.next().await;
        return;
    };
    let mut last_revision = None;
    while let Ok(capture) = keeper.capture(last_revision).await {
        last_revision = Some(capture.counters.revision);
        let dialog = adapter.parse_dialog(&capture.terminal).map(|on_screen| on_screen.dialog);
        // The agent has no parent shell in which the user could run `fg` after Ctrl-Z.
        if adapter.is_suspended(&capture.terminal) {
            keeper.send(ToKeeper::Continue).await.ok();
        }
        drop(capture);
        dialog_sender.send(dialog).await.ok();
        tokio::time::sleep(CAPTURE_INTERVAL).await;
    }
}
