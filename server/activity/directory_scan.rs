//! Finds the delegations in any directory of transcripts. Only a summary of each stays in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::report::DelegationCollector;
use super::{parallel, trace};
use crate::agent;
use crate::model::{ApiError, DelegationReport, LaunchError, RequestError, SubagentTrace};
use crate::transcript::{FlagConfig, TranscriptFormat, TranscriptTree};

/// Files that are read together: sub-agents with the main transcript that receives their reports, or a single file.
struct TranscriptGroup {
    main_transcript: Option<(PathBuf, &'static dyn TranscriptFormat)>,
    files: Vec<PathBuf>,
}

impl TranscriptGroup {
    /// Appends an error message to `unreadable` for each file that cannot be read.
    fn read_tree(self, flag_config: &FlagConfig, unreadable: &mut Vec<String>) -> TranscriptTree {
        let open_subagent = |path: PathBuf| match agent::open_transcript(&path) {
            Ok(thread) => thread.filter(|thread| thread.metadata.is_subagent),
            Err(error) => {
                unreadable.push(format!("{}: {error}", path.display()));
                None
            }
        };
        let subagents = self.files.into_iter().filter_map(open_subagent).collect();
        TranscriptTree::from_subagents(self.main_transcript, subagents, flag_config, unreadable)
    }
}

pub fn build_report(directory: &Path, flag_config: &FlagConfig) -> Result<DelegationReport> {
    let mut total = DelegationCollector::default();
    let scan_group = |group: TranscriptGroup| {
        let mut collector = DelegationCollector::default();
        let tree = group.read_tree(flag_config, &mut collector.unreadable);
        collector.delegations = tree.subagents().map(|thread| thread.build_delegation(flag_config)).collect();
        collector.skipped_lines = tree.threads.iter().map(|thread| thread.skipped_lines).sum();
        collector
    };
    for collector in parallel::map_unordered(group_transcripts(directory, &mut total.unreadable)?, scan_group)
    {
        total.add(collector);
    }
    Ok(total.into_report())
}

pub fn find_trace(directory: &Path, agent_id: &str, flag_config: &FlagConfig) -> Result<SubagentTrace> {
    let is_target = |path: &PathBuf| matches!(agent::open_transcript(path), Ok(Some(thread)) if thread.metadata.id == agent_id);
    let build_not_found_error = || RequestError::UnknownSubagent { agent_id: agent_id.to_owned() };
    let group = group_transcripts(directory, &mut Vec::new())?
        .into_iter()
        .find(|group| group.files.iter().any(is_target));
    let tree = group.ok_or_else(build_not_found_error)?.read_tree(flag_config, &mut Vec::new());
    let thread =
        tree.subagents().find(|thread| thread.metadata.id == agent_id).ok_or_else(build_not_found_error)?;
    trace::build_thread_trace(thread, flag_config, str::to_owned)
}

fn group_transcripts(directory: &Path, unreadable: &mut Vec<String>) -> Result<Vec<TranscriptGroup>> {
    let convert_error = |error: std::io::Error| {
        ApiError::from(LaunchError::DirectoryUnreadable {
            path: directory.display().to_string(),
            cause: error.to_string(),
        })
    };
    let directory = directory.read_dir().and_then(|_| directory.canonicalize()).map_err(convert_error)?;
    let formats = agent::list_transcript_formats();
    let mut groups_by_main_path = BTreeMap::new();
    let mut single_files = Vec::new();
    for file in list_transcripts(directory, unreadable) {
        match formats.iter().find_map(|&format| Some((format.get_main_path(&file)?, format))) {
            Some((main_path, format)) => {
                let group =
                    groups_by_main_path.entry(main_path).or_insert_with_key(|main_path| TranscriptGroup {
                        main_transcript: main_path.exists().then(|| (main_path.clone(), format)),
                        files: Vec::new(),
                    });
                group.files.push(file);
            }
            None => single_files.push(TranscriptGroup { main_transcript: None, files: vec![file] }),
        }
    }
    Ok(groups_by_main_path.into_values().chain(single_files).collect())
}

/// Symbolic links to directories are not followed, since they may form a cycle.
fn list_transcripts(directory: PathBuf, unreadable: &mut Vec<String>) -> Vec<PathBuf> {
    let format_error = |error: &walkdir::Error| {
        let cause = error.io_error().map_or_default(ToString::to_string);
        format!("{}: {cause}", error.path().unwrap_or(&directory).display())
    };
    let entries = WalkDir::new(&directory).into_iter();
    let entries =
        entries.filter_map(|entry| entry.inspect_err(|error| unreadable.push(format_error(error))).ok());
    entries
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "jsonl"))
        .filter(|entry| entry.file_type().is_file() || entry.path().is_file())
        .map(DirEntry::into_path)
        .collect()
}
