//! The turn events in a Codex rollout, the only source of its errors and of a sub-agent's failure or denial.

use serde::Deserialize;
use serde_json::Value;

use super::transcript::RateLimits;
use crate::agent::turn_reader::TurnEvent;
use crate::events::Turn;
use crate::model::Millis;

#[derive(Default)]
pub struct RolloutTurnParser {
    /// When the rate-limit windows that are exhausted reset, according to the latest record.
    resets_at: Option<Millis>,
    /// The plan that this turn proposed, which replaces its reply.
    plan: Option<String>,
}

#[derive(Deserialize)]
struct Record {
    timestamp: jiff::Timestamp,
    payload: Payload,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload {
    TaskStarted { turn_id: Option<String> },
    TaskComplete { turn_id: Option<String>, last_agent_message: Option<String>, error: Option<Failure> },
    TurnAborted { turn_id: Option<String> },
    TokenCount { rate_limits: RateLimits },
    ItemCompleted { item: Item },
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Item {
    Plan { text: String },
    SubAgentActivity { kind: String, agent_thread_id: String },
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    #[serde(default)]
    codex_error_info: Value,
}

impl RolloutTurnParser {
    pub fn parse_line(&mut self, line: &[u8]) -> Option<TurnEvent> {
        memchr::memmem::find(line, br#""event_msg""#)?;
        let Record { timestamp, payload } = serde_json::from_slice(line).ok()?;
        let (turn_id, turn) = match payload {
            Payload::TaskStarted { turn_id } => {
                self.plan = None;
                (turn_id, Turn::Started)
            }
            Payload::TurnAborted { turn_id } => (turn_id, Turn::Interrupted),
            Payload::TaskComplete { turn_id, last_agent_message, error: None } => {
                (turn_id, Turn::Finished { reply: self.plan.take().or(last_agent_message) })
            }
            Payload::TaskComplete { turn_id, error: Some(error), .. } => {
                let usage_limit = error.codex_error_info == "usage_limit_exceeded";
                let resets_at = self.resets_at.filter(|_| usage_limit);
                (turn_id, Turn::Failed { message: error.message, usage_limit, resets_at })
            }
            Payload::TokenCount { rate_limits } => {
                let limits = rate_limits.into_usage_limits().into_iter();
                let exhausted = limits.filter(|window| window.used_percent >= 100.0);
                self.resets_at = exhausted.filter_map(|window| window.resets_at).max();
                return None;
            }
            Payload::ItemCompleted { item: Item::Plan { text } } => {
                self.plan = Some(text);
                return None;
            }
            // This record precedes the end of the parent's turn, whereas the sub-agent's hook can be later.
            Payload::ItemCompleted { item: Item::SubAgentActivity { kind, agent_thread_id } } => {
                let started = TurnEvent {
                    at: timestamp,
                    subagent: Some(agent_thread_id),
                    turn_id: None,
                    turn: Turn::Started,
                };
                return (kind == "started").then_some(started);
            }
        };
        Some(TurnEvent { at: timestamp, subagent: None, turn_id, turn })
    }
}
