//! The `removed/` directory: listing, pruning and purging removed sessions.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::OwnedMutexGuard;
use tracing::{Span, field, instrument};

use super::archive::load_cache_policy;
use crate::context::AppContext;
use crate::git::{self, CachePolicy, Git};
use crate::keyed_lock::KeyedLock;
use crate::model::{ApiError, Millis, PurgePlan, RemovedSession, SessionId, TeardownError};
use crate::paths::{SessionDirectory, StatePaths};
use crate::session::record::SessionRecord;
use crate::threads::run_blocking;
use crate::{fs_util, store};

pub struct RemovedSessionStore {
    context: Arc<AppContext>,
    /// Each lock guards one session's archive and its directory in `removed/`.
    archive_locks: KeyedLock<SessionId>,
}

impl RemovedSessionStore {
    /// Also resumes, in the background, each pruning that the previous server did not finish.
    pub fn start(context: Arc<AppContext>) -> Arc<Self> {
        let removed_store = Arc::new(Self { context, archive_locks: KeyedLock::default() });
        let task_store = removed_store.clone();
        tokio::spawn(async move {
            if let Err(error) = task_store.resume_all_pruning().await {
                tracing::debug!("cannot resume pruning: {error}");
            }
        });
        removed_store
    }

    /// Returns the records, latest removal first. One that cannot be loaded is skipped.
    pub async fn load_records(&self) -> Result<Vec<SessionRecord>, ApiError> {
        let removed_directory = self.context.paths.removed();
        run_blocking(move || {
            let mut records: Vec<SessionRecord> = Vec::new();
            for entry in std::fs::read_dir(removed_directory)? {
                match store::load::<SessionRecord>(&SessionDirectory(entry?.path()).record()) {
                    Ok(record) => records.extend(record),
                    Err(error) => tracing::warn!("{error:#}"),
                }
            }
            records.sort_by_key(|record| Reverse(record.removal.as_ref().map(|removal| removal.removed_at)));
            Ok(records)
        })
        .await
    }

    pub async fn list_sessions(&self) -> Result<Vec<RemovedSession>, ApiError> {
        Ok(self.load_records().await?.iter().map(build_removed_session).collect())
    }

    /// Returns what [`Self::purge_session`] would delete.
    #[instrument(name = "plan_purge", skip_all, fields(session))]
    pub async fn plan_purge(&self, query: String) -> Result<PurgePlan, ApiError> {
        let (record, _archive_guard) = self.find_and_lock(query).await?;
        Span::current().record("session", field::display(&record.id));
        let context = self.context.clone();
        run_blocking(move || Ok(build_purge_plan(&context.paths, &context.git, &record))).await
    }

    /// Permanently deletes a removed session. A branch that the removal kept stays, with its submodule commits.
    /// Fails if it was removed at another time than `expected_removal_time`.
    #[instrument(name = "purge", skip_all, fields(session))]
    pub async fn purge_session(
        &self,
        query: String,
        expected_removal_time: Option<Millis>,
    ) -> Result<PurgePlan, ApiError> {
        let (record, _archive_guard) = self.find_and_lock(query).await?;
        Span::current().record("session", field::display(&record.id));
        let removal_time = record.removal.as_ref().map(|removal| removal.removed_at.millis());
        if expected_removal_time.is_some() && expected_removal_time != removal_time {
            return Err(TeardownError::RemovedAgain { name: record.name }.into());
        }
        let context = self.context.clone();
        run_blocking(move || purge_record(&context.paths, &context.git, record)).await
    }

    pub(super) async fn lock_archive(&self, id: &SessionId) -> OwnedMutexGuard<()> {
        self.archive_locks.lock(id.clone()).await
    }

    /// Locks the archive of the removed session that `query` names, and loads its record under that lock.
    pub(super) async fn find_and_lock(
        &self,
        query: String,
    ) -> Result<(SessionRecord, OwnedMutexGuard<()>), ApiError> {
        let id = match RemovedSession::find(&self.list_sessions().await?, &query) {
            Ok(session) => session.id.clone(),
            Err(error) => return Err(TeardownError::RemovedSessionNotFound { cause: Box::new(error) }.into()),
        };
        let archive_guard = self.lock_archive(&id).await;
        let record_path = self.context.paths.removed_session(&id).record();
        match run_blocking(move || store::load(&record_path)).await? {
            Some(record) => Ok((record, archive_guard)),
            None => Err(TeardownError::NoLongerRemoved { session_id: id.to_string() }.into()),
        }
    }

    async fn resume_all_pruning(&self) -> Result<(), ApiError> {
        self.context.environment.wait_until_loaded().await;
        let cache_policy = load_cache_policy(&self.context.config).await?;
        let mut records = self.load_records().await?;
        let unpruned_records = run_blocking(move || {
            records.retain(|record| {
                record.get_archived_worktree().is_some_and(|(archive, _)| archive.needs_pruning())
            });
            Ok(records)
        });
        for SessionRecord { id, .. } in unpruned_records.await? {
            if let Err(error) = self.resume_pruning(&id, cache_policy.clone()).await {
                tracing::warn!("cannot prune the archive of {id}: {error}");
            }
        }
        Ok(())
    }

    #[instrument(name = "prune", skip_all, fields(session = %id))]
    async fn resume_pruning(&self, id: &SessionId, cache_policy: CachePolicy) -> Result<(), ApiError> {
        // The session may have been restored or purged since it was listed.
        let Ok((record, _archive_guard)) = self.find_and_lock(id.0.clone()).await else { return Ok(()) };
        let git = self.context.git.clone();
        run_blocking(move || match record.get_archived_worktree() {
            Some((archive, worktree)) if !record.is_partly_purged() => {
                archive.start_pruning(&git, worktree, cache_policy)
            }
            _ => Ok(()),
        })
        .await
    }
}

fn build_purge_plan(paths: &StatePaths, git: &Git, record: &SessionRecord) -> PurgePlan {
    let mut lost = record
        .get_archived_worktree()
        .map_or_default(|(archive, worktree)| git::find_purge_loss(git, archive, worktree));
    lost.uploads = list_upload_names(&paths.removed_session(&record.id));
    PurgePlan { removal: build_removed_session(record), lost }
}

/// Each upload is the only file in its own directory.
fn list_upload_names(directory: &SessionDirectory) -> Vec<String> {
    let mut names: Vec<_> = fs_util::list_entries(&directory.uploads())
        .flat_map(|upload| fs_util::list_entries(&upload.path()))
        .map(|file| file.file_name().display().to_string())
        .collect();
    names.sort();
    names
}

fn purge_record(paths: &StatePaths, git: &Git, mut record: SessionRecord) -> Result<PurgePlan> {
    let plan = build_purge_plan(paths, git, &record);
    // A plan without an error has already copied the submodule commits.
    if let Some((archive, worktree)) = record.get_archived_worktree()
        && plan.lost.error.is_some()
        && !record.is_partly_purged()
    {
        archive.keep_submodule_commits(git, worktree)?;
    }
    let directory = paths.removed_session(&record.id);
    record.removal.as_mut().context("its record has no removal")?.is_purging = true;
    // A full disk is a reason to purge, and must not prevent it.
    if let Err(error) = store::save(&directory.record(), &record) {
        tracing::debug!("cannot record the start of the purge: {error:#}");
    }
    if let Some((archive, worktree)) = record.get_archived_worktree() {
        archive.discard(git, worktree)?;
        if let Err(error) = std::fs::remove_file(paths.reservation(&worktree.path)) {
            tracing::debug!("cannot release the path {}: {error}", worktree.path.display());
        }
    }
    fs_util::delete(&directory.0)?;
    Ok(plan)
}

pub fn build_removed_session(record: &SessionRecord) -> RemovedSession {
    let removal = record.removal.as_ref();
    let archive = removal.and_then(|removal| removal.archive.as_ref());
    RemovedSession {
        id: record.id.clone(),
        name: record.name.clone(),
        agent: record.agent.clone(),
        repo: record.repository_directory.as_ref().map(|directory| directory.display().to_string()),
        branch: record.worktree.as_ref().map(|worktree| worktree.branch.clone()),
        removed: removal.map_or(0, |removal| removal.removed_at.millis()),
        dropped_caches: archive.map_or_default(|archive| archive.caches.clone()),
    }
}
