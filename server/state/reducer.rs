//! Reduces a session's events to the latest value of each signal.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lifecycle::LifecycleEvents;
use super::missing_hooks::MissingHookDetector;
use super::osc7501::StatusRecords;
use super::timestamped::{RetainedTimestamps, Timestamped, get_time, impl_retained_timestamps, keep_latest};
use super::transcript_sources::TranscriptSources;
use super::turn_state::TurnState;
use super::turns::{MAX_EXCERPT_CHARACTERS, Turns};
use crate::agent::decoder::SignalDecoder;
use crate::agent::screen::strip_whitespace;
use crate::agent::signal::{AgentEvent, RegistryActivity, RegistryState, ReportedState, TitleState};
use crate::agent::{self, Adapter, StateQuirks};
use crate::events::{Dialog, Event, EventKind, Turn};
use crate::model::RequestKind;
use crate::text::truncate_line;
use crate::time::Time;

/// More than the number of dialogs that an agent queues.
const MAX_TRACKED_ANSWERS: usize = 32;
/// An agent that has run unblocked for this long is assumed to have accepted its first prompt.
const FIRST_PROMPT_TIMEOUT: Duration = Duration::from_secs(10);

/// The conversation that a resume continues.
pub enum ResumeTarget {
    /// No hook has reported a conversation.
    Unknown,
    /// The user started a new conversation, which has no transcript yet.
    EmptyConversation,
    Transcript(PathBuf),
}

#[derive(Default)]
pub struct ReducerState {
    pub(super) decoder: SignalDecoder,
    pub run_started_at: Time,
    pub(super) lifecycle_events: LifecycleEvents,
    /// Set if the previous run ended in the middle of a turn: whether the user stopped it.
    pub(super) aborted_turn: Option<Timestamped<bool>>,
    /// When the program's start, its set-up script or a start-up dialog last stopped blocking it.
    pub(super) ready_at: Time,
    /// Whether a turn has started in this run.
    pub(super) has_started_turn: bool,
    pub(super) login_ended_at: Option<Time>,
    pub(super) status_records: StatusRecords,
    pub turns: Turns,
    pub transcript_sources: TranscriptSources,
    pub(super) missing_hook_detector: MissingHookDetector,
    pub(super) title_changed_at: Option<Time>,
    pub(super) title_waiting_since: Option<Time>,
    /// When the title last had a conversation's name.
    title_named_at: Option<Time>,
    /// The named title and the turn's end that made the last unnamed title mean a new conversation.
    new_conversation_preconditions: Vec<Time>,
    pub registry_path: Option<Timestamped<PathBuf>>,
    pub(super) registry: Option<Timestamped<RegistryState>>,
    /// The undecoded event of `registry`, with which the registry's reader detects a change.
    pub last_registry_event: Option<EventKind>,
    /// The dialog on the screen, and since when its content has been the same.
    pub dialog: Option<Timestamped<Dialog>>,
    pub(super) screen_changed_at: Option<Time>,
    /// When the last wait ended.
    pub(super) unblocked_at: Option<Time>,
    /// When that wait began. Replaying its end needs that event.
    last_blocked_at: Option<Time>,
    /// The ids of the answered requests, newest first.
    pub(super) answers: VecDeque<Timestamped<String>>,
    pub(super) read_at: Option<Time>,
}

// The session's record stores what `ready_at` and `has_started_turn` imply before compaction can lose them.
impl_retained_timestamps!(ReducerState {
    retained: [
        run_started_at,
        lifecycle_events,
        aborted_turn,
        login_ended_at,
        status_records,
        turns,
        transcript_sources,
        missing_hook_detector,
        title_changed_at,
        title_waiting_since,
        title_named_at,
        new_conversation_preconditions,
        registry_path,
        registry,
        dialog,
        screen_changed_at,
        unblocked_at,
        last_blocked_at,
        answers,
        read_at,
    ],
    ignored: [decoder, ready_at, has_started_turn, last_registry_event],
});

impl ReducerState {
    pub fn new(agent: &str, created_at: Time) -> Self {
        let decoder = SignalDecoder { adapter: agent::find_adapter(agent) };
        Self { decoder, run_started_at: created_at, ..Self::default() }
    }

    pub fn apply(&mut self, Event { at, kind }: Event) {
        let previous_blocked_times = self.list_blocked_times();
        let was_startup_blocked = self.is_startup_blocked();
        self.apply_kind(at, kind);

        if was_startup_blocked {
            self.ready_at = self.ready_at.max(at);
        }
        let reported_state = self.status_records.main.as_ref().map(|record| record.report.state);
        if get_time(&self.turns.main.turn) > Some(self.run_started_at)
            || reported_state == Some(ReportedState::Working)
        {
            self.has_started_turn = true;
        }
        for (previous, current) in previous_blocked_times.into_iter().zip(self.list_blocked_times()) {
            if previous.is_some() && current.is_none() && self.unblocked_at < Some(at) {
                self.last_blocked_at = previous;
                self.unblocked_at = Some(at);
            }
        }
    }

    fn apply_kind(&mut self, at: Time, kind: EventKind) {
        let lifecycle_events = &mut self.lifecycle_events;
        match kind {
            EventKind::Queued => lifecycle_events.queued_at = Some(at),
            EventKind::Started { binary } => {
                lifecycle_events.started = Some(Timestamped::new(at, binary));
                lifecycle_events.queued_at = None;
            }
            EventKind::LaunchFailed { message } => {
                lifecycle_events.launch_failure = Some(Timestamped::new(at, message));
                lifecycle_events.ended = Some(Timestamped::new(at, None));
            }
            EventKind::SetupStarted => lifecycle_events.setup_started_at = Some(at),
            EventKind::SetupFinished => lifecycle_events.setup_started_at = None,
            EventKind::SuspendRequested { unread } => {
                lifecycle_events.suspend_request = Some(Timestamped::new(at, unread))
            }
            EventKind::StopRequested => lifecycle_events.stop_requested_at = Some(at),
            EventKind::Exited { exit } => lifecycle_events.ended = Some(Timestamped::new(at, Some(exit))),
            EventKind::KeeperLost => {
                lifecycle_events.ended.get_or_insert(Timestamped::new(at, None));
            }
            EventKind::Restored => lifecycle_events.restored_at = Some(at),
            EventKind::Relaunched => self.begin_run(at),
            EventKind::TurnAborted { by_user } => self.aborted_turn = Some(Timestamped::new(at, by_user)),
            EventKind::LoginEnded => self.login_ended_at = Some(at),
            EventKind::Status { body } => {
                if let Some(update) = self.decoder.decode_status(&body) {
                    self.status_records.apply(at, update);
                }
                if let Some(record) = &self.status_records.main {
                    self.missing_hook_detector.record_status(record);
                }
            }
            EventKind::ReporterExited => {
                self.status_records.handle_reporter_exit(at);
                self.title_waiting_since = None;
            }
            EventKind::Title { text } => self.apply_title(at, self.decoder.decode_title(&text)),
            EventKind::Registry { ref status, ref waiting_for } => {
                let state = self.decoder.decode_registry(status, waiting_for.as_deref());
                self.registry = state.map(|state| Timestamped::new(at, state));
                self.last_registry_event = Some(kind);
            }
            EventKind::Hook { payload, pid } => {
                self.missing_hook_detector.record_hook(at);
                for event in self.decoder.decode_hook(&payload, pid) {
                    self.apply_agent_event(at, event);
                }
            }
            EventKind::Transcript { subagent, turn_id, turn } => {
                self.turns.apply_transcript_turn(at, subagent.as_deref(), turn_id.as_deref(), turn);
            }
            EventKind::Screen { dialog } => self.apply_screen(at, dialog),
            EventKind::MarkedRead => self.read_at = Some(at),
            EventKind::Answered { request } => {
                self.answers.truncate(MAX_TRACKED_ANSWERS - 1);
                self.answers.push_front(Timestamped::new(at, request));
            }
            EventKind::ExternalPayload { .. } => {}
        }
    }

    fn apply_agent_event(&mut self, at: Time, event: AgentEvent) {
        match event {
            AgentEvent::TurnChanged { subagent, turn_id, turn } => {
                self.turns.apply_turn(at, subagent.as_deref(), turn_id.as_deref(), turn);
            }
            AgentEvent::PromptSubmitted(prompt) => self.turns.record_prompt(at, &prompt),
            AgentEvent::RequestOpened(request) => self.turns.open_request(at, request),
            AgentEvent::RequestClosed(request) => self.turns.close_request(at, &request),
            AgentEvent::TranscriptLocated { subagent, path } => {
                self.turns.set_transcript(at, subagent.as_deref(), path)
            }
            AgentEvent::ConversationEntered(path) => self.transcript_sources.set_current_transcript(at, path),
            AgentEvent::ConversationLeft { cleared_transcript } => {
                self.turns.leave_conversation(at, cleared_transcript)
            }
            AgentEvent::ContextWindowChanged { model, tokens } => {
                self.transcript_sources.set_context_window(at, model, tokens);
            }
            AgentEvent::RegistryLocated(path) => keep_latest(&mut self.registry_path, at, path),
        }
    }

    /// Resets everything except the conversation.
    fn begin_run(&mut self, at: Time) {
        let has_left_conversation = matches!(self.get_resume_target(), ResumeTarget::EmptyConversation);
        let Self { decoder, turns, transcript_sources, .. } = std::mem::take(self);
        *self = Self { decoder, run_started_at: at, transcript_sources, ..Self::default() };
        self.turns.last_prompt = turns.last_prompt;
        self.turns.last_reply = turns.last_reply;
        self.turns.main.transcript = turns.main.transcript;
        if has_left_conversation {
            self.turns.conversation_left_at = turns.conversation_left_at;
            self.turns.cleared_transcript = turns.cleared_transcript;
        }
    }

    fn apply_title(&mut self, at: Time, title: TitleState) {
        if title.is_waiting {
            self.title_waiting_since.get_or_insert(at);
        } else if self.title_waiting_since.take().is_some() {
            // No other signal reports that such a question was answered in the terminal.
            self.turns.close_non_blocking_requests(at);
        }
        if title.has_conversation_name {
            self.title_named_at = Some(at);
            self.missing_hook_detector.record_named_title(at);
        } else if self.get_quirks().names_conversation_in_title
            && self.title_named_at > self.turns.conversation_left_at
            && !self.turns.main.is_running()
        {
            // No other signal reports a new conversation before its first prompt.
            self.turns.conversation_left_at = Some(at);
            self.new_conversation_preconditions =
                self.title_named_at.into_iter().chain(self.turns.main.get_end_time()).collect();
        }
        self.title_changed_at = Some(at);
    }

    fn apply_screen(&mut self, at: Time, dialog: Option<Dialog>) {
        let previous = self.dialog.take();
        self.screen_changed_at = Some(at);
        let Some(dialog) = dialog else { return };
        // A resize wraps the same dialog differently.
        let same_dialog = previous.filter(|previous| {
            previous.value.kind == dialog.kind
                && strip_whitespace(&previous.value.text) == strip_whitespace(&dialog.text)
        });
        self.dialog = Some(Timestamped::new(get_time(&same_dialog).unwrap_or(at), dialog));
    }

    /// Returns for OSC 7501, the title and the registry the time at which each reported its current wait.
    fn list_blocked_times(&self) -> [Option<Time>; 3] {
        let waiting_registry = self.registry.as_ref().filter(|registry| registry.value.wait.is_some());
        [
            self.status_records.find_blocked().map(|record| record.at),
            self.title_waiting_since,
            waiting_registry.map(|registry| registry.at),
        ]
    }

    pub(super) fn get_registry_activity(&self) -> Option<RegistryActivity> {
        self.registry.as_ref().map(|registry| registry.value.activity)
    }

    /// A request's id is the time of the event that announced it.
    pub(super) fn is_answered(&self, announced_at: Time) -> bool {
        let request_id = announced_at.0.to_string();
        self.answers.iter().any(|answer| answer.value == request_id)
    }

    /// Returns the agent on the screen. In a shell, that is one which the user started.
    pub fn get_adapter(&self) -> Option<&'static dyn Adapter> {
        self.decoder.adapter.or_else(|| self.status_records.get_adapter())
    }

    pub(super) fn get_quirks(&self) -> StateQuirks {
        self.get_adapter().map_or(StateQuirks::NONE, |adapter| adapter.descriptor().quirks)
    }

    /// Whether the session was launched with an adapter, and thus with hooks.
    pub(super) fn has_injected_hooks(&self) -> bool {
        self.decoder.adapter.is_some()
    }

    /// Returns the binary that the keeper runs from, while the program is live.
    pub fn get_keeper_binary(&self) -> Option<&Path> {
        let started = self.lifecycle_events.started.as_ref()?;
        self.is_live().then_some(&started.value)
    }

    pub fn is_live(&self) -> bool {
        self.lifecycle_events.started.is_some() && !self.has_ended()
    }

    pub fn has_ended(&self) -> bool {
        self.lifecycle_events.ended.is_some()
    }

    /// Returns the timestamps of the events that this state depends on. Log compaction keeps those events.
    pub fn list_retained_timestamps(&self) -> HashSet<Time> {
        let mut timestamps = HashSet::new();
        self.collect_timestamps(&mut timestamps);
        timestamps
    }

    // The progress of a run, which determines what a resume continues and whether the first prompt is still pending.

    pub fn get_resume_target(&self) -> ResumeTarget {
        let transcript = &self.turns.main.transcript;
        // An agent that locates a new transcript immediately can be stopped before that hook has run.
        let may_be_outdated = self.get_quirks().locates_transcript_at_first_prompt
            || transcript
                .as_ref()
                .is_some_and(|path| self.turns.cleared_transcript.as_ref() == Some(&path.value));
        if may_be_outdated && self.turns.conversation_left_at > get_time(transcript) {
            return ResumeTarget::EmptyConversation;
        }
        match transcript {
            Some(path) => ResumeTarget::Transcript(path.value.clone()),
            None => ResumeTarget::Unknown,
        }
    }

    /// Whether an earlier run left a turn unfinished, and this run has not started another.
    pub(super) fn has_unfinished_turn(&self) -> bool {
        get_time(&self.aborted_turn) > get_time(&self.turns.main.turn).max(self.turns.conversation_left_at)
    }

    /// Whether the user stopped this run, or the earlier run that left a turn unfinished.
    pub fn is_stopped_by_user(&self) -> bool {
        let stopped_earlier_run =
            self.has_unfinished_turn() && self.aborted_turn.as_ref().is_some_and(|by_user| by_user.value);
        self.lifecycle_events.stop_requested_at.is_some() || stopped_earlier_run
    }

    /// Whether an agent that ended now would leave a turn unfinished.
    pub fn is_mid_turn(&self) -> bool {
        let has_running_turn =
            self.turns.main.is_running() || self.turns.subagents.values().any(TurnState::is_running);
        let is_registry_idle = matches!(
            self.get_registry_activity(),
            Some(RegistryActivity::Idle | RegistryActivity::BackgroundCommand)
        );
        self.has_injected_hooks() && ((has_running_turn && !is_registry_idle) || self.has_unfinished_turn())
    }

    /// Returns when an agent's dialog last closed, or its turn was interrupted.
    pub fn get_last_interruption(&self) -> Option<Time> {
        self.get_adapter()?;
        let interrupted_turn = self.turns.main.turn.as_ref().filter(|turn| turn.value == Turn::Interrupted);
        self.unblocked_at.max(interrupted_turn.map(|turn| turn.at))
    }

    pub fn is_queued(&self) -> bool {
        self.lifecycle_events.queued_at.is_some() && !self.has_ended()
    }

    /// Whether this run has left the queue and completed its set-up script.
    pub fn is_set_up(&self) -> bool {
        self.lifecycle_events.started.is_some() && self.lifecycle_events.setup_started_at.is_none()
    }

    /// Whether the program cannot process its first prompt yet.
    pub(super) fn is_startup_blocked(&self) -> bool {
        let is_blocking = |kind: RequestKind| kind.is_startup_dialog() || kind == RequestKind::Dialog;
        !self.is_set_up() || self.dialog.as_ref().is_some_and(|dialog| is_blocking(dialog.value.kind))
    }

    /// Whether the program has processed the prompt on this run's command line.
    pub fn has_prompted(&self) -> bool {
        self.is_set_up() && (self.has_started_turn || !self.has_injected_hooks())
    }

    /// Like [`Self::has_prompted`], but also true after [`FIRST_PROMPT_TIMEOUT`] without any signal.
    pub fn may_have_prompted(&self, now: Time) -> bool {
        let run_end =
            self.lifecycle_events.stop_requested_at.or(get_time(&self.lifecycle_events.ended)).unwrap_or(now);
        self.has_prompted()
            || (!self.is_startup_blocked() && run_end > self.ready_at.plus(FIRST_PROMPT_TIMEOUT))
    }

    pub fn is_last_prompt(&self, text: &str) -> bool {
        self.turns
            .last_prompt
            .as_ref()
            .is_some_and(|prompt| prompt.value == truncate_line(text, MAX_EXCERPT_CHARACTERS))
    }

    /// Whether the agent may still discard what is submitted from its input box.
    pub fn is_initializing(&self, now: Time) -> bool {
        let has_signaled =
            self.title_changed_at.is_some() || self.status_records.main.is_some() || self.has_started_turn;
        self.get_quirks().discards_early_input
            && !has_signaled
            && now < self.ready_at.plus(FIRST_PROMPT_TIMEOUT)
    }
}
