//! Reference-counted directory watches on one system watcher.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher};

/// The listeners of each watched path.
pub type Listeners<L> = HashMap<Arc<Path>, Vec<L>>;

/// Watches each directory for as long as it has a listener.
pub struct DirectoryWatcher<L> {
    /// The system watcher, and the listener count of each directory. Locked separately from `listeners`, which
    /// the watcher's thread needs while a call to it blocks.
    directories: Mutex<(RecommendedWatcher, HashMap<Arc<Path>, usize>)>,
    listeners: Arc<Mutex<Listeners<L>>>,
    mode: RecursiveMode,
}

impl<L: Send + 'static> DirectoryWatcher<L> {
    /// `dispatch` gets `None` when events may have been missed.
    pub fn new(
        config: Config,
        mode: RecursiveMode,
        dispatch: fn(&Listeners<L>, Option<Event>),
    ) -> Result<Self> {
        let listeners = Arc::<Mutex<Listeners<L>>>::default();
        let shared_listeners = listeners.clone();
        let handle_event = move |event: notify::Result<Event>| {
            dispatch(&shared_listeners.lock().unwrap(), event.ok().filter(|event| !event.need_rescan()))
        };
        Ok(Self {
            directories: Mutex::new((RecommendedWatcher::new(handle_event, config)?, HashMap::new())),
            listeners,
            mode,
        })
    }

    /// Adds a listener for `path`, and returns whether it is the first to need `directory`.
    pub fn add(&self, path: Arc<Path>, directory: Arc<Path>, listener: L) -> bool {
        self.listeners.lock().unwrap().entry(path).or_default().push(listener);
        let (_, listener_counts) = &mut *self.directories.lock().unwrap();
        *listener_counts.entry(directory).and_modify(|count| *count += 1).or_insert(1) == 1
    }

    /// Starts or renews the watch on `directory`.
    pub fn start(&self, directory: &Path) -> Result<()> {
        Ok(self.directories.lock().unwrap().0.watch(directory, self.mode)?)
    }

    /// Undoes one [`Self::add`].
    pub fn remove(&self, path: &Arc<Path>, directory: &Arc<Path>, is_target: impl Fn(&L) -> bool) {
        let mut listeners = self.listeners.lock().unwrap();
        if let Some(path_listeners) = listeners.get_mut(path) {
            if let Some(index) = path_listeners.iter().position(is_target) {
                path_listeners.swap_remove(index);
            }
            if path_listeners.is_empty() {
                listeners.remove(path);
            }
        }
        drop(listeners);
        let (watcher, listener_counts) = &mut *self.directories.lock().unwrap();
        match listener_counts.remove(directory) {
            Some(count @ 2..) => {
                listener_counts.insert(directory.clone(), count - 1);
            }
            _ => {
                watcher.unwatch(directory).ok();
            }
        }
    }
}
