//! Advisory locks between agentgrid's own operations on a repository. git does not see them.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Git;

/// No lock is held while a hook that may be slow runs, so a longer wait means that git itself is stuck.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Released when it is dropped or the server exits.
pub struct DirectoryLock {
    _directory: File,
}

impl DirectoryLock {
    /// Serializes reads and writes of the worktree records, since git fails on a half-written one.
    pub fn lock_worktree_list(git: &Git, common_dir: &Path) -> Result<Self> {
        Self::acquire(git, common_dir, "waiting for another session to add or remove its worktree")
    }

    /// Serializes fast-forwards, since git updates a checkout's files before it locks the branch.
    pub fn lock_branches(git: &Git, common_dir: &Path) -> Result<Self> {
        Self::acquire(git, &common_dir.join("refs"), "waiting for another session's merge to finish")
    }

    pub fn acquire(git: &Git, path: &Path, description: &str) -> Result<Self> {
        let directory = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        // Some network file systems cannot lock a directory. git's own locks still prevent damage there.
        let try_lock = || !matches!(directory.try_lock(), Err(TryLockError::WouldBlock));
        git.get_operation().poll_until(description, LOCK_TIMEOUT, try_lock)?;
        Ok(Self { _directory: directory })
    }
}
