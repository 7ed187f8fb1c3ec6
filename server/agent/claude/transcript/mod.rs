//! Claude Code's transcripts: `CONFIG/projects/PROJECT/ID.jsonl`, with sub-agents in `ID/subagents/`.

mod codex_plugin;
mod notifications;
mod parser;
mod records;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::fs_util;
use crate::model::{PluginJob, ThreadStatus};
use crate::transcript::format::{SpawnedSubagent, ThreadMetadata, TranscriptFormat, get_file_stem};
use crate::transcript::parser::RecordParser;

const SUBAGENT_FILE_PREFIX: &str = "agent-";
const SUBAGENT_DIRECTORY: &str = "subagents";

pub struct ClaudeFormat;

/// The content of a sub-agent's `.meta.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sidecar {
    agent_type: Option<String>,
    /// A teammate's `agent_type` is its name.
    spawned_agent_type: Option<String>,
    description: String,
    name: Option<String>,
    tool_use_id: Option<String>,
    parent_agent_id: Option<String>,
    request_shape: Option<String>,
    finished: bool,
    stopped_by_user: bool,
}

/// Returns the id of the sub-agent whose transcript is `path`, or `None` for a main transcript.
pub fn parse_subagent_id(path: &Path) -> Option<&str> {
    get_file_stem(path).strip_prefix(SUBAGENT_FILE_PREFIX)
}

/// Returns the config directory of the Claude Code process that wrote the main transcript `path`.
pub fn infer_config_directory(path: &Path) -> Option<&Path> {
    path.ancestors().nth(3)
}

fn get_subagent_directory(main_path: &Path) -> PathBuf {
    main_path.with_extension("").join(SUBAGENT_DIRECTORY)
}

impl TranscriptFormat for ClaudeFormat {
    /// The file has no header, so it is recognized by its location or by a field of its message records.
    fn detect_transcript(&self, path: &Path, first_line: &[u8]) -> Option<ThreadMetadata> {
        let is_in_projects = path.ancestors().nth(2).is_some_and(|directory| directory.ends_with("projects"));
        let has_message = memchr::memmem::find(first_line, br#""parentUuid""#).is_some();
        (is_in_projects || has_message)
            .then(|| ThreadMetadata { id: get_file_stem(path).to_owned(), ..ThreadMetadata::default() })
    }

    fn create_parser(&self, _metadata: &ThreadMetadata) -> Box<dyn RecordParser> {
        Box::new(parser::Parser::default())
    }

    fn read_sidecar_metadata(&self, path: &Path) -> Option<ThreadMetadata> {
        let id = parse_subagent_id(path)?;
        let json = std::fs::read(self.get_sidecar_path(path)?).unwrap_or_default();
        let sidecar: Sidecar = serde_json::from_slice(&json).unwrap_or_default();
        let final_status = if sidecar.stopped_by_user {
            Some(ThreadStatus::Interrupted)
        } else {
            sidecar.finished.then_some(ThreadStatus::Completed)
        };
        Some(ThreadMetadata {
            id: id.to_owned(),
            is_subagent: true,
            parent: sidecar.parent_agent_id,
            call: sidecar.tool_use_id,
            agent_type: sidecar
                .spawned_agent_type
                .or(sidecar.agent_type)
                .unwrap_or_else(|| "unknown".to_owned()),
            description: sidecar.description,
            name: sidecar.name,
            is_background: sidecar.request_shape.is_some_and(|shape| shape != "foreground"),
            final_status,
            first_own_ordinal: 0,
        })
    }

    fn get_sidecar_path(&self, path: &Path) -> Option<PathBuf> {
        Some(path.with_extension("meta.json"))
    }

    fn find_subagents(&self, main_path: &Path, _unresolved: &[SpawnedSubagent]) -> Vec<(String, PathBuf)> {
        fs_util::list_files_with_extension(&get_subagent_directory(main_path), "jsonl")
            .filter_map(|path| Some((parse_subagent_id(&path)?.to_owned(), path)))
            .collect()
    }

    fn list_subagent_directories(&self, main_path: &Path, _unresolved: &[SpawnedSubagent]) -> Vec<PathBuf> {
        vec![get_subagent_directory(main_path)]
    }

    fn get_main_path(&self, path: &Path) -> Option<PathBuf> {
        parse_subagent_id(path)?;
        let subagent_directory =
            path.ancestors().find(|directory| directory.ends_with(SUBAGENT_DIRECTORY))?;
        Some(subagent_directory.parent()?.with_added_extension("jsonl"))
    }

    fn get_report_markers(&self) -> &'static [&'static str] {
        &[r#""agentId""#, notifications::TASK_TAG, notifications::TEAMMATE_TAG]
    }

    fn get_forwarding_call(&self, agent_type: &str) -> Option<&'static str> {
        (agent_type == codex_plugin::AGENT_TYPE).then_some(codex_plugin::FORWARDING_CALL)
    }

    fn find_plugin(&self, agent_type: &str) -> Option<&'static str> {
        agent_type.starts_with(codex_plugin::AGENT_TYPE_PREFIX).then_some(codex_plugin::NAME)
    }

    fn list_plugin_jobs(
        &self,
        main_path: &Path,
        cwd: &Path,
        is_own_thread: &dyn Fn(&str) -> bool,
    ) -> Vec<PluginJob> {
        codex_plugin::list_jobs(infer_config_directory(main_path), cwd, is_own_thread)
    }
}
