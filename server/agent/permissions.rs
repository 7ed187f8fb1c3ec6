//! Bounds on what a session may do without asking the user. Without a named mode the agent's own
//! settings decide, so only its transcript shows the mode that is in effect.

use std::ops::ControlFlow;
use std::path::Path;

use super::{Adapter, AgentDescriptor, Options, PermissionLevel, find_adapter};
use crate::config::Config;
use crate::transcript::lines;

/// Each turn records its mode, so the end of a transcript is searched first.
const TAIL_BYTES: u64 = 1024 * 1024;

/// The descriptor of `agent`, if a permission mode bounds a launch with `options`. It does not bound a
/// shell, a custom agent, extra arguments, or a configured command with a widening option.
pub fn get_bounded_descriptor(
    agent: &str,
    options: &Options,
    config: &Config,
) -> Option<&'static AgentDescriptor> {
    let descriptor = find_adapter(agent)?.descriptor();
    let mut command_arguments =
        config.agents.get(agent).into_iter().flat_map(|agent| &agent.command.arguments);
    let has_widening_option = command_arguments.any(|argument| {
        let name = argument.split('=').next().unwrap_or_default();
        descriptor.widening_options.contains(&name)
    });
    (options.args.is_empty() && !has_widening_option).then_some(descriptor)
}

/// Returns the mode to resume with if the user has narrowed it in the agent: `displayed_mode` or else the last mode
/// in `transcript`, if that is below `named_mode` or, without one, below an earlier mode. Blocks on file I/O.
pub fn find_narrowed_mode(
    adapter: &dyn Adapter,
    named_mode: Option<&str>,
    displayed_mode: Option<&str>,
    transcript: Option<&Path>,
) -> Option<String> {
    let recorded_modes = transcript.map_or_default(|transcript| list_recorded_modes(adapter, transcript, 0));
    let current_mode = displayed_mode.or(recorded_modes.last().map(String::as_str))?;
    let descriptor = adapter.descriptor();
    // The modes are listed from the strictest to the widest.
    let get_index = |mode: &str| descriptor.modes.iter().position(|(name, _)| *name == mode);
    let launch_index = match named_mode {
        Some(mode) => get_index(mode),
        None => recorded_modes.iter().filter_map(|mode| get_index(mode)).max(),
    };
    let is_narrowed = match launch_index {
        Some(launch_index) => get_index(current_mode)? < launch_index,
        None => descriptor.get_mode_level(current_mode)? == PermissionLevel::ReadOnly,
    };
    is_narrowed.then(|| current_mode.to_owned())
}

fn list_recorded_modes(adapter: &dyn Adapter, transcript: &Path, offset: u64) -> Vec<String> {
    let mut modes = Vec::new();
    let result = lines::read(transcript, offset, |line| {
        modes.extend(line.content.and_then(|content| adapter.parse_permission_mode(content)));
        ControlFlow::Continue(())
    });
    result.map_or_default(|_| modes)
}

/// Returns the level of the last mode that `transcript` records. Blocks on file I/O.
pub fn read_recorded_level(adapter: &dyn Adapter, transcript: &Path) -> Option<PermissionLevel> {
    let find_last_mode = |offset| list_recorded_modes(adapter, transcript, offset).pop();
    let tail_offset = transcript.metadata().ok()?.len().saturating_sub(TAIL_BYTES);
    let mode = find_last_mode(tail_offset).or_else(|| find_last_mode(0))?;
    adapter.descriptor().get_mode_level(&mode)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::agent::claude::{self, Claude};
    use crate::agent::codex::{self, Codex};

    fn read_level(adapter: &dyn Adapter, records: &[Value]) -> Option<PermissionLevel> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, String::from_iter(records.iter().map(|record| format!("{record}\n")))).unwrap();
        read_recorded_level(adapter, file.path())
    }

    #[test]
    fn the_chosen_mode_is_within_the_limit_and_the_default() {
        for (limit, codex_mode, claude_mode) in [
            (PermissionLevel::ReadOnly, "read-only", "manual"),
            (PermissionLevel::Edit, "workspace-write", "acceptEdits"),
            (PermissionLevel::Unrestricted, "workspace-write", "auto"),
        ] {
            assert_eq!(codex::DESCRIPTOR.choose_mode(limit), Some(codex_mode));
            assert_eq!(claude::DESCRIPTOR.choose_mode(limit), Some(claude_mode));
        }
    }

    #[test]
    fn the_last_mode_of_a_claude_transcript_counts() {
        let prompt = |mode| json!({ "type": "user", "permissionMode": mode });
        let long_reply = json!({ "text": "x".repeat(2 * TAIL_BYTES as usize) });
        let nested_field = json!({ "input": { "permissionMode": "plan" } });
        let records = [prompt("default"), prompt("bypassPermissions"), long_reply, nested_field];
        assert_eq!(read_level(&Claude, &records), Some(PermissionLevel::Unrestricted));
        assert_eq!(read_level(&Claude, &records[..1]), Some(PermissionLevel::ReadOnly));
        assert_eq!(read_level(&Claude, &[prompt("default"), prompt("futureMode")]), None);
    }

    #[test]
    fn a_codex_mode_combines_the_sandbox_and_the_reviewer() {
        for (sandbox, reviewer, expected) in [
            ("read-only", "user", Some(PermissionLevel::ReadOnly)),
            ("workspace-write", "user", Some(PermissionLevel::Edit)),
            ("read-only", "auto_review", Some(PermissionLevel::AutoReview)),
            ("danger-full-access", "auto_review", Some(PermissionLevel::Unrestricted)),
            ("external-sandbox", "user", None),
        ] {
            let payload = json!({ "sandbox_policy": { "type": sandbox }, "approvals_reviewer": reviewer });
            assert_eq!(
                read_level(&Codex, &[json!({ "type": "turn_context", "payload": payload })]),
                expected
            );
        }
    }

    #[test]
    fn a_change_of_codex_settings_counts_before_the_next_turn() {
        let turn =
            json!({ "type": "turn_context", "payload": { "sandbox_policy": { "type": "workspace-write" } } });
        let restrict = |access| json!({ "type": "managed", "file_system": { "type": "restricted", "entries": [{ "access": access }] } });
        for (profile, expected) in [
            (restrict("read"), Some(PermissionLevel::ReadOnly)),
            (restrict("write"), Some(PermissionLevel::Edit)),
            (json!({ "type": "disabled" }), Some(PermissionLevel::Unrestricted)),
            (json!({ "type": "external" }), None),
        ] {
            let payload = json!({ "type": "thread_settings_applied", "thread_settings": { "permission_profile": profile } });
            assert_eq!(read_level(&Codex, &[turn.clone(), json!({ "payload": payload })]), expected);
        }
    }

    #[test]
    fn only_a_narrowed_mode_replaces_that_of_the_launch() {
        let transcript = tempfile::NamedTempFile::new().unwrap();
        let records = ["auto", "acceptEdits"].map(|mode| format!("{}\n", json!({ "permissionMode": mode })));
        std::fs::write(&transcript, records.concat()).unwrap();
        for (named_mode, displayed_mode, expected) in [
            (None, None, Some("acceptEdits")),
            (None, Some("auto"), None),
            (Some("acceptEdits"), None, None),
            (Some("acceptEdits"), Some("plan"), Some("plan")),
            (Some("manual"), Some("plan"), Some("plan")),
            (Some("manual"), Some("auto"), None),
        ] {
            let mode = find_narrowed_mode(&Claude, named_mode, displayed_mode, Some(transcript.path()));
            assert_eq!(mode.as_deref(), expected, "{named_mode:?}, {displayed_mode:?}");
        }
        assert_eq!(find_narrowed_mode(&Claude, None, Some("plan"), None).as_deref(), Some("plan"));
        assert_eq!(find_narrowed_mode(&Claude, None, Some("auto"), None), None);
    }

    #[test]
    fn a_widening_option_in_the_configured_command_removes_the_bound() {
        let is_bounded = |command: &str| {
            let config = toml::from_str(&format!("agents.codex.command = {command}")).unwrap();
            get_bounded_descriptor("codex", &Options::default(), &config).is_some()
        };
        assert!(is_bounded(r#"["npx", "-y", "codex", "--search"]"#));
        assert!(!is_bounded(r#"["codex", "--yolo"]"#));
        assert!(!is_bounded(r#"["codex", "--add-dir=/srv"]"#));
    }
}
