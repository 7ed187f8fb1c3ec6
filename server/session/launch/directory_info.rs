//! What the New session form shows about the path in its directory field.

use std::path::Path;

use anyhow::Result;

use crate::context::AppContext;
use crate::fs_util;
use crate::git::Repository;
use crate::model::{DirectoryInfo, RepositoryInfo};

const MAX_COMPLETIONS: usize = 50;

/// `raw_path` may be incomplete. Blocks on file I/O and git.
pub fn get_directory_info(context: &AppContext, raw_path: &str) -> Result<DirectoryInfo> {
    let path = context.resolve_path(raw_path);
    let exists = path.is_dir();
    let mut repository_info = None;
    if exists && let Ok(Some(repository)) = Repository::discover(&context.git, &path) {
        repository_info =
            Some(RepositoryInfo { branches: repository.list_branches()?, head: repository.get_head_name() });
    }
    let (raw_parent, name_prefix) = raw_path.split_at(raw_path.rfind('/').map_or(0, |index| index + 1));
    let names = list_subdirectories(&context.resolve_path(raw_parent), name_prefix);
    let completions = names.iter().map(|name| format!("{raw_parent}{name}/")).collect();
    Ok(DirectoryInfo { exists, completions, repository: repository_info })
}

/// Ignores case, and lists hidden directories only if `name_prefix` starts with a dot.
fn list_subdirectories(parent: &Path, name_prefix: &str) -> Vec<String> {
    let name_prefix = name_prefix.to_lowercase();
    let matches_prefix = |name: &String| {
        name.to_lowercase().starts_with(&name_prefix) && name.starts_with('.') == name_prefix.starts_with('.')
    };
    let entries = fs_util::list_entries(parent);
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(matches_prefix).collect();
    names.sort();
    names.into_iter().filter(|name| parent.join(name).is_dir()).take(MAX_COMPLETIONS).collect()
}
