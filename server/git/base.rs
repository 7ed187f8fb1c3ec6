//! A session's base: a branch together with its counterpart, such as `main` and `origin/main`.
//!
//! [`Base::resolve`] is the only code that decides which of the two counts. The diff, the forecast and every
//! landing step use its result.

use anyhow::Result;
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::config::GitConfig;
use super::format_branch_ref;
use super::history::{BranchTip, contains_commit, find_merge_base};
use super::remote::RemoteBranch;
use super::{abbreviate_oid, parse_oid};

/// Begins the reflog message of every ref that a landing step moves.
pub const REFLOG_ACTION: &str = "agentgrid";

/// What a session's work is compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Base {
    /// The short name, such as `origin/main`, or an abbreviated commit id.
    pub name: String,
    /// The full name of a local or remote branch, which is followed as it moves.
    pub reference: Option<String>,
    /// The id of the commit at which the session started.
    pub commit: String,
}

#[derive(Clone, Debug)]
pub struct ResolvedBase {
    /// What the session is expected to contain. There are two if both branches count and have diverged.
    pub tips: Vec<BranchTip>,
    /// The local branch, which a merge moves.
    pub local: Option<BranchTip>,
    pub upstream: Option<BranchTip>,
}

impl Base {
    pub fn from_commit(commit: Oid) -> Self {
        Self { name: abbreviate_oid(commit), reference: None, commit: commit.to_string() }
    }

    /// The local branch that work on this base is merged into: for `origin/main`, `main`.
    pub fn get_local_branch(&self) -> Option<&str> {
        let reference = self.reference.as_deref()?;
        reference.strip_prefix("refs/heads/").or(self.get_remote_branch().map(|(_, branch)| branch))
    }

    /// Returns the remote and the branch name, if the base is a remote-tracking branch.
    pub fn get_remote_branch(&self) -> Option<(&str, &str)> {
        self.reference.as_deref()?.strip_prefix("refs/remotes/")?.split_once('/')
    }

    pub(super) fn find_tip(&self, repository: &git2::Repository) -> Result<Oid> {
        let current_tip = self.reference.as_ref().and_then(|name| repository.refname_to_id(name).ok());
        current_tip.map_or_else(|| parse_oid(&self.commit), Ok)
    }

    /// Returns the base itself if it is remote, or else the remote branch that it follows.
    pub(super) fn find_upstream(
        &self,
        repository: &git2::Repository,
        config: &GitConfig,
    ) -> Option<RemoteBranch> {
        if let Some((remote, branch)) = self.get_remote_branch() {
            return Some(RemoteBranch::new(remote, branch));
        }
        let branch = self.get_local_branch()?;
        let remote = config.get(&format!("branch.{branch}.remote")).unwrap_or("origin");
        config.get(&format!("remote.{remote}.url"))?;
        // A branch that was created from `origin/main` tracks it until it is pushed under its own name.
        let same_name = RemoteBranch::new(remote, branch);
        if same_name.find_tip(repository).is_some() {
            return Some(same_name);
        }
        let tracked_branch = config.get(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/")?;
        Some(RemoteBranch::new(remote, tracked_branch))
    }

    /// Returns the refs of the local and the upstream branch, whether or not they exist.
    pub(super) fn list_references(&self, repository: &git2::Repository, config: &GitConfig) -> Vec<String> {
        let upstream = self.find_upstream(repository, config).map(|branch| branch.get_tracking_ref());
        self.get_local_branch().map(format_branch_ref).into_iter().chain(upstream).collect()
    }

    pub(super) fn resolve(
        &self,
        repository: &git2::Repository,
        config: &GitConfig,
        head: Oid,
    ) -> Result<ResolvedBase> {
        let local = self.get_local_branch().and_then(|name| {
            let commit = repository.refname_to_id(&format_branch_ref(name)).ok()?;
            Some(BranchTip { name: name.to_owned(), commit })
        });
        let upstream = self.find_upstream(repository, config).and_then(|branch| branch.find_tip(repository));
        let named_tip = BranchTip { name: self.name.clone(), commit: self.find_tip(repository)? };
        let tips = match (&local, &upstream) {
            (Some(local), Some(upstream)) if local.commit != upstream.commit => {
                self.select_tips(repository, local, upstream, head)
            }
            _ => vec![named_tip],
        };
        Ok(ResolvedBase { tips, local, upstream })
    }

    fn select_tips(
        &self,
        repository: &git2::Repository,
        local: &BranchTip,
        upstream: &BranchTip,
        head: Oid,
    ) -> Vec<BranchTip> {
        if contains_commit(repository, upstream.commit, local.commit) {
            return vec![upstream.clone()];
        }
        if self.get_remote_branch().is_none() {
            return vec![local.clone()];
        }
        // The user's unpushed commits are no part of a remote base, unless sessions are merged on top of them.
        let is_unpushed = |commit| !contains_commit(repository, upstream.commit, commit);
        let shares_unpushed_commit = find_merge_base(repository, head, local.commit).is_some_and(is_unpushed);
        if !shares_unpushed_commit && !find_last_landing(repository, local).is_some_and(is_unpushed) {
            vec![upstream.clone()]
        } else if contains_commit(repository, local.commit, upstream.commit) {
            vec![local.clone()]
        } else {
            vec![upstream.clone(), local.clone()]
        }
    }
}

impl ResolvedBase {
    pub fn from_commit(commit: Oid) -> Self {
        Self { tips: vec![BranchTip { name: abbreviate_oid(commit), commit }], local: None, upstream: None }
    }

    /// Returns the `tips`, and then the local branch if it has other commits: a conflict with any stops a merge.
    pub fn list_merge_tips(&self, repository: &git2::Repository) -> Vec<BranchTip> {
        self.extend_tips(repository, self.local.iter())
    }

    /// Returns the `tips`, and then each branch that has other commits. Work that any of them holds has landed.
    pub fn list_all_tips(&self, repository: &git2::Repository) -> Vec<BranchTip> {
        self.extend_tips(repository, self.local.iter().chain(&self.upstream))
    }

    fn extend_tips<'a>(
        &'a self,
        repository: &git2::Repository,
        branches: impl Iterator<Item = &'a BranchTip>,
    ) -> Vec<BranchTip> {
        let has_other_commits = |branch: &&BranchTip| {
            !self.tips.iter().any(|tip| contains_commit(repository, tip.commit, branch.commit))
        };
        self.tips.iter().chain(branches.filter(has_other_commits)).cloned().collect()
    }
}

/// Returns the commit to which a session was last merged on `branch`, unless the branch has since dropped it.
fn find_last_landing(repository: &git2::Repository, branch: &BranchTip) -> Option<Oid> {
    let name = format_branch_ref(&branch.name);
    // Reading a reflog that does not exist would create it.
    if !repository.reference_has_log(&name).ok()? {
        return None;
    }
    let reflog = repository.reflog(&name).ok()?;
    let is_landing = |entry: &git2::ReflogEntry| {
        entry.message_bytes().unwrap_or_default().starts_with(REFLOG_ACTION.as_bytes())
    };
    let commit = reflog.iter().find(is_landing)?.id_new();
    contains_commit(repository, branch.commit, commit).then_some(commit)
}
