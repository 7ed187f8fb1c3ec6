//! Reading a snapshot's files as git would store them, without running a filter.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use git2::{AttrCheckFlags, AttrValue, FileMode, Index, ObjectType, Oid, Tree};
use sha2::{Digest, Sha256};

use super::snapshot::{ContentSource, Snapshot};
use crate::git::trees::{InMemoryRepository, Paths, SUBMODULE_MODE, SYMLINK_MODE, TreeEntry};
use crate::git::{RawPath, as_path};
use crate::limits::MAX_DIFF_FILE_BYTES;

/// Starts the placeholder blob of a file that is too large to read. The NUL makes it binary.
pub const TOO_LARGE_PREFIX: &[u8] = b"\0too large: ";
const UNREADABLE_CONTENT: &[u8] = b"\0unreadable";
pub const LFS_POINTER_PREFIX: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:";

/// Reads each file into an [`InMemoryRepository`] once, and only on demand.
pub struct FileReader<'a> {
    snapshot: &'a Snapshot,
    /// Has the checkout's attributes, and writes its objects to the in-memory repository.
    pub repository: git2::Repository,
    pub head_tree: Tree<'a>,
    /// The checkout's index, which is read on first use.
    index: Option<Option<Index>>,
    cache: HashMap<RawPath, Option<TreeEntry>>,
    /// Oversized files whose entry must depend on their content.
    compared_paths: Paths,
}

impl<'a> FileReader<'a> {
    pub fn new(snapshot: &'a Snapshot, memory_repository: &'a InMemoryRepository) -> Result<Self> {
        let repository = snapshot.checkout.open_with_config(&snapshot.config)?;
        repository.set_odb(&memory_repository.0.odb()?)?;
        let head_tree = memory_repository.find_commit_tree(snapshot.head)?;
        Ok(Self {
            snapshot,
            repository,
            head_tree,
            index: None,
            cache: HashMap::new(),
            compared_paths: Paths::new(),
        })
    }

    /// Makes equal content at `paths` give equal entries whatever its size, as a merge requires.
    pub fn require_content(&mut self, paths: &Paths) {
        for path in self.snapshot.oversized.intersection(paths) {
            if self.compared_paths.insert(path.clone()) {
                self.cache.remove(path);
            }
        }
    }

    pub fn get_entry(&mut self, path: &[u8]) -> Result<Option<TreeEntry>> {
        let Some(file) = self.snapshot.dirty.get(path) else {
            return Ok(TreeEntry::find(&self.head_tree, path));
        };
        let mode = match file.content {
            ContentSource::Deleted => return Ok(None),
            ContentSource::Index => return Ok(file.index_entry),
            ContentSource::Disk { mode, .. } => mode,
        };
        if let Some(entry) = self.cache.get(path) {
            return Ok(*entry);
        }
        let metadata = self.snapshot.checkout.path.join(as_path(path)).symlink_metadata();
        let entry = match metadata.map(|metadata| self.read_entry(path, &metadata, mode)) {
            Ok(Ok(entry)) => entry,
            // One unreadable file must not hide the others.
            Ok(Err(_)) => {
                Some(TreeEntry { mode: FileMode::Blob.into(), id: self.repository.blob(UNREADABLE_CONTENT)? })
            }
            // The agent has deleted it since the snapshot.
            Err(_) => None,
        };
        self.cache.insert(path.to_owned(), entry);
        Ok(entry)
    }

    /// Returns the merged index and its conflicting paths. git2 runs no external merge driver.
    pub fn merge_trees(&self, ancestor: &Tree, ours: &Tree, theirs: &Tree) -> Result<(Index, Paths)> {
        let merged = self.repository.merge_trees(ancestor, ours, theirs, None)?;
        let conflicts = merged.conflicts()?.flatten();
        let sides = conflicts.flat_map(|conflict| [conflict.ancestor, conflict.our, conflict.their]);
        let paths = sides.flatten().map(|entry| entry.path).collect();
        Ok((merged, paths))
    }

    fn read_entry(
        &mut self,
        path: &[u8],
        metadata: &Metadata,
        mode: Option<u32>,
    ) -> Result<Option<TreeEntry>> {
        let file = self.snapshot.checkout.path.join(as_path(path));
        if metadata.is_symlink() {
            let id = self.repository.blob(file.read_link()?.as_os_str().as_bytes())?;
            return Ok(Some(TreeEntry { mode: SYMLINK_MODE, id }));
        }
        if !metadata.is_file() {
            let head =
                git2::Repository::open(file.join(".git")).and_then(|nested| nested.refname_to_id("HEAD"));
            return Ok(head.ok().map(|id| TreeEntry { mode: SUBMODULE_MODE, id }));
        }
        let is_executable =
            metadata.mode() & 0o100 != 0 && self.snapshot.config.get_bool("core.filemode") != Some(false);
        let default_mode = if is_executable { FileMode::BlobExecutable } else { FileMode::Blob };
        let id = self.read_blob(path, &file, metadata)?;
        Ok(Some(TreeEntry { mode: mode.unwrap_or(default_mode.into()), id }))
    }

    fn read_blob(&mut self, path: &[u8], file: &Path, metadata: &Metadata) -> Result<Oid> {
        let filter = self.repository.get_attr_bytes(as_path(path), "filter", AttrCheckFlags::default())?;
        let is_lfs = filter == Some(b"lfs");
        if matches!(AttrValue::always_bytes(filter), AttrValue::Bytes(_))
            && let Some(id) = self.find_unmodified_index_blob(path, metadata)
        {
            return Ok(id);
        }
        let is_compared = self.compared_paths.contains(path);
        if metadata.len() > MAX_DIFF_FILE_BYTES && is_compared {
            let id = Oid::hash_file_ext(ObjectType::Blob, file, self.repository.object_format())?;
            if self.repository.odb()?.exists(id) {
                return Ok(id);
            }
            return Ok(self.repository.blob(&[TOO_LARGE_PREFIX, id.as_bytes()].concat())?);
        }
        if metadata.len() > MAX_DIFF_FILE_BYTES || (self.snapshot.oversized.contains(path) && !is_compared) {
            let description = format!(
                "{} bytes, written at {}.{}",
                metadata.len(),
                metadata.mtime(),
                metadata.mtime_nsec()
            );
            return Ok(self.repository.blob(&[TOO_LARGE_PREFIX, description.as_bytes()].concat())?);
        }
        if is_lfs {
            let mut content = std::fs::read(file)?;
            if !content.starts_with(LFS_POINTER_PREFIX.as_bytes()) && !content.is_empty() {
                let digest = hex::encode(Sha256::digest(&content));
                content = format!("{LFS_POINTER_PREFIX}{digest}\nsize {}\n", content.len()).into_bytes();
            }
            return Ok(self.repository.blob(&content)?);
        }
        // Whether line ends are converted depends on those that were committed.
        if let Some(committed) = TreeEntry::find(&self.head_tree, path) {
            self.repository.index()?.add(&committed.to_index_entry(path))?;
        }
        Ok(self.repository.blob_path(file)?)
    }

    /// Without its filter, git takes a freshly checked-out file for a changed one.
    fn find_unmodified_index_blob(&mut self, path: &[u8], metadata: &Metadata) -> Option<Oid> {
        let index_path = self.snapshot.checkout.git_dir.join("index");
        let format = self.repository.object_format();
        let index = self.index.get_or_insert_with(|| Index::open_ext(&index_path, format).ok());
        let staged = index.as_ref()?.get_path(as_path(path), 0)?;
        let modified = (i64::from(staged.mtime.seconds()), i64::from(staged.mtime.nanoseconds()));
        let is_unmodified = modified == (metadata.mtime(), metadata.mtime_nsec())
            && staged.file_size == metadata.len() as u32;
        is_unmodified.then_some(staged.id)
    }
}
