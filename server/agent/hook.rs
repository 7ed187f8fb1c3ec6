//! The hook protocol that several agents have in common. An adapter decodes its own extensions.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::pending_request::{PendingRequest, Subagent};
use super::signal::AgentEvent;
use crate::events::Turn;
use crate::model::RequestKind;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HookPayload {
    #[serde(rename = "hook_event_name")]
    pub event: String,
    pub transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    turn_id: Option<String>,
    /// Present inside a sub-agent.
    pub agent_id: Option<String>,
    agent_type: Option<String>,
    source: Option<String>,
    reason: Option<String>,
    prompt: Option<String>,
    pub tool_name: String,
    pub tool_input: Value,
    pub last_assistant_message: Option<String>,
}

impl HookPayload {
    /// An invalid `payload` gives a hook without any field.
    pub fn parse(payload: &Value) -> Self {
        Self::deserialize(payload).unwrap_or_default()
    }

    /// Decodes the common hooks. `parse_request` describes this hook's tool call.
    pub fn decode_common_events(&self, parse_request: impl Fn(&Self) -> PendingRequest) -> Vec<AgentEvent> {
        // This hook can arrive after the next conversation has begun, so it does not locate the transcript.
        if self.event == "SessionEnd" {
            return match self.reason.as_deref() {
                Some("clear") => {
                    vec![AgentEvent::ConversationLeft { cleared_transcript: self.transcript_path.clone() }]
                }
                Some("resume") => vec![AgentEvent::ConversationLeft { cleared_transcript: None }],
                _ => Vec::new(),
            };
        }
        let mut events = if self.agent_id.is_none() { self.decode_main_thread_events() } else { Vec::new() };
        match self.event.as_str() {
            "UserPromptSubmit" | "SubagentStart" => events.push(self.build_turn_event(Turn::Started)),
            "Stop" | "SubagentStop" => {
                events.push(
                    self.build_turn_event(Turn::Finished { reply: self.last_assistant_message.clone() }),
                );
            }
            "Interrupt" => events.push(self.build_turn_event(Turn::Interrupted)),
            "PermissionRequest" => events.push(AgentEvent::RequestOpened(parse_request(self))),
            "PostToolUse" => events.push(AgentEvent::RequestClosed(parse_request(self))),
            _ => {}
        }
        events
    }

    fn decode_main_thread_events(&self) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        if let Some(path) = &self.transcript_path {
            events.push(AgentEvent::TranscriptLocated { subagent: None, path: path.clone() });
            // Other hooks can be late events of a conversation that the user has left.
            if matches!(self.event.as_str(), "SessionStart" | "UserPromptSubmit") {
                events.push(AgentEvent::ConversationEntered(path.clone()));
            }
        }
        // A prompt that starts with a tag is a notification that the agent generated.
        if let Some(prompt) = &self.prompt
            && !prompt.starts_with('<')
        {
            events.push(AgentEvent::PromptSubmitted(prompt.clone()));
        }
        events
    }

    pub fn build_turn_event(&self, turn: Turn) -> AgentEvent {
        AgentEvent::TurnChanged { subagent: self.agent_id.clone(), turn_id: self.turn_id.clone(), turn }
    }

    /// Describes a shell command, an MCP tool call, or a call of a tool that the adapter does not know.
    pub fn parse_common_request(&self) -> PendingRequest {
        let name = &self.tool_name;
        let input = &self.tool_input;
        let request = if name == "Bash" {
            let command = self.get_input_string("command");
            PendingRequest::for_approval(RequestKind::Command, command, command.to_owned())
        } else if let Some((server, tool)) = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"))
        {
            PendingRequest::for_mcp_tool(name, server, tool, input)
        } else {
            let file = input["file_path"].as_str().map(|file| self.to_relative_path(file));
            PendingRequest::for_tool(name, file.or(input["url"].as_str()).or(input["query"].as_str()), input)
        };
        self.add_context(request)
    }

    /// Adds the call's description and the requesting sub-agent to `request`.
    pub fn add_context(&self, mut request: PendingRequest) -> PendingRequest {
        request.note = self.tool_input["description"].as_str().map(str::to_owned);
        request.subagent = self
            .agent_id
            .clone()
            .map(|id| Subagent { id, agent_type: self.agent_type.clone().unwrap_or_default() });
        request
    }

    /// Returns the string at `key` of the tool's input, or an empty string.
    pub fn get_input_string(&self, key: &str) -> &str {
        self.tool_input[key].as_str().unwrap_or_default()
    }

    /// Makes `path` relative if it is inside the agent's working directory.
    pub fn to_relative_path<'a>(&self, path: &'a str) -> &'a str {
        let relative_path = self.cwd.as_ref().and_then(|cwd| Path::new(path).strip_prefix(cwd).ok());
        relative_path.and_then(Path::to_str).unwrap_or(path)
    }

    /// Formats the hook as one line for `explain`.
    pub fn summarize(&self) -> String {
        let subagent = self.agent_id.as_ref().map(|id| format!("(sub-agent {id})"));
        let details = [
            self.tool_input["command"].as_str(),
            self.source.as_deref(),
            self.reason.as_deref(),
            subagent.as_deref(),
        ];
        let mut parts = vec![self.event.as_str(), &self.tool_name];
        parts.extend(details.into_iter().flatten());
        parts.join(" ")
    }
}
