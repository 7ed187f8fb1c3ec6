//! `grid.json`: the order of the tiles, including those of hosts, and the recently used directories.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::SessionId;
use crate::paths::StatePaths;
use crate::store::{self, NewerFormat};

const MAX_RECENT_DIRECTORIES: usize = 10;

/// Every server writes this file at startup, so its format version is that of the whole state directory.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Layout {
    /// Sessions that are not listed come last, oldest first.
    order: Vec<SessionId>,
    /// The directories from which sessions were started, latest first.
    #[serde(rename = "recent_folders")]
    recent_directories: Vec<PathBuf>,
}

pub struct LayoutStore {
    path: PathBuf,
    layout: Mutex<Layout>,
    /// Held from copying `layout` until the copy is written, so that an older copy never replaces a newer one.
    save_lock: Mutex<()>,
}

impl LayoutStore {
    /// Fails if a newer version has used the state directory. Blocks on file I/O.
    pub fn open(path: PathBuf) -> Result<Self> {
        let layout = Mutex::new(store::load_or_quarantine(&path)?);
        let layout_store = Self { path, layout, save_lock: Mutex::default() };
        // The server must start on a full disk, since purging removed sessions is how the user frees space.
        if let Err(error) = layout_store.save() {
            tracing::warn!("{error:#}");
        }
        Ok(layout_store)
    }

    pub fn get_order(&self) -> Vec<SessionId> {
        self.layout.lock().unwrap().order.clone()
    }

    /// Changes the order in memory only. [`Self::save`] writes it.
    pub fn set_order(&self, order: Vec<SessionId>) {
        self.layout.lock().unwrap().order = order;
    }

    pub fn get_recent_directories(&self) -> Vec<PathBuf> {
        self.layout.lock().unwrap().recent_directories.clone()
    }

    /// Moves `directory` to the front of the recent directories, and saves the layout. Blocks on file I/O.
    pub fn add_recent_directory(&self, directory: PathBuf) -> Result<()> {
        {
            let recent_directories = &mut self.layout.lock().unwrap().recent_directories;
            if recent_directories.first() == Some(&directory) {
                return Ok(());
            }
            recent_directories.retain(|recent_directory| *recent_directory != directory);
            recent_directories.insert(0, directory);
            recent_directories.truncate(MAX_RECENT_DIRECTORIES);
        }
        self.save()
    }

    /// Blocks on file I/O.
    pub fn save(&self) -> Result<()> {
        let _save_guard = self.save_lock.lock().unwrap();
        let layout = self.layout.lock().unwrap().clone();
        store::save(&self.path, &layout)
    }
}

/// Returns the index of `id` in `order`, or the length of `order` if it is not listed.
pub fn get_order_index(order: &[SessionId], id: &SessionId) -> usize {
    order.iter().position(|listed_id| listed_id == id).unwrap_or(order.len())
}

/// Fails if a newer version has used the state directory. It writes nothing.
pub fn check_state_format(paths: &StatePaths) -> Result<()> {
    match store::load::<Layout>(&paths.layout()) {
        Err(error) if error.is::<NewerFormat>() => Err(error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recent_directories_are_stored_latest_first_without_duplicates_up_to_the_limit() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("grid.json");
        let layout_store = LayoutStore::open(path.clone()).unwrap();
        for number in (0..12).chain([5]) {
            layout_store.add_recent_directory(number.to_string().into()).unwrap();
        }
        let expected = [5, 11, 10, 9, 8, 7, 6, 4, 3, 2].map(|number| PathBuf::from(number.to_string()));
        assert_eq!(LayoutStore::open(path).unwrap().get_recent_directories(), expected);
    }
}
