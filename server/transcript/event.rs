//! The format-independent events that transcript records are parsed into, and the sink that receives them.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::{EntryId, Millis, ThreadStatus, UsageLimit};

pub enum TranscriptEvent<'a> {
    Prompt(Text<'a>),
    Reply(Text<'a>),
    Call {
        call: &'a Call,
        input: Text<'a>,
    },
    Result {
        call: &'a Call,
        output: Text<'a>,
    },
    Effect(ToolEffect<'a>),
    /// A message from a sub-agent or a background command. `text` is what the model received.
    Report {
        agent: Option<&'a str>,
        status: Option<ThreadStatus>,
        text: Option<&'a str>,
        summary: &'a str,
    },
    /// A sub-agent was started, whose transcript has to be located.
    Spawned {
        agent: &'a str,
        call: &'a str,
    },
    /// Tokens that no earlier event has counted, and the size of the request.
    Usage {
        is_new_message: bool,
        input: u64,
        output: u64,
        context: u64,
    },
    Model(&'a str),
    /// The size of the model's context window, in tokens.
    ContextWindow(u64),
    Limits(Vec<UsageLimit>),
    /// The total cost so far, in US dollars.
    Cost(f64),
    Compacted,
    TurnStarted,
    TurnEnded {
        status: ThreadStatus,
        error: Text<'a>,
    },
}

impl TranscriptEvent<'_> {
    /// Whether the event is an entry of the timeline.
    pub fn is_entry(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Reply(_) | Self::Call { .. } | Self::Report { .. })
    }
}

/// Receives the events of one line, and assigns each its position.
pub struct EventSink<'a> {
    pub position: EntryPosition,
    pub(super) on_event: &'a mut dyn FnMut(EntryPosition, TranscriptEvent),
}

impl EventSink<'_> {
    pub fn emit(&mut self, event: TranscriptEvent) {
        let is_entry = event.is_entry();
        (self.on_event)(self.position, event);
        self.position.entry += u64::from(is_entry);
    }

    /// Sets the time of the following events. An invalid `timestamp` keeps the previous time.
    pub fn set_timestamp(&mut self, timestamp: &str) {
        let parsed = timestamp.parse::<jiff::Timestamp>().ok();
        self.position.at =
            parsed.and_then(|time| time.as_millisecond().try_into().ok()).unwrap_or(self.position.at);
    }
}

pub struct Call {
    pub id: String,
    pub tool: String,
    pub action: Action,
    /// The command, file or task. It may be empty.
    pub subject: String,
    pub position: EntryPosition,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    fingerprint: u64,
    /// Whether separate records have reported its effects.
    pub has_effect_records: bool,
}

impl Call {
    pub fn new(
        id: &str,
        tool: &str,
        action: Action,
        subject: String,
        input: &str,
        position: EntryPosition,
    ) -> Self {
        // A command's other fields, such as its description, may differ between identical attempts.
        let fingerprint = if action == Action::Command {
            compute_fingerprint(&subject)
        } else {
            compute_fingerprint((tool, input))
        };
        Self {
            id: id.to_owned(),
            tool: tool.to_owned(),
            action,
            subject,
            position,
            outcome: Outcome::Unknown,
            exit_code: None,
            fingerprint,
            has_effect_records: false,
        }
    }

    pub fn build_effect<'a>(&self, action: Action, target: &'a str) -> ToolEffect<'a> {
        let Self { fingerprint, outcome, exit_code, position, .. } = *self;
        ToolEffect { action, target, fingerprint, outcome, exit_code, entry: position.entry }
    }

    pub fn emit_effect(&self, sink: &mut EventSink) {
        match self.action {
            Action::Read | Action::Write | Action::Command => {
                sink.emit(TranscriptEvent::Effect(self.build_effect(self.action, &self.subject)));
            }
            _ => sink.emit(TranscriptEvent::Effect(
                self.build_effect(self.action, format!("{} {}", self.tool, self.subject).trim()),
            )),
        }
    }
}

pub fn compute_fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The position and time of an event.
#[derive(Clone, Copy, Default)]
pub struct EntryPosition {
    /// The offset of its line, plus its index among the line's entries.
    pub entry: EntryId,
    pub at: Millis,
}

/// One action that a tool call performed or attempted. A script may have several, and a background command ends
/// long after its call.
pub struct ToolEffect<'a> {
    pub action: Action,
    /// The command or the file; for any other tool, its name and subject.
    pub target: &'a str,
    /// Equal for identical calls.
    pub fingerprint: u64,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub entry: EntryId,
}

/// The category of a tool call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Read,
    Write,
    Command,
    /// Changes nothing, such as a search.
    Query,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Succeeded,
    Failed,
    /// It continues in the background, or its result was never recorded.
    Unknown,
}

impl Outcome {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Succeeded }
    }
}

/// Most readers need few of the texts, so they are decoded only on demand.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Plain(&'a str),
    /// A string, or a list of blocks with a `text`.
    Json(&'a RawValue),
}

/// Borrows unless the JSON has escapes, also inside an `Option` or a `Vec`.
#[derive(Default, Deserialize)]
pub struct BorrowedStr<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub fn get_str_or_empty<'a>(text: &'a Option<BorrowedStr>) -> &'a str {
    text.as_ref().map_or("", |text| &text.0)
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    text: Option<BorrowedStr<'a>>,
}

impl<'a> Text<'a> {
    pub const NONE: Self = Self::Plain("");

    pub fn from_json(json: Option<&'a RawValue>) -> Self {
        json.map_or(Self::NONE, Self::Json)
    }

    pub fn decode(self) -> Cow<'a, str> {
        let mut parts = self.parts();
        if parts.len() == 1 { parts.remove(0) } else { parts.join("\n").into() }
    }

    pub fn parts(self) -> Vec<Cow<'a, str>> {
        let json = match self {
            Self::Plain(text) => return vec![text.into()],
            Self::Json(json) => json.get(),
        };
        let parts = if json.starts_with('[') {
            let blocks = serde_json::from_str::<Vec<Block>>(json);
            blocks.map(|blocks| blocks.into_iter().filter_map(|block| Some(block.text?.0)).collect())
        } else {
            serde_json::from_str(json).map(|BorrowedStr(text)| vec![text])
        };
        parts.unwrap_or_else(|_| vec![json.into()])
    }
}
