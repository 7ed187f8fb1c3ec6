//! Listing, moving, measuring and deleting whole directories. No link is followed.

use std::fs::{self, DirEntry, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::cursor::{Cursor, CursorEntry};
use walkdir::os::unix::MetadataExt;

/// The unit of `st_blocks`.
const BLOCK_BYTES: u64 = 512;

/// Renames atomically and syncs the destination's directory, so that the rename survives a power failure.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let directory = to.parent().context("the destination path has no parent directory")?;
    let rename = || {
        fs::create_dir_all(directory)?;
        fs::rename(from, to)?;
        File::open(directory)?.sync_all()
    };
    rename().with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// Succeeds if `directory` does not exist.
pub fn delete(directory: &Path) -> Result<()> {
    let result = match fs::remove_dir_all(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        // Some tools, such as Go, make their directories read-only.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            walk(directory, |entry| {
                if entry.dir_entry().file_type().is_dir() {
                    fs::set_permissions(entry.dir_entry().path(), Permissions::from_mode(0o700)).ok();
                }
            });
            fs::remove_dir_all(directory)
        }
        result => result,
    };
    result.with_context(|| format!("cannot delete {}", directory.display()))
}

/// Returns the entries of `directory`, or none if it cannot be read.
pub fn list_entries(directory: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

/// Returns the paths of the entries of `directory` that have `extension`.
pub fn list_files_with_extension(
    directory: &Path,
    extension: &'static str,
) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = list_entries(directory).map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|actual| actual == extension))
}

pub fn measure_size(directory: &Path) -> u64 {
    let mut blocks = 0;
    walk(directory, |entry| {
        // A lookup relative to the open parent directory avoids resolving the whole path.
        let metadata = entry.parent().map(|parent| parent.symlink_metadata(entry.dir_entry().file_name()));
        blocks += metadata.and_then(Result::ok).map_or(0, |metadata| metadata.blocks());
    });
    blocks * BLOCK_BYTES
}

fn walk(directory: &Path, mut visit: impl FnMut(&CursorEntry)) {
    let mut cursor = Cursor::builder().follow_root_links(false).same_file_system(true).build(directory);
    while let Some(entry) = cursor.next() {
        entry.iter().for_each(&mut visit);
    }
}
