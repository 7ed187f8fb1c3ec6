//! A landing plan and its result as text.

use crate::model::{CommitList, LandAction, LandPlan, LandResult};
use crate::text::format_list;

const MAX_PRINTED_COMMITS: usize = 20;

pub fn format_plan(plan: &LandPlan) -> String {
    let branch = &plan.branch;
    let remote = plan.remote.as_deref().unwrap_or_default();
    let base = plan.base.as_deref().unwrap_or_default();
    let action = match plan.step {
        LandAction::Commit => format!("Commit on {branch}"),
        LandAction::Update | LandAction::HandOver => format!("Merge {base} into {branch}"),
        LandAction::Merge => format!("Merge into {branch}"),
        LandAction::Squash => format!("Squash into {branch}"),
        LandAction::Push => format!("Push {branch} to {remote}"),
        LandAction::PullRequest => format!("Push {branch} to {remote}, and propose it for {base}"),
    };
    let mut lines = vec![format!("{action} (tree {:.12})", plan.tree)];
    if !plan.files.is_empty() {
        lines.push(format!("  {}: {}", format_count(plan.files.len(), "file"), format_list(&plan.files)));
    }
    if plan.uncommitted_count > 0 && plan.step != LandAction::Commit {
        lines.push(format!("  A new commit of {}", format_count(plan.uncommitted_count, "uncommitted file")));
    }
    lines.extend(format_commits(&plan.commits, ""));
    lines.extend(format_commits(&plan.base_commits, " from the base, which the diff does not show"));
    for (label, names) in [
        ("Deleted, but still in earlier commits", &plan.history_files),
        ("Not committed", &plan.excluded_files),
        ("With conflict markers", &plan.marker_files),
        ("Committed, but untracked in your checkout", &plan.local_files),
        ("Changed hooks", &plan.changed_hooks),
    ] {
        if !names.is_empty() {
            lines.push(format!("  {label}: {}", format_list(names)));
        }
    }
    if let Some(upstream) = &plan.unfetched {
        lines.push(format!(
            "  {upstream} could not be fetched, so its last fetch is used; `git fetch` shows why"
        ));
    }
    lines.join("\n")
}

fn format_commits(commits: &CommitList, qualifier: &str) -> Vec<String> {
    if commits.count == 0 {
        return Vec::new();
    }
    let mut lines = vec![format!("  {}{qualifier}:", format_count(commits.count, "commit"))];
    for commit in commits.latest.iter().take(MAX_PRINTED_COMMITS) {
        lines.push(format!("    {:.7} {}", commit.id, commit.subject));
    }
    if commits.count > MAX_PRINTED_COMMITS {
        lines.push(format!("    and {} more", commits.count - MAX_PRINTED_COMMITS));
    }
    lines
}

/// `session_argument` is the session's id or name, quoted for a shell.
pub fn format_result(result: &LandResult, session_argument: &str) -> String {
    let plan = &result.plan;
    let remote = plan.remote.as_deref().unwrap_or_default();
    let base = plan.base.as_deref().unwrap_or_default();
    let state = match (plan.step, result.is_up_to_date) {
        (LandAction::Commit, _) => "is committed".to_owned(),
        (LandAction::Update | LandAction::HandOver, true) => format!("is already up to date with {base}"),
        (LandAction::Update | LandAction::HandOver, false) => format!("is updated from {base}"),
        (LandAction::Merge | LandAction::Squash, _) => "has the work".to_owned(),
        (LandAction::Push, true) => format!("is already up to date on {remote}"),
        (LandAction::PullRequest, true) => format!("is pushed to {remote} and already has a pull request"),
        (LandAction::Push | LandAction::PullRequest, false) => format!("is pushed to {remote}"),
    };
    let mut lines = vec![format!("{} {state}, at {:.12}", result.branch, result.commit)];
    for source in &plan.other_sources {
        let branch = &source.branch;
        let commits = format_count(source.commit_count, "other commit");
        let command = format!(
            "agentgrid update {session_argument} --into {}",
            shlex::try_quote(branch).unwrap_or_default()
        );
        lines.push(format!("{branch} has {commits}; `{command}` merges that branch in"));
    }
    lines.extend(result.note.clone());
    lines.extend(result.url.clone());
    lines.join("\n")
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
