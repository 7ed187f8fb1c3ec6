//! The location of the user's settings, and the settings that add our hooks for one launch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::environment::Environment;
use crate::events::hook::COMMAND;
use crate::model::{ApiError, LaunchError};
use crate::store::read_json_with_bom;

const HOOK_EVENTS: [&str; 13] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "Elicitation",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "SessionEnd",
];

#[derive(Default, Serialize, Deserialize)]
struct Settings {
    #[serde(default)]
    hooks: BTreeMap<String, Vec<Value>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// `user_settings` is the value of the user's `--settings`: JSON, or the name of a file.
pub fn build_with_hooks(user_settings: Option<&str>, cwd: &Path) -> Result<Vec<u8>> {
    let build_error = |error| {
        ApiError::from(LaunchError::InvalidArgument { cause: format!("cannot use --settings: {error:#}") })
    };
    let mut settings = user_settings
        .map(|user_settings| parse_settings(user_settings, cwd))
        .transpose()
        .map_err(build_error)?
        .unwrap_or_default();
    for event in HOOK_EVENTS {
        let hook = json!({ "type": "command", "command": COMMAND, "async": true });
        settings.hooks.entry(event.to_owned()).or_default().push(json!({ "hooks": [hook] }));
    }
    // The left arrow would move the agent into Claude's shared daemon, out of its tile's reach, and its
    // hooks would get the environment of whichever session started that.
    settings.rest.entry("disableAgentView").or_insert(true.into());
    Ok(serde_json::to_vec(&settings)?)
}

fn parse_settings(user_settings: &str, cwd: &Path) -> Result<Settings> {
    if user_settings.trim_start().starts_with('{') {
        return Ok(serde_json::from_str(user_settings)?);
    }
    let file = cwd.join(user_settings);
    read_json_with_bom(&file).with_context(|| file.display().to_string())
}

pub fn get_config_directory(environment: &Environment) -> PathBuf {
    environment.get("CLAUDE_CONFIG_DIR").map_or(environment.expand("~/.claude"), PathBuf::from)
}
