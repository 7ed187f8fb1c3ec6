//! The parsed transcripts of one session.

use std::path::PathBuf;

use super::transcript_index::TranscriptIndex;
use crate::agent;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Activity, ApiError, Flag, Millis, RequestError, RunningTool, State, ThreadStatus};
use crate::paths::StatePaths;
use crate::session::SessionSnapshot;
use crate::text::truncate_line;
use crate::transcript::{FlagConfig, Thread, TranscriptTree};

#[derive(Default)]
pub struct SessionTranscripts {
    pub flag_config: FlagConfig,
    /// One for each `/clear` or `/new`, the current one last.
    pub trees: Vec<TranscriptTree>,
    pub cwd: PathBuf,
    /// Whether the session is running or waiting. A killed agent leaves its threads and calls open.
    is_active: bool,
    /// The time of the last launch. Threads that were open before it were interrupted.
    launched_at: Millis,
    stored_index: Option<TranscriptIndex>,
    /// Set by the watcher, since detecting a stall also needs process samples.
    pub(super) stalls: Vec<Flag>,
}

impl SessionTranscripts {
    pub(super) fn from_index(flag_config: &FlagConfig, transcript_index: TranscriptIndex) -> Self {
        let mut transcripts = Self { cwd: transcript_index.cwd, ..Self::default() };
        transcripts.read_trees(flag_config, &transcript_index.transcripts);
        transcripts
    }

    pub(super) fn refresh(
        &mut self,
        paths: &StatePaths,
        flag_config: &FlagConfig,
        snapshot: &SessionSnapshot,
    ) {
        let SessionSnapshot { session, transcript_sources: sources, .. } = snapshot;
        self.cwd = session.cwd.clone().into();
        self.is_active = matches!(session.status.state, State::Running | State::Waiting);
        self.launched_at = session.status.launched;
        let transcript_paths = sources.list_transcripts();
        if transcript_paths.is_empty() {
            return;
        }
        self.read_trees(flag_config, &transcript_paths);
        for summary in
            self.trees.iter_mut().flat_map(|tree| &mut tree.threads).map(|thread| &mut thread.summary)
        {
            summary.context_window = sources.get_context_window(&summary.model).or(summary.context_window);
        }

        let subagents =
            self.trees.iter().flat_map(TranscriptTree::subagents).map(|thread| thread.path.clone()).collect();
        let transcript_index = TranscriptIndex {
            id: session.id.clone(),
            name: session.name.clone(),
            cwd: self.cwd.clone(),
            created: session.created,
            transcripts: transcript_paths,
            subagents,
        };
        let stored_index =
            self.stored_index.take().or_else(|| TranscriptIndex::load(paths, &transcript_index.id).ok()?);
        if stored_index.as_ref() != Some(&transcript_index)
            && let Err(error) = transcript_index.save(paths)
        {
            tracing::error!("{error:#}");
            return;
        }
        self.stored_index = Some(transcript_index);
    }

    fn read_trees(&mut self, flag_config: &FlagConfig, transcript_paths: &[PathBuf]) {
        let mut previous_trees = std::mem::take(&mut self.trees);
        if *flag_config != self.flag_config {
            self.flag_config = flag_config.clone();
            previous_trees.clear();
        }
        for path in transcript_paths {
            let index = previous_trees.iter().position(|tree| tree.path == *path);
            let mut tree = index.map_or_else(
                || TranscriptTree::new(path.clone(), agent::list_transcript_formats()),
                |index| previous_trees.remove(index),
            );
            tree.read_appended(&self.flag_config);
            self.trees.push(tree);
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.trees.iter().flat_map(|tree| &tree.threads)
    }

    /// The threads of the current conversation, the main one first.
    pub fn current_threads(&self) -> &[Thread] {
        self.trees.last().map_or(&[], |tree| &tree.threads)
    }

    pub fn find_thread(&self, id: &str) -> Result<&Thread, ApiError> {
        self.threads()
            .find(|thread| thread.metadata.id == id)
            .ok_or_else(|| RequestError::UnknownSubagent { agent_id: id.to_owned() }.into())
    }

    pub fn get_thread_status(&self, thread: &Thread) -> ThreadStatus {
        match thread.status() {
            ThreadStatus::Running if !self.is_active || thread.summary.last_event_at < self.launched_at => {
                ThreadStatus::Interrupted
            }
            status => status,
        }
    }

    pub(super) fn running_threads(&self) -> impl Iterator<Item = &Thread> {
        self.current_threads().iter().filter(|thread| self.get_thread_status(thread) == ThreadStatus::Running)
    }

    pub fn list_thread_flags(&self, thread: &Thread) -> Vec<Flag> {
        let is_running = self.get_thread_status(thread) == ThreadStatus::Running;
        let stalls =
            self.stalls.iter().filter(|stall| is_running && stall.entry_ref.thread == thread.metadata.id);
        thread.list_flags(&self.flag_config).into_iter().chain(stalls.cloned()).collect()
    }

    /// Returns the flags of the threads that have been active since the last prompt.
    pub fn list_current_flags(&self) -> Vec<Flag> {
        let last_prompt_at: Millis =
            self.current_threads().first().map_or(0, |main_thread| main_thread.summary.last_prompt_at);
        let is_recent = |thread: &&Thread| {
            thread.summary.last_event_at >= last_prompt_at
                || self.get_thread_status(thread) == ThreadStatus::Running
        };
        self.current_threads()
            .iter()
            .filter(is_recent)
            .flat_map(|thread| self.list_thread_flags(thread))
            .collect()
    }

    pub(super) fn build_activity(&self) -> Option<Activity> {
        let threads = self.current_threads();
        let main_summary = &threads.first()?.summary;
        let iter_summaries = || threads.iter().map(|thread| &thread.summary);
        let latest_call =
            self.running_threads().filter_map(Thread::find_running_call).max_by_key(|call| call.position.at);
        Some(Activity {
            tool: latest_call.map(|call| RunningTool {
                name: call.tool.clone(),
                subject: truncate_line(&self.to_relative_path(&call.subject), MAX_SUBJECT_CHARACTERS),
                since: call.position.at,
            }),
            running_subagents: self.running_threads().filter(|thread| thread.metadata.is_subagent).count()
                as u32,
            tool_calls: iter_summaries().map(|summary| summary.tool_calls).sum(),
            input_tokens: iter_summaries().map(|summary| summary.input_tokens).sum(),
            output_tokens: iter_summaries().map(|summary| summary.output_tokens).sum(),
            context_tokens: main_summary.context_tokens,
            context_window: main_summary.context_window,
            cost_usd: main_summary.cost_usd,
            limits: main_summary.limits.clone(),
            flags: self.list_current_flags(),
            finished: (main_summary.status == ThreadStatus::Completed)
                .then_some(main_summary.last_turn_end_at),
            revision: self.trees.iter().map(TranscriptTree::bytes_read).sum(),
        })
    }

    /// Makes `subject` relative if it is a path in the session's directory.
    pub fn to_relative_path(&self, subject: &str) -> String {
        let relative_path = self.cwd.to_str().and_then(|cwd| subject.strip_prefix(cwd)?.strip_prefix('/'));
        relative_path.unwrap_or(subject).to_owned()
    }
}
