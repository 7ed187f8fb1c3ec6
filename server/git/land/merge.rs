//! Merging a session into the local branch of its base.
//!
//! The commit is made apart from any checkout, and the branch then only moves forward to it. So a merge happens
//! wholly or not at all, and git itself refuses to overwrite uncommitted work.

use anyhow::Result;
use git2::Oid;

use super::LandContext;
use super::fast_forward::{fast_forward_checkout, fast_forward_ref};
use super::merge_tree::{
    CommitKind, create_commit, describe_work, merge_commits, prepare_tip, run_commit_hooks,
};
use super::outcome::Outcome;
use super::update::fast_forward_session;
use crate::git::RawPath;
use crate::git::changeset::SQUASH_REFLOG_MESSAGE;
use crate::git::changeset::squash::record_publication;
use crate::git::checkout_lookup::find_branch_checkout;
use crate::git::format_branch_ref;
use crate::git::history::BranchTip;
use crate::git::history::{contains_commit, find_merge_base, is_first_parent_ancestor};
use crate::git::lock::DirectoryLock;
use crate::git::open_repository;
use crate::git::submodule_checkout::update_submodules;
use crate::git::submodules::copy_submodule_commits;
use crate::git::trees::SUBMODULE_MODE;
use crate::model::{LandAction, LandError};

pub struct MergeAction {
    /// The local branch as it was when the plan was made.
    pub target: BranchTip,
    upstream: Option<Oid>,
    /// The result of merging into `target`.
    pub candidate: Candidate,
}

/// The result of merging into the target at one of its commits.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// The target's commit, or the later commit of its upstream that the session already contains.
    parent: Oid,
    pub tree: Oid,
    is_fast_forward: bool,
}

pub fn plan_action(context: &LandContext, head: Oid) -> Result<MergeAction> {
    let repository = open_repository(&context.get_checkout().common_dir)?;
    let base = context.resolve_base(&repository)?;
    let Some(target) = base.local else {
        return Err(LandError::NoMergeTarget { base: context.base.name.clone() }.into());
    };
    if context.change_set.snapshot.branch.as_ref() == Some(&target.name) {
        return Err(LandError::TargetIsSessionBranch { branch: target.name }.into());
    }
    let upstream = base.upstream.map(|tip| tip.commit);
    let candidate = build_candidate(context, &target, upstream, head)?;
    for tip in base.tips.iter().filter(|tip| !contains_commit(&repository, candidate.parent, tip.commit)) {
        let tree = merge_commits(context, prepare_tip(context, tip)?, head)?.into_clean_tree(&tip.name)?;
        if tree == repository.find_commit(tip.commit)?.tree_id() {
            return Err(LandError::AlreadyLanded { branch: tip.name.clone() }.into());
        }
    }
    Ok(MergeAction { target, upstream, candidate })
}

fn build_candidate(
    context: &LandContext,
    target: &BranchTip,
    upstream: Option<Oid>,
    head: Oid,
) -> Result<Candidate> {
    let BranchTip { name, commit: tip } = target;
    let memory_repository = context.open_memory_repository()?;
    let repository = &memory_repository.0;
    // Upstream commits keep their own identity and position, and are not merged or squashed as the session's.
    let shared_upstream = upstream.and_then(|upstream| find_merge_base(repository, head, upstream));
    let parent = shared_upstream.filter(|commit| contains_commit(repository, *commit, *tip)).unwrap_or(*tip);
    let ours = prepare_tip(context, &BranchTip { name: name.clone(), commit: parent })?;
    let tree = merge_commits(context, ours, head)?.into_clean_tree(name)?;
    if tree == memory_repository.find_commit_tree(parent)?.id() {
        return Err(LandError::AlreadyLanded { branch: name.clone() }.into());
    }
    if context.request.step == LandAction::Squash {
        return Ok(Candidate { parent, tree, is_fast_forward: false });
    }
    let config = context.get_config();
    if config.get("merge.ff") == Some("only") && !contains_commit(repository, head, parent) {
        return Err(LandError::NotFastForward { branch: name.clone() }.into());
    }
    // After an update the base is a second parent, and a fast-forward would take it off the first-parent history.
    let is_fast_forward =
        config.get_bool("merge.ff") != Some(false) && is_first_parent_ancestor(repository, head, parent)?;
    Ok(Candidate { parent, tree, is_fast_forward })
}

/// Hooks and signing run without the repository's lock. If the branch moves meanwhile, the merge is made again.
pub fn execute_action(context: &LandContext, action: &MergeAction, head: Oid) -> Result<Outcome> {
    let common_dir = &context.get_checkout().common_dir;
    let name = &action.target.name;
    let read_tip = || anyhow::Ok(open_repository(common_dir)?.refname_to_id(&format_branch_ref(name))?);
    let mut message = None;
    loop {
        let tip = read_tip()?;
        if !contains_commit(&open_repository(common_dir)?, tip, action.target.commit) {
            return Err(LandError::TargetRewritten { branch: name.clone() }.into());
        }
        let candidate = if tip == action.target.commit {
            action.candidate
        } else {
            build_candidate(context, &BranchTip { name: name.clone(), commit: tip }, action.upstream, head)?
        };
        let commit = commit_candidate(context, &candidate, head, &mut message)?;
        let checkout = find_branch_checkout(&context.git, common_dir, &context.main_directory, name)?;
        let destination = checkout.as_ref().map_or(&context.main_directory, |checkout| &checkout.path);
        copy_submodule_commits(
            &context.git,
            context.get_checkout(),
            destination,
            &list_changed_gitlinks(context),
        )?;

        let lock = DirectoryLock::lock_branches(&context.git, common_dir)?;
        if read_tip()? != tip {
            continue;
        }
        let mut warnings = match &checkout {
            Some(checkout) if checkout.is_populated() => {
                let command = context.git.build_command_in_user_checkout(checkout)?;
                fast_forward_checkout(context, command, checkout, name, commit, Some(lock))?
            }
            _ => {
                fast_forward_ref(&context.git, common_dir, name, commit, checkout.as_ref())?;
                Vec::new()
            }
        };
        if let Some(checkout) = &checkout {
            warnings.extend(update_submodules(
                &context.git,
                &checkout.path,
                tip,
                commit,
                Some(&context.get_checkout().path),
            ));
        }
        if context.request.step == LandAction::Squash {
            record_publication(context.get_checkout(), head, Some(commit)).ok();
            warnings.extend(move_branch_to_squash(context, head, commit).unwrap_or_else(|error| {
                tracing::warn!(
                    "{} stays where it was before the squash: {error:#}",
                    context.change_set.get_head_name()
                );
                Vec::new()
            }));
        }
        return Ok(Outcome { commit: Some(commit), warnings, ..Outcome::default() });
    }
}

/// `message` caches the result of the hooks, which run once however often the branch moves.
fn commit_candidate(
    context: &LandContext,
    candidate: &Candidate,
    head: Oid,
    message: &mut Option<Vec<u8>>,
) -> Result<Oid> {
    if candidate.is_fast_forward {
        return Ok(head);
    }
    let is_squash = context.request.step == LandAction::Squash;
    let message = match message {
        Some(message) => message,
        None if is_squash => {
            message.insert(run_commit_hooks(context, CommitKind::Squash, &describe_work(context, head)?)?)
        }
        None => {
            let default_message = format!("Merge branch '{}'", context.change_set.get_head_name());
            let text = context.get_message().unwrap_or(&default_message);
            message.insert(run_commit_hooks(context, CommitKind::Merge, text)?)
        }
    };
    let parents = if is_squash { vec![candidate.parent] } else { vec![candidate.parent, head] };
    create_commit(context, candidate.tree, &parents, message)
}

fn list_changed_gitlinks(context: &LandContext) -> Vec<(RawPath, Oid)> {
    let gitlinks = context.change_set.files.iter().filter(|file| file.new_mode == SUBMODULE_MODE);
    gitlinks.map(|file| (file.path.clone(), file.new_id)).collect()
}

/// Moves a branch that only this session has from `head` to the commit that it was squashed into.
fn move_branch_to_squash(context: &LandContext, head: Oid, squashed: Oid) -> Result<Vec<String>> {
    let worktree = &context.worktree;
    let branch = context.change_set.get_head_name();
    let is_managed_branch = worktree.is_managed_branch && branch == worktree.branch;
    let is_own_local_base =
        context.base.reference == worktree.base.reference && context.base.get_remote_branch().is_none();
    if !is_managed_branch
        || !is_own_local_base
        || context.get_config().get(&format!("branch.{branch}.merge")).is_some()
    {
        return Ok(Vec::new());
    }
    let count_commits_without = |revisions: &[&str]| {
        let mut command = context.build_command_without_hooks()?;
        command.args(["rev-list", "--count", &head.to_string(), "--not"]).args(revisions).read_line()
    };
    let exclusive_count =
        count_commits_without(&[&format!("--exclude={branch}"), "--branches", "--remotes"])?;
    if exclusive_count != count_commits_without(&[&squashed.to_string()])? {
        return Ok(Vec::new());
    }
    // By way of a commit that has both as parents, git refuses if the agent has committed in between.
    let tree = context.open_memory_repository()?.find_commit_tree(squashed)?.id();
    let step = context.create_temporary_commit(tree, &[head, squashed])?;
    let warnings = fast_forward_session(context, head, step)?;
    let mut command =
        context.git.without_operation().build_command_without_hooks(&context.get_checkout().git_dir)?;
    command
        .args(["update-ref", "-m", SQUASH_REFLOG_MESSAGE, "HEAD", &squashed.to_string(), &step.to_string()])
        .run()?;
    Ok(warnings)
}
