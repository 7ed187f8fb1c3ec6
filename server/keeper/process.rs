//! The keeper process: startup, the event loop and shutdown.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::{FutureExt, SinkExt, StreamExt};
use rustix::process::WaitOptions;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio_util::codec::Framed;

use super::event_writer::EventWriter;
use super::protocol::{Codec, Frame, FromKeeper, Launch, ToKeeper};
use super::pty::Pty;
use super::state::{ClientId, Keeper};
use super::throttle::ReadThrottle;
use super::{macos_login, saved_screen, socket};
use crate::events::{EventKind, log};
use crate::paths::SessionDirectory;

/// Larger than any single read from a PTY.
const READ_BUFFER_BYTES: usize = 16 * 1024;
/// Limits the reads after the program exits, since a descendant may keep writing.
const MAX_FINAL_READS: usize = 256;
/// The delay before a changed screen is saved, which bounds what a power failure loses.
const SAVE_DELAY: Duration = Duration::from_secs(15);
/// How long clients have to read their last frames at shutdown.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// A frame from a client, or `None` when it disconnects.
type Incoming = (ClientId, Option<Frame<ToKeeper>>);

/// Reads a [`Launch`] from stdin. Closes stderr to signal that the program is running, and prints any
/// earlier error there.
pub fn run(directory: SessionDirectory) -> Result<()> {
    rustix::process::setsid().context("cannot leave the server's terminal")?;
    // Orphaned descendants then stay in this process tree, where stopping the session finds them.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(run_event_loop(directory))?;
    drop(runtime);
    while rustix::process::wait(WaitOptions::empty()).is_ok() {}
    Ok(())
}

fn start_program(directory: &SessionDirectory, launch: Launch) -> Result<(Keeper, UnixListener)> {
    let listener = socket::listen(directory).context("cannot listen on the session's socket")?;
    // Abort if the server has exited: its successor may have found no socket, and would not retry.
    writeln!(std::io::stderr()).context("the server exited during the keeper's startup")?;
    let started = EventKind::Started { binary: std::env::current_exe()? }.now();
    let pty = Pty::spawn(&launch)?;
    log::append(directory, &[started])?;
    rustix::stdio::dup2_stderr(std::fs::File::options().write(true).open("/dev/null")?)?;
    Ok((Keeper::new(&launch, pty, EventWriter::new(directory.clone())), listener))
}

async fn run_event_loop(directory: SessionDirectory) -> Result<()> {
    let mut child_exited = signal(SignalKind::child())?;
    let mut shutdown = signal(SignalKind::terminate())?;
    let mut launch: Launch = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    let client_connected = Notify::new();
    let mut logout =
        std::pin::pin!(macos_login::wait_for_logout(launch.launchctl.take(), &client_connected).fuse());
    let (mut keeper, listener) = start_program(&directory, launch)?;
    let (inbox, mut incoming) = mpsc::channel::<Incoming>(16);
    let mut connections = JoinSet::new();
    let mut save_tasks = JoinSet::new();
    let mut buffer = vec![0; READ_BUFFER_BYTES];
    let mut last_client_id = 0;
    let mut saved_revision = 0;
    let mut save_at = None;
    let mut timer = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
    let mut timer_deadline = None;
    let mut throttle = ReadThrottle::new(directory.last_input_marker(), Instant::now());
    let mut paused_until = None;

    let exit = loop {
        tokio::select! {
            byte_count = keeper.pty.read(&mut buffer), if paused_until.is_none() => {
                let now = Instant::now();
                keeper.handle_output(&buffer[..byte_count], now);
                throttle.record_read(byte_count, now);
                tokio::task::coop::consume_budget().await;
            }
            Some((id, frame)) = incoming.recv() => match frame {
                Some(frame) => {
                    let is_key = matches!(frame.message, ToKeeper::Input { keys: true });
                    keeper.handle_message(id, frame, Instant::now());
                    if is_key {
                        throttle.record_local_input(Instant::now());
                    }
                }
                None => keeper.disconnect(id, Instant::now()),
            },
            Ok((connection, _)) = listener.accept() => {
                last_client_id += 1;
                let (outbox, outgoing) = mpsc::unbounded_channel();
                keeper.connect(last_client_id, outbox);
                while connections.try_join_next().is_some() {}
                connections.spawn(relay_frames(last_client_id, connection, inbox.clone(), outgoing));
                client_connected.notify_one();
            }
            () = &mut logout => keeper.event_writer.push(EventKind::LoginEnded),
            _ = child_exited.recv() => if let Some(exit) = keeper.pty.reap() {
                // A system shutdown signals every process. Record no exit then, so that the session is resumed.
                let is_shutdown = shutdown.recv().now_or_never().is_some();
                break if is_shutdown { None } else { Some(exit) };
            },
            _ = shutdown.recv() => break None,
            () = &mut timer, if timer_deadline.is_some() => timer_deadline = None,
        }
        let now = Instant::now();
        if save_at.take_if(|due| *due <= now).is_some() {
            saved_revision = keeper.counters.revision;
            let directory = directory.clone();
            let content = saved_screen::encode(&keeper.terminal)?;
            while save_tasks.try_join_next().is_some() {}
            save_tasks.spawn_blocking(move || saved_screen::save(&directory, &content));
        } else if keeper.counters.revision != saved_revision {
            save_at.get_or_insert(now + SAVE_DELAY);
        }
        paused_until = throttle.get_resume_time(now);
        // The timer only moves earlier: a spurious wakeup is cheaper than resetting it on each read.
        let due = keeper.send_due_frames(now).into_iter().chain(save_at).chain(paused_until).min();
        if let Some(due) = due
            && timer_deadline.is_none_or(|deadline| due < deadline)
        {
            timer_deadline = Some(due);
            timer.as_mut().reset(due.into());
        }
    };

    for _ in 0..MAX_FINAL_READS {
        match keeper.pty.read_remaining(&mut buffer) {
            0 => break,
            byte_count => keeper.handle_output(&buffer[..byte_count], Instant::now()),
        }
    }
    keeper.flush_final_screen(Instant::now());
    save_tasks.join_all().await;
    // A failed save, as on a full disk, must not prevent logging the exit status.
    saved_screen::save(&directory, &saved_screen::encode(&keeper.terminal)?).ok();
    socket::remove(&directory);
    drop(listener);
    drop(incoming);
    match exit {
        Some(exit) => keeper.log_exit(exit),
        None => drop(keeper),
    }
    tokio::time::timeout(FLUSH_TIMEOUT, connections.join_all()).await.ok();
    Ok(())
}

/// Relays frames between one client's socket and the event loop.
async fn relay_frames(
    id: ClientId,
    connection: UnixStream,
    inbox: mpsc::Sender<Incoming>,
    mut outgoing: mpsc::UnboundedReceiver<Frame<FromKeeper>>,
) {
    let (mut sink, mut frames) = Framed::new(connection, Codec::<ToKeeper>::default()).split();
    let mut receive = std::pin::pin!(async {
        while let Some(Ok(frame)) = frames.next().await {
            inbox.send((id, Some(frame))).await.ok();
        }
        inbox.send((id, None)).await.ok();
    });
    let send = async {
        while let Some(frame) = outgoing.recv().await {
            // A write error is ignored, so that input sent before the client closed is still read.
            sink.send(frame).await.ok();
        }
    };
    tokio::select! {
        () = &mut receive => {}
        () = send => {}
    }
}
