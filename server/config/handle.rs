//! The server's access to `config.toml`. File reads and parsing run on a blocking thread.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::{Config, describe_error, read_content};
use crate::model::ApiError;
use crate::threads::run_blocking;

/// Many editors truncate or rename a file before they write it. A file that became empty is read again
/// after this delay.
const SAVE_DELAY: Duration = Duration::from_millis(250);
/// Bounds the wait for a file system that does not respond.
const READ_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct ConfigHandle {
    pub path: PathBuf,
    last_valid: Arc<Mutex<Arc<Config>>>,
    /// The content of the previous read and its parse result. Locked during a read, so that reads are
    /// ordered and a stalled file system occupies one thread.
    previous_read: Arc<tokio::sync::Mutex<ParsedContent>>,
}

struct ParsedContent {
    content: Vec<u8>,
    config: Result<Arc<Config>, ApiError>,
    /// False before the first read, whose error ends the server and is printed then.
    has_been_read: bool,
}

impl ConfigHandle {
    /// Holds the defaults until the first [`Self::load`].
    pub fn new(path: PathBuf) -> Self {
        let defaults = Arc::new(Config::default());
        let previous_read =
            ParsedContent { content: Vec::new(), config: Ok(defaults.clone()), has_been_read: false };
        Self { path, last_valid: Arc::new(defaults.into()), previous_read: Arc::new(previous_read.into()) }
    }

    /// The config as the file holds it now: every write that ended before this call is included.
    pub async fn load(&self) -> Result<Arc<Config>, ApiError> {
        let reload = async {
            let mut previous_read = self.previous_read.clone().lock_owned().await;
            let handle = self.clone();
            run_blocking(move || Ok(handle.reload(&mut previous_read))).await?
        };
        tokio::time::timeout(READ_TIMEOUT, reload).await.unwrap_or_else(|_| {
            Err(describe_error(&self.path, anyhow!("reading it timed out after {READ_TIMEOUT:?}")))
        })
    }

    /// For callers that must continue while the file is invalid.
    pub async fn load_or_last_valid(&self) -> Arc<Config> {
        self.load().await.unwrap_or_else(|_| self.get_last_valid())
    }

    /// The result of the latest successful [`Self::load`], without I/O.
    pub fn get_last_valid(&self) -> Arc<Config> {
        self.last_valid.lock().unwrap().clone()
    }

    /// The paths at which an edit raises a file event: the file, and its target if it is a symlink.
    pub async fn get_watch_paths(&self) -> Vec<PathBuf> {
        let target = tokio::fs::canonicalize(&self.path).await.ok();
        [self.path.clone()].into_iter().chain(target).collect()
    }

    fn reload(&self, previous_read: &mut ParsedContent) -> Result<Arc<Config>, ApiError> {
        let had_content = !previous_read.content.is_empty();
        let content = read_after_save(&self.path, had_content, || std::thread::sleep(SAVE_DELAY))
            .map_err(|error| describe_error(&self.path, error))?;
        if content != previous_read.content {
            let config = Config::parse(&content).map_err(|error| describe_error(&self.path, error));
            if let Err(error) = &config
                && previous_read.has_been_read
            {
                tracing::warn!("{error}");
            }
            previous_read.content = content;
            previous_read.config = config.map(Arc::new);
        }
        previous_read.has_been_read = true;
        let config = previous_read.config.clone()?;
        *self.last_valid.lock().unwrap() = config.clone();
        Ok(config)
    }
}

fn read_after_save(path: &Path, had_content: bool, wait_for_save: impl FnOnce()) -> Result<Vec<u8>> {
    let content = read_content(path)?;
    if content.is_empty() && had_content {
        wait_for_save();
        return read_content(path);
    }
    Ok(content)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_that_is_being_saved_is_read_again() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("config.toml");
        let finish_save = || fs::write(&path, "caches = []").unwrap();
        assert_eq!(read_after_save(&path, false, finish_save).unwrap(), b"");
        assert_eq!(read_after_save(&path, true, finish_save).unwrap(), b"caches = []");
    }

    #[tokio::test]
    async fn an_edit_through_a_symlink_in_a_new_directory_applies_at_the_next_load() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("missing/config.toml");
        let target = directory.path().join("target.toml");
        let handle = ConfigHandle::new(path.clone());
        assert_eq!(handle.load().await.unwrap().git_timeout_seconds.get(), 900);

        fs::create_dir(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&target, &path).unwrap();
        for seconds in 1..10 {
            fs::write(&target, format!("git_timeout_seconds = {seconds}")).unwrap();
            assert_eq!(handle.load().await.unwrap().git_timeout_seconds.get(), seconds);
        }
    }

    #[tokio::test]
    async fn an_invalid_file_is_an_error_and_keeps_the_last_valid_config() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("config.toml");
        let handle = ConfigHandle::new(path.clone());
        fs::write(&path, "history_lines = 7").unwrap();
        handle.load().await.unwrap();

        fs::write(&path, "history_lines = ").unwrap();
        assert!(handle.load().await.unwrap_err().message.contains("line 1"));
        assert_eq!(handle.load_or_last_valid().await.history_lines, 7);
    }
}
