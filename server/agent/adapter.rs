//! The interface that each agent implements.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::{ArgumentSpec, Options};
use super::diagnosis::{Installation, SignalSupport};
use super::screen::{DialogOnScreen, InputBox};
use super::signal::{AgentEvent, RegistryState, StatusReport, TitleState};
use super::turn_reader::TurnParser;
use crate::environment::{Environment, ParentVariables};
use crate::events::{Dialog, Event};
use crate::model::Choice;
use crate::paths::SessionDirectory;
use crate::terminal::Terminal;
use crate::transcript::TranscriptFormat;

/// One agent's integration. A method with a default is optional: without it, the agent lacks that feature.
pub trait Adapter: Sync {
    fn descriptor(&self) -> &'static AgentDescriptor;

    // Launch and diagnosis.

    /// Returns all arguments except the first prompt. They inject the hooks and select the conversation.
    fn build_arguments(&self, options: &Options, context: &LaunchContext) -> Result<Vec<OsString>>;

    /// Determines which signals `installation` will send. Fails if it cannot run a session at all.
    fn diagnose<'a>(&self, installation: &'a Installation<'a>) -> BoxFuture<'a, Result<SignalSupport>>;

    // Signals. The `decode_` methods and `adjust_status_report` must be pure, since the event log is replayed.

    /// Decodes the standard input of a hook. `pid` is the value of [`AgentDescriptor::pid_variable`].
    fn decode_hook(&self, _payload: &Value, _pid: Option<u32>) -> Vec<AgentEvent> {
        Vec::new()
    }

    /// Returns `None` if `title` has no state in this agent's format.
    fn decode_title(&self, _title: &str) -> Option<TitleState> {
        None
    }

    /// Corrects an OSC 7501 report whose meaning differs from the protocol's.
    fn adjust_status_report(&self, _report: &mut StatusReport) {}

    /// Reads the file of [`AgentEvent::RegistryLocated`] as a registry event. Blocks.
    fn read_registry(&self, _path: &Path) -> Option<Event> {
        None
    }

    /// Decodes the fields of an event that [`Self::read_registry`] returned.
    fn decode_registry(&self, _status: &str, _waiting_for: Option<&str>) -> Option<RegistryState> {
        None
    }

    // Screen.

    fn parse_input_box(&self, terminal: &Terminal) -> InputBox;

    fn parse_dialog(&self, _terminal: &Terminal) -> Option<DialogOnScreen> {
        None
    }

    /// Returns the keys that select `choice` in `dialog` once, without granting any wider permission.
    fn get_answer_keys(&self, _dialog: &Dialog, _choice: &Choice) -> Option<String> {
        None
    }

    /// Returns the input that inserts `text` unchanged into the input box, so that Enter submits it.
    fn encode_paste(&self, text: &str) -> String {
        bracket_paste(text)
    }

    /// Whether the screen shows a background command that no other signal reports.
    fn shows_background_command(&self, _terminal: &Terminal) -> bool {
        false
    }

    /// Whether the agent has suspended itself on Ctrl-Z, and waits for a shell's `fg`.
    fn is_suspended(&self, _terminal: &Terminal) -> bool {
        false
    }

    // Transcripts and conversations.

    fn transcript_format(&self) -> Option<&'static dyn TranscriptFormat> {
        None
    }

    /// Creates a parser for the turn events of one transcript.
    fn create_turn_parser(&self) -> Option<TurnParser> {
        None
    }

    /// Returns the permission mode that a transcript's `line` records, by its name in [`AgentDescriptor::modes`].
    fn parse_permission_mode(&self, _line: &[u8]) -> Option<String> {
        None
    }

    /// Returns the permission mode that the screen shows, for an agent whose transcript records a change late.
    fn parse_displayed_mode(&self, _terminal: &Terminal) -> Option<&'static str> {
        None
    }

    fn conversation_store(&self) -> Option<&'static dyn ConversationStore> {
        None
    }
}

/// The parameters of one launch that do not come from the user's options.
pub struct LaunchContext<'a> {
    /// The id of the conversation to resume.
    pub conversation: Option<&'a str>,
    /// The directory against which relative paths in the user's options are resolved.
    pub started_from: &'a Path,
    pub has_worktree: bool,
    /// The session's directory, in which an adapter may write files for the launch.
    pub files: &'a SessionDirectory,
}

/// An agent's constants.
pub struct AgentDescriptor {
    /// Its name in the API and the config, and its default command.
    pub name: &'static str,
    /// Its display name.
    pub label: &'static str,
    /// Lists of agents, such as the launch form's, are in ascending order of this.
    pub sort_order: u8,
    /// The `app` field of its OSC 7501 reports.
    pub osc_app: &'static str,
    pub install_command: &'static str,
    /// The name of the file, usually untracked, from which it reads the user's own instructions for a project.
    pub local_instructions: &'static str,
    pub models: &'static [&'static str],
    pub efforts: &'static [&'static str],
    /// Its permission modes, from the strictest to the widest.
    pub modes: &'static [(&'static str, PermissionLevel)],
    /// What it may do when neither a mode nor the user's settings say otherwise.
    pub default_level: PermissionLevel,
    /// Options that grant more than the named mode does.
    pub widening_options: &'static [&'static str],
    pub argument_spec: ArgumentSpec,
    pub parent_variables: ParentVariables,
    /// The variable in which it passes its process id to hooks.
    pub pid_variable: Option<&'static str>,
    pub quirks: StateQuirks,
}

impl AgentDescriptor {
    pub fn get_mode_level(&self, mode: &str) -> Option<PermissionLevel> {
        self.modes.iter().find(|(name, _)| *name == mode).map(|&(_, level)| level)
    }

    /// The widest mode that exceeds neither `limit` nor the agent's built-in default.
    pub fn choose_mode(&self, limit: PermissionLevel) -> Option<&'static str> {
        let limit = limit.min(self.default_level);
        self.modes.iter().rfind(|(_, level)| *level <= limit).map(|&(name, _)| name)
    }
}

/// What an agent may do without asking the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PermissionLevel {
    #[serde(rename = "Reads")]
    ReadOnly,
    #[serde(rename = "Edits")]
    Edit,
    /// A model decides instead of the user.
    #[serde(rename = "Reviewed")]
    AutoReview,
    #[serde(rename = "Anything")]
    Unrestricted,
}

/// Deviations of an agent's signals from what the state rules assume by default.
#[derive(Clone, Copy)]
pub struct StateQuirks {
    /// Its OSC 7501 state can change to `idle` after a turn has ended, which does not replace the turn's result.
    pub reports_idle_after_result: bool,
    /// The message of its `working` report can name a tool or a sub-agent that has ended.
    pub has_stale_working_message: bool,
    /// It reports `done` or `idle` while sub-agents run, and every sub-agent's end is signaled and is a new result.
    pub reports_main_thread_only: bool,
    /// It opens dialogs that only the screen shows.
    pub has_unreported_dialogs: bool,
    /// No hook announces a plan: the plan is the reply of the preceding turn.
    pub plan_is_last_reply: bool,
    /// Its title has the conversation's name from the first prompt on, so a title without one means a new conversation.
    pub names_conversation_in_title: bool,
    /// It runs a user's shell command as a turn that triggers no hook.
    pub has_turns_without_hooks: bool,
    /// Its hooks name a new conversation's transcript only at the first prompt.
    pub locates_transcript_at_first_prompt: bool,
    /// It draws an input box before its start-up dialogs, and discards what is submitted from it.
    pub discards_early_input: bool,
}

impl StateQuirks {
    pub const NONE: Self = Self {
        reports_idle_after_result: false,
        has_stale_working_message: false,
        reports_main_thread_only: false,
        has_unreported_dialogs: false,
        plan_is_last_reply: false,
        names_conversation_in_title: false,
        has_turns_without_hooks: false,
        locates_transcript_at_first_prompt: false,
        discards_early_input: false,
    };
}

/// Wraps `text` in the bracketed paste sequences.
pub fn bracket_paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

/// Finds one agent's stored conversations. The methods that read files block.
pub trait ConversationStore: Sync {
    /// Lists, in any order, the transcripts that may belong to `directory`, or to any directory if it is `None`.
    fn list_candidates(&self, environment: &Environment, directory: Option<&Path>) -> Vec<PathBuf>;

    /// Whether the candidate at `path` is the main transcript of a conversation in `directory`.
    /// It is called only for as many of the newest candidates as are needed.
    fn is_main_transcript(&self, path: &Path, directory: Option<&Path>) -> bool;

    /// Whether `id` has the form of a conversation id. It must reject anything that reads as an option.
    fn is_valid_id(&self, id: &str) -> bool;

    /// Whether the agent can resume a conversation that has had no prompt.
    fn can_resume_empty(&self) -> bool;

    /// Replaces any argument in `options` that means "the latest conversation" by that conversation's id.
    fn pin_conversation(&self, _options: &mut Options, _environment: &Environment, _cwd: &Path) {}
}
