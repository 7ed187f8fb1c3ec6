//! The task that owns a session's state. It turns every source into events, and the events into a snapshot.

mod message;
mod screen_watch;
mod sources;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{Notify, broadcast, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tracing::Instrument;

pub use self::message::{ActorMessage, Envelope, ReplySender, RunState};
use self::screen_watch::ActiveAdapter;
use self::sources::SourceReaders;
use super::observation::ScreenObservation;
use super::record::{LaunchParameters, SessionRecord};
use super::snapshot::{Change, SessionSnapshot};
use crate::agent;
use crate::context::AppContext;
use crate::events::{Dialog, Event, EventKind, log};
use crate::git::read_head_name;
use crate::keeper::client::Capture;
use crate::model::{
    Activity, ApiError, ChangeSummary, Explanation, JobStatus, MissingCapability, Progress, Session,
    SetupStatus, Signal, Status,
};
use crate::paths::SessionDirectory;
use crate::state::{self, ReducerState, ResumeTarget};
use crate::store;
use crate::threads::run_blocking;
use crate::time::Time;
use crate::watch::files::{FileWatcher, Watch};

/// The number of signals that `explain` returns, and that compaction therefore retains.
const MAX_RECENT_SIGNALS: usize = 50;

enum ActorInput {
    Message(Box<ActorMessage>),
    DialogCaptured(Option<Dialog>),
    KeeperExited,
    /// A watched file has changed, or the snapshot has expired.
    Refresh,
}

pub struct SessionActor {
    record: SessionRecord,
    directory: SessionDirectory,
    reducer: ReducerState,
    log_reader: log::Reader,
    source_readers: SourceReaders,
    recent_signals: VecDeque<(Time, Signal)>,

    // Values that other tasks compute, and that the actor only publishes.
    activity: Option<Activity>,
    branch: Option<String>,
    change_summary: Option<ChangeSummary>,
    progress: Option<Progress>,
    tmux_attach_command: Option<String>,

    file_watcher: Arc<FileWatcher>,
    file_changed: Arc<Notify>,
    log_watch: Option<Watch>,
    /// Holds the task that watches the keeper. It ends when the keeper exits.
    keeper_watcher: JoinSet<()>,
    adapter_sender: watch::Sender<ActiveAdapter>,
    dialog_sender: mpsc::Sender<Option<Dialog>>,
    is_shut_down: bool,
}

impl SessionActor {
    /// Reads the session's log and starts its task. Blocks on file I/O.
    pub fn spawn(
        context: &AppContext,
        record: SessionRecord,
        change_sender: broadcast::Sender<Change>,
    ) -> (mpsc::UnboundedSender<Envelope>, watch::Receiver<Arc<SessionSnapshot>>) {
        let span = tracing::info_span!(parent: None, "actor", session = %record.id);
        let directory = context.paths.session(&record.id);
        let (dialog_sender, dialog_receiver) = mpsc::channel(1);
        let branch = match &record.worktree {
            Some(worktree) => Some(worktree.branch.clone()),
            None => read_head_name(&record.cwd),
        };
        let tmux_session_name = record.tmux_session_name.as_deref();
        let mut actor = Self {
            reducer: ReducerState::new(&record.agent, record.created_at),
            log_reader: log::Reader::new(directory.clone()),
            source_readers: SourceReaders::default(),
            recent_signals: VecDeque::new(),
            activity: None,
            branch,
            change_summary: None,
            progress: None,
            tmux_attach_command: tmux_session_name.map(|name| context.tmux.format_attach_command(name)),
            file_watcher: context.file_watcher.clone(),
            file_changed: Arc::default(),
            log_watch: None,
            keeper_watcher: JoinSet::new(),
            adapter_sender: watch::Sender::new(None),
            dialog_sender,
            is_shut_down: false,
            directory,
            record,
        };
        actor.read_log();
        let (snapshot_sender, snapshot_receiver) = watch::channel(actor.build_snapshot().0);
        let (message_sender, message_receiver) = mpsc::unbounded_channel();
        let task = actor.run(message_receiver, dialog_receiver, snapshot_sender, change_sender);
        tokio::spawn(task.instrument(span));
        (message_sender, snapshot_receiver)
    }

    /// Waits for input on the runtime, and handles each input on a blocking thread. A slow disk or a large
    /// event thus delays only this session.
    async fn run(
        mut self,
        mut message_receiver: mpsc::UnboundedReceiver<Envelope>,
        mut dialog_receiver: mpsc::Receiver<Option<Dialog>>,
        snapshot_sender: watch::Sender<Arc<SessionSnapshot>>,
        change_sender: broadcast::Sender<Change>,
    ) {
        let mut input = ActorInput::Refresh;
        let mut acknowledgement: Option<oneshot::Sender<()>> = None;
        loop {
            let Ok(step) = run_blocking(move || Ok(self.handle_input(input))).await else { return };
            if let Some((_, snapshot, _)) = &step
                && *snapshot_sender.borrow() != *snapshot
            {
                snapshot_sender.send_replace(snapshot.clone());
                change_sender.send(Change::Session(snapshot.clone())).ok();
            }
            if let Some(acknowledgement) = acknowledgement.take() {
                acknowledgement.send(()).ok();
            }
            let Some((actor, _, expires_at)) = step else { return };
            self = actor;

            let timeout = expires_at.map(Time::remaining);
            input = tokio::select! {
                envelope = message_receiver.recv() => {
                    let Some(envelope) = envelope else { return };
                    acknowledgement = Some(envelope.acknowledgement);
                    ActorInput::Message(Box::new(envelope.message))
                }
                Some(dialog) = dialog_receiver.recv() => ActorInput::DialogCaptured(dialog),
                Some(_) = self.keeper_watcher.join_next() => ActorInput::KeeperExited,
                () = self.file_changed.notified() => ActorInput::Refresh,
                () = tokio::time::sleep(timeout.unwrap_or_default()), if timeout.is_some() => ActorInput::Refresh,
            };
        }
    }

    /// Returns the actor, its new snapshot and the time at which that expires, or `None` after a shutdown.
    fn handle_input(mut self, input: ActorInput) -> Option<(Self, Arc<SessionSnapshot>, Option<Time>)> {
        match input {
            ActorInput::Message(message) => {
                self.read_log();
                self.handle_message(*message);
            }
            ActorInput::DialogCaptured(dialog) => self.record_dialog(dialog),
            ActorInput::KeeperExited => self.handle_keeper_exit(),
            ActorInput::Refresh => {}
        }
        if self.is_shut_down {
            return None;
        }
        self.read_sources();
        self.store_resume_state();
        if self.log_reader.is_compaction_due() {
            self.compact_log();
        }
        let (snapshot, expires_at) = self.build_snapshot();
        Some((self, snapshot, expires_at))
    }

    fn handle_message(&mut self, message: ActorMessage) {
        match message {
            ActorMessage::AppendEvents(kinds) => self.append_event_kinds(kinds),
            ActorMessage::UpdateRecord(edit, reply) => send_reply(reply, self.update_record(edit)),
            ActorMessage::SetJobStatus(status, reply) => send_reply(reply, self.set_job_status(status)),
            ActorMessage::BeginRun(parameters, reply) => send_reply(reply, self.begin_run(parameters)),
            ActorMessage::WatchKeeper => self.watch_keeper(),
            ActorMessage::RecordRunningKeeper => self.record_running_keeper(),
            ActorMessage::ObserveScreen(capture, reply) => send_reply(reply, self.observe_screen(*capture)),
            ActorMessage::SetActivity(activity) => self.activity = activity.map(|activity| *activity),
            ActorMessage::SetChanges { summary, branch } => {
                let conflicts = self.change_summary.take().map_or_default(|previous| previous.conflicts);
                self.change_summary = Some(ChangeSummary { conflicts, ..summary });
                self.branch = Some(branch);
            }
            ActorMessage::SetConflicts(conflicts) => {
                if let Some(summary) = &mut self.change_summary {
                    summary.conflicts = conflicts;
                }
            }
            ActorMessage::ClearChanges => self.change_summary = None,
            ActorMessage::SetProgress(progress) => self.progress = progress,
            ActorMessage::ClearProgress(progress) => {
                self.progress.take_if(|current| *current == progress);
            }
            ActorMessage::GetRunState(reply) => send_reply(reply, self.get_run_state()),
            ActorMessage::Explain(reply) => send_reply(reply, self.explain_state()),
            ActorMessage::Shutdown => self.is_shut_down = true,
        }
    }

    fn watch_keeper(&mut self) {
        if self.reducer.has_ended() || self.reducer.is_queued() {
            return;
        }
        let watch_result = self.file_watcher.watch(&self.directory.events(), &self.file_changed);
        self.log_watch = watch_result.inspect_err(|error| tracing::error!("{error:#}")).ok();
        let watcher = screen_watch::watch_keeper(
            self.directory.clone(),
            self.adapter_sender.subscribe(),
            self.dialog_sender.clone(),
        );
        self.keeper_watcher.spawn(watcher.in_current_span());
    }

    fn record_running_keeper(&mut self) {
        if self.reducer.has_ended() {
            self.append_event_kinds([EventKind::Relaunched]);
        }
        if !self.reducer.is_live() {
            // An empty path means that the keeper's executable is unknown.
            self.append_event_kinds([EventKind::Started { binary: PathBuf::new() }]);
        }
    }

    fn handle_keeper_exit(&mut self) {
        self.read_log();
        if !self.reducer.has_ended() {
            self.append_event_kinds([EventKind::KeeperLost]);
        }
    }

    fn observe_screen(&mut self, capture: Capture) -> ScreenObservation {
        let adapter = self.reducer.get_adapter();
        let dialog = adapter.and_then(|adapter| adapter.parse_dialog(&capture.terminal));
        self.record_dialog(dialog.as_ref().map(|on_screen| on_screen.dialog.clone()));
        ScreenObservation { wait_state: state::find_wait(&self.reducer), capture, adapter, dialog }
    }

    fn record_dialog(&mut self, dialog: Option<Dialog>) {
        if dialog.as_ref() != self.reducer.dialog.as_ref().map(|current| &current.value) {
            self.append_event_kinds([EventKind::Screen { dialog }]);
        }
    }

    /// The record and the log change in one step, or the previous run would count as having received the new prompt.
    fn begin_run(&mut self, mut parameters: LaunchParameters) -> Result<(), ApiError> {
        if parameters.prompt.is_none() && self.has_pending_prompt() {
            parameters.prompt = self.record.launch_parameters.prompt.clone();
        }
        self.update_record(|record| record.launch_parameters = parameters)?;
        let mut kinds = vec![EventKind::Relaunched];
        if self.reducer.is_mid_turn() {
            kinds.push(EventKind::TurnAborted { by_user: self.reducer.is_stopped_by_user() });
        }
        self.append_event_kinds(kinds);
        Ok(())
    }

    fn update_record(&mut self, edit: impl FnOnce(&mut SessionRecord)) -> Result<(), ApiError> {
        let mut record = self.record.clone();
        edit(&mut record);
        store::save(&self.directory.record(), &record)?;
        self.record = record;
        Ok(())
    }

    fn set_job_status(&mut self, status: JobStatus) -> Result<(), ApiError> {
        if let Some(job) = &mut self.record.job {
            job.status = status;
        }
        Ok(store::save(&self.directory.record(), &self.record)?)
    }

    /// Copies the state that a resume depends on to the record, which unlike the log is flushed to disk.
    fn store_resume_state(&mut self) {
        let is_prompt_received =
            self.record.launch_parameters.prompt.is_some() && self.reducer.has_prompted();
        let transcript_path = match self.reducer.get_resume_target() {
            ResumeTarget::Unknown => self.record.transcript_path.clone(),
            ResumeTarget::EmptyConversation => None,
            ResumeTarget::Transcript(path) => Some(path),
        };
        let remaining_arguments = self.remove_prompt_from_arguments();
        if !is_prompt_received
            && transcript_path == self.record.transcript_path
            && remaining_arguments.is_none()
        {
            return;
        }
        let result = self.update_record(|record| {
            if let Some(arguments) = remaining_arguments {
                record.options.args = arguments;
            }
            if is_prompt_received {
                record.launch_parameters.prompt = None;
            }
            record.transcript_path = transcript_path;
        });
        // On a full disk, the next input retries.
        if let Err(error) = result {
            tracing::debug!("cannot store the resume state: {error}");
        }
    }

    /// If the agent has reported one of its extra arguments as a prompt, returns the other arguments.
    fn remove_prompt_from_arguments(&self) -> Option<Vec<String>> {
        let mut arguments =
            self.record.get_adapter()?.descriptor().argument_spec.parse(&self.record.options.args);
        let had_prompt = arguments.drop_prompt(|argument| self.reducer.is_last_prompt(argument));
        had_prompt.then(|| arguments.into_arguments())
    }

    fn append_event_kinds(&mut self, kinds: impl IntoIterator<Item = EventKind>) {
        self.append_events(&Vec::from_iter(kinds.into_iter().map(EventKind::now)));
    }

    /// If the log cannot be written, as on a full disk, `events` still apply until the server exits.
    fn append_events(&mut self, events: &[Event]) {
        // Only this task compacts the log, so an append after a lock timeout loses nothing.
        if let Err(error) = log::append_within(&self.directory, events, log::SHORT_LOCK_TIMEOUT) {
            tracing::error!("{error:#}");
            for event in events {
                self.reducer.apply(event.clone());
            }
        }
        self.read_log();
    }

    fn read_log(&mut self) {
        let result = self.log_reader.read(|event| {
            if self.recent_signals.len() == MAX_RECENT_SIGNALS {
                self.recent_signals.pop_front();
            }
            self.recent_signals.push_back((event.at, state::describe_event(&event)));
            self.reducer.apply(event);
        });
        if let Err(error) = result {
            tracing::error!("cannot read {}: {error:#}", self.directory.events().display());
        }
    }

    fn read_sources(&mut self) {
        self.read_log();
        // An event from one file can name another file, such as a sub-agent's transcript.
        loop {
            let events =
                self.source_readers.read_events(&self.reducer, &self.file_watcher, &self.file_changed);
            if events.is_empty() {
                break;
            }
            self.append_events(&events);
        }
        if self.reducer.has_ended() {
            // The keeper may exit later, which must not count as the end of the next run.
            self.log_watch = None;
            self.keeper_watcher = JoinSet::new();
        }
        let get_name = |adapter: ActiveAdapter| adapter.map(|adapter| adapter.descriptor().name);
        let adapter = self.reducer.get_adapter();
        if get_name(*self.adapter_sender.borrow()) != get_name(adapter) {
            self.adapter_sender.send_replace(adapter);
        }
    }

    fn compact_log(&mut self) {
        let mut retained_timestamps = self.reducer.list_retained_timestamps();
        retained_timestamps.extend(self.recent_signals.iter().map(|(timestamp, _)| *timestamp));
        if let Err(error) = self.log_reader.compact_log(|timestamp| retained_timestamps.contains(&timestamp))
        {
            tracing::error!("cannot compact {}: {error:#}", self.directory.events().display());
        }
    }

    fn has_pending_prompt(&self) -> bool {
        self.record.launch_parameters.prompt.is_some() && !self.reducer.may_have_prompted(Time::now())
    }

    fn get_run_state(&self) -> RunState {
        RunState {
            has_pending_prompt: self.has_pending_prompt(),
            is_initializing: self.reducer.is_initializing(Time::now()),
            last_interrupted_at: self.reducer.get_last_interruption(),
            resume_target: self.reducer.get_resume_target(),
            keeper_binary: self.reducer.get_keeper_binary().map(ToOwned::to_owned),
        }
    }

    fn explain_state(&self) -> Explanation {
        let evaluation = state::evaluate_status(&self.reducer, Time::now());
        let mut signals: Vec<_> = self.recent_signals.iter().cloned().collect();
        signals.sort_by_key(|(timestamp, _)| *timestamp);
        let signals = signals.into_iter().map(|(_, signal)| signal).collect();
        Explanation::new(evaluation.status.state, evaluation.rule, signals)
    }

    fn get_setup_status(&self) -> Option<SetupStatus> {
        let LaunchParameters { setup_script, setup_status, .. } = &self.record.launch_parameters;
        if setup_status.is_some() || setup_script.is_none() {
            return *setup_status;
        }
        Some(if self.reducer.is_set_up() { SetupStatus::Done } else { SetupStatus::Due })
    }

    /// Also returns the time at which the snapshot changes without a new event.
    fn build_snapshot(&self) -> (Arc<SessionSnapshot>, Option<Time>) {
        let now = Time::now();
        let evaluation = state::evaluate_status(&self.reducer, now);
        let (missing_capability, reportable_at) =
            match state::find_missing_capability(&self.reducer, Path::exists) {
                Some((_, reportable_at)) if reportable_at > now => (None, Some(reportable_at)),
                Some((capability, _)) => (Some(capability), None),
                None => (None, None),
            };
        let snapshot = SessionSnapshot {
            session: self.build_session(evaluation.status, missing_capability),
            record: self.record.clone(),
            transcript_sources: self.reducer.transcript_sources.clone(),
            has_agent: self.reducer.get_adapter().is_some(),
        };
        (Arc::new(snapshot), evaluation.expires_at.into_iter().chain(reportable_at).min())
    }

    fn build_session(&self, status: Status, missing_capability: Option<MissingCapability>) -> Session {
        let record = &self.record;
        let mut flags = Vec::new();
        flags.extend(self.activity.iter().flat_map(Activity::list_flag_names));
        flags.extend(self.change_summary.iter().flat_map(ChangeSummary::list_flag_names));
        flags.extend(missing_capability.map(|capability| capability.to_string()));
        Session {
            id: record.id.clone(),
            name: record.name.clone(),
            agent: record.agent.clone(),
            agent_label: agent::get_label(&record.agent).to_owned(),
            capabilities: agent::get_capabilities(&record.agent),
            cwd: record.cwd.display().to_string(),
            repo: record.repository_directory.as_ref().map(|directory| directory.display().to_string()),
            branch: self.branch.clone(),
            base: record.get_base().map(|base| base.name.clone()),
            unfetched_branches: record.unfetched_branches.clone(),
            omissions: record.omissions.clone(),
            worktree: record.worktree.is_some(),
            setup: self.get_setup_status(),
            work: self.change_summary.clone(),
            progress: self.progress.clone(),
            port: record.port,
            host: None,
            flags,
            missing_capability,
            activity: self.activity.clone(),
            job: record.job.as_ref().map(|job| job.status),
            parent: record.job.as_ref().and_then(|job| job.parent.clone()),
            created: record.created_at.millis(),
            tmux_attach: if status.live { self.tmux_attach_command.clone() } else { None },
            queued_prompt: record.queued_prompt.as_ref().map(|prompt| prompt.text.clone()),
            status,
        }
    }
}

/// The receiver is closed if the requesting future was dropped, and `value` is then discarded.
fn send_reply<T>(reply: ReplySender<T>, value: T) {
    reply.send(value).ok();
}
