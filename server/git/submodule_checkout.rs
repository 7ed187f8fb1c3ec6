//! Keeping a submodule's checkout at the commit that its superproject records.
//!
//! A merge moves the recorded pointer and leaves the checkout behind. git then reports the old commit as a change,
//! and committing that would revert the merge.

use std::path::Path;

use anyhow::Result;
use git2::{Oid, Repository};

use super::base::REFLOG_ACTION;
use super::config::GitConfig;
use super::history::contains_commit;
use super::open_repository;
use super::remote::is_relative_path;
use super::trees::{InMemoryRepository, SUBMODULE_MODE, TreeEntry};
use super::{Checkout, Git, as_path, as_text};

/// How many earlier positions of `HEAD` are searched for a pointer.
const MAX_REFLOG_ENTRIES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubmoduleState {
    /// The session moved the checkout from the recorded pointer.
    Changed,
    /// The checkout is at an earlier pointer.
    Outdated,
    /// The session moved the checkout from an earlier pointer, and it lacks the recorded one.
    Diverged,
}

/// Classifies a checkout at `path` whose commit is not `pointer`, the commit that the index records, if any.
pub fn classify_submodule(checkout: &Checkout, path: &[u8], pointer: Option<Oid>) -> SubmoduleState {
    let classify = || -> Result<SubmoduleState> {
        let submodule = open_repository(&checkout.path.join(as_path(path)))?;
        let commit = submodule.refname_to_id("HEAD")?;
        if pointer.is_some_and(|pointer| has_checked_out(&submodule, pointer)) {
            return Ok(SubmoduleState::Changed);
        }
        if was_recorded(&open_repository(&checkout.git_dir)?, path, commit)? {
            return Ok(SubmoduleState::Outdated);
        }
        let lacks_pointer = pointer.is_some_and(|pointer| !contains_commit(&submodule, commit, pointer));
        Ok(if lacks_pointer { SubmoduleState::Diverged } else { SubmoduleState::Changed })
    };
    classify().unwrap_or(SubmoduleState::Changed)
}

/// Whether `submodule` has been at `commit` since agentgrid last moved it.
fn has_checked_out(submodule: &Repository, commit: Oid) -> bool {
    for (id, message) in read_head_reflog(submodule) {
        if id == commit {
            return true;
        }
        if message.starts_with(REFLOG_ACTION) {
            break;
        }
    }
    false
}

/// Whether the `HEAD` of `superproject` records, or has recorded, `commit` at `path`.
fn was_recorded(superproject: &Repository, path: &[u8], commit: Oid) -> Result<bool> {
    let head = superproject.refname_to_id("HEAD")?;
    let earlier_heads = read_head_reflog(superproject).into_iter().map(|(id, _)| id);
    let records_commit = |id| {
        let tree = superproject.find_commit(id).and_then(|commit| commit.tree());
        tree.is_ok_and(|tree| {
            TreeEntry::find(&tree, path) == Some(TreeEntry { mode: SUBMODULE_MODE, id: commit })
        })
    };
    Ok(std::iter::once(head).chain(earlier_heads).any(records_commit))
}

/// Returns the commit and message of each entry, newest first.
fn read_head_reflog(repository: &Repository) -> Vec<(Oid, String)> {
    let Ok(reflog) = repository.reflog("HEAD") else { return Vec::new() };
    let entries = reflog.iter().take(MAX_REFLOG_ENTRIES);
    entries.map(|entry| (entry.id_new(), as_text(entry.message_bytes().unwrap_or_default()))).collect()
}

/// Checks out the submodules of `directory` that are checked out in `source`, from the copies there. That needs no
/// network and finds commits that were never pushed. Without a source, all come from their remotes.
pub fn initialize_submodules(git: &Git, directory: &Path, source: Option<&Path>) -> Result<()> {
    for (name, path) in list_declared_submodules(git, directory)? {
        let target = directory.join(&path);
        let local_copy = source.map(|source| source.join(&path));
        let is_requested = local_copy.as_ref().is_none_or(|copy| copy.join(".git").exists());
        if !is_requested || !target.is_dir() || target.join(".git").exists() {
            continue;
        }
        clone_submodule(git, directory, &name, &path, source)?;
        initialize_submodules(git, &target, local_copy.as_deref())?;
    }
    Ok(())
}

/// Returns the name and path of each submodule in the `.gitmodules` of `directory`.
pub fn list_declared_submodules(git: &Git, directory: &Path) -> Result<Vec<(String, String)>> {
    if !directory.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let mut command = git.build_query_command(directory)?;
    let listing = command.args(["config", "-z", "--file", ".gitmodules", "--list"]).run_unchecked()?.stdout;
    let config = GitConfig::parse(&listing);
    let with_path =
        |name: &str| Some((name.to_owned(), config.get(&format!("submodule.{name}.path"))?.to_owned()));
    Ok(config.list_subsections("submodule", "path").into_iter().filter_map(with_path).collect())
}

fn clone_submodule(git: &Git, directory: &Path, name: &str, path: &str, source: Option<&Path>) -> Result<()> {
    if let Some(source) = source
        && clone_local_copy(git, directory, name, path, source).is_ok()
    {
        return Ok(());
    }
    git.build_command(directory)?.args(["submodule", "update", "--init", "--", path]).run().map(drop)
}

/// Clones the submodule's checkout in `source`, and then gives the clone the same `origin`.
fn clone_local_copy(git: &Git, directory: &Path, name: &str, path: &str, source: &Path) -> Result<()> {
    let key = format!("submodule.{name}.url");
    let url = git.build_query_command(source)?.args(["config", "--get", &key]).read_line()?;
    git.build_command(directory)?.args(["submodule", "init", "--", path]).run()?;
    let mut clone = git.build_command(directory)?;
    clone
        .env("AGENTGRID_LOCAL_COPY", source.join(path))
        .arg(format!("--config-env={key}=AGENTGRID_LOCAL_COPY"));
    clone.args(["-c", "protocol.file.allow=always", "submodule", "update", "--", path]).run()?;
    let origin = if is_relative_path(&url) { source.join(url) } else { url.into() };
    git.build_command(&directory.join(path))?
        .args(["config", "remote.origin.url"])
        .arg(origin)
        .run()
        .map(drop)
}

/// After `directory` has gone from `old_head` to `new_head`, moves each detached submodule checkout that was at its
/// old pointer. Missing commits are fetched from the same submodule in `source`, or else from its remote.
/// Returns a warning for each checkout that stays behind.
pub fn update_submodules(
    git: &Git,
    directory: &Path,
    old_head: Oid,
    new_head: Oid,
    source: Option<&Path>,
) -> Vec<String> {
    try_update_submodules(git, directory, old_head, new_head, source).unwrap_or_else(|error| {
        vec![format!("cannot update the submodules of {}: {error:#}", directory.display())]
    })
}

fn try_update_submodules(
    git: &Git,
    directory: &Path,
    old_head: Oid,
    new_head: Oid,
    source: Option<&Path>,
) -> Result<Vec<String>> {
    if !directory.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let memory_repository = InMemoryRepository::open(directory)?;
    let old_tree = memory_repository.find_commit_tree(old_head)?;
    let new_tree = memory_repository.find_commit_tree(new_head)?;
    let mut warnings = Vec::new();
    for path in memory_repository.list_changed_paths(old_head, new_head)? {
        let get_pointer = |tree| {
            TreeEntry::find(tree, &path).filter(|entry| entry.mode == SUBMODULE_MODE).map(|entry| entry.id)
        };
        let (Some(old_pointer), Some(new_pointer)) = (get_pointer(&old_tree), get_pointer(&new_tree)) else {
            continue;
        };
        let submodule_directory = directory.join(as_path(&path));
        let Ok(submodule) = open_repository(&submodule_directory.join(".git")) else { continue };
        let commit = submodule.refname_to_id("HEAD")?;
        if commit == new_pointer {
            continue;
        }
        let source = source.map(|source| source.join(as_path(&path)));
        let can_move = submodule.head_detached()? && contains_commit(&submodule, old_pointer, commit);
        if can_move && check_out_commit(git, &submodule_directory, new_pointer, source.as_deref()).is_ok() {
            warnings.extend(update_submodules(
                git,
                &submodule_directory,
                commit,
                new_pointer,
                source.as_deref(),
            ));
        } else {
            warnings.push(format!(
                "the submodule {} is still at its previous commit; run `git submodule update` in {}",
                as_text(&path),
                directory.display()
            ));
        }
    }
    Ok(warnings)
}

/// Detaches the repository in `directory` at `commit`. git refuses to overwrite uncommitted changes.
pub fn check_out_commit(git: &Git, directory: &Path, commit: Oid, source: Option<&Path>) -> Result<()> {
    let local_copy = source.filter(|source| source.join(".git").exists());
    for remote in local_copy.into_iter().chain([Path::new("origin")]) {
        if open_repository(directory)?.find_commit(commit).is_ok() {
            break;
        }
        let mut fetch = git.build_command(directory)?;
        fetch.args(["-c", "protocol.file.allow=always", "fetch", "--no-tags", "--no-recurse-submodules"]);
        fetch.arg("--update-shallow").arg(remote).arg(commit.to_string()).run_unchecked()?;
    }
    let mut checkout = git.build_command(directory)?;
    checkout.env("GIT_REFLOG_ACTION", REFLOG_ACTION).args(["checkout", "--quiet", "--detach"]);
    checkout.args(["--no-recurse-submodules", "--no-overwrite-ignore", &commit.to_string()]).run().map(drop)
}
