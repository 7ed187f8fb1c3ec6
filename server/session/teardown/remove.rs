//! Removes sessions so that they can be restored, and restores them.
//!
//! The parent of a session's directory determines its status: in `removed/` it is removed, and in `sessions/` it is
//! not. The next server rolls back any removal that a crash left in a record under `sessions/`.

use std::sync::Arc;

use anyhow::Result;
use tracing::{Span, field, instrument};

use super::archive::{discard_archive, load_cache_policy, roll_back_removal, unarchive_worktree};
use super::removed::{RemovedSessionStore, build_removed_session};
use super::stop::terminate_session;
use crate::context::AppContext;
use crate::events::EventKind;
use crate::git::{self, CachePolicy, Git};
use crate::model::{ApiError, ErrorCode, RemovedSession, Session, SetupChoice, SetupStatus, TeardownError};
use crate::paths::StatePaths;
use crate::process::Operation;
use crate::session::allocator::{NameAllocator, NameReservation};
use crate::session::handle::SessionHandle;
use crate::session::layout::LayoutStore;
use crate::session::locks::{LOCK_WAIT_DESCRIPTION, OperationKind, WorktreeGuard};
use crate::session::record::{Removal, SessionRecord};
use crate::session::registry::SessionRegistry;
use crate::session::setup;
use crate::threads::run_blocking;
use crate::time::Time;
use crate::{fs_util, store};

/// The futures of its operations must run to completion, since a dropped one would skip its rollback.
pub struct RemovalService {
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    layout_store: Arc<LayoutStore>,
    allocator: Arc<NameAllocator>,
    removed_store: Arc<RemovedSessionStore>,
}

impl RemovalService {
    pub fn new(
        context: Arc<AppContext>,
        registry: Arc<SessionRegistry>,
        layout_store: Arc<LayoutStore>,
        allocator: Arc<NameAllocator>,
        removed_store: Arc<RemovedSessionStore>,
    ) -> Self {
        Self { context, registry, layout_store, allocator, removed_store }
    }

    /// For a session that is still being created, cancels the creation and archives nothing.
    #[instrument(name = "remove", skip_all, fields(session = %handle.id))]
    pub async fn remove_session(&self, handle: &SessionHandle, operation: Operation) -> Result<(), ApiError> {
        // The checks precede each cancellation, so that a rejected request leaves the agent and a merge running.
        let cache_policy = load_cache_policy(&self.context.config).await?;
        self.registry.ensure_worktree_unshared(&handle.id)?;
        if handle.locks.has_operation(OperationKind::Create) {
            handle.locks.cancel_operations(|kind| kind == OperationKind::Create);
            operation
                .wait_for("waiting for the creation to be cancelled", handle.locks.wait_for_operations())
                .await?;
            if self.registry.get_index(&handle.id).is_none() {
                return Ok(());
            }
        }
        self.check_removable(handle).await?;
        handle.locks.cancel_operations(|kind| kind == OperationKind::Land);

        let worktree_guard = handle.lock_worktree(OperationKind::Remove, &operation).await?;
        roll_back_removal(&self.context.git.with_operation(&operation), handle).await?;
        self.check_removable(handle).await?;
        operation.check_cancelled()?;
        terminate_session(&self.context.paths, handle, &handle.locks.lock_input().await).await?;
        self.archive_session(handle, cache_policy, &operation, &worktree_guard).await?;
        Ok(())
    }

    /// Fails if another live session uses the worktree, or if the worktree cannot be archived.
    pub async fn check_removable(&self, handle: &SessionHandle) -> Result<(), ApiError> {
        let Some(worktree) = handle.get_record().worktree else { return Ok(()) };
        self.registry.ensure_worktree_unshared(&handle.id)?;
        run_blocking(move || worktree.require_removable()).await
    }

    /// Archives the worktree and unregisters the session, whose processes must have exited.
    pub async fn archive_session(
        &self,
        handle: &SessionHandle,
        cache_policy: CachePolicy,
        operation: &Operation,
        _worktree_guard: &WorktreeGuard,
    ) -> Result<RemovedSession, ApiError> {
        let git = self.context.git.with_operation(operation);
        let mut archive = None;
        if let SessionRecord { id, worktree: Some(worktree), .. } = handle.get_record() {
            let git = git.clone();
            let cache_policy = cache_policy.clone();
            let result = run_blocking(move || git::pin_worktree(&git, &worktree, &id, &cache_policy)).await;
            archive = Some(result.map_err(wrap_archive_error)?);
        }
        let _archive_guard = self.removed_store.lock_archive(&handle.id).await;
        let index = self.registry.get_index(&handle.id).unwrap_or_default();
        let removal = Removal { removed_at: Time::now(), index, archive, is_purging: false };
        let result = async {
            handle.update_record(|record| record.removal = Some(removal)).await?;
            self.execute_removal(handle, git, cache_policy).await
        };
        if let Err(error) = result.await {
            roll_back_removal(&self.context.git, handle).await?;
            return Err(wrap_archive_error(error));
        }
        Ok(build_removed_session(&handle.get_snapshot().record))
    }

    /// Restores the removed session that `query` names, in the stopped state and with its last screen. If this
    /// fails or is cancelled, the session stays removed.
    #[instrument(name = "restore", skip_all, fields(session))]
    pub async fn restore_session(
        &self,
        query: String,
        setup_choice: Option<SetupChoice>,
        operation: Operation,
    ) -> Result<Session, ApiError> {
        let (record, _archive_guard) =
            operation.wait_for(LOCK_WAIT_DESCRIPTION, self.removed_store.find_and_lock(query)).await??;
        Span::current().record("session", field::display(&record.id));
        let cache_policy =
            CachePolicy::from_setting(self.context.config.load_or_last_valid().await.caches.clone());
        let index = record.removal.as_ref().map_or(0, |removal| removal.index);
        let git = self.context.git.clone();
        let mut record = run_blocking(move || prepare_restore(&git, record)).await?;

        let reservation = self.allocator.reserve().await;
        let context = self.context.clone();
        let registry = self.registry.clone();
        let (handle, reservation) = run_blocking(move || {
            move_to_sessions(&context.paths, &reservation, &mut record)?;
            Ok((registry.spawn_actor(&context, record), reservation))
        })
        .await?;
        // Even if `operation` is cancelled, the session is registered, so that the rollback below applies.
        let worktree_guard = handle.lock_worktree(OperationKind::Restore, &operation).await;
        self.registry.register_at_index(handle.clone(), index);
        drop(reservation);

        let git = &self.context.git;
        let result = async {
            worktree_guard.as_ref().map_err(ApiError::clone)?;
            let layout_store = self.layout_store.clone();
            run_blocking(move || layout_store.save()).await?;
            unarchive_worktree(&git.with_operation(&operation), &handle).await
        };
        match result.await {
            Ok(worktree) => discard_archive(git, &handle, worktree).await?,
            Err(error) => {
                if let Err(rollback_error) = self.execute_removal(&handle, git.clone(), cache_policy).await {
                    tracing::error!("cannot roll back the restore of {}: {rollback_error}", handle.id);
                }
                return Err(error);
            }
        }
        handle.append_event(EventKind::Restored).await?;
        if let Some(choice) = setup_choice {
            setup::store_setup_choice(self.context.clone(), &handle, choice).await?;
        }
        Ok(handle.get_session())
    }

    /// Carries out the removal that the session's record describes. The move of its directory is the commit point.
    async fn execute_removal(
        &self,
        handle: &SessionHandle,
        git: Git,
        cache_policy: CachePolicy,
    ) -> Result<(), ApiError> {
        let record = handle.get_record();
        let paths = self.context.paths.clone();
        run_blocking(move || {
            if let Some((archive, worktree)) = record.get_archived_worktree() {
                std::fs::write(paths.reservation(&worktree.path), "")?;
                archive.move_to_archive(&git, worktree)?;
            }
            fs_util::rename(&paths.session(&record.id).0, &paths.removed_session(&record.id).0)
        })
        .await?;
        self.registry.unregister(handle).await;

        let record = handle.get_record();
        let git = self.context.git.clone();
        let cleanup = run_blocking(move || {
            let Some((archive, worktree)) = record.get_archived_worktree() else { return Ok(()) };
            // The branch is usable outside agentgrid only with these commits. A purge copies them again.
            let submodule_result = archive.keep_submodule_commits(&git, worktree);
            archive.start_pruning(&git, worktree, cache_policy)?;
            archive.delete_merged_branch(&git, worktree).and(submodule_result)
        });
        if let Err(error) = cleanup.await {
            tracing::warn!("cannot clean up after removing {}: {error}", handle.id);
        }
        Ok(())
    }
}

/// Checks that `record` can be restored, and marks its set-up script as due if the removal deleted caches. That
/// status is stored before the worktree is moved back, so that a crash cannot lose it.
fn prepare_restore(git: &Git, mut record: SessionRecord) -> Result<SessionRecord> {
    if record.is_partly_purged() {
        return Err(TeardownError::PartlyPurged { name: record.name }.into());
    }
    let Some((archive, worktree)) = record.get_archived_worktree() else { return Ok(record) };
    git::check_restore_paths(archive, worktree)?;
    if !archive.caches.is_empty()
        && record.launch_parameters.setup_status != Some(SetupStatus::Skipped)
        && setup::has_setup_script(git, &record)
    {
        record.launch_parameters.setup_status = Some(SetupStatus::Due);
    }
    Ok(record)
}

/// Replaces the values of `record` that another session now uses, and moves its directory to `sessions/`.
fn move_to_sessions(
    paths: &StatePaths,
    reservation: &NameReservation,
    record: &mut SessionRecord,
) -> Result<()> {
    record.name = reservation.allocate_name(&record.name);
    if let Some(name) = &mut record.tmux_session_name {
        *name = reservation.allocate_tmux_session_name(name);
    }
    if reservation.is_port_assigned(record.port) {
        record.port = reservation.allocate_port(&record.id)?;
    }
    let directory = paths.removed_session(&record.id);
    store::save(&directory.record(), record)?;
    fs_util::rename(&directory.0, &paths.session(&record.id).0)
}

/// Adds to `cause` that nothing was removed, unless it is a cancellation.
fn wrap_archive_error(cause: ApiError) -> ApiError {
    if cause.code == ErrorCode::Cancelled {
        return cause;
    }
    TeardownError::ArchiveFailed { cause: Box::new(cause) }.into()
}
