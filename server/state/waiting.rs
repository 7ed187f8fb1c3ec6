//! Whether a session waits for the user, and for which request.
//!
//! Status signals report that it waits, hooks provide the full content of the pending requests,
//! and the screen identifies which of them is displayed.

use super::ReducerState;
use super::timestamped::Timestamped;
use crate::agent::pending_request::PendingRequest;
use crate::agent::signal::RegistryWait;
use crate::events::{Dialog, Turn};
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Request, RequestKind, StateRule};
use crate::text::truncate_line;
use crate::time::Time;

pub struct WaitState {
    pub since: Time,
    pub rule: StateRule,
    pub request: Request,
    /// When the dialog on the screen last changed, if it is known to be that of `request`.
    pub displayed_at: Option<Time>,
}

pub fn find_wait(state: &ReducerState) -> Option<WaitState> {
    let (blocked_since, rule) = find_wait_signal(state)?;
    let pending_request = match &state.dialog {
        Some(dialog) if dialog.value.kind == RequestKind::Plan && state.get_quirks().plan_is_last_reply => {
            Some(Timestamped::new(dialog.at, build_plan_from_reply(state)))
        }
        Some(dialog) => find_displayed_request(state, &dialog.value).cloned(),
        None => find_sole_request(state).cloned(),
    };
    let is_displayed = pending_request.is_some() && state.dialog.is_some();
    let displayed_at = if is_displayed { state.screen_changed_at } else { None };
    let request = match pending_request {
        Some(pending_request) => build_request_from_hook(state, pending_request),
        None => build_request_from_screen(state, blocked_since),
    };
    // An agent with several requests stays blocked from one to the next.
    let earlier_answers = state.answers.iter().filter(|answer| answer.value != request.id);
    let since = earlier_answers.map(|answer| answer.at).fold(blocked_since, Time::max);
    Some(WaitState { since, rule, request, displayed_at })
}

/// Returns the start of the wait and the rule that detected it.
fn find_wait_signal(state: &ReducerState) -> Option<(Time, StateRule)> {
    if let Some(record) = state.status_records.find_blocked() {
        return Some((record.since, StateRule::OscBlocked));
    }
    let has_osc_status = state.status_records.main.is_some();
    if let Some(registry) = &state.registry {
        let is_waiting = match registry.value.wait {
            None => false,
            Some(RegistryWait::Request) => !has_osc_status,
            // A dialog that the user opened blocks nothing, unless a request is queued behind it.
            Some(RegistryWait::UserDialog) => list_recent_requests(state).next().is_some(),
        };
        if is_waiting {
            return Some((registry.at, StateRule::RegistryWaiting));
        }
    }
    if let Some(since) = state.title_waiting_since
        && !has_osc_status
    {
        return Some((since, StateRule::TitleWaiting));
    }
    let dialog = state.dialog.as_ref().filter(|dialog| Some(dialog.at) > state.unblocked_at)?;
    let has_status_source = has_osc_status || state.registry.is_some();
    let kind = dialog.value.kind;
    let is_unreported = if kind == RequestKind::Dialog || kind.is_startup_dialog() {
        // After start-up, such a dialog is one that the user opened, or text in the conversation.
        !has_status_source && state.title_changed_at.is_none()
    } else {
        !has_status_source || state.get_quirks().has_unreported_dialogs
    };
    is_unreported.then_some((dialog.at, StateRule::DialogOnScreen))
}

/// Whether `request` was made after the last wait ended. An older one may have been answered in the terminal.
fn is_recent(state: &ReducerState, request: &Timestamped<PendingRequest>) -> bool {
    Some(request.at) > state.unblocked_at
}

fn list_recent_requests(state: &ReducerState) -> impl Iterator<Item = &Timestamped<PendingRequest>> {
    state.turns.pending_requests.iter().filter(|request| is_recent(state, request))
}

/// Returns `None` if several requests are unanswered: then only the screen shows which is displayed.
fn find_sole_request(state: &ReducerState) -> Option<&Timestamped<PendingRequest>> {
    let unanswered_count =
        list_recent_requests(state).filter(|request| !state.is_answered(request.at)).count();
    if unanswered_count > 1 { None } else { list_recent_requests(state).last() }
}

/// Returns the request that `dialog` shows, or `None` if it matches different requests equally well.
fn find_displayed_request<'a>(
    state: &'a ReducerState,
    dialog: &Dialog,
) -> Option<&'a Timestamped<PendingRequest>> {
    let is_candidate = |request: &&Timestamped<PendingRequest>| {
        request.value.matches_dialog(dialog)
            && (is_recent(state, request) || request.value.is_non_blocking || !dialog.is_truncated)
    };
    let candidates: Vec<_> = state.turns.pending_requests.iter().filter(is_candidate).collect();
    let is_best_match = |request: &&Timestamped<PendingRequest>| {
        candidates.iter().all(|other| {
            request.value.has_same_content(&other.value)
                || request.value.is_better_match(&other.value, dialog)
        })
    };
    let best_matches: Vec<_> = candidates.iter().copied().filter(is_best_match).collect();
    let first_unanswered =
        best_matches.iter().find(|request| is_recent(state, request) && !state.is_answered(request.at));
    first_unanswered.or(best_matches.last()).copied()
}

fn build_plan_from_reply(state: &ReducerState) -> PendingRequest {
    match state.turns.main.turn.as_ref().map(|turn| &turn.value) {
        Some(Turn::Finished { reply: Some(plan) }) => PendingRequest::for_plan(plan),
        _ => PendingRequest::for_plan(""),
    }
}

fn build_request_from_hook(
    state: &ReducerState,
    Timestamped { at, value: pending }: Timestamped<PendingRequest>,
) -> Request {
    Request {
        id: at.0.to_string(),
        kind: pending.kind,
        subject: pending.subject,
        body: pending.body,
        questions: pending.questions,
        note: pending.note,
        subagent: pending.subagent.map(|subagent| subagent.agent_type),
        // A second key could reach the next dialog of an agent that is slow to process the first.
        choices: if state.is_answered(at) { Vec::new() } else { pending.choices },
    }
}

/// The screen and OSC 7501 may show only part of the request, so it gets no choices.
fn build_request_from_screen(state: &ReducerState, blocked_since: Time) -> Request {
    let dialog = state.dialog.as_ref();
    let (kind, body) = match (dialog, state.status_records.find_blocked()) {
        (Some(dialog), _) if dialog.value.kind != RequestKind::Dialog => {
            (dialog.value.kind, dialog.value.text.clone())
        }
        (_, Some(record)) => (record.report.request_kind, record.report.message.clone().unwrap_or_default()),
        (_, None) => (RequestKind::Dialog, String::new()),
    };
    let appeared_at = dialog.map_or(blocked_since, |dialog| dialog.at.max(blocked_since));
    let id = match state.answers.front() {
        // A hook can close an answered request before its dialog disappears. That dialog is not a new request.
        Some(answer) if answer.at > appeared_at => answer.value.clone(),
        _ => appeared_at.0.to_string(),
    };
    let subject = truncate_line(&body, MAX_SUBJECT_CHARACTERS);
    Request {
        id,
        kind,
        subject,
        body,
        questions: Vec::new(),
        note: None,
        subagent: None,
        choices: Vec::new(),
    }
}
