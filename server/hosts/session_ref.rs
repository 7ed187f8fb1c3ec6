//! A reference to a local or remote session.

use std::sync::Arc;

use axum::body::Body;
use axum::http::Request;

use super::connection::ResponseFormat;
use super::host::{Host, Mirror};
use crate::model::{
    ApiError, ID_PLACEHOLDER, MARK_READ_PATH, RequestError, Session, SessionId, split_host_suffix,
};
use crate::session::SessionHandle;

#[derive(Clone)]
pub struct SessionRef {
    pub id: SessionId,
    location: Location,
}

#[derive(Clone)]
enum Location {
    Local(SessionHandle),
    /// Holds the session as of the lookup, which is the fallback after its removal from the mirror.
    Remote(Arc<Host>, Arc<Session>),
}

impl SessionRef {
    pub(super) fn new_local(handle: SessionHandle) -> Self {
        Self { id: handle.id.clone(), location: Location::Local(handle) }
    }

    pub(super) fn new_remote(host: Arc<Host>, session: Session) -> Self {
        Self { id: session.id.clone(), location: Location::Remote(host, Arc::new(session)) }
    }

    /// Returns the host of a remote session, and the session's id on that host.
    pub fn get_remote_target(&self) -> Option<(Arc<Host>, &str)> {
        let Location::Remote(host, _) = &self.location else { return None };
        Some((host.clone(), split_host_suffix(&self.id.0)?.0))
    }

    pub fn get_session(&self) -> Session {
        match &self.location {
            Location::Local(handle) => handle.get_session(),
            Location::Remote(host, _) => {
                host.mirror.borrow().apply_connection_state(&self.get_last_known_session())
            }
        }
    }

    /// Like `get_session`, but keeps the last reported state while the host is unreachable.
    pub fn get_last_known_session(&self) -> Session {
        match &self.location {
            Location::Local(handle) => handle.get_session(),
            Location::Remote(host, fallback) => {
                host.mirror.borrow().find_session(&self.id).unwrap_or(fallback).clone()
            }
        }
    }

    pub async fn wait_for(&self, mut predicate: impl FnMut(&Session) -> bool) -> Result<Session, ApiError> {
        let mut mirror = match &self.location {
            Location::Local(handle) => return handle.wait_for(predicate).await,
            Location::Remote(host, _) => host.mirror.subscribe(),
        };
        let mut latest_session = None;
        let is_resolved = |mirror: &Mirror| {
            latest_session = match mirror.find_session(&self.id) {
                Some(session) if !mirror.is_removed => Some(mirror.apply_connection_state(session)),
                _ => None,
            };
            latest_session.as_ref().is_none_or(&mut predicate)
        };
        mirror.wait_for(is_resolved).await.ok();
        latest_session
            .ok_or_else(|| ApiError::from(RequestError::SessionRemoved { session_id: self.id.to_string() }))
    }

    pub async fn mark_read(&self) -> Result<(), ApiError> {
        if let Location::Local(handle) = &self.location {
            return handle.mark_read().await;
        }
        let Some((host, id)) = self.get_remote_target() else { return Ok(()) };
        if !self.get_session().status.unread {
            return Ok(());
        }
        let request = Request::post(MARK_READ_PATH.replace(ID_PLACEHOLDER, id))
            .body(Body::empty())
            .map_err(anyhow::Error::from)?;
        host.wait_for_first_attempt().await?.send_request(request, ResponseFormat::NoContent).await?;
        Ok(())
    }
}
