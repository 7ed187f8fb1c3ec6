//! One transcript file, read incrementally.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::event::{Call, EntryPosition, TranscriptEvent};
use super::failure_tracker::Failure;
use super::flag_config::FlagConfig;
use super::format::{SpawnedSubagent, ThreadMetadata, TranscriptFormat};
use super::lines;
use super::parser::Parser;
use super::summary::ThreadSummary;
use crate::model::{Delegation, EntryId, EntryRef, Flag, FlagKind, Millis, ThreadStatus};
use crate::text::truncate_line;

/// A page of the timeline ends at the first line after this many entries that leaves no call open.
const MIN_PAGE_ENTRIES: u64 = 50;
const MAX_DESCRIPTION_CHARACTERS: usize = 60;

/// An event about a sub-agent in its parent's transcript.
pub enum SubagentUpdate {
    Spawned(SpawnedSubagent),
    Reported { agent: String, status: Option<ThreadStatus>, characters: u64, at: Millis },
}

impl SubagentUpdate {
    fn from_event(position: EntryPosition, event: &TranscriptEvent) -> Option<Self> {
        match *event {
            TranscriptEvent::Spawned { agent, call } => Some(Self::Spawned(SpawnedSubagent {
                id: agent.into(),
                call_id: call.into(),
                at: position.at,
            })),
            TranscriptEvent::Report { agent: Some(agent), status, text, .. } => {
                let characters = text.unwrap_or_default().chars().count() as u64;
                Some(Self::Reported { agent: agent.into(), status, characters, at: position.at })
            }
            _ => None,
        }
    }
}

/// The reports that a sub-agent's parent received from it.
#[derive(Clone, Default)]
pub struct ReceivedReports {
    /// The characters of each report.
    pub character_counts: Vec<u64>,
    pub status: Option<ThreadStatus>,
    pub at: Millis,
}

pub struct Thread {
    pub path: PathBuf,
    pub format: &'static dyn TranscriptFormat,
    pub metadata: ThreadMetadata,
    pub summary: ThreadSummary,
    pub received_reports: Option<ReceivedReports>,
    pub skipped_lines: u64,
    /// Where each page of the timeline starts.
    pub page_offsets: Vec<u64>,
    entries_before_page: u64,
    parser: Parser,
    pub(super) offset: u64,
    /// The file's length at the last read. It exceeds `offset` if the last line is incomplete.
    length: u64,
}

impl Thread {
    /// Opens `path` in the first of `formats` that recognizes it. Returns `None` if none does, or if
    /// the file has no complete line yet.
    pub fn open(path: &Path, formats: &[&'static dyn TranscriptFormat]) -> io::Result<Option<Self>> {
        for &format in formats {
            if let Some(metadata) = format.read_sidecar_metadata(path) {
                return Ok(Some(Self::new(path.to_owned(), format, metadata)));
            }
        }
        let mut thread = None;
        lines::read(path, 0, |line| {
            thread = formats.iter().find_map(|&format| {
                let metadata = format.detect_transcript(path, line.content.unwrap_or_default())?;
                Some(Self::new(path.to_owned(), format, metadata))
            });
            ControlFlow::Break(())
        })?;
        Ok(thread)
    }

    pub(super) fn new(
        path: PathBuf,
        format: &'static dyn TranscriptFormat,
        metadata: ThreadMetadata,
    ) -> Self {
        Self {
            parser: Parser::new(format.create_parser(&metadata)),
            summary: ThreadSummary::default(),
            received_reports: None,
            skipped_lines: 0,
            page_offsets: vec![0],
            entries_before_page: 0,
            offset: 0,
            length: 0,
            path,
            format,
            metadata,
        }
    }

    /// Reads the appended lines, and returns whether the file grew. Fails with `UnexpectedEof` if it was truncated.
    pub fn read_appended(
        &mut self,
        flag_config: &FlagConfig,
        updates: &mut Vec<SubagentUpdate>,
    ) -> io::Result<bool> {
        let length = self.path.metadata()?.len();
        if length < self.offset {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if std::mem::replace(&mut self.length, length) == length {
            return Ok(false);
        }
        let forwarding_terms = self.get_forwarding_call(flag_config);
        self.offset = lines::read(&self.path, self.offset, |line| {
            let parsed = self.parser.parse(&line, &mut |position, event| {
                updates.extend(SubagentUpdate::from_event(position, &event));
                self.summary.apply(position, event, flag_config, forwarding_terms);
            });
            self.skipped_lines += u64::from(parsed.is_err());
            if self.summary.entry_count >= self.entries_before_page + MIN_PAGE_ENTRIES
                && self.parser.has_no_open_calls()
            {
                self.entries_before_page = self.summary.entry_count;
                self.page_offsets.push(line.end);
            }
            ControlFlow::Continue(())
        })?;
        Ok(true)
    }

    /// Parses only the lines that can contain a sub-agent's report, and those that may be corrupt.
    pub(super) fn scan_reports(&mut self, updates: &mut Vec<SubagentUpdate>) -> io::Result<()> {
        let markers: Vec<_> =
            self.format.get_report_markers().iter().map(memchr::memmem::Finder::new).collect();
        self.offset = lines::read(&self.path, self.offset, |line| {
            let has_marker = |content: &[u8]| markers.iter().any(|marker| marker.find(content).is_some());
            if line.content.is_none_or(|content| {
                !content.starts_with(b"{") || !content.ends_with(b"}") || has_marker(content)
            }) {
                let parsed = self.parser.parse(&line, &mut |position, event| {
                    updates.extend(SubagentUpdate::from_event(position, &event))
                });
                self.skipped_lines += u64::from(parsed.is_err());
            }
            ControlFlow::Continue(())
        })?;
        Ok(())
    }

    /// Parses the lines in the byte `range` again, and passes each event to `on_event`.
    pub fn replay(
        &self,
        range: std::ops::Range<u64>,
        mut on_event: impl FnMut(EntryPosition, TranscriptEvent),
    ) -> io::Result<()> {
        let mut parser = Parser::new(self.format.create_parser(&self.metadata));
        let read = lines::read(&self.path, range.start, |line| {
            if line.start >= range.end {
                return ControlFlow::Break(());
            }
            parser.parse(&line, &mut on_event).ok();
            ControlFlow::Continue(())
        });
        read.map(drop)
    }

    /// Whether the transcript has a prompt at or after `since`.
    pub fn has_prompt_since(&self, since: Millis) -> bool {
        let mut has_prompt = false;
        let result = self.replay(0..u64::MAX, |position, event| {
            has_prompt |= matches!(event, TranscriptEvent::Prompt(_)) && position.at >= since;
        });
        if let Err(error) = result {
            tracing::warn!("cannot read {}: {error}", self.path.display());
        }
        has_prompt
    }

    /// Returns the terms of the tool call that this thread exists to make, if it only forwards.
    fn get_forwarding_call<'a>(&self, flag_config: &'a FlagConfig) -> Option<&'a str> {
        let agent_type = &self.metadata.agent_type;
        let configured = flag_config.forwarders.get(agent_type).map(String::as_str);
        configured.or(self.format.get_forwarding_call(agent_type))
    }

    pub fn status(&self) -> ThreadStatus {
        let reported_status = self
            .received_reports
            .as_ref()
            .filter(|received_reports| received_reports.at >= self.summary.last_event_at)
            .and_then(|received_reports| received_reports.status);
        match self.summary.status {
            ThreadStatus::Running => {
                reported_status.or(self.metadata.final_status).unwrap_or(ThreadStatus::Running)
            }
            ended => ended,
        }
    }

    pub fn find_running_call(&self) -> Option<&Call> {
        // An agent that was killed and resumed never records a result for its earlier calls.
        let call = self.parser.open_calls().find(|call| call.position.at >= self.summary.last_prompt_at);
        call.filter(|_| self.status() == ThreadStatus::Running)
    }

    pub fn description(&self) -> String {
        let description = &self.metadata.description;
        let text = if description.is_empty() { &self.summary.first_prompt } else { description };
        truncate_line(text, MAX_DESCRIPTION_CHARACTERS)
    }

    pub fn get_entry_ref(&self, entry: EntryId) -> EntryRef {
        EntryRef { thread: self.metadata.id.clone(), entry }
    }

    pub fn build_flag(&self, kind: FlagKind, subject: &str, count: u32, position: EntryPosition) -> Flag {
        let subagent = self.metadata.is_subagent.then(|| self.description());
        Flag {
            kind,
            subagent,
            subject: subject.to_owned(),
            count,
            at: position.at,
            entry_ref: self.get_entry_ref(position.entry),
        }
    }

    /// Returns the flags that depend only on the transcript: all except `stalled`.
    pub fn list_flags(&self, flag_config: &FlagConfig) -> Vec<Flag> {
        let summary = &self.summary;
        let is_completed = self.status() == ThreadStatus::Completed;
        let flag_failure = |kind| {
            move |failure: &Failure| self.build_flag(kind, &failure.subject, failure.count, failure.position)
        };
        let missing_call =
            self.get_forwarding_call(flag_config).filter(|_| is_completed && !summary.has_forwarded);
        let percent = summary
            .context_window
            .and_then(|window| summary.context_tokens.saturating_mul(100).checked_div(window));
        let nearly_full =
            percent.filter(|&percent| (1..=percent).contains(&flag_config.context_percent.into()));
        let flags = [
            summary.failures.latest_loop.as_ref().map(flag_failure(FlagKind::Loop)),
            summary
                .failures
                .find_unresolved_failure()
                .filter(|_| is_completed)
                .map(flag_failure(FlagKind::Unverified)),
            missing_call.map(|terms| self.build_flag(FlagKind::NotDelegated, terms, 0, summary.last_entry)),
            nearly_full.map(|percent| {
                self.build_flag(FlagKind::Context, "", percent.min(100) as u32, summary.last_entry)
            }),
        ];
        flags.into_iter().flatten().collect()
    }

    pub fn build_delegation(&self, flag_config: &FlagConfig) -> Delegation {
        let (metadata, summary) = (&self.metadata, &self.summary);
        Delegation {
            agent_id: metadata.id.clone(),
            parent_agent_id: metadata.parent.clone(),
            agent_type: metadata.agent_type.clone(),
            plugin: self.format.find_plugin(&metadata.agent_type).map(str::to_owned),
            description: self.description(),
            instruction: summary.first_prompt.clone(),
            background: metadata.is_background,
            status: self.status(),
            started: summary.started_at,
            duration_ms: summary.last_event_at.saturating_sub(summary.started_at),
            messages: summary.messages,
            tool_calls: summary.tool_calls,
            tool_results: summary.tool_results,
            tool_errors: summary.tool_errors,
            output_tokens: summary.output_tokens,
            chars_written: summary.chars_written,
            // A report may wait in a queue until the parent's next turn.
            chars_returned: self
                .received_reports
                .as_ref()
                .map_or(summary.final_message_chars, |received_reports| {
                    received_reports.character_counts.iter().sum()
                }),
            flags: self.list_flags(flag_config).iter().map(|flag| flag.kind).collect(),
        }
    }
}
