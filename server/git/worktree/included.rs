//! Copying the untracked files that `.worktreeinclude` lists, and agents' local instructions, into a new worktree.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::git::local_files::LocalFiles;
use crate::git::trees::Paths;
use crate::git::worktree::ignored::select_ignored;
use crate::git::{
    Checkout, Git, RawPath, as_path, as_text, find_git_dir, open_repository, split_nul_terminated,
};

const INCLUDE_FILE: &str = ".worktreeinclude";

/// Records each copy in `local_files`, and returns the listed files that were not copied. It replaces nothing.
pub fn copy_included_files(
    git: &Git,
    user_checkout: Option<Checkout>,
    target: &Checkout,
    instruction_file_names: &[&str],
    local_files: &mut LocalFiles,
) -> Result<Vec<String>> {
    let format = target.open()?.object_format();
    let mut skipped_files = Vec::new();
    for source in user_checkout.into_iter().chain(find_project_root(&target.common_dir)) {
        let instruction_paths = list_instruction_files(git, &source, target, instruction_file_names)?;
        let listed_paths = list_included_files(git, &source, target)?;
        let is_copyable =
            |path: &&RawPath| !path.ends_with(b"/") && is_unused_path(&target.path, as_path(path));
        let copyable_paths: Paths = listed_paths.iter().filter(is_copyable).cloned().collect();
        // The agent's own `git add --all` would take a secret that the worktree does not ignore.
        let ignored_paths = select_ignored(git, target, &copyable_paths)?;

        for path in listed_paths.union(&instruction_paths) {
            let is_allowed = ignored_paths.contains(path) || instruction_paths.contains(path);
            if is_allowed && is_unused_path(&target.path, as_path(path)) {
                copy_file(&source.path, &target.path, as_path(path))?;
                local_files.add_copied(target, format, path)?;
            } else if local_files.is_inherited(path) && target.path.join(as_path(path)).is_file() {
                local_files.add_copied(target, format, path)?;
            } else if listed_paths.contains(path) && !local_files.is_copied(path) {
                skipped_files.push(as_text(path));
            }
        }
    }
    Ok(skipped_files)
}

/// Returns the directory that holds a bare repository beside its worktrees, with a `.git` file that points at it.
fn find_project_root(common_dir: &Path) -> Option<Checkout> {
    let root = common_dir.parent().filter(|root| root.join(".git").is_file())?;
    let repository = open_repository(root).ok()?;
    Checkout::get_main(common_dir, root)
        .filter(|_| repository.is_bare() && find_git_dir(root).is_ok_and(|git_dir| git_dir == common_dir))
}

/// A nested repository is listed as its directory, with a trailing slash.
fn list_included_files(git: &Git, source: &Checkout, target: &Checkout) -> Result<Paths> {
    let pattern_files = [source, target].map(|checkout| checkout.path.join(INCLUDE_FILE));
    let Some(pattern_file) = pattern_files.iter().find(|file| file.is_file()) else {
        return Ok(Paths::new());
    };
    let mut command = git.build_read_only_command(source)?;
    command.args(["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(pattern_file);
    let is_outside_git_dir = |path: &&[u8]| !source.path.join(as_path(path)).starts_with(&source.common_dir);
    Ok(split_nul_terminated(&command.run()?).filter(is_outside_git_dir).map(RawPath::from).collect())
}

/// Checks each tracked directory, which is cheaper than a search of everything that is untracked.
fn list_instruction_files(
    git: &Git,
    source: &Checkout,
    target: &Checkout,
    file_names: &[&str],
) -> Result<Paths> {
    let repository = target.open()?;
    let tree = repository.head()?.peel_to_tree()?;
    let mut directories = vec![(RawPath::new(), tree)];
    let mut paths = Paths::new();
    while let Some((directory, tree)) = directories.pop() {
        for name in file_names {
            let path = [&directory, name.as_bytes()].concat();
            if tree.get_name(name).is_none() && source.path.join(as_path(&path)).is_file() {
                paths.insert(path);
            }
        }
        for entry in tree.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Tree)) {
            let path = [&directory, entry.name_bytes(), b"/"].concat();
            // A sparse checkout has only some of the directories.
            if target.path.join(as_path(&path)).is_dir() {
                directories.push((path, repository.find_tree(entry.id())?));
            }
        }
    }
    if paths.is_empty() {
        return Ok(paths);
    }
    // A file that the user's branch tracks is absent from the worktree's commit on purpose.
    let mut command = git.build_read_only_command(source)?;
    command
        .args(["--literal-pathspecs", "ls-files", "-z", "--"])
        .args(paths.iter().map(|path| as_path(path)));
    Ok(&paths - &split_nul_terminated(&command.run()?).map(RawPath::from).collect())
}

/// Whether nothing is at `path`, and its ancestors are no links or files. A link could lead out of `root`.
pub fn is_unused_path(root: &Path, path: &Path) -> bool {
    let is_missing = |path: &Path| root.join(path).symlink_metadata().is_err();
    let is_directory =
        |path: &Path| root.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    is_missing(path)
        && path.ancestors().skip(1).all(|ancestor| is_missing(ancestor) || is_directory(ancestor))
}

/// Copies a file with its permissions, or a link as a link.
pub fn copy_file(source_root: &Path, target_root: &Path, path: &Path) -> Result<()> {
    let source = source_root.join(path);
    let target = target_root.join(path);
    let copy = || {
        fs::create_dir_all(target.parent().expect("the path is in the worktree"))?;
        match source.read_link() {
            Ok(link_target) => std::os::unix::fs::symlink(link_target, &target),
            Err(_) => fs::copy(&source, &target).map(drop),
        }
    };
    copy().with_context(|| format!("cannot copy {} to the new worktree", source.display()))
}
