//! The task that keeps a session's activity up to date. It sleeps until a file or the state changes.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, Semaphore};
use tracing::instrument;

use super::service::ActivityService;
use super::session_transcripts::SessionTranscripts;
use super::stall::StallDetector;
use crate::context::AppContext;
use crate::model::{ApiError, ErrorCode};
use crate::session::{SessionHandle, SessionRegistry, SessionSnapshot};
use crate::threads::run_blocking;
use crate::watch::files::{ANY_FILE, Watch};

/// The minimum time between refreshes. It merges a burst of transcript lines, and limits how often a page redraws.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(80);

/// Starts a watcher for each current and future session.
pub fn start_activity_watchers(
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    service: Arc<ActivityService>,
) {
    let initial_read_permits = Arc::new(Semaphore::new(1));
    registry.clone().spawn_for_each_session(move |handle| {
        let watcher = ActivityWatcher {
            context: context.clone(),
            service: service.clone(),
            initial_read_permits: initial_read_permits.clone(),
            stall_detector: StallDetector::new(context.paths.clone(), registry.clone(), handle.clone()),
            handle,
            file_changed: Arc::default(),
            watches: BTreeMap::new(),
        };
        watcher.watch_activity()
    });
}

struct ActivityWatcher {
    context: Arc<AppContext>,
    service: Arc<ActivityService>,
    /// After a restart every transcript is read again. Reading one at a time leaves a core for requests.
    initial_read_permits: Arc<Semaphore>,
    handle: SessionHandle,
    stall_detector: StallDetector,
    file_changed: Arc<Notify>,
    watches: BTreeMap<PathBuf, Watch>,
}

impl ActivityWatcher {
    /// Returns when the session is removed.
    #[instrument(name = "watch_activity", skip_all, fields(session = %self.handle.id))]
    async fn watch_activity(mut self) {
        if let Err(error) = self.run_refresh_loop().await
            && error.code != ErrorCode::NotFound
        {
            tracing::error!("cannot watch the transcripts of {}: {error}", self.handle.id);
        }
        // The transcript index outlives the session, so it is updated one last time.
        if let Err(error) = self.service.refresh_transcripts(&self.handle).await {
            tracing::debug!("cannot update the transcript index: {error}");
        }
        self.service.evict_transcripts(&self.handle.id);
    }

    async fn run_refresh_loop(&mut self) -> Result<(), ApiError> {
        let has_transcript =
            |snapshot: &SessionSnapshot| !snapshot.transcript_sources.list_transcripts().is_empty();
        if has_transcript(&self.handle.get_snapshot()) {
            let _permit = self.initial_read_permits.acquire().await;
            self.service.refresh_transcripts(&self.handle).await?;
        } else {
            self.handle.wait_for_snapshot(has_transcript).await?;
        }
        loop {
            let previous_snapshot = self.handle.get_snapshot();
            let recheck_delay = self.refresh_activity(&previous_snapshot).await?;
            tokio::time::sleep(DEBOUNCE_DELAY).await;
            tokio::select! {
                result = self.handle.wait_for_snapshot(|snapshot| affects_activity(&previous_snapshot, snapshot)) => { result?; }
                () = self.file_changed.notified() => {}
                () = tokio::time::sleep(recheck_delay.unwrap_or_default()), if recheck_delay.is_some() => {}
            }
        }
    }

    /// Updates the session's activity, and returns the delay after which to repeat that even without a change.
    async fn refresh_activity(&mut self, snapshot: &SessionSnapshot) -> Result<Option<Duration>, ApiError> {
        let mut stall_detector = self.stall_detector.clone();
        let is_live = snapshot.session.status.live;
        let query = self.service.query_transcripts(&self.handle, move |transcripts| {
            let (stalls, recheck_delay) = stall_detector.detect_stalls(transcripts);
            transcripts.stalls = stalls;
            let files = if is_live { list_watched_files(transcripts) } else { BTreeSet::new() };
            Ok((transcripts.build_activity(), files, stall_detector, recheck_delay))
        });
        let (activity, files, stall_detector, recheck_delay) = query.await?;
        self.stall_detector = stall_detector;
        self.update_watches(files).await?;
        if activity != self.handle.get_snapshot().session.activity {
            self.handle.set_activity(activity).await?;
        }
        Ok(recheck_delay)
    }

    /// Runs on a blocking thread, since adding or removing a watch waits for the file watcher's thread.
    async fn update_watches(&mut self, files: BTreeSet<PathBuf>) -> Result<(), ApiError> {
        if self.watches.keys().eq(&files) {
            return Ok(());
        }
        let mut watches = std::mem::take(&mut self.watches);
        let file_watcher = self.context.file_watcher.clone();
        let file_changed = self.file_changed.clone();
        self.watches = run_blocking(move || {
            watches.retain(|file, _| files.contains(file));
            for file in files {
                let Entry::Vacant(entry) = watches.entry(file) else { continue };
                match file_watcher.watch(entry.key(), &file_changed) {
                    Ok(watch) => {
                        entry.insert(watch);
                        // A write between the last read and now raised no event.
                        file_changed.notify_one();
                    }
                    Err(error) => tracing::warn!("{error:#}"),
                }
            }
            Ok(watches)
        })
        .await?;
        Ok(())
    }
}

fn affects_activity(previous: &SessionSnapshot, current: &SessionSnapshot) -> bool {
    previous.transcript_sources != current.transcript_sources
        || previous.session.status.state != current.session.status.state
        || previous.session.status.live != current.session.status.live
        || previous.session.name != current.session.name
}

fn list_watched_files(transcripts: &SessionTranscripts) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    for tree in &transcripts.trees {
        let directories = tree.list_subagent_directories();
        files.insert(tree.path.clone());
        files.extend(directories.iter().map(|directory| directory.join(ANY_FILE)));
        for thread in tree.subagents() {
            if !directories.iter().any(|directory| thread.path.parent() == Some(directory)) {
                files.insert(thread.path.clone());
            }
        }
    }
    // For a file in a directory that does not exist yet, the creation of that directory is watched.
    let has_existing_parent = |path: &&Path| path.parent().is_some_and(Path::is_dir);
    files.iter().filter_map(|file| Some(file.ancestors().find(has_existing_parent)?.to_owned())).collect()
}
