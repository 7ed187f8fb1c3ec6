//! Deleting and recreating a worktree's branch together with its `branch.NAME.*` settings.

use std::path::Path;

use anyhow::Result;
use git2::{ErrorCode, Oid};

use crate::git::Worktree;
use crate::git::checkout_lookup::find_checkout_path;
use crate::git::format_branch_ref;
use crate::git::lock::DirectoryLock;
use crate::git::open_repository;
use crate::git::{Git, as_text, split_nul_terminated};

/// Each `(KEY, value)` of `branch.NAME.KEY` in the repository's config file. A key can repeat.
pub type BranchSettings = Vec<(String, String)>;

/// Returns `None` only if the branch does not exist.
pub(super) fn find_tip(common_dir: &Path, branch: &str) -> Result<Option<Oid>> {
    match open_repository(common_dir)?.refname_to_id(&format_branch_ref(branch)) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        tip => Ok(Some(tip?)),
    }
}

pub(in crate::git) fn read_settings(git: &Git, common_dir: &Path, branch: &str) -> Result<BranchSettings> {
    let mut command = git.build_query_command(common_dir)?;
    let listing = command.env("GIT_DIR", common_dir).args(["config", "--local", "-z", "--list"]).run()?;
    let prefix = format!("branch.{branch}.");
    let parse_entry = |entry: String| {
        let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
        // `branch.a.b.remote` belongs to the branch `a.b`, and not to `a`.
        let key = key.strip_prefix(&prefix).filter(|key| !key.contains('.'))?;
        Some((key.to_owned(), value.to_owned()))
    };
    Ok(split_nul_terminated(&listing).map(as_text).filter_map(parse_entry).collect())
}

pub(in crate::git) fn replace_settings(
    git: &Git,
    common_dir: &Path,
    branch: &str,
    settings: &[(String, String)],
) -> Result<()> {
    let current = read_settings(git, common_dir, branch)?;
    if current == settings {
        return Ok(());
    }
    // git fails at once if another process has locked the config file.
    let _lock = DirectoryLock::lock_worktree_list(git, common_dir)?;
    let section = format!("branch.{branch}");
    if !current.is_empty() {
        git.build_command_in_repository(common_dir)?
            .args(["config", "--local", "--remove-section", &section])
            .run()?;
    }
    for (key, value) in settings {
        let mut command = git.build_command_in_repository(common_dir)?;
        command.args(["config", "--local", "--add", "--", &format!("{section}.{key}"), value]).run()?;
    }
    Ok(())
}

pub fn has_branch(worktree: &Worktree) -> Result<bool> {
    Ok(find_tip(&worktree.common_dir, &worktree.branch)?.is_some())
}

/// Deletes the settings of an earlier branch of this name, which a new one would otherwise inherit.
pub fn delete_stale_branch_settings(git: &Git, worktree: &Worktree) -> Result<()> {
    if has_branch(worktree)? {
        return Ok(());
    }
    replace_settings(git, &worktree.common_dir, &worktree.branch, &[])
}

/// Deletes the branch and its settings, unless it has moved from `tip` or another worktree has checked it out.
pub(super) fn delete_branch(git: &Git, worktree: &Worktree, tip: Oid) -> Result<()> {
    let is_in_use = find_checkout_path(git, &worktree.common_dir, &worktree.branch)?
        .is_some_and(|path| path != worktree.path);
    if !is_in_use && find_tip(&worktree.common_dir, &worktree.branch)? == Some(tip) {
        let mut delete = git.build_command_without_hooks(&worktree.common_dir)?;
        delete.args(["update-ref", "-d", &format_branch_ref(&worktree.branch), &tip.to_string()]).run()?;
    }
    delete_stale_branch_settings(git, worktree)
}
