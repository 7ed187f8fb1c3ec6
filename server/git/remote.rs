//! Remotes: which one a branch is pushed to, and fetching from one.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::Git;
use super::config::GitConfig;
use super::history::BranchTip;
use crate::process::ExternalCommand;

#[derive(Clone, Debug, PartialEq)]
pub struct RemoteBranch {
    pub remote: String,
    pub branch: String,
}

impl std::fmt::Display for RemoteBranch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.remote, self.branch)
    }
}

impl RemoteBranch {
    pub fn new(remote: &str, branch: &str) -> Self {
        Self { remote: remote.to_owned(), branch: branch.to_owned() }
    }

    /// Returns where `git push` would send `branch`, or the only remote if git's own choice does not exist.
    pub(super) fn find_push_destination(config: &GitConfig, branch: &str) -> Option<Self> {
        let remotes = config.list_subsections("remote", "url");
        let keys = [
            format!("branch.{branch}.pushremote"),
            "remote.pushdefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        // `.` stands for the local repository.
        let configured = keys.iter().filter_map(|key| config.get(key)).find(|remote| *remote != ".");
        let remote = match configured {
            Some(remote) => remotes.get(remote)?,
            None if remotes.len() == 1 => remotes.first()?,
            None => remotes.get("origin")?,
        };
        Some(Self::new(remote, branch))
    }

    pub(super) fn get_tracking_ref(&self) -> String {
        format!("refs/remotes/{self}")
    }

    /// Returns the branch as it was last fetched or pushed.
    pub(super) fn find_tip(&self, repository: &git2::Repository) -> Option<BranchTip> {
        let commit = repository.refname_to_id(&self.get_tracking_ref()).ok()?;
        Some(BranchTip { name: self.to_string(), commit })
    }

    /// Updates the remote-tracking ref and nothing else. `main_directory` is the repository's main checkout.
    /// Returns false if the remote has no such branch.
    pub fn fetch(
        &self,
        git: &Git,
        common_dir: &Path,
        main_directory: &Path,
        timeout: Duration,
    ) -> Result<bool> {
        let config = git.read_config(common_dir)?;
        let mut command = git.build_command_in_repository(common_dir)?;
        config.disable_hooks(&mut command);
        resolve_relative_urls(&mut command, &config, &self.remote, main_directory);
        // The user may be about to merge or check out their own FETCH_HEAD.
        command.args([
            "fetch",
            "--progress",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ]);
        command.args([
            "--",
            &self.remote,
            &format!("+refs/heads/{}:{}", self.branch, self.get_tracking_ref()),
        ]);
        let output = command.env("LANGUAGE", "en").limit_timeout(timeout).run_unchecked()?;
        // A concurrent fetch of the same branch has moved the ref.
        if !output.is_success() && output.stderr.contains("local ref") {
            return command.run().map(|_| true);
        }
        if !output.is_success() && output.stderr.contains("couldn't find remote ref") {
            return Ok(false);
        }
        output.into_stdout().map(|_| true)
    }
}

/// Makes a URL of `remote` that is a relative path start at `main_directory`, wherever `command` runs.
pub(super) fn resolve_relative_urls(
    command: &mut ExternalCommand,
    config: &GitConfig,
    remote: &str,
    main_directory: &Path,
) {
    for key in ["url", "pushurl"] {
        let urls = config.get_all(&format!("remote.{remote}.{key}"));
        for (index, url) in urls.into_iter().filter(|url| is_relative_path(url)).enumerate() {
            let variable = format!("AGENTGRID_REMOTE_{key}_{index}");
            let path = main_directory.join(url);
            command
                .env(&variable, url)
                .arg(format!("--config-env=url.{}.insteadOf={variable}", path.display()));
        }
    }
}

/// git takes a colon before the first slash for a scheme or a host.
pub(super) fn is_relative_path(url: &str) -> bool {
    let first_component = url.split('/').next().unwrap_or_default();
    !first_component.is_empty() && !first_component.contains(':') && !url.starts_with('~')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_push_remote_follows_gits_order() {
        let fork = "remote.origin.url\na\0remote.upstream.url\nb\0branch.main.remote\nupstream\0";
        let cases = [
            (fork.to_owned(), Some("origin")),
            (format!("{fork}branch.fix.remote\nupstream\0"), Some("upstream")),
            (format!("{fork}branch.fix.remote\nupstream\0remote.pushdefault\norigin\0"), Some("origin")),
            (
                format!("{fork}branch.fix.pushremote\nupstream\0remote.pushdefault\norigin\0"),
                Some("upstream"),
            ),
            (format!("{fork}branch.fix.remote\n.\0"), Some("origin")),
            (format!("{fork}remote.pushdefault\ndeleted\0"), None),
            ("remote.only.url\na\0".to_owned(), Some("only")),
            ("remote.fork.url\na\0remote.upstream.url\nb\0branch.main.remote\nupstream\0".to_owned(), None),
        ];
        for (listing, expected) in cases {
            let destination =
                RemoteBranch::find_push_destination(&GitConfig::parse(listing.as_bytes()), "fix");
            assert_eq!(destination.map(|branch| branch.remote).as_deref(), expected, "{listing:?}");
        }
    }

    #[test]
    fn only_paths_without_a_root_are_relative() {
        for url in ["../forge.git", "forge.git", ".", "./a:b"] {
            assert!(is_relative_path(url), "{url}");
        }
        for url in
            ["/srv/forge.git", "~/forge.git", "git@host:forge.git", "https://host/forge.git", "gh:team/app"]
        {
            assert!(!is_relative_path(url), "{url}");
        }
    }
}
