//! Trees that hold only selected paths, so that the cost of a diff or a merge depends on the number of changed
//! files and not on the size of the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use git2::{ErrorCode, FileMode, Index, IndexEntry, IndexTime, Oid, Tree};

use crate::git::open_repository;
use crate::git::{RawPath, as_path};

pub const DIRECTORY_MODE: u32 = 0o040000;
pub const SYMLINK_MODE: u32 = 0o120000;
pub const SUBMODULE_MODE: u32 = 0o160000;
/// Higher than that of git2's default backends, so that the in-memory one gets every write.
const MEMORY_BACKEND_PRIORITY: i32 = 1000;

pub type Paths = BTreeSet<RawPath>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub mode: u32,
    pub id: Oid,
}

impl TreeEntry {
    /// Returns the entry of `tree` at `path`, unless it is a directory.
    pub fn find(tree: &Tree, path: &[u8]) -> Option<Self> {
        let entry = tree.get_path(as_path(path)).ok()?;
        Some(Self { mode: entry.filemode() as u32, id: entry.id() })
            .filter(|entry| entry.mode != DIRECTORY_MODE)
    }

    pub fn to_index_entry(self, path: &[u8]) -> IndexEntry {
        let zero_time = IndexTime::new(0, 0);
        IndexEntry {
            ctime: zero_time,
            mtime: zero_time,
            dev: 0,
            ino: 0,
            mode: self.mode,
            uid: 0,
            gid: 0,
            file_size: 0,
            id: self.id,
            flags: 0,
            flags_extended: 0,
            path: path.to_owned(),
        }
    }
}

/// A repository whose new objects stay in memory, and are discarded when it is dropped.
pub struct InMemoryRepository(pub git2::Repository);

impl InMemoryRepository {
    pub fn open(common_dir: &Path) -> Result<Self> {
        let repository = open_repository(common_dir)?;
        repository.set_index(&mut Index::new_ext(repository.object_format())?)?;
        repository.odb()?.add_new_mempack_backend(MEMORY_BACKEND_PRIORITY)?;
        Ok(Self(repository))
    }

    pub fn find_commit_tree(&self, commit: Oid) -> Result<Tree<'_>> {
        Ok(self.0.find_commit(commit)?.tree()?)
    }

    pub fn build_partial_tree<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a RawPath>,
        mut get_entry: impl FnMut(&[u8]) -> Result<Option<TreeEntry>>,
    ) -> Result<Tree<'_>> {
        let mut index = Index::new_ext(self.0.object_format())?;
        for path in paths {
            if let Some(entry) = get_entry(path)? {
                index.add(&entry.to_index_entry(path))?;
            }
        }
        Ok(self.0.find_tree(index.write_tree_to(&self.0)?)?)
    }

    pub fn build_partial_commit_tree(&self, commit: Oid, paths: &Paths) -> Result<Tree<'_>> {
        let full_tree = self.find_commit_tree(commit)?;
        self.build_partial_tree(paths, |path| Ok(TreeEntry::find(&full_tree, path)))
    }

    /// The files in which two commits differ. Unlike git2's diff, it skips directories that are equal.
    pub fn list_changed_paths(&self, left: Oid, right: Oid) -> Result<Paths> {
        self.diff_trees(self.find_commit_tree(left)?.id(), self.find_commit_tree(right)?.id())
    }

    pub fn diff_trees(&self, left: Oid, right: Oid) -> Result<Paths> {
        let mut paths = Paths::new();
        let mut pending = vec![(RawPath::new(), [Some(left), Some(right)])];
        while let Some((directory, trees)) = pending.pop() {
            let mut names: BTreeMap<RawPath, [Option<(i32, Oid)>; 2]> = BTreeMap::new();
            for (side, tree) in trees.into_iter().enumerate() {
                let Some(tree) = tree else { continue };
                for entry in &self.0.find_tree(tree)? {
                    let sides = names.entry(entry.name_bytes().to_owned()).or_default();
                    sides[side] = Some((entry.filemode(), entry.id()));
                }
            }
            let is_directory = |(mode, _): &(i32, Oid)| *mode == i32::from(FileMode::Tree);
            for (name, sides) in names.into_iter().filter(|(_, [left, right])| left != right) {
                if sides.iter().flatten().any(is_directory) {
                    let subtrees = sides.map(|side| side.filter(is_directory).map(|(_, id)| id));
                    pending.push(([&directory[..], &name, b"/"].concat(), subtrees));
                }
                if !sides.iter().flatten().all(is_directory) {
                    paths.insert([&directory[..], &name].concat());
                }
            }
        }
        Ok(paths)
    }
}

/// Whether `path` is among `paths`, or is a file where they have a directory, or the reverse.
pub fn overlaps_path(paths: &Paths, path: &[u8]) -> bool {
    let prefix = [path, b"/"].concat();
    paths.contains(path)
        || paths.range(prefix.clone()..).next().is_some_and(|next| next.starts_with(&prefix))
        || memchr::memchr_iter(b'/', path).any(|end| paths.contains(&path[..end]))
}

/// Whether any path of `left` overlaps one of `right`.
pub fn overlaps_any(left: &Paths, right: &Paths) -> bool {
    let (smaller, larger) = if left.len() < right.len() { (left, right) } else { (right, left) };
    smaller.iter().any(|path| overlaps_path(larger, path))
}

/// Formats one record for `git update-index -z --index-info`. No `entry` removes `path`, for which git needs an id of
/// the right length, such as `placeholder_id`.
pub fn format_index_info(path: &[u8], entry: Option<TreeEntry>, placeholder_id: Oid) -> Vec<u8> {
    let TreeEntry { mode, id } = entry.unwrap_or(TreeEntry { mode: 0, id: placeholder_id });
    [format!("{mode:o} {id}\t").as_bytes(), path, b"\0"].concat()
}

/// Replaces the error for a missing object with a default value.
/// A partial clone lacks the files of commits that were zero_time checked out, and a refresh fetches none.
pub fn ignore_missing_objects<T: Default>(result: Result<T>) -> Result<T> {
    let is_missing = |error: &git2::Error| {
        error.code() == ErrorCode::NotFound || error.message().contains("invalid object specified")
    };
    result.or_else(
        |error| if error.downcast_ref().is_some_and(is_missing) { Ok(T::default()) } else { Err(error) },
    )
}
