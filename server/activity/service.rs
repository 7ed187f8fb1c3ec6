//! Caches each session's parsed transcripts, and runs queries on them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::report::DelegationCollector;
use super::search::{NegativeCache, search_indexed_transcripts};
use super::session_transcripts::SessionTranscripts;
use super::trace::build_session_trace;
use super::transcript_index::TranscriptIndex;
use crate::config::ConfigHandle;
use crate::model::{ApiError, DelegationReport, RequestError, SearchHit, SessionId, SubagentTrace};
use crate::paths::StatePaths;
use crate::session::{SessionHandle, SessionRegistry};
use crate::threads::run_blocking;

pub struct ActivityService {
    paths: StatePaths,
    config: ConfigHandle,
    registry: Arc<SessionRegistry>,
    transcripts_by_session: Mutex<HashMap<SessionId, Arc<Mutex<SessionTranscripts>>>>,
    negative_cache: NegativeCache,
}

impl ActivityService {
    pub fn new(paths: StatePaths, config: ConfigHandle, registry: Arc<SessionRegistry>) -> Self {
        Self {
            paths,
            config,
            registry,
            transcripts_by_session: Mutex::default(),
            negative_cache: NegativeCache::default(),
        }
    }

    /// Reads the session's transcripts to their ends, and then runs `query`, on a blocking thread.
    pub async fn query_transcripts<T: Send + 'static>(
        &self,
        handle: &SessionHandle,
        query: impl FnOnce(&mut SessionTranscripts) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let config = self.config.load_or_last_valid().await;
        let cache_entry =
            self.transcripts_by_session.lock().unwrap().entry(handle.id.clone()).or_default().clone();
        let handle = handle.clone();
        let paths = self.paths.clone();
        run_blocking(move || {
            let mut transcripts = cache_entry.lock().unwrap();
            transcripts.refresh(&paths, &config.flags, &handle.get_snapshot());
            query(&mut transcripts)
        })
        .await
    }

    /// Like [`Self::query_transcripts`]. `id_or_name` may also be the full id of a removed session.
    pub async fn query_by_id_or_name<T: Send + 'static>(
        &self,
        id_or_name: &str,
        query: impl FnOnce(&mut SessionTranscripts) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        let not_found_error = match self.registry.find_session(id_or_name) {
            Ok(handle) => return self.query_transcripts(&handle, query).await,
            Err(error) => error,
        };
        let config = self.config.load_or_last_valid().await;
        let paths = self.paths.clone();
        let id = SessionId(id_or_name.to_owned());
        run_blocking(move || {
            let transcript_index = TranscriptIndex::load(&paths, &id)?.ok_or(not_found_error)?;
            query(&mut SessionTranscripts::from_index(&config.flags, transcript_index))
        })
        .await
    }

    /// Reads the session's transcripts to their ends, and updates its transcript index.
    pub(super) async fn refresh_transcripts(&self, handle: &SessionHandle) -> Result<(), ApiError> {
        self.query_transcripts(handle, |_| Ok(())).await
    }

    pub(super) fn evict_transcripts(&self, id: &SessionId) {
        self.transcripts_by_session.lock().unwrap().remove(id);
    }

    /// Returns the newest `limit` messages and commands that contain every term of `query`. Blocks on file I/O.
    pub fn search_transcripts(&self, query: &str, limit: usize) -> Result<Vec<SearchHit>> {
        let mut hits = search_indexed_transcripts(&self.paths, &self.negative_cache, query, limit)?;
        for hit in &mut hits {
            hit.removed = self.registry.find_session(&hit.session.0).is_err();
        }
        Ok(hits)
    }

    /// Returns the delegations of all registered sessions.
    pub async fn build_delegation_report(&self) -> Result<DelegationReport, ApiError> {
        let mut collector = DelegationCollector::default();
        for handle in self.registry.list_handles() {
            let query = self.query_transcripts(&handle, |transcripts| {
                Ok(DelegationCollector::from_transcripts(transcripts))
            });
            collector.add(query.await?);
        }
        Ok(collector.into_report())
    }

    /// Searches all registered sessions for the sub-agent `agent_id`.
    pub async fn find_subagent_trace(&self, agent_id: &str) -> Result<SubagentTrace, ApiError> {
        for handle in self.registry.list_handles() {
            let agent_id = agent_id.to_owned();
            let query = self
                .query_transcripts(&handle, move |transcripts| build_session_trace(transcripts, &agent_id));
            if let Ok(trace) = query.await {
                return Ok(trace);
            }
        }
        Err(RequestError::UnknownSubagent { agent_id: agent_id.to_owned() }.into())
    }
}
