//! The messages between a keeper and its clients. Keepers of older versions keep running after an
//! upgrade, so messages and fields may be added, but their serialized form never changes.
//!
//! A frame is two big-endian `u32` lengths, followed by a JSON message and raw bytes of those lengths.

use std::ffi::OsString;
use std::io;
use std::marker::PhantomData;
use std::path::PathBuf;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio_util::codec::{Decoder, Encoder};

use crate::model::{Colors, Size};

pub const VERSION: u32 = 1;

/// Arrives on the keeper's standard input, which keeps the environment's secrets off the disk.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<OsString>,
    pub cwd: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    pub size: Size,
    pub colors: Option<Colors>,
    pub history_lines: usize,
    /// Shown before the program's own output.
    #[serde(rename = "earlier_output")]
    pub initial_output: String,
    /// The path of `launchctl`, on macOS.
    pub launchctl: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToKeeper {
    /// Starts the stream with a snapshot, or changes its limits.
    Watch {
        #[serde(rename = "pace")]
        flow_limits: FlowLimits,
    },
    /// Acknowledges this number of stream frames.
    Ack {
        frames: u32,
    },
    /// Requests one snapshot with history in the stream.
    History,
    /// Sets the terminal size that applies while this viewer owns the size.
    Size {
        size: Size,
    },
    /// Makes this viewer the size owner with the lowest priority.
    #[serde(rename = "adopt")]
    ClaimSizeIfUnowned,
    Focus {
        focused: bool,
    },
    /// Releases the focus and the size, as disconnecting does.
    #[serde(rename = "leave")]
    Release,
    Colors {
        colors: Colors,
    },
    /// Writes the frame's bytes to the PTY. With `keys`, this viewer also becomes the size owner.
    Input {
        keys: bool,
    },
    /// Like `Input`, but answered by `Written`.
    Write {
        #[serde(rename = "condition")]
        precondition: Option<WritePrecondition>,
    },
    /// Answered by `Captured` as soon as the screen's revision exceeds `after_revision`.
    Capture {
        history: bool,
        #[serde(rename = "after")]
        after_revision: Option<u64>,
    },
    /// Discards all further output, so that a terminating program cannot clear its screen.
    #[serde(rename = "freeze")]
    DiscardOutput,
    /// Sends `SIGCONT` to a program that has suspended itself.
    Continue,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromKeeper {
    Hello {
        version: u32,
    },
    /// The frame's bytes are output for the viewer's terminal.
    Output,
    /// The frame's bytes redraw a reset terminal. `history` is whether they include the scrollback.
    Snapshot {
        size: Size,
        history: bool,
    },
    Resize {
        size: Size,
    },
    /// This many bytes of an `Input` were discarded, since the program did not accept them.
    Undelivered {
        bytes: usize,
    },
    Written {
        outcome: WriteResult,
    },
    /// The frame's bytes are a snapshot.
    Captured {
        size: Size,
        #[serde(rename = "marks")]
        counters: ScreenCounters,
    },
}

/// A viewer that exceeds these limits receives snapshots instead of raw output.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowLimits {
    /// The maximum of unacknowledged bytes, and the capacity of the token bucket.
    pub window_bytes: usize,
    pub bytes_per_second: usize,
    /// Output that follows other output within this time is sent together.
    pub batch_millis: u64,
    /// The interval between snapshots during an output burst.
    pub snapshot_millis: u64,
}

/// The keeper's counters and input state at the time of a capture.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ScreenCounters {
    /// Counts changes of the screen.
    pub revision: u64,
    /// Counts input and status reports.
    pub sequence: u64,
    /// Whether the foreground job has received text since the last Enter or line kill.
    #[serde(rename = "half_typed")]
    pub has_partial_input: bool,
    /// The `sequence` in the precondition of the last successful conditional write.
    #[serde(rename = "written_at", default = "default_last_write_sequence")]
    pub last_write_sequence: Option<u64>,
}

/// An older keeper omits the field, so any write may have succeeded.
fn default_last_write_sequence() -> Option<u64> {
    Some(u64::MAX)
}

/// Satisfied if the keeper's `sequence` is unchanged and each (index, text) in `rows` matches the screen.
#[derive(Debug, Serialize, Deserialize)]
pub struct WritePrecondition {
    pub sequence: u64,
    pub rows: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteResult {
    #[serde(rename = "yes")]
    Written,
    #[serde(rename = "condition_failed")]
    PreconditionFailed,
    /// The program has too much unread input.
    #[serde(rename = "full")]
    BufferFull,
}

/// A message, and the raw bytes that follow it.
#[derive(Debug)]
pub struct Frame<M> {
    pub message: M,
    pub bytes: Bytes,
}

impl<M> From<M> for Frame<M> {
    fn from(message: M) -> Self {
        Self { message, bytes: Bytes::new() }
    }
}

/// Decodes frames of `M`, skipping messages that only a newer version knows.
pub struct Codec<M>(PhantomData<M>);

impl<M> Default for Codec<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M: DeserializeOwned> Decoder for Codec<M> {
    type Item = Frame<M>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Frame<M>>> {
        while let Some(mut lengths) = buffer.get(..8) {
            let json_length = lengths.get_u32() as usize;
            let bytes_length = lengths.get_u32() as usize;
            if buffer.len() < 8 + json_length + bytes_length {
                break;
            }
            let message = serde_json::from_slice(&buffer[8..][..json_length]);
            buffer.advance(8 + json_length);
            let bytes = buffer.split_to(bytes_length).freeze();
            if buffer.is_empty() && bytes_length > MAX_RETAINED_BUFFER_BYTES {
                *buffer = BytesMut::new();
            }
            if let Ok(message) = message {
                return Ok(Some(Frame { message, bytes }));
            }
        }
        Ok(None)
    }
}

/// A buffer that has grown beyond this size is freed once it is empty.
const MAX_RETAINED_BUFFER_BYTES: usize = 64 * 1024;

impl<M, Sent: Serialize> Encoder<Frame<Sent>> for Codec<M> {
    type Error = io::Error;

    fn encode(&mut self, frame: Frame<Sent>, buffer: &mut BytesMut) -> io::Result<()> {
        if buffer.is_empty() && buffer.try_reclaim(MAX_RETAINED_BUFFER_BYTES) {
            *buffer = BytesMut::new();
        }
        let json = serde_json::to_vec(&frame.message)?;
        for length in [json.len(), frame.bytes.len()] {
            buffer.put_u32(length.try_into().map_err(io::Error::other)?);
        }
        buffer.put_slice(&json);
        buffer.put_slice(&frame.bytes);
        Ok(())
    }
}
