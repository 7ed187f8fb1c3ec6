//! Parses the arguments and the output of Codex tool calls.

use serde::Deserialize;
use serde_json::Value;

use crate::transcript::event::{Action, Call, EntryPosition, Outcome};
use crate::transcript::parser::parse_number_after;

/// Newer models write JavaScript that calls the tools, and this tool runs it.
pub const SCRIPT_TOOL: &str = "exec";

pub fn parse_call(id: &str, name: &str, input: &str, position: EntryPosition) -> Call {
    let (tool, arguments) =
        if name == SCRIPT_TOOL { find_sole_call(input).unwrap_or((name, input)) } else { (name, input) };
    let (action, subject) = match tool {
        "exec_command" | "shell" | "shell_command" => match parse_command(arguments) {
            Some(command) => (Action::Command, Some(command)),
            None => (Action::Query, None),
        },
        "apply_patch" => (Action::Write, find_patched_file(arguments)),
        "view_image" => (Action::Read, find_string(arguments, "path")),
        "spawn_agent" => {
            (Action::Other, find_string(arguments, "task_name").or_else(|| find_string(arguments, "message")))
        }
        // Separate records report a script's changes.
        SCRIPT_TOOL | "write_stdin" | "update_plan" | "wait" | "sleep" => {
            (Action::Query, parse_command(arguments))
        }
        _ => (Action::Other, None),
    };
    Call::new(id, tool, action, subject.unwrap_or_default(), input, position)
}

/// The tool and the code from its arguments on, if a script calls just one.
fn find_sole_call(script: &str) -> Option<(&str, &str)> {
    let mut calls = script.match_indices("tools.").filter_map(|(at, prefix)| {
        let rest = &script[at + prefix.len()..];
        let (name, rest) =
            rest.split_at(rest.find(|next: char| !next.is_ascii_alphanumeric() && next != '_')?);
        Some((name, rest.strip_prefix('(')?))
    });
    calls.next().filter(|_| calls.next().is_none())
}

/// The JSON value of a key, which JavaScript need not quote.
fn find_value(arguments: &str, key: &str) -> Option<Value> {
    arguments.match_indices(key).find_map(|(at, _)| {
        let rest = arguments[at + key.len()..].trim_start_matches(['"', ' ']).strip_prefix(':')?;
        Value::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()
    })
}

fn find_string(arguments: &str, key: &str) -> Option<String> {
    Some(find_value(arguments, key)?.as_str()?.to_owned())
}

fn parse_command(arguments: &str) -> Option<String> {
    match find_value(arguments, "cmd").or_else(|| find_value(arguments, "command"))? {
        Value::String(command) => Some(command),
        tokens => {
            Some(join_command_line(&tokens.as_array()?.iter().filter_map(Value::as_str).collect::<Vec<_>>()))
        }
    }
}

/// Joins `tokens` into a command line, without the shell invocation that Codex wraps it in.
pub fn join_command_line(tokens: &[&str]) -> String {
    match tokens {
        [_, "-lc" | "-c", command] => (*command).to_owned(),
        _ => tokens.join(" "),
    }
}

fn find_patched_file(patch: &str) -> Option<String> {
    let rest = patch.split_once(" File: ")?.1;
    Some(rest.lines().next()?.split("\\n").next()?.to_owned())
}

/// What the tools that run commands return.
#[derive(Deserialize)]
pub struct CommandResult {
    pub output: String,
    exit_code: Option<i32>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    exit_code: Option<i32>,
}

/// Sets the outcome of `call` from its output, for a call that has no separate record, such as a patch that did not apply.
pub fn parse_outcome(call: &mut Call, parts: &[impl AsRef<str>]) {
    const FAILURE_PREFIXES: [&str; 7] = [
        "Script failed",
        "aborted",
        "apply_patch verification failed",
        "failed",
        "error",
        "unsupported",
        "exec command rejected",
    ];
    let first = parts.first().map_or("", AsRef::as_ref);
    let heading = first.split("Output:").next().unwrap_or_default();
    let command_result =
        parts.iter().rev().find_map(|part| serde_json::from_str::<CommandResult>(part.as_ref()).ok());
    call.exit_code = command_result
        .and_then(|command_result| command_result.exit_code.or_else(|| command_result.metadata?.exit_code))
        .or_else(|| parse_number_after(heading, "exited with code "))
        .or_else(|| parse_number_after(heading, "Exit code: "));
    call.outcome = match call.exit_code {
        _ if FAILURE_PREFIXES.iter().any(|start| first.starts_with(start)) => Outcome::Failed,
        Some(code) => Outcome::failed_if(code != 0),
        None if call.action == Action::Command => Outcome::Unknown,
        None => Outcome::Succeeded,
    };
}

/// The output without the envelopes around it.
pub fn unwrap_output(parts: &[impl AsRef<str>]) -> String {
    let unwrap_part = |part: &str| match serde_json::from_str::<CommandResult>(part) {
        Ok(command_result) => command_result.output,
        Err(_) if part.starts_with("Script ") => {
            part.split_once("Output:\n").map_or(part, |split| split.1).to_owned()
        }
        Err(_) => part.to_owned(),
    };
    parts
        .iter()
        .map(|part| unwrap_part(part.as_ref()))
        .filter(|part| !part.is_empty() && part != "{}")
        .collect::<Vec<_>>()
        .join("\n")
}
