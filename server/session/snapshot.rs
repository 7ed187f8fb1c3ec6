//! The state that a session's actor publishes.

use std::sync::Arc;

use super::record::SessionRecord;
use crate::model::Session;
use crate::state::TranscriptSources;

#[derive(Debug, PartialEq)]
pub struct SessionSnapshot {
    /// The session as the API returns it.
    pub session: Session,
    pub transcript_sources: TranscriptSources,
    pub record: SessionRecord,
    /// Whether an agent with an adapter runs in the terminal, including one that the user started in a shell.
    pub has_agent: bool,
}

/// A notification to the subscribers of the session registry.
#[derive(Clone)]
pub enum Change {
    /// A session was added, moved or removed.
    Layout,
    Session(Arc<SessionSnapshot>),
}
