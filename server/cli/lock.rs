//! `server.lock`, which allows one server per state directory. A server holds the lock until it exits,
//! and writes its origin to the file once it listens.

use std::fs::{File, TryLockError};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::paths::StatePaths;

/// Acquiring is retried while another server holds the lock but does not listen yet.
const LOCK_MAX_ATTEMPTS: u32 = 500;
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// Returns the origin only if the lock is held: after a crash, another program may have the port.
pub fn get_running_origin(paths: &StatePaths) -> Option<String> {
    let lock = File::open(paths.server_lock()).ok()?;
    if !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return None;
    }
    let origin = std::io::read_to_string(lock).ok()?;
    origin.strip_suffix('\n').map(str::to_owned)
}

/// Returns `None` if another server is running.
pub async fn acquire_server_lock(paths: &StatePaths) -> Result<Option<File>> {
    let path = paths.server_lock();
    let file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(|| format!("cannot open {}", path.display()))?;
    // An origin must be read twice: the first may be stale, and about to be cleared by the lock's holder.
    let mut origin = None;
    for _ in 0..LOCK_MAX_ATTEMPTS {
        let previous_origin = std::mem::replace(&mut origin, get_running_origin(paths));
        match file.try_lock() {
            Ok(()) => {
                file.set_len(0)?;
                return Ok(Some(file));
            }
            Err(TryLockError::WouldBlock) if origin.is_some() && origin == previous_origin => {
                return Ok(None);
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY_INTERVAL).await,
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
    }
    bail!("another server holds {}, but does not listen", path.display())
}
