//! Pushing one commit to one branch of one remote, never by force.

use std::time::Duration;

use anyhow::Result;
use git2::Oid;

use super::LandContext;
use super::outcome::Outcome;
use crate::git::changeset::squash::record_publication;
use crate::git::format_branch_ref;
use crate::git::history::{contains_commit, list_reflog_commits};
use crate::git::open_repository;
use crate::git::remote::{RemoteBranch, resolve_relative_urls};
use crate::git::worktree::branch::{read_settings, replace_settings};
use crate::model::LandError;
use crate::process::ExternalCommand;

/// The exit code with which git rejects an unknown option.
const USAGE_EXIT_CODE: i32 = 129;

pub fn find_destination(context: &LandContext) -> Result<RemoteBranch> {
    if context.change_set.snapshot.branch.is_none() {
        return Err(LandError::DetachedHead.into());
    }
    match context.change_set.find_push_destination() {
        Some(destination) => Ok(destination),
        None => Err(LandError::NoPushRemote.into()),
    }
}

/// Returns the tips of all branches that `remote` is known to have.
pub fn list_remote_tips(repository: &git2::Repository, remote: &str) -> Result<Vec<Oid>> {
    let references = repository.references_glob(&format!("refs/remotes/{remote}/*"))?;
    Ok(references.flatten().filter_map(|reference| reference.target()).collect())
}

/// The push succeeds only if the remote branch is where the plan took it to be.
pub fn execute_action(context: &LandContext, destination: &RemoteBranch, head: Oid) -> Result<Outcome> {
    let RemoteBranch { remote, branch } = destination;
    let repository = open_repository(&context.get_checkout().common_dir)?;
    let known_tip = destination.find_tip(&repository).map(|tip| tip.commit);
    let has_run_hook =
        context.may_have_hook("pre-push") && run_pre_push_hook(context, destination, head, known_tip)?;

    // The user's settings could add tags and submodule commits, which the plan does not have.
    let submodule_setting = context.get_config().get("push.recursesubmodules");
    let submodule_mode =
        if matches!(submodule_setting, Some("check" | "on-demand" | "only")) { "check" } else { "no" };
    let mut command = build_remote_command(context, remote)?;
    command.args(["-c", &format!("remote.{remote}.mirror=false"), "push", "--porcelain", "--progress"]);
    command.args(["--no-follow-tags", &format!("--recurse-submodules={submodule_mode}")]);
    if has_run_hook {
        command.arg("--no-verify");
    }
    // The lease is only a precondition here, since `head` contains the leased commit.
    if let Some(tip) = known_tip.filter(|tip| contains_commit(&repository, head, *tip)) {
        command.arg(format!("--force-with-lease={}:{tip}", format_branch_ref(branch)));
    }
    command.args(["--", remote, &format!("{head}:{}", format_branch_ref(branch))]);
    let result = command.set_description(format!("git push {remote}")).redirect_stdout().run_unchecked();
    let mut output = result.map_err(|error| create_incomplete_error(destination, error))?;

    // Each line of the report is a flag, a refspec and a summary.
    if output.stderr.lines().any(|line| line.starts_with("!\t") && line.contains("\t[rejected]")) {
        return Err(explain_rejection(context, destination, head, known_tip)?.into());
    }
    let is_up_to_date = output.stderr.lines().any(|line| line.starts_with("=\t"));
    let has_updated_ref =
        output.stderr.lines().any(|line| line.starts_with(" \t") || line.starts_with("*\t"));
    let is_unanswered = output.stderr.contains("Total ") && !output.stderr.contains("!\t");
    output.stderr =
        output.stderr.lines().filter(|line| !line.ends_with(", done.")).collect::<Vec<_>>().join("\n");
    match output.into_stdout() {
        Err(error) if has_updated_ref || is_unanswered => {
            return Err(create_incomplete_error(destination, error));
        }
        result => result?,
    };
    record_publication(context.get_checkout(), head, None).ok();
    let warnings = Vec::from_iter(set_upstream(context, destination).err().map(|error| format!("{error:#}")));
    Ok(Outcome { is_up_to_date, warnings, ..Outcome::default() })
}

fn create_incomplete_error(destination: &RemoteBranch, cause: anyhow::Error) -> anyhow::Error {
    LandError::PushIncomplete { branch: destination.to_string(), cause: Box::new(cause.into()) }.into()
}

/// Whether the remote may have the commit in spite of `error`.
pub fn may_have_succeeded(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(LandError::PushIncomplete { .. }))
}

fn build_remote_command(context: &LandContext, remote: &str) -> Result<ExternalCommand> {
    let mut command = context.build_command()?;
    resolve_relative_urls(&mut command, context.get_config(), remote, &context.main_directory);
    Ok(command)
}

/// Runs the hook with the branch's name, where `git push` of a commit would give it that commit's id. Returns false
/// if git is older than 2.40 and cannot pass the hook its input.
fn run_pre_push_hook(
    context: &LandContext,
    destination: &RemoteBranch,
    head: Oid,
    known_tip: Option<Oid>,
) -> Result<bool> {
    let remote = &destination.remote;
    let branch_ref = format_branch_ref(&destination.branch);
    let remote_id = known_tip.map_or_else(|| "0".repeat(head.to_string().len()), |tip| tip.to_string());
    let input_file = context.temporary_directory.path().join("pre-push-input");
    std::fs::write(&input_file, format!("{branch_ref} {head} {branch_ref} {remote_id}\n"))?;
    let urls = build_remote_command(context, remote)?
        .args(["remote", "get-url", "--push", "--all", "--", remote])
        .read_line()?;
    for url in urls.lines() {
        let mut command = build_remote_command(context, remote)?;
        command.args(["hook", "run", "--ignore-missing", "--to-stdin"]).arg(&input_file);
        let output = command
            .args(["pre-push", "--", remote, url])
            .set_description("git hook run pre-push")
            .run_unchecked()?;
        if output.exit_code == Some(USAGE_EXIT_CODE) {
            return Ok(false);
        }
        output.into_stdout()?;
    }
    Ok(true)
}

/// Brings the remote-tracking ref up to date, so that the next plan is right, and says why the push was rejected.
fn explain_rejection(
    context: &LandContext,
    destination: &RemoteBranch,
    head: Oid,
    known_tip: Option<Oid>,
) -> Result<LandError> {
    let common_dir = &context.get_checkout().common_dir;
    let exists = destination.fetch(&context.git, common_dir, &context.main_directory, Duration::MAX)?;
    let repository = open_repository(common_dir)?;
    let branch = destination.to_string();
    let tip = destination.find_tip(&repository).map(|tip| tip.commit).filter(|_| exists);
    let Some(tip) = tip.filter(|tip| !contains_commit(&repository, head, *tip)) else {
        // An unchanged tip means that the push URL leads to another repository than the fetch URL.
        if tip.is_none() || tip == known_tip {
            let mut command = context.git.build_command_without_hooks(common_dir)?;
            command.args(["update-ref", "-d", &destination.get_tracking_ref()]).run()?;
        }
        return Ok(LandError::RemoteBranchChanged { branch });
    };
    if list_reflog_commits(&repository, &format_branch_ref(&destination.branch)).contains(&tip) {
        return Ok(LandError::PushedCommitsRewritten { branch });
    }
    Ok(LandError::RemoteAhead { branch })
}

/// `git push --set-upstream` does not apply to a commit id. An upstream that the user has set is kept.
fn set_upstream(context: &LandContext, destination: &RemoteBranch) -> Result<()> {
    let RemoteBranch { remote, branch } = destination;
    if context.get_config().get(&format!("branch.{branch}.merge")).is_some() {
        return Ok(());
    }
    let git = context.git.without_operation();
    let common_dir = &context.get_checkout().common_dir;
    let mut settings = read_settings(&git, common_dir, branch)?;
    settings.retain(|(key, _)| key != "remote");
    settings.extend([("remote".to_owned(), remote.clone()), ("merge".to_owned(), format_branch_ref(branch))]);
    replace_settings(&git, common_dir, branch, &settings)
}
