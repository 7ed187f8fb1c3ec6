//! Shows a session in the user's terminal. It paints from its own emulator, so the program can neither
//! query that terminal nor leave modes set in it.

use std::io::{IsTerminal, Read, Write, stdin, stdout};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use rustix::termios::{self, OptionalActions, Termios};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::input_parser::parse_input;
use super::message::ViewerMessage;
use crate::keeper::protocol::{Frame, FromKeeper};
use crate::limits::DEFAULT_HISTORY_LINES;
use crate::model::Size;
use crate::terminal::{Painter, SideEffects, Terminal};

/// How long painting waits for a synchronized update (mode 2026) to finish.
const SYNCHRONIZED_UPDATE_TIMEOUT: Duration = Duration::from_millis(100);

/// A connection to a session, either through the server or directly to its keeper.
pub trait SessionConnection {
    /// Returns `None` once the session has ended. Cancellation safe.
    async fn receive(&mut self) -> Result<Option<Frame<FromKeeper>>>;
    async fn send(&mut self, viewer_message: ViewerMessage) -> Result<()>;
}

pub enum ExitReason {
    Detached,
    SessionEnded,
}

/// Enables raw mode and the alternate screen, and restores the original settings when dropped.
struct RawModeGuard(Termios);

impl RawModeGuard {
    fn enable() -> Result<Self> {
        ensure!(
            stdin().is_terminal() && stdout().is_terminal(),
            "attach needs a terminal; `agentgrid screen` prints the screen"
        );
        let guard = Self(termios::tcgetattr(stdin())?);
        let mut raw = guard.0.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        write_stdout(Painter::ENTER)?;
        Ok(guard)
    }
}

impl Drop for RawModeGuard {
    fn drop(&mut self) {
        write_stdout(Painter::LEAVE).ok();
        termios::tcsetattr(stdin(), OptionalActions::Flush, &self.0).ok();
    }
}

fn write_stdout(bytes: &[u8]) -> std::io::Result<()> {
    stdout().write_all(bytes).and_then(|()| stdout().flush())
}

fn get_window_size() -> Size {
    let size = termios::tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or(Size::DEFAULT, |size| Size { cols: size.ws_col, rows: size.ws_row }.clamp_to_limits())
}

fn spawn_stdin_reader() -> mpsc::Receiver<Bytes> {
    let (sender, keys) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = stdin().read(&mut buffer) {
            sender.blocking_send(Bytes::copy_from_slice(&buffer[..count])).ok();
        }
    });
    keys
}

pub async fn run_viewer(
    connection: &mut impl SessionConnection,
    detach_key: Option<u8>,
) -> Result<ExitReason> {
    let mut resize_signal = signal(SignalKind::window_change())?;
    let mut terminate_signal = signal(SignalKind::terminate())?;
    let mut interrupt_signal = signal(SignalKind::interrupt())?;
    let _raw_mode_guard = RawModeGuard::enable()?;
    let mut keys = spawn_stdin_reader();
    // A placeholder with no history lines, which the first snapshot replaces.
    let mut terminal = Terminal::new(get_window_size(), 0);
    let mut painter = Painter::new(get_window_size());
    let mut paint_deadline = None;
    connection.send(ViewerMessage::Size(get_window_size())).await?;
    loop {
        tokio::select! {
            frame = connection.receive() => {
                let Some(Frame { message, bytes }) = frame? else { return Ok(ExitReason::SessionEnded) };
                match message {
                    // The history is kept, because a resize can move its lines back to the screen.
                    FromKeeper::Snapshot { size, .. } => terminal = Terminal::new(size.clamp_to_limits(), DEFAULT_HISTORY_LINES),
                    FromKeeper::Resize { size } => terminal.resize(size),
                    // BEL tells the user that their input did not reach the program.
                    FromKeeper::Undelivered { .. } => write_stdout(b"\x07")?,
                    _ => {}
                }
                if matches!(message, FromKeeper::Output | FromKeeper::Snapshot { .. }) {
                    let mut effects = SideEffects::default();
                    terminal.feed(&bytes, &mut effects);
                    if let Some(clipboard_sequence) = effects.clipboard_sequence {
                        write_stdout(&clipboard_sequence)?;
                    }
                    connection.send(ViewerMessage::Ack).await?;
                }
                if terminal.is_in_synchronized_update() {
                    paint_deadline.get_or_insert(Instant::now() + SYNCHRONIZED_UPDATE_TIMEOUT);
                    continue;
                }
            }
            input = keys.recv() => {
                let Some(input) = input else { return Ok(ExitReason::Detached) };
                let detach_index = input.iter().position(|&byte| Some(byte) == detach_key);
                let forwarded_input = input.slice(..detach_index.unwrap_or(input.len()));
                for viewer_message in parse_input(forwarded_input, painter.viewport_origin()) {
                    connection.send(viewer_message).await?;
                }
                if detach_index.is_some() {
                    return Ok(ExitReason::Detached);
                }
                continue;
            }
            _ = resize_signal.recv() => {
                painter = Painter::new(get_window_size());
                connection.send(ViewerMessage::Size(get_window_size())).await?;
            }
            () = tokio::time::sleep_until(paint_deadline.unwrap_or_else(Instant::now)), if paint_deadline.is_some() => {}
            _ = terminate_signal.recv() => return Ok(ExitReason::Detached),
            _ = interrupt_signal.recv() => return Ok(ExitReason::Detached),
        }
        paint_deadline = None;
        write_stdout(&painter.paint(&terminal))?;
    }
}
