//! The worktree that agentgrid manages for a session.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::fs_util;
use crate::git::open_repository;
use crate::git::{Base, Checkout, Hooks, as_text};
use crate::model::{RepositoryError, TeardownError};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub path: PathBuf,
    pub common_dir: PathBuf,
    /// The branch that was checked out when it was created.
    pub branch: String,
    /// Whether agentgrid created `branch`. It never deletes any other.
    #[serde(rename = "own_branch")]
    pub is_managed_branch: bool,
    pub base: Base,
    /// The hooks that existed at its creation, or that the user has accepted since.
    pub hooks: Hooks,
}

impl Worktree {
    pub fn get_checkout(&self) -> Result<Checkout> {
        let create_error = || RepositoryError::WorktreeMissing { path: self.path.display().to_string() };
        let git_dir = self.find_git_dir()?.filter(|_| self.path.is_dir()).ok_or_else(create_error)?;
        Ok(Checkout { path: self.path.clone(), git_dir, common_dir: self.common_dir.clone() })
    }

    /// Fails if the worktree is locked, or its path has been replaced.
    pub fn require_removable(&self) -> Result<()> {
        let path = self.path.display().to_string();
        let git_dir = if self.common_dir.try_exists()? { self.find_git_dir()? } else { None };
        if git_dir.as_ref().is_some_and(|git_dir| git_dir.join("locked").exists()) {
            return Err(TeardownError::WorktreeLocked { path }.into());
        }
        if self.path.is_symlink() || self.path.join(".git").is_dir() {
            return Err(TeardownError::WorktreeReplaced { path }.into());
        }
        Ok(())
    }

    pub fn measure_size(&self) -> u64 {
        fs_util::measure_size(&self.path)
            + self.find_git_dir().ok().flatten().map_or(0, |git_dir| fs_util::measure_size(&git_dir))
    }

    /// Returns the worktree's own git directory, or `None` if the repository has no record of the worktree.
    pub(in crate::git) fn find_git_dir(&self) -> Result<Option<PathBuf>> {
        let repository = open_repository(&self.common_dir)?;
        let has_same_path =
            |name: &String| repository.find_worktree(name).is_ok_and(|worktree| worktree.path() == self.path);
        let expected_name = self.path.file_name().map(|name| name.to_string_lossy().into_owned());
        let name = match expected_name.filter(has_same_path) {
            Some(name) => Some(name),
            None => repository.worktrees()?.iter_bytes().map(as_text).find(has_same_path),
        };
        Ok(name.map(|name| self.common_dir.join("worktrees").join(name)))
    }

    /// Returns the git directories of the unlocked worktrees inside this one.
    pub(in crate::git) fn list_nested_git_dirs(&self) -> Result<Vec<PathBuf>> {
        let repository = open_repository(&self.common_dir)?;
        let is_nested = |name: &String| {
            let worktree = repository.find_worktree(name);
            worktree.is_ok_and(|worktree| {
                worktree.path().parent().is_some_and(|parent| parent.starts_with(&self.path))
            })
        };
        let names: Vec<_> = repository.worktrees()?.iter_bytes().map(as_text).filter(is_nested).collect();
        let git_dirs = names.iter().map(|name| self.common_dir.join("worktrees").join(name));
        Ok(git_dirs.filter(|git_dir| !git_dir.join("locked").exists()).collect())
    }
}
