//! Creating a worktree with its tracked files, its submodules, and the local files that it gets from the user.

use std::path::PathBuf;

use anyhow::Result;

use super::included::copy_included_files;
use super::inherited::inherit_changes;
use crate::git::checkout_lookup::find_user_checkout;
use crate::git::hooks::find_hooks_override;
use crate::git::local_files::LocalFiles;
use crate::git::lock::DirectoryLock;
use crate::git::submodule_checkout::initialize_submodules;
use crate::git::{Checkout, Git, Worktree};

/// Where a new worktree gets what its commit does not hold.
#[derive(Clone)]
pub struct WorktreeSource {
    /// The checkout that the session is started from, whose sparse patterns and submodules it gets.
    pub checkout: Option<Checkout>,
    /// The repository's main checkout, or its git directory if it is bare.
    pub main_directory: PathBuf,
    /// Whether it gets the uncommitted changes of `checkout`.
    pub inherits_changes: bool,
    /// The names of the untracked files from which agents read the user's own instructions.
    pub instruction_file_names: Vec<&'static str>,
}

/// Creates and populates `worktree`. The caller has checked that its path and branch are unused, and rolls back a failure.
/// Returns the local files of `source` that should have been copied and were not.
pub fn create_worktree(
    git: &Git,
    worktree: &Worktree,
    source: Option<&WorktreeSource>,
) -> Result<Vec<String>> {
    let mut add = match source.and_then(|source| source.checkout.as_ref()) {
        Some(checkout) => git.build_command_in_checkout(checkout)?,
        None => git.build_command_in_repository(&worktree.common_dir)?,
    };
    // No hook runs under the lock. The reflog tells an outdated submodule from a changed one.
    git.read_config(&worktree.common_dir)?.disable_hooks(&mut add);
    add.args(["-c", "core.logAllRefUpdates=true", "worktree", "add", "--quiet", "--no-checkout"]);
    match worktree.is_managed_branch {
        true => {
            add.args(["--no-track", "-b", &worktree.branch]).arg(&worktree.path).arg(&worktree.base.commit)
        }
        false => add.arg("--").arg(&worktree.path).arg(&worktree.branch),
    };
    let lock = DirectoryLock::lock_worktree_list(git, &worktree.common_dir)?;
    add.run()?;
    drop(lock);
    populate(git, worktree, source)
}

fn populate(git: &Git, worktree: &Worktree, source: Option<&WorktreeSource>) -> Result<Vec<String>> {
    let checkout = worktree.get_checkout()?;
    share_encryption_keys(&checkout)?;
    git.build_command_in_checkout(&checkout)?
        .args(["-c", "checkout.workers=0", "reset", "--hard", "--quiet", "--no-recurse-submodules"])
        .run()?;
    if !worktree.is_managed_branch {
        // In a partial clone this fetches the files that the branch is compared with, which computing a change set would not.
        let range = format!("{}...HEAD", worktree.base.commit);
        git.build_command_in_checkout(&checkout)?
            .args(["diff", "--shortstat", "--no-ext-diff", "--no-textconv", &range, "--"])
            .run()
            .ok();
    }
    run_post_checkout_hook(git, worktree, &checkout, source)?;
    let Some(source) = source else {
        return initialize_submodules(git, &checkout.path, None).map(|()| Vec::new());
    };

    let user_checkout = source
        .checkout
        .clone()
        .or_else(|| find_user_checkout(git, &checkout.common_dir, &source.main_directory, &worktree.base));
    initialize_submodules(
        git,
        &checkout.path,
        user_checkout.as_ref().map(|checkout| checkout.path.as_path()),
    )?;
    let mut local_files = LocalFiles::default();
    let mut skipped_files = Vec::new();
    if let Some(parent) = source.checkout.as_ref().filter(|_| source.inherits_changes) {
        skipped_files = inherit_changes(git, parent, &checkout, &mut local_files)?;
    }
    let file_names = &source.instruction_file_names;
    skipped_files.extend(copy_included_files(git, user_checkout, &checkout, file_names, &mut local_files)?);
    local_files.save(&checkout)?;
    Ok(skipped_files)
}

/// git-crypt reads its keys from the worktree's own git directory, and its filter fails without them.
fn share_encryption_keys(checkout: &Checkout) -> Result<()> {
    if checkout.common_dir.join("git-crypt").is_dir() {
        std::os::unix::fs::symlink("../../git-crypt", checkout.git_dir.join("git-crypt"))?;
    }
    Ok(())
}

fn run_post_checkout_hook(
    git: &Git,
    worktree: &Worktree,
    checkout: &Checkout,
    source: Option<&WorktreeSource>,
) -> Result<()> {
    let head = checkout.open()?.refname_to_id("HEAD")?.to_string();
    let config = git.read_config(&checkout.git_dir)?;
    // As under `git worktree add`, the hook finds the repository from its working directory.
    let mut command = git.build_command(&checkout.path)?;
    if let Some(source) = source
        && let Some(directory) =
            find_hooks_override(git, &config, checkout, &source.main_directory, &worktree.base)
    {
        command.env("AGENTGRID_HOOKS", directory).arg("--config-env=core.hooksPath=AGENTGRID_HOOKS");
    }
    command.args([
        "hook",
        "run",
        "--ignore-missing",
        "post-checkout",
        "--",
        &"0".repeat(head.len()),
        &head,
        "1",
    ]);
    command.set_description("git hook run post-checkout").run().map(drop)
}
