//! Distinguishes a stall from long-running work. Processes are sampled only while a running
//! session's transcript does not grow.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::session_transcripts::SessionTranscripts;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Flag, FlagKind, Millis, State};
use crate::paths::StatePaths;
use crate::session::processes::ProcessTree;
use crate::session::{SessionHandle, SessionRegistry};
use crate::text::truncate_line;
use crate::time::Time;
use crate::transcript::{EntryPosition, Thread};

/// The number of process samples within `stalled_after_seconds`.
const SAMPLES_PER_THRESHOLD: u64 = 4;
/// Processes that use at most this share of one core are idle, like a development server that only runs timers.
const MAX_IDLE_CPU_PERCENT: u64 = 1;

#[derive(Clone)]
struct CpuSample {
    sampled_at: Millis,
    cpu_ms_by_pid: BTreeMap<u32, u64>,
}

impl CpuSample {
    /// A changed set of processes also counts as work: a build's compilers can exit between two samples.
    fn shows_work_since(&self, previous: &Self) -> bool {
        let sum_cpu_ms = |sample: &Self| sample.cpu_ms_by_pid.values().sum::<u64>();
        let used_cpu_ms = sum_cpu_ms(self).saturating_sub(sum_cpu_ms(previous));
        let elapsed_ms = self.sampled_at - previous.sampled_at;
        !self.cpu_ms_by_pid.keys().eq(previous.cpu_ms_by_pid.keys())
            || used_cpu_ms * 100 > elapsed_ms * MAX_IDLE_CPU_PERCENT
    }
}

#[derive(Clone)]
pub struct StallDetector {
    paths: StatePaths,
    registry: Arc<SessionRegistry>,
    handle: SessionHandle,
    last_sample: Option<CpuSample>,
    /// When the session's processes or jobs were last found working.
    last_work_at: Millis,
}

impl StallDetector {
    pub fn new(paths: StatePaths, registry: Arc<SessionRegistry>, handle: SessionHandle) -> Self {
        Self { paths, registry, handle, last_sample: None, last_work_at: 0 }
    }

    /// Returns a flag for each stalled thread, and the delay until the next check. Blocks on the process table.
    pub fn detect_stalls(&mut self, transcripts: &SessionTranscripts) -> (Vec<Flag>, Option<Duration>) {
        let snapshot = self.handle.get_snapshot();
        let status = &snapshot.session.status;
        let threshold_ms = u64::from(transcripts.flag_config.stalled_after_seconds) * 1000;
        if status.state != State::Running || threshold_ms == 0 {
            self.last_sample = None;
            return (Vec::new(), None);
        }
        let now = Time::now().millis();
        let interval_ms = threshold_ms / SAMPLES_PER_THRESHOLD;
        let get_last_event_time = |thread: &Thread| thread.summary.last_event_at.max(status.since);
        let candidates = list_stall_candidates(transcripts);
        let has_inactive_thread = |duration_ms: u64| {
            candidates.iter().any(|thread| get_last_event_time(thread) + duration_ms <= now)
        };
        if !has_inactive_thread(interval_ms) {
            self.last_sample = None;
        } else if self.last_sample.as_ref().is_none_or(|sample| sample.sampled_at + interval_ms <= now) {
            let sample = self.sample_processes(&candidates, now);
            let is_working = match &self.last_sample {
                Some(last_sample) => sample.shows_work_since(last_sample),
                // After a server restart, existing processes count as working until there is a second sample.
                None => !sample.cpu_ms_by_pid.is_empty() && has_inactive_thread(threshold_ms),
            };
            // A delegated job has its own stall detection.
            if is_working || self.registry.count_running_jobs(Some(&self.handle.id)) > 0 {
                self.last_work_at = now;
            }
            self.last_sample = Some(sample);
        }

        let mut stalls = Vec::new();
        for thread in candidates {
            let mut inactive_since = get_last_event_time(thread);
            // Process activity does not count for a sub-agent that waits for its model.
            if thread.find_running_call().is_some() || !thread.metadata.is_subagent {
                inactive_since = inactive_since.max(self.last_work_at);
            }
            if inactive_since + threshold_ms <= now {
                stalls.push(build_stall_flag(thread, inactive_since));
            }
        }
        (stalls, Some(Duration::from_millis(interval_ms)))
    }

    /// Excludes the agent's process group, which uses CPU for its spinner. Commands run in other groups.
    /// Its MCP servers share its group, and count while one of `candidates` calls one of their tools.
    fn sample_processes(&self, candidates: &[&Thread], sampled_at: Millis) -> CpuSample {
        let processes =
            ProcessTree::new(&self.paths, &self.handle.id).map_or_default(ProcessTree::list_processes);
        let mut running_calls = candidates.iter().filter_map(|thread| thread.find_running_call());
        // The name of an MCP tool has the form `mcp__SERVER__TOOL`.
        let calls_mcp_tool = running_calls.any(|call| call.tool.starts_with("mcp__"));
        let mut cpu_ms_by_pid = BTreeMap::new();
        if let Some((agent_process, other_processes)) = processes.split_first() {
            for process in other_processes {
                if calls_mcp_tool || process.group_id != agent_process.group_id {
                    cpu_ms_by_pid.insert(process.pid, process.cpu_ms);
                }
            }
        }
        CpuSample { sampled_at, cpu_ms_by_pid }
    }
}

fn build_stall_flag(thread: &Thread, inactive_since: Millis) -> Flag {
    let (subject, position) = match thread.find_running_call() {
        Some(call) if call.subject.is_empty() => (call.tool.as_str(), call.position),
        Some(call) => (call.subject.as_str(), call.position),
        None => ("", thread.summary.last_entry),
    };
    let position = EntryPosition { at: inactive_since, ..position };
    // A stall has no failure count or percentage, so the flag's `count` is 0.
    thread.build_flag(FlagKind::Stalled, &truncate_line(subject, MAX_SUBJECT_CHARACTERS), 0, position)
}

/// Returns the running threads, except those that wait in a call for a running sub-agent.
fn list_stall_candidates(transcripts: &SessionTranscripts) -> Vec<&Thread> {
    let running_threads: Vec<_> = transcripts.running_threads().collect();
    let is_parent = |thread: &Thread| {
        // The sub-agents of the main thread have no parent id.
        let id_as_parent = thread.metadata.is_subagent.then_some(&thread.metadata.id);
        running_threads
            .iter()
            .any(|other| other.metadata.is_subagent && other.metadata.parent.as_ref() == id_as_parent)
    };
    running_threads
        .iter()
        .copied()
        .filter(|thread| thread.find_running_call().is_none() || !is_parent(thread))
        .collect()
}
