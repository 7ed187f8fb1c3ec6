//! The PTY and its program, with non-blocking reads and writes.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use filedescriptor::FileDescriptor;
use portable_pty::{CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, WaitOptions, WaitStatus};
use rustix::termios::{self, InputModes, OptionalActions};
use tokio::net::unix::pipe;

use super::protocol::Launch;
use crate::limits::MAX_UNREAD_INPUT_BYTES;
use crate::model::{Exit, Size};

pub struct Pty {
    master: Box<dyn MasterPty>,
    /// Duplicates of `master`: portable-pty's reader blocks, and its writer sends a newline when dropped.
    output: pipe::Receiver,
    input: pipe::Sender,
    unread_input: VecDeque<u8>,
    /// Set once no process has the other side open.
    is_hung_up: bool,
    /// The id of the program, and of its process group.
    pub program: Pid,
}

impl Pty {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        // portable-pty would silently start in the home directory.
        ensure!(launch.cwd.is_dir(), "the directory {} does not exist", launch.cwd.display());
        let pair = portable_pty::native_pty_system().openpty(to_pty_size(launch.size))?;
        let mut io = FileDescriptor::dup(&pair.master.as_raw_fd().context("the PTY has no descriptor")?)?;
        io.set_non_blocking(true)?;
        // Without this, Backspace in line mode erases one byte of a character.
        let mut modes = termios::tcgetattr(&io)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&io, OptionalActions::Now, &modes)?;

        let mut command = CommandBuilder::new(std::env::current_exe()?);
        command.args(["exec", "--"]);
        command.args(&launch.command);
        command.cwd(&launch.cwd);
        command.env_clear();
        for (name, value) in &launch.environment {
            command.env(name, value);
        }
        let child = pair.slave.spawn_command(command)?;
        let program =
            child.process_id().and_then(|id| Pid::from_raw(id as i32)).context("the program has no id")?;
        let output = pipe::Receiver::from_file_unchecked(io.as_file()?)?;
        let input = pipe::Sender::from_file_unchecked(io.as_file()?)?;
        Ok(Self {
            master: pair.master,
            output,
            input,
            unread_input: VecDeque::new(),
            is_hung_up: false,
            program,
        })
    }

    /// Waits for output, and meanwhile writes pending input as the PTY accepts it.
    pub async fn read(&mut self, buffer: &mut [u8]) -> usize {
        while !self.is_hung_up {
            tokio::select! {
                _ = self.input.writable(), if !self.unread_input.is_empty() => self.flush(),
                _ = self.output.readable() => match self.output.try_read(buffer) {
                    Ok(count @ 1..) => return count,
                    Err(error) if would_block(&error) => {}
                    _ => self.is_hung_up = true,
                },
            }
        }
        std::future::pending().await
    }

    /// Reads available output without waiting for the runtime to report readiness.
    pub fn read_remaining(&mut self, buffer: &mut [u8]) -> usize {
        rustix::io::read(&self.output, buffer).unwrap_or(0)
    }

    /// Queues all of `bytes`. Returns false, and queues none, if that would exceed the unread input limit.
    pub fn write(&mut self, bytes: &[u8]) -> bool {
        let has_capacity =
            !self.is_hung_up && self.unread_input.len() + bytes.len() <= MAX_UNREAD_INPUT_BYTES;
        if has_capacity {
            self.unread_input.extend(bytes);
            self.flush();
        }
        has_capacity
    }

    fn flush(&mut self) {
        while !self.unread_input.is_empty() {
            match self.input.try_write(self.unread_input.as_slices().0) {
                Ok(count) => {
                    self.unread_input.drain(..count);
                }
                Err(error) if would_block(&error) => return,
                Err(_) => self.unread_input.clear(),
            }
        }
        self.unread_input.shrink_to(1024);
    }

    pub fn resize(&self, size: Size) {
        self.master.resize(to_pty_size(size)).ok();
    }

    pub fn get_foreground_job(&self) -> Option<Pid> {
        self.master.process_group_leader().and_then(Pid::from_raw)
    }

    /// Reaps every exited child, including reparented ones. Returns the program's exit if it was one.
    pub fn reap(&self) -> Option<Exit> {
        let mut exit = None;
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            if pid == self.program {
                exit = Some(convert_wait_status(status));
            }
        }
        exit
    }
}

/// Replaces this process with `program`. If portable-pty did this, a failure would abort without a message.
pub fn exec(program: &Path, arguments: &[OsString]) -> anyhow::Error {
    let error = std::process::Command::new(program).args(arguments).exec();
    let hint = if error.kind() == ErrorKind::NotFound { "; its interpreter may be missing" } else { "" };
    anyhow!("cannot start {}: {error}{hint}", program.display())
}

fn would_block(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn convert_wait_status(status: WaitStatus) -> Exit {
    let format_signal = |number| {
        nix::sys::signal::Signal::try_from(number)
            .map_or(format!("signal {number}"), |signal| signal.to_string())
    };
    Exit { code: status.exit_status(), signal: status.terminating_signal().map(format_signal) }
}

fn to_pty_size(size: Size) -> PtySize {
    PtySize { cols: size.cols, rows: size.rows, ..PtySize::default() }
}
