//! Routes the file events of checkouts to each session's queue. All sessions share one watcher.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Config, Event, EventKind, EventKindMask, RecursiveMode};
use tokio::sync::Notify;

use crate::watch::{DirectoryWatcher, Listeners};

/// With more changed paths than this, a refresh runs without checking whether git ignores them all.
const MAX_PENDING_PATHS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WatchKind {
    /// All entries of a directory in the checkout.
    Directory,
    /// A file in the git directory that determines what is committed or staged.
    Head,
    /// A file in the git directory that determines the commit of the base or the stash.
    Base,
}

/// The events since a session's last refresh.
#[derive(Default)]
pub struct PendingChanges {
    pub paths: Vec<PathBuf>,
    /// The files must be read again, even if git ignores all of `paths`.
    pub forces_refresh: bool,
    pub base_changed: bool,
    /// The set of directories to watch may have changed.
    pub directories_changed: bool,
}

impl PendingChanges {
    /// The value for a checkout whose changes are unknown.
    pub fn for_full_refresh() -> Self {
        Self { forces_refresh: true, directories_changed: true, ..Self::default() }
    }

    fn add_event(&mut self, watch_kind: WatchKind, event_kind: EventKind, path: &PathBuf) {
        match watch_kind {
            WatchKind::Base => self.base_changed = true,
            WatchKind::Directory if self.paths.contains(path) => {}
            WatchKind::Directory if self.paths.len() < MAX_PENDING_PATHS => self.paths.push(path.clone()),
            WatchKind::Directory | WatchKind::Head => self.forces_refresh = true,
        }
        let is_directory_event = match event_kind {
            EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder) => true,
            EventKind::Modify(ModifyKind::Name(_)) => path.is_dir(),
            _ => false,
        };
        self.directories_changed |= is_directory_event || path.ends_with(".gitignore");
    }
}

#[derive(Default)]
pub struct ChangeQueue {
    pub pending_changes: Mutex<PendingChanges>,
    pub changed: Notify,
}

impl ChangeQueue {
    /// Applies `edit` to the pending changes, and notifies the session's refresh task.
    pub fn push(&self, edit: impl FnOnce(&mut PendingChanges)) {
        edit(&mut self.pending_changes.lock().unwrap());
        self.changed.notify_one();
    }
}

type Listener = (WatchKind, Arc<ChangeQueue>);

pub struct CheckoutWatcher(DirectoryWatcher<Listener>);

impl CheckoutWatcher {
    pub fn new() -> Result<Self> {
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Ok(Self(DirectoryWatcher::new(config, RecursiveMode::NonRecursive, dispatch_event)?))
    }
}

/// `event` is `None` if events were lost.
fn dispatch_event(listeners: &Listeners<Listener>, event: Option<Event>) {
    let Some(event) = event else {
        for (_, queue) in listeners.values().flatten() {
            queue.push(|pending_changes| *pending_changes = PendingChanges::for_full_refresh());
        }
        return;
    };
    let find_listeners = |path: &Path| listeners.get(path).into_iter().flatten();
    for path in &event.paths {
        let parent_listeners = path.parent().into_iter().flat_map(find_listeners);
        let parent_listeners = parent_listeners.filter(|(watch_kind, _)| *watch_kind == WatchKind::Directory);
        for (watch_kind, queue) in find_listeners(path).chain(parent_listeners) {
            queue.push(|pending_changes| pending_changes.add_event(*watch_kind, event.kind, path));
        }
    }
}

/// The watches of one session, which end when it is dropped.
pub struct WatchSet {
    checkout_watcher: Arc<CheckoutWatcher>,
    queue: Arc<ChangeQueue>,
    watched_paths: HashSet<(Arc<Path>, WatchKind)>,
}

impl WatchSet {
    pub fn new(checkout_watcher: Arc<CheckoutWatcher>, queue: Arc<ChangeQueue>) -> Self {
        Self { checkout_watcher, queue, watched_paths: HashSet::new() }
    }

    /// Replaces the watched paths of `kind`, and returns whether all of `paths` could be watched. Blocks.
    pub fn replace_paths(&mut self, kind: WatchKind, paths: impl IntoIterator<Item = PathBuf>) -> bool {
        let new_paths: HashSet<Arc<Path>> = paths.into_iter().map(Arc::from).collect();
        let get_directory = |path: &Arc<Path>| match kind {
            WatchKind::Directory => path.clone(),
            WatchKind::Head | WatchKind::Base => path.parent().unwrap_or(path).into(),
        };
        let is_own_listener =
            |(listener_kind, queue): &Listener| *listener_kind == kind && Arc::ptr_eq(queue, &self.queue);
        let watcher = &self.checkout_watcher.0;
        for (path, _) in
            self.watched_paths.extract_if(|(path, old_kind)| *old_kind == kind && !new_paths.contains(path))
        {
            watcher.remove(&path, &get_directory(&path), is_own_listener);
        }
        let mut is_complete = true;
        for path in &new_paths {
            if self.watched_paths.insert((path.clone(), kind)) {
                watcher.add(path.clone(), get_directory(path), (kind, self.queue.clone()));
            }
            // This also runs for a path that was already watched, since a recreated directory has lost its watch.
            is_complete &= watcher.start(&get_directory(path)).is_ok();
        }
        is_complete
    }
}

impl Drop for WatchSet {
    fn drop(&mut self) {
        if self.watched_paths.is_empty() {
            return;
        }
        let mut watch_set =
            std::mem::replace(self, Self::new(self.checkout_watcher.clone(), self.queue.clone()));
        // Removing each watch takes a round trip to the watcher's thread, which the runtime must not wait for.
        std::thread::spawn(move || {
            for kind in [WatchKind::Directory, WatchKind::Head, WatchKind::Base] {
                watch_set.replace_paths(kind, []);
            }
        });
    }
}
