//! The interface that an agent implements to have its transcripts read.

use std::path::{Path, PathBuf};

use super::event::Text;
use super::parser::RecordParser;
use crate::model::{Millis, PluginJob, ThreadStatus};

/// One agent's transcript format and file layout. The defaults describe an agent without sub-agents.
pub trait TranscriptFormat: Sync {
    /// Returns the metadata of the transcript at `path`, or `None` if the file has another format.
    /// `first_line` is empty if it exceeds the line limit.
    fn detect_transcript(&self, path: &Path, first_line: &[u8]) -> Option<ThreadMetadata>;

    fn create_parser(&self, metadata: &ThreadMetadata) -> Box<dyn RecordParser>;

    /// Returns the text of a tool's `output` without any envelope.
    fn decode_output(&self, output: Text) -> String {
        output.decode().into_owned()
    }

    /// Returns the metadata that is stored outside the transcript at `path`, which can change
    /// while the thread runs. It takes precedence over [`Self::detect_transcript`].
    fn read_sidecar_metadata(&self, _path: &Path) -> Option<ThreadMetadata> {
        None
    }

    /// Returns the file that [`Self::read_sidecar_metadata`] reads.
    fn get_sidecar_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Returns the id and transcript of sub-agents of `main_path`: at least those in `unresolved` that have one.
    fn find_subagents(&self, _main_path: &Path, _unresolved: &[SpawnedSubagent]) -> Vec<(String, PathBuf)> {
        Vec::new()
    }

    /// Returns the directories in which [`Self::find_subagents`] expects new files.
    fn list_subagent_directories(&self, _main_path: &Path, _unresolved: &[SpawnedSubagent]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Returns the transcript that receives the reports of the sub-agent at `path`, if the path implies it.
    fn get_main_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Returns substrings of which every record with a sub-agent's report contains at least one.
    fn get_report_markers(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the terms of the call that a sub-agent of `agent_type` exists to make, if it only forwards.
    fn get_forwarding_call(&self, _agent_type: &str) -> Option<&'static str> {
        None
    }

    /// Returns the name of the plugin that defines `agent_type`, if [`Self::list_plugin_jobs`] reads its jobs.
    fn find_plugin(&self, _agent_type: &str) -> Option<&'static str> {
        None
    }

    /// Returns the jobs that plugins registered in `cwd` for the threads that `is_own_thread` accepts by id.
    fn list_plugin_jobs(
        &self,
        _main_path: &Path,
        _cwd: &Path,
        _is_own_thread: &dyn Fn(&str) -> bool,
    ) -> Vec<PluginJob> {
        Vec::new()
    }
}

/// Identifies the thread that a transcript belongs to.
#[derive(Default)]
pub struct ThreadMetadata {
    pub id: String,
    pub is_subagent: bool,
    /// The id of the sub-agent that started this one. `None` if the main agent did.
    pub parent: Option<String>,
    /// The id of the tool call that started it.
    pub call: Option<String>,
    pub agent_type: String,
    pub description: String,
    /// The name under which its parent receives its reports, if that is not `id`.
    pub name: Option<String>,
    pub is_background: bool,
    /// The final status according to the sidecar file. The transcript does not record every kind of end.
    pub final_status: Option<ThreadStatus>,
    /// The ordinal of the first record that is not a copy of its parent's history.
    pub first_own_ordinal: u64,
}

/// A sub-agent whose start is recorded in its parent's transcript.
pub struct SpawnedSubagent {
    pub id: String,
    pub call_id: String,
    pub at: Millis,
}

pub fn get_file_stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}
