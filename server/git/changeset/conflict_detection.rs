//! Merging sessions' current files in memory, to find which pairs would conflict.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use anyhow::Result;
use git2::{FileFavor, MergeOptions, Oid};

use super::directory_renames::list_files_in_renamed_directories;
use super::files::FileReader;
use crate::git::history::contains_commit;
use crate::git::trees::{
    InMemoryRepository, Paths, TreeEntry, ignore_missing_objects, overlaps_any, overlaps_path,
};
use crate::git::{ChangeSet, RawPath, as_path, as_text};

/// The stages of an index entry.
const MERGED_STAGE: i32 = 0;
const OURS_STAGE: i32 = 2;

/// The `HEAD`, merge base and revision of a change set, which determine the result of merging it.
type CacheKey = (Oid, Oid, String);

/// The conflicting files of each pair of the previous call, so that a change in one session costs only its own pairs.
#[derive(Default)]
pub struct ConflictCache(HashMap<[CacheKey; 2], Vec<String>>);

impl ConflictCache {
    /// Returns the indices of each pair of `change_sets` that conflicts, with the conflicting files.
    pub fn find_conflicts(&mut self, change_sets: &[&ChangeSet]) -> Result<Vec<(usize, usize, Vec<String>)>> {
        let mut conflicts = Vec::new();
        let mut next_cache = HashMap::new();
        let mut repositories = HashMap::new();
        for (left_index, left) in change_sets.iter().enumerate() {
            for (right_index, right) in change_sets.iter().enumerate().skip(left_index + 1) {
                let common_dir = &left.get_checkout().common_dir;
                if *common_dir != right.get_checkout().common_dir
                    || left.get_checkout() == right.get_checkout()
                {
                    continue;
                }
                let key = [build_cache_key(left), build_cache_key(right)];
                let mut files = match self.0.get(&key) {
                    Some(cached_files) => cached_files.clone(),
                    None => {
                        let memory_repository = match repositories.entry(common_dir) {
                            Occupied(entry) => entry.into_mut(),
                            Vacant(entry) => entry.insert(InMemoryRepository::open(common_dir)?),
                        };
                        ignore_missing_objects(list_conflicting_files(memory_repository, left, right))?
                    }
                };
                files.extend(list_files_in_renamed_directories(&left.files, &right.renamed_directories));
                files.extend(list_files_in_renamed_directories(&right.files, &left.renamed_directories));
                files.sort();
                files.dedup();
                if !files.is_empty() {
                    conflicts.push((left_index, right_index, files.clone()));
                }
                next_cache.insert(key, files);
            }
        }
        self.0 = next_cache;
        Ok(conflicts)
    }
}

fn build_cache_key(change_set: &ChangeSet) -> CacheKey {
    (change_set.snapshot.head, change_set.merge_base, change_set.summary.revision.clone())
}

/// Returns the changed paths that only one side's merge base has, if both sides have some. The base may have renamed
/// one of them to another.
fn list_rename_candidates(
    memory_repository: &InMemoryRepository,
    left: &ChangeSet,
    right: &ChangeSet,
) -> Result<Paths> {
    if left.merge_base == right.merge_base {
        return Ok(Paths::new());
    }
    let list_exclusive_paths = |side: &ChangeSet, opposite_side: &ChangeSet| -> Result<Paths> {
        let tree = memory_repository.find_commit_tree(side.merge_base)?;
        let opposite_tree = memory_repository.find_commit_tree(opposite_side.merge_base)?;
        let is_exclusive = |path: &&RawPath| {
            TreeEntry::find(&opposite_tree, path).is_none() && TreeEntry::find(&tree, path).is_some()
        };
        Ok(side.paths.iter().filter(is_exclusive).cloned().collect())
    };
    let left_paths = list_exclusive_paths(left, right)?;
    let right_paths = list_exclusive_paths(right, left)?;
    Ok(if left_paths.is_empty() || right_paths.is_empty() {
        Paths::new()
    } else {
        &left_paths | &right_paths
    })
}

/// A change set, and the commit after which its work is shared neither with its base nor with the other side.
struct MergeSide<'a> {
    change_set: &'a ChangeSet,
    start_commit: Oid,
}

fn list_conflicting_files(
    memory_repository: &InMemoryRepository,
    left: &ChangeSet,
    right: &ChangeSet,
) -> Result<Vec<String>> {
    let repository = &memory_repository.0;
    let mut paths = list_rename_candidates(memory_repository, left, right)?;
    if paths.is_empty() && !overlaps_any(&left.paths, &right.paths) {
        return Ok(Vec::new());
    }
    let Ok(common_commit) = repository.merge_base(left.snapshot.head, right.snapshot.head) else {
        return Ok(Vec::new());
    };
    let [mut earlier, mut later] = [left, right].map(|change_set| {
        let shares_work = contains_commit(repository, common_commit, change_set.merge_base);
        MergeSide {
            change_set,
            start_commit: if shares_work { common_commit } else { change_set.merge_base },
        }
    });
    if earlier.start_commit != later.start_commit
        && contains_commit(repository, earlier.start_commit, later.start_commit)
    {
        std::mem::swap(&mut earlier, &mut later);
    }
    // Both paths of a rename are merged if the opposite side has changed either.
    for (side, opposite_side) in [(left, right), (right, left)] {
        for file in &side.files {
            if file.list_paths().any(|path| overlaps_path(&opposite_side.paths, &path)) {
                paths.extend(file.list_paths());
            }
        }
    }

    let mut earlier_reader = FileReader::new(&earlier.change_set.snapshot, memory_repository)?;
    let mut later_reader = FileReader::new(&later.change_set.snapshot, memory_repository)?;
    earlier_reader.require_content(&paths);
    later_reader.require_content(&paths);
    let mut ours = memory_repository.build_partial_tree(&paths, |path| earlier_reader.get_entry(path))?;
    let theirs = memory_repository.build_partial_tree(&paths, |path| later_reader.get_entry(path))?;
    let ancestor = memory_repository.build_partial_commit_tree(later.start_commit, &paths)?;
    if earlier.start_commit != later.start_commit {
        // The base's changes between the two start commits are no conflict, so they are merged into `ours` first.
        let start_tree = memory_repository.build_partial_commit_tree(earlier.start_commit, &paths)?;
        let mut options = MergeOptions::new();
        options.file_favor(FileFavor::Ours);
        let updated_index =
            earlier_reader.repository.merge_trees(&start_tree, &ours, &ancestor, Some(&options))?;
        ours = memory_repository.build_partial_tree(&paths, |path| {
            let find_entry = |stage| updated_index.get_path(as_path(path), stage);
            let entry = find_entry(MERGED_STAGE).or_else(|| find_entry(OURS_STAGE));
            Ok(entry.map(|entry| TreeEntry { mode: entry.mode, id: entry.id }))
        })?;
    }
    let (_, conflicts) = earlier_reader.merge_trees(&ancestor, &ours, &theirs)?;
    Ok(conflicts.iter().map(|path| as_text(path)).collect())
}
