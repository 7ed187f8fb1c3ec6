//! The fields of Claude Code's records that are read.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::transcript::event::{Action, BorrowedStr};

/// Prefixes of the record types that are not part of the conversation, as in `api-request-blob`.
#[rustfmt::skip]
const METADATA_TYPE_PREFIXES: [&str; 17] = [
    "api-request", "file-history", "queue-operation", "last-prompt", "mode", "permission-mode", "atis-latch", "ai-title",
    "custom-title", "tools-used", "call-started", "declined-call", "summary", "progress", "agent-", "tag", "pr-link",
];

pub fn is_metadata_record(kind: &str) -> bool {
    METADATA_TYPE_PREFIXES.iter().any(|start| kind.starts_with(start))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub subtype: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub timestamp: &'a str,
    pub message: Message<'a>,
    pub attachment: Attachment<'a>,
    pub tool_use_result: Option<&'a RawValue>,
    pub is_meta: bool,
    pub is_compact_summary: bool,
    pub is_api_error_message: bool,
    #[serde(rename = "totalCostUSD")]
    pub cost: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message<'a> {
    pub id: Option<&'a str>,
    pub model: Option<&'a str>,
    #[serde(borrow)]
    pub content: Content<'a>,
    pub stop_reason: Option<&'a str>,
    pub usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub output_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub prompt: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub text: BorrowedStr<'a>,
    #[serde(alias = "tool_use_id")]
    pub id: &'a str,
    pub name: &'a str,
    pub input: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

/// A list of blocks; a bare string counts as one block of text.
#[derive(Default)]
pub struct Content<'a>(pub Vec<Block<'a>>);

// An untagged enum would copy the content, and cannot hold raw values.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = Content<'de>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("text or blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Content(vec![Block {
                    kind: "text",
                    text: BorrowedStr(text.to_owned().into()),
                    ..Block::default()
                }]))
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(blocks)).map(Content)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    command: Option<String>,
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
    pattern: Option<String>,
    url: Option<String>,
    query: Option<String>,
    skill: Option<String>,
    description: Option<String>,
}

impl ToolInput {
    pub fn into_subject(self) -> String {
        let Self { command, file_path, pattern, url, query, skill, description } = self;
        [command, file_path, pattern, url, query, skill, description]
            .into_iter()
            .flatten()
            .next()
            .unwrap_or_default()
    }
}

pub fn classify_tool(tool: &str) -> Action {
    match tool {
        "Bash" => Action::Command,
        "Read" => Action::Read,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Action::Write,
        "Grep" | "Glob" | "LS" | "WebFetch" | "WebSearch" | "ToolSearch" | "TodoWrite" | "TaskCreate"
        | "TaskUpdate" | "TaskList" | "TaskGet" | "TaskOutput" => Action::Query,
        _ => Action::Other,
    }
}

/// The `toolUseResult` of a call that starts a sub-agent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SubagentResult<'a> {
    pub agent_id: &'a str,
    pub status: &'a str,
    pub content: Option<&'a RawValue>,
}
