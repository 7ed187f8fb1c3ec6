//! A main agent's transcript, with those of its sub-agents.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::flag_config::FlagConfig;
use super::format::{SpawnedSubagent, ThreadMetadata, TranscriptFormat};
use super::thread::{ReceivedReports, SubagentUpdate, Thread};
use crate::model::ThreadStatus;

pub struct TranscriptTree {
    /// The main transcript.
    pub path: PathBuf,
    /// The main thread comes first. Empty until the format of its file is detected.
    pub threads: Vec<Thread>,
    candidate_formats: Vec<&'static dyn TranscriptFormat>,
    opened_paths: HashSet<PathBuf>,
    /// Sub-agents whose transcripts have not been found yet.
    unresolved_subagents: Vec<SpawnedSubagent>,
    /// By sub-agent id or name. A report may be read before its sender's transcript is found.
    reports_by_sender: HashMap<String, ReceivedReports>,
}

impl TranscriptTree {
    pub fn new(path: PathBuf, candidate_formats: Vec<&'static dyn TranscriptFormat>) -> Self {
        Self {
            path,
            threads: Vec::new(),
            candidate_formats,
            opened_paths: HashSet::new(),
            unresolved_subagents: Vec::new(),
            reports_by_sender: HashMap::new(),
        }
    }

    /// Reads `subagents` once, and from the transcript `main` only their reports.
    /// Appends a message to `read_errors` for each file that cannot be read.
    pub fn from_subagents(
        main: Option<(PathBuf, &'static dyn TranscriptFormat)>,
        subagents: Vec<Thread>,
        flag_config: &FlagConfig,
        read_errors: &mut Vec<String>,
    ) -> Self {
        let main = main.map(|(path, format)| Thread::new(path, format, ThreadMetadata::default()));
        let mut tree = Self::new(main.as_ref().map_or_default(|main| main.path.clone()), Vec::new());
        let mut updates = Vec::new();
        for mut thread in main.into_iter().chain(subagents) {
            let result = if thread.metadata.is_subagent {
                thread.read_appended(flag_config, &mut updates).map(|_has_grown| ())
            } else {
                thread.scan_reports(&mut updates)
            };
            match result {
                Ok(()) => tree.threads.push(thread),
                Err(error) => read_errors.push(format!("{}: {error}", thread.path.display())),
            }
        }
        tree.apply_updates(updates);
        tree
    }

    /// Reads the appended lines of every thread. A missing or unreadable file is retried at the next call.
    pub fn read_appended(&mut self, flag_config: &FlagConfig) {
        if self.threads.is_empty() {
            let Ok(Some(main)) = Thread::open(&self.path, &self.candidate_formats) else { return };
            self.opened_paths.insert(self.path.clone());
            self.threads.push(main);
        }
        let mut index = 0;
        let mut updates = Vec::new();
        while let Some(thread) = self.threads.get_mut(index) {
            let has_grown = match thread.read_appended(flag_config, &mut updates) {
                Ok(has_grown) => has_grown,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    *self = Self::new(self.path.clone(), self.candidate_formats.clone());
                    return self.read_appended(flag_config);
                }
                Err(_) => false,
            };
            if (has_grown || thread.status() == ThreadStatus::Running)
                && let Some(metadata) = thread.format.read_sidecar_metadata(&thread.path)
            {
                thread.metadata = metadata;
            }
            index += 1;
            if index == self.threads.len() {
                self.apply_updates(std::mem::take(&mut updates));
                self.open_new_subagents();
            }
        }
    }

    pub fn subagents(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| thread.metadata.is_subagent)
    }

    /// Grows with every line that is read.
    pub fn bytes_read(&self) -> u64 {
        self.threads.iter().map(|thread| thread.offset).sum()
    }

    /// Returns the directories in which any new or changed file may belong to this tree.
    pub fn list_subagent_directories(&self) -> Vec<PathBuf> {
        let Some(main) = self.threads.first() else { return Vec::new() };
        main.format.list_subagent_directories(&self.path, &self.unresolved_subagents)
    }

    fn apply_updates(&mut self, updates: Vec<SubagentUpdate>) {
        for update in updates {
            match update {
                SubagentUpdate::Spawned(subagent) => self.unresolved_subagents.push(subagent),
                SubagentUpdate::Reported { agent, status, characters, at } => {
                    let reports = self.reports_by_sender.entry(agent).or_default();
                    reports.character_counts.push(characters);
                    reports.status = status;
                    reports.at = at;
                }
            }
        }
        for thread in &mut self.threads {
            let find_by_name = || self.reports_by_sender.get(thread.metadata.name.as_ref()?);
            thread.received_reports =
                self.reports_by_sender.get(&thread.metadata.id).or_else(find_by_name).cloned();
        }
    }

    fn open_new_subagents(&mut self) {
        let format = self.threads[0].format;
        for (id, path) in format.find_subagents(&self.path, &self.unresolved_subagents) {
            if self.opened_paths.contains(&path) || self.open_subagent(&id, &path, format) {
                self.unresolved_subagents.retain(|subagent| subagent.id != id);
            }
        }
    }

    /// Returns whether the transcript at `path` could be opened.
    fn open_subagent(&mut self, id: &str, path: &Path, format: &'static dyn TranscriptFormat) -> bool {
        let Ok(Some(mut thread)) = Thread::open(path, &[format]) else { return false };
        if let Some(spawned) = self.unresolved_subagents.iter().find(|subagent| subagent.id == id) {
            thread.metadata.call.get_or_insert_with(|| spawned.call_id.clone());
        }
        self.opened_paths.insert(path.to_owned());
        self.threads.push(thread);
        true
    }
}
