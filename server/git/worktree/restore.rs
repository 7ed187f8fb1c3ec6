//! Moving the archived parts of a removed worktree back.

use std::fs;

use anyhow::Result;

use super::archive::WorktreeArchive;
use super::branch::{find_tip, replace_settings};
use super::create::create_worktree;
use super::rollback::delete_unused_worktree;
use crate::fs_util;
use crate::git::Git;
use crate::git::Worktree;
use crate::git::checkout_lookup::find_checkout_path;
use crate::git::format_branch_ref;
use crate::git::lock::DirectoryLock;
use crate::git::ref_storage::ExternalRefStorage;
use crate::model::TeardownError;
use crate::text::generate_numbered_names;

/// Fails if the repository is missing or a destination path exists.
pub fn check_restore_paths(archive: &WorktreeArchive, worktree: &Worktree) -> Result<()> {
    if archive.git_dir.as_ref().is_some_and(|git_dir| !git_dir.exists() && !archive.archived_git_dir.exists())
    {
        return Err(TeardownError::RepositoryMoved {
            repository: worktree.common_dir.display().to_string(),
            files_directory: archive.get_files_directory().display().to_string(),
        }
        .into());
    }
    let moves = [
        (archive.get_files_directory(), Some(&worktree.path)),
        (archive.archived_git_dir.clone(), archive.git_dir.as_ref()),
    ];
    for (part, destination) in moves {
        if let Some(destination) =
            destination.filter(|destination| part.exists() && destination.symlink_metadata().is_ok())
        {
            return Err(TeardownError::RestorePathTaken { path: destination.display().to_string() }.into());
        }
    }
    Ok(())
}

/// Undoes as much of the removal as was done, and returns the worktree, whose own branch may have a new name.
/// After a failure, both this and [`WorktreeArchive::move_to_archive`] can be called.
pub fn restore_worktree(git: &Git, archive: &WorktreeArchive, worktree: &Worktree) -> Result<Worktree> {
    archive.wait_for_pruning(git)?;
    check_restore_paths(archive, worktree)?;
    let mut restored = worktree.clone();
    if archive.get_files_directory().try_exists()? {
        let pruned_files = archive.read_pruned_files()?;
        archive.restore_pruned_files(git, &worktree.common_dir, &pruned_files)?;
        fs_util::rename(&archive.get_files_directory(), &worktree.path)?;
    }
    if let Some(git_dir) = archive.git_dir.as_ref().filter(|_| archive.archived_git_dir.exists()) {
        archive.archive_external_refs(worktree)?;
        let was_on_own_branch =
            archive.get_checked_out_branch(worktree)?.is_some_and(|(branch, _)| branch == worktree.branch);
        if let Some(branch) = allocate_branch(git, archive, worktree)? {
            let mut set_head = git.build_command_without_hooks(&archive.archived_git_dir)?;
            set_head.args(["symbolic-ref", "HEAD", &format_branch_ref(&branch)]).run()?;
            if was_on_own_branch {
                restored.branch = branch;
            }
        }
        let _lock = DirectoryLock::lock_worktree_list(git, &worktree.common_dir)?;
        if let Some(storage) = ExternalRefStorage::find(&worktree.common_dir) {
            // A deleted worktree of the same name may have left its refs.
            fs_util::delete(&storage.locate_refs(git_dir))?;
            storage.move_refs(&archive.archived_git_dir, git_dir)?;
        }
        fs_util::rename(&archive.archived_git_dir, git_dir)?;
    }
    if !worktree.path.try_exists()? && worktree.common_dir.try_exists()? {
        recreate_checkout(git, archive, &mut restored)?;
    }
    if let Ok(checkout) = worktree.get_checkout() {
        // Without a refreshed index, every later `git status` would read all files.
        git.build_read_only_command(&checkout)
            .and_then(|mut command| {
                command.args(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]).run()
            })
            .ok();
    }
    Ok(restored)
}

/// For a worktree that was deleted outside agentgrid before its session was removed. A failure leaves no files, since a
/// later restore would take the missing ones for deletions.
fn recreate_checkout(git: &Git, archive: &WorktreeArchive, worktree: &mut Worktree) -> Result<()> {
    if let Some(git_dir) = &archive.git_dir {
        fs::create_dir(&worktree.path)?;
        let check_out = || {
            fs::write(worktree.path.join(".git"), format!("gitdir: {}\n", git_dir.display()))?;
            git.build_command_in_checkout(&worktree.get_checkout()?)?
                .args(["checkout-index", "--all"])
                .run()
                .map(drop)
        };
        return check_out().or_else(|error| fs_util::delete(&worktree.path).and(Err(error)));
    }
    let Some(branch) = allocate_branch(git, archive, worktree)? else { return Ok(()) };
    worktree.branch = branch;
    let on_existing_branch = Worktree { is_managed_branch: false, ..worktree.clone() };
    if let Err(error) = create_worktree(git, &on_existing_branch, None) {
        delete_unused_worktree(git, &on_existing_branch)?;
        return Err(error);
    }
    Ok(())
}

/// Returns the archived branch, or a new one at its commit if it has moved or is in use.
fn allocate_branch(git: &Git, archive: &WorktreeArchive, worktree: &Worktree) -> Result<Option<String>> {
    let Some((branch, commit)) = &archive.get_checked_out_branch(worktree)? else { return Ok(None) };
    let common_dir = &worktree.common_dir;
    for name in std::iter::once(branch.clone()).chain(generate_numbered_names(&format!("{branch}-restored")))
    {
        let Some(tip) = find_tip(common_dir, &name)? else {
            if let Some(settings) = archive.branch_settings.as_ref().filter(|_| *branch == worktree.branch) {
                replace_settings(git, common_dir, &name, settings)?;
            }
            git.build_command_without_hooks(common_dir)?
                .args(["update-ref", &format_branch_ref(&name), commit, ""])
                .run()?;
            return Ok(Some(name));
        };
        if tip.to_string() == *commit && find_checkout_path(git, common_dir, &name)?.is_none() {
            return Ok(Some(name));
        }
    }
    unreachable!("the sequence of names is infinite")
}
