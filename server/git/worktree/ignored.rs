//! A checkout's ignored files, and the caches among them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::caches::CachePolicy;
use crate::git::trees::Paths;
use crate::git::{Checkout, Git, RawPath, as_path, as_text, split_nul_terminated};

/// Paths as `git status` prints them: a directory ends with a slash.
pub struct IgnoredPaths {
    ignored: Paths,
    untracked: Paths,
}

/// The ignored paths that a removal saves, and those that it deletes.
pub struct IgnoredPartition {
    pub saved: Vec<String>,
    pub caches: Vec<String>,
}

impl IgnoredPaths {
    pub fn read(git: &Git, checkout: &Checkout) -> Result<Self> {
        let mut status = git.build_read_only_command(checkout)?;
        status.args(["status", "--porcelain", "-z", "--no-renames", "--ignored=matching"]);
        let listing = status.args(["--untracked-files=all", "--ignore-submodules=all"]).run()?;
        let select = |prefix: &[u8]| {
            split_nul_terminated(&listing)
                .filter_map(|entry| entry.strip_prefix(prefix))
                .map(RawPath::from)
                .collect()
        };
        Ok(Self { ignored: select(b"!! "), untracked: select(b"?? ") })
    }

    pub(in crate::git) fn list_paths(&self) -> Paths {
        self.ignored.iter().map(|path| path.trim_suffix(b"/").to_owned()).collect()
    }

    pub fn partition(
        &self,
        git: &Git,
        checkout: &Checkout,
        policy: &CachePolicy,
    ) -> Result<IgnoredPartition> {
        let is_cache = |path: &[u8]| {
            // The saved record names a cache as text.
            str::from_utf8(path).is_ok() && policy.is_cache(&checkout.path, as_path(path))
        };
        let mut candidates: Paths =
            self.ignored.iter().filter(|path| path.ends_with(b"/")).cloned().collect();
        if matches!(policy, CachePolicy::Detect) {
            candidates.extend(self.list_directories_with_ignored_content(git, checkout)?);
        }
        // A directory sorts directly before its content.
        let mut caches: Vec<RawPath> = Vec::new();
        for candidate in candidates {
            if !caches.last().is_some_and(|cache| candidate.starts_with(cache)) && is_cache(&candidate) {
                caches.push(candidate);
            }
        }
        let is_saved = |path: &&RawPath| {
            let index = caches.partition_point(|cache| cache <= *path);
            !caches[..index].last().is_some_and(|cache| path.starts_with(cache))
        };
        Ok(IgnoredPartition {
            saved: self.ignored.iter().filter(is_saved).map(|path| as_text(path)).collect(),
            caches: caches.iter().map(|path| as_text(path)).collect(),
        })
    }

    /// Returns the directories that match no pattern, although all of their content does. A virtual environment
    /// with `*` in its own `.gitignore` is one.
    fn list_directories_with_ignored_content(&self, git: &Git, checkout: &Checkout) -> Result<Paths> {
        let get_parent = |path: &RawPath| {
            let slash = memchr::memrchr(b'/', path.trim_suffix(b"/"))?;
            Some(path[..=slash].to_owned())
        };
        let mut parents: Paths = self.ignored.iter().filter_map(get_parent).collect();
        if parents.is_empty() {
            return Ok(parents);
        }
        let tracked = git.build_read_only_command(checkout)?.args(["ls-files", "-z"]).run()?;
        let visible: BTreeSet<&[u8]> =
            split_nul_terminated(&tracked).chain(self.untracked.iter().map(Vec::as_slice)).collect();
        parents.retain(|parent| {
            !visible.range(parent.as_slice()..).next().is_some_and(|path| path.starts_with(parent))
        });
        Ok(parents)
    }
}

/// Returns those of `paths` that match an ignore rule, whether or not they exist.
pub fn select_ignored(git: &Git, checkout: &Checkout, paths: &Paths) -> Result<Paths> {
    if paths.is_empty() {
        return Ok(Paths::new());
    }
    // The prefix keeps a leading colon from being read as pathspec magic.
    let input = paths.iter().flat_map(|path| [b"./", &path[..], b"\0"].concat()).collect();
    let mut command = git.build_read_only_command(checkout)?;
    let output =
        command.args(["check-ignore", "--no-index", "-z", "--stdin"]).set_input(input).run_unchecked()?;
    // Exit code 1 means that none is ignored.
    let listing = if output.exit_code == Some(1) { Vec::new() } else { output.into_stdout()? };
    Ok(split_nul_terminated(&listing).map(|path| path.trim_prefix(b"./").to_owned()).collect())
}
