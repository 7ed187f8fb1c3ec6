//! Opening a pull request for a pushed branch with `gh`, or finding the page that opens one.

use std::time::Duration;

use anyhow::Result;
use git2::Oid;
use serde::Deserialize;

use super::forge::ForgeRepository;
use super::merge_tree::describe_work;
use super::outcome::Outcome;
use super::{LandContext, push};
use crate::git::as_text;
use crate::git::history::BranchTip;
use crate::git::open_repository;
use crate::git::remote::RemoteBranch;
use crate::model::LandError;

/// The exit code with which `gh` asks for a sign-in.
const GH_AUTHENTICATION_EXIT_CODE: i32 = 4;

pub struct PullRequestAction {
    pub source: RemoteBranch,
    pub target: RemoteBranch,
    pub target_tip: BranchTip,
    source_forge: ForgeRepository,
    target_forge: ForgeRepository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedPullRequest {
    url: String,
    head_repository_owner: Option<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    login: String,
}

#[derive(Debug, thiserror::Error)]
enum GhError {
    #[error("gh is not installed")]
    NotInstalled,
    #[error(
        "gh is not signed in to {host}, or its sign-in has expired; run `gh auth login`. It says: {stderr}"
    )]
    NotSignedIn { host: String, stderr: String },
    #[error("gh failed: {0}")]
    Failed(String),
}

pub fn plan_action(context: &LandContext) -> Result<PullRequestAction> {
    let Some(branch) = context.base.get_local_branch() else {
        return Err(LandError::NoPullRequestTarget { base: context.base.name.clone() }.into());
    };
    let source = push::find_destination(context)?;
    let config = context.get_config();
    let upstream = context.base.find_upstream(&context.open_memory_repository()?.0, config);
    let target = upstream.unwrap_or_else(|| RemoteBranch::new(&source.remote, branch));
    if source == target {
        return Err(LandError::PullRequestOntoItself { branch: target.to_string() }.into());
    }
    Ok(PullRequestAction {
        source_forge: find_forge(context, &source.remote, &["pushurl", "url"])?,
        target_forge: find_forge(context, &target.remote, &["url"])?,
        target_tip: find_target_tip(context, &target)?,
        source,
        target,
    })
}

/// Fetches `target` if it has no remote-tracking ref yet.
fn find_target_tip(context: &LandContext, target: &RemoteBranch) -> Result<BranchTip> {
    let common_dir = &context.get_checkout().common_dir;
    if target.find_tip(&open_repository(common_dir)?).is_none() {
        target.fetch(&context.git, common_dir, &context.main_directory, Duration::MAX)?;
    }
    let tip = target.find_tip(&open_repository(common_dir)?);
    tip.ok_or_else(|| LandError::PullRequestTargetMissing { branch: target.to_string() }.into())
}

/// Opens the pull request for `head`, which has been pushed.
pub fn execute_action(context: &LandContext, action: &PullRequestAction, head: Oid) -> Result<Outcome> {
    let target = &action.target_forge;
    let compare_url =
        target.build_compare_url(&action.target.branch, &action.source_forge, &action.source.branch);
    let note = if target.may_be_github() {
        match find_or_create(context, action, head).map_err(anyhow::Error::downcast::<GhError>) {
            Ok(outcome) => return Ok(outcome),
            Err(Ok(gh_error)) => gh_error.to_string(),
            Err(Err(error)) => {
                let branch = action.source.to_string();
                return Err(LandError::FailedAfterPush { branch, cause: Box::new(error.into()) }.into());
            }
        }
    } else {
        format!("gh opens no pull request on {}", target.host)
    };
    Ok(Outcome { url: Some(compare_url), note: Some(note), ..Outcome::default() })
}

fn find_or_create(context: &LandContext, action: &PullRequestAction, head: Oid) -> Result<Outcome> {
    let PullRequestAction { source_forge: source, target_forge: target, .. } = action;
    let branch = &action.source.branch;
    let base = &action.target.branch;
    let list_arguments =
        ["list", "--state", "open", "--head", branch, "--base", base, "--json", "url,headRepositoryOwner"];
    let listing = run_gh(context, target, &list_arguments, "")?;
    let pull_requests: Vec<ListedPullRequest> =
        serde_json::from_str(&listing).map_err(|error| GhError::Failed(error.to_string()))?;
    // Another user's fork can have a branch of the same name.
    let is_from_source = |pull_request: &ListedPullRequest| {
        let owner = pull_request.head_repository_owner.as_ref();
        owner.is_some_and(|owner| owner.login.eq_ignore_ascii_case(source.get_owner()))
    };
    if let Some(existing) = pull_requests.into_iter().find(is_from_source) {
        return Ok(Outcome { url: Some(existing.url), is_up_to_date: true, ..Outcome::default() });
    }

    let message = describe_work(context, head)?;
    let (title, body) = message.split_once('\n').unwrap_or((&message, ""));
    let head_name =
        if source == target { branch.clone() } else { format!("{}:{branch}", source.get_owner()) };
    let create_arguments =
        ["create", "--head", &head_name, "--base", base, "--title", title, "--body-file", "-"];
    let output = run_gh(context, target, &create_arguments, body.trim())?;
    match output.lines().rfind(|line| line.starts_with("http")) {
        Some(url) => Ok(Outcome { url: Some(url.to_owned()), ..Outcome::default() }),
        None => Err(GhError::Failed("it printed no address".to_owned()).into()),
    }
}

/// Runs `gh pr` on `repository`, so that gh does not choose among the remotes.
fn run_gh(
    context: &LandContext,
    repository: &ForgeRepository,
    arguments: &[&str],
    input: &str,
) -> Result<String> {
    let checkout = context.get_checkout();
    let mut command =
        context.git.build_external_command("gh", &checkout.path).map_err(|_| GhError::NotInstalled)?;
    command
        .env("GIT_DIR", &checkout.git_dir)
        .env("GH_PROMPT_DISABLED", "1")
        .env("GH_NO_UPDATE_NOTIFIER", "1");
    // Either would make gh colour its JSON.
    command.env("CLICOLOR_FORCE", "0").env("GH_FORCE_TTY", "");
    command.arg("pr").args(arguments).args(["--repo", &format!("{}/{}", repository.host, repository.path)]);
    let output =
        command.set_description(format!("gh pr {}", arguments[0])).set_input(input.into()).run_unchecked()?;
    if output.is_success() {
        return Ok(as_text(&output.stdout));
    }
    if output.exit_code == Some(GH_AUTHENTICATION_EXIT_CODE) || output.stderr.contains("HTTP 401") {
        return Err(GhError::NotSignedIn { host: repository.host.clone(), stderr: output.stderr }.into());
    }
    Err(GhError::Failed(output.stderr).into())
}

/// Tries the settings `url_keys` of `remote` as written, and then its URL with git's aliases expanded.
fn find_forge(context: &LandContext, remote: &str, url_keys: &[&str]) -> Result<ForgeRepository> {
    let parse_url = |url: &str| ForgeRepository::parse(url, |host| resolve_ssh_alias(context, host));
    let mut urls =
        url_keys.iter().filter_map(|key| context.get_config().get(&format!("remote.{remote}.{key}")));
    if let Some(repository) = urls.find_map(parse_url) {
        return Ok(repository);
    }
    let expanded_url =
        context.build_command_without_hooks()?.args(["remote", "get-url", "--", remote]).read_line()?;
    parse_url(&expanded_url).ok_or_else(|| LandError::NoForge { remote: remote.to_owned() }.into())
}

/// `ssh -G` prints the effective settings for `host` without connecting.
fn resolve_ssh_alias(context: &LandContext, host: &str) -> String {
    let command = context.git.build_external_command("ssh", &context.get_checkout().path);
    let settings = command.and_then(|mut ssh| ssh.args(["-G", "--", host]).read_line()).unwrap_or_default();
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).unwrap_or(host).to_owned()
}
