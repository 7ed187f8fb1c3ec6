//! One host, and the hub's mirror of its sessions.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, broadcast, watch};

use super::change::Change;
use super::connection::HostConnection;
use crate::config::CommandLine;
use crate::model::{
    ApiError, ConnectionError, ConnectionErrorKind, HostError, HostStatus, Millis, Session, SessionId, State,
    Status,
};
use crate::paths::StatePaths;
use crate::store;
use crate::threads::run_blocking;
use crate::time::Time;

pub struct Host {
    pub name: String,
    pub(super) command: watch::Sender<CommandLine>,
    pub(super) mirror: watch::Sender<Mirror>,
    /// Ends the backoff delay before the next connection attempt.
    pub(super) retry_signal: Notify,
    pub(super) cache_path: PathBuf,
    changes: broadcast::Sender<Change>,
}

pub(super) struct Mirror {
    /// The sessions that the host last reported.
    pub sessions: Vec<Session>,
    pub connection: Result<HostConnection, ConnectionError>,
    /// An error message for each stored session that the host could not load.
    pub unreadable: Vec<String>,
    disconnected_at: Millis,
    /// The number of connection attempts that have ended.
    attempt_count: u64,
    /// Whether the host was removed from the config.
    pub is_removed: bool,
}

/// `hosts/NAME.json`, which lets a hub list the sessions of a host that is unreachable at startup.
#[derive(Default, Serialize, Deserialize)]
struct SessionCache {
    sessions: Vec<Session>,
}

impl Mirror {
    fn disconnect(&mut self, connection_error: ConnectionError) {
        if std::mem::replace(&mut self.connection, Err(connection_error)).is_ok() {
            self.disconnected_at = Time::now().millis();
        }
    }

    pub fn find_session(&self, id: &SessionId) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == *id)
    }

    /// Returns `session`, with the state `Unreachable` while disconnected, since its state may be stale.
    pub fn apply_connection_state(&self, session: &Session) -> Session {
        let mut session = session.clone();
        // A session that version 0.1.0 stored or sent has neither `agent_label` nor `capabilities`.
        if session.agent_label.is_empty() {
            session.agent_label = crate::agent::get_label(&session.agent).to_owned();
            session.capabilities = crate::agent::get_capabilities(&session.agent);
        }
        if let Err(connection_error) = &self.connection {
            session.status = Status {
                state: State::Unreachable,
                since: self.disconnected_at,
                reason: Some(connection_error.to_string()),
                cause: None,
                detail: None,
                unread: false,
                exit: None,
                request: None,
                resets_at: None,
                ..session.status
            };
        }
        session
    }
}

impl Host {
    #[expect(clippy::disallowed_methods, reason = "runs on a blocking thread")]
    pub(super) fn new(
        name: String,
        command: CommandLine,
        paths: &StatePaths,
        changes: broadcast::Sender<Change>,
    ) -> Self {
        let cache_path = paths.hosts().join(format!("{name}.json"));
        let cache = store::load::<SessionCache>(&cache_path).inspect_err(|error| tracing::warn!("{error:#}"));
        let mirror = Mirror {
            sessions: cache.ok().flatten().unwrap_or_default().sessions,
            connection: Err(ConnectionErrorKind::Connecting.with_detail("")),
            disconnected_at: Time::now().millis(),
            unreadable: Vec::new(),
            attempt_count: 0,
            is_removed: false,
        };
        let command = watch::Sender::new(command);
        Self {
            name,
            command,
            mirror: watch::Sender::new(mirror),
            retry_signal: Notify::new(),
            cache_path,
            changes,
        }
    }

    pub fn get_status(&self) -> HostStatus {
        let mirror = self.mirror.borrow();
        let connection_error = mirror.connection.as_ref().err().cloned();
        HostStatus { name: self.name.clone(), connection_error, unreadable: mirror.unreadable.clone() }
    }

    pub fn list_sessions(&self) -> Vec<Session> {
        let mirror = self.mirror.borrow();
        mirror.sessions.iter().map(|session| mirror.apply_connection_state(session)).collect()
    }

    pub fn get_connection(&self) -> Result<HostConnection, ApiError> {
        let build_error = |connection_error| {
            ApiError::from(HostError::HostUnreachable {
                host_name: self.name.clone(),
                cause: format!("{connection_error}"),
            })
        };
        self.mirror.borrow().connection.clone().map_err(build_error)
    }

    /// Returns the connection once the first attempt has ended.
    pub async fn wait_for_first_attempt(&self) -> Result<HostConnection, ApiError> {
        self.wait_for_attempt_after(0).await
    }

    /// Returns the connection, after one immediate attempt if the host is disconnected.
    pub async fn connect(&self) -> Result<HostConnection, ApiError> {
        let attempt_count = self.mirror.borrow().attempt_count;
        self.retry_signal.notify_waiters();
        self.wait_for_attempt_after(attempt_count).await
    }

    /// Waits without a timeout until the host is connected or removed from the config.
    pub async fn wait_for_connection(&self) -> Result<HostConnection, ApiError> {
        self.wait_for_attempt_after(u64::MAX).await
    }

    async fn wait_for_attempt_after(&self, attempt_count: u64) -> Result<HostConnection, ApiError> {
        let is_resolved = |mirror: &Mirror| {
            mirror.connection.is_ok() || mirror.attempt_count > attempt_count || mirror.is_removed
        };
        self.mirror.subscribe().wait_for(is_resolved).await.ok();
        self.get_connection()
    }

    pub(super) fn replace_sessions(&self, connection: &HostConnection, sessions: Vec<Session>) {
        if self.mirror.borrow().connection.is_err() {
            tracing::info!("the host `{}` is connected", self.name);
        } else if self.mirror.borrow().sessions == sessions {
            // Two machines that are each other's hub would otherwise exchange this list endlessly.
            return;
        }
        self.mirror.send_modify(|mirror| {
            mirror.connection = Ok(connection.clone());
            mirror.sessions = sessions;
        });
        self.changes.send(Change::Layout).ok();
    }

    pub(super) fn update_session(&self, session: Session) {
        let is_listed = self.mirror.send_if_modified(|mirror| {
            let Some(entry) = mirror.sessions.iter_mut().find(|entry| entry.id == session.id) else {
                return false;
            };
            *entry = session.clone();
            true
        });
        if is_listed {
            self.changes.send(Change::Session(session.into())).ok();
        }
    }

    pub(super) fn record_failed_attempt(&self, connection_error: ConnectionError) {
        if self.get_status().connection_error.as_ref() != Some(&connection_error) {
            tracing::warn!("the host `{}` is unreachable: {connection_error}", self.name);
            self.changes.send(Change::Layout).ok();
        }
        self.mirror.send_modify(|mirror| {
            mirror.disconnect(connection_error);
            mirror.attempt_count += 1;
        });
    }

    /// Returns whether `command` changed. A change replaces only the connection, so open terminals and
    /// pending waits continue.
    pub(super) fn set_command(&self, command: CommandLine) -> bool {
        if *self.command.borrow() == command {
            return false;
        }
        self.command.send_replace(command);
        self.mirror.send_modify(|mirror| mirror.disconnect(ConnectionErrorKind::Connecting.with_detail("")));
        true
    }

    pub(super) fn mark_removed(&self) {
        self.mirror.send_modify(|mirror| {
            mirror.connection =
                Err(ConnectionErrorKind::Disconnected.with_detail("it is no longer in the config"));
            mirror.is_removed = true;
        });
    }

    /// Writes the sessions to `cache_path` whenever the id, name or state of one changes.
    pub(super) async fn run_cache_writer(&self) {
        let compute_fingerprint = |mirror: &Mirror| -> Vec<_> {
            mirror
                .sessions
                .iter()
                .map(|session| (session.id.clone(), session.name.clone(), session.status.since))
                .collect()
        };
        let mut receiver = self.mirror.subscribe();
        let mut saved_fingerprint = compute_fingerprint(&receiver.borrow());
        loop {
            let sessions =
                match receiver.wait_for(|mirror| compute_fingerprint(mirror) != saved_fingerprint).await {
                    Ok(mirror) => {
                        saved_fingerprint = compute_fingerprint(&mirror);
                        mirror.sessions.clone()
                    }
                    Err(_) => return,
                };
            let cache_path = self.cache_path.clone();
            #[expect(clippy::disallowed_methods, reason = "runs on a blocking thread")]
            let save = move || store::save(&cache_path, &SessionCache { sessions });
            if let Err(error) = run_blocking(save).await {
                tracing::warn!("{error}");
            }
        }
    }
}
