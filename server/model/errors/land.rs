//! A landing step that is refused.

use serde::{Deserialize, Serialize};

use super::{ApiError, ErrorCode};
use crate::text::format_list;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LandError {
    #[error("the session has no worktree of its own; use git in its directory")]
    NoOwnWorktree,
    #[error("a message cannot contain a NUL character")]
    NulInMessage,
    #[error("there is no local or remote branch `{branch}`")]
    UnknownBranch { branch: String },
    #[error("the base {base} is not a branch, so it has nothing new")]
    NoUpdateSource { base: String },
    #[error("the base {base} is not a local branch; name the branch to merge into")]
    NoMergeTarget { base: String },
    #[error("the base {base} is not a branch; name the branch to merge into")]
    NoPullRequestTarget { base: String },
    #[error("the session is on {branch} itself; commit instead, or name another branch to merge into")]
    TargetIsSessionBranch { branch: String },
    #[error("the worktree is on no branch, so there is none to push; run `git switch -c NAME` there")]
    DetachedHead,
    #[error("the repository has no remote to push to; add one named origin, or set remote.pushDefault")]
    NoPushRemote,
    #[error("there is nothing to commit")]
    NothingToCommit,
    #[error("{branch} has all of this work already")]
    AlreadyLanded { branch: String },
    #[error("the session has no changes to propose for {branch}")]
    NothingToPropose { branch: String },
    #[error("merge.ff is `only`, and {branch} has new commits; update from it or squash")]
    NotFastForward { branch: String },
    #[error("the worktree was never checked out in full; remove the session")]
    MissingIndex,
    #[error("{operation} is in progress in the worktree; finish or abort it first")]
    OperationInProgress { operation: String },
    #[error("{branch} is being rebased or bisected; finish or abort that first. Nothing was merged")]
    TargetBusy { branch: String },
    #[error("conflict markers are left in {}; resolve them first", format_list(paths))]
    ConflictMarkers { paths: Vec<String> },
    #[error(
        "nobody has resolved the conflict in {}; do that, or commit to keep what is there now",
        format_list(paths)
    )]
    UnresolvedConflicts { paths: Vec<String> },
    #[error(
        "there is a repository of its own in {}, whose files git would leave out; delete its .git, ignore it, or add it as a submodule",
        format_list(paths)
    )]
    NestedRepositories { paths: Vec<String> },
    #[error("there are uncommitted changes in the submodule {}; commit them there first", format_list(paths))]
    ModifiedSubmodules { paths: Vec<String> },
    #[error(
        "the submodule {} was changed on top of an outdated commit and lacks the one that the branch records; merge that commit there, or replace it with `git add`",
        format_list(paths)
    )]
    DivergedSubmodules { paths: Vec<String> },
    #[error("the base would overwrite what is ignored at {}; move that away first", format_list(paths))]
    IgnoredFilesOverwritten { paths: Vec<String> },
    #[error(
        "the base would overwrite {}, copied from your checkout and never committed; `git restore` it if it is tracked, or else move it away",
        format_list(paths)
    )]
    LocalFilesOverwritten { paths: Vec<String> },
    #[error(
        "the session's commits would contain {}, which is not committed in your checkout; ignore, restore or delete it, and squash or rewrite any commit that has it",
        format_list(paths)
    )]
    LocalFilesCommitted { paths: Vec<String> },
    #[error(
        "git hooks have changed since the session began, and would run as you, outside any sandbox: {}",
        format_list(paths)
    )]
    HooksChanged { paths: Vec<String> },
    #[error(
        "{destination} would also get {count} commit(s) that the session's diff does not show: {}",
        format_list(subjects)
    )]
    UnreviewedCommits { destination: String, count: usize, subjects: Vec<String> },
    #[error("the work conflicts with {branch} in {}. Nothing was merged", format_list(files))]
    MergeConflict { branch: String, files: Vec<String> },
    #[error("the files have changed since they were reviewed; review them again")]
    WorkChanged,
    #[error(
        "the files, commits or destination differ from the plan that was shown; review the new plan once the agent has stopped writing"
    )]
    PlanChanged,
    #[error(
        "a commit hook changed {}, so nothing was committed; review that, and try again or commit first",
        format_list(paths)
    )]
    HookChangedFiles { paths: Vec<String> },
    #[error(
        "a commit hook staged {}, which must not be committed, so nothing was; make the hook leave it unstaged",
        format_list(paths)
    )]
    HookStagedLocalFiles { paths: Vec<String> },
    #[error("{branch} was rewritten during the merge, so nothing was merged; review the new plan")]
    TargetRewritten { branch: String },
    #[error("nothing was merged, and {directory} {}. git reports: {stderr}", rollback_error.as_ref().map_or("is as it was".to_owned(), |error| format!("may contain some of its files ({error})")))]
    FastForwardFailed { directory: String, rollback_error: Option<String>, stderr: String },
    #[error(
        "{branch} has commits that this session lacks, so nothing was pushed; update from {branch} first"
    )]
    RemoteAhead { branch: String },
    #[error(
        "{branch} has earlier commits of this session that it has since amended or rebased, so nothing was pushed; to replace them, run `git push --force-with-lease` in the worktree"
    )]
    PushedCommitsRewritten { branch: String },
    #[error(
        "{branch} has moved or was deleted since the last fetch, so nothing was pushed; review the new plan"
    )]
    RemoteBranchChanged { branch: String },
    #[error("the base {base} no longer exists; name another branch to update from")]
    BaseMissing { base: String },
    #[error("{remote} has no web address at which to open a pull request; use push instead")]
    NoForge { remote: String },
    #[error(
        "a pull request cannot propose {branch} for itself; run `git switch -c NAME` in the worktree first"
    )]
    PullRequestOntoItself { branch: String },
    #[error("{branch} does not exist on the remote; push it first, or name another branch to merge into")]
    PullRequestTargetMissing { branch: String },
    #[error("the push did not finish, and {branch} may or may not have the commit: {cause}")]
    PushIncomplete { branch: String, cause: Box<ApiError> },
    #[error("{branch} is pushed, but {cause}")]
    FailedAfterPush { branch: String, cause: Box<ApiError> },
}

impl LandError {
    pub(super) fn get_code(&self) -> ErrorCode {
        match self {
            Self::NoOwnWorktree
            | Self::PushedCommitsRewritten { .. }
            | Self::BaseMissing { .. }
            | Self::NoUpdateSource { .. }
            | Self::NoMergeTarget { .. }
            | Self::NoPullRequestTarget { .. }
            | Self::TargetIsSessionBranch { .. }
            | Self::DetachedHead
            | Self::NoPushRemote
            | Self::NothingToCommit
            | Self::AlreadyLanded { .. }
            | Self::NothingToPropose { .. }
            | Self::NotFastForward { .. }
            | Self::MissingIndex
            | Self::OperationInProgress { .. }
            | Self::TargetBusy { .. }
            | Self::ConflictMarkers { .. }
            | Self::UnresolvedConflicts { .. }
            | Self::NestedRepositories { .. }
            | Self::ModifiedSubmodules { .. }
            | Self::DivergedSubmodules { .. }
            | Self::IgnoredFilesOverwritten { .. }
            | Self::LocalFilesOverwritten { .. }
            | Self::LocalFilesCommitted { .. }
            | Self::HookStagedLocalFiles { .. }
            | Self::FastForwardFailed { .. }
            | Self::PullRequestOntoItself { .. }
            | Self::PullRequestTargetMissing { .. }
            | Self::NoForge { .. } => ErrorCode::LandRejected,
            Self::NulInMessage => ErrorCode::BadRequest,
            Self::UnknownBranch { .. } => ErrorCode::BadBranch,
            Self::HooksChanged { .. } => ErrorCode::HooksChanged,
            Self::UnreviewedCommits { .. } => ErrorCode::UnreviewedCommits,
            Self::MergeConflict { .. } => ErrorCode::MergeConflict,
            Self::WorkChanged
            | Self::RemoteBranchChanged { .. }
            | Self::PlanChanged
            | Self::HookChangedFiles { .. }
            | Self::TargetRewritten { .. } => ErrorCode::RevisionMismatch,
            Self::RemoteAhead { .. } => ErrorCode::RemoteAhead,
            Self::FailedAfterPush { cause, .. } | Self::PushIncomplete { cause, .. } => cause.code,
        }
    }
}
