//! The commands that start, inspect and control sessions.

mod answer;
pub mod new;
mod setup;

use std::io::Read;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, ensure};
use ureq::http::Method;

use super::arguments::{NewArgs, SessionCommand};
use super::client::{Client, build_session_path};
use super::print;
use crate::limits::{MAX_PROMPT_BYTES, MAX_UNREAD_INPUT_BYTES};
use crate::model::{
    Arguments, Choice, NewSession, Prompt, ResumeResult, RunningCommand, Screen, Session, SetupChoice,
};
use crate::text::escape_controls;

pub fn run(client: &Client, command: SessionCommand, as_json: bool) -> Result<()> {
    let print_state = |session: Session| print::print_result(as_json, &session, print::format_state_line);
    match command {
        SessionCommand::New(session_args) => {
            // The client for the machine that will run the session: this one, or a host of the config.
            let target_host_client = super::hosts::create_client_for_session(client, &session_args)?;
            new::start_sessions(&target_host_client, build_launch_request(client, *session_args)?, as_json)
        }
        SessionCommand::Ls => print::print_result(as_json, &client.get("/sessions")?, |sessions: &Vec<_>| {
            print::format_session_table(sessions)
        }),
        SessionCommand::Screen { id, history } => {
            let screen = client.get(&build_session_path(&id, &format!("/screen?history={history}")))?;
            print::print_result(as_json, &screen, |screen: &Screen| {
                screen.lines.join("\n").trim_end().to_owned()
            })
        }
        SessionCommand::Explain { id } => print::print_result(
            as_json,
            &client.get(&build_session_path(&id, "/explain"))?,
            print::format_explanation,
        ),
        SessionCommand::Approve(target) => print_state(answer::send_answer(client, target, Choice::Approve)?),
        SessionCommand::Deny(target) => print_state(answer::send_answer(client, target, Choice::Deny)?),
        SessionCommand::Answer { target, option } => {
            print_state(answer::send_answer(client, target, Choice::Option { label: option })?)
        }
        SessionCommand::Send { id, text, when_ready, raw: None } => {
            let prompt = Prompt { text: resolve_text_argument(text.unwrap_or_default())?, when_ready };
            let session: Session = client.post(&build_session_path(&id, "/prompt"), &prompt)?;
            let outcome =
                if when_ready && session.queued_prompt.is_some() { "queued for" } else { "sent to" };
            print::print_result(as_json, &session, |session| format!("{outcome} {}", session.name))
        }
        SessionCommand::Send { id, raw: Some(raw), .. } => {
            let bytes = if raw == "-" { read_stdin(MAX_UNREAD_INPUT_BYTES)? } else { raw.into_vec() };
            client.send(Method::POST, &build_session_path(&id, "/input"), bytes)
        }
        SessionCommand::Wait { id, state, timeout } => {
            let states = state.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
            let timeout = timeout.map_or_default(|seconds| format!("&timeout={seconds}"));
            print_state(client.get(&build_session_path(&id, &format!("/wait?state={states}{timeout}")))?)
        }
        SessionCommand::Sleep { id } => print_state(client.post(&build_session_path(&id, "/sleep"), &())?),
        SessionCommand::Resume { id: Some(id), setup: options, .. } => {
            print_state(setup::resume_with_trust_prompt(client, &id, options.into())?)
        }
        SessionCommand::Resume { id: None, .. } => resume_lost_sessions(client, as_json),
        SessionCommand::Stop { id } => {
            print_running_commands(client, &id);
            print_state(client.post(&build_session_path(&id, "/stop"), &())?)
        }
    }
}

/// Prints to standard error the processes that stopping session `id` will terminate, other than its agent or shell.
pub fn print_running_commands(client: &Client, id: &str) {
    // An error is ignored here, because the stop or removal request that follows fails with the same one.
    let commands: Vec<RunningCommand> = client.get(&build_session_path(id, "/commands")).unwrap_or_default();
    if !commands.is_empty() {
        let lines = print::join_lines(
            commands.iter().map(|process| format!("  {}  {}", process.pid, process.command)),
        );
        eprintln!("These processes end with the session:\n{}", escape_controls(&lines));
    }
}

/// Converts the options of `new` to an API request. With `--in`, the directory is that of the named session.
pub fn build_launch_request(client: &Client, session_args: NewArgs) -> Result<NewSession> {
    let repo = match &session_args.in_session_id {
        Some(id) => client.get::<Session>(&build_session_path(id, ""))?.cwd.into(),
        None if session_args.host.is_some() => super::hosts::to_remote_path(&session_args.repo)?,
        None => std::path::absolute(&session_args.repo)?,
    };
    let setup = match session_args.trust_setup {
        Some(digest) => Some(SetupChoice::Trust { digest }),
        None if session_args.no_setup => Some(SetupChoice::Skip),
        None => None,
    };
    Ok(NewSession {
        agent: session_args.agent,
        repo: Some(
            repo.to_str().with_context(|| format!("the name of {} is not UTF-8", repo.display()))?.to_owned(),
        ),
        name: session_args.name,
        base: session_args.base,
        branch: session_args.branch,
        setup,
        worktree: (session_args.no_worktree || session_args.in_session_id.is_some()).then_some(false),
        tmux: session_args.tmux.then_some(true),
        prompt: session_args.prompt.map(resolve_text_argument).transpose()?,
        conversation: session_args.conversation,
        model: session_args.model,
        effort: session_args.effort,
        permission_mode: session_args.permission_mode,
        args: Some(Arguments::List(session_args.agent_args)),
        ..NewSession::default()
    })
}

/// `resume --all`: resumes each session whose keeper process ended without an exit status, as in a reboot.
fn resume_lost_sessions(client: &Client, as_json: bool) -> Result<()> {
    let results: Vec<ResumeResult> = client.post("/resume", &())?;
    print::print_result(as_json, &results, |results| {
        let lines = results.iter().map(|result| print::format_state_line(&result.session));
        print::format_lines_with_fallback(lines, "no session was lost")
    })?;
    let errors: Vec<_> =
        results.into_iter().filter_map(|result| result.error).map(|error| error.message).collect();
    ensure!(errors.is_empty(), "{}", errors.join("\n"));
    Ok(())
}

/// Returns `text`, or standard input if `text` is `-`.
fn resolve_text_argument(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    String::from_utf8(read_stdin(MAX_PROMPT_BYTES)?).context("standard input is not UTF-8")
}

fn read_stdin(max_bytes: usize) -> Result<Vec<u8>> {
    let mut input = Vec::new();
    std::io::stdin().take(max_bytes as u64 + 1).read_to_end(&mut input)?;
    ensure!(input.len() <= max_bytes, "standard input has more than the limit of {} MiB", max_bytes >> 20);
    Ok(input)
}
