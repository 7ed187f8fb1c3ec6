//! Listing the files that differ between two trees.

use anyhow::Result;
use git2::{Delta, Diff, DiffDelta, DiffFile, DiffFindOptions, DiffOptions, Oid, Patch, Repository, Tree};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use super::files::{LFS_POINTER_PREFIX, TOO_LARGE_PREFIX};
use crate::git::trees::Paths;
use crate::git::{RawPath, abbreviate_oid, as_text};
use crate::limits::MAX_DIFF_FILE_BYTES;
use crate::model::{ChangedFile, Content, FileStatus};

/// The maximum size of an LFS pointer, and of the placeholder for a file that is too large.
const MAX_POINTER_BYTES: u64 = 1024;

pub struct FileChange {
    pub path: RawPath,
    /// Set only for a rename.
    pub old_path: Option<RawPath>,
    pub old_id: Oid,
    pub new_id: Oid,
    pub new_mode: u32,
    status: FileStatus,
    content: Content,
    pub added_lines: usize,
    pub removed_lines: usize,
    is_uncommitted: bool,
}

impl FileChange {
    /// Returns `path`, and `old_path` for a rename.
    pub fn list_paths(&self) -> impl Iterator<Item = RawPath> {
        self.old_path.clone().into_iter().chain([self.path.clone()])
    }

    /// Returns the path that only the new tree has.
    pub fn get_added_path(&self) -> Option<&[u8]> {
        matches!(self.status, FileStatus::Added | FileStatus::Renamed).then_some(&self.path)
    }

    /// Returns the path that only the old tree has.
    pub fn get_removed_path(&self) -> Option<&[u8]> {
        self.old_path.as_deref().or((self.status == FileStatus::Deleted).then_some(&self.path))
    }

    pub fn to_changed_file(&self) -> ChangedFile {
        ChangedFile {
            key: percent_encode(&self.path, NON_ALPHANUMERIC).to_string(),
            revision: format!(
                "{}{}{:o}",
                abbreviate_oid(self.old_id),
                abbreviate_oid(self.new_id),
                self.new_mode
            ),
            path: as_text(&self.path),
            old_path: self.old_path.as_deref().map(as_text),
            status: self.status,
            content: self.content,
            added: self.added_lines,
            removed: self.removed_lines,
            uncommitted: self.is_uncommitted,
        }
    }
}

pub fn diff_trees<'a>(
    repository: &'a Repository,
    old_tree: &Tree,
    new_tree: &Tree,
    context_lines: u32,
) -> Result<Diff<'a>> {
    let mut options = DiffOptions::new();
    options.context_lines(context_lines).include_typechange(true).indent_heuristic(true);
    options.old_prefix("a/")?.new_prefix("b/")?.max_size(MAX_DIFF_FILE_BYTES as i64);
    let mut diff = repository.diff_tree_to_tree(Some(old_tree), Some(new_tree), Some(&mut options))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
    Ok(diff)
}

pub fn list_file_changes(
    repository: &Repository,
    old_tree: &Tree,
    new_tree: &Tree,
    uncommitted_paths: &Paths,
) -> Result<Vec<FileChange>> {
    let diff = diff_trees(repository, old_tree, new_tree, 0)?;
    let get_path = |file: DiffFile| file.path_bytes().unwrap_or_default().to_owned();
    let mut changes = Vec::new();
    for index in 0..diff.deltas().len() {
        // Building the patch sets the delta's sizes and its binary flag.
        let patch = Patch::from_diff(&diff, index)?;
        let delta = diff.get_delta(index).expect("the index is in range");
        let content = classify_content(repository, &delta);
        let (_, added_lines, removed_lines) = match patch {
            Some(patch) if content == Content::Text => patch.line_stats()?,
            _ => (0, 0, 0),
        };
        let status = match delta.status() {
            Delta::Added => FileStatus::Added,
            Delta::Deleted => FileStatus::Deleted,
            Delta::Renamed => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let path = get_path(delta.new_file());
        changes.push(FileChange {
            is_uncommitted: uncommitted_paths.contains(&path),
            path,
            old_path: (status == FileStatus::Renamed).then(|| get_path(delta.old_file())),
            old_id: delta.old_file().id(),
            new_id: delta.new_file().id(),
            new_mode: delta.new_file().mode().into(),
            status,
            content,
            added_lines,
            removed_lines,
        });
    }
    Ok(changes)
}

fn classify_content(repository: &Repository, delta: &DiffDelta) -> Content {
    let sides = [delta.old_file(), delta.new_file()];
    let has_pointer = |prefix: &[u8]| {
        let small_files = sides.iter().filter(|file| file.size() <= MAX_POINTER_BYTES);
        let mut blobs = small_files.filter_map(|file| repository.find_blob(file.id()).ok());
        blobs.any(|blob| blob.content().starts_with(prefix))
    };
    if sides.iter().any(|file| file.size() > MAX_DIFF_FILE_BYTES) || has_pointer(TOO_LARGE_PREFIX) {
        Content::TooLarge
    } else if delta.flags().is_binary() || has_pointer(LFS_POINTER_PREFIX.as_bytes()) {
        Content::Binary
    } else {
        Content::Text
    }
}
