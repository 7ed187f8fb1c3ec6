//! The `-c` settings that add our hooks for one launch and mark exactly those as trusted.

use anyhow::Result;
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::events::hook::COMMAND;
use crate::model::{ApiError, LaunchError};

/// Each event's name in settings, and in trust records.
const HOOK_EVENTS: [(&str, &str); 10] = [
    SESSION_START,
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostToolUse", "post_tool_use"),
    ("Stop", "stop"),
    ("Interrupt", "interrupt"),
    ("SubagentStart", "subagent_start"),
    ("SubagentStop", "subagent_stop"),
    ("SessionEnd", "session_end"),
];
const SESSION_START: (&str, &str) = ("SessionStart", "session_start");
/// A hook starts through the user's shell, which may be slow, and is lost if it times out.
const TIMEOUT_SECONDS: u32 = 30;
/// The maximum timeout that Codex allows the [`SHORT_TIMEOUT_EVENTS`] events.
const SHORT_TIMEOUT_SECONDS: u32 = 3;
const SHORT_TIMEOUT_EVENTS: [&str; 2] = ["Interrupt", "SessionEnd"];
/// A hook command whose output goes to the model. Claude Code gives its model a similar note by default.
const STASH_NOTE: &str = "echo 'Other agents work in other worktrees of this repository, and all share one git stash. Do not use git stash; set work aside in a commit.'";

/// `user_settings` are the user's `-c hooks…` settings. A later `-c` would replace an earlier one, so they are merged.
pub fn build_settings(user_settings: &[&str], has_worktree: bool) -> Result<Vec<String>> {
    let mut hooks = Table::new();
    for setting in user_settings {
        let build_error = |error| {
            ApiError::from(LaunchError::InvalidArgument {
                cause: format!("`-c {setting}` is not TOML: {error}"),
            })
        };
        if let Some(Value::Table(events)) = setting.parse::<Table>().map_err(build_error)?.remove("hooks") {
            hooks.extend(events);
        }
    }
    let mut trust =
        hooks.remove("state").and_then(|state| state.try_into::<Table>().ok()).unwrap_or_default();
    let note = has_worktree.then_some((SESSION_START, STASH_NOTE));
    for ((event, trust_name), command) in HOOK_EVENTS.map(|event| (event, COMMAND)).into_iter().chain(note) {
        // Codex warns of an asynchronous SessionEnd, and would have the model reply to a late note.
        let is_async = event != "SessionEnd" && command == COMMAND;
        let timeout =
            if SHORT_TIMEOUT_EVENTS.contains(&event) { SHORT_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
        let hook = json!({ "async": is_async, "command": command, "timeout": timeout, "type": "command" });
        let mut groups =
            hooks.remove(event).and_then(|groups| groups.try_into::<Vec<Value>>().ok()).unwrap_or_default();
        // Codex hashes compact JSON with sorted keys.
        let hash =
            hex::encode(Sha256::digest(json!({ "event_name": trust_name, "hooks": [hook] }).to_string()));
        let trust_key = format!("/<session-flags>/config.toml:{trust_name}:{}:0", groups.len());
        trust.insert(trust_key, Value::try_from(json!({ "trusted_hash": format!("sha256:{hash}") }))?);
        groups.push(Value::try_from(json!({ "hooks": [hook] }))?);
        hooks.insert(event.to_owned(), groups.into());
    }
    hooks.insert("state".to_owned(), trust.into());
    Ok(hooks.iter().map(|(key, value)| format!("hooks.{key}={value}")).collect())
}
