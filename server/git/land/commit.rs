//! Committing a plan's tree on the session's branch, and rolling that back.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use git2::Oid;

use super::index::{IndexFile, get_staging_path, use_staging_index};
use super::plan::Action;
use super::preconditions::{ensure_branch_is_unchanged, ensure_head_is_unchanged};
use super::{LandContext, Plan};
use crate::git::base::REFLOG_ACTION;
use crate::git::open_repository;
use crate::git::{as_text, parse_oid};
use crate::model::LandError;
use crate::text::format_list;

/// The files in which git keeps a merge that is not committed yet.
const MERGE_STATE_FILES: [&str; 4] = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG"];
/// The refs that a commit deletes with them. They are no files in a reftable.
const MERGE_STATE_REFS: [&str; 3] = ["AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

/// The session's `HEAD` once the plan's tree is committed.
pub struct SessionCommit {
    pub id: Oid,
    pub warnings: Vec<String>,
    /// `None` if nothing had to change.
    previous_state: Option<PreviousState>,
}

struct PreviousState {
    index: IndexFile,
    /// The tree of the index that replaced `index`. If the index differs from it, the agent has staged something since.
    staged_tree: Oid,
    merge_files: Vec<(PathBuf, Vec<u8>)>,
    merge_refs: Vec<(&'static str, Oid)>,
}

pub fn commit_staged_tree(context: &LandContext, plan: &Plan) -> Result<SessionCommit> {
    let snapshot = &context.change_set.snapshot;
    let mut commit = SessionCommit { id: snapshot.head, warnings: Vec::new(), previous_state: None };
    // git merges only into an index that matches `HEAD`.
    let needs_clean_index = matches!(plan.action, Action::Update(_))
        && snapshot.list_all_changes().any(|(_, file)| file.is_staged);
    if !plan.needs_commit && !needs_clean_index {
        return Ok(commit);
    }
    ensure_head_is_unchanged(context)?;

    // The worktree's index is replaced first, so that it matches the commit even if the server is killed.
    let git_dir = &snapshot.checkout.git_dir;
    let read_merge_file = |name| Some((git_dir.join(name), fs::read(git_dir.join(name)).ok()?));
    let repository = open_repository(git_dir)?;
    let read_merge_ref = |name| Some((name, repository.refname_to_id(name).ok()?));
    let previous_state = PreviousState {
        index: IndexFile::read(&git_dir.join("index"))?,
        staged_tree: plan.tree,
        merge_files: MERGE_STATE_FILES.into_iter().filter_map(read_merge_file).collect(),
        merge_refs: MERGE_STATE_REFS.into_iter().filter_map(read_merge_ref).collect(),
    };
    IndexFile::read(&get_staging_path(context))?.install(context)?;
    commit.previous_state = Some(previous_state);
    if plan.needs_commit
        && let Err(error) = commit.run_git_commit(context, plan)
    {
        commit.roll_back(context);
        return Err(error);
    }
    Ok(commit)
}

impl SessionCommit {
    /// git commits from the staging index, so nothing that the agent stages while the hooks run is included.
    fn run_git_commit(&mut self, context: &LandContext, plan: &Plan) -> Result<()> {
        let snapshot = &context.change_set.snapshot;
        let mut command = use_staging_index(context, context.build_command()?);
        command.args(["commit", "--quiet"]);
        match context.get_message() {
            None if snapshot.merge_head.is_some() => command.args(["--no-edit", "--cleanup=strip"]),
            message => command.args(["--message", message.unwrap_or(&context.default_subject)]),
        };
        let installed_index = IndexFile::read(&get_staging_path(context))?;
        let result = command.run();

        // A post-commit hook can be terminated after the commit was made.
        let rewritten_index =
            Some(IndexFile::read(&get_staging_path(context))?).filter(|index| *index != installed_index);
        let staged_tree = match rewritten_index {
            Some(_) => {
                let command = context
                    .git
                    .without_operation()
                    .build_command_without_hooks(&snapshot.checkout.git_dir)?;
                parse_oid(&use_staging_index(context, command).arg("write-tree").read_line()?)?
            }
            None => plan.tree,
        };
        let memory_repository = context.open_memory_repository()?;
        let head = memory_repository.0.find_commit(context.read_head()?)?;
        if head.id() != snapshot.head && head.tree_id() == staged_tree {
            self.id = head.id();
        }
        result?;
        if self.id != head.id() || !head.parent_ids().eq(snapshot.list_parents()) {
            return Err(LandError::WorkChanged.into());
        }

        ensure_branch_is_unchanged(context)?;
        let hook_changes = memory_repository.diff_trees(plan.tree, staged_tree)?;
        let staged_exclusions: Vec<_> = hook_changes
            .iter()
            .filter(|path| snapshot.excluded.contains_key(*path))
            .map(|path| as_text(path))
            .collect();
        if !staged_exclusions.is_empty() {
            return Err(LandError::HookStagedLocalFiles { paths: staged_exclusions }.into());
        }
        let changed_files: Vec<_> = hook_changes.iter().map(|path| as_text(path)).collect();
        if !changed_files.is_empty() {
            if !matches!(plan.action, Action::Commit) {
                return Err(LandError::HookChangedFiles { paths: changed_files }.into());
            }
            self.warnings.push(format!("a commit hook changed {}", format_list(&changed_files)));
        }

        if let Some(state) = &mut self.previous_state
            && let Some(index) = rewritten_index
        {
            index.install_with_later_changes(context, state.staged_tree)?;
            state.staged_tree = staged_tree;
        }
        Ok(())
    }

    /// Restores `HEAD`, the index and a begun merge. It changes no file, and does nothing after a later commit.
    pub fn roll_back(&self, context: &LandContext) {
        if let Err(error) = self.try_roll_back(context) {
            tracing::warn!("cannot roll back the commit {}: {error:#}", self.id);
        }
    }

    fn try_roll_back(&self, context: &LandContext) -> Result<()> {
        let Some(state) = &self.previous_state else { return Ok(()) };
        let git = context.git.without_operation();
        let git_dir = &context.get_checkout().git_dir;
        if context.read_head()? != self.id {
            return Ok(());
        }
        if self.id != context.change_set.snapshot.head {
            let parent = open_repository(git_dir)?.find_commit(self.id)?.parent_id(0)?;
            let mut command = git.build_command_without_hooks(git_dir)?;
            command.args(["update-ref", "-m", &format!("{REFLOG_ACTION}: roll back"), "HEAD"]);
            command.args([parent.to_string(), self.id.to_string()]).run()?;
            if parent != context.change_set.snapshot.head {
                return Ok(());
            }
            for (path, content) in &state.merge_files {
                fs::write(path, content)?;
            }
            for (name, id) in &state.merge_refs {
                git.build_command_without_hooks(git_dir)?
                    .args(["update-ref", name, &id.to_string()])
                    .run()?;
            }
        }
        state.index.install_with_later_changes(context, state.staged_tree)
    }
}
