//! Computing everything that a landing step would commit, merge or push.

use std::collections::HashSet;

use anyhow::Result;
use git2::Oid;
use sha2::{Digest, Sha256};

use super::changed_hooks::find_changed_hooks;
use super::index::stage_reviewed_files;
use super::markers::find_marker_files;
use super::merge::MergeAction;
use super::merge_tree::{find_divergence, merge_commits, prepare_tip};
use super::preconditions::reject_paths;
use super::private_files::find_private_files;
use super::pull_request::PullRequestAction;
use super::update::UpdateAction;
use super::{LandContext, merge, preconditions, pull_request, push, update};
use crate::git::Hooks;
use crate::git::history::{describe_commits, find_merge_base, list_commits, list_reflog_commits};
use crate::git::remote::RemoteBranch;
use crate::git::trees::{Paths, TreeEntry};
use crate::git::{as_text, split_nul_terminated};
use crate::model::{LandAction, LandError, LandPlan, LandRequest};

const DIGEST_BYTES: usize = 8;

pub struct Plan {
    /// What the user is shown.
    pub summary: LandPlan,
    pub changed_hooks: Hooks,
    pub(super) action: Action,
    /// The session's reviewed files.
    pub(super) tree: Oid,
    pub(super) needs_commit: bool,
}

/// What follows the commit.
pub(super) enum Action {
    Commit,
    Update(UpdateAction),
    Merge(MergeAction),
    Push(RemoteBranch),
    PullRequest(PullRequestAction),
}

/// How a step changes its destination.
struct Effect {
    branch: String,
    remote: Option<String>,
    base: Option<String>,
    /// The destination's files before and after, as commits or trees.
    old_files: Oid,
    new_files: Oid,
    /// The existing commits that the destination gains.
    commits: Vec<Oid>,
}

impl Plan {
    /// `unfetched_upstream` is the result of [`super::fetch_base`].
    pub fn compute(context: &LandContext, unfetched_upstream: Option<String>) -> Result<Self> {
        let change_set = &context.change_set;
        let snapshot = &change_set.snapshot;
        let step = context.request.step;
        if context.request.revision.as_ref().is_some_and(|revision| *revision != change_set.summary.revision)
        {
            return Err(LandError::WorkChanged.into());
        }
        let changed_hooks = find_changed_hooks(context)?;
        if context.request.accept_hooks != Some(true) {
            reject_paths(changed_hooks.list_names(), |paths| LandError::HooksChanged { paths })?;
        }
        preconditions::check_worktree(context)?;
        let tree = stage_reviewed_files(context)?;
        let memory_repository = context.open_memory_repository()?;
        let needs_commit =
            tree != memory_repository.find_commit_tree(snapshot.head)?.id() || snapshot.merge_head.is_some();
        if step == LandAction::Commit && !needs_commit {
            return Err(LandError::NothingToCommit.into());
        }
        let uncommitted_paths =
            memory_repository.diff_trees(memory_repository.find_commit_tree(snapshot.head)?.id(), tree)?;
        let mut marker_files =
            find_marker_files(context, tree, &uncommitted_paths, &snapshot.list_parents())?;
        preconditions::check_completeness(context, &marker_files)?;

        let head = if needs_commit {
            context.create_temporary_commit(tree, &snapshot.list_parents())?
        } else {
            snapshot.head
        };
        let (action, effect) = plan_action(context, head)?;
        let mut commits = effect.commits.clone();
        let mut base_commits = Vec::new();
        let mut local_files = Vec::new();
        let mut history_files = Vec::new();
        if !matches!(action, Action::Commit | Action::Update(_)) {
            let own_commits = list_own_commits(context, &action)?;
            (commits, base_commits) = commits.into_iter().partition(|commit| own_commits.contains(commit));
            let committed_paths = &change_set.paths - &uncommitted_paths;
            marker_files.extend(find_marker_files(
                context,
                tree,
                &committed_paths,
                &[change_set.merge_base, effect.old_files],
            )?);
            let history = if step == LandAction::Squash { &[][..] } else { &effect.commits };
            local_files = find_private_files(context, head, history, effect.old_files)?;
            history_files = list_history_only_files(context, history, &effect)?;
        }

        let mut summary = LandPlan {
            digest: String::new(),
            step,
            tree: tree.to_string(),
            uncommitted_count: uncommitted_paths.len(),
            files: list_changed_files(context, effect.old_files, effect.new_files)?,
            commits: describe_commits(&memory_repository.0, &commits)?,
            base_commits: describe_commits(&memory_repository.0, &base_commits)?,
            needs_commit_confirmation: !base_commits.is_empty()
                && (step == LandAction::PullRequest
                    || has_hidden_start(context)?
                    || were_dropped_upstream(context, &base_commits)?),
            history_files,
            excluded_files: change_set.list_excluded_files(),
            marker_files,
            local_files,
            changed_hooks: changed_hooks.list_names(),
            other_sources: match &action {
                Action::Update(update) => {
                    change_set.list_other_sources(&memory_repository.0, &update.source)?
                }
                _ => Vec::new(),
            },
            unfetched: unfetched_upstream,
            branch: effect.branch,
            remote: effect.remote,
            base: effect.base,
        };
        summary.digest = compute_digest(context, &summary, &effect.commits, &changed_hooks)?;
        Ok(Self { summary, changed_hooks, action, tree, needs_commit })
    }

    /// Refuses unless `request` names this plan, if it names one, and accepts each part that needs the user's consent.
    pub fn check_acceptance(&self, request: &LandRequest) -> Result<()> {
        let summary = &self.summary;
        if request.plan.as_ref().is_some_and(|digest| *digest != summary.digest) {
            return Err(LandError::PlanChanged.into());
        }
        let accepted_files = request.accept_files.as_deref().unwrap_or_default();
        let list_unaccepted = |files: &[String]| {
            let is_accepted =
                |file: &&String| accepted_files.iter().any(|accepted| accepted.trim_prefix("./") == *file);
            files.iter().filter(|file| !is_accepted(file)).cloned().collect()
        };
        reject_paths(list_unaccepted(&summary.marker_files), |paths| LandError::ConflictMarkers { paths })?;
        reject_paths(list_unaccepted(&summary.local_files), |paths| LandError::LocalFilesCommitted {
            paths,
        })?;
        if summary.needs_commit_confirmation && request.accept_commits != Some(true) {
            return Err(LandError::UnreviewedCommits {
                destination: summary.base.clone().unwrap_or_else(|| summary.branch.clone()),
                count: summary.base_commits.count,
                subjects: summary.base_commits.latest.iter().map(|commit| commit.subject.clone()).collect(),
            }
            .into());
        }
        Ok(())
    }
}

/// `head` is the session's last commit, or a temporary one with the files that the step commits.
fn plan_action(context: &LandContext, head: Oid) -> Result<(Action, Effect)> {
    let change_set = &context.change_set;
    let parents = change_set.snapshot.list_parents();
    let memory_repository = context.open_memory_repository()?;
    let repository = &memory_repository.0;
    let mut effect = Effect {
        branch: change_set.get_head_name(),
        remote: None,
        base: None,
        old_files: change_set.snapshot.head,
        new_files: head,
        commits: Vec::new(),
    };
    let action = match context.request.step {
        LandAction::Commit => Action::Commit,
        LandAction::Update | LandAction::HandOver => {
            let action = update::plan_action(context, head)?;
            effect.base = Some(action.source.name.clone());
            effect.old_files = head;
            effect.new_files = action.tree;
            effect.commits = list_commits(repository, &[action.source.commit], &parents)?;
            Action::Update(action)
        }
        LandAction::Merge | LandAction::Squash => {
            let action = merge::plan_action(context, head)?;
            let mut landed_commits = vec![action.target.commit];
            if context.request.step == LandAction::Squash {
                landed_commits = find_divergence(context, &action.target)?.list_landed_commits();
            }
            effect.branch = action.target.name.clone();
            effect.old_files = action.target.commit;
            effect.new_files = action.candidate.tree;
            effect.commits = list_commits(repository, &parents, &landed_commits)?;
            Action::Merge(action)
        }
        LandAction::Push => {
            let destination = push::find_destination(context)?;
            let remote_tips = push::list_remote_tips(repository, &destination.remote)?;
            let commits = [vec![head], remote_tips.clone()].concat();
            effect.remote = Some(destination.remote.clone());
            effect.old_files = repository.merge_base_many(&commits).unwrap_or(change_set.merge_base);
            effect.commits = list_commits(repository, &parents, &remote_tips)?;
            Action::Push(destination)
        }
        LandAction::PullRequest => {
            let action = pull_request::plan_action(context)?;
            let target_tip = &action.target_tip;
            let merged = merge_commits(context, prepare_tip(context, target_tip)?, head)?;
            if change_set.files.is_empty() && !change_set.summary.merged
                || merged.tree == memory_repository.find_commit_tree(target_tip.commit)?.id()
            {
                return Err(LandError::NothingToPropose { branch: target_tip.name.clone() }.into());
            }
            effect.remote = Some(action.source.remote.clone());
            effect.base = Some(action.target.to_string());
            effect.old_files =
                find_merge_base(repository, head, target_tip.commit).unwrap_or(change_set.merge_base);
            effect.commits = list_commits(repository, &parents, &[target_tip.commit])?;
            Action::PullRequest(action)
        }
    };
    Ok((action, effect))
}

/// Returns the session's commits. Those that a pull request's target already holds squashed are among them.
fn list_own_commits(context: &LandContext, action: &Action) -> Result<HashSet<Oid>> {
    let mut commits = HashSet::from_iter(context.change_set.own_commits.iter().copied());
    if let Action::PullRequest(PullRequestAction { target_tip, .. }) = action
        && let Some(squashed) = find_divergence(context, target_tip)?.squashed
    {
        commits.extend(list_commits(
            &context.open_memory_repository()?.0,
            &[squashed],
            &[target_tip.commit],
        )?);
    }
    Ok(commits)
}

/// Returns the files that one of `commits` adds and a later one deletes, so that no diff shows them.
fn list_history_only_files(context: &LandContext, commits: &[Oid], effect: &Effect) -> Result<Vec<String>> {
    let memory_repository = context.open_memory_repository()?;
    let repository = &memory_repository.0;
    let mut paths = Paths::new();
    for commit in commits {
        if let [parent] = repository.find_commit(*commit)?.parent_ids().collect::<Vec<_>>()[..] {
            // A partial clone may lack the trees of commits that came from its remote.
            paths.extend(memory_repository.list_changed_paths(parent, *commit).unwrap_or_default());
        }
    }
    for id in [effect.old_files, effect.new_files, context.change_set.merge_base] {
        if let Ok(tree) = repository.find_object(id, None).and_then(|object| object.peel_to_tree()) {
            paths.retain(|path| TreeEntry::find(&tree, path).is_none());
        }
    }
    Ok(paths.iter().map(|path| as_text(path)).collect())
}

/// git compares them, since it fetches the trees that a partial clone lacks.
fn list_changed_files(context: &LandContext, old_files: Oid, new_files: Oid) -> Result<Vec<String>> {
    let mut command = context.build_command_without_hooks()?;
    command.args(["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"]);
    let listing = command.args([format!("{old_files}^{{tree}}"), format!("{new_files}^{{tree}}")]).run()?;
    Ok(split_nul_terminated(&listing).map(as_text).collect())
}

/// Whether the base's upstream had one of `commits` before it was rewritten, as it is to remove a leaked secret.
fn were_dropped_upstream(context: &LandContext, commits: &[Oid]) -> Result<bool> {
    let Some(upstream) = &context.change_set.base.upstream else { return Ok(false) };
    let memory_repository = context.open_memory_repository()?;
    let earlier_tips = list_reflog_commits(&memory_repository.0, &format!("refs/remotes/{}", upstream.name));
    let dropped_commits =
        list_commits(&memory_repository.0, &earlier_tips, &[upstream.commit]).unwrap_or_default();
    Ok(dropped_commits.iter().any(|commit| commits.contains(commit)))
}

/// Whether the session started from a commit that no other branch or tag has, and that the user may not know of.
fn has_hidden_start(context: &LandContext) -> Result<bool> {
    let base = &context.worktree.base;
    if base.reference.is_some() {
        return Ok(false);
    }
    let mut command = context.build_command_without_hooks()?;
    command.args(["rev-list", "--max-count=1", &base.commit, "--not", "--exclude=agentgrid/*"]);
    command.arg(format!("--exclude={}", context.change_set.get_head_name())).args([
        "--branches",
        "--remotes",
        "--tags",
    ]);
    Ok(!command.run()?.is_empty())
}

/// The destination's tip is not part of it, so that a plan stays valid while other sessions land.
fn compute_digest(
    context: &LandContext,
    summary: &LandPlan,
    commits: &[Oid],
    hooks: &Hooks,
) -> Result<String> {
    let remote_settings: Vec<_> = match &summary.remote {
        Some(remote) => context.get_config().list_entries(&format!("remote.{remote}.")).collect(),
        None => Vec::new(),
    };
    let commits: Vec<_> = commits.iter().map(Oid::to_string).collect();
    let destination = (&summary.branch, &summary.remote, remote_settings, &summary.base);
    let content = serde_json::to_vec(&(summary.step, &summary.tree, commits, destination, hooks))?;
    Ok(hex::encode(&Sha256::digest(content)[..DIGEST_BYTES]))
}
