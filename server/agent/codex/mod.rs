//! The Codex CLI.

mod arguments;
mod conversations;
mod diagnosis;
mod hooks;
mod permission_mode;
mod screen;
mod signals;
mod transcript;
mod turns;

use std::ffi::OsString;

use anyhow::Result;
use futures_util::future::BoxFuture;
use serde_json::Value;

use self::arguments::ARGUMENT_SPEC;
use super::diagnosis::{Installation, SignalSupport};
use super::screen::{DialogOnScreen, InputBox};
use super::signal::{AgentEvent, TitleState};
use super::turn_reader::TurnParser;
use super::{
    Adapter, AgentDescriptor, ConversationStore, LaunchContext, Options, PermissionLevel, StateQuirks,
    bracket_paste,
};
use crate::environment::ParentVariables;
use crate::events::Dialog;
use crate::model::Choice;
use crate::terminal::Terminal;
use crate::transcript::TranscriptFormat;

pub struct Codex;

inventory::submit!(super::registry::Registration(&Codex));

pub const DESCRIPTOR: AgentDescriptor = AgentDescriptor {
    name: "codex",
    label: "Codex",
    sort_order: 1,
    osc_app: "codex",
    install_command: "npm install -g @openai/codex",
    local_instructions: "AGENTS.override.md",
    models: &[],
    efforts: &["low", "medium", "high", "xhigh"],
    modes: &[
        ("read-only", PermissionLevel::ReadOnly),
        ("workspace-write", PermissionLevel::Edit),
        ("auto-review", PermissionLevel::AutoReview),
        ("full-access", PermissionLevel::Unrestricted),
    ],
    default_level: PermissionLevel::Edit,
    widening_options: &[
        "--add-dir",
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
        "--full-auto",
        "--yolo",
    ],
    argument_spec: ARGUMENT_SPEC,
    parent_variables: PARENT_VARIABLES,
    pid_variable: None,
    quirks: StateQuirks {
        reports_idle_after_result: true,
        reports_main_thread_only: true,
        has_unreported_dialogs: true,
        plan_is_last_reply: true,
        names_conversation_in_title: true,
        has_turns_without_hooks: true,
        locates_transcript_at_first_prompt: true,
        discards_early_input: true,
        ..StateQuirks::NONE
    },
};

#[rustfmt::skip]
const PARENT_VARIABLES: ParentVariables = ParentVariables {
    exclusive: &[
        "CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX*", "CODEX_MANAGED_*", "CODEX_VERSION",
        "CODEX_PERMISSION_PROFILE",
    ],
    marker: "CODEX_THREAD_ID",
    shared: &["NO_COLOR", "PAGER", "GIT_PAGER", "GH_PAGER"],
};

impl Adapter for Codex {
    fn descriptor(&self) -> &'static AgentDescriptor {
        &DESCRIPTOR
    }

    fn build_arguments(&self, options: &Options, context: &LaunchContext) -> Result<Vec<OsString>> {
        let mut arguments: Vec<String> =
            context.conversation.into_iter().flat_map(|id| ["resume".to_owned(), id.to_owned()]).collect();
        // Under the shared daemon, hooks would get the environment of whichever session started it.
        arguments.push("--no-daemon".to_owned());
        let (user_hooks, extra_arguments) =
            options.extract_values(&["-c", "--config"], |setting| setting.starts_with("hooks"));
        let effort = options
            .effort
            .as_deref()
            .map(|effort| format!("model_reasoning_effort={}", toml::Value::from(effort)));
        for setting in hooks::build_settings(&user_hooks, context.has_worktree)?.into_iter().chain(effort) {
            arguments.extend(["-c".to_owned(), setting]);
        }
        arguments.extend(options.model.as_ref().map(|model| format!("--model={model}")));
        match options.permission_mode.as_deref() {
            None => {}
            Some("auto-review") => arguments.push("--approve-for-me".to_owned()),
            Some("full-access") => arguments.push("--dangerously-bypass-approvals-and-sandbox".to_owned()),
            Some(sandbox) => {
                // A reviewer from the user's config would turn the mode into `auto-review`.
                arguments.extend(["-c".to_owned(), r#"approvals_reviewer="user""#.to_owned()]);
                arguments.push(format!("--sandbox={sandbox}"));
            }
        }
        arguments.extend(
            extra_arguments.into_iter().filter(|&argument| argument != "--no-daemon").map(str::to_owned),
        );
        Ok(arguments.into_iter().map(OsString::from).collect())
    }

    fn diagnose<'a>(&self, installation: &'a Installation<'a>) -> BoxFuture<'a, Result<SignalSupport>> {
        Box::pin(diagnosis::diagnose(installation))
    }

    fn decode_hook(&self, payload: &Value, _pid: Option<u32>) -> Vec<AgentEvent> {
        signals::decode_hook(payload)
    }

    fn decode_title(&self, title: &str) -> Option<TitleState> {
        signals::decode_title(title)
    }

    fn transcript_format(&self) -> Option<&'static dyn TranscriptFormat> {
        Some(&transcript::CodexFormat)
    }

    fn conversation_store(&self) -> Option<&'static dyn ConversationStore> {
        Some(&conversations::CodexStore)
    }

    fn create_turn_parser(&self) -> Option<TurnParser> {
        let mut parser = turns::RolloutTurnParser::default();
        Some(Box::new(move |line| parser.parse_line(line)))
    }

    fn parse_permission_mode(&self, line: &[u8]) -> Option<String> {
        permission_mode::parse(line)
    }

    fn parse_dialog(&self, terminal: &Terminal) -> Option<DialogOnScreen> {
        screen::parse_dialog(terminal)
    }

    fn shows_background_command(&self, terminal: &Terminal) -> bool {
        terminal
            .get_screen_lines()
            .iter()
            .any(|line| line.contains("background terminal") && line.contains("/ps to view"))
    }

    fn parse_input_box(&self, terminal: &Terminal) -> InputBox {
        screen::parse_input_box(terminal)
    }

    fn get_answer_keys(&self, dialog: &Dialog, choice: &Choice) -> Option<String> {
        screen::get_answer_keys(dialog, choice)
    }

    fn encode_paste(&self, text: &str) -> String {
        // After a last word such as `@name` or `$name`, Enter would pick a completion. Codex trims the space.
        bracket_paste(&format!("{text} "))
    }
}
