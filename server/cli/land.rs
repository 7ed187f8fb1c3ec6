//! The commands that commit, update, merge and publish a session's work. Each shows its plan and then executes it.

use std::io::IsTerminal;

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use ureq::http::Method;

use super::client::{Client, build_session_path};
use super::land_report::{format_plan, format_result};
use super::operation::run_operation;
use super::print;
use crate::model::{
    ApiError, ErrorCode, ErrorDetails, HostError, LandAction, LandError, LandPlan, LandRequest, LandResult,
    Session,
};
use crate::text::escape_controls;

#[derive(Subcommand)]
pub enum LandCommand {
    /// Commit all files of a session
    Commit(LandArgs),
    /// Fetch the base, and merge it into a session's branch
    Update {
        #[command(flatten)]
        arguments: LandArgs,
        /// Leave conflicts in the files, and ask the agent to resolve them
        #[arg(long)]
        hand_over: bool,
    },
    /// Merge a session's work into its base, committing it first
    Merge {
        #[command(flatten)]
        arguments: LandArgs,
        /// Squash the work into one commit
        #[arg(long)]
        squash: bool,
    },
    /// Push a session's branch, committing its work first
    Push(LandArgs),
    /// Push, and open a pull request
    Pr(LandArgs),
}

#[derive(Args)]
pub struct LandArgs {
    id: String,
    /// For the commit or pull request; by default it is made from the session's name or commits
    #[arg(long, short, allow_hyphen_values = true)]
    message: Option<String>,
    /// Use this local or remote branch instead of the base
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Only print the plan
    #[arg(long, conflicts_with = "plan")]
    dry_run: bool,
    /// Execute the plan with this digest, and refuse if anything has changed since --dry-run printed it
    #[arg(long, value_name = "DIGEST")]
    plan: Option<String>,
    /// Run git hooks although they have changed since the session began
    #[arg(long)]
    accept_hooks: bool,
    /// Land this file although it has conflict markers, or is untracked in your checkout
    #[arg(long, value_name = "PATH")]
    accept_file: Vec<String>,
    /// Include commits that the session's diff does not show
    #[arg(long)]
    accept_commits: bool,
}

pub fn run(client: &Client, command: LandCommand, as_json: bool) -> Result<()> {
    let (step, arguments) = match command {
        LandCommand::Commit(arguments) => (LandAction::Commit, arguments),
        LandCommand::Update { arguments, hand_over: false } => (LandAction::Update, arguments),
        LandCommand::Update { arguments, hand_over: true } => (LandAction::HandOver, arguments),
        LandCommand::Merge { arguments, squash: false } => (LandAction::Merge, arguments),
        LandCommand::Merge { arguments, squash: true } => (LandAction::Squash, arguments),
        LandCommand::Push(arguments) => (LandAction::Push, arguments),
        LandCommand::Pr(arguments) => (LandAction::PullRequest, arguments),
    };
    let mut request = LandRequest {
        step,
        message: arguments.message.clone(),
        into: arguments.into.clone(),
        revision: None,
        plan: arguments.plan.clone(),
        accept_hooks: Some(arguments.accept_hooks),
        accept_files: Some(arguments.accept_file.clone()),
        send_prompt: Some(true),
        accept_commits: Some(arguments.accept_commits),
    };
    let id = &arguments.id;
    let plan: LandPlan = run_operation(client, Method::POST, &build_session_path(id, "/land/plan"), &request)
        .map_err(|error| add_hint(error, &arguments, None))?;
    if arguments.dry_run {
        return print::print_result(as_json, &plan, |plan| {
            format!("{}\nPlan {}", format_plan(plan), plan.digest)
        });
    }

    eprintln!("{}", escape_controls(&format_plan(&plan)));
    if plan.needs_commit_confirmation && !arguments.accept_commits && std::io::stdin().is_terminal() {
        request.accept_commits = Some(print::confirm("Include the commits that the diff does not show?")?);
    }
    request.plan.get_or_insert_with(|| plan.digest.clone());
    let mut result: LandResult =
        run_operation(client, Method::POST, &build_session_path(id, "/land"), &request)
            .map_err(|error| add_hint(error, &arguments, Some(&plan)))?;
    // Only the plan request fetched the base, so only its response reports a failed fetch.
    result.plan.unfetched = plan.unfetched;
    for warning in &result.warnings {
        eprintln!("warning: {}", escape_controls(warning));
    }
    let summary = match result.prompt {
        Some(_) => describe_hand_over(&result, &client.get(&build_session_path(id, ""))?),
        None => format_result(&result, &quote_for_shell(id)),
    };
    print::print_result(as_json, &result, |_| summary)
}

fn describe_hand_over(result: &LandResult, Session { name, cwd, .. }: &Session) -> String {
    if result.is_prompt_sent {
        format!("{name} is asked to resolve the conflicts; merge once it is done")
    } else {
        format!("no agent runs in {name}; resolve the conflicts in {cwd} yourself, then merge")
    }
}

/// Appends the option or command with which the user can continue after `error`.
fn add_hint(error: anyhow::Error, arguments: &LandArgs, plan: Option<&LandPlan>) -> anyhow::Error {
    let Some(api_error) = error.downcast_ref::<ApiError>() else { return error };
    let id = quote_for_shell(&arguments.id);
    let hint = match (api_error.code, plan) {
        (ErrorCode::HooksChanged, _) => "Read them, then add --accept-hooks".to_owned(),
        (ErrorCode::UnreviewedCommits, _) => "Add --accept-commits to include them".to_owned(),
        (ErrorCode::MergeConflict, _) => {
            let into = arguments
                .into
                .as_ref()
                .map_or_default(|branch| format!(" --into {}", quote_for_shell(branch)));
            format!("`agentgrid update {id}{into} --hand-over` asks the agent to resolve it")
        }
        (ErrorCode::RemoteAhead, Some(LandPlan { remote: Some(remote), branch, .. })) => {
            format!(
                "`agentgrid update {id} --into {}` does that",
                quote_for_shell(&format!("{remote}/{branch}"))
            )
        }
        (ErrorCode::LandRejected, _) if let Some(file) = find_acceptable_file(api_error) => {
            format!("If it is meant to land as it is, add --accept-file {}", quote_for_shell(file))
        }
        _ => return error,
    };
    anyhow!("{error}. {hint}")
}

/// Returns the first file that caused `error`, if `--accept-file` would allow it.
fn find_acceptable_file(error: &ApiError) -> Option<&String> {
    match error.details.as_deref()? {
        ErrorDetails::Host(HostError::RefusedByHost { cause, .. }) => find_acceptable_file(cause),
        ErrorDetails::Land(
            LandError::ConflictMarkers { paths } | LandError::LocalFilesCommitted { paths },
        ) => paths.first(),
        _ => None,
    }
}

fn quote_for_shell(argument: &str) -> String {
    shlex::try_quote(argument).unwrap_or_default().into_owned()
}
