//! Shrinking an archive by deleting caches, and files that git holds byte for byte.

use std::collections::HashMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::caches::CachePolicy;
use crate::git::command::Git;
use crate::git::parse_oid;
use crate::git::trees::SUBMODULE_MODE;
use crate::git::{Checkout, RawPath, as_path, as_text, split_nul_terminated};
use crate::process::Operation;
use crate::{fs_util, store};

/// Deletes each of `caches` under `root`. It is renamed to `trash` first, since a tool would use a partly
/// deleted cache as if it were complete.
pub fn delete_caches(root: &Path, caches: &[String], policy: &CachePolicy, trash: &Path) -> Result<()> {
    fs_util::delete(trash)?;
    // The list may come from an older version, or from another setting.
    for cache in caches.iter().filter(|cache| policy.is_cache(root, Path::new(cache))) {
        fs::rename(root.join(cache), trash)?;
        fs_util::delete(trash)?;
    }
    Ok(())
}

/// Returns the blob of each file in the index. A file in conflict has several.
pub fn list_staged_blobs(git: &Git, checkout: &Checkout) -> Result<Vec<(RawPath, Oid)>> {
    let listing = git.build_read_only_command(checkout)?.args(["ls-files", "--stage", "-z"]).run()?;
    let parse_entry = |entry: &[u8]| {
        let (header, path) = entry.split_at(memchr::memchr(b'\t', entry)?);
        let mut fields = str::from_utf8(header).ok()?.split(' ');
        let mode = u32::from_str_radix(fields.next()?, 8).ok()?;
        let blob = parse_oid(fields.next()?).ok()?;
        (mode != SUBMODULE_MODE).then(|| (path[1..].to_owned(), blob))
    };
    Ok(split_nul_terminated(&listing).filter_map(parse_entry).collect())
}

/// Deletes the files under `root` that equal their blob, after it has listed them in `manifest_path`. It compares
/// the bytes itself, since a filter or an index flag can hide an edit from git.
pub fn prune_unchanged_files(
    repository: &git2::Repository,
    staged_blobs: Vec<(RawPath, Oid)>,
    root: &Path,
    manifest_path: &Path,
) -> Result<()> {
    let staged_blobs: HashMap<_, _> = staged_blobs.into_iter().collect();
    let objects = repository.odb()?;
    let mut unchanged_files = Vec::new();
    let mut manifest = Vec::new();
    // The walk follows no link, so it stays inside `root`.
    for entry in WalkDir::new(root).same_file_system(true).into_iter().flatten() {
        let path = entry.path().strip_prefix(root)?.as_os_str().as_bytes();
        let Some(&blob) = staged_blobs.get(path) else { continue };
        if entry.file_type().is_file() && objects.exists(blob) && has_content(entry.path(), blob) {
            manifest
                .extend([format!("{:o} {blob} ", entry.metadata()?.mode()).as_bytes(), path, b"\0"].concat());
            unchanged_files.push(entry.into_path());
        }
    }
    store::write_atomically(manifest_path, &manifest)?;
    Ok(unchanged_files.iter().try_for_each(fs::remove_file)?)
}

/// A file that [`prune_unchanged_files`] has deleted, or was about to.
pub struct PrunedFile {
    pub path: RawPath,
    mode: u32,
    blob: Oid,
}

pub fn read_pruned_files(manifest_path: &Path) -> Result<Vec<PrunedFile>> {
    let listing = store::read_if_present(manifest_path)?.unwrap_or_default();
    let parse_entry = |entry: &[u8]| {
        let [mode, blob, path] = entry.splitn(3, |&byte| byte == b' ').collect::<Vec<_>>()[..] else {
            anyhow::bail!("{} is damaged", manifest_path.display());
        };
        let mode = u32::from_str_radix(&as_text(mode), 8)?;
        Ok(PrunedFile { path: path.to_owned(), mode, blob: parse_oid(&as_text(blob))? })
    };
    split_nul_terminated(&listing).map(parse_entry).collect()
}

pub fn has_content(file: &Path, blob: Oid) -> bool {
    Oid::hash_file_ext(ObjectType::Blob, file, blob.object_format()).is_ok_and(|id| id == blob)
}

/// Writes `pruned_files` back under `root`. It can be repeated after an interruption.
pub fn restore_pruned_files(
    common_dir: &Path,
    root: &Path,
    pruned_files: &[PrunedFile],
    operation: &Operation,
) -> Result<()> {
    if pruned_files.is_empty() {
        return Ok(());
    }
    let repository = crate::git::open_repository(common_dir)?;
    for pruned_file in pruned_files {
        operation.check_cancelled()?;
        let file = root.join(as_path(&pruned_file.path));
        let write = || -> Result<()> {
            if !has_content(&file, pruned_file.blob) {
                fs::write(&file, repository.find_blob(pruned_file.blob)?.content())?;
            }
            Ok(fs::set_permissions(&file, fs::Permissions::from_mode(pruned_file.mode))?)
        };
        write().with_context(|| format!("cannot restore {}", as_text(&pruned_file.path)))?;
    }
    Ok(())
}
