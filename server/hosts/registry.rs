//! The configured hosts, and the combined list of local and remote sessions.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use tokio::runtime;
use tokio::sync::broadcast;

use super::change::{Change, ChangeReceiver};
use super::host::Host;
use super::reconnect;
use super::session_ref::SessionRef;
use crate::config::{Config, HostConfig};
use crate::context::AppContext;
use crate::fs_util;
use crate::model::{
    ApiError, HostError, HostStatus, MatchKind, Session, SessionId, resolve_by_id_or_name, split_host_suffix,
};
use crate::session::{CHANGE_CHANNEL_CAPACITY, LayoutStore, SessionRegistry, get_order_index};
use crate::threads::run_blocking;

pub struct HostRegistry {
    context: Arc<AppContext>,
    session_registry: Arc<SessionRegistry>,
    layout_store: Arc<LayoutStore>,
    /// Runs the host connections, which carry the keystrokes of remote terminals.
    socket_runtime: runtime::Handle,
    hosts: Mutex<BTreeMap<String, Arc<Host>>>,
    /// The config that `hosts` reflects. Locked while `hosts` is updated.
    applied_config: tokio::sync::Mutex<Option<Arc<Config>>>,
    changes: broadcast::Sender<Change>,
}

impl HostRegistry {
    pub async fn start(
        context: Arc<AppContext>,
        session_registry: Arc<SessionRegistry>,
        layout_store: Arc<LayoutStore>,
        socket_runtime: runtime::Handle,
    ) -> Arc<Self> {
        let host_registry = Arc::new(Self {
            context,
            session_registry,
            layout_store,
            socket_runtime,
            hosts: Mutex::default(),
            applied_config: Default::default(),
            changes: broadcast::Sender::new(CHANGE_CHANNEL_CAPACITY),
        });
        host_registry.reload_config().await.ok();
        host_registry
    }

    /// Connects the hosts that are new or edited. An invalid config changes nothing.
    pub async fn reload_config(self: &Arc<Self>) -> Result<(), ApiError> {
        let config = self.context.config.load().await?;
        if self.applied_config.lock().await.as_ref().is_some_and(|applied| Arc::ptr_eq(applied, &config)) {
            return Ok(());
        }
        let host_registry = self.clone();
        run_blocking(move || {
            let mut applied_config = host_registry.applied_config.blocking_lock();
            // A concurrent call may have loaded a newer config.
            let config = host_registry.context.config.get_last_valid();
            host_registry.update_hosts(&config);
            *applied_config = Some(config);
            Ok(())
        })
        .await
    }

    /// Blocks: reads and deletes the hosts' stored sessions.
    fn update_hosts(&self, config: &Config) {
        let mut previous_hosts = self.hosts.lock().unwrap().clone();
        let mut hosts = BTreeMap::new();
        let mut new_hosts = Vec::new();
        let mut has_edited_host = false;
        for (name, HostConfig { command }) in &config.hosts {
            let host = if let Some(host) = previous_hosts.remove(&name.0) {
                has_edited_host |= host.set_command(command.clone());
                host
            } else {
                let changes = self.changes.clone();
                let host = Arc::new(Host::new(name.0.clone(), command.clone(), &self.context.paths, changes));
                new_hosts.push(host.clone());
                host
            };
            hosts.insert(name.0.clone(), host);
        }
        *self.hosts.lock().unwrap() = hosts;
        for host in previous_hosts.values() {
            host.mark_removed();
        }
        self.delete_unused_host_files();
        if has_edited_host || !new_hosts.is_empty() || !previous_hosts.is_empty() {
            self.changes.send(Change::Layout).ok();
        }
        for host in new_hosts {
            self.socket_runtime.spawn(reconnect::run_host(host, self.context.clone()));
        }
    }

    /// Deletes the stored sessions of hosts that have left the config.
    #[expect(clippy::disallowed_methods, reason = "runs on a blocking thread")]
    fn delete_unused_host_files(&self) {
        let hosts = self.list_hosts();
        for path in fs_util::list_files_with_extension(&self.context.paths.hosts(), "json") {
            if hosts.iter().all(|host| host.cache_path != path) {
                std::fs::remove_file(path).ok();
            }
        }
    }

    pub fn list_hosts(&self) -> Vec<Arc<Host>> {
        self.hosts.lock().unwrap().values().cloned().collect()
    }

    pub fn list_statuses(&self) -> Vec<HostStatus> {
        self.list_hosts().iter().map(|host| host.get_status()).collect()
    }

    pub async fn get_host(self: &Arc<Self>, name: &str) -> Result<Arc<Host>, ApiError> {
        let config = self.reload_config().await;
        self.hosts.lock().unwrap().get(name).cloned().ok_or_else(|| {
            let path = self.context.paths.config.display();
            config.err().unwrap_or(ApiError::from(HostError::UnknownHost {
                config_path: path.to_string(),
                host_name: name.to_owned(),
            }))
        })
    }

    /// Splits `query` of the form `REMOTE_QUERY@HOST`, if `HOST` is configured.
    pub fn find_host_by_suffix<'a>(&self, query: &'a str) -> Option<(Arc<Host>, &'a str)> {
        let (remote_query, name) = split_host_suffix(query)?;
        Some((self.hosts.lock().unwrap().get(name)?.clone(), remote_query))
    }

    pub fn subscribe(&self) -> ChangeReceiver {
        ChangeReceiver { local: self.session_registry.subscribe(), remote: self.changes.subscribe() }
    }

    pub fn list_session_refs(&self) -> Vec<SessionRef> {
        let mut session_refs: Vec<_> =
            self.session_registry.list_handles().into_iter().map(SessionRef::new_local).collect();
        for host in self.list_hosts() {
            for session in host.list_sessions() {
                session_refs.push(SessionRef::new_remote(host.clone(), session));
            }
        }
        session_refs
    }

    /// Returns all sessions in the user's order, with new sessions last.
    pub fn list_sessions(&self) -> Vec<Session> {
        let mut sessions = self.session_registry.list_sessions();
        let hosts = self.list_hosts();
        if hosts.is_empty() {
            return sessions;
        }
        sessions.extend(hosts.iter().flat_map(|host| host.list_sessions()));
        let order = self.layout_store.get_order();
        let index_by_id: HashMap<_, _> = order.iter().zip(0..).collect();
        sessions.sort_by_key(|session| {
            (index_by_id.get(&session.id).copied().unwrap_or(usize::MAX), session.created)
        });
        // Store the order now: clocks differ between machines, so a later session could sort earlier.
        if sessions.last().is_some_and(|last| !index_by_id.contains_key(&last.id)) {
            self.layout_store.set_order(sessions.iter().map(|session| session.id.clone()).collect());
            let layout_store = self.layout_store.clone();
            tokio::task::spawn_blocking(move || {
                layout_store.save().inspect_err(|error| tracing::warn!("{error:#}"))
            });
        }
        sessions
    }

    /// Moves `ids` to the front. The other sessions keep their relative order. Blocks on file I/O.
    pub fn reorder(&self, ids: &[SessionId]) -> Result<()> {
        let mut order: Vec<_> = self.list_sessions().into_iter().map(|session| session.id).collect();
        order.sort_by_cached_key(|id| get_order_index(ids, id));
        self.session_registry.reorder_sessions(order);
        self.layout_store.save()
    }

    /// `query` is a name or an id prefix, optionally followed by `@HOST`: names are unique only per machine.
    pub fn find_session(&self, query: &str) -> Result<SessionRef, ApiError> {
        // Fast path: most callers pass a full local id, which needs no copy of the remote sessions.
        if let Ok(handle) = self.session_registry.find_session(query)
            && handle.id.0 == query
        {
            return Ok(SessionRef::new_local(handle));
        }
        let score = |session_ref: &SessionRef| {
            let Session { id, name, host, .. } = session_ref.get_last_known_session();
            let mut match_kind = MatchKind::classify(query, &id.0, &name);
            if let Some((remote_query, host_name)) = split_host_suffix(query)
                && Some(host_name) == host.as_deref()
            {
                match_kind = match_kind.max(MatchKind::classify(remote_query, &id.0, &name));
            }
            (id.0, match_kind)
        };
        resolve_by_id_or_name(query, "session", self.list_session_refs(), score)
    }
}
