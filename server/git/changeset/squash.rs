//! Recognizing a session's commits in a base that holds them squashed or rebased.
//!
//! Only a commit that was squashed or pushed can have landed. Content alone proves nothing: a session may have tried
//! and undone a change that the base has made independently.

use std::fs;
use std::io::Write;

use anyhow::Result;
use git2::Oid;

use super::snapshot::Snapshot;
use crate::git::history::{contains_commit, find_merge_base, list_commits, list_reflog_commits};
use crate::git::remote::RemoteBranch;
use crate::git::trees::ignore_missing_objects;
use crate::git::trees::{InMemoryRepository, overlaps_any};
use crate::git::{Checkout, parse_oid};

/// In a worktree's git directory. Each line has a commit that was pushed, or one that was squashed and its squash.
const PUBLICATION_LOG: &str = "agentgrid-published";
/// How many of the latest published commits, and of the base's latest commits, are compared.
const MAX_PUBLISHED_COMMITS: usize = 10;
const MAX_BASE_COMMITS: usize = 1000;

/// Records that `commit` was pushed, or squashed into `squash`. A forge deletes a merged branch, and its reflog with it.
pub fn record_publication(checkout: &Checkout, commit: Oid, squash: Option<Oid>) -> Result<()> {
    let mut log =
        fs::File::options().append(true).create(true).open(checkout.git_dir.join(PUBLICATION_LOG))?;
    let line = format!("{commit} {}\n", squash.map_or_default(|squash| squash.to_string()));
    Ok(log.write_all(line.as_bytes())?)
}

/// Returns the latest commit of the session whose changes `tip` holds by way of other commits, and has not reverted.
pub fn find_squashed_commit(
    memory_repository: &InMemoryRepository,
    snapshot: &Snapshot,
    tip: Oid,
    merge_base: Oid,
) -> Result<Option<Oid>> {
    if merge_base == snapshot.head {
        return Ok(None);
    }
    let publications = list_publications(memory_repository, snapshot);
    if publications.is_empty() {
        return Ok(None);
    }
    let mut candidates = list_commits(&memory_repository.0, &[snapshot.head], &[tip])?;
    candidates.retain(|candidate| publications.iter().any(|(commit, _)| commit == candidate));
    for candidate in candidates.into_iter().take(MAX_PUBLISHED_COMMITS) {
        let mut squashes =
            publications.iter().filter(|(commit, _)| *commit == candidate).filter_map(|(_, squash)| *squash);
        let squash = match squashes.find(|squash| contains_commit(&memory_repository.0, tip, *squash)) {
            Some(squash) => Some(squash),
            None => {
                ignore_missing_objects(search_base_commits(memory_repository, candidate, tip, merge_base))?
            }
        };
        let Some(squash) = squash else { continue };
        // Once the session has merged the squash itself, git's own merge base is later.
        if contains_commit(&memory_repository.0, merge_base, squash) {
            return Ok(None);
        }
        let parent = memory_repository.0.find_commit(squash)?.parent_id(0)?;
        if !ignore_missing_objects(contains_changes(memory_repository, tip, squash, parent))? {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

/// Returns each published commit, with its squash if agentgrid made one.
fn list_publications(memory_repository: &InMemoryRepository, snapshot: &Snapshot) -> Vec<(Oid, Option<Oid>)> {
    let log = fs::read_to_string(snapshot.checkout.git_dir.join(PUBLICATION_LOG)).unwrap_or_default();
    let parse_line = |line: &str| {
        let (commit, squash) = line.split_once(' ')?;
        Some((parse_oid(commit).ok()?, parse_oid(squash).ok()))
    };
    let mut publications: Vec<_> = log.lines().filter_map(parse_line).collect();
    // The agent or the user may have pushed the branch.
    if let Some(branch) = &snapshot.branch
        && let Some(destination) = RemoteBranch::find_push_destination(&snapshot.config, branch)
    {
        let earlier_tips = list_reflog_commits(&memory_repository.0, &destination.get_tracking_ref());
        let tip = destination.find_tip(&memory_repository.0).map(|tip| tip.commit);
        publications.extend(tip.into_iter().chain(earlier_tips).map(|commit| (commit, None)));
    }
    publications
}

/// Returns the first commit of `tip` after `merge_base` that has all changes of `published`.
fn search_base_commits(
    memory_repository: &InMemoryRepository,
    published: Oid,
    tip: Oid,
    merge_base: Oid,
) -> Result<Option<Oid>> {
    let Some(start) = find_merge_base(&memory_repository.0, published, tip) else { return Ok(None) };
    let paths = memory_repository.list_changed_paths(start, published)?;
    if !overlaps_any(&paths, &memory_repository.list_changed_paths(merge_base, tip)?) {
        return Ok(None);
    }
    let mut base_commits = list_commits(&memory_repository.0, &[tip], &[merge_base])?;
    base_commits.truncate(MAX_BASE_COMMITS);
    for commit in base_commits.into_iter().rev() {
        let [parent] = memory_repository.0.find_commit(commit)?.parent_ids().collect::<Vec<_>>()[..] else {
            continue;
        };
        if overlaps_any(&paths, &memory_repository.list_changed_paths(parent, commit)?)
            && contains_changes(memory_repository, commit, start, published)?
        {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

/// Whether merging the changes from `start` to `end` into `commit` would change nothing.
fn contains_changes(
    memory_repository: &InMemoryRepository,
    commit: Oid,
    start: Oid,
    end: Oid,
) -> Result<bool> {
    let paths = memory_repository.list_changed_paths(start, end)?;
    let target = memory_repository.build_partial_commit_tree(commit, &paths)?;
    let ancestor = memory_repository.build_partial_commit_tree(start, &paths)?;
    let mut merged = memory_repository.0.merge_trees(
        &ancestor,
        &target,
        &memory_repository.build_partial_commit_tree(end, &paths)?,
        None,
    )?;
    Ok(!merged.has_conflicts() && merged.write_tree_to(&memory_repository.0)? == target.id())
}
