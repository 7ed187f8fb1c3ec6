//! Claude Code.

mod conversations;
mod diagnosis;
mod registry;
mod screen;
mod settings;
mod signals;
mod transcript;
mod usage_limit;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::arguments::ArgumentSpec;
use super::diagnosis::{Installation, SignalSupport};
use super::screen::{DialogOnScreen, InputBox};
use super::signal::{AgentEvent, RegistryState, StatusReport};
use super::turn_reader::TurnParser;
use super::{
    Adapter, AgentDescriptor, ConversationStore, LaunchContext, Options, PermissionLevel, StateQuirks,
    bracket_paste,
};
use crate::environment::ParentVariables;
use crate::events::{Dialog, Event};
use crate::model::Choice;
use crate::store::write_atomically;
use crate::terminal::Terminal;
use crate::transcript::TranscriptFormat;

/// Claude passes a paste of 4 lines or 800 characters to the model as quoted material, not as the user's
/// message. So a prompt is pasted in smaller chunks, unless it is so long that this would take seconds.
const PASTE_CHUNK_CHARACTERS: usize = 300;
const MAX_CHUNKED_PASTE_BYTES: usize = 16 * 1024;
/// In the session's directory.
const SETTINGS_FILE_NAME: &str = "claude-settings.json";

pub struct Claude;

inventory::submit!(super::registry::Registration(&Claude));

pub const DESCRIPTOR: AgentDescriptor = AgentDescriptor {
    name: "claude",
    label: "Claude Code",
    sort_order: 2,
    osc_app: "claude-code",
    install_command: "npm install -g @anthropic-ai/claude-code",
    local_instructions: "CLAUDE.local.md",
    models: &["opus", "sonnet", "haiku"],
    efforts: &["low", "medium", "high", "xhigh", "max"],
    modes: &[
        ("plan", PermissionLevel::ReadOnly),
        ("dontAsk", PermissionLevel::ReadOnly),
        ("manual", PermissionLevel::ReadOnly),
        ("acceptEdits", PermissionLevel::Edit),
        ("auto", PermissionLevel::AutoReview),
        ("bypassPermissions", PermissionLevel::Unrestricted),
    ],
    default_level: PermissionLevel::AutoReview,
    widening_options: &["--add-dir", "--allowed-tools", "--allowedTools", "--dangerously-skip-permissions"],
    argument_spec: ARGUMENT_SPEC,
    parent_variables: PARENT_VARIABLES,
    pid_variable: Some("CLAUDE_PID"),
    quirks: StateQuirks { has_stale_working_message: true, ..StateQuirks::NONE },
};

#[rustfmt::skip]
const PARENT_VARIABLES: ParentVariables = ParentVariables {
    exclusive: &[
        "CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_*",
        "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SKIP_PROMPT_HISTORY",
        "AI_AGENT",
    ],
    marker: "CLAUDECODE",
    shared: &["GIT_EDITOR", "COREPACK_ENABLE_AUTO_PIN", "NoDefaultCurrentDirectoryInExePath"],
};

#[rustfmt::skip]
const ARGUMENT_SPEC: ArgumentSpec = ArgumentSpec {
    flags: &[
        "--allow-account-switch", "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--background", "--bare",
        "--bg", "--brief", "--chrome", "--continue", "-c", "--dangerously-skip-permissions", "--desktop",
        "--disable-slash-commands", "--exclude-dynamic-system-prompt-sections", "--fork-session",
        "--forward-subagent-text", "--ide", "--include-hook-events", "--include-partial-messages", "--no-chrome",
        "--no-session-persistence", "--print", "-p", "--replay-user-messages", "--restricted", "--safe-mode",
        "--strict-mcp-config", "--tmux", "--verbose",
    ],
    single_value_options: &[
        "--agent", "--agents", "--append-system-prompt", "--autocompact", "--cloud", "--debug", "-d", "--debug-file",
        "--effort", "--environment", "--fallback-model", "--from-pr", "--input-format", "--json-schema",
        "--max-budget-usd", "--model", "--name", "-n", "--output-format", "--permission-mode", "--permission-prompts",
        "--plugin-dir", "--plugin-url", "--prompt-suggestions", "--remote-control",
        "--remote-control-session-name-prefix", "--resume", "-r", "--session-id", "--setting-sources", "--settings",
        "--system-prompt", "--system-prompt-snapshot", "--teleport", "--worktree", "-w",
    ],
    multi_value_options: &[
        "--add-dir", "--allowed-tools", "--allowedTools", "--betas", "--channels",
        "--dangerously-load-development-channels", "--disallowed-tools", "--disallowedTools", "--file", "--mcp-config",
        "--tools",
    ],
    first_launch_options: &["--continue", "-c", "--fork-session", "--from-pr", "--resume", "-r", "--session-id", "--teleport"],
    resume_subcommands: &[],
    latest_conversation_flag: None,
};

impl Adapter for Claude {
    fn descriptor(&self) -> &'static AgentDescriptor {
        &DESCRIPTOR
    }

    fn build_arguments(&self, options: &Options, context: &LaunchContext) -> Result<Vec<OsString>> {
        // Only the last `--settings` counts, so the user's are merged into ours. They are passed in a file,
        // since they may hold keys.
        let (user_settings, extra_arguments) = options.extract_values(&["--settings"], |_| true);
        let file = context.files.0.join(SETTINGS_FILE_NAME);
        write_atomically(
            &file,
            &settings::build_with_hooks(user_settings.last().copied(), context.started_from)?,
        )?;

        let mut arguments = vec!["--settings".into(), file.into()];
        let named_options = [
            ("model", &options.model),
            ("effort", &options.effort),
            ("permission-mode", &options.permission_mode),
        ];
        arguments.extend(
            named_options
                .iter()
                .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?).into())),
        );
        arguments.extend(context.conversation.map(|id| format!("--resume={id}").into()));
        arguments.extend(extra_arguments.into_iter().map(OsString::from));
        Ok(arguments)
    }

    fn diagnose<'a>(&self, installation: &'a Installation<'a>) -> BoxFuture<'a, Result<SignalSupport>> {
        Box::pin(async { Ok(diagnosis::diagnose(installation)) })
    }

    fn decode_hook(&self, payload: &Value, pid: Option<u32>) -> Vec<AgentEvent> {
        signals::decode_hook(payload, pid)
    }

    fn adjust_status_report(&self, report: &mut StatusReport) {
        signals::adjust_status_report(report);
    }

    fn read_registry(&self, path: &Path) -> Option<Event> {
        registry::read_entry(path)
    }

    fn decode_registry(&self, status: &str, waiting_for: Option<&str>) -> Option<RegistryState> {
        Some(registry::decode_entry(status, waiting_for))
    }

    fn transcript_format(&self) -> Option<&'static dyn TranscriptFormat> {
        Some(&transcript::ClaudeFormat)
    }

    fn conversation_store(&self) -> Option<&'static dyn ConversationStore> {
        Some(&conversations::ClaudeStore)
    }

    fn create_turn_parser(&self) -> Option<TurnParser> {
        Some(Box::new(usage_limit::parse_line))
    }

    fn parse_permission_mode(&self, line: &[u8]) -> Option<String> {
        memchr::memmem::find(line, br#""permissionMode""#)?;
        let record: Value = serde_json::from_slice(line).ok()?;
        let mode = record["permissionMode"].as_str()?;
        Some(if mode == "default" { "manual" } else { mode }.to_owned())
    }

    fn parse_displayed_mode(&self, terminal: &Terminal) -> Option<&'static str> {
        screen::parse_displayed_mode(terminal)
    }

    fn parse_dialog(&self, terminal: &Terminal) -> Option<DialogOnScreen> {
        screen::parse_dialog(terminal)
    }

    fn parse_input_box(&self, terminal: &Terminal) -> InputBox {
        screen::parse_input_box(terminal)
    }

    fn is_suspended(&self, terminal: &Terminal) -> bool {
        screen::is_suspended(terminal)
    }

    fn get_answer_keys(&self, dialog: &Dialog, choice: &Choice) -> Option<String> {
        screen::get_answer_keys(dialog, choice)
    }

    fn encode_paste(&self, text: &str) -> String {
        if text.len() > MAX_CHUNKED_PASTE_BYTES {
            return bracket_paste(text);
        }
        let mut input = String::new();
        for line in text.split_inclusive('\n') {
            let characters: Vec<char> = line.chars().collect();
            for chunk in characters.chunks(PASTE_CHUNK_CHARACTERS) {
                input += &bracket_paste(&String::from_iter(chunk));
            }
        }
        input
    }
}
