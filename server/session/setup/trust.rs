//! The user's trust in a set-up script, stored as one marker file for each repository and script digest.

use std::path::PathBuf;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::git::Repository;
use crate::model::{LaunchError, Setup, SetupChoice};
use crate::paths::StatePaths;
use crate::store;

/// The length to which a SHA-256 digest is truncated: too long to forge, and short enough to type.
pub const DIGEST_BYTES: usize = 16;

/// Trust applies to one repository, since the same script may have other effects in another.
pub fn get_marker_path(paths: &StatePaths, repository: &Repository, script_digest: &str) -> PathBuf {
    let repository_digest = Sha256::digest(repository.get_common_dir().as_os_str().as_encoded_bytes());
    paths
        .trusted_scripts()
        .join(format!("{}-{script_digest}", hex::encode(&repository_digest[..DIGEST_BYTES])))
}

/// Stores the marker if `choice` trusts the digest of `setup`. Returns whether `setup` is trusted afterwards.
pub fn apply_trust(
    paths: &StatePaths,
    repository: &Repository,
    setup: &Setup,
    choice: Option<&SetupChoice>,
) -> Result<bool> {
    if !matches!(choice, Some(SetupChoice::Trust { digest }) if *digest == setup.digest) {
        return Ok(setup.trusted);
    }
    store::create_private_directory(&paths.trusted_scripts())?;
    store::write_atomically(&get_marker_path(paths, repository, &setup.digest), setup.script.as_bytes())?;
    Ok(true)
}

/// Applies `choice`, and returns the script of `setup`. Fails if it is not trusted.
pub fn require_trust(
    paths: &StatePaths,
    repository: &Repository,
    setup: Setup,
    choice: Option<&SetupChoice>,
) -> Result<String> {
    if !apply_trust(paths, repository, &setup, choice)? {
        return Err(LaunchError::SetupUntrusted.into());
    }
    Ok(setup.script)
}
