//! Creates a new session's directory and worktree, and deletes them if the creation fails or is cancelled.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::context::AppContext;
use crate::git::{self, WorktreeSource};
use crate::model::{ApiError, ErrorCode, LaunchError, Omission};
use crate::paths::StatePaths;
use crate::process::Operation;
use crate::session::handle::SessionHandle;
use crate::session::processes::ProcessTree;
use crate::session::record::SessionRecord;
use crate::session::registry::SessionRegistry;
use crate::threads::run_blocking;
use crate::{fs_util, store};

/// The delay before each retry of a cleanup. Whatever made the creation fail, such as a shortage of file
/// descriptors, can also make the cleanup fail for a while.
const CLEANUP_RETRY_DELAYS_MS: [u64; 5] = [50, 100, 200, 400, 800];

/// Creates the session's directory with its record and the marker of an unfinished creation. This precedes the
/// worktree's creation, so that a crash never leaves a worktree without an owner. Blocks on file I/O.
pub fn store_new_record(paths: &StatePaths, record: &SessionRecord) -> Result<()> {
    let directory = paths.session(&record.id);
    store::create_private_directory(&directory.0)?;
    let result = std::fs::write(directory.creation_marker(), "")
        .with_context(|| format!("cannot write to {}", directory.0.display()))
        .and_then(|()| store::save(&directory.record(), record));
    if result.is_err()
        && let Err(error) = retry_cleanup(|| fs_util::delete(&directory.0))
    {
        tracing::debug!("cannot delete the directory of a session that was not stored: {error:#}");
    }
    result
}

/// Tracks what has been created for a registered session, whose worktree lock must be held.
pub struct SessionCreation<'a> {
    context: &'a AppContext,
    registry: &'a SessionRegistry,
    handle: &'a SessionHandle,
    may_have_created_branch: bool,
    may_have_created_worktree: bool,
}

impl<'a> SessionCreation<'a> {
    pub fn new(context: &'a AppContext, registry: &'a SessionRegistry, handle: &'a SessionHandle) -> Self {
        Self { context, registry, handle, may_have_created_branch: false, may_have_created_worktree: false }
    }

    /// Creates the worktree and the working directory, and then deletes the marker of an unfinished creation.
    pub async fn create_files(
        &mut self,
        source: Option<WorktreeSource>,
        operation: &Operation,
    ) -> Result<(), ApiError> {
        let SessionRecord { worktree, cwd, .. } = self.handle.get_record();
        if let Some(worktree) = worktree {
            let git = self.context.git.with_operation(operation);
            let planned_worktree = worktree.clone();
            self.may_have_created_branch = !run_blocking(move || git::has_branch(&planned_worktree)).await?;
            self.may_have_created_worktree = true;
            let skipped_files = run_blocking(move || {
                if worktree.is_managed_branch {
                    git::delete_stale_branch_settings(&git, &worktree)?;
                }
                git::create_worktree(&git, &worktree, source.as_ref())
            })
            .await?;
            if !skipped_files.is_empty() {
                let omission = Omission::from_skipped_files(skipped_files);
                self.handle.update_record(|record| record.omissions.push(omission)).await?;
            }
        }
        operation.check_cancelled()?;
        // The requested subdirectory may not exist in the base commit.
        std::fs::create_dir_all(&cwd).with_context(|| format!("cannot create {}", cwd.display()))?;
        let marker = self.handle.directory.creation_marker();
        std::fs::remove_file(&marker).with_context(|| format!("cannot delete {}", marker.display()))?;
        Ok(())
    }

    /// Deletes the session after a failure with `cause`, and returns the error to report. If the worktree cannot
    /// be deleted, the session stays registered as its owner.
    pub async fn roll_back(self, cause: ApiError) -> ApiError {
        let handle = self.handle;
        if let Err(cleanup_error) = self.delete_worktree().await {
            let error = ApiError::from(LaunchError::RollbackFailed {
                name: handle.get_name(),
                cause: Box::new(cause),
                cleanup_error: cleanup_error.to_string(),
            });
            handle.record_failed_launch(&error).await.ok();
            return error;
        }
        if cause.code == ErrorCode::Cancelled {
            // A `stop` that waits for this rollback returns the resulting state.
            handle.record_cancelled_launch().await.ok();
        }
        self.registry.unregister(handle).await;
        let directory = handle.directory.0.clone();
        if let Err(error) = run_blocking(move || retry_cleanup(|| fs_util::delete(&directory))).await {
            tracing::error!("{error}");
        }
        cause
    }

    async fn delete_worktree(&self) -> Result<(), ApiError> {
        if !self.may_have_created_worktree {
            return Ok(());
        }
        let SessionRecord { id, worktree: Some(worktree), .. } = self.handle.get_record() else {
            return Ok(());
        };
        self.registry.ensure_worktree_unshared(&id)?;
        let git = self.context.git.clone();
        let paths = self.context.paths.clone();
        let should_delete_branch = self.may_have_created_branch;
        run_blocking(move || {
            let marker = paths.session(&id).creation_marker();
            let was_launch_attempted = !marker.exists();
            retry_cleanup(|| {
                if was_launch_attempted {
                    ProcessTree::new(&paths, &id)?.terminate()?;
                    // The marker prevents a resume in a partly deleted worktree. A full disk must not stop the cleanup.
                    if let Err(error) = std::fs::write(&marker, "") {
                        tracing::debug!("cannot write {}: {error}", marker.display());
                    }
                }
                if should_delete_branch {
                    git::delete_unused_branch(&git, &worktree)?;
                }
                git::delete_unused_worktree(&git, &worktree)
            })
        })
        .await
    }
}

fn retry_cleanup(cleanup: impl Fn() -> Result<()>) -> Result<()> {
    for delay_ms in CLEANUP_RETRY_DELAYS_MS {
        match cleanup() {
            Ok(()) => return Ok(()),
            Err(error) => tracing::debug!("the cleanup failed and is retried in {delay_ms} ms: {error:#}"),
        }
        std::thread::sleep(Duration::from_millis(delay_ms));
    }
    cleanup()
}
