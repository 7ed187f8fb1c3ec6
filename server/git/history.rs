//! Queries on the commit graph.

use anyhow::Result;
use git2::{Oid, Repository, Sort};

use super::{abbreviate_oid, as_text};
use crate::model::{CommitList, CommitSummary};

const MAX_LISTED_COMMITS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct BranchTip {
    /// Such as `main` or `origin/main`.
    pub name: String,
    pub commit: Oid,
}

/// Whether `commit` is `tip` or one of its ancestors.
pub fn contains_commit(repository: &Repository, tip: Oid, commit: Oid) -> bool {
    tip == commit || repository.graph_descendant_of(tip, commit).unwrap_or(false)
}

pub fn find_merge_base(repository: &Repository, left: Oid, right: Oid) -> Option<Oid> {
    repository.merge_base(left, right).ok()
}

/// Returns the commits that `included` reach and `excluded` do not, children before parents.
pub fn list_commits(repository: &Repository, included: &[Oid], excluded: &[Oid]) -> Result<Vec<Oid>> {
    let mut walk = repository.revwalk()?;
    walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
    for commit in included {
        walk.push(*commit)?;
    }
    for commit in excluded {
        walk.hide(*commit)?;
    }
    Ok(walk.collect::<Result<_, _>>()?)
}

/// Whether following first parents from `tip` reaches `commit`.
pub fn is_first_parent_ancestor(repository: &Repository, tip: Oid, commit: Oid) -> Result<bool> {
    let mut walk = repository.revwalk()?;
    walk.simplify_first_parent()?;
    walk.push(tip)?;
    walk.hide(commit)?;
    for id in walk {
        if repository.find_commit(id?)?.parent_id(0).ok() == Some(commit) {
            return Ok(true);
        }
    }
    Ok(tip == commit)
}

pub fn describe_commits(repository: &Repository, commits: &[Oid]) -> Result<CommitList> {
    let mut latest = Vec::new();
    for id in commits.iter().take(MAX_LISTED_COMMITS) {
        let subject = as_text(repository.find_commit(*id)?.summary_bytes().unwrap_or_default());
        latest.push(CommitSummary { id: abbreviate_oid(*id), subject });
    }
    Ok(CommitList { count: commits.len(), latest })
}

/// Returns the commits at which the ref `name` has pointed, newest first.
pub fn list_reflog_commits(repository: &Repository, name: &str) -> Vec<Oid> {
    // Reading a reflog that does not exist would create it.
    if !repository.reference_has_log(name).unwrap_or(false) {
        return Vec::new();
    }
    let Ok(reflog) = repository.reflog(name) else { return Vec::new() };
    reflog.iter().flat_map(|entry| [entry.id_new(), entry.id_old()]).filter(|id| !id.is_zero()).collect()
}
