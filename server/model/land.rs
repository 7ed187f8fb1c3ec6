//! Committing, merging and publishing a session's work.

use serde::{Deserialize, Serialize};

use super::{CommitSummary, UpdateSource, remote};

/// Every step first commits what is uncommitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum LandAction {
    Commit,
    /// Merges the base into the session's branch, unless that conflicts.
    Update,
    /// Begins that merge in spite of conflicts, for the agent to resolve.
    HandOver,
    Merge,
    Squash,
    Push,
    PullRequest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts", optional_fields))]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, ts(rename = "Land"))]
pub struct LandRequest {
    pub step: LandAction,
    /// For the commits that the step makes, and for a pull request.
    pub message: Option<String>,
    /// A local or remote branch to use instead of the base.
    pub into: Option<String>,
    /// The [`super::ChangeSummary::revision`] that was reviewed. The step is refused if the work has changed since.
    pub revision: Option<String>,
    /// The [`LandPlan::digest`] that was shown. The step is refused if its plan now differs.
    pub plan: Option<String>,
    /// Run hooks although they have changed since the session began.
    pub accept_hooks: Option<bool>,
    /// The [`LandPlan::marker_files`] and [`LandPlan::local_files`] that are meant to land.
    pub accept_files: Option<Vec<String>>,
    /// After a hand-over with conflicts, send [`LandResult::prompt`] to the agent, which wakes if it sleeps.
    pub send_prompt: Option<bool>,
    /// Include the [`LandPlan::base_commits`].
    pub accept_commits: Option<bool>,
}

/// Everything that a step commits, merges or pushes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct LandPlan {
    /// Differs whenever the step would land something else, or land it elsewhere.
    pub digest: String,
    pub step: LandAction,
    /// The id of the tree that holds the session's files.
    pub tree: String,
    /// How many files the step commits first.
    pub uncommitted_count: usize,
    /// The branch that the step moves or pushes.
    pub branch: String,
    /// The remote that `branch` is pushed to.
    pub remote: Option<String>,
    /// The branch that an update merges in, or that a pull request is opened against, such as `origin/main`.
    pub base: Option<String>,
    /// The files that change in the destination.
    pub files: Vec<String>,
    /// Files that the session has deleted again, and that the destination still gains in earlier commits.
    pub history_files: Vec<String>,
    /// The commits that the destination gains, other than `base_commits`.
    pub commits: CommitList,
    /// The commits that the destination gains from the session's base. The session's diff does not show them.
    pub base_commits: CommitList,
    /// Whether the step needs [`LandRequest::accept_commits`].
    pub needs_commit_confirmation: bool,
    /// Files that differ from the last commit and are not committed: copied and inherited files, and submodules
    /// whose checkout is out of date.
    pub excluded_files: Vec<String>,
    /// Files whose added lines include conflict markers.
    pub marker_files: Vec<String>,
    /// Files that are untracked in the user's checkout, and that a commit of the step would contain.
    pub local_files: Vec<String>,
    /// The hooks that [`LandRequest::accept_hooks`] has accepted.
    pub changed_hooks: Vec<String>,
    /// For an update: the other branches that have commits which the session lacks.
    pub other_sources: Vec<UpdateSource>,
    /// For an update: the upstream branch, if fetching it failed.
    pub unfetched: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct CommitList {
    pub count: usize,
    /// At most 100, newest first.
    pub latest: Vec<CommitSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "Landed"))]
pub struct LandResult {
    /// Where the branch that the step moved or pushed now points.
    pub commit: String,
    /// The branch that the step moved or pushed.
    pub branch: String,
    /// The plan that was executed.
    pub plan: LandPlan,
    /// Whether there was nothing to do: the update or push was already up to date, or the pull request existed.
    pub is_up_to_date: bool,
    /// The pull request, or the page that opens one.
    #[serde(deserialize_with = "remote::deserialize_link")]
    pub url: Option<String>,
    /// Why no pull request was created, if `url` is the page that opens one.
    pub note: Option<String>,
    /// After a hand-over with conflicts: what to ask of the agent.
    pub prompt: Option<String>,
    /// Whether the agent has been sent `prompt`, or will be once it is ready.
    pub is_prompt_sent: bool,
    /// What went wrong after the step itself had succeeded.
    pub warnings: Vec<String>,
}
