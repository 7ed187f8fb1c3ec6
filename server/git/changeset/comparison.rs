//! Comparing a session's current files with one branch of its base.

use anyhow::Result;
use git2::{Oid, Tree};

use super::diff::{self, FileChange};
use super::directory_renames;
use super::files::FileReader;
use super::snapshot::Snapshot;
use super::squash::find_squashed_commit;
use crate::git::history::BranchTip;
use crate::git::history::contains_commit;
use crate::git::trees::{InMemoryRepository, Paths, TreeEntry, overlaps_any, overlaps_path};
use crate::git::{as_path, as_text};

/// The point from which a session and one branch have diverged.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub tip: BranchTip,
    /// git's merge base, or `squashed` if that is later.
    pub merge_base: Oid,
    /// The latest commit of the session whose changes `tip` holds squashed.
    pub squashed: Option<Oid>,
    /// The files that a job has edited since it inherited them, and that `tip` now has as they were inherited. The
    /// job's version is the result of merging them.
    pub superseded_paths: Paths,
}

/// The forecast result of a merge.
#[derive(Default)]
pub struct MergeForecast {
    pub conflicts: Vec<String>,
    /// Whether the branch has all of the session's changes already.
    pub adds_nothing: bool,
}

impl Divergence {
    /// `start` is used as the merge base if the branch was rewritten, or a shallow history is too short.
    pub fn find(
        memory_repository: &InMemoryRepository,
        snapshot: &Snapshot,
        tip: BranchTip,
        start: Oid,
    ) -> Result<Self> {
        let commits = [vec![tip.commit], snapshot.list_parents()].concat();
        let Ok(merge_base) = memory_repository.0.merge_base_many(&commits) else {
            return Ok(Self { tip, merge_base: start, squashed: None, superseded_paths: Paths::new() });
        };
        let squashed = find_squashed_commit(memory_repository, snapshot, tip.commit, merge_base)?;
        let merge_base = squashed
            .filter(|commit| contains_commit(&memory_repository.0, *commit, merge_base))
            .unwrap_or(merge_base);
        let mut superseded_paths = Paths::new();
        if let Ok(tree) = memory_repository.find_commit_tree(tip.commit) {
            let base_tree = memory_repository.find_commit_tree(merge_base)?;
            let head_tree = memory_repository.find_commit_tree(snapshot.head)?;
            for (path, inherited_id) in snapshot.local_files.list_inherited_blobs() {
                let base_entry = TreeEntry::find(&base_tree, &path);
                let entry = TreeEntry::find(&tree, &path);
                let is_edited =
                    snapshot.dirty.contains_key(&path) || TreeEntry::find(&head_tree, &path) != base_entry;
                if is_edited && entry != base_entry && entry.is_some_and(|entry| entry.id == inherited_id) {
                    superseded_paths.insert(path);
                }
            }
        }
        Ok(Self { tip, merge_base, squashed, superseded_paths })
    }

    /// Returns commits whose ancestors have all landed on this branch.
    pub fn list_landed_commits(&self) -> Vec<Oid> {
        [self.tip.commit, self.merge_base].into_iter().chain(self.squashed).collect()
    }

    /// Returns the files at `paths` that both sides have in common, as git's recursive merge would compute them.
    fn build_ancestor<'a>(
        &self,
        memory_repository: &'a InMemoryRepository,
        paths: &Paths,
    ) -> Result<Tree<'a>> {
        let base_tree = memory_repository.build_partial_commit_tree(self.merge_base, paths)?;
        let Some(squashed) = self.squashed.filter(|commit| *commit != self.merge_base) else {
            return Ok(base_tree);
        };
        let start = memory_repository
            .build_partial_commit_tree(memory_repository.0.merge_base(squashed, self.merge_base)?, paths)?;
        let mut merged = memory_repository.0.merge_trees(
            &start,
            &base_tree,
            &memory_repository.build_partial_commit_tree(squashed, paths)?,
            None,
        )?;
        if merged.has_conflicts() {
            return Ok(base_tree);
        }
        Ok(memory_repository.0.find_tree(merged.write_tree_to(&memory_repository.0)?)?)
    }

    /// Merges the files of `file_reader` with the branch in memory. `own_paths` are those at which it differs from the merge base.
    pub fn forecast_merge(
        &self,
        memory_repository: &InMemoryRepository,
        file_reader: &mut FileReader,
        own_paths: &Paths,
    ) -> Result<MergeForecast> {
        let base_paths = memory_repository.list_changed_paths(self.merge_base, self.tip.commit)?;
        if !overlaps_any(own_paths, &base_paths) {
            return Ok(MergeForecast::default());
        }
        file_reader.require_content(&base_paths);
        let paths = own_paths | &base_paths;
        let ancestor = self.build_ancestor(memory_repository, &paths)?;
        let tip_tree = memory_repository.find_commit_tree(self.tip.commit)?;
        let theirs = memory_repository.build_partial_tree(&paths, |path| {
            Ok(TreeEntry::find(
                if self.superseded_paths.contains(path) { &ancestor } else { &tip_tree },
                path,
            ))
        })?;
        let ours = memory_repository.build_partial_tree(&paths, |path| file_reader.get_entry(path))?;
        let (mut merged, conflicts) = file_reader.merge_trees(&ancestor, &ours, &theirs)?;
        let adds_nothing = conflicts.is_empty()
            && merged.write_tree_to(&memory_repository.0)?
                == memory_repository.build_partial_commit_tree(self.tip.commit, &paths)?.id();
        Ok(MergeForecast { conflicts: conflicts.iter().map(|path| as_text(path)).collect(), adds_nothing })
    }

    /// Returns the new files of either side that are in a directory which the other side has renamed.
    pub fn find_rename_conflicts(
        &self,
        memory_repository: &InMemoryRepository,
        own_files: &[FileChange],
        renamed_directories: &Paths,
    ) -> Result<Vec<String>> {
        let base_paths = memory_repository.list_changed_paths(self.merge_base, self.tip.commit)?;
        let new_tree = memory_repository.find_commit_tree(self.tip.commit)?;
        let is_deleted = |directory| {
            overlaps_path(&base_paths, directory) && new_tree.get_path(as_path(directory)).is_err()
        };
        if !directory_renames::list_added_files(own_files).any(|(_, directory)| is_deleted(directory))
            && !renamed_directories.iter().any(|directory| overlaps_path(&base_paths, directory))
        {
            return Ok(Vec::new());
        }
        let before = memory_repository.build_partial_commit_tree(self.merge_base, &base_paths)?;
        let after = memory_repository.build_partial_commit_tree(self.tip.commit, &base_paths)?;
        let base_files = diff::list_file_changes(&memory_repository.0, &before, &after, &Paths::new())?;
        let base_renames = directory_renames::list_renamed_directories(
            &memory_repository.0,
            &memory_repository.find_commit_tree(self.merge_base)?,
            &base_files,
        );
        let own_conflicts = directory_renames::list_files_in_renamed_directories(own_files, &base_renames);
        Ok(own_conflicts
            .into_iter()
            .chain(directory_renames::list_files_in_renamed_directories(&base_files, renamed_directories))
            .collect())
    }
}
