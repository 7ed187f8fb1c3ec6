//! The two locks of a session. The input lock is never held while git runs, so input and `stop` never wait for git.
//! A task that needs both takes the worktree lock first.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::{MutexGuard, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;

use crate::model::ApiError;
use crate::process::Operation;

/// The description of an operation's progress while it waits for a lock.
pub const LOCK_WAIT_DESCRIPTION: &str = "waiting for the session's previous operation";

/// The kinds of operation that take the worktree lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Create,
    Land,
    Remove,
    Restore,
}

#[derive(Default)]
pub struct SessionLocks {
    input_lock: tokio::sync::Mutex<()>,
    worktree_lock: Arc<tokio::sync::Mutex<()>>,
    /// The operations that hold the worktree lock or wait for it.
    operations: Mutex<Vec<(OperationKind, Operation)>>,
}

/// Excludes other prompts, answers, launches and stops.
pub struct InputGuard<'a> {
    _mutex_guard: MutexGuard<'a, ()>,
}

/// Excludes other operations that run git on the session's worktree.
pub struct WorktreeGuard {
    operation: Operation,
    locks: Arc<SessionLocks>,
    /// `None` while the operation waits for the lock.
    mutex_guard: Option<OwnedMutexGuard<()>>,
    release_token: CancellationToken,
}

impl WorktreeGuard {
    /// Returns a future that completes when this guard is dropped.
    pub(super) fn wait_for_release(&self) -> impl Future<Output = ()> + use<> {
        self.release_token.clone().cancelled_owned()
    }
}

impl Drop for WorktreeGuard {
    fn drop(&mut self) {
        self.locks.operations.lock().unwrap().retain(|(_, operation)| *operation != self.operation);
        self.operation.set_pid_file(None);
        self.release_token.cancel();
    }
}

impl SessionLocks {
    pub async fn lock_input(&self) -> InputGuard<'_> {
        InputGuard { _mutex_guard: self.input_lock.lock().await }
    }

    /// Fails if `operation` is cancelled first. Until the guard is dropped, its commands write their pid to `pid_file`.
    pub(super) async fn lock_worktree(
        self: &Arc<Self>,
        kind: OperationKind,
        operation: &Operation,
        pid_file: PathBuf,
    ) -> Result<WorktreeGuard, ApiError> {
        self.operations.lock().unwrap().push((kind, operation.clone()));
        // The guard exists before the wait, so that an error or a dropped future unregisters the operation.
        let mut guard = WorktreeGuard {
            operation: operation.clone(),
            locks: self.clone(),
            mutex_guard: None,
            release_token: CancellationToken::new(),
        };
        let acquisition = self.worktree_lock.clone().lock_owned();
        guard.mutex_guard = Some(operation.wait_for(LOCK_WAIT_DESCRIPTION, acquisition).await?);
        operation.check_cancelled()?;
        operation.set_pid_file(Some(pid_file));
        Ok(guard)
    }

    /// Waits for the operations that hold the worktree lock or already wait for it.
    pub async fn wait_for_operations(&self) {
        let _mutex_guard = self.worktree_lock.lock().await;
    }

    pub fn has_operation(&self, kind: OperationKind) -> bool {
        self.operations.lock().unwrap().iter().any(|(other_kind, _)| *other_kind == kind)
    }

    pub fn has_any_operation(&self) -> bool {
        !self.operations.lock().unwrap().is_empty()
    }

    /// Cancels the running and waiting operations whose kind satisfies `predicate`. It does not wait for them.
    pub fn cancel_operations(&self, predicate: impl Fn(OperationKind) -> bool) {
        for (kind, operation) in self.operations.lock().unwrap().iter() {
            if predicate(*kind) {
                operation.cancel();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::model::ErrorCode;

    async fn lock_worktree(
        locks: &Arc<SessionLocks>,
        kind: OperationKind,
    ) -> Result<WorktreeGuard, ApiError> {
        locks.lock_worktree(kind, &Operation::default(), PathBuf::new()).await
    }

    #[tokio::test]
    async fn a_cancelled_wait_fails_and_unregisters_only_its_operation() {
        let locks = Arc::default();
        let _land_guard = lock_worktree(&locks, OperationKind::Land).await.unwrap();
        let mut removal = Box::pin(lock_worktree(&locks, OperationKind::Remove));
        assert!((&mut removal).now_or_never().is_none());
        assert!(locks.has_operation(OperationKind::Remove));

        locks.cancel_operations(|kind| kind == OperationKind::Remove);
        assert_eq!(removal.await.err().map(|error| error.code), Some(ErrorCode::Cancelled));
        assert!(!locks.has_operation(OperationKind::Remove));
        assert!(locks.has_operation(OperationKind::Land));
    }

    #[tokio::test]
    async fn a_dropped_wait_or_guard_unregisters_its_operation() {
        let locks = Arc::default();
        let land_guard = lock_worktree(&locks, OperationKind::Land).await.unwrap();
        let release = land_guard.wait_for_release();
        assert!(lock_worktree(&locks, OperationKind::Remove).now_or_never().is_none());

        drop(land_guard);
        assert!(!locks.has_any_operation());
        assert!(release.now_or_never().is_some());
    }
}
