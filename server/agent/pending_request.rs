//! The full content of a request, as a hook announces it. The screen may show only part of it.

use serde_json::Value;

use super::screen::strip_whitespace;
use crate::events::Dialog;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Choice, Question, QuestionOption, RequestKind};
use crate::text::truncate_line;

/// A dialog that truncates an MCP tool's argument shows at least this many characters of it.
const MIN_SHOWN_ARGUMENT_CHARACTERS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct PendingRequest {
    pub kind: RequestKind,
    pub subject: String,
    pub body: String,
    pub questions: Vec<Question>,
    /// The agent's description of the tool call.
    pub note: Option<String>,
    pub choices: Vec<Choice>,
    /// The text that distinguishes its dialog from others of the same kind.
    match_text: String,
    /// The normalized tool name and arguments, which distinguish calls to one MCP server.
    match_tokens: Vec<String>,
    /// Whether the turn continues while the request is open. Such a request outlasts its tool call.
    pub is_non_blocking: bool,
    pub subagent: Option<Subagent>,
}

/// The sub-agent that makes a request.
#[derive(Clone, Debug, PartialEq)]
pub struct Subagent {
    pub id: String,
    pub agent_type: String,
}

impl PendingRequest {
    pub fn for_approval(kind: RequestKind, subject: &str, body: String) -> Self {
        Self {
            kind,
            subject: truncate_line(subject, MAX_SUBJECT_CHARACTERS),
            body,
            questions: Vec::new(),
            note: None,
            choices: vec![Choice::Approve, Choice::Deny],
            match_text: subject.to_owned(),
            match_tokens: Vec::new(),
            is_non_blocking: false,
            subagent: None,
        }
    }

    pub fn for_plan(plan: &str) -> Self {
        let heading =
            plan.lines().map(|line| line.trim_start_matches('#').trim()).find(|line| !line.is_empty());
        Self::for_approval(RequestKind::Plan, heading.unwrap_or_default(), plan.to_owned())
    }

    pub fn for_edit(files: &[&str], diff: String) -> Self {
        Self {
            match_text: files.join("\n"),
            ..Self::for_approval(RequestKind::Edit, &files.join(", "), diff)
        }
    }

    /// `target` is the file, URL or query that the tool's dialog shows.
    pub fn for_tool(name: &str, target: Option<&str>, input: &Value) -> Self {
        let subject = target.map_or_else(|| name.to_owned(), |target| format!("{name}({target})"));
        Self {
            match_text: target.unwrap_or_default().to_owned(),
            ..Self::for_approval(RequestKind::Tool, &subject, format!("{input:#}"))
        }
    }

    /// The dialog of an MCP call may truncate the arguments and show another title for the tool.
    pub fn for_mcp_tool(name: &str, server: &str, tool: &str, input: &Value) -> Self {
        let mut match_tokens = Vec::new();
        for (key, value) in input.as_object().into_iter().flatten() {
            let full_value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let prefix: String = full_value.chars().take(MIN_SHOWN_ARGUMENT_CHARACTERS).collect();
            for value in [full_value, prefix] {
                match_tokens.push(normalize_alphanumeric(key) + &normalize_alphanumeric(&value));
            }
        }
        match_tokens.push(normalize_alphanumeric(tool));
        Self { match_text: server.to_owned(), match_tokens, ..Self::for_tool(name, None, input) }
    }

    /// A question without options, which only the terminal can answer.
    pub fn for_free_text_question(question: &str) -> Self {
        Self {
            choices: Vec::new(),
            ..Self::for_approval(RequestKind::Question, question, question.to_owned())
        }
    }

    /// `input` is a JSON array of objects with `question` or `title`, `options` and `multiSelect`.
    pub fn for_questions(input: &Value) -> Self {
        let questions: Vec<_> = get_array_items(input).iter().map(parse_question).collect();
        let mut choices = Vec::new();
        // One key can answer only a single question with a single choice.
        if let [question] = questions.as_slice()
            && input[0]["multiSelect"] != true
        {
            choices
                .extend(question.options.iter().map(|option| Choice::Option { label: option.label.clone() }));
        }
        let request = Self::for_free_text_question(questions.first().map_or("", |question| &question.text));
        Self { body: format_questions(&questions), questions, choices, ..request }
    }

    /// Whether `dialog` can be this request's. It may match other requests too.
    pub fn matches_dialog(&self, dialog: &Dialog) -> bool {
        let get_file_name = |path: &str| strip_whitespace(path.rsplit('/').next().unwrap_or(path));
        match dialog.kind {
            kind if kind != self.kind => false,
            RequestKind::Tool => {
                normalize_alphanumeric(&dialog.text).contains(&normalize_alphanumeric(&self.match_text))
            }
            // Neither a plan's dialog nor a collapsed question shows any of its text.
            kind if dialog.text.is_empty() => matches!(kind, RequestKind::Plan | RequestKind::Question),
            RequestKind::Edit => {
                let file_names: Vec<_> = self.match_text.lines().map(get_file_name).collect();
                dialog.text.lines().all(|path| file_names.contains(&get_file_name(path)))
            }
            _ if dialog.is_truncated => {
                strip_whitespace(&self.match_text).contains(&strip_whitespace(&dialog.text))
            }
            _ => strip_whitespace(&self.match_text) == strip_whitespace(&dialog.text),
        }
    }

    pub fn has_same_content(&self, other: &Self) -> bool {
        self.subject == other.subject && self.body == other.body
    }

    /// Whether `dialog`, which matches both requests, shows a token that only `self` has and none
    /// that only `other` has.
    pub fn is_better_match(&self, other: &Self, dialog: &Dialog) -> bool {
        let dialog_text = normalize_alphanumeric(&dialog.text);
        let shows_exclusive_token = |left: &Self, right: &Self| {
            let is_shared =
                |token: &str| right.match_tokens.iter().any(|candidate| candidate.contains(token));
            left.match_tokens.iter().any(|token| dialog_text.contains(token) && !is_shared(token))
        };
        shows_exclusive_token(self, other) && !shows_exclusive_token(other, self)
    }
}

fn get_array_items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn parse_question(question: &Value) -> Question {
    let parse_option = |option: &Value| QuestionOption {
        label: option.as_str().or(option["label"].as_str()).unwrap_or_default().to_owned(),
        description: option["description"].as_str().map(str::to_owned),
    };
    Question {
        text: question["question"].as_str().or(question["title"].as_str()).unwrap_or_default().to_owned(),
        options: get_array_items(&question["options"]).iter().map(parse_option).collect(),
    }
}

fn format_questions(questions: &[Question]) -> String {
    let mut lines = Vec::new();
    for question in questions {
        lines.push(question.text.clone());
        for QuestionOption { label, description } in &question.options {
            lines.push(match description {
                Some(description) => format!("  {label}: {description}"),
                None => format!("  {label}"),
            });
        }
    }
    lines.join("\n")
}

/// Agents respell the names of tools and servers, and quote arguments in different ways.
fn normalize_alphanumeric(text: &str) -> String {
    text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
}
