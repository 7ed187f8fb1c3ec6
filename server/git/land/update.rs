//! Merging the base, or another branch, into the session's branch.

use std::io::ErrorKind;

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};

use super::LandContext;
use super::fast_forward::fast_forward_checkout;
use super::merge_tree::{CommitKind, create_commit, merge_commits, prepare_tip, run_commit_hooks};
use super::outcome::Outcome;
use super::preconditions::ensure_branch_is_unchanged;
use super::preconditions::reject_paths;
use super::recovery::{CheckoutUpdate, restore_paths};
use crate::git::changeset::snapshot::Snapshot;
use crate::git::history::BranchTip;
use crate::git::history::contains_commit;
use crate::git::submodule_checkout::{initialize_submodules, update_submodules};
use crate::git::trees::{Paths, SUBMODULE_MODE, TreeEntry, overlaps_path};
use crate::git::{Checkout, IgnoredPaths, RawPath, as_path, as_text};
use crate::model::{LandAction, LandError};

pub struct UpdateAction {
    pub source: BranchTip,
    /// The session's files after the merge.
    pub tree: Oid,
    conflicts: Vec<String>,
    /// Copied and inherited files that the source now has with the same content.
    superseded_paths: Vec<RawPath>,
}

pub fn plan_action(context: &LandContext, head: Oid) -> Result<UpdateAction> {
    if context.base.reference.is_none() {
        return Err(LandError::NoUpdateSource { base: context.base.name.clone() }.into());
    }
    let memory_repository = context.open_memory_repository()?;
    let mut base = context.resolve_base(&memory_repository.0)?;
    if base.local.is_none() && base.upstream.is_none() {
        return Err(LandError::BaseMissing { base: context.base.name.clone() }.into());
    }
    let source = if context.has_explicit_base() {
        base.tips.remove(0)
    } else {
        context.change_set.select_update_source(&memory_repository.0).clone()
    };
    let merged = merge_commits(context, head, prepare_tip(context, &source)?)?;
    if context.request.step == LandAction::Update && !merged.conflicts.is_empty() {
        return Err(LandError::MergeConflict { branch: source.name, files: merged.conflicts }.into());
    }
    let incoming_paths =
        memory_repository.diff_trees(memory_repository.find_commit_tree(head)?.id(), merged.tree)?;
    let superseded_paths = find_superseded_files(context, &incoming_paths, merged.tree)?;
    ensure_ignored_files_are_kept(context, &incoming_paths, merged.tree)?;
    Ok(UpdateAction { source, tree: merged.tree, conflicts: merged.conflicts, superseded_paths })
}

/// Refuses if the merge would overwrite a copied or inherited file with other content.
fn find_superseded_files(
    context: &LandContext,
    incoming_paths: &Paths,
    tree_id: Oid,
) -> Result<Vec<RawPath>> {
    let memory_repository = context.open_memory_repository()?;
    let tree = memory_repository.0.find_tree(tree_id)?;
    let mut superseded_paths = Vec::new();
    let mut overwritten_files = Vec::new();
    for path in context.change_set.snapshot.excluded.keys().filter(|path| overlaps_path(incoming_paths, path))
    {
        let file = context.get_checkout().path.join(as_path(path));
        let incoming = TreeEntry::find(&tree, path);
        if file.is_dir() && incoming.is_none_or(|entry| entry.mode == SUBMODULE_MODE) {
            continue;
        }
        let current_id = Oid::hash_file_ext(ObjectType::Blob, &file, tree_id.object_format()).ok();
        let is_deleted_in_both = incoming.is_none() && file.symlink_metadata().is_err();
        if is_deleted_in_both || incoming.is_some_and(|entry| Some(entry.id) == current_id) {
            superseded_paths.push(path.clone());
        } else {
            overwritten_files.push(as_text(path));
        }
    }
    reject_paths(overwritten_files, |paths| LandError::LocalFilesOverwritten { paths })?;
    Ok(superseded_paths)
}

/// `git merge` overwrites ignored files, whatever it is told, unless it only moves forward.
fn ensure_ignored_files_are_kept(context: &LandContext, incoming_paths: &Paths, tree_id: Oid) -> Result<()> {
    if incoming_paths.is_empty() {
        return Ok(());
    }
    let checkout = context.get_checkout();
    let memory_repository = context.open_memory_repository()?;
    let tree = memory_repository.0.find_tree(tree_id)?;
    let ignored_paths = IgnoredPaths::read(&context.git, checkout)?.list_paths();
    let is_overwritten = |path: &&RawPath| {
        // Any other error means that a file has the name of one of the path's directories.
        let is_absent = || {
            let metadata = checkout.path.join(as_path(path)).symlink_metadata();
            metadata.is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        overlaps_path(&ignored_paths, path) && TreeEntry::find(&tree, path).is_some() && !is_absent()
    };
    let overwritten_files = incoming_paths.iter().filter(is_overwritten).map(|path| as_text(path)).collect();
    reject_paths(overwritten_files, |paths| LandError::IgnoredFilesOverwritten { paths })
}

pub fn execute_action(context: &LandContext, action: &UpdateAction, head: Oid) -> Result<Outcome> {
    let source = &action.source;
    let memory_repository = context.open_memory_repository()?;
    if contains_commit(&memory_repository.0, head, source.commit) {
        return Ok(Outcome { is_up_to_date: true, ..Outcome::default() });
    }
    let message = format!("Merge {} into {}", source.name, context.change_set.get_head_name());
    if !action.conflicts.is_empty() {
        return begin_merge(context, action, head, &message);
    }
    let commit = if contains_commit(&memory_repository.0, source.commit, head) {
        source.commit
    } else {
        let message = run_commit_hooks(context, CommitKind::Merge, &message)?;
        create_commit(context, action.tree, &[head, source.commit], &message)?
    };
    revert_superseded_files(context, action, head)?;
    let warnings = fast_forward_session(context, head, commit)?;
    Ok(Outcome { commit: Some(commit), warnings, ..Outcome::default() })
}

/// git refuses to overwrite an uncommitted file, even with the same content.
fn revert_superseded_files(context: &LandContext, action: &UpdateAction, head: Oid) -> Result<()> {
    ensure_branch_is_unchanged(context)?;
    if context.read_head()? != head {
        return Err(LandError::WorkChanged.into());
    }
    let snapshot = &context.change_set.snapshot;
    let mut tracked_paths = Vec::new();
    for path in &action.superseded_paths {
        if snapshot.excluded[path].head_entry.is_some() {
            tracked_paths.push(path.clone());
        } else if snapshot.local_files.is_copied(path)
            || snapshot.local_files.is_unmodified_inherited(&snapshot.checkout, path)
        {
            std::fs::remove_file(snapshot.checkout.path.join(as_path(path))).ok();
        }
    }
    tracked_paths.retain(|path| snapshot.local_files.is_unmodified_inherited(&snapshot.checkout, path));
    restore_paths(&context.git, &snapshot.checkout, &tracked_paths)
}

/// Moves the session's branch, files and submodules from `head` to `commit`. Returns warnings.
pub fn fast_forward_session(context: &LandContext, head: Oid, commit: Oid) -> Result<Vec<String>> {
    let checkout = context.get_checkout();
    let mut command = context.build_command()?;
    // `commit` may be agentgrid's own, and the base's commits are verified where they land.
    command.args(["-c", "merge.verifySignatures=false"]);
    let branch = context.change_set.get_head_name();
    let mut warnings = fast_forward_checkout(context, command, checkout, &branch, commit, None)?;
    warnings.extend(move_submodules(context, head, commit));
    Ok(warnings)
}

/// Brings the submodule checkouts from their pointers in `head` to those in `commit`. Returns warnings.
fn move_submodules(context: &LandContext, head: Oid, commit: Oid) -> Vec<String> {
    let checkout = context.get_checkout();
    let main_checkout = Checkout::get_main(&checkout.common_dir, &context.main_directory);
    let source = main_checkout.as_ref().map(|main| main.path.as_path());
    let mut warnings = update_submodules(&context.git, &checkout.path, head, commit, source);
    if let Err(error) = initialize_submodules(&context.git, &checkout.path, source) {
        warnings.push(format!("cannot check out a new submodule: {error:#}"));
    }
    warnings
}

/// Leaves the conflicts in the session's files.
fn begin_merge(context: &LandContext, action: &UpdateAction, head: Oid, message: &str) -> Result<Outcome> {
    let source = &action.source;
    let merge_head_file = context.get_checkout().git_dir.join("MERGE_HEAD");
    revert_superseded_files(context, action, head)?;
    let mut command = context.build_command()?;
    command.args(["-c", &format!("branch.{}.mergeOptions=", context.change_set.get_head_name())]);
    command.args(["merge", "--no-ff", "--no-commit", "--no-autostash", "--no-overwrite-ignore"]);
    command.args(["--no-verify-signatures", "-m", message, &prepare_tip(context, source)?.to_string()]);
    let before =
        Snapshot::capture(&context.git, context.get_checkout())?.context("the session has no commits")?;
    let merged_files = context.create_temporary_commit(action.tree, &[head])?;
    let update = CheckoutUpdate::begin(context.get_checkout(), &before, merged_files)?;
    let result = command.run_unchecked();
    if !merge_head_file.exists() {
        update.roll_back(&context.git.without_operation())?;
        result?.into_stdout()?;
        return Err(LandError::WorkChanged.into());
    }
    update.finish();
    // git was given a temporary commit if the source holds squashed work of the session.
    std::fs::write(merge_head_file, format!("{}\n", source.commit))?;
    let prompt = format!(
        "I began merging {} into this branch, and these files conflict:\n\n- {}\n\nResolve the conflicts in them, keeping the intent of both sides, and remove the conflict markers. Do not abort the merge or use git stash. I will commit the result.",
        source.name,
        action.conflicts.join("\n- ")
    );
    let warnings = move_submodules(context, head, merged_files);
    Ok(Outcome { prompt: Some(prompt), warnings, ..Outcome::default() })
}
