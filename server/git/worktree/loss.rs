//! Listing what exists only in the saved parts of a removed worktree, and so would be lost by a purge.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Oid;
use walkdir::WalkDir;

use super::archive::WorktreeArchive;
use super::caches::is_repository_marker;
use super::pin::list_per_worktree_refs;
use super::prune;
use crate::git::Worktree;
use crate::git::open_repository;
use crate::git::submodules::RepositoryPaths;
use crate::git::trees::Paths;
use crate::git::{Checkout, Git, as_path, as_text, parse_oid, split_nul_terminated};
use crate::model::PurgeLoss;
use crate::{fs_util, store};

const MAX_LISTED_COMMITS: usize = 1000;
/// Matches the files that have a filter, such as one that strips a notebook's output, other than the filters that are
/// known to keep all of a file.
const FILTERED_PATHSPEC: [&str; 4] = [
    ":(exclude,attr:!filter)",
    ":(exclude,attr:-filter)",
    ":(exclude,attr:filter=lfs)",
    ":(exclude,attr:filter=git-crypt)",
];
/// Files in a git directory that name the commits of an unfinished merge or rebase.
const OPERATION_STATE_FILES: [&str; 5] = [
    "MERGE_HEAD",
    "rebase-merge/orig-head",
    "rebase-merge/autostash",
    "rebase-apply/orig-head",
    "rebase-apply/autostash",
];

/// The submodule commits that a branch points at are not lost, so this copies them first.
pub fn find_purge_loss(git: &Git, archive: &WorktreeArchive, worktree: &Worktree) -> PurgeLoss {
    let mut loss = PurgeLoss::default();
    if let Err(error) = collect_loss(git, archive, worktree, &mut loss) {
        loss.error = Some(format!("{error:#}"));
    }
    loss
}

fn collect_loss(
    git: &Git,
    archive: &WorktreeArchive,
    worktree: &Worktree,
    loss: &mut PurgeLoss,
) -> Result<()> {
    archive.wait_for_pruning(git)?;
    let mut submodule_paths = Vec::new();
    if archive.archived_git_dir.try_exists()? {
        let mut pruned_files = archive.read_pruned_files()?;
        let pruned_paths: Paths = pruned_files.iter().map(|file| file.path.clone()).collect();
        // git reads these two only from the work tree.
        pruned_files.retain(|file| {
            as_path(&file.path).ends_with(".gitignore") || as_path(&file.path).ends_with(".gitmodules")
        });
        archive.restore_pruned_files(git, &worktree.common_dir, &pruned_files)?;

        let mut scan = FileScan {
            git,
            root: archive.get_files_directory(),
            pruned_paths,
            submodule_paths: Vec::new(),
            loss,
        };
        // `HEAD` may name a branch that has since been deleted or moved.
        let branch = archive.get_checked_out_branch(worktree)?;
        let head_commit = branch.as_ref().map(|(_, commit)| commit.as_str());
        scan.scan_checkout(&archive.get_repository_paths(), &worktree.common_dir, head_commit)?;
        submodule_paths = scan.submodule_paths;
    } else {
        // Without an index, no file is known to be in git.
        let names = fs_util::list_entries(&archive.get_files_directory()).map(|entry| entry.file_name());
        loss.untracked.extend(names.filter(|name| name != ".git").map(|name| name.display().to_string()));
        loss.untracked.sort();
    }
    loss.repositories = list_nested_repositories(&archive.get_files_directory(), &submodule_paths)?;
    loss.untracked.retain(|path| !loss.repositories.contains(path));
    loss.ignored.retain(|path| !loss.repositories.contains(path));

    if worktree.common_dir.try_exists()? {
        loss.commits = list_lost_commits(git, archive, worktree)?;
        archive.keep_submodule_commits(git, worktree)?;
        loss.commits.extend(list_lost_submodule_commits(git, archive, worktree)?);
    }
    Ok(())
}

/// Commits that were amended, rebased or reset away do not count.
fn list_lost_commits(git: &Git, archive: &WorktreeArchive, worktree: &Worktree) -> Result<Vec<String>> {
    let mut tips = BTreeSet::new();
    let mut merged_tip = archive.merged_tip.clone();
    if let Some((_, commit)) = &archive.get_checked_out_branch(worktree)? {
        tips.insert(parse_oid(commit)?);
        if merged_tip.is_none() && is_content_in_base(worktree, commit).unwrap_or(false) {
            merged_tip = Some(commit.clone());
        }
    }
    merged_tip.take_if(|tip| is_dropped_from_base(git, worktree, tip).unwrap_or(false));
    if archive.archived_git_dir.try_exists()? {
        tips.extend(list_unnamed_tips(git, &archive.archived_git_dir)?);
    }
    let mut command = git.build_command_in_repository(&worktree.common_dir)?;
    command.args(build_commit_list_arguments()).args(tips.iter().map(Oid::to_string));
    command.args(["--not", "--branches", "--tags", "--remotes", &worktree.base.commit]).args(merged_tip);
    Ok(parse_commit_list(&command.run()?)?.into_iter().map(|(_, line)| line).collect())
}

fn list_lost_submodule_commits(
    git: &Git,
    archive: &WorktreeArchive,
    worktree: &Worktree,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for git_dir in list_module_directories(&archive.archived_git_dir.join("modules"))? {
        let relative_path = git_dir.strip_prefix(&archive.archived_git_dir)?;
        let name = relative_path.strip_prefix("modules")?.display().to_string().replace("/modules/", "/");
        let main_copy = RepositoryPaths::without_work_tree(worktree.common_dir.join(relative_path));
        let mut command = RepositoryPaths::without_work_tree(git_dir.clone()).build_command(git)?;
        command.args(build_commit_list_arguments()).args(["--all", "--not", "--remotes"]);
        for (commit, line) in parse_commit_list(&command.run()?)? {
            if !main_copy.has_commit(commit)? {
                lines.push(format!("{name}: {line}"));
            }
        }
    }
    Ok(lines)
}

/// Collects the files of a saved worktree and its submodules that differ from their last commit.
struct FileScan<'a> {
    git: &'a Git,
    root: PathBuf,
    /// The files that pruning has deleted, which git reports as deletions.
    pruned_paths: Paths,
    /// The work trees of the submodules that were scanned.
    submodule_paths: Vec<PathBuf>,
    loss: &'a mut PurgeLoss,
}

impl FileScan<'_> {
    /// The index is compared with `head_commit`, or else with `HEAD`.
    fn scan_checkout(
        &mut self,
        location: &RepositoryPaths,
        common_dir: &Path,
        head_commit: Option<&str>,
    ) -> Result<()> {
        let has_files = location.work_tree.try_exists()?;
        let prefix = location.work_tree.strip_prefix(&self.root)?.to_owned();
        let path = if has_files { &location.work_tree } else { &location.git_dir };
        let checkout = Checkout {
            path: path.clone(),
            git_dir: location.git_dir.clone(),
            common_dir: common_dir.to_owned(),
        };
        let run = |arguments: &[&str]| self.git.build_read_only_command(&checkout)?.args(arguments).run();
        let format_path = |path: &[u8]| prefix.join(as_path(path)).display().to_string();

        let mut uncommitted = Paths::new();
        if let Some(commit) = head_commit {
            let staged =
                run(&["diff-index", "--cached", "--name-only", "-z", "--ignore-submodules", commit, "--"])?;
            uncommitted.extend(split_nul_terminated(&staged).map(<[u8]>::to_vec));
        }
        if has_files {
            let options =
                ["--no-renames", "--ignored=matching", "--untracked-files=normal", "--ignore-submodules"];
            for entry in
                split_nul_terminated(&run(&[&["status", "--porcelain", "-z"], &options[..]].concat())?)
            {
                let [index_status, file_status, b' ', path @ ..] = entry else { continue };
                let is_pruned = prefix.as_os_str().is_empty() && self.pruned_paths.contains(path);
                let is_staged = head_commit.is_none() && *index_status != b' ';
                match file_status {
                    b'?' => self.loss.untracked.push(format_path(path)),
                    b'!' => self.loss.ignored.push(format_path(path)),
                    _ if is_staged || (*file_status != b' ' && !is_pruned) => {
                        uncommitted.insert(path.to_vec());
                    }
                    _ => {}
                }
            }
            let index = run(&["ls-files", "-v", "--stage", "-z"])?;
            // These tags mean assume-unchanged or skip-worktree, which hide an edit from `git status`.
            let flagged_entries =
                split_nul_terminated(&index).filter(|entry| matches!(entry[0], b'h' | b's' | b'S'));
            uncommitted.extend(list_differing_files(&checkout.path, flagged_entries));
            let filtered_index =
                run(&[&["ls-files", "-v", "--stage", "-z", "--"], &FILTERED_PATHSPEC[..]].concat())?;
            let filtered_files = list_differing_files(&checkout.path, split_nul_terminated(&filtered_index));
            self.loss.filtered.extend(filtered_files.difference(&uncommitted).map(|path| format_path(path)));
        }
        self.loss.uncommitted.extend(uncommitted.iter().map(|path| format_path(path)));

        let gitmodules = location.work_tree.join(".gitmodules");
        if gitmodules.is_file() {
            for (path, name) in location.read_submodule_names(self.git, "--file", gitmodules)? {
                let work_tree = location.work_tree.join(as_path(&path));
                let git_dir = location.git_dir.join("modules").join(name);
                // One with a `.git` directory of its own counts as a nested repository.
                if work_tree.join(".git").is_file() && git_dir.is_dir() {
                    self.submodule_paths.push(work_tree.clone());
                    self.scan_checkout(
                        &RepositoryPaths { git_dir: git_dir.clone(), work_tree },
                        &git_dir,
                        None,
                    )?;
                }
            }
        }
        Ok(())
    }
}

/// Returns the files whose bytes are not those of their blob. `index_entries` are from `git ls-files -v --stage -z`.
fn list_differing_files<'a>(work_tree: &Path, index_entries: impl Iterator<Item = &'a [u8]>) -> Paths {
    let parse_entry = |entry: &[u8]| {
        let tab = memchr::memchr(b'\t', entry)?;
        let blob = parse_oid(as_text(&entry[..tab]).split(' ').nth(2)?).ok()?;
        let path = &entry[tab + 1..];
        let file = work_tree.join(as_path(path));
        (file.symlink_metadata().ok()?.is_file() && !prune::has_content(&file, blob)).then(|| path.to_vec())
    };
    index_entries.filter_map(parse_entry).collect()
}

fn list_nested_repositories(root: &Path, submodule_paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut repositories = Vec::new();
    if !root.try_exists()? {
        return Ok(repositories);
    }
    let walk = WalkDir::new(root).min_depth(1).same_file_system(true).into_iter();
    for entry in
        walk.filter_entry(|entry| !entry.path().parent().is_some_and(|parent| parent.ends_with(".git")))
    {
        let entry = entry?;
        let directory = entry.path().parent().unwrap_or(root);
        let is_own = directory == root || submodule_paths.iter().any(|path| path == directory);
        if !is_own && is_repository_marker(entry.path()) {
            repositories.push(format!("{}/", directory.strip_prefix(root)?.display()));
        }
    }
    repositories.sort();
    repositories.dedup();
    Ok(repositories)
}

/// Returns the git directories under a `modules` directory, including those of nested submodules.
fn list_module_directories(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut git_dirs = Vec::new();
    for entry in fs_util::list_entries(directory) {
        let path = entry.path();
        if path.join("HEAD").is_file() {
            git_dirs.extend(list_module_directories(&path.join("modules"))?);
            git_dirs.push(path);
        } else if entry.file_type()?.is_dir() {
            // A submodule's name can contain slashes.
            git_dirs.extend(list_module_directories(&path)?);
        }
    }
    Ok(git_dirs)
}

/// Returns the commits that a worktree's git directory holds without a branch: detached heads, present and past,
/// its own refs, and the inputs of an unfinished merge or rebase.
fn list_unnamed_tips(git: &Git, git_dir: &Path) -> Result<Vec<Oid>> {
    let repository = open_repository(git_dir)?;
    let mut tips = list_per_worktree_refs(git, git_dir, &["refs/worktree/"])?;
    for name in ["HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD"] {
        // A symbolic ref has no target.
        tips.extend(repository.find_reference(name).ok().and_then(|reference| reference.target()));
    }
    for name in OPERATION_STATE_FILES {
        let content = store::read_if_present(&git_dir.join(name))?.unwrap_or_default();
        tips.extend(as_text(&content).lines().filter_map(|line| parse_oid(line).ok()));
    }
    for entry in repository.reflog("HEAD")?.iter() {
        let left_detached_head = format!("checkout: moving from {} ", entry.id_old());
        if entry.message_bytes().is_some_and(|message| message.starts_with(left_detached_head.as_bytes())) {
            tips.push(entry.id_old());
        }
    }
    Ok(tips)
}

/// Returns whether merging `commit` would leave the base's files as they are, as it does after a squash merge.
fn is_content_in_base(worktree: &Worktree, commit: &str) -> Result<bool> {
    let repository = open_repository(&worktree.common_dir)?;
    Ok(count_merged_changes(&repository, worktree.base.find_tip(&repository)?, parse_oid(commit)?)?
        == Some(0))
}

/// Whether a commit that was merged would now add something to each branch of the base, as after a reset or revert.
fn is_dropped_from_base(git: &Git, worktree: &Worktree, commit: &str) -> Result<bool> {
    let repository = open_repository(&worktree.common_dir)?;
    let commit = parse_oid(commit)?;
    let base = worktree.base.resolve(&repository, &git.read_config(&worktree.common_dir)?, commit)?;
    for tip in base.list_all_tips(&repository) {
        // A conflict means that the base has since edited the same lines.
        if count_merged_changes(&repository, tip.commit, commit)?.is_none_or(|count| count == 0) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Returns how many files merging `commit` would change in `tip`, or `None` if it conflicts.
fn count_merged_changes(repository: &git2::Repository, tip: Oid, commit: Oid) -> Result<Option<usize>> {
    let tip = repository.find_commit(tip)?;
    let merged = repository.merge_commits(&tip, &repository.find_commit(commit)?, None)?;
    let difference = repository.diff_tree_to_index(Some(&tip.tree()?), Some(&merged), None)?;
    Ok((!merged.has_conflicts()).then(|| difference.deltas().len()))
}

fn build_commit_list_arguments() -> Vec<String> {
    let arguments = ["rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %h %s"];
    arguments.map(str::to_owned).into_iter().chain([format!("--max-count={MAX_LISTED_COMMITS}")]).collect()
}

/// Returns each commit's id, and its abbreviated id and subject as one line.
fn parse_commit_list(listing: &[u8]) -> Result<Vec<(Oid, String)>> {
    let listing = as_text(listing);
    let commits = listing.lines().filter_map(|line| line.split_once(' '));
    commits.map(|(id, line)| Ok((parse_oid(id)?, line.to_owned()))).collect()
}
