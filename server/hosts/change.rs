//! Change notifications for local and remote sessions, merged into one subscription.

use tokio::sync::broadcast;

use crate::model::Session;
use crate::session;

#[derive(Clone)]
pub enum Change {
    /// A session or host was added, removed or reordered, or the receiver lagged.
    Layout,
    Session(Box<Session>),
}

pub struct ChangeReceiver {
    pub(super) local: broadcast::Receiver<session::Change>,
    pub(super) remote: broadcast::Receiver<Change>,
}

impl ChangeReceiver {
    pub async fn next(&mut self) -> Change {
        let change = tokio::select! {
            change = self.local.recv() => match change {
                Ok(session::Change::Session(snapshot)) => Change::Session(snapshot.session.clone().into()),
                _ => Change::Layout,
            },
            change = self.remote.recv() => change.unwrap_or(Change::Layout),
        };
        if matches!(change, Change::Layout) {
            // The subscriber now reads the full session list, which supersedes the queued changes.
            self.local = self.local.resubscribe();
            self.remote = self.remote.resubscribe();
        }
        change
    }
}
