//! Deleting what a failed or cancelled creation of a worktree has left.

use std::path::PathBuf;

use anyhow::Result;

use super::branch::{delete_branch, delete_stale_branch_settings, find_tip};
use crate::git::Git;
use crate::git::Worktree;
use crate::git::lock::DirectoryLock;
use crate::git::ref_storage::locate_refs;
use crate::{fs_util, store};

/// Deletes the files and the git directory. Only for a worktree in which no agent has run.
///
/// `git worktree remove` would refuse one that a hook has locked, made read-only or left without its `.git` file.
pub fn delete_unused_worktree(git: &Git, worktree: &Worktree) -> Result<()> {
    let git = &git.without_operation();
    fs_util::delete(&worktree.path)?;
    if let Some(git_dir) = find_partial_git_dir(worktree)? {
        let _lock = DirectoryLock::lock_worktree_list(git, &worktree.common_dir)?;
        fs_util::delete(&locate_refs(&worktree.common_dir, &git_dir))?;
        fs_util::delete(&git_dir)?;
        // It is deleted only if it is empty.
        std::fs::remove_dir(worktree.common_dir.join("worktrees")).ok();
    }
    Ok(())
}

/// Deletes a branch that did not exist before the creation. It must precede [`delete_unused_worktree`].
pub fn delete_unused_branch(git: &Git, worktree: &Worktree) -> Result<()> {
    let git = &git.without_operation();
    let Some(tip) = find_tip(&worktree.common_dir, &worktree.branch)? else {
        return delete_stale_branch_settings(git, worktree);
    };
    // With a git directory, only a hook can have moved the branch. Without one, `git worktree add` may have
    // failed because someone else created the branch.
    if find_partial_git_dir(worktree)?.is_none() {
        let mut list = git.build_command_in_repository(&worktree.common_dir)?;
        list.args(["rev-list", "-1", &tip.to_string(), "--not", "--remotes", &worktree.base.commit]);
        if !list.run()?.is_empty() {
            return Ok(());
        }
    }
    delete_branch(git, worktree, tip)
}

/// Like [`Worktree::find_git_dir`], but also finds one that git did not finish writing.
fn find_partial_git_dir(worktree: &Worktree) -> Result<Option<PathBuf>> {
    let expected = worktree.common_dir.join("worktrees").join(worktree.path.file_name().unwrap_or_default());
    let is_incomplete = store::read_if_present(&expected.join("gitdir"))?.is_none_or(|link| link.is_empty());
    if is_incomplete && expected.try_exists()? { Ok(Some(expected)) } else { worktree.find_git_dir() }
}
