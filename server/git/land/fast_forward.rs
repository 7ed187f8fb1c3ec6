//! Moving a branch forward to a finished commit, with the checkout that is on it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use git2::Oid;

use super::LandContext;
use super::recovery::CheckoutUpdate;
use crate::fs_util::list_entries;
use crate::git::base::REFLOG_ACTION;
use crate::git::changeset::snapshot::Snapshot;
use crate::git::format_branch_ref;
use crate::git::history::contains_commit;
use crate::git::lock::DirectoryLock;
use crate::git::open_repository;
use crate::git::{Checkout, Git};
use crate::model::LandError;
use crate::process::ExternalCommand;

/// For a branch that no checkout is on, other than `unpopulated_checkout`, which has no files to update.
pub fn fast_forward_ref(
    git: &Git,
    common_dir: &Path,
    branch: &str,
    commit: Oid,
    unpopulated_checkout: Option<&Checkout>,
) -> Result<()> {
    // Unlike `update-ref`, this refuses a branch that is being rebased or bisected.
    let mut command = git.build_command_in_repository(common_dir)?;
    command
        .env("GIT_REFLOG_ACTION", format!("{REFLOG_ACTION} merge"))
        .args(["-c", "core.logAllRefUpdates=true"]);
    command.args([
        "fetch",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",
        "--update-shallow",
    ]);
    if unpopulated_checkout.is_some() {
        command.arg("--update-head-ok");
    }
    let result = command.args([".", &format!("{commit}:{}", format_branch_ref(branch))]).run();
    if has_reached(common_dir, &format_branch_ref(branch), commit) {
        return Ok(());
    }
    if is_rebasing_or_bisecting(common_dir, branch) {
        return Err(LandError::TargetBusy { branch: branch.to_owned() }.into());
    }
    result.map(drop)
}

/// Whether a checkout has detached its `HEAD` from `branch` to rebase or bisect it.
fn is_rebasing_or_bisecting(common_dir: &Path, branch: &str) -> bool {
    const BRANCH_NAME_FILES: [&str; 3] = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let linked_git_dirs = list_entries(&common_dir.join("worktrees")).map(|entry| entry.path());
    linked_git_dirs
        .chain([common_dir.to_owned()])
        .flat_map(|git_dir| BRANCH_NAME_FILES.map(|file| git_dir.join(file)))
        .filter_map(|path| fs::read_to_string(path).ok())
        .any(|name| name.trim_end().trim_prefix("refs/heads/") == branch)
}

/// Runs `git merge --ff-only` with `command`, which must run in `checkout`. `lock` is released as soon as the branch
/// has moved, so that a slow post-merge hook delays no other merge. Returns warnings.
pub fn fast_forward_checkout(
    context: &LandContext,
    mut command: ExternalCommand,
    checkout: &Checkout,
    branch: &str,
    commit: Oid,
    mut lock: Option<DirectoryLock>,
) -> Result<Vec<String>> {
    let git = &context.git;
    let before = Snapshot::capture(git, checkout)?.with_context(|| format!("{branch} has no commits"))?;
    if before.branch.as_ref().is_some_and(|current| current != branch) {
        return Err(LandError::TargetRewritten { branch: branch.to_owned() }.into());
    }
    command.env("GIT_REFLOG_ACTION", format!("{REFLOG_ACTION} merge"));
    command.args(["-c", &format!("branch.{branch}.mergeOptions="), "merge", "--quiet", "--ff-only"]);
    command.args(["--no-autostash", "--no-overwrite-ignore", &commit.to_string()]);
    let update = CheckoutUpdate::begin(context.get_checkout(), &before, commit)?;
    let has_moved = || has_reached(&checkout.git_dir, "HEAD", commit);
    let result = command.run_with_callback(|| {
        if lock.is_some() && has_moved() {
            lock = None;
        }
    });
    if has_moved() {
        update.finish();
        return Ok(Vec::from_iter(
            result.err().map(|error| format!("after the merge was complete, {error:#}")),
        ));
    }

    let rollback = update.roll_back(&git.without_operation());
    let stderr = match result {
        Ok(output) => output.stderr,
        Err(error) if rollback.is_ok() => return Err(error),
        Err(error) => format!("{error:#}"),
    };
    let rollback_error = rollback.err().map(|error| format!("{error:#}"));
    Err(LandError::FastForwardFailed {
        directory: checkout.path.display().to_string(),
        rollback_error,
        stderr,
    }
    .into())
}

fn has_reached(git_dir: &Path, reference: &str, commit: Oid) -> bool {
    open_repository(git_dir).is_ok_and(|repository| {
        repository.refname_to_id(reference).is_ok_and(|tip| contains_commit(&repository, tip, commit))
    })
}
