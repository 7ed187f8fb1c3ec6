//! Detecting new files in a directory that the other side of a merge has renamed. git reports them as conflicts, and
//! git2 does not.

use git2::{ObjectType, Repository, Tree};

use super::diff::FileChange;
use crate::git::trees::{Paths, overlaps_path};
use crate::git::{as_path, as_text};

fn get_parent(path: &[u8]) -> Option<&[u8]> {
    Some(&path[..memchr::memrchr(b'/', path)?])
}

/// Returns each path that `files` add, with its parent directory.
pub fn list_added_files(files: &[FileChange]) -> impl Iterator<Item = (&[u8], &[u8])> {
    files.iter().filter_map(FileChange::get_added_path).filter_map(|path| Some((path, get_parent(path)?)))
}

/// Returns the directories of `old_tree` that `files` leave empty, at least partly by renames.
pub fn list_renamed_directories(repository: &Repository, old_tree: &Tree, files: &[FileChange]) -> Paths {
    let removed_paths: Paths = files.iter().filter_map(FileChange::get_removed_path).map(Vec::from).collect();
    let added_paths: Paths = files.iter().filter_map(FileChange::get_added_path).map(Vec::from).collect();
    let mut directories = Paths::new();
    for old_path in files.iter().filter_map(|file| file.old_path.as_deref()) {
        let ancestors = std::iter::successors(get_parent(old_path), |directory| get_parent(directory));
        directories.extend(ancestors.map(Vec::from));
    }
    directories.retain(|directory| {
        !overlaps_path(&added_paths, directory) && is_emptied(repository, old_tree, directory, &removed_paths)
    });
    directories
}

/// Whether `removed_paths` include every file that `old_tree` has under `directory`.
fn is_emptied(repository: &Repository, old_tree: &Tree, directory: &[u8], removed_paths: &Paths) -> bool {
    let Ok(subtree) =
        old_tree.get_path(as_path(directory)).and_then(|entry| repository.find_tree(entry.id()))
    else {
        return false;
    };
    subtree.iter().all(|entry| {
        let path = [directory, b"/", entry.name_bytes()].concat();
        removed_paths.contains(&path)
            || (entry.kind() == Some(ObjectType::Tree)
                && is_emptied(repository, old_tree, &path, removed_paths))
    })
}

/// Returns the paths that `files` add directly in one of `directories`.
pub fn list_files_in_renamed_directories(files: &[FileChange], directories: &Paths) -> Vec<String> {
    if directories.is_empty() {
        return Vec::new();
    }
    list_added_files(files)
        .filter(|(_, directory)| directories.contains(*directory))
        .map(|(path, _)| as_text(path))
        .collect()
}
