//! What `doctor` gives an adapter to examine, and what the adapter reports.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::environment::Environment;
use crate::text::{parse_version, truncate_line};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);

/// An installed agent.
pub struct Installation<'a> {
    /// The program and its configured arguments.
    pub command: &'a [&'a str],
    /// The output of `--version`.
    pub version: &'a str,
    pub environment: &'a Environment,
}

impl Installation<'_> {
    pub fn has_min_version(&self, min_version: [u32; 3]) -> bool {
        parse_version(self.version)[..] >= min_version[..]
    }

    /// Runs the agent with `arguments`, and returns its standard output.
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        run_for_output(self.environment, self.command, arguments).await
    }
}

/// The signals from which an agent's state will be determined.
pub struct SignalSupport {
    pub has_osc_7501: bool,
    pub has_hooks: bool,
    /// The display names of its other signals.
    pub other_signals: &'static [&'static str],
    pub limitation: Option<Limitation>,
}

impl SignalSupport {
    pub fn list_signals(&self) -> Vec<&'static str> {
        let optional_signals = [self.has_osc_7501.then_some("OSC 7501"), self.has_hooks.then_some("hooks")];
        optional_signals.into_iter().flatten().chain(self.other_signals.iter().copied()).collect()
    }
}

/// Why an agent sends fewer signals than it could.
pub enum Limitation {
    /// A newer version sends OSC 7501.
    OldVersion,
    /// A setting disables a signal. `hint` says how to change it.
    Setting { hint: &'static str },
}

/// Runs `command` with `arguments` appended, and returns its trimmed standard output.
pub async fn run_for_output(
    environment: &Environment,
    command: &[&str],
    arguments: &[&str],
) -> Result<String> {
    let argv = [command, arguments].concat();
    let mut process = Command::from(environment.build_command(&environment.find(argv[0], ".".as_ref())?));
    process.args(&argv[1..]).kill_on_drop(true);
    let command_line = format!("`{}`", argv.join(" "));
    let output = tokio::time::timeout(COMMAND_TIMEOUT, process.output())
        .await
        .with_context(|| format!("{command_line} hangs"))?
        .with_context(|| format!("{command_line} does not start"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command_line} fails: {}", truncate_line(&stderr, 200));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
