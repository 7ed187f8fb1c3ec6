//! Writes the program's status reports to the event log, at a bounded rate.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::events::{Event, EventKind, log};
use crate::paths::SessionDirectory;

/// At most this many events are written per period. Of the excess, the latest this many are kept.
const MAX_BURST_EVENTS: usize = 100;
const RATE_LIMIT_PERIOD: Duration = Duration::from_secs(1);

pub struct EventWriter {
    directory: SessionDirectory,
    pending_events: VecDeque<Event>,
    period_start: Instant,
    written_count: usize,
    normalized_title: String,
}

impl EventWriter {
    pub fn new(directory: SessionDirectory) -> Self {
        Self {
            directory,
            pending_events: VecDeque::new(),
            period_start: Instant::now(),
            written_count: 0,
            normalized_title: String::new(),
        }
    }

    pub fn push(&mut self, kind: EventKind) {
        if self.pending_events.len() == MAX_BURST_EVENTS {
            self.pending_events.pop_front();
        }
        self.pending_events.push_back(kind.now());
    }

    /// Ignores a title whose alphanumeric characters are unchanged, since spinners redraw it constantly.
    pub fn push_title(&mut self, text: String) {
        let normalized_title: String = text.chars().filter(|character| character.is_alphanumeric()).collect();
        if normalized_title != self.normalized_title {
            self.normalized_title = normalized_title;
            self.push(EventKind::Title { text });
        }
    }

    pub fn get_due_time(&self) -> Option<Instant> {
        let delay = if self.written_count < MAX_BURST_EVENTS { Duration::ZERO } else { RATE_LIMIT_PERIOD };
        (!self.pending_events.is_empty()).then(|| self.period_start + delay)
    }

    /// There is no later retry, so this waits longer for the log's lock than [`Self::flush`].
    pub fn flush_at_exit(mut self) {
        log::append(&self.directory, self.pending_events.make_contiguous()).ok();
    }

    /// After a failure, such as a full disk or a held lock, the events are retried in the next period.
    pub fn flush(&mut self, now: Instant) {
        if now >= self.period_start + RATE_LIMIT_PERIOD {
            self.period_start = now;
            self.written_count = 0;
        }
        match log::try_append(&self.directory, self.pending_events.make_contiguous()) {
            Ok(()) => self.written_count += self.pending_events.drain(..).count(),
            Err(_) => self.written_count = MAX_BURST_EVENTS,
        }
    }
}
