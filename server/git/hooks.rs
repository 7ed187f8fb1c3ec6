//! Finding and hashing the git hooks that apply in a checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::fs_util;
use crate::git::checkout_lookup::find_user_checkout;
use crate::git::config::GitConfig;
use crate::git::{Base, Checkout, Git};

/// The digest of each hook by its name: a path within the checkout, an absolute path, or `hook.NAME` of the config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hooks(pub(super) BTreeMap<String, String>);

impl Hooks {
    /// Returns the hooks that git would run in `source_checkout`, from which a session starts, and in the user's own.
    pub fn list_installed(
        git: &Git,
        common_dir: &Path,
        source_checkout: Option<&Checkout>,
        main_directory: &Path,
        base: &Base,
    ) -> Result<Self> {
        let config = git.read_config(source_checkout.map_or(common_dir, |checkout| &checkout.git_dir))?;
        let user_checkout = find_user_checkout(git, common_dir, main_directory, base);
        let checkout_roots =
            user_checkout.iter().chain(source_checkout).map(|checkout| checkout.path.as_path());
        let mut hooks = hash_config_hooks(&config);
        for root in checkout_roots.chain(source_checkout.is_none().then_some(common_dir)) {
            for (file, digest) in hash_hook_files(&find_hooks_directory(git, &config, common_dir, root)) {
                // A worktree finds it either at the same absolute path, or at the same path within itself.
                hooks.insert(format_path(&file, root), digest.clone());
                hooks.insert(file.display().to_string(), digest);
            }
        }
        Ok(Self(hooks))
    }

    pub fn list_names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// Returns the hooks directory of the user's checkout if `core.hooksPath` is relative and `checkout` lacks one of its
/// hooks. That is so when a hook manager such as husky generates the directory and git ignores it.
pub fn find_hooks_override(
    git: &Git,
    config: &GitConfig,
    checkout: &Checkout,
    main_directory: &Path,
    base: &Base,
) -> Option<PathBuf> {
    let own_directory = find_hooks_directory(git, config, &checkout.common_dir, &checkout.path);
    let relative_directory = own_directory.strip_prefix(&checkout.path).ok()?;
    let user_checkout = find_user_checkout(git, &checkout.common_dir, main_directory, base)?;
    let user_directory = user_checkout.path.join(relative_directory);
    let is_missing = |file: PathBuf| file.file_name().is_some_and(|name| !own_directory.join(name).exists());
    list_hook_files(&user_directory).any(is_missing).then_some(user_directory)
}

pub(super) fn find_hooks_directory(git: &Git, config: &GitConfig, common_dir: &Path, root: &Path) -> PathBuf {
    match config.get("core.hookspath") {
        Some(path) => root.join(git.expand_home(path)).components().collect(),
        None => common_dir.join("hooks"),
    }
}

fn list_hook_files(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs_util::list_entries(directory).map(|entry| entry.path());
    paths.filter(|path| path.is_file() && path.extension() != Some("sample".as_ref()))
}

pub(super) fn hash_hook_files(directory: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    list_hook_files(directory).filter_map(|file| hash_file(&file).map(|digest| (file, digest)))
}

pub(super) fn hash_file(file: &Path) -> Option<String> {
    Some(hex::encode(Sha256::digest(std::fs::read(file).ok()?)))
}

/// git 2.54 runs the hooks that `hook.NAME.command` and `hook.NAME.event` define.
pub(super) fn hash_config_hooks(config: &GitConfig) -> BTreeMap<String, String> {
    let hash_hook = |name: &str| {
        let mut digest = Sha256::new();
        for (key, value) in config.list_entries(&format!("hook.{name}.")) {
            digest.update(format!("{key}\0{value}\0"));
        }
        (format!("hook.{name}"), hex::encode(digest.finalize()))
    };
    config.list_subsections("hook", "command").into_iter().map(hash_hook).collect()
}

pub(super) fn format_path(file: &Path, root: &Path) -> String {
    file.trim_prefix(root).display().to_string()
}
