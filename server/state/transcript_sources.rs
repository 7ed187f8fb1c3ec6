//! What hooks report about a session's transcripts that the transcripts do not contain.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::timestamped::{Timestamped, impl_retained_timestamps};
use crate::time::Time;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptSources {
    /// The main agent's transcripts, sorted by when each last became the current one.
    transcripts: Vec<Timestamped<PathBuf>>,
    /// The size of the context window in tokens, by model name.
    context_windows: BTreeMap<String, Timestamped<u64>>,
}

impl_retained_timestamps!(TranscriptSources { retained: [transcripts, context_windows], ignored: [] });

impl TranscriptSources {
    pub(super) fn set_current_transcript(&mut self, at: Time, path: PathBuf) {
        if self.transcripts.last().is_some_and(|current| current.value == path) {
            return;
        }
        self.transcripts.retain(|transcript| transcript.value != path);
        let index = self.transcripts.partition_point(|transcript| transcript.at <= at);
        self.transcripts.insert(index, Timestamped::new(at, path));
    }

    pub(super) fn set_context_window(&mut self, at: Time, model: String, tokens: u64) {
        if self.get_context_window(&model) != Some(tokens) {
            self.context_windows.insert(model, Timestamped::new(at, tokens));
        }
    }

    /// The current transcript is last.
    pub fn list_transcripts(&self) -> Vec<PathBuf> {
        self.transcripts.iter().map(|transcript| transcript.value.clone()).collect()
    }

    pub fn get_context_window(&self, model: &str) -> Option<u64> {
        self.context_windows.get(model).map(|window| window.value)
    }
}
