//! Enforces `max_running_agents`: a launch runs immediately, or waits until an agent has ended.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tracing::instrument;

use super::spawner::KeeperSpawner;
use crate::agent::SHELL;
use crate::config::Config;
use crate::context::AppContext;
use crate::events::EventKind;
use crate::model::ApiError;
use crate::session::handle::SessionHandle;
use crate::session::registry::SessionRegistry;

/// The queue's entries are the sessions whose status has the cause `Queued`, so it persists in their event logs.
pub struct LaunchQueue {
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    spawner: Arc<KeeperSpawner>,
    /// Held from the capacity check until the admitted agent is live.
    admission_lock: Mutex<()>,
}

impl LaunchQueue {
    pub fn start(
        context: Arc<AppContext>,
        registry: Arc<SessionRegistry>,
        spawner: Arc<KeeperSpawner>,
    ) -> Arc<Self> {
        let queue = Arc::new(Self { context, registry, spawner, admission_lock: Mutex::default() });
        tokio::spawn(queue.clone().run_admission_loop());
        queue
    }

    pub(super) async fn launch_or_enqueue(
        &self,
        handle: &SessionHandle,
        config: &Config,
    ) -> Result<(), ApiError> {
        // A queued job could deadlock: its parent occupies a slot while it waits for the job.
        let is_exempt = handle.get_snapshot().record.agent == SHELL || handle.get_job().is_some();
        if config.max_running_agents.is_none() || is_exempt {
            return self.spawner.spawn_keeper(handle, config).await;
        }
        let _admission_guard = self.admission_lock.lock().await;
        if self.has_capacity(config) && self.find_first_queued().is_none() {
            self.spawner.spawn_keeper(handle, config).await
        } else {
            tracing::debug!("queued the launch");
            handle.append_event(EventKind::Queued).await
        }
    }

    /// Launches queued sessions in order whenever an agent ends or the config changes.
    async fn run_admission_loop(self: Arc<Self>) {
        self.context.environment.wait_until_loaded().await;
        let mut changes = self.registry.subscribe();
        let config_changed = Arc::default();
        let mut config_watches = Vec::new();
        loop {
            if let Some(handle) = self.find_first_queued() {
                if config_watches.is_empty() {
                    for path in self.context.config.get_watch_paths().await {
                        config_watches.extend(self.context.file_watcher.watch(&path, &config_changed).ok());
                    }
                }
                if let Ok(config) = self.context.config.load().await
                    && self.has_capacity(&config)
                {
                    self.launch_queued(&handle, &config).await;
                    continue;
                }
            } else {
                config_watches.clear();
            }
            tokio::select! {
                change = changes.recv() => if matches!(change, Err(RecvError::Closed)) { return },
                () = config_changed.notified() => {}
            }
        }
    }

    #[instrument(name = "dequeue", skip_all, fields(session = %handle.id))]
    async fn launch_queued(&self, handle: &SessionHandle, config: &Config) {
        let _input_guard = handle.locks.lock_input().await;
        let _admission_guard = self.admission_lock.lock().await;
        // While this waited for the locks, the session may have been stopped or another agent admitted.
        if handle.is_queued()
            && self.has_capacity(config)
            && let Err(error) = self.spawner.spawn_keeper(handle, config).await
        {
            tracing::debug!("the launch failed: {error}");
            handle.record_failed_launch(&error).await.ok();
        }
    }

    /// Returns the session that has been queued longest.
    fn find_first_queued(&self) -> Option<SessionHandle> {
        let queued_handles = self.registry.list_handles().into_iter().filter(SessionHandle::is_queued);
        queued_handles.min_by_key(|handle| handle.get_snapshot().session.status.since)
    }

    fn has_capacity(&self, config: &Config) -> bool {
        let Some(max_running_agents) = config.max_running_agents else { return true };
        let snapshots = self.registry.list_snapshots();
        let live_agents = snapshots
            .iter()
            .filter(|snapshot| snapshot.session.status.live && snapshot.record.agent != SHELL);
        live_agents.count() < max_running_agents.get()
    }
}
