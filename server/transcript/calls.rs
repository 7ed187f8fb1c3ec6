//! Pairing tool calls with their results.

use std::collections::VecDeque;

use super::commands::has_masked_failure;
use super::event::{Action, Call, EventSink, Outcome, Text, TranscriptEvent};

/// More than an agent runs at once; beyond it, the oldest call is dropped.
const MAX_OPEN_CALLS: usize = 256;

/// Tool calls without a result, oldest first.
#[derive(Default)]
pub struct OpenCalls(pub VecDeque<Call>);

impl OpenCalls {
    pub fn push(&mut self, call: Call) {
        if self.0.len() == MAX_OPEN_CALLS {
            self.0.pop_front();
        }
        self.0.push_back(call);
    }

    pub fn open(&mut self, call: Call, input: Text, sink: &mut EventSink) {
        sink.emit(TranscriptEvent::Call { call: &call, input });
        self.push(call);
    }

    pub fn remove(&mut self, id: &str) -> Option<Call> {
        self.0.remove(self.0.iter().position(|call| call.id == id)?)
    }

    pub fn close(call: &mut Call, output: Text, sink: &mut EventSink) {
        sink.emit(TranscriptEvent::Result { call, output });
        if call.has_effect_records {
            return;
        }
        if (call.action, call.outcome) == (Action::Command, Outcome::Succeeded)
            && has_masked_failure(&call.subject, output)
        {
            call.outcome = Outcome::Failed;
        }
        call.emit_effect(sink);
    }
}
