//! Finding a repository and reading its refs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::BranchType;

use super::{Base, Checkout, Git, abbreviate_oid, as_path, as_text};
use super::{find_git_dir, open_repository};
use crate::model::RepositoryError;

/// Returns the branch that is checked out in `directory`, for display. It starts no process.
pub fn read_head_name(directory: &Path) -> Option<String> {
    get_head_name(&open_repository(&find_git_dir(directory).ok()?).ok()?)
}

fn get_head_name(repository: &git2::Repository) -> Option<String> {
    let head = repository.head().ok()?;
    if head.is_branch() { Some(as_text(head.shorthand_bytes())) } else { head.target().map(abbreviate_oid) }
}

pub struct Repository {
    inner: git2::Repository,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The root of the checkout in which the repository was found.
    work_tree: Option<PathBuf>,
}

impl Repository {
    /// Returns the repository that contains `directory`. git itself resolves the paths and checks the ownership.
    pub fn discover(git: &Git, directory: &Path) -> Result<Option<Self>> {
        let may_be_repository = |path: &Path| path.join(".git").exists() || path.join("HEAD").exists();
        if !directory.ancestors().any(may_be_repository) {
            return Ok(None);
        }
        let create_error = |cause: &str| -> anyhow::Error {
            RepositoryError::RepositoryUnreadable {
                path: directory.display().to_string(),
                cause: cause.to_owned(),
            }
            .into()
        };
        let mut command = git.build_query_command(directory)?;
        command.env("LC_ALL", "C").args(["-c", "safe.bareRepository=all", "rev-parse"]);
        command.args(["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"]);
        // Without a work tree, git prints the first two paths and then fails.
        let output = command.run_unchecked()?;
        let mut paths = split_absolute_paths(&output.stdout).into_iter();
        let (Some(git_dir), Some(common_dir)) = (paths.next(), paths.next()) else {
            let is_outside = output.stderr.contains("not a git repository");
            return if is_outside { Ok(None) } else { Err(create_error(&output.stderr)) };
        };
        let work_tree = paths.next().map(Path::to_owned);
        if work_tree.is_none() && is_tracked_by_outer_repository(git_dir) {
            return Err(create_error(
                "it is committed inside another repository, so its config is not trusted",
            ));
        }
        let inner =
            open_repository(git_dir).map_err(|error| create_error(&error.root_cause().to_string()))?;
        Ok(Some(Self { inner, git_dir: git_dir.to_owned(), common_dir: common_dir.to_owned(), work_tree }))
    }

    /// Opens a git directory that an earlier discovery has found.
    pub fn open(common_dir: &Path) -> Result<Self> {
        let inner = open_repository(common_dir)?;
        Ok(Self { inner, git_dir: common_dir.to_owned(), common_dir: common_dir.to_owned(), work_tree: None })
    }

    /// The git directory that all of its worktrees share.
    pub fn get_common_dir(&self) -> PathBuf {
        self.common_dir.clone()
    }

    /// The main checkout, or the git directory if there is none or git has no record of it.
    pub fn find_main_directory(&self) -> Result<PathBuf> {
        if let Some(work_tree) = self.work_tree.as_ref().filter(|_| self.git_dir == self.common_dir) {
            return Ok(work_tree.clone());
        }
        let main = open_repository(&self.common_dir)?;
        // With `--separate-git-dir`, libgit2 takes the parent of the git directory for the checkout.
        let is_known = self.common_dir.ends_with(".git") || main.config()?.get_path("core.worktree").is_ok();
        Ok(main.workdir().filter(|_| is_known).unwrap_or(&self.common_dir).components().collect())
    }

    /// Returns the path of `directory` relative to its checkout.
    pub fn get_subdirectory<'a>(&self, directory: &'a Path) -> &'a Path {
        self.work_tree.as_ref().and_then(|root| directory.strip_prefix(root).ok()).unwrap_or(Path::new(""))
    }

    /// The checked-out branch, or the commit if there is none; `None` before the first commit.
    pub fn get_head_name(&self) -> Option<String> {
        get_head_name(&self.inner)
    }

    /// Local branches, then remote ones.
    pub fn list_branches(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for kind in [BranchType::Local, BranchType::Remote] {
            let start = names.len();
            for (branch, _) in self.inner.branches(Some(kind))?.flatten() {
                names.extend(branch.name().ok().filter(|name| !name.ends_with("/HEAD")).map(str::to_owned));
            }
            names[start..].sort();
        }
        Ok(names)
    }

    pub fn has_branch(&self, name: &str) -> bool {
        self.inner.find_branch(name, BranchType::Local).is_ok()
    }

    /// Returns the first remote-tracking branch called `name`.
    pub fn find_remote_base(&self, name: &str) -> Option<Base> {
        let remotes = self.inner.remotes().ok()?;
        remotes
            .iter_bytes()
            .find_map(|remote| self.find_base(&format!("refs/remotes/{}/{name}", as_text(remote))))
    }

    /// `None` if `revision` names no commit.
    pub fn find_base(&self, revision: &str) -> Option<Base> {
        let (object, reference) = self.inner.revparse_ext(revision).ok()?;
        let commit_base = Base::from_commit(object.peel_to_commit().ok()?.id());
        let reference = reference.and_then(|reference| reference.resolve().ok());
        Some(match reference.filter(|reference| reference.name_bytes() != b"HEAD") {
            Some(reference) => Base {
                name: as_text(reference.shorthand_bytes()),
                reference: (reference.is_branch() || reference.is_remote())
                    .then(|| as_text(reference.name_bytes())),
                ..commit_base
            },
            None => commit_base,
        })
    }

    /// `None` for a bare repository.
    pub fn get_checkout(&self) -> Option<Checkout> {
        let path = self.work_tree.clone()?;
        Some(Checkout { path, git_dir: self.git_dir.clone(), common_dir: self.get_common_dir() })
    }

    /// Returns the content that a job's worktree would have at `path`: that of the checkout, unless git ignores it.
    pub fn read_inherited_file(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let committed = self.read_committed_file(commit, path);
        let is_inside =
            Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)));
        if !is_inside || (committed.is_none() && self.inner.is_path_ignored(path).unwrap_or(true)) {
            return None;
        }
        let file = self.work_tree.as_ref()?.join(path);
        let content = std::fs::read(Some(file).filter(|file| file.is_file())?).ok()?;
        // A checkout may have converted the line ends.
        let has_same_lines = |committed: &Vec<u8>| as_text(committed).lines().eq(as_text(&content).lines());
        committed.filter(has_same_lines).or(Some(content))
    }

    pub fn read_committed_file(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let object = self.inner.revparse_single(&format!("{commit}:{path}")).ok()?;
        Some(object.as_blob()?.content().to_owned())
    }
}

/// Splits `output`, which has one absolute path on each line. A path can itself contain a newline.
fn split_absolute_paths(output: &[u8]) -> Vec<&Path> {
    let mut remainder = output.trim_suffix(b"\n");
    let mut paths = Vec::new();
    while !remainder.is_empty() {
        let end = memchr::memmem::find(remainder, b"\n/").unwrap_or(remainder.len());
        paths.push(as_path(&remainder[..end]));
        remainder = remainder[end..].trim_prefix(b"\n");
    }
    paths
}

/// Detects the case that `safe.bareRepository` exists for: a cloned project that contains a bare repository.
fn is_tracked_by_outer_repository(git_dir: &Path) -> bool {
    let find_tracked_head = || {
        let outer = git2::Repository::discover(git_dir.parent()?).ok()?;
        let relative_path = git_dir.strip_prefix(outer.workdir()?).ok()?;
        let tree = outer.head().ok()?.peel_to_tree().ok()?;
        tree.get_path(&relative_path.join("HEAD")).ok().map(|entry| entry.id())
    };
    find_tracked_head().is_some()
}
