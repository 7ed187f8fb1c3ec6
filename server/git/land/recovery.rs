//! Restoring a checkout after git was stopped while it wrote the files of a merge.
//!
//! git writes the files before it moves the branch, and leaves them if a filter, a hook or a signal then stops it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::git::changeset::files::FileReader;
use crate::git::changeset::snapshot::Snapshot;
use crate::git::trees::{InMemoryRepository, Paths, TreeEntry};
use crate::git::{Checkout, Git, RawPath, Worktree, as_path, as_text, parse_oid};
use crate::store;
use crate::text::format_list;

/// In the git directory of the session whose step writes the files.
const RECORD_FILE: &str = "agentgrid-checkout-update.json";

/// Stored while git writes a checkout, so that the next server can roll it back.
#[derive(Serialize, Deserialize)]
pub struct CheckoutUpdate {
    record_file: PathBuf,
    path: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    head: String,
    /// The commit whose files git writes.
    commit: String,
    /// The paths that differed from `head` before.
    dirty_paths: Paths,
}

impl CheckoutUpdate {
    pub fn begin(session: &Checkout, before: &Snapshot, commit: Oid) -> Result<Self> {
        let Checkout { path, git_dir, common_dir } = before.checkout.clone();
        let update = Self {
            record_file: session.git_dir.join(RECORD_FILE),
            path,
            git_dir,
            common_dir,
            head: before.head.to_string(),
            commit: commit.to_string(),
            dirty_paths: before.list_all_changes().map(|(path, _)| path.clone()).collect(),
        };
        store::save(&update.record_file, &update)?;
        Ok(update)
    }

    /// Returns the update that a previous server began for `worktree` and did not see end.
    pub fn load(worktree: &Worktree) -> Option<Self> {
        store::load(&worktree.get_checkout().ok()?.git_dir.join(RECORD_FILE)).ok()?
    }

    pub fn finish(self) {
        fs::remove_file(&self.record_file).ok();
    }

    /// Restores the files that were clean before, and are now missing or those of the commit. It does nothing if the
    /// branch has moved or a merge has begun.
    pub fn roll_back(self, git: &Git) -> Result<()> {
        let result = self.restore_files(git);
        self.finish();
        result
    }

    fn restore_files(&self, git: &Git) -> Result<()> {
        let checkout = Checkout {
            path: self.path.clone(),
            git_dir: self.git_dir.clone(),
            common_dir: self.common_dir.clone(),
        };
        let (head, commit) = (parse_oid(&self.head)?, parse_oid(&self.commit)?);
        let is_unfinished = |snapshot: &Snapshot| snapshot.head == head && snapshot.merge_head.is_none();
        let Some(snapshot) = Snapshot::capture(git, &checkout)?.filter(is_unfinished) else { return Ok(()) };
        let memory_repository = InMemoryRepository::open(&checkout.common_dir)?;
        let merged_tree = memory_repository.find_commit_tree(commit)?;
        let written_paths = &memory_repository.list_changed_paths(head, commit)? - &self.dirty_paths;
        let mut file_reader = FileReader::new(&snapshot, &memory_repository)?;
        file_reader.require_content(&written_paths);

        let mut tracked_paths = Vec::new();
        let mut unexpected_files = Vec::new();
        for (path, file) in snapshot.dirty.iter().filter(|(path, _)| written_paths.contains(*path)) {
            let entry = file_reader.get_entry(path)?;
            if entry.is_some() && entry != TreeEntry::find(&merged_tree, path) {
                if entry != file.head_entry {
                    unexpected_files.push(as_text(path));
                }
            } else if file.head_entry.is_none() && !file.is_staged {
                fs::remove_file(checkout.path.join(as_path(path)))?;
            } else {
                tracked_paths.push(path.clone());
            }
        }
        restore_paths(git, &checkout, &tracked_paths)?;
        anyhow::ensure!(unexpected_files.is_empty(), "{}", format_list(&unexpected_files));
        Ok(())
    }
}

/// Resets the index and the files at `paths` to `HEAD`, without running a hook.
pub fn restore_paths(git: &Git, checkout: &Checkout, paths: &[RawPath]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let mut command = git.build_command_in_checkout(checkout)?;
    git.read_config(&checkout.git_dir)?.disable_hooks(&mut command);
    command.args(["--literal-pathspecs", "restore", "--source=HEAD", "--staged", "--worktree"]);
    command.args(["--pathspec-file-nul", "--pathspec-from-file=-"]).set_input(paths.join(&0)).run().map(drop)
}
