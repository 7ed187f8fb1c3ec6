//! The messages in which Claude Code notifies its model of background work.

use serde_json::Value;

use crate::model::ThreadStatus;
use crate::transcript::calls::OpenCalls;
use crate::transcript::event::{EventSink, Outcome, Text, TranscriptEvent};
use crate::transcript::parser::parse_number_after;

pub const TASK_TAG: &str = "<task-notification>";
pub const TEAMMATE_TAG: &str = "<teammate-message";

pub fn find_element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0)
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// `background_calls` holds the commands that have not finished.
pub fn parse_task_notifications(text: &str, background_calls: &mut OpenCalls, sink: &mut EventSink) {
    for notification in text.split(TASK_TAG).skip(1) {
        let status = find_element(notification, "status").map(|status| match status {
            "completed" => ThreadStatus::Completed,
            "failed" => ThreadStatus::Failed,
            _ => ThreadStatus::Interrupted,
        });
        let summary = unescape(find_element(notification, "summary").unwrap_or_default());
        let result = find_element(notification, "result").map(unescape);
        if let Some(status @ (ThreadStatus::Completed | ThreadStatus::Failed)) = status
            && let Some(mut call) =
                find_element(notification, "tool-use-id").and_then(|id| background_calls.remove(id))
        {
            call.outcome = Outcome::failed_if(status == ThreadStatus::Failed);
            call.exit_code = parse_number_after(&summary, "exit code ");
            call.emit_effect(sink);
        }
        let agent = find_element(notification, "task-id");
        sink.emit(TranscriptEvent::Report { agent, status, text: result.as_deref(), summary: &summary });
    }
}

/// These messages identify a teammate only by its name.
pub fn parse_teammate_messages(text: &str, sink: &mut EventSink) {
    for message in text.split(TEAMMATE_TAG).skip(1) {
        let Some((attributes, rest)) = message.split_once(">\n") else { continue };
        let agent = attributes.split_once("teammate_id=\"").and_then(|(_, rest)| rest.split('"').next());
        let text = rest.split("</teammate-message>").next().unwrap_or_default().trim();
        // The CLI's own notifications are JSON. The one for an idle teammate contains its last message.
        let notification =
            serde_json::from_str::<Value>(text).ok().filter(|notification| notification["type"].is_string());
        let Some(text) =
            notification.as_ref().map_or(Some(text), |notification| notification["result"].as_str())
        else {
            continue;
        };
        match agent {
            Some("team-lead") => sink.emit(TranscriptEvent::Prompt(Text::Plain(text))),
            _ => sink.emit(TranscriptEvent::Report {
                agent,
                status: None,
                text: Some(text),
                summary: agent.unwrap_or_default(),
            }),
        }
    }
}
