//! Building `git` commands.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Checkout;
use super::config::GitConfig;
use crate::config::ConfigHandle;
use crate::environment::{Environment, detached};
use crate::process::{ExternalCommand, Operation};

/// The timeout of a command that runs no hook or filter and uses no network.
const READ_ONLY_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Git {
    environment: Environment,
    /// The path of the agentgrid executable.
    binary: PathBuf,
    config: ConfigHandle,
    operation: Option<Operation>,
}

impl Git {
    pub fn new(environment: Environment, binary: PathBuf, config: ConfigHandle) -> Self {
        Self { environment, binary, config, operation: None }
    }

    /// Returns a copy whose commands report their progress to `operation` and are cancelled with it.
    pub fn with_operation(&self, operation: &Operation) -> Self {
        Self { operation: Some(operation.clone()), ..self.clone() }
    }

    /// Returns a copy whose commands still run after a cancellation, for rolling back.
    pub fn without_operation(&self) -> Self {
        Self { operation: None, ..self.clone() }
    }

    pub fn get_operation(&self) -> Operation {
        self.operation.clone().unwrap_or_default()
    }

    pub fn get_timeout(&self) -> Duration {
        Duration::from_secs(self.config.get_last_valid().git_timeout_seconds.get().into())
    }

    /// Resolves a leading `~` in a path from git's config.
    pub(super) fn expand_home(&self, path: &str) -> PathBuf {
        self.environment.expand(path)
    }

    /// The process has no terminal on which to wait for a password, and outlives the server's process group.
    pub fn build_detached_process(&self, program: &str, directory: &Path) -> Result<Command> {
        let mut process = self.environment.build_command(&self.binary);
        process.env("GIT_TERMINAL_PROMPT", "0").current_dir(directory);
        process.args(detached::PREFIX).arg(self.environment.find(program, directory)?);
        Ok(process)
    }

    /// Runs a program such as `gh` with the timeout, progress and cancellation of a git command.
    pub fn build_external_command(&self, program: &str, directory: &Path) -> Result<ExternalCommand> {
        let process = self.build_detached_process(program, directory)?;
        Ok(ExternalCommand::new(process, program, self.get_operation(), self.get_timeout()))
    }

    /// git finds the repository from `directory`. The user's hooks and settings apply.
    pub fn build_command(&self, directory: &Path) -> Result<ExternalCommand> {
        self.build_external_command("git", directory)
    }

    /// Names `git_dir` explicitly, as `safe.bareRepository=explicit` requires.
    pub fn build_command_in_repository(&self, git_dir: &Path) -> Result<ExternalCommand> {
        let mut command = self.build_command(git_dir)?;
        command.env("GIT_DIR", git_dir);
        Ok(command)
    }

    /// Names both directories of `checkout` explicitly, since an agent can edit its `.git` file.
    pub fn build_command_in_checkout(&self, checkout: &Checkout) -> Result<ExternalCommand> {
        let mut command = self.build_command(&checkout.path)?;
        command.env("GIT_DIR", &checkout.git_dir).env("GIT_WORK_TREE", &checkout.path);
        Ok(command)
    }

    /// Lets git find the repository if it can, since a hook that inherits `GIT_DIR` cannot work on another one.
    pub fn build_command_in_user_checkout(&self, checkout: &Checkout) -> Result<ExternalCommand> {
        if checkout.path.join(".git").exists() {
            self.build_command(&checkout.path)
        } else {
            self.build_command_in_checkout(checkout)
        }
    }

    /// For agentgrid's own refs and for rollbacks, which a hook must not be able to delay or veto.
    pub fn build_command_without_hooks(&self, git_dir: &Path) -> Result<ExternalCommand> {
        let mut command = self.build_command_in_repository(git_dir)?;
        self.read_config(git_dir)?.disable_hooks(&mut command);
        Ok(command)
    }

    /// Takes no optional lock, fetches nothing, and runs no hook, filter or file system monitor.
    pub fn build_read_only_command(&self, checkout: &Checkout) -> Result<ExternalCommand> {
        self.build_read_only_command_with_config(checkout, &self.read_config(&checkout.git_dir)?)
    }

    pub(super) fn build_read_only_command_with_config(
        &self,
        checkout: &Checkout,
        config: &GitConfig,
    ) -> Result<ExternalCommand> {
        let mut command = self.build_query_command(&checkout.path)?;
        command.env("GIT_DIR", &checkout.git_dir).env("GIT_WORK_TREE", &checkout.path);
        command.env("GIT_NO_LAZY_FETCH", "1").args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        config.disable_hooks(&mut command);
        config.disable_filters(&mut command);
        Ok(command)
    }

    /// For subcommands that start no other program, such as `config` and `rev-parse`.
    pub(super) fn build_query_command(&self, directory: &Path) -> Result<ExternalCommand> {
        let mut process = self.environment.build_command(&self.environment.find("git", directory)?);
        process.current_dir(directory).process_group(0);
        let timeout = self.get_timeout().min(READ_ONLY_TIMEOUT);
        Ok(ExternalCommand::new(process, "git", self.get_operation(), timeout))
    }

    /// Returns every setting that git applies in `git_dir`.
    pub(super) fn read_config(&self, git_dir: &Path) -> Result<GitConfig> {
        let mut command = self.build_query_command(git_dir)?;
        // git would refuse a `core.worktree` that names a missing directory, as that of a removed submodule does.
        command.env("GIT_WORK_TREE", git_dir);
        let listing = command.env("GIT_DIR", git_dir).args(["config", "-z", "--list"]).run()?;
        Ok(GitConfig::parse(&listing))
    }
}
