//! Conversions between git's bytes, paths and ids, and opening a repository.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::ref_storage::ExternalRefStorage;

/// A path within a checkout, as git has it: not always UTF-8.
pub type RawPath = Vec<u8>;

pub fn as_path(raw: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(raw))
}

pub fn as_text(raw: &[u8]) -> String {
    String::from_utf8_lossy(raw).into_owned()
}

/// Splits the output of a git command with `-z` into its entries.
pub fn split_nul_terminated(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

pub fn abbreviate_oid(id: git2::Oid) -> String {
    id.to_string()[..12].to_owned()
}

/// Parses a full SHA-1 or SHA-256 object id.
pub fn parse_oid(text: &str) -> Result<git2::Oid> {
    Ok(git2::Oid::from_bytes(&hex::decode(text)?)?)
}

pub fn format_branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// Returns the git directory of the repository that contains `directory`.
pub fn find_git_dir(directory: &Path) -> Result<PathBuf> {
    let no_ceilings: [&OsStr; 0] = [];
    Ok(git2::Repository::discover_path(directory, no_ceilings)?.components().collect())
}

/// `path` is a git directory or the root of a checkout.
pub fn open_repository(path: &Path) -> Result<git2::Repository> {
    let result = match git2::Repository::open(path) {
        Err(error) if error.message().contains("refstorage") => open_view(&find_git_dir(path)?),
        result => result.map_err(Into::into),
    };
    result.with_context(|| format!("cannot open {}", path.display()))
}

fn open_view(git_dir: &Path) -> Result<git2::Repository> {
    let relative_common_dir = std::fs::read(git_dir.join("commondir")).unwrap_or_default();
    let common_dir = git_dir.join(as_path(relative_common_dir.trim_ascii_end())).canonicalize()?;
    let storage =
        ExternalRefStorage::find(&common_dir).context("extensions.refStorage has an unknown format")?;
    Ok(git2::Repository::open(storage.ensure_view(git_dir)?)?)
}
