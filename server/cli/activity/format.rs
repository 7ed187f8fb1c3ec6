//! Formats delegations, sub-agent traces and search hits as text.

use crate::cli::print::format_table;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{
    CommandRun, Delegation, DelegationSummary, EntryKind, Flag, FlagKind, SearchHit, Statistics,
    SubagentTrace, SummaryStatistics,
};
use crate::text::truncate_line;
use crate::time::Time;

const MAX_BAR_COLUMNS: usize = 30;

pub fn format_delegation_table(delegations: &[Delegation]) -> String {
    let format_row = |delegation: &Delegation| {
        let mode = if delegation.background { "background" } else { "foreground" };
        [
            delegation.agent_id.clone(),
            delegation.description.clone(),
            delegation.agent_type.clone(),
            format!("{mode}{}", if delegation.parent_agent_id.is_some() { ", nested" } else { "" }),
            delegation.status.to_string(),
            delegation.tool_calls.to_string(),
            delegation.tool_results.to_string(),
            delegation.tool_errors.to_string(),
            delegation.output_tokens.to_string(),
            delegation.chars_written.to_string(),
            delegation.chars_returned.to_string(),
            delegation.flags.iter().map(FlagKind::to_string).collect::<Vec<_>>().join(","),
        ]
    };
    let headings = [
        "AGENT",
        "DESCRIPTION",
        "TYPE",
        "MODE",
        "STATUS",
        "CALLS",
        "RESULTS",
        "ERRORS",
        "TOKENS",
        "WRITTEN",
        "RETURNED",
        "FLAGS",
    ];
    if delegations.is_empty() {
        String::new()
    } else {
        format_table(headings, delegations.iter().map(format_row)) + "\n\n"
    }
}

pub fn format_summary(summary: &DelegationSummary) -> String {
    let statistics = &summary.all;
    let mut parts = vec![format!("Delegations: {}, flagged: {}", statistics.count, statistics.flagged)];
    if statistics.count > 0 {
        parts[0] += &format!(
            ". Of the characters written, {} reached the parent.",
            format_returned_ratio(statistics)
        );
        parts.extend([
            format_metric_table(statistics),
            format_distribution(summary),
            format_type_table(summary),
        ]);
    }
    for jobs in summary.plugin_jobs.chunk_by(|left, right| left.plugin == right.plugin) {
        let rows = jobs.iter().map(|job| {
            [&job.id, &job.status, job.error.as_ref().unwrap_or(&job.title)]
                .map(|text| truncate_line(text, MAX_SUBJECT_CHARACTERS))
        });
        let id_heading = format!("{} PLUGIN JOB", jobs[0].plugin.to_uppercase());
        parts.push(format_table([&id_heading, "STATUS", "DETAIL"], rows));
    }
    if summary.skipped_lines > 0 {
        parts.push(format!("Lines skipped as corrupt or unknown: {}", summary.skipped_lines));
    }
    parts.join("\n\n")
}

fn format_returned_ratio(statistics: &Statistics) -> String {
    statistics.returned_ratio.map_or("none".to_owned(), |ratio| format!("{:.1}%", ratio * 100.0))
}

fn format_metric_table(statistics: &Statistics) -> String {
    let format_row = |(name, SummaryStatistics { total, median, p90, max }): (&str, &SummaryStatistics)| {
        [name.to_owned(), total.to_string(), median.to_string(), p90.to_string(), max.to_string()]
    };
    let rows = [
        ("Tool calls", &statistics.tool_calls),
        ("Tool results", &statistics.tool_results),
        ("Tool errors", &statistics.tool_errors),
        ("Output tokens", &statistics.output_tokens),
        ("Characters written", &statistics.chars_written),
        ("Characters returned", &statistics.chars_returned),
    ];
    format_table(["", "TOTAL", "MEDIAN", "P90", "MAX"], rows.map(format_row))
}

fn format_distribution(summary: &DelegationSummary) -> String {
    let max_count = summary.distribution.iter().map(|bucket| bucket.count).max().unwrap_or(0).max(1);
    let rows = summary.distribution.iter().map(|bucket| {
        [
            bucket.tool_calls.clone(),
            bucket.count.to_string(),
            "#".repeat((bucket.count * MAX_BAR_COLUMNS).div_ceil(max_count)),
        ]
    });
    format_table(["TOOL CALLS", "DELEGATIONS", ""], rows)
}

fn format_type_table(summary: &DelegationSummary) -> String {
    let rows = summary.by_type.iter().map(|group| {
        let statistics = &group.statistics;
        [
            group.agent_type.clone(),
            statistics.count.to_string(),
            statistics.flagged.to_string(),
            statistics.tool_calls.median.to_string(),
            statistics.output_tokens.total.to_string(),
            format_returned_ratio(statistics),
        ]
    });
    format_table(["TYPE", "COUNT", "FLAGGED", "MEDIAN CALLS", "TOKENS", "RETURNED"], rows)
}

/// Formats each section that has lines as its heading and the indented lines.
pub fn format_sections<const N: usize>(sections: [(&str, Vec<String>); N]) -> String {
    let non_empty_sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
    let texts = non_empty_sections
        .map(|(heading, lines)| format!("{heading}\n  {}", lines.join("\n").replace('\n', "\n  ")));
    texts.collect::<Vec<_>>().join("\n\n")
}

pub fn format_subagent_trace(trace: &SubagentTrace) -> String {
    format_sections([
        ("Instruction", vec![trace.instruction.clone()]),
        ("Report", trace.reports.clone()),
        ("Flags", trace.flags.iter().map(Flag::to_string).collect()),
        ("Files read", trace.files_read.clone()),
        ("Files changed", trace.files_changed.clone()),
        ("Commands", trace.commands.iter().map(format_command).collect()),
        ("Never seen by the parent", trace.unreported_messages.clone()),
    ])
}

pub fn format_command(run: &CommandRun) -> String {
    let outcome = match run.exit_code {
        Some(0) | None if run.failed => "failed".to_owned(),
        Some(code) => format!("exit {code}"),
        None => "no end".to_owned(),
    };
    format!("{outcome:<8} {}", truncate_line(&run.command, MAX_SUBJECT_CHARACTERS))
}

pub fn format_search_hits(hits: &[SearchHit]) -> String {
    let format_row = |hit: &SearchHit| {
        let kind = match hit.kind {
            EntryKind::Prompt => "prompt",
            EntryKind::Reply => "reply",
            _ => "command",
        };
        [
            Time::from_millis(hit.at).format_local("%F %H:%M"),
            hit.session.to_string(),
            format!("{}{}", hit.name, if hit.removed { " (removed)" } else { "" }),
            kind.to_owned(),
            hit.excerpt.concat(),
        ]
    };
    if hits.is_empty() {
        "Nothing matches".to_owned()
    } else {
        format_table(["TIME", "ID", "NAME", "KIND", "TEXT"], hits.iter().map(format_row))
    }
}
