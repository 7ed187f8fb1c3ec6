//! Running a program in a process session of its own: it has no terminal on which to prompt, and
//! continues if the server's whole process group is killed.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

/// The arguments that make agentgrid run the rest of its command line detached.
pub const PREFIX: [&str; 2] = ["detached", "--"];

/// Starts a process session, and replaces this process with `command`. Returns only on an error.
pub fn run(command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("no command was given")?;
    rustix::process::setsid()?;
    Err(Command::new(program).args(arguments).exec()).with_context(|| format!("cannot run {program:?}"))
}
