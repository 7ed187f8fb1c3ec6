//! The keeper's state, and how PTY output and client messages change it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::sync::mpsc::UnboundedSender;

use super::event_writer::EventWriter;
use super::flow_control::ViewerStream;
use super::protocol::{
    Frame, FromKeeper, Launch, ScreenCounters, ToKeeper, VERSION, WritePrecondition, WriteResult,
};
use super::pty::Pty;
use crate::events::EventKind;
use crate::model::{Exit, Size};
use crate::terminal::{RESET_INPUT_MODES, Report, SideEffects, SnapshotScope, Terminal};

/// Identifies one connection to this keeper.
pub type ClientId = u64;

/// How long a capture waits for the program to end a synchronized update (private mode 2026).
const SYNCHRONIZED_UPDATE_TIMEOUT: Duration = Duration::from_millis(100);
const FOCUS_IN_REPORT: &[u8] = b"\x1b[I";
const FOCUS_OUT_REPORT: &[u8] = b"\x1b[O";

struct Client {
    /// Bounded by the stream's window, and by one reply for each request.
    outbox: UnboundedSender<Frame<FromKeeper>>,
    stream: Option<ViewerStream>,
    size: Option<Size>,
    pending_capture: Option<PendingCapture>,
}

struct PendingCapture {
    history: bool,
    after_revision: Option<u64>,
}

impl Client {
    fn send(&self, frame: impl Into<Frame<FromKeeper>>) {
        // A closed connection is removed when its reader ends.
        self.outbox.send(frame.into()).ok();
    }
}

pub struct Keeper {
    pub pty: Pty,
    pub terminal: Terminal,
    pub counters: ScreenCounters,
    pub event_writer: EventWriter,
    effects: SideEffects,
    clients: HashMap<ClientId, Client>,
    /// Viewers in the order in which they claimed the size. The last one owns it.
    size_owners: Vec<ClientId>,
    /// The viewer that has the focus, as last reported to the program.
    focused_viewer: Option<ClientId>,
    /// The foreground job at the last status report, unless that is the program itself.
    status_job: Option<Pid>,
    /// The foreground job at the last title change, unless that is the program itself.
    title_job: Option<Pid>,
    /// The foreground job that has received an unsubmitted line.
    partial_input_job: Option<Pid>,
    synchronized_update_started_at: Option<Instant>,
    is_discarding_output: bool,
}

impl Keeper {
    pub fn new(launch: &Launch, pty: Pty, event_writer: EventWriter) -> Self {
        let mut terminal = Terminal::new(launch.size, launch.history_lines);
        let mut effects = SideEffects::default();
        terminal.feed(launch.initial_output.as_bytes(), &mut SideEffects::default());
        if let Some(colors) = launch.colors {
            terminal.set_colors(colors, &mut effects);
        }
        Self {
            pty,
            terminal,
            counters: ScreenCounters::default(),
            event_writer,
            effects,
            clients: HashMap::new(),
            size_owners: Vec::new(),
            focused_viewer: None,
            status_job: None,
            title_job: None,
            partial_input_job: None,
            synchronized_update_started_at: None,
            is_discarding_output: false,
        }
    }

    pub fn handle_output(&mut self, bytes: &[u8], now: Instant) {
        if self.is_discarding_output {
            return;
        }
        let has_exited = |job: &mut Pid| test_kill_process_group(*job).is_err();
        if self.status_job.take_if(has_exited).is_some() {
            self.event_writer.push(EventKind::ReporterExited);
        }
        if self.title_job.take_if(has_exited).is_some() {
            self.event_writer.push_title(String::new());
        }
        self.terminal.feed(bytes, &mut self.effects);
        if self.terminal.is_in_synchronized_update() {
            self.synchronized_update_started_at.get_or_insert(now);
        } else {
            self.synchronized_update_started_at = None;
        }
        self.apply_effects(now);
    }

    fn apply_effects(&mut self, now: Instant) {
        if !self.effects.output.is_empty() {
            self.counters.revision += 1;
            let clipboard_sequence = self.effects.clipboard_sequence.take();
            for stream in self.clients.values_mut().filter_map(|client| client.stream.as_mut()) {
                stream.push(&self.effects.output, clipboard_sequence.as_deref(), now);
            }
            self.effects.output.clear();
        }
        if !self.effects.replies.is_empty() {
            self.pty.write(&self.effects.replies);
            self.effects.replies.clear();
        }
        for report in self.effects.reports.drain(..) {
            let job = self.pty.get_foreground_job().filter(|&job| job != self.pty.program);
            match report {
                Report::Title(text) => {
                    self.title_job = job;
                    self.event_writer.push_title(text);
                }
                Report::Status(body) => {
                    self.counters.sequence += 1;
                    self.status_job = job;
                    self.event_writer.push(EventKind::Status { body });
                }
            }
        }
    }

    pub fn connect(&mut self, id: ClientId, outbox: UnboundedSender<Frame<FromKeeper>>) {
        let client = Client { outbox, stream: None, size: None, pending_capture: None };
        client.send(FromKeeper::Hello { version: VERSION });
        self.clients.insert(id, client);
    }

    pub fn disconnect(&mut self, id: ClientId, now: Instant) {
        self.clients.remove(&id);
        self.release(id, now);
    }

    fn release(&mut self, id: ClientId, now: Instant) {
        self.clear_focus(id);
        self.size_owners.retain(|&owner| owner != id);
        self.apply_owner_size(now);
    }

    pub fn handle_message(&mut self, id: ClientId, frame: Frame<ToKeeper>, now: Instant) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        match frame.message {
            ToKeeper::Watch { flow_limits } => match &mut client.stream {
                Some(stream) => stream.limits = flow_limits,
                None => client.stream = Some(ViewerStream::new(flow_limits, now)),
            },
            ToKeeper::Ack { frames } => {
                if let Some(stream) = &mut client.stream {
                    stream.acknowledge(frames);
                }
            }
            ToKeeper::History => {
                if let Some(stream) = &mut client.stream {
                    stream.request_history();
                }
            }
            ToKeeper::Capture { history, after_revision } => {
                client.pending_capture = Some(PendingCapture { history, after_revision })
            }
            ToKeeper::DiscardOutput => self.is_discarding_output = true,
            ToKeeper::Continue => {
                kill_process_group(self.pty.program, Signal::CONT).ok();
            }
            ToKeeper::Size { size } => {
                client.size = Some(size.clamp_to_limits());
                self.apply_owner_size(now);
            }
            ToKeeper::ClaimSizeIfUnowned => {
                if !self.size_owners.contains(&id) {
                    self.size_owners.insert(0, id);
                    self.apply_owner_size(now);
                }
            }
            ToKeeper::Focus { focused: true } => {
                self.claim_size(id, now);
                self.set_focus(id);
            }
            ToKeeper::Focus { focused: false } => self.clear_focus(id),
            ToKeeper::Release => self.release(id, now),
            ToKeeper::Colors { colors } => {
                self.terminal.set_colors(colors, &mut self.effects);
                self.apply_effects(now);
            }
            ToKeeper::Input { keys } => {
                if keys {
                    self.claim_size(id, now);
                }
                if !self.write_input(&frame.bytes) {
                    self.clients[&id].send(FromKeeper::Undelivered { bytes: frame.bytes.len() });
                }
            }
            ToKeeper::Write { precondition } => {
                let outcome = match &precondition {
                    Some(precondition) if !self.is_satisfied(precondition) => WriteResult::PreconditionFailed,
                    _ if self.write_input(&frame.bytes) => WriteResult::Written,
                    _ => WriteResult::BufferFull,
                };
                if outcome == WriteResult::Written
                    && let Some(precondition) = precondition
                {
                    self.counters.last_write_sequence = Some(precondition.sequence);
                }
                self.clients[&id].send(FromKeeper::Written { outcome });
            }
        }
    }

    fn is_satisfied(&self, precondition: &WritePrecondition) -> bool {
        let screen = self.terminal.get_screen_lines();
        precondition.sequence == self.counters.sequence
            && precondition.rows.iter().all(|(row, text)| screen.get(*row) == Some(text))
    }

    /// Returns whether `bytes` were queued for the program.
    fn write_input(&mut self, bytes: &[u8]) -> bool {
        /// Enter, line feed, Ctrl-C, Ctrl-D and Ctrl-U, each of which submits or discards the line.
        const LINE_ENDING_KEYS: &[u8] = b"\r\n\x03\x04\x15";
        const PASTE_START: &[u8] = b"\x1b[200~";
        self.counters.sequence += u64::from(!bytes.is_empty());
        if bytes.last().is_some_and(|last| LINE_ENDING_KEYS.contains(last)) {
            self.partial_input_job = None;
        } else if bytes.starts_with(PASTE_START)
            || bytes.first().is_some_and(|first| !first.is_ascii_control())
        {
            self.partial_input_job = self.pty.get_foreground_job();
        }
        !self.is_discarding_output && self.pty.write(bytes)
    }

    fn set_focus(&mut self, id: ClientId) {
        let had_focus = self.focused_viewer.replace(id).is_some();
        if !had_focus && self.terminal.reports_focus() {
            self.pty.write(FOCUS_IN_REPORT);
        }
    }

    fn clear_focus(&mut self, id: ClientId) {
        if self.focused_viewer != Some(id) {
            return;
        }
        self.focused_viewer = None;
        if self.terminal.reports_focus() {
            self.pty.write(FOCUS_OUT_REPORT);
        }
    }

    fn claim_size(&mut self, id: ClientId, now: Instant) {
        if self.size_owners.last() != Some(&id) {
            self.size_owners.retain(|&owner| owner != id);
            self.size_owners.push(id);
            self.apply_owner_size(now);
        }
    }

    fn apply_owner_size(&mut self, now: Instant) {
        let Some(size) = self.size_owners.iter().rev().find_map(|owner| self.clients[owner].size) else {
            return;
        };
        if size == self.terminal.size() || self.is_discarding_output {
            return;
        }
        self.terminal.resize(size);
        self.pty.resize(size);
        self.counters.revision += 1;
        for client in self.clients.values_mut() {
            let Some(stream) = &mut client.stream else { continue };
            for frame in stream.resize(size, now) {
                client.send(frame);
            }
        }
    }

    /// Sends the frames and writes the events that are due at `now`. Returns the next due time.
    pub fn send_due_frames(&mut self, now: Instant) -> Option<Instant> {
        let mut next_due = None;
        let mut wake_at = |due: Option<Instant>| next_due = next_due.into_iter().chain(due).min();
        let update_deadline = self
            .synchronized_update_started_at
            .map(|started_at| started_at + SYNCHRONIZED_UPDATE_TIMEOUT)
            .filter(|&deadline| deadline > now);
        for client in self.clients.values_mut() {
            if let Some(stream) = &mut client.stream {
                let frame = stream.take_due_frame(&self.terminal, now);
                wake_at(stream.get_due_time(&self.terminal));
                if let Some(frame) = frame {
                    client.send(frame);
                }
            }

            let Some(capture) = &client.pending_capture else { continue };
            if capture.after_revision >= Some(self.counters.revision) {
                continue;
            }
            if update_deadline.is_some() {
                wake_at(update_deadline);
                continue;
            }
            let has_partial_input =
                self.partial_input_job.is_some() && self.partial_input_job == self.pty.get_foreground_job();
            let message = FromKeeper::Captured {
                size: self.terminal.size(),
                counters: ScreenCounters { has_partial_input, ..self.counters },
            };
            let scope = SnapshotScope::from_history_flag(capture.history);
            client.send(Frame { message, bytes: self.terminal.build_snapshot(scope).into() });
            client.pending_capture = None;
        }
        if self.event_writer.get_due_time().is_some_and(|due| due <= now) {
            self.event_writer.flush(now);
        }
        wake_at(self.event_writer.get_due_time());
        next_due
    }

    /// Resets the input modes, and sends every viewer its pending output or snapshot.
    pub fn flush_final_screen(&mut self, now: Instant) {
        self.is_discarding_output = false;
        self.handle_output(RESET_INPUT_MODES, now);
        for client in self.clients.values_mut() {
            if let Some(stream) = &mut client.stream
                && let Some(frame) = stream.flush(&self.terminal, now)
            {
                client.send(frame);
            }
        }
    }

    pub fn log_exit(mut self, exit: Exit) {
        self.event_writer.push(EventKind::Exited { exit });
        self.event_writer.flush_at_exit();
    }
}
