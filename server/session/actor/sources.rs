//! Reads the agent's own files that contribute to a session's state: transcripts and its registry.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Notify;

use crate::agent::turn_reader::TurnReader;
use crate::events::Event;
use crate::state::ReducerState;
use crate::watch::files::{FileWatcher, Watch};

#[derive(Default)]
pub struct SourceReaders {
    watches: HashMap<PathBuf, Watch>,
    turn_readers: HashMap<PathBuf, TurnReader>,
}

impl SourceReaders {
    /// Watches the files that `state` names, and returns their new events.
    pub fn read_events(
        &mut self,
        state: &ReducerState,
        file_watcher: &Arc<FileWatcher>,
        file_changed: &Arc<Notify>,
    ) -> Vec<Event> {
        let mut previous = std::mem::take(self);
        if !state.is_live() {
            return Vec::new();
        }
        let Some(adapter) = state.get_adapter() else { return Vec::new() };
        let mut watch_file = |path: &PathBuf| {
            // Its directory may not exist yet; the next call retries.
            if let Some(watch) =
                previous.watches.remove(path).or_else(|| file_watcher.watch(path, file_changed).ok())
            {
                self.watches.insert(path.clone(), watch);
            }
        };
        let mut events = Vec::new();
        let subagents = state.turns.subagents.iter().map(|(id, thread)| (Some(id), thread));
        for (subagent, thread) in subagents.chain([(None, &state.turns.main)]) {
            let Some(path) = thread.transcript.as_ref().map(|transcript| &transcript.value) else { continue };
            watch_file(path);
            let (mut reader, skip_until) = match previous.turn_readers.remove(path) {
                Some(reader) => (reader, state.run_started_at),
                None => {
                    let Some(parser) = adapter.create_turn_parser() else { continue };
                    // An earlier server may have logged some events, and a resumed conversation has older turns.
                    let skip_until = thread.last_transcript_event_at.unwrap_or(state.run_started_at);
                    (TurnReader::new(path.clone(), subagent.cloned(), parser), skip_until)
                }
            };
            events.extend(reader.read().into_iter().flatten().filter(|event| event.at > skip_until));
            self.turn_readers.insert(path.clone(), reader);
        }
        if let Some(path) = &state.registry_path {
            watch_file(&path.value);
            if let Some(event) = adapter.read_registry(&path.value)
                && Some(&event.kind) != state.last_registry_event.as_ref()
            {
                events.push(event);
            }
        }
        events
    }
}
