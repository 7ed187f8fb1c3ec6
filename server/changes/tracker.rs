//! Holds each session's latest change set, and publishes its summary and its conflicts to the session's actor.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures_util::StreamExt;
use tokio::sync::Notify;

use crate::git::{ChangeSet, ConflictCache, Git};
use crate::model::{ApiError, Cause, ChangeSummary, Changes, Conflict, RepositoryError, SessionId};
use crate::process::Operation;
use crate::session::{SessionHandle, SessionRegistry, SessionSnapshot};
use crate::threads::run_blocking;

/// The number of checkouts that are refreshed concurrently for a request.
const REFRESH_CONCURRENCY: usize = 4;
/// The number of files of one conflict that a session lists, since the stream sends the full session on each change.
const MAX_PUBLISHED_CONFLICT_FILES: usize = 50;

#[derive(Clone)]
struct CachedChangeSet {
    /// When the refresh that read the files started. A refresh never replaces the result of a later one.
    started_at: Instant,
    change_set: Arc<ChangeSet>,
}

pub struct ChangeTracker {
    git: Git,
    registry: Arc<SessionRegistry>,
    change_sets: Mutex<HashMap<SessionId, CachedChangeSet>>,
    /// Locked for the duration of a conflict detection.
    conflict_cache: tokio::sync::Mutex<ConflictCache>,
    conflicts_outdated: Notify,
}

impl ChangeTracker {
    pub fn new(git: Git, registry: Arc<SessionRegistry>) -> Self {
        Self {
            git,
            registry,
            change_sets: Mutex::default(),
            conflict_cache: Default::default(),
            conflicts_outdated: Notify::new(),
        }
    }

    pub(super) fn get_cached_change_set(&self, id: &SessionId) -> Option<Arc<ChangeSet>> {
        self.change_sets.lock().unwrap().get(id).map(|cached| cached.change_set.clone())
    }

    /// Returns the change set from which the last list of changes was built, or a newer one.
    pub async fn get_or_refresh_change_set(
        &self,
        handle: &SessionHandle,
    ) -> Result<Arc<ChangeSet>, ApiError> {
        match self.get_cached_change_set(&handle.id) {
            Some(change_set) => Ok(change_set),
            None => self.refresh_change_set(handle).await,
        }
    }

    /// Reads the session's checkout, and publishes the result.
    pub async fn refresh_change_set(&self, handle: &SessionHandle) -> Result<Arc<ChangeSet>, ApiError> {
        self.refresh_with_git(handle, self.git.clone()).await
    }

    /// Like [`Self::refresh_change_set`], but its commands report progress to `operation` and are cancelled with it.
    pub(super) async fn refresh_in_operation(
        &self,
        handle: &SessionHandle,
        operation: &Operation,
    ) -> Result<Arc<ChangeSet>, ApiError> {
        self.refresh_with_git(handle, self.git.with_operation(operation)).await
    }

    async fn refresh_with_git(&self, handle: &SessionHandle, git: Git) -> Result<Arc<ChangeSet>, ApiError> {
        let snapshot = handle.get_snapshot();
        let started_at = Instant::now();
        let change_set = run_blocking(move || {
            if let Some(checkout) = snapshot.record.find_checkout(&git)?
                && let Some(change_set) = ChangeSet::compute(&git, &checkout, snapshot.record.get_base())?
            {
                return Ok(change_set);
            }
            Err(RepositoryError::NotInCheckout { path: snapshot.session.cwd.clone() }.into())
        });
        self.publish_change_set(handle, started_at, change_set.await?).await
    }

    /// Recomputes the cached change set without reading the files, for when only the base or the stash has changed.
    pub(super) async fn refresh_base(&self, handle: &SessionHandle) -> Result<Arc<ChangeSet>, ApiError> {
        let cached = self.change_sets.lock().unwrap().get(&handle.id).cloned();
        let Some(cached) = cached else { return self.refresh_change_set(handle).await };
        let snapshot = handle.get_snapshot();
        let change_set =
            run_blocking(move || cached.change_set.recompute(snapshot.record.get_base())).await?;
        self.publish_change_set(handle, cached.started_at, change_set).await
    }

    pub(super) async fn refresh_all_change_sets(&self) {
        let refresh = async |handle: SessionHandle| {
            if let Err(error) = self.refresh_change_set(&handle).await {
                tracing::debug!("cannot refresh the changes of {}: {error}", handle.id);
                self.clear_change_set(&handle).await;
            }
        };
        futures_util::stream::iter(self.registry.list_handles())
            .for_each_concurrent(REFRESH_CONCURRENCY, refresh)
            .await;
    }

    async fn publish_change_set(
        &self,
        handle: &SessionHandle,
        started_at: Instant,
        change_set: ChangeSet,
    ) -> Result<Arc<ChangeSet>, ApiError> {
        let change_set = Arc::new(change_set);
        {
            let mut change_sets = self.change_sets.lock().unwrap();
            if change_sets.get(&handle.id).is_some_and(|cached| cached.started_at > started_at) {
                return Ok(change_set);
            }
            change_sets
                .insert(handle.id.clone(), CachedChangeSet { started_at, change_set: change_set.clone() });
        }
        if let Err(error) = handle.set_changes(change_set.summary.clone(), change_set.get_head_name()).await {
            // The session was removed during the refresh, so no other task would delete the entry.
            self.change_sets.lock().unwrap().remove(&handle.id);
            return Err(error);
        }
        self.invalidate_conflicts();
        Ok(change_set)
    }

    /// Discards the change set of a session that was removed or whose checkout cannot be read.
    pub(super) async fn clear_change_set(&self, handle: &SessionHandle) {
        if self.change_sets.lock().unwrap().remove(&handle.id).is_some() {
            self.invalidate_conflicts();
        }
        // This fails only for a removed session.
        handle.clear_changes().await.ok();
    }

    /// Refreshes the session's change set, and returns its commits and files.
    pub async fn list_changes(&self, handle: &SessionHandle) -> Result<Changes, ApiError> {
        let change_set = self.refresh_change_set(handle).await?;
        let snapshot = handle.get_snapshot();
        let conflicts = snapshot.session.work.as_ref().map_or_default(|summary| summary.conflicts.clone());
        run_blocking(move || {
            let base = snapshot.record.get_base();
            let (base_source, other_sources) = change_set.list_update_sources()?;
            Ok(Changes {
                work: ChangeSummary { conflicts, ..change_set.summary.clone() },
                merge_base: change_set.get_merge_base(),
                target: change_set.get_merge_target(base),
                base: base.is_some().then_some(base_source),
                other_sources,
                remote: change_set.get_push_remote(),
                commits: change_set.describe_commits()?,
                files: change_set.list_changed_files(),
                excluded_files: change_set.list_excluded_files(),
                edited_submodules: change_set.get_checkout().list_edited_submodules(),
            })
        })
        .await
    }

    /// Returns the files that the session itself has changed, excluding those that it inherited.
    pub async fn list_edited_files(&self, handle: &SessionHandle) -> Result<Vec<String>, ApiError> {
        let change_set = self.refresh_change_set(handle).await?;
        run_blocking(move || Ok(change_set.list_edited_files())).await
    }

    /// Refreshes every session's change set, and returns all conflicts.
    pub async fn list_conflicts(&self) -> Result<Vec<Conflict>, ApiError> {
        self.refresh_all_change_sets().await;
        self.detect_conflicts().await
    }

    pub(super) fn invalidate_conflicts(&self) {
        self.conflicts_outdated.notify_one();
    }

    pub(super) async fn wait_for_invalidation(&self) {
        self.conflicts_outdated.notified().await;
    }

    /// Computes the conflicts of the cached change sets, with their bases and with each other, and publishes them.
    pub(super) async fn detect_conflicts(&self) -> Result<Vec<Conflict>, ApiError> {
        let mut cache_guard = self.conflict_cache.lock().await;
        let mut conflicts = Vec::new();
        let mut active_ids = Vec::new();
        let mut active_change_sets = Vec::new();
        for handle in self.registry.list_handles() {
            let Some(change_set) = self.get_cached_change_set(&handle.id) else { continue };
            for (branch, files) in change_set.base_conflicts.clone() {
                conflicts.push(Conflict { sessions: vec![handle.id.clone()], base: Some(branch), files });
            }
            if self.can_conflict_with_sessions(&handle.get_snapshot()) && !change_set.summary.merged {
                active_ids.push(handle.id);
                active_change_sets.push(change_set);
            }
        }
        let mut cache = std::mem::take(&mut *cache_guard);
        let (conflicting_pairs, cache) = run_blocking(move || {
            let change_sets: Vec<_> = active_change_sets.iter().map(Arc::as_ref).collect();
            Ok((cache.find_conflicts(&change_sets)?, cache))
        })
        .await?;
        *cache_guard = cache;
        for (left_index, right_index, files) in conflicting_pairs {
            let sessions = vec![active_ids[left_index].clone(), active_ids[right_index].clone()];
            conflicts.push(Conflict { sessions, base: None, files });
        }
        self.publish_conflicts(&conflicts).await;
        Ok(conflicts)
    }

    /// Returns false for a stopped session, and for one that runs in another session's worktree and so has the
    /// same changes.
    fn can_conflict_with_sessions(&self, SessionSnapshot { session, record, .. }: &SessionSnapshot) -> bool {
        let uses_other_worktree =
            record.worktree.is_none() && self.registry.find_worktree_owner(&record.cwd).is_some();
        (session.status.live || session.status.cause == Some(Cause::Suspended)) && !uses_other_worktree
    }

    async fn publish_conflicts(&self, conflicts: &[Conflict]) {
        for handle in self.registry.list_handles() {
            let session_conflicts: Vec<_> = conflicts
                .iter()
                .filter(|conflict| conflict.sessions.contains(&handle.id))
                .map(truncate_files)
                .collect();
            if handle
                .get_snapshot()
                .session
                .work
                .as_ref()
                .is_some_and(|summary| summary.conflicts != session_conflicts)
            {
                // This fails only for a removed session.
                handle.set_conflicts(session_conflicts).await.ok();
            }
        }
    }
}

fn truncate_files(Conflict { sessions, base, files }: &Conflict) -> Conflict {
    let files = files.iter().take(MAX_PUBLISHED_CONFLICT_FILES).cloned().collect();
    Conflict { sessions: sessions.clone(), base: base.clone(), files }
}
