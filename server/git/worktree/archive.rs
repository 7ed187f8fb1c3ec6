//! Archiving a worktree so that it can be restored.
//!
//! Its files and its git directory are each moved with one rename, so nothing in them can be
//! missed, and a ref keeps git from collecting what they point at. Every step can be repeated.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::branch::{BranchSettings, delete_branch, delete_stale_branch_settings};
use super::caches::CachePolicy;
use super::prune::{self, PrunedFile};
use crate::git::lock::DirectoryLock;
use crate::git::open_repository;
use crate::git::ref_storage::ExternalRefStorage;
use crate::git::submodules::{RepositoryPaths, copy_referenced_commits};
use crate::git::{Checkout, Git, Worktree, as_text, parse_oid};
use crate::model::TeardownError;
use crate::{fs_util, store};

/// The locations of a removed worktree's parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorktreeArchive {
    /// A sibling of the worktrees, so that a rename can move one into it.
    #[serde(rename = "folder")]
    pub(super) directory: PathBuf,
    /// In the repository, at the depth of a worktree's git directory, so that its relative paths stay valid.
    #[serde(rename = "shelf")]
    pub(super) archived_git_dir: PathBuf,
    /// The ref that keeps the archived objects reachable.
    pub(super) reference: String,
    /// The original path of the git directory, if the repository had a record of the worktree.
    pub(super) git_dir: Option<PathBuf>,
    /// The branch that was checked out, and its commit.
    pub(super) branch: Option<(String, String)>,
    /// The git directories of worktrees within it. They are locked meanwhile, or git would prune them.
    #[serde(rename = "nested")]
    pub(super) nested_git_dirs: Vec<PathBuf>,
    /// The cache directories that pruning deletes.
    pub caches: Vec<String>,
    /// The tip of the worktree's own branch, if the base held all of its work.
    #[serde(default)]
    pub(super) merged_tip: Option<String>,
    /// Of the worktree's own branch. `None` in records of 0.1.0, which left the settings in the config.
    #[serde(default)]
    pub(super) branch_settings: Option<BranchSettings>,
}

fn locate_main_repository(worktree: &Worktree) -> RepositoryPaths {
    let git_dir = worktree.common_dir.clone();
    let work_tree = if git_dir.ends_with(".git") { git_dir.with_file_name("") } else { git_dir.clone() };
    RepositoryPaths { git_dir, work_tree }
}

impl WorktreeArchive {
    pub(super) fn get_files_directory(&self) -> PathBuf {
        self.directory.join("files")
    }

    /// The file that lists the pruned files.
    pub(super) fn get_manifest_path(&self) -> PathBuf {
        self.directory.join("unchanged")
    }

    /// The file that exists until the pruning has ended.
    fn get_marker_path(&self) -> PathBuf {
        self.directory.join("unthinned")
    }

    fn list_directories(&self) -> [&Path; 2] {
        [&self.directory, &self.archived_git_dir]
    }

    /// Returns the branch that was checked out, and its commit.
    pub(super) fn get_checked_out_branch(&self, worktree: &Worktree) -> Result<Option<(String, String)>> {
        if self.branch_settings.is_some() || !self.archived_git_dir.join("reftable").exists() {
            return Ok(self.branch.clone());
        }
        // In a reftable repository, version 0.1.0 recorded the branch of the main checkout instead.
        let repository = open_repository(&self.archived_git_dir)?;
        let head = repository.find_reference("HEAD")?;
        let Some(name) = head.symbolic_target_bytes().and_then(|name| name.strip_prefix(b"refs/heads/"))
        else {
            return Ok(None);
        };
        let logged_commit = repository.reflog("HEAD")?.get(0).map(|entry| entry.id_new());
        let commit = logged_commit.or(head.resolve().ok().and_then(|branch| branch.target()));
        Ok(Some((as_text(name), commit.map_or(worktree.base.commit.clone(), |commit| commit.to_string()))))
    }

    pub(super) fn wait_for_pruning(&self, git: &Git) -> Result<()> {
        let Ok(directory) = File::open(&self.directory) else { return Ok(()) };
        let try_lock = || !matches!(directory.try_lock(), Err(TryLockError::WouldBlock));
        Ok(git.get_operation().poll_until("waiting for caches to be deleted", git.get_timeout(), try_lock)?)
    }

    pub fn measure_size(&self, git: &Git) -> u64 {
        self.wait_for_pruning(git).ok();
        self.list_directories().into_iter().map(fs_util::measure_size).sum()
    }

    /// Moves the git directory first, since `git worktree prune` would delete it once its files are missing. Skips
    /// a part that is already archived.
    pub fn move_to_archive(&self, git: &Git, worktree: &Worktree) -> Result<()> {
        if let Some(git_dir) = &self.git_dir
            && !self.archived_git_dir.try_exists()?
        {
            let _lock = DirectoryLock::lock_worktree_list(git, &worktree.common_dir)?;
            fs_util::rename(git_dir, &self.archived_git_dir)?;
        }
        self.archive_external_refs(worktree)?;
        for git_dir in &self.nested_git_dirs {
            fs::write(git_dir.join("locked"), "saved by agentgrid with the worktree around it\n")?;
        }
        if worktree.path.try_exists()? && !self.get_files_directory().try_exists()? {
            store::create_private_directory(&self.directory)?;
            fs::write(self.get_marker_path(), "")?;
            fs_util::rename(&worktree.path, &self.get_files_directory())?;
        }
        Ok(())
    }

    /// Completes the move of the git directory, in a repository that keeps its refs elsewhere.
    pub(super) fn archive_external_refs(&self, worktree: &Worktree) -> Result<()> {
        match (&self.git_dir, ExternalRefStorage::find(&worktree.common_dir)) {
            (Some(git_dir), Some(storage)) => storage.move_refs(git_dir, &self.archived_git_dir),
            _ => Ok(()),
        }
    }

    pub fn delete_merged_branch(&self, git: &Git, worktree: &Worktree) -> Result<()> {
        match &self.merged_tip {
            Some(tip) if worktree.is_managed_branch => delete_branch(git, worktree, parse_oid(tip)?),
            _ => Ok(()),
        }
    }

    pub fn needs_pruning(&self) -> bool {
        self.get_marker_path().exists()
    }

    /// Deletes caches and unchanged files on another thread, since that takes long.
    pub fn start_pruning(&self, git: &Git, worktree: &Worktree, policy: CachePolicy) -> Result<()> {
        if !self.needs_pruning() {
            return Ok(());
        }
        let lock = File::open(&self.directory)?;
        // Some network file systems cannot lock a directory.
        lock.lock().ok();
        let archive = self.clone();
        let git = git.clone();
        let common_dir = worktree.common_dir.clone();
        std::thread::spawn(move || {
            if let Err(error) = archive.prune(&git, common_dir, &policy) {
                tracing::warn!("cannot prune {}: {error:#}", archive.directory.display());
            }
            fs::remove_file(archive.get_marker_path()).ok();
            drop(lock);
        });
        Ok(())
    }

    pub(super) fn read_pruned_files(&self) -> Result<Vec<PrunedFile>> {
        prune::read_pruned_files(&self.get_manifest_path())
    }

    /// Writes `pruned_files` back into the archive from the objects in `common_dir`.
    pub(super) fn restore_pruned_files(
        &self,
        git: &Git,
        common_dir: &Path,
        pruned_files: &[PrunedFile],
    ) -> Result<()> {
        prune::restore_pruned_files(
            common_dir,
            &self.get_files_directory(),
            pruned_files,
            &git.get_operation(),
        )
    }

    fn prune(&self, git: &Git, common_dir: PathBuf, policy: &CachePolicy) -> Result<()> {
        let files = self.get_files_directory();
        // The list is rewritten, and would omit the files that an interrupted pruning has deleted.
        self.restore_pruned_files(git, &common_dir, &self.read_pruned_files()?)?;
        prune::delete_caches(&files, &self.caches, policy, &self.directory.join("cache"))?;
        if !self.archived_git_dir.exists() {
            return Ok(());
        }
        let checkout = Checkout { path: files, git_dir: self.archived_git_dir.clone(), common_dir };
        let staged = prune::list_staged_blobs(git, &checkout)?;
        prune::prune_unchanged_files(
            &open_repository(&checkout.common_dir)?,
            staged,
            &checkout.path,
            &self.get_manifest_path(),
        )
    }

    pub(super) fn get_repository_paths(&self) -> RepositoryPaths {
        RepositoryPaths { git_dir: self.archived_git_dir.clone(), work_tree: self.get_files_directory() }
    }

    /// Copies the submodule commits that a branch or tag points at into the main repository.
    pub fn keep_submodule_commits(&self, git: &Git, worktree: &Worktree) -> Result<()> {
        if !self.archived_git_dir.try_exists()? {
            return Ok(());
        }
        let destination = locate_main_repository(worktree);
        copy_referenced_commits(git, &self.get_repository_paths(), &destination, &worktree.base.commit)
            .map_err(|error| {
                TeardownError::SubmoduleCommitsNotCopied {
                    cause: format!("{error:#}"),
                    git_dir: self.archived_git_dir.display().to_string(),
                }
                .into()
            })
    }

    /// Deletes the archive and its ref.
    pub fn discard(&self, git: &Git, worktree: &Worktree) -> Result<()> {
        self.wait_for_pruning(git)?;
        for git_dir in &self.nested_git_dirs {
            fs::remove_file(git_dir.join("locked")).ok();
        }
        for directory in self.list_directories() {
            fs_util::delete(directory)?;
            // The parent is deleted only if it is empty.
            fs::remove_dir(directory.parent().context("an archive directory has a parent")?).ok();
        }
        if let Some(storage) = ExternalRefStorage::find(&worktree.common_dir) {
            fs_util::delete(&storage.locate_refs(&self.archived_git_dir))?;
        }
        if worktree.common_dir.try_exists()? {
            git.build_command_without_hooks(&worktree.common_dir)?
                .args(["update-ref", "-d", &self.reference])
                .run()?;
            if worktree.is_managed_branch {
                // Version 0.1.0 left them when it deleted the branch.
                delete_stale_branch_settings(git, worktree)?;
            }
        }
        Ok(())
    }
}
