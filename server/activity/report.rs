//! Delegations, and their statistics.

use std::collections::{BTreeMap, HashSet};

use super::session_transcripts::SessionTranscripts;
use crate::model::{
    Bucket, Delegation, DelegationReport, DelegationSummary, PluginJob, Statistics, SummaryStatistics,
    TypeStatistics,
};

/// The maximum tool call count of each histogram bucket except the last.
const BUCKET_UPPER_BOUNDS: [u32; 6] = [0, 2, 5, 10, 20, 50];

#[derive(Default)]
pub struct DelegationCollector {
    pub(super) delegations: Vec<Delegation>,
    pub(super) skipped_lines: u64,
    /// An error message for each file that could not be read.
    pub(super) unreadable: Vec<String>,
    plugin_jobs: Vec<PluginJob>,
}

impl From<DelegationReport> for DelegationCollector {
    fn from(DelegationReport { delegations, summary }: DelegationReport) -> Self {
        let DelegationSummary { skipped_lines, unreadable, plugin_jobs, .. } = summary;
        Self { delegations, skipped_lines, unreadable, plugin_jobs }
    }
}

impl DelegationCollector {
    pub fn from_transcripts(transcripts: &SessionTranscripts) -> Self {
        let build_delegation = |thread| Delegation {
            status: transcripts.get_thread_status(thread),
            flags: transcripts.list_thread_flags(thread).iter().map(|flag| flag.kind).collect(),
            ..thread.build_delegation(&transcripts.flag_config)
        };
        Self {
            delegations: transcripts
                .threads()
                .filter(|thread| thread.metadata.is_subagent)
                .map(build_delegation)
                .collect(),
            skipped_lines: transcripts.threads().map(|thread| thread.skipped_lines).sum(),
            unreadable: Vec::new(),
            plugin_jobs: list_plugin_jobs(transcripts),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.delegations.extend(other.delegations);
        self.skipped_lines += other.skipped_lines;
        self.unreadable.extend(other.unreadable);
        self.plugin_jobs.extend(other.plugin_jobs);
    }

    pub fn into_report(self) -> DelegationReport {
        let Self { mut delegations, skipped_lines, mut unreadable, plugin_jobs } = self;
        // Of two copies of one sub-agent, the one with more messages is kept.
        delegations.sort_unstable_by(|left, right| {
            (left.started, &left.agent_id, right.messages).cmp(&(
                right.started,
                &right.agent_id,
                left.messages,
            ))
        });
        let mut seen_agent_ids = HashSet::new();
        delegations.retain(|delegation| seen_agent_ids.insert(delegation.agent_id.clone()));
        unreadable.sort();

        let mut delegations_by_type: BTreeMap<&str, Vec<&Delegation>> = BTreeMap::new();
        for delegation in &delegations {
            delegations_by_type.entry(&delegation.agent_type).or_default().push(delegation);
        }
        let build_type_statistics = |(name, group): (&str, Vec<_>)| TypeStatistics {
            agent_type: name.to_owned(),
            statistics: compute_statistics(&group),
        };
        let mut by_type: Vec<_> = delegations_by_type.into_iter().map(build_type_statistics).collect();
        by_type.sort_by_key(|group| std::cmp::Reverse(group.statistics.count));
        let all = compute_statistics(&Vec::from_iter(&delegations));
        let distribution = compute_distribution(&delegations);
        let summary =
            DelegationSummary { all, by_type, distribution, skipped_lines, unreadable, plugin_jobs };
        DelegationReport { delegations, summary }
    }
}

fn list_plugin_jobs(transcripts: &SessionTranscripts) -> Vec<PluginJob> {
    let Some(main_thread) = transcripts.current_threads().first() else { return Vec::new() };
    main_thread
        .format
        .list_plugin_jobs(&main_thread.path, &transcripts.cwd, &|id| transcripts.find_thread(id).is_ok())
}

fn compute_statistics(group: &[&Delegation]) -> Statistics {
    let summarize = |get_metric: fn(&Delegation) -> u64| {
        summarize_values(group.iter().map(|delegation| get_metric(delegation)).collect())
    };
    let chars_written = summarize(|delegation| delegation.chars_written);
    let chars_returned = summarize(|delegation| delegation.chars_returned);
    Statistics {
        count: group.len(),
        flagged: group.iter().filter(|delegation| !delegation.flags.is_empty()).count(),
        tool_calls: summarize(|delegation| delegation.tool_calls.into()),
        tool_results: summarize(|delegation| delegation.tool_results.into()),
        tool_errors: summarize(|delegation| delegation.tool_errors.into()),
        output_tokens: summarize(|delegation| delegation.output_tokens),
        returned_ratio: (chars_written.total > 0)
            .then(|| chars_returned.total as f64 / chars_written.total as f64),
        chars_written,
        chars_returned,
    }
}

fn summarize_values(mut values: Vec<u64>) -> SummaryStatistics {
    values.sort_unstable();
    let Some(&max) = values.last() else { return SummaryStatistics::default() };
    let count = values.len();
    SummaryStatistics {
        total: values.iter().fold(0, |total, &value| total.saturating_add(value)),
        median: f64::midpoint(values[(count - 1) / 2] as f64, values[count / 2] as f64),
        p90: values[(count * 9).div_ceil(10) - 1],
        max,
    }
}

fn compute_distribution(delegations: &[Delegation]) -> Vec<Bucket> {
    let build_bucket = |index: usize| {
        let min = index.checked_sub(1).map_or(0, |previous_index| BUCKET_UPPER_BOUNDS[previous_index] + 1);
        let (tool_calls, max) = match BUCKET_UPPER_BOUNDS.get(index) {
            Some(0) => ("0".to_owned(), 0),
            Some(&max) => (format!("{min}-{max}"), max),
            None => (format!("{min}+"), u32::MAX),
        };
        Bucket {
            tool_calls,
            count: delegations
                .iter()
                .filter(|delegation| (min..=max).contains(&delegation.tool_calls))
                .count(),
        }
    };
    (0..=BUCKET_UPPER_BOUNDS.len()).map(build_bucket).collect()
}
