//! Computing merges and creating their commits without touching an index or a file.

use anyhow::{Context, Result};
use git2::Oid;

use super::LandContext;
use crate::git::changeset::comparison::Divergence;
use crate::git::history::BranchTip;
use crate::git::history::list_commits;
use crate::git::trees::{TreeEntry, format_index_info};
use crate::git::{as_text, parse_oid, split_nul_terminated};
use crate::model::LandError;

pub struct MergedTree {
    /// It contains conflict markers if there are `conflicts`.
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

impl MergedTree {
    pub fn into_clean_tree(self, branch: &str) -> Result<Oid> {
        if self.conflicts.is_empty() {
            return Ok(self.tree);
        }
        Err(LandError::MergeConflict { branch: branch.to_owned(), files: self.conflicts }.into())
    }
}

pub fn find_divergence(context: &LandContext, tip: &BranchTip) -> Result<Divergence> {
    let change_set = &context.change_set;
    match change_set.divergences.iter().find(|divergence| divergence.tip == *tip) {
        Some(divergence) => Ok(divergence.clone()),
        None => Divergence::find(
            &context.open_memory_repository()?,
            &change_set.snapshot,
            tip.clone(),
            tip.commit,
        ),
    }
}

/// Returns the commit that git is to merge for `tip`. Squashed work of the session is made a parent, so that git takes
/// it as a merge base, and [`Divergence::superseded_paths`] are reset, so that git takes the session's version.
pub fn prepare_tip(context: &LandContext, tip: &BranchTip) -> Result<Oid> {
    let divergence = find_divergence(context, tip)?;
    if divergence.squashed.is_none() && divergence.superseded_paths.is_empty() {
        return Ok(tip.commit);
    }
    let memory_repository = context.open_memory_repository()?;
    let mut tree = memory_repository.find_commit_tree(tip.commit)?.id();
    if !divergence.superseded_paths.is_empty() {
        let base_tree = memory_repository.find_commit_tree(divergence.merge_base)?;
        let format_entry = |path: &Vec<u8>| format_index_info(path, TreeEntry::find(&base_tree, path), tree);
        let entries = divergence.superseded_paths.iter().flat_map(format_entry).collect();
        let run_on_index = |arguments: &[&str], input| {
            let mut command = context.build_command_without_hooks()?;
            command.env("GIT_INDEX_FILE", context.temporary_directory.path().join("tip-index"));
            command.args(["-c", "core.splitIndex=false"]).args(arguments).set_input(input).read_line()
        };
        run_on_index(&["read-tree", &tree.to_string()], Vec::new())?;
        run_on_index(&["update-index", "-z", "--index-info"], entries)?;
        tree = parse_oid(&run_on_index(&["write-tree"], Vec::new())?)?;
    }
    let parents: Vec<_> = std::iter::once(tip.commit).chain(divergence.squashed).collect();
    context.create_temporary_commit(tree, &parents)
}

pub fn merge_commits(context: &LandContext, ours: Oid, theirs: Oid) -> Result<MergedTree> {
    let mut command = context.build_command_without_hooks()?;
    command.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
    let output = command.args([ours.to_string(), theirs.to_string()]).run_unchecked()?;
    let has_conflicts = output.exit_code == Some(1) && !output.stdout.is_empty();
    let listing = if has_conflicts { output.stdout } else { output.into_stdout()? };
    let mut fields = split_nul_terminated(&listing).map(as_text);
    let tree = parse_oid(&fields.next().context("git merge-tree printed no tree")?)?;
    let mut conflicts: Vec<_> = fields.collect();
    // git names no file for some conflicts between directory renames.
    if has_conflicts && conflicts.is_empty() {
        conflicts.push("a renamed directory".to_owned());
    }
    Ok(MergedTree { tree, conflicts })
}

#[derive(Clone, Copy, PartialEq)]
pub enum CommitKind {
    Merge,
    Squash,
}

/// Runs the hooks that `git merge` or `git commit` would, in the session's worktree. Returns the final message.
pub fn run_commit_hooks(context: &LandContext, kind: CommitKind, message: &str) -> Result<Vec<u8>> {
    let message_file = context.temporary_directory.path().join("COMMIT_EDITMSG");
    std::fs::write(&message_file, format!("{message}\n"))?;
    let path = message_file.to_str().context("the git directory's path is not UTF-8")?;
    let (first_hook, source) = match kind {
        CommitKind::Merge => ("pre-merge-commit", "merge"),
        CommitKind::Squash => ("pre-commit", "squash"),
    };
    for (hook, arguments) in
        [(first_hook, &[][..]), ("prepare-commit-msg", &[path, source]), ("commit-msg", &[path])]
    {
        if !context.may_have_hook(hook) {
            continue;
        }
        let mut command = context.build_command()?;
        command.env("GIT_EDITOR", ":").args(["hook", "run", "--ignore-missing", hook, "--"]).args(arguments);
        command.set_description(format!("git hook run {hook}")).run()?;
    }
    Ok(std::fs::read(message_file)?)
}

/// Creates a commit as the user, signed if `commit.gpgSign` says so.
pub fn create_commit(context: &LandContext, tree: Oid, parents: &[Oid], message: &[u8]) -> Result<Oid> {
    let mut command = context.build_command()?;
    command.args(["commit-tree", &tree.to_string()]);
    if context.get_config().get_bool("commit.gpgsign") == Some(true) {
        command.arg("-S");
    }
    for parent in parents {
        command.args(["-p", &parent.to_string()]);
    }
    parse_oid(&command.set_input(message.to_owned()).read_line()?)
}

/// Returns the message that describes the session's work up to `head` as one change.
pub fn describe_work(context: &LandContext, head: Oid) -> Result<String> {
    if let Some(message) = context.get_message() {
        return Ok(message.to_owned());
    }
    let memory_repository = context.open_memory_repository()?;
    let mut messages = Vec::new();
    for id in list_commits(&memory_repository.0, &[head], &context.change_set.list_landed_commits())?
        .into_iter()
        .rev()
    {
        let commit = memory_repository.0.find_commit(id)?;
        if commit.parent_count() < 2 {
            messages.push(as_text(commit.message_bytes()).trim().to_owned());
        }
    }
    if let [message] = &messages[..] {
        return Ok(message.clone());
    }
    let format_subject = |message: &String| format!("- {}", message.lines().next().unwrap_or_default());
    let subjects: Vec<_> = messages.iter().map(format_subject).collect();
    Ok(format!("{}\n\n{}", context.default_subject, subjects.join("\n")).trim().to_owned())
}
