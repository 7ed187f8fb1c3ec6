//! The steps that move a session's worktree back from its archive. The session's worktree lock must be held.

use crate::config::ConfigHandle;
use crate::git::{self, CachePolicy, Git, Worktree};
use crate::model::ApiError;
use crate::process::Operation;
use crate::session::handle::SessionHandle;
use crate::session::locks::OperationKind;
use crate::threads::run_blocking;

/// Returns the policy that selects the ignored files which an archive omits. Fails if the config is invalid.
pub async fn load_cache_policy(config: &ConfigHandle) -> Result<CachePolicy, ApiError> {
    Ok(CachePolicy::from_setting(config.load().await?.caches.clone()))
}

/// Rolls back a removal, or finishes a restore, that the previous server left incomplete. Takes the worktree lock.
pub async fn roll_back_interrupted_removal(git: &Git, handle: &SessionHandle) {
    if handle.get_snapshot().record.removal.is_none() {
        return;
    }
    let _worktree_guard = handle.lock_worktree(OperationKind::Restore, &Operation::default()).await;
    if let Err(error) = roll_back_removal(git, handle).await {
        tracing::error!("cannot roll back the removal of {}: {error}", handle.id);
    }
}

/// Undoes the completed steps of the removal in the session's record, if it has one.
pub async fn roll_back_removal(git: &Git, handle: &SessionHandle) -> Result<(), ApiError> {
    handle.ensure_not_removed()?;
    if handle.get_snapshot().record.removal.is_none() {
        return Ok(());
    }
    let worktree = unarchive_worktree(git, handle).await?;
    discard_archive(git, handle, worktree).await
}

/// Moves the worktree back to its path, and returns it with the branch that it is now on.
pub async fn unarchive_worktree(git: &Git, handle: &SessionHandle) -> Result<Option<Worktree>, ApiError> {
    let record = handle.get_record();
    let git = git.clone();
    run_blocking(move || match record.get_archived_worktree() {
        Some((archive, worktree)) => git::restore_worktree(&git, archive, worktree).map(Some),
        None => Ok(record.worktree),
    })
    .await
}

/// Deletes the remainder of the archive, and replaces the removal in the record by `restored_worktree`.
pub async fn discard_archive(
    git: &Git,
    handle: &SessionHandle,
    restored_worktree: Option<Worktree>,
) -> Result<(), ApiError> {
    let record = handle.get_record();
    let git = git.clone();
    run_blocking(move || match record.get_archived_worktree() {
        Some((archive, worktree)) => archive.discard(&git, worktree),
        None => Ok(()),
    })
    .await?;
    handle
        .update_record(|record| {
            record.removal = None;
            record.worktree = restored_worktree;
        })
        .await
}
