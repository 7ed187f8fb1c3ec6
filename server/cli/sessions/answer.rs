//! `approve`, `deny` and `answer`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::cli::arguments::AnswerArgs;
use crate::cli::client::{Client, build_session_path};
use crate::cli::print;
use crate::model::{Answer, Choice, Session};

/// The state becomes `waiting` shortly before a hook reports the request's choices.
const CHOICES_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

pub fn send_answer(client: &Client, target: AnswerArgs, choice: Choice) -> Result<Session> {
    let request = match target.request {
        Some(request_id) => request_id,
        None => fetch_request_id(client, &target.id)?,
    };
    client.post(&build_session_path(&target.id, "/answer"), &Answer { request, choice })
}

/// Returns the id of the session's current request. Fails if that wait ends, so a later request is never answered.
fn fetch_request_id(client: &Client, id: &str) -> Result<String> {
    let deadline = Instant::now() + CHOICES_TIMEOUT;
    let mut wait_started_at = None;
    loop {
        let session: Session = client.get(&build_session_path(id, ""))?;
        let is_same_wait = *wait_started_at.get_or_insert(session.status.since) == session.status.since;
        let request = match &session.status.request {
            Some(request) if is_same_wait => request,
            _ => bail!("there is nothing to answer: {}", print::format_state_line(&session)),
        };
        if !request.choices.is_empty() || Instant::now() > deadline {
            return Ok(request.id.clone());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
