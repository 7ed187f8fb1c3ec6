//! The hidden `set-up` command, which runs the script in the session's terminal and then executes the program.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::script::SETTINGS_FILE_NAME;
use crate::events::{EventKind, log};
use crate::paths::SessionDirectory;

/// Returns a command line that calls [`run_script_and_exec`] through `binary`, the agentgrid executable.
pub fn wrap_command(
    command: Vec<OsString>,
    binary: &Path,
    session_directory: &SessionDirectory,
    worktree_path: &Path,
    script: &str,
) -> Vec<OsString> {
    let prefix: [&OsStr; 6] = [
        binary.as_ref(),
        "set-up".as_ref(),
        "--".as_ref(),
        session_directory.0.as_ref(),
        worktree_path.as_ref(),
        script.as_ref(),
    ];
    prefix.into_iter().map(OsString::from).chain(command).collect()
}

/// Runs `script` in `worktree_path`, and replaces this process with `command`. If `script` fails, exits with its status.
pub fn run_script_and_exec(
    session_directory: &SessionDirectory,
    worktree_path: &Path,
    script: &OsStr,
    command: &[OsString],
) -> Result<()> {
    let (program, arguments) = command.split_first().context("no command was given")?;
    // SGR 2 selects faint text.
    println!("\x1b[2mSetting up, as {SETTINGS_FILE_NAME} says\x1b[m");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-e", "-c", "--"]).arg(script).current_dir(worktree_path).env("PWD", worktree_path);
    let status = shell.status()?;
    if !status.success() {
        // As in a shell, a process that a signal killed has the exit code 128 plus the signal number.
        std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or_default()));
    }
    log::append(session_directory, &[EventKind::SetupFinished.now()])?;
    Err(crate::keeper::exec(program.as_ref(), arguments))
}
