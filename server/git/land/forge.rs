//! The web address of a repository on GitHub, GitLab or Bitbucket.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const BRANCH_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, Debug, PartialEq)]
pub struct ForgeRepository {
    /// `http` or `https`.
    pub scheme: String,
    pub host: String,
    /// Such as `owner/name`.
    pub path: String,
}

impl ForgeRepository {
    /// Parses a remote's URL, dropping its credentials. `resolve_ssh_alias` maps an ssh host to its real name.
    pub fn parse(url: &str, resolve_ssh_alias: impl Fn(&str) -> String) -> Option<Self> {
        let (scheme, authority, path) = match url.split_once("://") {
            Some((scheme, rest)) => {
                rest.split_once('/').map(|(authority, path)| (scheme, authority, path))?
            }
            None => url.split_once(':').map(|(authority, path)| ("ssh", authority, path))?,
        };
        let host = authority.rsplit('@').next().filter(|host| !host.is_empty() && !host.contains('/'))?;
        let (scheme, host) = match scheme {
            "http" | "https" => (scheme, host.to_owned()),
            _ => ("https", resolve_ssh_alias(host.split(':').next()?).trim_prefix("ssh.").to_owned()),
        };
        let path = path.trim_matches('/').trim_suffix(".git").to_owned();
        host.contains(['.', ':']).then(|| Self { scheme: scheme.to_owned(), host, path })
    }

    pub fn get_owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// GitHub Enterprise can have any host name, so only the other forges can be recognized.
    pub fn may_be_github(&self) -> bool {
        !self.host.contains("gitlab") && !self.host.contains("bitbucket")
    }

    /// Returns the page that proposes `branch` of `source`, which may be a fork, for `target` of this repository.
    pub fn build_compare_url(&self, target: &str, source: &Self, branch: &str) -> String {
        let [target, branch] = [target, branch].map(|name| utf8_percent_encode(name, BRANCH_ESCAPES));
        let (repository, page) = if self.host.contains("gitlab") {
            let query = format!(
                "merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={target}"
            );
            (source, format!("-/merge_requests/new?{query}"))
        } else if self.host.contains("bitbucket") {
            (source, format!("pull-requests/new?source={branch}&dest={target}"))
        } else if source == self {
            (self, format!("compare/{target}...{branch}?expand=1"))
        } else {
            (self, format!("compare/{target}...{}:{branch}?expand=1", source.path.replace('/', ":")))
        };
        format!("{}://{}/{}/{page}", repository.scheme, repository.host, repository.path)
    }
}

#[cfg(test)]
mod tests {
    use super::ForgeRepository;

    fn parse(url: &str) -> Option<ForgeRepository> {
        ForgeRepository::parse(url, |host| host.replace("work", "github.com"))
    }

    #[test]
    fn every_spelling_of_a_remote_gives_the_same_link_without_credentials() {
        for url in [
            "git@github.com:o/r.git",
            "git@work:o/r.git",
            "ssh://git@ssh.github.com:443/o/r",
            "https://me:secret@github.com/o/r.git/",
        ] {
            let repository = parse(url).unwrap();
            let link = repository.build_compare_url("main", &repository, "fix/a#1");
            assert_eq!(link, "https://github.com/o/r/compare/main...fix/a%231?expand=1", "{url}");
        }
    }

    #[test]
    fn a_fork_is_named_in_the_link() {
        let build_link =
            |upstream, fork| parse(upstream).unwrap().build_compare_url("main", &parse(fork).unwrap(), "x");
        let github_link = build_link("git@github.com:o/r", "git@github.com:me/r");
        assert_eq!(github_link, "https://github.com/o/r/compare/main...me:r:x?expand=1");
        let gitlab_link = build_link("git@gitlab.com:o/r", "git@gitlab.com:me/r");
        assert!(gitlab_link.starts_with("https://gitlab.com/me/r/-/merge_requests/new?"));
    }

    #[test]
    fn a_path_is_no_forge() {
        for url in ["/srv/git/r.git", "file:///srv/git/r.git", "../a:b/r.git"] {
            assert_eq!(parse(url), None, "{url}");
        }
    }
}
