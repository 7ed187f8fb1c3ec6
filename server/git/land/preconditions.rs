//! The states of a worktree in which committing all of its files would be wrong.

use anyhow::Result;

use super::LandContext;
use crate::git::changeset::snapshot::ContentSource;
use crate::git::open_repository;
use crate::git::submodule_checkout::list_declared_submodules;
use crate::git::trees::{Paths, SUBMODULE_MODE};
use crate::git::{RawPath, as_text, split_nul_terminated};
use crate::model::{LandAction, LandError};

/// Each file in a git directory that marks an unfinished operation.
const OPERATION_MARKERS: [(&str, &str); 4] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("BISECT_START", "a bisection"),
    ("sequencer", "a cherry-pick or revert"),
];

pub fn check_worktree(context: &LandContext) -> Result<()> {
    let checkout = context.get_checkout();
    if !checkout.git_dir.join("index").exists() {
        return Err(LandError::MissingIndex.into());
    }
    if let Some((_, operation)) =
        OPERATION_MARKERS.iter().find(|(file, _)| checkout.git_dir.join(file).exists())
    {
        return Err(LandError::OperationInProgress { operation: operation.to_string() }.into());
    }
    reject_paths(list_nested_repositories(context)?, |paths| LandError::NestedRepositories { paths })?;
    let diverged_submodules =
        context.change_set.snapshot.diverged_submodules.iter().map(|path| as_text(path));
    reject_paths(diverged_submodules.collect(), |paths| LandError::DivergedSubmodules { paths })
}

/// For the steps that continue after the commit, and so would pass on what it lacks or has decided.
pub fn check_completeness(context: &LandContext, marker_files: &[String]) -> Result<()> {
    if context.request.step == LandAction::Commit {
        return Ok(());
    }
    let mut unresolved_files = list_untouched_conflicts(context)?;
    unresolved_files.retain(|file| !marker_files.contains(file));
    reject_paths(unresolved_files, |paths| LandError::UnresolvedConflicts { paths })?;
    reject_paths(list_modified_submodules(context)?, |paths| LandError::ModifiedSubmodules { paths })
}

/// git would commit a link to one of such a repository's commits, and none of its files.
fn list_nested_repositories(context: &LandContext) -> Result<Vec<String>> {
    let change_set = &context.change_set;
    let added_gitlinks = change_set
        .files
        .iter()
        .filter(|file| file.new_mode == SUBMODULE_MODE)
        .filter_map(|file| file.get_added_path());
    let mut paths: Vec<_> = added_gitlinks.map(as_text).collect();
    // One without a commit has no entry in the diff.
    for (path, file) in &change_set.snapshot.dirty {
        let is_directory = matches!(file.content, ContentSource::Disk { stat, .. } if stat.is_directory);
        if is_directory
            && !file.is_unmerged
            && file.index_entry.is_none()
            && !change_set.uncommitted.contains_key(path)
        {
            paths.push(as_text(path));
        }
    }
    if !paths.is_empty() {
        let submodules = list_declared_submodules(&context.git, &context.get_checkout().path)?;
        paths.retain(|path| submodules.iter().all(|(_, declared_path)| declared_path != path));
    }
    Ok(paths)
}

/// A binary or deleted file has no markers. `AUTO_MERGE` holds the files as the conflict left them.
fn list_untouched_conflicts(context: &LandContext) -> Result<Vec<String>> {
    let unmerged_paths = context.change_set.snapshot.list_unmerged_paths();
    if unmerged_paths.is_empty() {
        return Ok(Vec::new());
    }
    let mut command = context.build_command_without_hooks()?;
    let output = command
        .args(["--no-optional-locks", "diff", "--name-only", "--no-renames", "-z", "AUTO_MERGE", "--"])
        .run_unchecked()?;
    if !output.is_success() {
        return Ok(Vec::new());
    }
    let edited_paths: Paths = split_nul_terminated(&output.stdout).map(RawPath::from).collect();
    Ok(unmerged_paths.difference(&edited_paths).map(|path| as_text(path)).collect())
}

/// Returns the submodules that have uncommitted changes to tracked files.
fn list_modified_submodules(context: &LandContext) -> Result<Vec<String>> {
    if !context.get_checkout().path.join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let mut command = context.git.build_command_in_checkout(context.get_checkout())?;
    command.args(["--no-optional-locks", "status", "--porcelain=v2", "-z", "--no-renames", "-uno"]);
    let parse_entry = |entry: &[u8]| match entry.splitn(9, |&byte| byte == b' ').collect::<Vec<_>>()[..] {
        [b"1", _, [b'S', _, b'M', _], .., path] => Some(as_text(path)),
        _ => None,
    };
    Ok(split_nul_terminated(&command.arg("--ignore-submodules=untracked").run()?)
        .filter_map(parse_entry)
        .collect())
}

/// Fails with `create_error(paths)` unless `paths` is empty.
pub fn reject_paths(paths: Vec<String>, create_error: fn(Vec<String>) -> LandError) -> Result<()> {
    if paths.is_empty() { Ok(()) } else { Err(create_error(paths).into()) }
}

pub fn ensure_head_is_unchanged(context: &LandContext) -> Result<()> {
    let snapshot = &context.change_set.snapshot;
    if context.read_head()? != snapshot.head {
        return Err(LandError::WorkChanged.into());
    }
    ensure_branch_is_unchanged(context)
}

pub fn ensure_branch_is_unchanged(context: &LandContext) -> Result<()> {
    let repository = open_repository(&context.get_checkout().git_dir)?;
    let head = repository.head()?;
    let branch = head.is_branch().then(|| as_text(head.shorthand_bytes()));
    if branch == context.change_set.snapshot.branch { Ok(()) } else { Err(LandError::WorkChanged.into()) }
}
