//! Finding a repository's checkouts.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::lock::DirectoryLock;
use super::{Base, Checkout, Git, Repository, as_path, format_branch_ref, split_nul_terminated};

/// Returns the checkout that is on `branch`, if there is one. Fails if its directory cannot be found.
pub fn find_branch_checkout(
    git: &Git,
    common_dir: &Path,
    main_directory: &Path,
    branch: &str,
) -> Result<Option<Checkout>> {
    let Some(listed_path) = find_checkout_path(git, common_dir, branch)? else { return Ok(None) };
    // For the main checkout git lists a path that it derives from the git directory, which may be elsewhere.
    let is_main = listed_path == common_dir || listed_path.join(".git") == common_dir;
    let checkout = if is_main {
        Checkout::get_main(common_dir, main_directory)
    } else {
        Repository::discover(git, &listed_path)
            .ok()
            .flatten()
            .and_then(|repository| repository.get_checkout())
    };
    match checkout.filter(|checkout| checkout.path.is_dir() && checkout.common_dir == common_dir) {
        Some(checkout) => Ok(Some(checkout)),
        None => anyhow::bail!(
            "{branch} is checked out in {}, which cannot be found; restore it, or run `git worktree prune`",
            listed_path.display()
        ),
    }
}

/// Returns the main checkout, or in a bare repository the one that is on the branch of `base`.
pub fn find_user_checkout(
    git: &Git,
    common_dir: &Path,
    main_directory: &Path,
    base: &Base,
) -> Option<Checkout> {
    Checkout::get_main(common_dir, main_directory)
        .or_else(|| find_branch_checkout(git, common_dir, main_directory, base.get_local_branch()?).ok()?)
}

/// Returns the path that `git worktree list` gives for the checkout of `branch`.
pub fn find_checkout_path(git: &Git, common_dir: &Path, branch: &str) -> Result<Option<PathBuf>> {
    let lock = DirectoryLock::lock_worktree_list(git, common_dir)?;
    let listing =
        git.build_command_in_repository(common_dir)?.args(["worktree", "list", "--porcelain", "-z"]).run()?;
    drop(lock);
    let expected_entry = format!("branch {}", format_branch_ref(branch));
    let mut directory = None;
    for entry in split_nul_terminated(&listing) {
        directory = entry.strip_prefix(b"worktree ").or(directory);
        if entry == expected_entry.as_bytes() {
            return Ok(directory.map(|directory| as_path(directory).to_owned()));
        }
    }
    Ok(None)
}
