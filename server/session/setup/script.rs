//! Reading a set-up script and the files that it names, and computing their digest.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::trust::{DIGEST_BYTES, get_marker_path};
use crate::git::Repository;
use crate::limits::MAX_SETUP_SCRIPT_BYTES;
use crate::model::{RequestError, Setup, SetupFile};
use crate::paths::StatePaths;
use crate::store;
use crate::text::escape_controls;

pub const SETTINGS_FILE_NAME: &str = ".agentgrid.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RepositorySettings {
    setup: Option<String>,
}

/// Returns the set-up of a new worktree at `commit`. With `inherits_changes`, that worktree also has the
/// uncommitted files of the repository's checkout.
pub fn find_commit_setup(
    paths: &StatePaths,
    repository: &Repository,
    commit: &str,
    inherits_changes: bool,
) -> Result<Option<Setup>> {
    let Some(script) = read_script(repository, &[commit])? else { return Ok(None) };
    let read_file = |path: &str| {
        if inherits_changes {
            repository.read_inherited_file(commit, path)
        } else {
            repository.read_committed_file(commit, path)
        }
    };
    Ok(Some(build_setup(paths, repository, script, read_file)))
}

/// The checkout's settings file takes precedence over those in `commits`, so that an uncommitted script can be run.
pub fn read_script(repository: &Repository, commits: &[&str]) -> Result<Option<String>> {
    let content = match repository.get_checkout().map(|checkout| checkout.path.join(SETTINGS_FILE_NAME)) {
        Some(path) if path.is_file() => store::read_if_present(&path)?,
        _ => commits.iter().find_map(|commit| repository.read_committed_file(commit, SETTINGS_FILE_NAME)),
    };
    let Some(content) = content else { return Ok(None) };
    let build_error =
        |cause: String| RequestError::InvalidConfig { path: SETTINGS_FILE_NAME.to_owned(), cause };
    let settings: RepositorySettings =
        toml::from_slice(&content).map_err(|error| build_error(error.to_string()))?;
    let Some(script) = settings.setup.filter(|script| !script.trim().is_empty()) else { return Ok(None) };
    if script.len() > MAX_SETUP_SCRIPT_BYTES || script.contains('\0') {
        return Err(build_error(format!(
            "setup has at most {} KiB, and no NUL",
            MAX_SETUP_SCRIPT_BYTES >> 10
        ))
        .into());
    }
    Ok(Some(script.replace("\r\n", "\n")))
}

/// The digest covers `script`, and each file that it names and for which `read_file` returns content.
pub fn build_setup(
    paths: &StatePaths,
    repository: &Repository,
    script: String,
    read_file: impl Fn(&str) -> Option<Vec<u8>>,
) -> Setup {
    let mut hasher = Sha256::new().chain_update(&script);
    let mut files = Vec::new();
    for path in list_candidate_paths(&script) {
        let Some(content) = read_file(&path) else { continue };
        hasher.update([b"\0", path.as_bytes(), b"\0", &Sha256::digest(&content)].concat());
        files.push(SetupFile { path, text: format_preview(&content) });
    }
    let digest = hex::encode(&hasher.finalize()[..DIGEST_BYTES]);
    Setup { script, files, trusted: get_marker_path(paths, repository, &digest).exists(), digest }
}

fn format_preview(content: &[u8]) -> String {
    let prefix = &content[..content.len().min(MAX_SETUP_SCRIPT_BYTES)];
    let truncation_note = if content.len() > MAX_SETUP_SCRIPT_BYTES { "\n[cut]" } else { "" };
    escape_controls(&String::from_utf8_lossy(prefix).replace("\r\n", "\n")) + truncation_note
}

/// Returns every token of `script`, split both by shell quoting rules and at metacharacters.
fn list_candidate_paths(script: &str) -> BTreeSet<String> {
    let quoted_tokens = shlex::split(script).unwrap_or_default();
    let plain_tokens =
        script.split(|character: char| character.is_whitespace() || ";&|()<>\"'`=".contains(character));
    let tokens = quoted_tokens.iter().map(String::as_str).chain(plain_tokens);
    tokens.map(|token| token.trim_start_matches("./").to_owned()).collect()
}
