//! Finding the hooks that have changed since a session began. Landing would run them outside any sandbox.

use std::os::unix::ffi::OsStrExt;

use anyhow::Result;

use super::LandContext;
use crate::git::hooks::{find_hooks_directory, format_path, hash_config_hooks, hash_file, hash_hook_files};
use crate::git::trees::TreeEntry;
use crate::git::{Hooks, as_path, as_text};

/// The path prefixes at which hook managers keep what their hooks run.
const HOOK_MANAGER_PREFIXES: [&str; 8] = [
    ".husky/",
    ".githooks/",
    ".pre-commit-config.",
    ".lefthook",
    "lefthook",
    ".lintstagedrc",
    "lint-staged.config.",
    ".overcommit.yml",
];

/// Returns the hooks of the session's worktree that are neither in its base nor in its record.
pub fn find_changed_hooks(context: &LandContext) -> Result<Hooks> {
    let change_set = &context.change_set;
    let checkout = change_set.get_checkout();
    let own_directory =
        find_hooks_directory(&context.git, context.get_config(), &checkout.common_dir, &checkout.path);
    let memory_repository = context.open_memory_repository()?;
    let base_tree = memory_repository.find_commit_tree(change_set.merge_base)?;
    let mut hooks = hash_config_hooks(context.get_config());
    for (file, digest) in hash_hook_files(context.hooks_override.as_ref().unwrap_or(&own_directory)) {
        let name = format_path(&file, &checkout.path);
        if TreeEntry::find(&base_tree, name.as_bytes()).is_none() {
            hooks.insert(name, digest);
        }
    }

    let own_prefix =
        own_directory.strip_prefix(&checkout.path).map(|path| [path.as_os_str().as_bytes(), b"/"].concat());
    let prefixes: Vec<&[u8]> = HOOK_MANAGER_PREFIXES
        .iter()
        .map(|prefix| prefix.as_bytes())
        .chain(own_prefix.as_deref().ok())
        .collect();
    let is_hook_path = |path: &[u8]| prefixes.iter().any(|prefix| path.starts_with(prefix));
    for file in change_set.files.iter().filter(|file| file.list_paths().any(|path| is_hook_path(&path))) {
        hooks.insert(as_text(&file.path), file.new_id.to_string());
    }
    // A job inherits its parent's uncommitted edits to hooks, which its own diff does not show.
    for path in change_set.snapshot.excluded.keys().filter(|path| is_hook_path(path)) {
        hooks.insert(as_text(path), hash_file(&checkout.path.join(as_path(path))).unwrap_or_default());
    }
    hooks.retain(|name, digest| context.worktree.hooks.0.get(name) != Some(digest));
    Ok(Hooks(hooks))
}
