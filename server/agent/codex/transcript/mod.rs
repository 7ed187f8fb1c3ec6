//! Codex's transcripts, called rollouts: `CODEX_HOME/sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.

mod parser;
mod records;
mod tools;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

pub use self::records::RateLimits;
use crate::fs_util;
use crate::model::Millis;
use crate::time::Time;
use crate::transcript::event::Text;
use crate::transcript::format::{SpawnedSubagent, ThreadMetadata, TranscriptFormat, get_file_stem};
use crate::transcript::parser::RecordParser;

const DAY_MILLIS: Millis = 86_400_000;
/// The length of a rollout's file name before the thread id.
const ID_OFFSET: usize = "rollout-2000-01-01T00-00-00-".len();

pub struct CodexFormat;

/// The first record of a rollout.
#[derive(Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
pub enum Header {
    SessionMeta {
        id: String,
        cwd: Option<PathBuf>,
        /// A string for a main thread, and an object for a sub-agent or the automatic reviewer.
        #[serde(default)]
        source: Value,
        subagent_history_start_ordinal: Option<u64>,
    },
}

impl Header {
    /// Codex's internal threads, such as the automatic reviewer, do not count as sub-agents.
    fn into_metadata(self) -> ThreadMetadata {
        let Self::SessionMeta { id, source, subagent_history_start_ordinal, .. } = self;
        let spawn = &source["subagent"]["thread_spawn"];
        let get_string = |key: &str| spawn[key].as_str().map(str::to_owned);
        let is_nested = spawn["depth"].as_u64() > Some(1);
        let task_name = spawn["agent_path"].as_str().and_then(|path| path.rsplit('/').next());
        ThreadMetadata {
            id,
            is_subagent: spawn.is_object(),
            parent: if is_nested { get_string("parent_thread_id") } else { None },
            agent_type: get_string("agent_role").unwrap_or_else(|| "default".to_owned()),
            description: task_name.unwrap_or_default().to_owned(),
            is_background: true,
            first_own_ordinal: subagent_history_start_ordinal.unwrap_or(0),
            ..ThreadMetadata::default()
        }
    }
}

impl TranscriptFormat for CodexFormat {
    fn detect_transcript(&self, path: &Path, first_line: &[u8]) -> Option<ThreadMetadata> {
        if let Ok(header) = serde_json::from_slice::<Header>(first_line) {
            return Some(header.into_metadata());
        }
        let stem = get_file_stem(path);
        stem.starts_with("rollout-")
            .then(|| ThreadMetadata { id: stem.to_owned(), ..ThreadMetadata::default() })
    }

    fn create_parser(&self, metadata: &ThreadMetadata) -> Box<dyn RecordParser> {
        Box::new(parser::Parser::new(metadata.first_own_ordinal))
    }

    fn decode_output(&self, output: Text) -> String {
        tools::unwrap_output(&output.parts())
    }

    fn find_subagents(&self, main_path: &Path, unresolved: &[SpawnedSubagent]) -> Vec<(String, PathBuf)> {
        let mut listings = HashMap::new();
        let mut find_rollout = |&SpawnedSubagent { ref id, at, .. }: &SpawnedSubagent| {
            // The clock or the time zone may have differed when the file was created.
            [at, at.saturating_sub(DAY_MILLIS), at + DAY_MILLIS].into_iter().find_map(|at| {
                let listing = listings.entry(get_day_directory(main_path, at)?);
                listing.or_insert_with_key(|directory| list_rollouts_by_id(directory)).remove_entry(id)
            })
        };
        unresolved.iter().filter_map(&mut find_rollout).collect()
    }

    fn list_subagent_directories(&self, main_path: &Path, unresolved: &[SpawnedSubagent]) -> Vec<PathBuf> {
        unresolved.iter().filter_map(|subagent| get_day_directory(main_path, subagent.at)).collect()
    }
}

/// Codex stores a rollout under the local date of its start.
fn get_day_directory(main_path: &Path, at: Millis) -> Option<PathBuf> {
    Some(main_path.ancestors().nth(4)?.join(Time::from_millis(at).format_local("%Y/%m/%d")))
}

fn list_rollouts_by_id(directory: &Path) -> HashMap<String, PathBuf> {
    fs_util::list_files_with_extension(directory, "jsonl")
        .filter_map(|path| Some((get_file_stem(&path).get(ID_OFFSET..)?.to_owned(), path)))
        .collect()
}
