//! Runs a host's command, reads the bridge's handshake, and diagnoses a failure from its stderr.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Join};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::timeout;

use super::protocol::{self, HANDSHAKE_PREFIX, VERSION};
use crate::config::CommandLine;
use crate::context::AppContext;
use crate::model::{ConnectionError, ConnectionErrorKind};
use crate::text::{escape_controls, truncate_line};
use crate::threads::run_blocking;

/// Allows for slow authentication and for starting the remote server.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
/// How much a shell profile may print before the handshake line.
const MAX_PREAMBLE_BYTES: u64 = 256 * 1024;
/// How long to wait for the command's stderr and exit code after its stdout closes.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_STDERR_TAIL_BYTES: usize = 2048;
const MAX_STDERR_TAIL_LINES: usize = 8;
const MAX_LINE_CHARACTERS: usize = 300;
/// A shell's exit codes for a program that it cannot run or find.
const MISSING_PROGRAM_EXIT_CODES: [i32; 2] = [126, 127];

/// Substrings of the errors of OpenSSH, Docker, kubectl and agentgrid. The first match wins.
const ERROR_PATTERNS: [(&str, ConnectionErrorKind); 8] = [
    // A file permission error, which the next pattern would classify as an authentication failure.
    ("Permission denied (os error", ConnectionErrorKind::Disconnected),
    ("Permission denied (", ConnectionErrorKind::AuthenticationFailed),
    ("Host key verification failed", ConnectionErrorKind::AuthenticationFailed),
    ("Too many authentication failures", ConnectionErrorKind::AuthenticationFailed),
    ("You must be logged in", ConnectionErrorKind::AuthenticationFailed),
    ("executable file not found", ConnectionErrorKind::NotInstalled),
    ("agentgrid: command not found", ConnectionErrorKind::NotInstalled),
    ("unrecognized subcommand 'bridge'", ConnectionErrorKind::VersionMismatch),
];

pub type Pipe = Join<BufReader<ChildStdout>, ChildStdin>;

/// The host's running command, which is killed when this is dropped.
pub struct Transport {
    child: Child,
    stderr_tail: watch::Receiver<Vec<u8>>,
}

pub async fn open_transport(
    context: &Arc<AppContext>,
    command: &CommandLine,
) -> Result<(Transport, Pipe), ConnectionError> {
    let context = context.clone();
    let command = command.clone();
    let mut child = run_blocking(move || spawn_command(&context, &command))
        .await
        .map_err(|error| ConnectionErrorKind::Disconnected.with_detail(format!("{error:#}")))?;
    let stdin = child.stdin.take().expect("stdin is piped");
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let transport = Transport { child, stderr_tail: spawn_stderr_reader(stderr) };
    let mut stdout = BufReader::new(stdout);
    match timeout(HANDSHAKE_TIMEOUT, read_handshake(&mut stdout)).await {
        Ok(Ok(version)) if protocol::is_compatible(&version) => {
            Ok((transport, tokio::io::join(stdout, stdin)))
        }
        Ok(Ok(version)) => Err(ConnectionErrorKind::VersionMismatch
            .with_detail(format!("{} there, {VERSION} here", sanitize_line(&version)))),
        Ok(Err(Some(error_message))) => {
            Err(ConnectionErrorKind::Disconnected.with_detail(sanitize_line(&error_message)))
        }
        Ok(Err(None)) => {
            Err(transport.diagnose_failure("its command did not start `agentgrid bridge`").await)
        }
        Err(_) => {
            Err(transport.diagnose_failure(&format!("no answer in {} s", HANDSHAKE_TIMEOUT.as_secs())).await)
        }
    }
}

fn spawn_command(context: &AppContext, command: &CommandLine) -> Result<Child> {
    let mut process =
        Command::from(context.git.build_detached_process(&command.program, &context.paths.root)?);
    // Without a terminal, ssh would open a password dialog at each retry.
    process.args(&command.arguments).env("SSH_ASKPASS_REQUIRE", "never").kill_on_drop(true);
    Ok(process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?)
}

/// Returns the bridge's version, or the last error that agentgrid printed: if the command allocates a
/// terminal, stderr arrives on `stdout` too.
async fn read_handshake(stdout: &mut BufReader<ChildStdout>) -> Result<String, Option<String>> {
    let mut lines = stdout.take(MAX_PREAMBLE_BYTES).split(b'\n');
    let mut error_message = None;
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        if let Some((_, version)) = line.split_once(HANDSHAKE_PREFIX) {
            return Ok(version.to_owned());
        }
        if let Some(message) = line.strip_prefix("agentgrid: ") {
            error_message = Some(message.to_owned());
        }
    }
    Err(error_message)
}

fn spawn_stderr_reader(mut stderr: ChildStderr) -> watch::Receiver<Vec<u8>> {
    let (sender, stderr_tail) = watch::channel(Vec::new());
    tokio::spawn(async move {
        let mut chunk = [0; MAX_STDERR_TAIL_BYTES];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await
            && !sender.is_closed()
        {
            sender.send_modify(|tail| {
                tail.extend(&chunk[..length]);
                tail.drain(..tail.len().saturating_sub(MAX_STDERR_TAIL_BYTES));
            });
        }
    });
    stderr_tail
}

fn sanitize_line(line: &str) -> String {
    escape_controls(&truncate_line(line, MAX_LINE_CHARACTERS))
}

impl Transport {
    /// Excludes the stderr output so far from `diagnose_failure`: it predates a successful handshake.
    pub fn clear_stderr(&mut self) {
        self.stderr_tail.mark_unchanged();
    }

    /// Classifies the failure by stderr and exit code. Uses `fallback_message` if stderr is empty.
    pub async fn diagnose_failure(mut self, fallback_message: &str) -> ConnectionError {
        let mut stderr_updates = self.stderr_tail.clone();
        let wait_for_exit = async {
            while stderr_updates.changed().await.is_ok() {}
            self.child.wait().await.ok()?.code()
        };
        let code = timeout(EXIT_TIMEOUT, wait_for_exit).await.ok().flatten();
        let tail = self.stderr_tail.borrow_and_update();
        let tail =
            if tail.has_changed() { String::from_utf8_lossy(&tail).into_owned() } else { String::new() };
        let kind = match ERROR_PATTERNS.iter().find(|(pattern, _)| tail.contains(pattern)) {
            Some((_, kind)) => *kind,
            None if code.is_some_and(|code| MISSING_PROGRAM_EXIT_CODES.contains(&code)) => {
                ConnectionErrorKind::NotInstalled
            }
            None => ConnectionErrorKind::Disconnected,
        };
        let lines: Vec<_> = tail.lines().map(sanitize_line).filter(|line| !line.is_empty()).collect();
        match &lines[lines.len().saturating_sub(MAX_STDERR_TAIL_LINES)..] {
            [] => kind.with_detail(sanitize_line(fallback_message)),
            last_lines => kind.with_detail(last_lines.join("\n")),
        }
    }
}
