//! Running one external command to completion on the calling thread.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::orphan::PidFile;
use super::{Operation, POLL_INTERVAL, TERMINATION_GRACE_PERIOD, signal_process_group};
use crate::limits::MAX_COMMAND_STDERR_BYTES;
use crate::model::{CommandError, Progress};
use crate::text::{escape_controls, truncate_middle};
use crate::time::Time;

/// How much of the end of standard error is published as progress.
const PROGRESS_TAIL_BYTES: u64 = 4096;
/// How much of a command's output an error message quotes.
const MAX_QUOTED_OUTPUT_BYTES: usize = 16 * 1024;

/// The process must become the leader of a process group, since cancellation signals that group.
pub struct ExternalCommand {
    command: Command,
    /// The program and its subcommand, such as `git push`.
    description: String,
    input: Option<Vec<u8>>,
    redirects_stdout: bool,
    operation: Operation,
    timeout: Duration,
}

pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl ExternalCommand {
    pub fn new(command: Command, program_name: &str, operation: Operation, timeout: Duration) -> Self {
        Self {
            command,
            description: program_name.to_owned(),
            input: None,
            redirects_stdout: false,
            operation,
            timeout,
        }
    }

    pub fn arg(&mut self, argument: impl AsRef<OsStr>) -> &mut Self {
        self.args([argument])
    }

    /// The first argument that is a lower-case word is taken as the subcommand.
    pub fn args(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        for argument in arguments {
            let text = argument.as_ref().to_str().unwrap_or_default();
            let is_word = text.starts_with(|first: char| first.is_ascii_lowercase())
                && text.chars().all(|character| character.is_ascii_lowercase() || character == '-');
            if is_word && !self.description.contains(' ') {
                self.description = format!("{} {text}", self.description);
            }
            self.command.arg(argument);
        }
        self
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.command.env(name, value);
        self
    }

    pub fn set_description(&mut self, description: impl Into<String>) -> &mut Self {
        self.description = description.into();
        self
    }

    pub fn set_input(&mut self, input: Vec<u8>) -> &mut Self {
        self.input = Some(input);
        self
    }

    /// Sends standard output to standard error, so that it shows as progress and in error messages.
    pub fn redirect_stdout(&mut self) -> &mut Self {
        self.redirects_stdout = true;
        self
    }

    pub fn limit_timeout(&mut self, timeout: Duration) -> &mut Self {
        self.timeout = self.timeout.min(timeout);
        self
    }

    /// Returns standard output, or an error that quotes the command's messages if it fails.
    pub fn run(&mut self) -> Result<Vec<u8>> {
        self.run_unchecked()?.into_stdout()
    }

    /// Like [`Self::run`], for output of one line.
    pub fn read_line(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.run()?.trim_ascii()).into_owned())
    }

    /// Fails only if the command cannot start, times out or is cancelled.
    pub fn run_unchecked(&mut self) -> Result<CommandOutput> {
        self.run_with_callback(|| {})
    }

    /// Like [`Self::run_unchecked`], and calls `on_poll` at intervals while the command runs.
    pub fn run_with_callback(&mut self, on_poll: impl FnMut()) -> Result<CommandOutput> {
        self.operation.check_cancelled()?;
        // A pipe would kill the command with the server, and a daemon that a hook starts would keep it open.
        let mut stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        let stdout_target = if self.redirects_stdout { &stderr } else { &stdout };
        self.command.stdout(stdout_target.try_clone()?).stderr(stderr.try_clone()?);
        if let Some(input) = self.input.take() {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(&input)?;
            stdin.rewind()?;
            self.command.stdin(stdin);
        }

        let start_time = Instant::now();
        let status = self.spawn_and_wait(&stderr, on_poll)?;
        tracing::debug!(exit_code = status.code(), elapsed = ?start_time.elapsed(), "ran `{}`", self.description);
        let mut output = Vec::new();
        stdout.rewind()?;
        stdout.read_to_end(&mut output)?;
        let stderr = truncate_middle(&read_tail(&stderr, MAX_COMMAND_STDERR_BYTES), MAX_QUOTED_OUTPUT_BYTES);
        Ok(CommandOutput { exit_code: status.code(), stdout: output, stderr })
    }

    fn spawn_and_wait(&mut self, stderr: &File, on_poll: impl FnMut()) -> Result<ExitStatus> {
        let mut child =
            self.command.spawn().with_context(|| format!("cannot start `{}`", self.description))?;
        let pid = Pid::from_child(&child);
        let _pid_file =
            self.operation.get_pid_file().map(|path| PidFile::create(path, pid, &self.description));
        let (exit_sender, exit_receiver) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            // The child is not reaped here, so its pid cannot be reused while it may still be signalled.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options)).ok();
            drop(exit_sender);
        });

        let result = self.wait_for_exit(&exit_receiver, stderr, on_poll);
        if result.is_err() {
            signal_process_group(pid, Signal::TERM);
            exit_receiver.recv_timeout(TERMINATION_GRACE_PERIOD).ok();
            kill_process_group(pid, Signal::KILL).ok();
        }
        self.operation.set_progress(None);
        if let Err(error) = result {
            // A process in uninterruptible sleep outlasts SIGKILL.
            std::thread::spawn(move || child.wait());
            return Err(error);
        }
        Ok(child.wait()?)
    }

    fn wait_for_exit(&self, exit: &Receiver<()>, stderr: &File, mut on_poll: impl FnMut()) -> Result<()> {
        let description = &self.description;
        let mut progress = Progress::new(description, Time::now().millis());
        let start_time = Instant::now();
        while exit.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            on_poll();
            progress.output = read_tail(stderr, PROGRESS_TAIL_BYTES);
            let command = description.clone();
            let last_line = progress.output.lines().last().unwrap_or_default().to_owned();
            if self.operation.is_cancelled() {
                return Err(CommandError::CommandCancelled { command, last_line }.into());
            }
            if start_time.elapsed() > self.timeout {
                let seconds = self.timeout.as_secs();
                return Err(CommandError::CommandTimedOut { command, seconds, last_line }.into());
            }
            if stderr.metadata()?.len() > MAX_COMMAND_STDERR_BYTES {
                let max_mebibytes = MAX_COMMAND_STDERR_BYTES >> 20;
                return Err(CommandError::CommandOutputTooLarge { command, max_mebibytes }.into());
            }
            self.operation.set_progress(Some(progress.clone()));
        }
        Ok(())
    }
}

impl CommandOutput {
    pub fn is_success(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// Returns standard output, or an error that quotes the command's messages if it failed.
    pub fn into_stdout(self) -> Result<Vec<u8>> {
        if self.is_success() {
            return Ok(self.stdout);
        }
        let mut output = self.stderr;
        if output.is_empty() {
            output = truncate_middle(String::from_utf8_lossy(&self.stdout).trim(), MAX_QUOTED_OUTPUT_BYTES);
        }
        Err(CommandError::CommandFailed { exit_code: self.exit_code, output }.into())
    }
}

/// Returns the last `max_bytes` of `file` as a terminal would show them. The file's offset, which the command
/// shares, does not move.
fn read_tail(file: &File, max_bytes: u64) -> String {
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let offset = length.saturating_sub(max_bytes);
    let mut tail = vec![0; (length - offset) as usize];
    file.read_exact_at(&mut tail, offset).ok();
    render_output(&String::from_utf8_lossy(&tail))
}

/// Drops escape sequences and the parts of lines that a carriage return has overwritten.
fn render_output(output: &str) -> String {
    let render_line = |line: &str| {
        let last_version = line.trim_end().rsplit('\r').next().unwrap_or_default();
        escape_controls(&anstream::adapter::strip_str(last_version).to_string())
    };
    output.lines().map(render_line).collect::<Vec<_>>().join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;

    use super::*;
    use crate::model::{ApiError, ErrorCode};

    fn create_shell_command(script: &str, operation: &Operation, timeout: Duration) -> ExternalCommand {
        let mut shell = Command::new("sh");
        shell.process_group(0).args(["-c", script]);
        ExternalCommand::new(shell, "sh", operation.clone(), timeout)
    }

    #[test]
    fn cancellation_kills_a_process_group_that_ignores_sigterm() {
        let operation = Operation::default();
        let script = "(trap '' TERM; exec sleep 600) & echo $! >&2; wait";
        let mut command = create_shell_command(script, &operation, Duration::MAX);
        let mut background_pid = None;
        let result = command.run_with_callback(|| {
            background_pid =
                operation.get_progress().and_then(|progress| progress.output.parse::<u32>().ok());
            if background_pid.is_some() {
                operation.cancel();
            }
        });
        assert_eq!(ApiError::from(result.err().unwrap()).code, ErrorCode::Cancelled);
        let pid = background_pid.unwrap().to_string();
        let has_exited = || {
            let state = Command::new("ps").args(["-o", "stat=", "-p", &pid]).output().unwrap().stdout;
            matches!(state.trim_ascii().first(), None | Some(b'Z'))
        };
        Operation::default().poll_until("waiting for the exit", Duration::from_secs(30), has_exited).unwrap();
        assert!(command.run().is_err(), "a cancelled operation starts no further command");
    }

    #[test]
    fn a_command_is_terminated_at_its_timeout() {
        let mut command = create_shell_command("exec sleep 600", &Operation::default(), Duration::ZERO);
        assert_eq!(ApiError::from(command.run().unwrap_err()).code, ErrorCode::Timeout);
    }

    #[test]
    fn output_is_rendered_without_overwritten_text_or_escape_sequences() {
        assert_eq!(render_output("10%\r50%\r\x1b[32m100%\x1b[m\r\ndone\n"), "100%\ndone");
    }
}
