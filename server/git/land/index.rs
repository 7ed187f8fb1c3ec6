//! Staging exactly the reviewed files in a private index, and replacing the worktree's own.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use git2::Oid;

use super::LandContext;
use crate::git::changeset::snapshot::ContentSource;
use crate::git::trees::{Paths, SUBMODULE_MODE, TreeEntry, format_index_info};
use crate::git::{Git, as_text, parse_oid, split_nul_terminated};
use crate::model::LandError;
use crate::process::ExternalCommand;

/// How long another git process may hold `index.lock`.
const INDEX_LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// Renames `$1` to `index` while it holds `index.lock`. It runs in a process that outlives the server, since a server
/// that was killed while it held the lock would block every git command in the worktree.
const REPLACE_INDEX_SCRIPT: &str =
    r#"set -C; true > index.lock || exit 75; mv -f "$1" index; status=$?; rm index.lock; exit $status"#;
/// The script's exit code if another process holds the lock.
const LOCKED_EXIT_CODE: i32 = 75;

/// The content of an index file. git compares its time with its entries' to know which of them it can trust.
#[derive(PartialEq)]
pub struct IndexFile {
    content: Vec<u8>,
    modified: SystemTime,
}

impl IndexFile {
    pub fn read(path: &Path) -> Result<Self> {
        let modified = path.metadata()?.modified()?;
        Ok(Self { content: fs::read(path)?, modified })
    }

    /// Writes `path`, which no other process uses.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write_file = || {
            let mut file = File::create(path)?;
            file.write_all(&self.content)?;
            file.set_modified(self.modified)
        };
        write_file().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Replaces the worktree's index. The wait for git's lock on it can be cancelled.
    pub fn install(&self, context: &LandContext) -> Result<()> {
        self.write(&get_replacement_path(context))?;
        rename_replacement(context, &context.git)
    }

    /// Replaces the worktree's index, which held `installed_tree`, and keeps what the agent has staged in it since.
    pub fn install_with_later_changes(&self, context: &LandContext, installed_tree: Oid) -> Result<()> {
        let git = context.git.without_operation();
        let Some(later_changes) = list_staged_changes(context, &git, installed_tree)? else { return Ok(()) };
        let replacement = get_replacement_path(context);
        self.write(&replacement)?;
        if !later_changes.is_empty() {
            let mut command = git.build_read_only_command(context.get_checkout())?;
            command.env("GIT_INDEX_FILE", replacement).args(["update-index", "-z", "--index-info"]);
            command.set_input(later_changes).run()?;
        }
        rename_replacement(context, &git)
    }
}

fn get_replacement_path(context: &LandContext) -> PathBuf {
    context.temporary_directory.path().join("replacement-index")
}

fn rename_replacement(context: &LandContext, git: &Git) -> Result<()> {
    let git_dir = &context.get_checkout().git_dir;
    let mut command = git.without_operation().build_external_command("/bin/sh", git_dir)?;
    command.args(["-c", REPLACE_INDEX_SCRIPT, "sh"]).arg(get_replacement_path(context));
    let mut result = None;
    let lock_path = git_dir.join("index.lock");
    let description = format!("waiting for another git process to release {}", lock_path.display());
    git.get_operation().poll_until(&description, INDEX_LOCK_TIMEOUT, || {
        match command.run_unchecked() {
            Ok(output) if output.exit_code == Some(LOCKED_EXIT_CODE) => {}
            output => result = Some(output),
        }
        result.is_some()
    })?;
    result.expect("the predicate holds")?.into_stdout().map(drop)
}

/// Returns how the worktree's index differs from `tree`, as input for `update-index --index-info`, or `None` if it
/// has conflicts.
fn list_staged_changes(context: &LandContext, git: &Git, tree: Oid) -> Result<Option<Vec<u8>>> {
    let mut command = git.build_read_only_command(context.get_checkout())?;
    command.args(["diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index"]);
    let listing = command.args(["--ignore-submodules=none", &tree.to_string()]).run()?;
    let fields: Vec<_> = split_nul_terminated(&listing).collect();
    let mut changes = Vec::new();
    for [header, path] in fields.as_chunks().0 {
        let header = as_text(header);
        match header.split(' ').collect::<Vec<_>>()[..] {
            [_old_mode, mode, _old_id, id, status] if status != "U" => {
                changes.extend([format!("{mode} {id}\t").as_bytes(), path, b"\0"].concat());
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(changes))
}

pub fn get_staging_path(context: &LandContext) -> PathBuf {
    context.temporary_directory.path().join("index")
}

pub fn use_staging_index(context: &LandContext, mut command: ExternalCommand) -> ExternalCommand {
    command.env("GIT_INDEX_FILE", get_staging_path(context)).args(["-c", "core.splitIndex=false"]);
    command
}

/// Fills the staging index with `HEAD` and the change set's uncommitted changes, and returns its tree.
pub fn stage_reviewed_files(context: &LandContext) -> Result<Oid> {
    let change_set = &context.change_set;
    IndexFile::read(&context.get_checkout().git_dir.join("index"))?.write(&get_staging_path(context))?;
    let head_tree_id = context.open_memory_repository()?.find_commit_tree(change_set.snapshot.head)?.id();
    let (index_info, file_paths) = list_index_updates(context)?;
    let update_index = |arguments: &[&str], input: Vec<u8>| {
        if input.is_empty() {
            return Ok(());
        }
        let mut command = use_staging_index(context, context.build_command_without_hooks()?);
        command.args(["update-index", "-z"]).args(arguments).set_input(input).run().map(drop)
    };
    update_index(&["--index-info"], index_info)?;
    update_index(&["--add", "--remove", "--replace", "--stdin"], file_paths)?;
    let tree = write_staging_tree(context)?;
    ensure_tree_was_reviewed(context, head_tree_id, tree)?;
    Ok(tree)
}

pub fn write_staging_tree(context: &LandContext) -> Result<Oid> {
    parse_oid(
        &use_staging_index(context, context.build_command_without_hooks()?).arg("write-tree").read_line()?,
    )
}

/// Returns the input for `update-index --index-info`, and the paths that git has to read through its filters.
fn list_index_updates(context: &LandContext) -> Result<(Vec<u8>, Vec<u8>)> {
    let change_set = &context.change_set;
    let memory_repository = context.open_memory_repository()?;
    let head_tree = memory_repository.find_commit_tree(change_set.snapshot.head)?;
    let mut index_info = Vec::new();
    let mut file_paths = Vec::new();
    for (path, file) in change_set.snapshot.list_all_changes() {
        let entry = match change_set.uncommitted.get(path) {
            None if file.is_staged => TreeEntry::find(&head_tree, path),
            None => continue,
            Some(_) if file.content == ContentSource::Index => continue,
            Some(Some(entry)) if entry.mode != SUBMODULE_MODE => {
                file_paths.extend([path, &b"\0"[..]].concat());
                continue;
            }
            Some(entry) => *entry,
        };
        index_info.extend(format_index_info(path, entry, change_set.snapshot.head));
    }
    Ok((index_info, file_paths))
}

/// Refuses if the agent wrote or staged something after the change set was computed.
fn ensure_tree_was_reviewed(context: &LandContext, head_tree_id: Oid, tree_id: Oid) -> Result<()> {
    let change_set = &context.change_set;
    let memory_repository = context.open_memory_repository()?;
    let tree = memory_repository.0.find_tree(tree_id)?;
    let mut paths: Paths = memory_repository.diff_trees(head_tree_id, tree_id)?;
    paths.extend(change_set.uncommitted.keys().cloned());
    for path in &paths {
        let Some(reviewed_entry) = change_set.uncommitted.get(path) else {
            return Err(LandError::WorkChanged.into());
        };
        // A change set runs no filter and reads no large file, so the ids of those differ for the same content.
        let is_unmodified = || match change_set.snapshot.dirty[path].content {
            content @ ContentSource::Disk { mode, .. } => {
                content == change_set.snapshot.stat_file(path, mode)
            }
            ContentSource::Index | ContentSource::Deleted => false,
        };
        if TreeEntry::find(&tree, path) != *reviewed_entry && !is_unmodified() {
            return Err(LandError::WorkChanged.into());
        }
    }
    Ok(())
}
