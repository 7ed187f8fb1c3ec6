//! Flow control for one viewer. A viewer never slows the program: output that exceeds its limits is
//! discarded and replaced by a snapshot. The current time is always an argument.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::protocol::{FlowLimits, Frame, FromKeeper};
use crate::model::Size;
use crate::terminal::{SnapshotScope, Terminal};

/// Added to the size of each frame, so that many small frames fill the window too.
const FRAME_OVERHEAD_BYTES: usize = 64;
/// No output for `snapshot_millis / IDLE_GAP_DIVISOR` ends a burst, and makes its snapshot due.
const IDLE_GAP_DIVISOR: u32 = 8;

pub struct ViewerStream {
    pub limits: FlowLimits,
    /// The size of each unacknowledged frame.
    in_flight_sizes: VecDeque<usize>,
    in_flight_bytes: usize,
    /// A token bucket. Discarded output drains it too, so raw output resumes only after a burst.
    token_bytes: usize,
    batch: Vec<u8>,
    /// The last unsent OSC 52 sequence. It is not screen state, so it is prepended to a snapshot.
    clipboard_sequence: Vec<u8>,
    needs_snapshot: bool,
    needs_history: bool,
    has_history: bool,
    last_output_at: Instant,
    last_sent_at: Option<Instant>,
}

impl ViewerStream {
    pub fn new(limits: FlowLimits, now: Instant) -> Self {
        Self {
            limits,
            in_flight_sizes: VecDeque::new(),
            in_flight_bytes: 0,
            token_bytes: limits.window_bytes,
            batch: Vec::new(),
            clipboard_sequence: Vec::new(),
            needs_snapshot: true,
            needs_history: false,
            has_history: false,
            last_output_at: now,
            last_sent_at: None,
        }
    }

    pub fn push(&mut self, output: &[u8], clipboard_sequence: Option<&[u8]>, now: Instant) {
        if let Some(clipboard_sequence) = clipboard_sequence {
            self.clipboard_sequence = clipboard_sequence.to_vec();
        }
        let refill_bytes = (now - self.last_output_at).as_secs_f64() * self.limits.bytes_per_second as f64;
        let token_bytes =
            self.token_bytes.saturating_add(refill_bytes as usize).min(self.limits.window_bytes);
        self.token_bytes = token_bytes.saturating_sub(output.len());
        self.last_output_at = now;
        let backlog = self.in_flight_bytes + self.batch.len() + output.len();
        if output.len() > token_bytes || backlog > self.limits.window_bytes {
            self.switch_to_snapshots();
        } else if !self.needs_snapshot {
            self.batch.extend_from_slice(output);
        }
    }

    /// Returns the frames that resize the viewer at the current position in the output.
    pub fn resize(&mut self, size: Size, now: Instant) -> Vec<Frame<FromKeeper>> {
        // A resize can move lines from the history to the screen, and this viewer may lack the history.
        if self.needs_snapshot || !self.has_history {
            self.switch_to_snapshots();
            self.last_sent_at = None;
            return Vec::new();
        }
        self.take_batch(now).into_iter().chain([FromKeeper::Resize { size }.into()]).collect()
    }

    pub fn acknowledge(&mut self, frame_count: u32) {
        let count = self.in_flight_sizes.len().min(frame_count as usize);
        self.in_flight_bytes -= self.in_flight_sizes.drain(..count).sum::<usize>();
    }

    pub fn request_history(&mut self) {
        self.switch_to_snapshots();
        self.needs_history = true;
        self.last_sent_at = None;
    }

    /// Returns when the next frame is due, or `None` if there is none or it awaits an acknowledgement.
    pub fn get_due_time(&self, terminal: &Terminal) -> Option<Instant> {
        let after_last_send = |millis| {
            self.last_sent_at.map_or(self.last_output_at, |sent_at| sent_at + Duration::from_millis(millis))
        };
        if !self.needs_snapshot {
            return (!self.batch.is_empty()).then(|| after_last_send(self.limits.batch_millis));
        }
        if !self.in_flight_sizes.is_empty() {
            return None;
        }
        // Allow one more interval for a synchronized update to finish.
        if terminal.is_in_synchronized_update() {
            return Some(after_last_send(2 * self.limits.snapshot_millis));
        }
        let burst_end =
            self.last_output_at + Duration::from_millis(self.limits.snapshot_millis) / IDLE_GAP_DIVISOR;
        Some(after_last_send(self.limits.snapshot_millis).min(burst_end))
    }

    pub fn take_due_frame(&mut self, terminal: &Terminal, now: Instant) -> Option<Frame<FromKeeper>> {
        if self.get_due_time(terminal)? <= now { self.flush(terminal, now) } else { None }
    }

    /// Returns the pending output or snapshot, regardless of its due time.
    pub fn flush(&mut self, terminal: &Terminal, now: Instant) -> Option<Frame<FromKeeper>> {
        if !std::mem::take(&mut self.needs_snapshot) {
            return self.take_batch(now);
        }
        let history = std::mem::take(&mut self.needs_history) || terminal.history_len() == 0;
        self.has_history = history;
        let message = FromKeeper::Snapshot { size: terminal.size(), history };
        // A snapshot's size is not counted, or output after a long history would discard that history.
        self.record_sent(0, now);
        let mut bytes = terminal.build_snapshot(SnapshotScope::from_history_flag(history));
        bytes.splice(..0, std::mem::take(&mut self.clipboard_sequence));
        Some(Frame { message, bytes: bytes.into() })
    }

    fn take_batch(&mut self, now: Instant) -> Option<Frame<FromKeeper>> {
        if self.batch.is_empty() {
            return None;
        }
        let batch = std::mem::take(&mut self.batch);
        self.clipboard_sequence = Vec::new();
        self.record_sent(batch.len(), now);
        Some(Frame { message: FromKeeper::Output, bytes: batch.into() })
    }

    fn record_sent(&mut self, bytes: usize, now: Instant) {
        self.in_flight_sizes.push_back(bytes + FRAME_OVERHEAD_BYTES);
        self.in_flight_bytes += bytes + FRAME_OVERHEAD_BYTES;
        self.last_sent_at = Some(now);
    }

    fn switch_to_snapshots(&mut self) {
        self.needs_snapshot = true;
        self.batch = Vec::new();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: FlowLimits =
        FlowLimits { window_bytes: 1000, bytes_per_second: 1000, batch_millis: 10, snapshot_millis: 80 };
    const MILLISECOND: Duration = Duration::from_millis(1);

    /// Returns a stream whose initial snapshot was sent and acknowledged at the returned time.
    fn start_stream() -> (ViewerStream, Terminal, Instant) {
        let now = Instant::now();
        let terminal = Terminal::new(Size::DEFAULT, 0);
        let mut stream = ViewerStream::new(LIMITS, now);
        let frame = stream.take_due_frame(&terminal, now).unwrap();
        assert!(matches!(frame.message, FromKeeper::Snapshot { .. }));
        stream.acknowledge(1);
        (stream, terminal, now)
    }

    #[test]
    fn batches_output_within_the_batch_interval() {
        let (mut stream, terminal, now) = start_stream();
        assert_eq!(stream.get_due_time(&terminal), None);
        stream.push(b"a", None, now);
        stream.push(b"b", None, now);
        assert!(stream.take_due_frame(&terminal, now + 9 * MILLISECOND).is_none());
        let frame = stream.take_due_frame(&terminal, now + 10 * MILLISECOND).unwrap();
        assert!(matches!(frame.message, FromKeeper::Output));
        assert_eq!(frame.bytes, "ab");
    }

    #[test]
    fn full_window_causes_a_snapshot_after_the_acknowledgement() {
        let (mut stream, terminal, now) = start_stream();
        stream.push(&[b'a'; 600], None, now);
        stream.flush(&terminal, now).unwrap();
        let later = now + Duration::from_secs(1);
        stream.push(&[b'b'; 600], None, later);
        assert_eq!(stream.get_due_time(&terminal), None);
        stream.acknowledge(1);
        let frame = stream.take_due_frame(&terminal, later).unwrap();
        assert!(matches!(frame.message, FromKeeper::Snapshot { .. }));
    }

    #[test]
    fn exceeding_the_rate_causes_a_snapshot_with_the_clipboard_sequence() {
        let (mut stream, terminal, now) = start_stream();
        stream.push(&[b'a'; 600], None, now);
        stream.flush(&terminal, now).unwrap();
        stream.acknowledge(1);
        stream.push(&[b'b'; 600], Some(b"clipboard"), now);
        assert_eq!(stream.get_due_time(&terminal), Some(now + 10 * MILLISECOND));
        let frame = stream.flush(&terminal, now).unwrap();
        assert!(matches!(frame.message, FromKeeper::Snapshot { .. }));
        assert!(frame.bytes.starts_with(b"clipboard"));
    }

    #[test]
    fn resize_follows_the_pending_output() {
        let (mut stream, _, now) = start_stream();
        stream.push(b"a", None, now);
        let messages: Vec<_> =
            stream.resize(Size::DEFAULT, now).into_iter().map(|frame| frame.message).collect();
        assert!(matches!(messages[..], [FromKeeper::Output, FromKeeper::Resize { .. }]));
    }
}
