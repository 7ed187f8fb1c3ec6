//! `agentgrid new`, for one agent or several.

use anyhow::Result;
use ureq::http::Method;

use super::setup::{ask_for_trust, is_untrusted_setup_error};
use crate::cli::client::Client;
use crate::cli::operation::run_operation;
use crate::cli::print;
use crate::model::{
    AgentSelection, ApiError, ErrorCode, NewSession, NewSessionBatch, Omission, Session, SessionBatch,
};
use crate::text::{encode_url_component, escape_controls};

#[derive(Clone, Copy, PartialEq)]
pub enum SessionKind {
    Interactive,
    Job,
}

/// `request.agent` is one agent, or several separated by commas.
pub fn start_sessions(client: &Client, request: NewSession, as_json: bool) -> Result<()> {
    let format_line = |session: &Session| format!("{}  {}  {}", session.id, session.name, session.cwd);
    let mut agents = request.agent.split(',').map(|agent| agent.trim().to_owned());
    let first_request = NewSession { agent: agents.next().unwrap_or_default(), ..request.clone() };
    let other_agents: Vec<_> =
        agents.map(|agent| AgentSelection { agent, ..AgentSelection::from_request(&request) }).collect();
    let batch: SessionBatch =
        post_with_trust_prompt(client, first_request, SessionKind::Interactive, |session| {
            let body = NewSessionBatch { session, other_agents: other_agents.clone() };
            run_operation(client, Method::POST, "/session-batches", &body).inspect_err(|error| {
                if !other_agents.is_empty() && is_connection_error(error) {
                    eprintln!("warning: some of the sessions may have started; `agentgrid ls` lists them");
                }
            })
        })?;
    for session in &batch.sessions {
        print_start_warnings(session);
    }
    match batch.sessions.as_slice() {
        [session] if other_agents.is_empty() => print::print_result(as_json, session, format_line)?,
        _ => print::print_result(as_json, &batch.sessions, |sessions| {
            print::join_lines(sessions.iter().map(format_line))
        })?,
    }
    match batch.error {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

/// Whether the request failed without a response from the machine that executes it.
fn is_connection_error(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ApiError>().is_none_or(|error| error.code == ErrorCode::HostUnreachable)
}

pub fn print_start_warnings(session: &Session) {
    for branch in &session.unfetched_branches {
        let warning = format!(
            "{branch} could not be fetched, so `{}` starts from an earlier fetch; `git fetch` shows why",
            session.name
        );
        eprintln!("{}", escape_controls(&warning));
    }
    for omission in &session.omissions {
        eprintln!("{}", escape_controls(&describe_omission(omission, &session.name)));
    }
}

fn describe_omission(omission: &Omission, name: &str) -> String {
    match omission {
        Omission::SkippedFiles { paths, count } => {
            let others = if *count > paths.len() {
                format!(" and {} more", count - paths.len())
            } else {
                String::new()
            };
            format!(
                "`{name}` starts without your copy of {}{others}; a file is copied only if the worktree ignores it and \
                 has none at that path, and no nested repository is",
                paths.join(", ")
            )
        }
        Omission::UncommittedWork { session_name, file_count } => format!(
            "`{name}` starts without the uncommitted changes to {file_count} file(s) in `{session_name}`; commit that \
             session, then update this one"
        ),
    }
}

/// Calls `post`. If the set-up script is untrusted, asks the user to trust it and calls `post` again.
pub fn post_with_trust_prompt<T>(
    client: &Client,
    request: NewSession,
    kind: SessionKind,
    post: impl Fn(NewSession) -> Result<T>,
) -> Result<T> {
    let untrusted_error = match post(request.clone()) {
        Err(error) if is_untrusted_setup_error(&error) => error,
        result => return result,
    };
    let mut preview_path = format!("/setup?job={}", kind == SessionKind::Job);
    for (name, value) in [("repo", &request.repo), ("base", &request.base), ("branch", &request.branch)] {
        if let Some(value) = value {
            preview_path += &format!("&{name}={}", encode_url_component(value));
        }
    }
    let choice = ask_for_trust(client, &preview_path, &untrusted_error)?;
    post(NewSession { setup: Some(choice), ..request })
}
