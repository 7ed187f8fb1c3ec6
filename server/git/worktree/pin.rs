//! The first step of a removal: recording a worktree's state, and keeping its objects reachable with one ref.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use git2::{FileMode, ObjectType, Oid, Repository};
use walkdir::WalkDir;

use super::archive::WorktreeArchive;
use super::branch::{find_tip, read_settings};
use super::caches::CachePolicy;
use super::prune;
use crate::git::Worktree;
use crate::git::open_repository;
use crate::git::ref_storage::ROOT_REFS;
use crate::git::trees::TreeEntry;
use crate::git::{ChangeSet, Checkout, Git, IgnoredPaths, as_text, parse_oid};
use crate::model::SessionId;

/// The refs of which each worktree has its own.
const PER_WORKTREE_REF_PREFIXES: [&str; 3] = ["refs/worktree/", "refs/bisect/", "refs/rewritten/"];

/// Returns the archive into which `worktree` can be moved, and creates the ref that keeps its objects.
pub fn pin_worktree(
    git: &Git,
    worktree: &Worktree,
    id: &SessionId,
    policy: &CachePolicy,
) -> Result<WorktreeArchive> {
    worktree.require_removable()?;
    let mut archive = WorktreeArchive {
        directory: worktree.path.with_file_name(".saved").join(&id.0),
        archived_git_dir: worktree.common_dir.join("agentgrid").join(&id.0),
        reference: format!("refs/agentgrid/saved/{id}"),
        git_dir: None,
        branch: None,
        nested_git_dirs: Vec::new(),
        caches: Vec::new(),
        merged_tip: None,
        branch_settings: None,
    };
    if !worktree.common_dir.try_exists()? {
        return Ok(archive);
    }
    let repository = open_repository(&worktree.common_dir)?;
    let branch_tip = find_tip(&worktree.common_dir, &worktree.branch)?;
    archive.git_dir = worktree.find_git_dir()?;
    archive.nested_git_dirs = worktree.list_nested_git_dirs()?;
    archive.branch = branch_tip.map(|tip| (worktree.branch.clone(), tip.to_string()));
    archive.branch_settings = Some(read_settings(git, &worktree.common_dir, &worktree.branch)?);
    let mut object_ids = BTreeSet::from([parse_oid(&worktree.base.commit)?]);
    object_ids.extend(branch_tip);

    let base_tip = worktree.base.find_tip(&repository)?;
    let mut is_merged = branch_tip
        .is_some_and(|tip| tip == base_tip || repository.graph_descendant_of(base_tip, tip) == Ok(true));
    if let Some(git_dir) = &archive.git_dir {
        // `Repository::open_bare` would read the main checkout's `HEAD` from a reftable.
        let worktree_repository = open_repository(git_dir)?;
        let head = worktree_repository.head().ok();
        let head_commit = head.as_ref().and_then(git2::Reference::target);
        let branch = head.filter(|head| head.is_branch()).map(|head| as_text(head.shorthand_bytes()));
        archive.branch = branch.zip(head_commit.map(|commit| commit.to_string()));

        let path = if worktree.path.try_exists()? { worktree.path.clone() } else { git_dir.clone() };
        let checkout = Checkout { path, git_dir: git_dir.clone(), common_dir: worktree.common_dir.clone() };
        object_ids.extend(head_commit);
        object_ids.extend(list_ids_in_files(git_dir)?);
        object_ids.extend(list_ids_in_refs(git, git_dir, &worktree_repository)?);
        object_ids.extend(list_uncommitted_blobs(git, &checkout, &repository, head_commit)?);
        if checkout.path == worktree.path {
            archive.caches = IgnoredPaths::read(git, &checkout)?.partition(git, &checkout, policy)?.caches;
            let change_set = ChangeSet::compute(git, &checkout, Some(&worktree.base)).ok().flatten();
            is_merged |=
                head_commit == branch_tip && change_set.is_some_and(|change_set| change_set.summary.merged);
        }
    }
    archive.merged_tip = branch_tip.filter(|_| is_merged).map(|tip| tip.to_string());

    let message = format!("Keep the work of {}", worktree.path.display());
    let pin = write_pin_commit(&repository, object_ids, &message)?;
    let mut update = git.build_command_without_hooks(&worktree.common_dir)?;
    update.args(["update-ref", &archive.reference, &pin.to_string()]).run()?;
    Ok(archive)
}

/// Writes a commit from which each of `object_ids` that exists is reachable.
fn write_pin_commit(repository: &Repository, object_ids: BTreeSet<Oid>, message: &str) -> Result<Oid> {
    let mut parents = Vec::new();
    let mut tree = repository.treebuilder(None)?;
    let objects = repository.odb()?;
    for id in object_ids {
        match objects.read_header(id).map(|(_, kind)| kind) {
            Ok(kind @ (ObjectType::Blob | ObjectType::Tree)) => {
                let mode = if kind == ObjectType::Blob { FileMode::Blob } else { FileMode::Tree };
                tree.insert(id.to_string(), id, mode.into())?;
            }
            _ => parents
                .extend(repository.find_object(id, None).and_then(|object| object.peel_to_commit()).ok()),
        }
    }
    let author = git2::Signature::now("agentgrid", "agentgrid@localhost")?;
    let tree = repository.find_tree(tree.write()?)?;
    Ok(repository.commit(None, &author, &author, message, &tree, &parents.iter().collect::<Vec<_>>())?)
}

/// Returns the blobs in the index that differ from `head_commit`.
fn list_uncommitted_blobs(
    git: &Git,
    checkout: &Checkout,
    repository: &Repository,
    head_commit: Option<Oid>,
) -> Result<Vec<Oid>> {
    let tree = head_commit.map(|commit| repository.find_commit(commit)?.tree()).transpose()?;
    let mut staged = prune::list_staged_blobs(git, checkout)?;
    staged.retain(|(path, id)| {
        tree.as_ref().and_then(|tree| TreeEntry::find(tree, path)).is_none_or(|entry| entry.id != *id)
    });
    Ok(staged.into_iter().map(|(_, id)| id).collect())
}

/// Returns each hexadecimal string of an object id's length in the text files of a git directory, such as the state of a rebase.
fn list_ids_in_files(git_dir: &Path) -> Result<Vec<Oid>> {
    let is_text = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() != 1
            || !(["modules", "index", "lfs", "reftable", "FETCH_HEAD"].contains(&&*name)
                || name.starts_with("sharedindex"))
    };
    let mut ids = Vec::new();
    for entry in WalkDir::new(git_dir).into_iter().filter_entry(is_text) {
        let entry = entry?;
        let content = if entry.file_type().is_file() { fs::read(entry.path())? } else { continue };
        let hex_strings = content.split(|byte| !byte.is_ascii_hexdigit()).filter(|text| text.len() >= 40);
        ids.extend(hex_strings.filter_map(|text| parse_oid(&as_text(text)).ok()));
    }
    Ok(ids)
}

/// Returns the ids in a worktree's own refs and in the reflog of its `HEAD`, in any ref storage format.
fn list_ids_in_refs(git: &Git, git_dir: &Path, repository: &Repository) -> Result<Vec<Oid>> {
    let mut ids = list_per_worktree_refs(git, git_dir, &PER_WORKTREE_REF_PREFIXES)?;
    ids.extend(ROOT_REFS.iter().filter_map(|name| repository.refname_to_id(name).ok()));
    ids.extend(repository.reflog("HEAD")?.iter().flat_map(|entry| [entry.id_old(), entry.id_new()]));
    Ok(ids)
}

pub(super) fn list_per_worktree_refs(git: &Git, git_dir: &Path, prefixes: &[&str]) -> Result<Vec<Oid>> {
    let mut command = git.build_command_in_repository(git_dir)?;
    let listing = command.args(["for-each-ref", "--format=%(objectname)"]).args(prefixes).run()?;
    as_text(&listing).lines().map(parse_oid).collect()
}
