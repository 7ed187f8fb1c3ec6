//! Keepers and hooks run a copy of the binary in the state directory, so that a rebuild or
//! `cargo clean` does not affect them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::fs_util;
use crate::paths::StatePaths;
use crate::store::create_private_directory;

/// Hard-links or copies the running binary once per build, and returns the installed path.
pub fn install(home: &StatePaths) -> Result<PathBuf> {
    let current_exe = std::env::current_exe()?;
    let metadata =
        fs::metadata(&current_exe).with_context(|| format!("cannot read {}", current_exe.display()))?;
    let directory = home.binaries().join(format!(
        "{:x}-{:x}-{:x}",
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.len()
    ));
    let installed_path = directory.join("agentgrid");
    create_private_directory(&directory)?;
    if !installed_path.exists() && fs::hard_link(&current_exe, &installed_path).is_err() {
        let temporary_path = directory.join("partial");
        let copy_result =
            fs::copy(&current_exe, &temporary_path).and_then(|_| fs::rename(temporary_path, &installed_path));
        copy_result.with_context(|| format!("cannot copy the binary to {}", directory.display()))?;
    }
    Ok(installed_path)
}

pub fn remove_unused(home: &StatePaths, used_binaries: &[PathBuf]) {
    for entry in fs_util::list_entries(&home.binaries()) {
        // Compare only the directory name, since the state directory may be behind a symlink.
        if !used_binaries
            .iter()
            .any(|binary| binary.parent().is_some_and(|directory| directory.ends_with(entry.file_name())))
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
