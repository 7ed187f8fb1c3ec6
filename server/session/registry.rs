//! The list of local sessions, in the user's order.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::sync::broadcast;

use super::handle::SessionHandle;
use super::layout::{LayoutStore, get_order_index};
use super::record::SessionRecord;
use super::snapshot::{Change, SessionSnapshot};
use crate::context::AppContext;
use crate::model::{
    ApiError, JobStatus, MatchKind, Session, SessionId, TeardownError, resolve_by_id_or_name,
};

/// The capacity of the change channel. A subscriber that lags by more must list all sessions again.
pub const CHANGE_CHANNEL_CAPACITY: usize = 256;

pub struct SessionRegistry {
    handles: Mutex<Vec<SessionHandle>>,
    change_sender: broadcast::Sender<Change>,
    layout_store: Arc<LayoutStore>,
}

impl SessionRegistry {
    pub fn new(layout_store: Arc<LayoutStore>) -> Self {
        Self {
            handles: Mutex::default(),
            change_sender: broadcast::Sender::new(CHANGE_CHANNEL_CAPACITY),
            layout_store,
        }
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Change> {
        self.change_sender.subscribe()
    }

    /// Spawns the task that `create_task` returns for each current session, and for each that is added later.
    pub fn spawn_for_each_session<F: Future<Output = ()> + Send + 'static>(
        self: &Arc<Self>,
        create_task: impl Fn(SessionHandle) -> F + Send + 'static,
    ) {
        let registry = self.clone();
        let mut changes = self.subscribe();
        tokio::spawn(async move {
            let mut previous_ids = HashSet::new();
            loop {
                let handles = registry.list_handles();
                for handle in handles.iter().filter(|handle| !previous_ids.contains(&handle.id)) {
                    tokio::spawn(create_task(handle.clone()));
                }
                previous_ids = handles.into_iter().map(|handle| handle.id).collect();
                // Waits for a layout change, or for a lag that may have hidden one.
                while let Ok(Change::Session(_)) = changes.recv().await {}
            }
        });
    }

    pub fn list_handles(&self) -> Vec<SessionHandle> {
        self.handles.lock().unwrap().clone()
    }

    pub fn list_snapshots(&self) -> Vec<Arc<SessionSnapshot>> {
        self.handles.lock().unwrap().iter().map(SessionHandle::get_snapshot).collect()
    }

    pub fn list_sessions(&self) -> Vec<Session> {
        self.handles.lock().unwrap().iter().map(SessionHandle::get_session).collect()
    }

    /// `query` is a name or a prefix of an id.
    pub fn find_session(&self, query: &str) -> Result<SessionHandle, ApiError> {
        let match_handle = |handle: &SessionHandle| {
            (
                handle.id.0.clone(),
                MatchKind::classify(query, &handle.id.0, &handle.get_snapshot().record.name),
            )
        };
        resolve_by_id_or_name(query, "session", self.list_handles(), match_handle)
    }

    /// Returns `None` if no session with `id` is registered.
    pub(super) fn get_index(&self, id: &SessionId) -> Option<usize> {
        self.handles.lock().unwrap().iter().position(|handle| handle.id == *id)
    }

    /// Returns the id of the session whose worktree contains `directory`.
    pub fn find_worktree_owner(&self, directory: &Path) -> Option<SessionId> {
        let owner = self.list_snapshots().into_iter().find(|snapshot| {
            snapshot.record.worktree.as_ref().is_some_and(|worktree| directory.starts_with(&worktree.path))
        });
        owner.map(|snapshot| snapshot.record.id.clone())
    }

    /// Fails if another live session has its working directory in the worktree of session `owner_id`.
    pub(super) fn ensure_worktree_unshared(&self, owner_id: &SessionId) -> Result<(), ApiError> {
        for snapshot in self.list_snapshots() {
            if snapshot.record.id != *owner_id
                && snapshot.session.status.live
                && self.find_worktree_owner(&snapshot.record.cwd).as_ref() == Some(owner_id)
            {
                return Err(TeardownError::WorktreeShared { name: snapshot.record.name.clone() }.into());
            }
        }
        Ok(())
    }

    /// With a `parent_id` of `None`, counts the jobs that were started from outside any session.
    pub fn count_running_jobs(&self, parent_id: Option<&SessionId>) -> usize {
        let snapshots = self.list_snapshots();
        let jobs = snapshots.iter().filter_map(|snapshot| snapshot.record.job.as_ref());
        jobs.filter(|job| job.status == JobStatus::Running && job.parent.as_ref() == parent_id).count()
    }

    /// Starts an actor that publishes to this registry's subscribers, without registering it. Blocks on file I/O.
    pub(super) fn spawn_actor(&self, context: &AppContext, record: SessionRecord) -> SessionHandle {
        SessionHandle::spawn(context, record, self.change_sender.clone())
    }

    /// Adds a session at the end.
    pub(super) fn register(&self, handle: SessionHandle) {
        self.update_handles(|handles| handles.push(handle));
    }

    /// Adds a restored session at its position in the stored order, or else at `index` among the local sessions.
    pub(super) fn register_at_index(&self, handle: SessionHandle, index: usize) {
        let mut order = self.layout_store.get_order();
        let other_handles = self.list_handles();
        for other_handle in &other_handles {
            if !order.contains(&other_handle.id) {
                order.push(other_handle.id.clone());
            }
        }
        if !order.contains(&handle.id) {
            let order_index = match other_handles.get(index) {
                Some(successor) => get_order_index(&order, &successor.id),
                None => order.len(),
            };
            order.insert(order_index, handle.id.clone());
        }
        self.register(handle);
        self.reorder_sessions(order);
    }

    /// Shuts down the session's actor and removes it from the list. Does nothing if that has happened already.
    pub(super) async fn unregister(&self, handle: &SessionHandle) {
        if handle.shut_down_actor().await.is_ok() {
            self.update_handles(|handles| handles.retain(|other_handle| other_handle.id != handle.id));
        }
    }

    /// Sorts the sessions by `order`, which may include remote ids, and sets it in the layout store without saving.
    pub fn reorder_sessions(&self, order: Vec<SessionId>) {
        self.layout_store.set_order(order.clone());
        self.update_handles(|handles| {
            handles.sort_by_cached_key(|handle| get_order_index(&order, &handle.id))
        });
    }

    fn update_handles(&self, edit: impl FnOnce(&mut Vec<SessionHandle>)) {
        edit(&mut self.handles.lock().unwrap());
        self.change_sender.send(Change::Layout).ok();
    }
}
