//! A working tree with the git directories that belong to it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Index;

use super::config::GitConfig;
use super::open_repository;

#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    pub path: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Checkout {
    /// Returns the main checkout. For a bare repository, `main_directory` is its git directory.
    pub fn get_main(common_dir: &Path, main_directory: &Path) -> Option<Self> {
        (main_directory != common_dir).then(|| Self {
            path: main_directory.to_owned(),
            git_dir: common_dir.to_owned(),
            common_dir: common_dir.to_owned(),
        })
    }

    /// False after `git clone --no-checkout` or `git worktree add --no-checkout`, which write no index and no files.
    pub fn is_populated(&self) -> bool {
        self.git_dir.join("index").exists()
    }

    /// Returns the submodules that have uncommitted edits. libgit2 reads them, since git would run the programs that
    /// a submodule's own settings name.
    pub fn list_edited_submodules(&self) -> Vec<String> {
        let Ok(repository) = self.open() else { return Vec::new() };
        let is_edited = |submodule: &&git2::Submodule| {
            let mut options = git2::StatusOptions::new();
            options.update_index(false);
            let has_changes = |nested: git2::Repository| {
                nested.statuses(Some(&mut options)).is_ok_and(|statuses| !statuses.is_empty())
            };
            submodule.open().is_ok_and(has_changes)
        };
        let submodules = repository.submodules().unwrap_or_default();
        submodules.iter().filter(is_edited).map(|submodule| submodule.path().display().to_string()).collect()
    }

    /// Opens the repository with an empty index instead of the real one, which may be split or sparse.
    pub(super) fn open(&self) -> Result<git2::Repository> {
        let mut repository = open_repository(&self.git_dir)?;
        repository.set_workdir(&self.path, false)?;
        repository.set_index(&mut Index::new_ext(repository.object_format())?)?;
        Ok(repository)
    }

    /// Like [`Self::open`], with the line ending, attribute and ignore settings that git itself applies.
    pub(super) fn open_with_config(&self, config: &GitConfig) -> Result<git2::Repository> {
        let repository = self.open()?;
        repository.set_config(&config.to_libgit2()?)?;
        Ok(repository)
    }
}
