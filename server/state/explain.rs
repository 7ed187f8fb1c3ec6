//! Formats states and events as text.

use crate::agent::decoder::format_status_body;
use crate::agent::hook::HookPayload;
use crate::events::{Event, EventKind, Turn, hook};
use crate::limits::MAX_HOOK_PAYLOAD_BYTES;
use crate::model::{Cause, Exit, Request, RequestKind, Signal, SignalDetails, SignalSource, Status};
use crate::text::truncate_line;

const MAX_LINE_CHARACTERS: usize = 240;

pub fn format_reason(status: &Status) -> Option<String> {
    let cause = status.cause.map(|cause| match cause {
        Cause::Subagents => "a sub-agent is working".to_owned(),
        Cause::BackgroundCommand => "a background command is still running".to_owned(),
        Cause::Interrupted => "interrupted".to_owned(),
        Cause::TurnAborted => "its last turn was cut off".to_owned(),
        Cause::StoppedMidTurn => "it was stopped in its last turn".to_owned(),
        Cause::ApiError => "API error".to_owned(),
        Cause::UsageLimit => "usage limit".to_owned(),
        Cause::Exited => status.exit.as_ref().map_or("exited".to_owned(), Exit::to_string),
        Cause::StoppedByUser => "stopped by the user".to_owned(),
        Cause::Restored => "restored".to_owned(),
        Cause::SettingUp => "the set-up script is running".to_owned(),
        Cause::SetupFailed => {
            format!("the set-up script {}", status.exit.as_ref().map_or("failed".to_owned(), Exit::to_string))
        }
        Cause::Suspended => "asleep until its next prompt".to_owned(),
        Cause::Queued => "queued until another agent ends".to_owned(),
        Cause::LaunchFailed => "it could not be started".to_owned(),
        Cause::KeeperLost => "its keeper is gone".to_owned(),
    });
    let parts: Vec<_> = [status.request.as_ref().map(format_request), cause, status.detail.clone()]
        .into_iter()
        .flatten()
        .collect();
    (!parts.is_empty()).then(|| truncate_text(&parts.join(": ")))
}

fn format_request(request: &Request) -> String {
    let subject = &request.subject;
    match request.kind {
        RequestKind::Trust => "Trust this directory?".to_owned(),
        RequestKind::Login => "Sign in".to_owned(),
        RequestKind::HookReview => "Hooks need review".to_owned(),
        RequestKind::Update => "An update is offered".to_owned(),
        RequestKind::Plan => "Go ahead with the plan?".to_owned(),
        _ if subject.is_empty() => "A dialog is open".to_owned(),
        RequestKind::Command => format!("Run `{subject}`?"),
        RequestKind::Edit => format!("Edit {subject}?"),
        RequestKind::Tool => format!("Use {subject}?"),
        RequestKind::Question | RequestKind::Dialog => subject.clone(),
    }
}

pub fn describe_event(event: &Event) -> Signal {
    use SignalDetails as Details;
    use SignalSource::{Hook, Keeper, Osc7501, Registry, Screen, Server, Setup, Title, Transcript, User};

    let (source, details) = match &event.kind {
        EventKind::Started { .. } => (Keeper, Details::ProgramStarted),
        EventKind::Exited { exit } => (Keeper, Details::ProgramExited { exit: exit.clone() }),
        EventKind::SetupStarted => (Setup, Details::SetupStarted),
        EventKind::SetupFinished => (Setup, Details::SetupSucceeded),
        EventKind::ReporterExited => (Keeper, Details::ReporterExited),
        EventKind::LoginEnded => (Keeper, Details::LoginEnded),
        EventKind::Status { body } => (Osc7501, describe_verbatim(&format_status_body(body))),
        EventKind::Title { text } => (Title, describe_verbatim(text)),
        EventKind::Hook { payload, .. } => (Hook, describe_hook(&HookPayload::parse(payload))),
        EventKind::Transcript { subagent, turn, .. } => {
            (Transcript, describe_turn(subagent.as_deref(), turn))
        }
        EventKind::Registry { status, waiting_for: None } => (Registry, describe_verbatim(status)),
        EventKind::Registry { status, waiting_for: Some(reason) } => {
            (Registry, describe_verbatim(&format!("{status}: {reason}")))
        }
        EventKind::Screen { dialog: None } => (Screen, Details::NoDialog),
        EventKind::Screen { dialog: Some(dialog) } => {
            (Screen, Details::DialogShown { dialog_kind: dialog.kind, text: truncate_text(&dialog.text) })
        }
        EventKind::Answered { request } => (User, Details::RequestAnswered { request_id: request.clone() }),
        EventKind::MarkedRead => (User, Details::MarkedRead),
        EventKind::StopRequested => (User, Details::StopRequested),
        EventKind::SuspendRequested { .. } => (Server, Details::SuspendRequested),
        EventKind::Relaunched => (Server, Details::Resumed),
        EventKind::TurnAborted { .. } => (Server, Details::TurnAborted),
        EventKind::Restored => (User, Details::Restored),
        EventKind::Queued => (Server, Details::Queued),
        EventKind::LaunchFailed { message } => {
            (Server, Details::LaunchFailed { message: truncate_text(message) })
        }
        EventKind::KeeperLost => (Server, Details::KeeperLost),
        EventKind::ExternalPayload { file } => (Server, Details::PayloadStored { file: file.clone() }),
    };
    Signal { at: event.at.millis(), source, text: truncate_text(&details.to_string()), details }
}

fn truncate_text(text: &str) -> String {
    truncate_line(text, MAX_LINE_CHARACTERS)
}

fn describe_verbatim(text: &str) -> SignalDetails {
    SignalDetails::Verbatim { text: truncate_text(text) }
}

fn describe_turn(subagent: Option<&str>, turn: &Turn) -> SignalDetails {
    let subagent = subagent.map(truncate_text);
    match turn {
        Turn::Started => SignalDetails::TurnStarted { subagent },
        Turn::Finished { .. } => SignalDetails::TurnFinished { subagent },
        Turn::Interrupted => SignalDetails::TurnInterrupted { subagent },
        Turn::Failed { message, .. } => {
            SignalDetails::TurnFailed { subagent, message: truncate_text(message) }
        }
    }
}

fn describe_hook(hook: &HookPayload) -> SignalDetails {
    if hook.event == hook::OVERSIZED_EVENT_NAME {
        return SignalDetails::HookPayloadTruncated { max_mebibytes: MAX_HOOK_PAYLOAD_BYTES >> 20 };
    }
    describe_verbatim(&hook.summarize())
}
