//! The paths to watch in order to notice a change to a checkout.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ref_storage::locate_refs;
use super::{ChangeSet, Checkout};
use crate::fs_util;

/// Returns up to `limit` directories of `checkout` that git does not ignore, in breadth-first order.
pub fn list_directories(
    checkout: &Checkout,
    limit: usize,
    last_change_set: Option<&ChangeSet>,
) -> Result<Vec<PathBuf>> {
    let repository = open_with_cached_config(checkout, last_change_set)?;
    let mut directories = Vec::new();
    let mut queue = VecDeque::from([checkout.path.clone()]);
    while directories.len() < limit
        && let Some(directory) = queue.pop_front()
    {
        if directories.len() + queue.len() < limit {
            for entry in fs_util::list_entries(&directory) {
                let is_directory = entry.file_type().is_ok_and(|file_type| file_type.is_dir());
                if is_directory && affects_diff(checkout, &repository, &entry.path()) {
                    queue.push_back(entry.path());
                }
            }
        }
        directories.push(directory);
    }
    Ok(directories)
}

/// Whether a change to any of `paths` could show in a diff of `checkout`.
pub fn any_affects_diff(
    checkout: &Checkout,
    paths: &[PathBuf],
    last_change_set: Option<&ChangeSet>,
) -> Result<bool> {
    let repository = open_with_cached_config(checkout, last_change_set)?;
    Ok(paths.iter().any(|path| affects_diff(checkout, &repository, path)))
}

/// Reuses the git config of `last_change_set`, so that a write to an ignored file starts no process.
fn open_with_cached_config(
    checkout: &Checkout,
    last_change_set: Option<&ChangeSet>,
) -> Result<git2::Repository> {
    match last_change_set {
        Some(change_set) => checkout.open_with_config(&change_set.snapshot.config),
        None => checkout.open(),
    }
}

fn affects_diff(checkout: &Checkout, repository: &git2::Repository, path: &Path) -> bool {
    let Ok(relative_path) = path.strip_prefix(&checkout.path) else { return true };
    let find_tracked_entry = || repository.head()?.peel_to_tree()?.get_path(relative_path);
    !repository.is_path_ignored(relative_path).unwrap_or(false) || find_tracked_entry().is_ok()
}

/// Returns the files that git writes when it stages or commits in `checkout`.
pub fn list_head_files(checkout: &Checkout) -> Vec<PathBuf> {
    let Checkout { git_dir, common_dir, .. } = checkout;
    let ref_directory = locate_refs(common_dir, git_dir);
    let mut files = vec![
        git_dir.join("index"),
        git_dir.join("MERGE_HEAD"),
        ref_directory.join("HEAD"),
        ref_directory.join("reftable/tables.list"),
    ];
    let head = std::fs::read_to_string(ref_directory.join("HEAD")).unwrap_or_default();
    if let Some(branch_ref) = head.strip_prefix("ref: ") {
        files.push(locate_refs(common_dir, common_dir).join(branch_ref.trim_end()));
    }
    files.into_iter().filter_map(find_watchable_path).collect()
}

/// Returns the files that git writes when the stash or one of `references` moves.
pub fn list_ref_files(checkout: &Checkout, references: &[String]) -> Vec<PathBuf> {
    let shared_files = ["packed-refs", "reftable/tables.list", "refs/stash", "logs/refs/stash"];
    let names = shared_files.into_iter().chain(references.iter().map(String::as_str));
    let ref_directory = locate_refs(&checkout.common_dir, &checkout.common_dir);
    names.filter_map(|name| find_watchable_path(ref_directory.join(name))).collect()
}

/// Returns `file`, or its first missing ancestor: packing refs deletes their directories.
fn find_watchable_path(file: PathBuf) -> Option<PathBuf> {
    file.ancestors().find(|path| path.parent().is_some_and(Path::is_dir)).map(Path::to_owned)
}
