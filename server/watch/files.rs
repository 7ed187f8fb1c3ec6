//! Wakes a task when a file changes.

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use notify::{Config, Event, RecursiveMode};
use tokio::sync::Notify;

use super::directories::{DirectoryWatcher, Listeners};

/// A file may be replaced or not exist yet, so its directory is watched. kqueue reports the files of a
/// directory only in recursive mode.
const RECURSIVE_MODE: RecursiveMode =
    if cfg!(target_os = "linux") { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };

/// A file name that matches every file in its directory.
pub const ANY_FILE: &str = "*";

pub struct FileWatcher {
    watcher: DirectoryWatcher<Arc<Notify>>,
    /// Held while a watch starts, so that a second listener of its directory returns only once it is active.
    start_lock: Mutex<()>,
}

/// Watches until it is dropped.
pub struct Watch {
    file_watcher: Arc<FileWatcher>,
    directory: Arc<Path>,
    file: Arc<Path>,
    listener: Arc<Notify>,
}

impl FileWatcher {
    pub fn new() -> Result<Arc<Self>> {
        let watcher = DirectoryWatcher::new(Config::default(), RECURSIVE_MODE, notify_listeners)
            .context("cannot watch files")?;
        Ok(Arc::new(Self { watcher, start_lock: Mutex::default() }))
    }

    /// Notifies `listener` of each change to `file`. Blocks on file I/O.
    pub fn watch(self: &Arc<Self>, file: &Path, listener: &Arc<Notify>) -> Result<Watch> {
        let (Some(directory), Some(name)) = (file.parent(), file.file_name()) else {
            bail!("{} is not a file path", file.display())
        };
        let directory: Arc<Path> = directory.canonicalize()?.into();
        let watch = Watch {
            file_watcher: self.clone(),
            file: directory.join(name).into(),
            directory,
            listener: listener.clone(),
        };
        let _start_guard = self.start_lock.lock().unwrap();
        if self.watcher.add(watch.file.clone(), watch.directory.clone(), listener.clone()) {
            self.watcher
                .start(&watch.directory)
                .with_context(|| format!("cannot watch {}", watch.directory.display()))?;
        }
        Ok(watch)
    }
}

fn notify_listeners(listeners: &Listeners<Arc<Notify>>, event: Option<Event>) {
    let Some(event) = event else {
        for listener in listeners.values().flatten() {
            listener.notify_one();
        }
        return;
    };
    if event.kind.is_access() {
        return;
    }
    for path in &event.paths {
        for key in [path, &path.with_file_name(ANY_FILE)] {
            for listener in listeners.get(key.as_path()).into_iter().flatten() {
                listener.notify_one();
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.file_watcher
            .watcher
            .remove(&self.file, &self.directory, |listener| Arc::ptr_eq(listener, &self.listener));
    }
}
