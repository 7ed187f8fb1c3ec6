//! Giving a job the uncommitted changes of its parent's checkout, as uncommitted changes.
//!
//! The files are copied and no object is written, so nothing of them can reach a commit or stay in the repository.

use std::fs;

use anyhow::{Context, Result};

use super::included::{copy_file, is_unused_path};
use crate::git::changeset::snapshot::{DirtyFile, Snapshot};
use crate::git::local_files::LocalFiles;
use crate::git::open_repository;
use crate::git::submodule_checkout::check_out_commit;
use crate::git::trees::{SUBMODULE_MODE, TreeEntry, format_index_info};
use crate::git::{Checkout, Git, as_path, as_text};

/// Records each change in `local_files`, and returns the paths whose changes could not be copied.
pub fn inherit_changes(
    git: &Git,
    parent: &Checkout,
    target: &Checkout,
    local_files: &mut LocalFiles,
) -> Result<Vec<String>> {
    let snapshot = Snapshot::capture(git, parent)?.context("the checkout has no commits")?;
    let repository = target.open()?;
    let head = repository.refname_to_id("HEAD")?;
    let head_tree = repository.find_commit(head)?.tree()?;
    anyhow::ensure!(
        snapshot.head == head,
        "a commit was made in {} meanwhile; try again",
        parent.path.display()
    );

    // All old versions go first, since a file may have replaced a directory or the reverse.
    for (path, _) in snapshot.list_all_changes() {
        delete_file(target, path);
    }
    let mut skipped_files = Vec::new();
    let mut index_entries = Vec::new();
    for (path, file) in snapshot.list_all_changes() {
        git.get_operation().check_cancelled()?;
        if copy_change(git, parent, target, path, file).is_err() {
            skipped_files.push(as_text(path));
        }
        local_files.add_inherited(target, head.object_format(), path, TreeEntry::find(&head_tree, path))?;
        if file.is_staged && !file.is_unmerged {
            index_entries.extend(format_index_info(path, file.index_entry, head));
        }
    }
    if !index_entries.is_empty() {
        let mut command = git.build_read_only_command(target)?;
        command.args(["update-index", "-z", "--index-info"]).set_input(index_entries).run()?;
    }
    skipped_files.extend(parent.list_edited_submodules());
    Ok(skipped_files)
}

/// Deletes the file at `path` and the directories that this empties.
fn delete_file(checkout: &Checkout, path: &[u8]) {
    let ancestors = || as_path(path).ancestors().skip(1).filter(|ancestor| !ancestor.is_empty());
    if ancestors().any(|ancestor| checkout.path.join(ancestor).is_symlink()) {
        return;
    }
    if fs::remove_file(checkout.path.join(as_path(path))).is_ok() {
        ancestors().try_for_each(|ancestor| fs::remove_dir(checkout.path.join(ancestor))).ok();
    }
}

fn copy_change(git: &Git, parent: &Checkout, target: &Checkout, path: &[u8], file: &DirtyFile) -> Result<()> {
    let path = as_path(path);
    let source = parent.path.join(path);
    let is_below_link = path.ancestors().skip(1).any(|ancestor| parent.path.join(ancestor).is_symlink());
    let Some(metadata) = source.symlink_metadata().ok().filter(|_| !is_below_link) else { return Ok(()) };
    if !metadata.is_dir() {
        anyhow::ensure!(metadata.is_file() || metadata.is_symlink(), "it is not a regular file");
        anyhow::ensure!(is_unused_path(&target.path, path), "its path is taken");
        return copy_file(&parent.path, &target.path, path);
    }
    if !source.join(".git").exists() {
        return Ok(());
    }
    let is_submodule = file.head_entry.is_some_and(|entry| entry.mode == SUBMODULE_MODE);
    anyhow::ensure!(
        is_submodule && target.path.join(path).join(".git").exists(),
        "it is a nested repository"
    );
    check_out_commit(
        git,
        &target.path.join(path),
        open_repository(&source)?.refname_to_id("HEAD")?,
        Some(&source),
    )
}
