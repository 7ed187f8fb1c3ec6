//! Reports the disk usage of sessions and what a removal would archive, and removes merged sessions (`tidy` in the API).

use std::sync::Arc;

use tracing::instrument;

use super::tracker::ChangeTracker;
use crate::agent::SHELL;
use crate::context::AppContext;
use crate::fs_util;
use crate::git::{CachePolicy, IgnoredPaths};
use crate::model::{ApiError, Cause, DiskUsage, RemovalPlan, RemovedSession, SessionId, State};
use crate::process::Operation;
use crate::session::processes::list_running_commands;
use crate::session::teardown::{load_cache_policy, terminate_session};
use crate::session::{
    OperationKind, RemovalService, RemovedSessionStore, SessionHandle, SessionRecord, SessionRegistry,
};
use crate::threads::run_blocking;

pub struct CleanupService {
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    tracker: Arc<ChangeTracker>,
    removal_service: Arc<RemovalService>,
    removed_store: Arc<RemovedSessionStore>,
}

impl CleanupService {
    pub fn new(
        context: Arc<AppContext>,
        registry: Arc<SessionRegistry>,
        tracker: Arc<ChangeTracker>,
        removal_service: Arc<RemovalService>,
        removed_store: Arc<RemovedSessionStore>,
    ) -> Self {
        Self { context, registry, tracker, removal_service, removed_store }
    }

    /// Returns what removing the session would archive and delete. The plan is empty without a readable worktree.
    pub async fn plan_removal(&self, handle: &SessionHandle) -> Result<RemovalPlan, ApiError> {
        if handle.get_snapshot().record.worktree.is_none() {
            return Ok(RemovalPlan::default());
        }
        let Ok(change_set) = self.tracker.refresh_change_set(handle).await else {
            return Ok(RemovalPlan::default());
        };
        let git = self.context.git.clone();
        let cache_policy = load_cache_policy(&self.context.config).await?;
        run_blocking(move || {
            let checkout = change_set.get_checkout();
            let ignored_paths =
                IgnoredPaths::read(&git, checkout)?.partition(&git, checkout, &cache_policy)?;
            let summary = &change_set.summary;
            Ok(RemovalPlan {
                unmerged_commits: if summary.merged { 0 } else { summary.ahead },
                uncommitted_files: summary.uncommitted,
                ignored: ignored_paths.saved,
                caches: ignored_paths.caches,
            })
        })
        .await
    }

    /// Removes each session whose changes are merged and in which nothing runs or is queued. With `selected_ids`, it
    /// removes no others.
    pub async fn remove_merged_sessions(
        &self,
        selected_ids: Option<Vec<SessionId>>,
        operation: Operation,
    ) -> Result<Vec<RemovedSession>, ApiError> {
        let cache_policy = load_cache_policy(&self.context.config).await?;
        let mut removed_sessions = Vec::new();
        for handle in self.registry.list_handles() {
            if selected_ids.as_ref().is_some_and(|ids| !ids.contains(&handle.id)) {
                continue;
            }
            operation.check_cancelled()?;
            removed_sessions.extend(self.remove_if_merged(&handle, &cache_policy, &operation).await?);
        }
        Ok(removed_sessions)
    }

    #[instrument(name = "tidy", skip_all, fields(session = %handle.id))]
    async fn remove_if_merged(
        &self,
        handle: &SessionHandle,
        cache_policy: &CachePolicy,
        operation: &Operation,
    ) -> Result<Option<RemovedSession>, ApiError> {
        if handle.locks.has_any_operation()
            || self.tracker.refresh_change_set(handle).await.is_err()
            || !self.is_merged_and_idle(handle).await
        {
            return Ok(None);
        }
        // The checks are repeated under the locks, so that no prompt can start a turn before the stop.
        let worktree_guard = handle.lock_worktree(OperationKind::Remove, operation).await?;
        if self.tracker.refresh_change_set(handle).await.is_err() {
            return Ok(None);
        }
        let input_guard = handle.locks.lock_input().await;
        if !self.is_merged_and_idle(handle).await {
            return Ok(None);
        }
        terminate_session(&self.context.paths, handle, &input_guard).await?;
        drop(input_guard);
        self.removal_service
            .archive_session(handle, cache_policy.clone(), operation, &worktree_guard)
            .await
            .map(Some)
    }

    /// Whether the session's work is merged and nothing runs in it, according to its last published change summary.
    async fn is_merged_and_idle(&self, handle: &SessionHandle) -> bool {
        let session = handle.get_session();
        let is_custom_program =
            session.agent != SHELL && handle.get_snapshot().record.get_adapter().is_none();
        // A custom program that sends no status reports is `Idle` even while it works.
        let is_busy = (is_custom_program && session.status.live && session.status.state != State::Done)
            || matches!(session.status.state, State::Starting | State::Running | State::Waiting)
            || session.status.cause == Some(Cause::BackgroundCommand)
            || session.queued_prompt.is_some();
        session.worktree
            && session.work.is_some_and(|summary| summary.merged)
            && !is_busy
            && self.removal_service.check_removable(handle).await.is_ok()
            && list_running_commands(&self.context.paths, handle)
                .await
                .is_ok_and(|commands| commands.is_empty())
    }

    /// Returns an entry for each registered session, and then for each removed one.
    pub async fn measure_disk_usage(&self) -> Result<Vec<DiskUsage>, ApiError> {
        self.tracker.refresh_all_change_sets().await;
        let mut registered_sessions = Vec::new();
        for handle in self.registry.list_handles() {
            let is_removable = !handle.locks.has_any_operation() && self.is_merged_and_idle(&handle).await;
            registered_sessions.push((handle, is_removable));
        }
        let removed_records = self.removed_store.load_records().await?;
        let context = self.context.clone();
        run_blocking(move || {
            let mut usages = Vec::new();
            for (handle, is_removable) in registered_sessions {
                if handle.is_removed() {
                    continue;
                }
                let SessionRecord { id, name, worktree, .. } = handle.get_record();
                let bytes = fs_util::measure_size(&handle.directory.0)
                    + worktree.map_or(0, |worktree| worktree.measure_size());
                usages.push(DiskUsage { id, name, removed: false, is_removable, bytes });
            }
            for SessionRecord { id, name, removal, .. } in removed_records {
                let archive = removal.and_then(|removal| removal.archive);
                let archive_bytes = archive.map_or(0, |archive| archive.measure_size(&context.git));
                let bytes = archive_bytes + fs_util::measure_size(&context.paths.removed_session(&id).0);
                usages.push(DiskUsage { id, name, removed: true, is_removable: false, bytes });
            }
            Ok(usages)
        })
        .await
    }
}
