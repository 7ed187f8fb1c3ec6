//! Decodes the signals in a session's event log with the adapter that applies to each.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::hook::HookPayload;
use super::signal::{AgentEvent, RegistryState, ReportedState, StatusReport, StatusUpdate, TitleState};
use super::{ADAPTERS, Adapter, find_adapter_by_app};
use crate::model::RequestKind;

/// Decodes signals for one session.
#[derive(Clone, Copy, Default)]
pub struct SignalDecoder {
    /// The agent that the session was launched with. `None` for a shell or a custom command.
    pub adapter: Option<&'static dyn Adapter>,
}

impl SignalDecoder {
    pub fn decode_hook(self, payload: &Value, pid: Option<u32>) -> Vec<AgentEvent> {
        match self.adapter {
            Some(adapter) => adapter.decode_hook(payload, pid),
            None => HookPayload::parse(payload).decode_common_events(HookPayload::parse_common_request),
        }
    }

    pub fn decode_title(self, title: &str) -> TitleState {
        self.decode_with(|adapter| adapter.decode_title(title)).unwrap_or_default()
    }

    pub fn decode_registry(self, status: &str, waiting_for: Option<&str>) -> Option<RegistryState> {
        self.decode_with(|adapter| adapter.decode_registry(status, waiting_for))
    }

    /// Returns `None` if `body` has no known state.
    pub fn decode_status(self, body: &str) -> Option<StatusUpdate> {
        let get_field = |key| body.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let id = get_field("id").map(str::to_owned);
        let state = match get_field("state")? {
            "idle" => ReportedState::Idle,
            "working" => ReportedState::Working,
            "blocked" => ReportedState::Blocked,
            "done" => ReportedState::Done,
            "error" => ReportedState::Error,
            "clear" => return Some(StatusUpdate::Clear { id }),
            _ => return None,
        };
        let request_kind = match get_field("kind") {
            Some("question") => RequestKind::Question,
            Some("auth") => RequestKind::Login,
            _ => RequestKind::Dialog,
        };
        let app = get_field("app");
        let mut report = StatusReport {
            state,
            id,
            app: app.map(str::to_owned),
            request_kind,
            message: get_field("msg").and_then(decode_base64),
            is_background_only: false,
        };
        if let Some(adapter) = app.map_or(self.adapter, find_adapter_by_app) {
            adapter.adjust_status_report(&mut report);
        }
        Some(StatusUpdate::Report(report))
    }

    /// Any agent can be started in a shell, so without an adapter the first that recognizes a signal decodes it.
    fn decode_with<T>(self, decode: impl Fn(&dyn Adapter) -> Option<T>) -> Option<T> {
        match self.adapter {
            Some(adapter) => decode(adapter),
            None => ADAPTERS.iter().find_map(|&adapter| decode(adapter)),
        }
    }
}

/// Formats the `body` of an OSC 7501 sequence with its texts decoded.
pub fn format_status_body(body: &str) -> String {
    let decode_text_field = |pair: &str| {
        let (key, text) = pair.split_once('=').filter(|(key, _)| matches!(*key, "msg" | "title"))?;
        Some(format!("{key}=\"{}\"", decode_base64(text)?))
    };
    let fields = body.split(':').map(|pair| decode_text_field(pair).unwrap_or_else(|| pair.to_owned()));
    fields.collect::<Vec<_>>().join(" ")
}

fn decode_base64(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok()?;
    Some(String::from_utf8_lossy_owned(bytes))
}
