//! Refs that `extensions.refStorage = FORMAT://PATH` keeps outside the git directory.
//!
//! libgit2 cannot open such a repository. It opens a view instead: a directory of links to the git directory's files
//! and to the refs, in the usual layout.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::fs_util;

/// In each git directory that has a view.
const VIEWS_DIRECTORY: &str = "agentgrid-views";
const VIEW_NAME_BYTES: usize = 8;
/// The entries that libgit2 reads and that are no refs.
const GIT_DIR_ENTRIES: [&str; 8] =
    ["objects", "info", "shallow", "index", "worktrees", "modules", "gitdir", "config.worktree"];
/// The refs beside `HEAD` that are not under `refs/`.
pub const ROOT_REFS: [&str; 8] = [
    "ORIG_HEAD",
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "BISECT_HEAD",
    "MERGE_AUTOSTASH",
    "NOTES_MERGE_PARTIAL",
];

pub struct ExternalRefStorage {
    common_dir: PathBuf,
    /// `files` or `reftable`.
    format: String,
    root: PathBuf,
}

impl ExternalRefStorage {
    /// Returns `None` if the repository keeps its refs in its git directory.
    pub fn find(common_dir: &Path) -> Option<Self> {
        let config = git2::Config::open(&common_dir.join("config")).ok()?;
        let uri = config.get_string("extensions.refstorage").ok()?;
        let (format, path) = uri.split_once("://")?;
        Some(Self {
            common_dir: common_dir.to_owned(),
            format: format.to_owned(),
            root: common_dir.join(path),
        })
    }

    /// Returns the directory with the refs of `git_dir`. git derives that of a worktree from the last path component.
    pub fn locate_refs(&self, git_dir: &Path) -> PathBuf {
        if git_dir == self.common_dir {
            return self.root.clone();
        }
        self.root.join("worktrees").join(git_dir.file_name().unwrap_or_default())
    }

    /// Moves a worktree's refs along with its git directory, unless they have been moved already.
    pub fn move_refs(&self, old_git_dir: &Path, new_git_dir: &Path) -> Result<()> {
        let source = self.locate_refs(old_git_dir);
        let destination = self.locate_refs(new_git_dir);
        if source.try_exists()? && !destination.try_exists()? {
            fs_util::rename(&source, &destination)?;
        }
        Ok(())
    }

    /// Returns the view of `git_dir`, and creates it if it is missing.
    pub fn ensure_view(&self, git_dir: &Path) -> Result<PathBuf> {
        // The links are absolute, so each location of the two directories has its own view.
        let digest = Sha256::digest(format!("{git_dir:?} {:?}", self.root));
        let views_directory = git_dir.join(VIEWS_DIRECTORY);
        let view = views_directory.join(hex::encode(&digest[..VIEW_NAME_BYTES]));
        let common_view =
            if git_dir == self.common_dir { None } else { Some(self.ensure_view(&self.common_dir)?) };
        if view.exists() {
            return Ok(view);
        }
        fs::create_dir(&views_directory).ok();
        let new_view = tempfile::tempdir_in(&views_directory)?;
        self.create_links(git_dir, new_view.path())?;
        match common_view {
            Some(path) => fs::write(new_view.path().join("commondir"), path.as_os_str().as_encoded_bytes())?,
            None => self.write_config(&new_view.path().join("config"))?,
        }
        // Another thread may have created the same view meanwhile.
        let result = fs::rename(new_view.path(), &view);
        if !view.exists() {
            result.with_context(|| format!("cannot create {}", view.display()))?;
        }
        Ok(view)
    }

    fn create_links(&self, git_dir: &Path, view: &Path) -> Result<()> {
        let ref_directory = self.locate_refs(git_dir);
        // With a reftable, `HEAD` and `refs` are only placeholders in the git directory.
        let loose_ref_directory = if self.format == "files" { &ref_directory } else { git_dir };
        for name in GIT_DIR_ENTRIES {
            symlink(git_dir.join(name), view.join(name))?;
        }
        for name in ["HEAD", "refs", "logs", "packed-refs"].into_iter().chain(ROOT_REFS) {
            symlink(loose_ref_directory.join(name), view.join(name))?;
        }
        Ok(symlink(ref_directory.join("reftable"), view.join("reftable"))?)
    }

    /// The view's config includes the real one, and then replaces the URI by its format.
    fn write_config(&self, path: &Path) -> Result<()> {
        let mut config = String::new();
        if self.common_dir.ends_with(".git") {
            config += "[core]\nworktree = ../../..\n";
        }
        config += &format!("[include]\npath = ../../config\n[extensions]\nrefstorage = {}\n", self.format);
        Ok(fs::write(path, config)?)
    }
}

/// Returns the directory with the refs of `git_dir`, which for most repositories is `git_dir` itself.
pub fn locate_refs(common_dir: &Path, git_dir: &Path) -> PathBuf {
    ExternalRefStorage::find(common_dir)
        .map_or_else(|| git_dir.to_owned(), |storage| storage.locate_refs(git_dir))
}
