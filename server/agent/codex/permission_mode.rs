//! The permission mode in a rollout: each turn records it, and so does a change between turns.

use memchr::memmem;
use serde_json::Value;

pub fn parse(line: &[u8]) -> Option<String> {
    memmem::find(line, br#""turn_context""#)
        .or_else(|| memmem::find(line, br#""thread_settings_applied""#))?;
    let record: Value = serde_json::from_slice(line).ok()?;
    let payload = &record["payload"];
    let (settings, sandbox) = if record["type"] == "turn_context" {
        (payload, payload["sandbox_policy"]["type"].as_str().unwrap_or_default())
    } else if payload["type"] == "thread_settings_applied" {
        let settings = &payload["thread_settings"];
        (settings, classify_profile(settings.get("permission_profile")?))
    } else {
        return None;
    };
    let has_reviewer = settings["approvals_reviewer"].as_str().is_some_and(|reviewer| reviewer != "user");
    let mode = match sandbox {
        "danger-full-access" => "full-access",
        "read-only" | "workspace-write" if has_reviewer => "auto-review",
        sandbox => sandbox,
    };
    Some(mode.to_owned())
}

/// Returns the type of the sandbox policy that corresponds to `profile`.
fn classify_profile(profile: &Value) -> &str {
    let file_system = &profile["file_system"];
    match profile["type"].as_str().unwrap_or_default() {
        "disabled" => "danger-full-access",
        "managed" if file_system["type"] != "restricted" => "danger-full-access",
        "managed" => {
            let mut entries = file_system["entries"].as_array().into_iter().flatten();
            if entries.any(|entry| entry["access"] == "write") { "workspace-write" } else { "read-only" }
        }
        unknown_type => unknown_type,
    }
}
