//! Allocates the values that must be unique among the local sessions: names, tmux session names and ports.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tracing::instrument;

use super::handle::SessionHandle;
use super::registry::SessionRegistry;
use crate::limits::MAX_NAME_CHARACTERS;
use crate::model::{ApiError, LaunchError, SessionId};
use crate::text::find_unused_name;

/// Above the usual ports of development servers, and below the ephemeral ports.
const PORT_RANGE: Range<u16> = 20_000..30_000;

pub struct NameAllocator {
    registry: Arc<SessionRegistry>,
    lock: Arc<Mutex<()>>,
}

/// Excludes all other allocations, including those of branch names and worktree paths. An allocated value is
/// reserved until this guard is dropped, so the session that uses it must be registered before that.
pub struct NameReservation {
    registry: Arc<SessionRegistry>,
    _mutex_guard: OwnedMutexGuard<()>,
}

impl NameAllocator {
    pub fn new(registry: Arc<SessionRegistry>) -> Self {
        Self { registry, lock: Arc::default() }
    }

    pub(super) async fn reserve(&self) -> NameReservation {
        NameReservation {
            registry: self.registry.clone(),
            _mutex_guard: self.lock.clone().lock_owned().await,
        }
    }

    #[instrument(name = "rename", skip_all, fields(session = %handle.id))]
    pub async fn rename_session(&self, handle: &SessionHandle, raw_name: &str) -> Result<(), ApiError> {
        let name = validate_name(raw_name)?;
        let reservation = self.reserve().await;
        if name != handle.get_name() {
            reservation.ensure_name_unused(&name)?;
        }
        handle.update_record(|record| record.name = name).await
    }
}

impl NameReservation {
    /// Fails if `name` is the name or the id of a session.
    pub fn ensure_name_unused(&self, name: &str) -> Result<(), ApiError> {
        let snapshots = self.registry.list_snapshots();
        if snapshots.iter().any(|snapshot| snapshot.record.name == name || snapshot.record.id.0 == name) {
            return Err(LaunchError::NameInUse { name: name.to_owned() }.into());
        }
        Ok(())
    }

    /// Returns `stem`, with a number appended if it is in use.
    pub fn allocate_name(&self, stem: &str) -> String {
        find_unused_name(stem, |name| self.ensure_name_unused(name).is_ok())
    }

    pub fn allocate_tmux_session_name(&self, stem: &str) -> String {
        let snapshots = self.registry.list_snapshots();
        find_unused_name(stem, |name| {
            snapshots.iter().all(|snapshot| snapshot.record.tmux_session_name.as_deref() != Some(name))
        })
    }

    /// Returns a port that no session has and no process listens on. The search starts at an offset derived from
    /// the random `id`, so that other servers on the machine rarely choose the same port.
    pub fn allocate_port(&self, id: &SessionId) -> Result<u16, ApiError> {
        let offset = usize::from_str_radix(&id.0, 16).unwrap_or_default() % PORT_RANGE.len();
        for port in PORT_RANGE.cycle().skip(offset).take(PORT_RANGE.len()) {
            if !self.is_port_assigned(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
                return Ok(port);
            }
        }
        Err(LaunchError::NoFreePort { first: PORT_RANGE.start, end: PORT_RANGE.end }.into())
    }

    pub fn is_port_assigned(&self, port: u16) -> bool {
        self.registry.list_snapshots().iter().any(|snapshot| snapshot.record.port == port)
    }
}

/// Returns `raw_name` without surrounding whitespace.
pub fn validate_name(raw_name: &str) -> Result<String, ApiError> {
    let name = raw_name.trim();
    if name.is_empty() {
        Err(LaunchError::EmptyName.into())
    } else if name.chars().count() > MAX_NAME_CHARACTERS {
        Err(LaunchError::NameTooLong { max_characters: MAX_NAME_CHARACTERS }.into())
    } else if name.contains(char::is_control) {
        Err(LaunchError::ControlCharacterInName.into())
    } else {
        Ok(name.to_owned())
    }
}
