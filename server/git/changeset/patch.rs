//! The hunks and the content of a change set's files. A `key` is that of a [`crate::model::ChangedFile`].

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use git2::Patch;

use super::diff::{FileChange, diff_trees};
use super::files::{FileReader, LFS_POINTER_PREFIX};
use crate::git::trees::{InMemoryRepository, Paths};
use crate::git::{ChangeSet, Checkout, RawPath, as_path, as_text};
use crate::limits::MAX_DIFF_FILE_BYTES;
use crate::model::{FileDiff, Hunk, RepositoryError, Side};

const CONTEXT_LINES: u32 = 3;
const SHA_256_HEX_LENGTH: usize = 64;

/// Returns all of `change_set` as `git diff` would print it.
pub fn format_patch(change_set: &ChangeSet) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for_each_patch(change_set, &change_set.paths, CONTEXT_LINES, |mut patch| {
        text.extend_from_slice(&patch.to_buf()?);
        Ok(())
    })?;
    Ok(text)
}

pub fn build_file_diff(change_set: &ChangeSet, key: &str, has_full_context: bool) -> Result<FileDiff> {
    let context_lines = if has_full_context { MAX_DIFF_FILE_BYTES as u32 } else { CONTEXT_LINES };
    let paths = find_file(change_set, key)?.list_paths().collect();
    let mut diff = FileDiff { mode: None, hunks: Vec::new() };
    for_each_patch(change_set, &paths, context_lines, |patch| {
        let old_mode = u32::from(patch.delta().old_file().mode());
        let new_mode = u32::from(patch.delta().new_file().mode());
        if old_mode != new_mode && old_mode != 0 && new_mode != 0 {
            diff.mode = Some(format!("{old_mode:o} → {new_mode:o}"));
        }
        for index in 0..patch.num_hunks() {
            diff.hunks.push(convert_hunk(&patch, index)?);
        }
        Ok(())
    })?;
    Ok(diff)
}

/// Returns the bytes of one `side` of a changed file, such as an image.
pub fn read_file_content(change_set: &ChangeSet, key: &str, side: Side) -> Result<Vec<u8>> {
    let file = find_file(change_set, key)?;
    let checkout = change_set.get_checkout();
    let content_path = match side {
        Side::New => checkout.path.join(as_path(&file.path)),
        Side::Old => {
            let repository = checkout.open()?;
            let blob = repository.find_blob(file.old_id).map_err(|_| RepositoryError::NoOldVersion)?;
            match locate_lfs_object(checkout, blob.content()) {
                Some(path) => path,
                None => return Ok(blob.content().to_owned()),
            }
        }
    };
    let metadata = content_path.symlink_metadata();
    if !metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_DIFF_FILE_BYTES) {
        let max_mebibytes = MAX_DIFF_FILE_BYTES >> 20;
        return Err(RepositoryError::FileNotServable { path: as_text(&file.path), max_mebibytes }.into());
    }
    let mut content = Vec::new();
    std::fs::File::open(content_path)?.take(MAX_DIFF_FILE_BYTES).read_to_end(&mut content)?;
    Ok(content)
}

/// Returns the path of the object that `content` points at, if it is an LFS pointer.
fn locate_lfs_object(checkout: &Checkout, content: &[u8]) -> Option<PathBuf> {
    let digest = content.strip_prefix(LFS_POINTER_PREFIX.as_bytes())?.get(..SHA_256_HEX_LENGTH)?;
    if !digest.iter().all(u8::is_ascii_hexdigit) {
        return None;
    }
    let digest = as_text(digest);
    Some(checkout.common_dir.join(format!("lfs/objects/{}/{}/{digest}", &digest[..2], &digest[2..4])))
}

fn find_file<'a>(change_set: &'a ChangeSet, key: &str) -> Result<&'a FileChange> {
    let path: RawPath = percent_encoding::percent_decode_str(key).collect();
    let file = change_set.files.iter().find(|file| file.path == path);
    file.ok_or_else(|| RepositoryError::FileUnchanged { path: as_text(&path) }.into())
}

fn for_each_patch(
    change_set: &ChangeSet,
    paths: &Paths,
    context_lines: u32,
    mut visit: impl FnMut(Patch) -> Result<()>,
) -> Result<()> {
    let memory_repository = InMemoryRepository::open(&change_set.get_checkout().common_dir)?;
    let mut file_reader = FileReader::new(&change_set.snapshot, &memory_repository)?;
    let old_tree = memory_repository.build_partial_commit_tree(change_set.merge_base, paths)?;
    let new_tree = memory_repository.build_partial_tree(paths, |path| file_reader.get_entry(path))?;
    let diff = diff_trees(&file_reader.repository, &old_tree, &new_tree, context_lines)?;
    for index in 0..diff.deltas().len() {
        if let Some(patch) = Patch::from_diff(&diff, index)? {
            visit(patch)?;
        }
    }
    Ok(())
}

fn convert_hunk(patch: &Patch, hunk_index: usize) -> Result<Hunk> {
    let (hunk, line_count) = patch.hunk(hunk_index)?;
    let mut lines = Vec::new();
    for line_index in 0..line_count {
        let line = patch.line_in_hunk(hunk_index, line_index)?;
        lines.push(match line.origin() {
            origin @ ('+' | '-' | ' ') => format!("{origin}{}", as_text(line.content().trim_suffix(b"\n"))),
            // The marker for a missing newline at the end of the file.
            _ => "\\".to_owned(),
        });
    }
    Ok(Hunk {
        header: as_text(hunk.header().trim_ascii_end()),
        old_start: hunk.old_start(),
        new_start: hunk.new_start(),
        lines,
    })
}
