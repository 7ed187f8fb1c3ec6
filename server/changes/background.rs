//! The tasks that keep each session's change set and conflicts up to date. They run only after a file event.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use tracing::instrument;

use super::tracker::ChangeTracker;
use super::watch::{ChangeQueue, CheckoutWatcher, PendingChanges, WatchKind, WatchSet};
use crate::git::{self, ChangeSet, Git};
use crate::keyed_lock::KeyedLock;
use crate::model::ApiError;
use crate::session::{SessionHandle, SessionRecord, SessionRegistry};
use crate::threads::run_blocking;

/// Delays the first refresh, so that it does not compete with the startup of the server or the agent.
const INITIAL_DELAY: Duration = Duration::from_millis(400);
/// Merges a burst of writes into one refresh.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(120);
/// The cooldown after a background task, as a multiple of that task's duration.
const COOLDOWN_FACTOR: u32 = 3;
const MAX_COOLDOWN: Duration = Duration::from_secs(5);
/// The limit for one checkout. inotify watches are limited, and development servers need them too. Elsewhere
/// more watches would not help, since kqueue reports no writes to a directory's files.
const MAX_WATCHED_DIRECTORIES: usize = if cfg!(target_os = "linux") { 1000 } else { 1 };
/// If some directories are not watched, terminal output triggers a refresh, at most once in this interval.
const OUTPUT_REFRESH_INTERVAL: Duration = Duration::from_secs(3);

struct BackgroundRefresher {
    git: Git,
    tracker: Arc<ChangeTracker>,
    checkout_watcher: Arc<CheckoutWatcher>,
    /// Keyed by the repository's directory, or by `None` for conflict detection. A lock is held during a task and
    /// its cooldown, which bounds each repository's share of one core.
    throttle_locks: KeyedLock<Option<PathBuf>>,
}

/// Starts the conflict detection task, and a refresh task for each current and future session in a repository.
pub fn start_background_refresh(
    git: Git,
    registry: &Arc<SessionRegistry>,
    tracker: Arc<ChangeTracker>,
) -> Result<()> {
    let checkout_watcher = Arc::new(CheckoutWatcher::new().context("cannot watch worktrees")?);
    let refresher = Arc::new(BackgroundRefresher {
        git,
        tracker,
        checkout_watcher,
        throttle_locks: KeyedLock::default(),
    });
    tokio::spawn(refresher.clone().run_conflict_detection());
    registry.spawn_for_each_session(move |handle| refresher.clone().track_session(handle));
    Ok(())
}

impl BackgroundRefresher {
    async fn run_conflict_detection(self: Arc<Self>) {
        loop {
            self.tracker.wait_for_invalidation().await;
            if let Err(error) = self.run_throttled(None, self.tracker.detect_conflicts()).await {
                tracing::warn!("cannot detect conflicts: {error}");
            }
        }
    }

    /// Returns when the session is removed.
    #[instrument(name = "track_changes", skip_all, fields(session = %handle.id))]
    async fn track_session(self: Arc<Self>, handle: SessionHandle) {
        let is_in_repository = handle.get_snapshot().record.repository_directory.is_some();
        tokio::select! {
            () = self.run_refresh_loop(&handle), if is_in_repository => {}
            () = self.watch_liveness(&handle) => self.tracker.clear_change_set(&handle).await,
        }
    }

    /// Invalidates the conflicts whenever the session starts or ends. Returns when it is removed.
    async fn watch_liveness(&self, handle: &SessionHandle) {
        let mut was_live = false;
        while handle.wait_for(|session| session.status.live != was_live).await.is_ok() {
            was_live = !was_live;
            self.tracker.invalidate_conflicts();
        }
    }

    async fn run_refresh_loop(&self, handle: &SessionHandle) {
        // If the session is removed, `track_session` drops this future.
        handle.wait_for_launch().await.ok();
        // A restore holds the worktree lock until the files are back.
        handle.locks.wait_for_operations().await;
        tokio::time::sleep(INITIAL_DELAY).await;
        let queue = Arc::<ChangeQueue>::default();
        *queue.pending_changes.lock().unwrap() = PendingChanges::for_full_refresh();
        let watch_set = Arc::new(Mutex::new(WatchSet::new(self.checkout_watcher.clone(), queue.clone())));
        let mut output_watcher = JoinSet::new();
        loop {
            let repository_directory = handle.get_snapshot().record.repository_directory.clone();
            let refresh = self.process_pending_changes(handle, &queue, &watch_set, &mut output_watcher);
            if let Err(error) = self.run_throttled(repository_directory, refresh).await {
                tracing::debug!("cannot refresh the changes: {error}");
                self.tracker.clear_change_set(handle).await;
                queue.pending_changes.lock().unwrap().directories_changed = true;
            }
            queue.changed.notified().await;
            tokio::time::sleep(DEBOUNCE_DELAY).await;
        }
    }

    /// `output_watcher` holds the [`watch_terminal_output`] task while some directories are not watched.
    async fn process_pending_changes(
        &self,
        handle: &SessionHandle,
        queue: &Arc<ChangeQueue>,
        watch_set: &Arc<Mutex<WatchSet>>,
        output_watcher: &mut JoinSet<()>,
    ) -> Result<(), ApiError> {
        let get_base_references = || {
            self.tracker
                .get_cached_change_set(&handle.id)
                .map(|change_set| change_set.base_references.clone())
        };
        let watched_references = get_base_references();
        let pending_changes = std::mem::take(&mut *queue.pending_changes.lock().unwrap());
        let git = self.git.clone();
        let snapshot = handle.get_snapshot();
        let change_set = self.tracker.get_cached_change_set(&handle.id);
        let watch_set = watch_set.clone();
        let plan = run_blocking(move || {
            let mut watch_set = watch_set.lock().unwrap();
            plan_refresh(&git, &snapshot.record, change_set.as_deref(), pending_changes, &mut watch_set)
        })
        .await?;

        match plan.watches_all_directories {
            Some(true) => *output_watcher = JoinSet::new(),
            Some(false) if output_watcher.is_empty() => {
                output_watcher.spawn(watch_terminal_output(handle.clone(), queue.clone()));
            }
            _ => {}
        }
        if plan.refreshes_files {
            self.tracker.refresh_change_set(handle).await?;
        } else if plan.refreshes_base {
            self.tracker.refresh_base(handle).await?;
        }
        // The change set names the refs to watch. The next iteration watches them and then reads them again.
        if get_base_references() != watched_references {
            queue.push(|pending_changes| pending_changes.base_changed = true);
        }
        Ok(())
    }

    /// Runs `task` after the other background tasks with the same `key`, and then waits for a cooldown.
    async fn run_throttled<T>(&self, key: Option<PathBuf>, task: impl Future<Output = T>) -> T {
        let _throttle_guard = self.throttle_locks.lock(key).await;
        let start_time = Instant::now();
        let result = task.await;
        tokio::time::sleep(MAX_COOLDOWN.min(start_time.elapsed() * COOLDOWN_FACTOR)).await;
        result
    }
}

#[derive(Default)]
struct RefreshPlan {
    refreshes_files: bool,
    refreshes_base: bool,
    /// `None` if the directory watches were not updated.
    watches_all_directories: Option<bool>,
}

/// Also updates `watch_set`. That precedes the refresh, so that no change is missed between the two.
fn plan_refresh(
    git: &Git,
    record: &SessionRecord,
    previous_change_set: Option<&ChangeSet>,
    pending_changes: PendingChanges,
    watch_set: &mut WatchSet,
) -> Result<RefreshPlan> {
    let Some(checkout) = record.find_checkout(git)? else { return Ok(RefreshPlan::default()) };
    let refreshes_files = pending_changes.forces_refresh
        || git::watch_paths::any_affects_diff(&checkout, &pending_changes.paths, previous_change_set)?;
    if refreshes_files || pending_changes.base_changed {
        let base_references =
            previous_change_set.map_or_default(|change_set| &change_set.base_references[..]);
        watch_set.replace_paths(WatchKind::Head, git::watch_paths::list_head_files(&checkout));
        watch_set
            .replace_paths(WatchKind::Base, git::watch_paths::list_ref_files(&checkout, base_references));
    }
    let mut watches_all_directories = None;
    if refreshes_files && pending_changes.directories_changed {
        let directories =
            git::watch_paths::list_directories(&checkout, MAX_WATCHED_DIRECTORIES, previous_change_set)?;
        let is_list_complete = directories.len() < MAX_WATCHED_DIRECTORIES;
        let is_list_watched = watch_set.replace_paths(WatchKind::Directory, directories);
        watches_all_directories = Some(is_list_complete && is_list_watched);
    }
    Ok(RefreshPlan { refreshes_files, refreshes_base: pending_changes.base_changed, watches_all_directories })
}

/// Forces a refresh after the screen changes and after the keeper exits.
async fn watch_terminal_output(handle: SessionHandle, queue: Arc<ChangeQueue>) {
    let force_refresh = async || {
        tokio::time::sleep(OUTPUT_REFRESH_INTERVAL).await;
        queue.push(|pending_changes| pending_changes.forces_refresh = true);
    };
    while handle.wait_for(|session| session.status.live).await.is_ok() {
        if let Ok(Some(mut keeper)) = handle.connect_keeper().await {
            let mut last_revision = None;
            while let Ok(revision) =
                keeper.capture(last_revision).await.map(|capture| capture.counters.revision)
            {
                last_revision = Some(revision);
                force_refresh().await;
            }
        }
        force_refresh().await;
    }
}
