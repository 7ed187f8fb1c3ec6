//! `config.toml`. It is read at each use, so edits need no restart, and it is never written.

mod handle;
mod host_name;
mod public_url;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

pub use self::handle::ConfigHandle;
use self::host_name::HostName;
pub use self::public_url::{PublicUrl, is_https_or_loopback};
use crate::limits;
use crate::model::{ApiError, RequestError};
use crate::paths::StatePaths;
use crate::store::read_if_present;

const DEFAULT_GIT_TIMEOUT_SECONDS: NonZeroU32 = NonZeroU32::new(900).unwrap();

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub history_lines: usize,
    pub max_running_agents: Option<NonZeroUsize>,
    /// How long an agent may be idle before it is suspended.
    pub sleep_after_seconds: Option<NonZeroU32>,
    /// How long one git or gh command may run, including its hooks.
    pub git_timeout_seconds: NonZeroU32,
    /// The URL of a reverse proxy or tunnel that forwards to this server.
    pub public_url: Option<PublicUrl>,
    /// Names of ignored directories that removing a session deletes. If it is unset, caches are detected.
    pub caches: Option<Vec<String>>,
    pub agents: BTreeMap<String, AgentConfig>,
    pub alerts: AlertConfig,
    pub hosts: BTreeMap<HostName, HostConfig>,
    pub flags: crate::transcript::FlagConfig,
    pub delegate: DelegateConfig,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    pub command: CommandLine,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostConfig {
    /// The command that runs `agentgrid bridge` on the host, and relays its standard input and output.
    pub command: CommandLine,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertConfig {
    pub command: Option<CommandLine>,
    /// Zero turns reminders off.
    pub remind_after_seconds: u32,
    /// Push messages are sent once the page has had no input for this long.
    pub away_after_seconds: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct CommandLine {
    pub program: String,
    pub arguments: Vec<String>,
}

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        let (program, arguments) = words.split_first().ok_or("a command needs at least a program")?;
        Ok(Self { program: program.clone(), arguments: arguments.to_vec() })
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            history_lines: limits::DEFAULT_HISTORY_LINES,
            max_running_agents: None,
            sleep_after_seconds: None,
            git_timeout_seconds: DEFAULT_GIT_TIMEOUT_SECONDS,
            caches: None,
            public_url: None,
            agents: BTreeMap::new(),
            alerts: AlertConfig::default(),
            hosts: BTreeMap::new(),
            flags: Default::default(),
            delegate: Default::default(),
        }
    }
}

impl Default for AlertConfig {
    fn default() -> Self {
        Self { command: None, remind_after_seconds: 300, away_after_seconds: 60 }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DelegateConfig {
    pub max_depth: u32,
    /// The maximum number of running jobs of one parent session.
    pub max_jobs: usize,
}

impl Default for DelegateConfig {
    fn default() -> Self {
        Self { max_depth: 2, max_jobs: 8 }
    }
}

impl Config {
    /// For commands that run without a server. The server uses [`ConfigHandle`].
    pub fn read(home: &StatePaths) -> Result<Self, ApiError> {
        read_content(&home.config)
            .and_then(|content| Self::parse(&content))
            .map_err(|error| describe_error(&home.config, error))
    }

    fn parse(content: &[u8]) -> Result<Self> {
        let config: Self = toml::from_slice(content)?;
        ensure!(
            config.history_lines <= limits::MAX_HISTORY_LINES,
            "history_lines is at most {}",
            limits::MAX_HISTORY_LINES
        );
        Ok(config)
    }
}

/// A missing file reads as empty. A FIFO is an error, because opening it blocks until it has a writer.
fn read_content(path: &Path) -> Result<Vec<u8>> {
    let is_fifo = path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo());
    ensure!(!is_fifo, "it is a FIFO; replace it with a regular file");
    Ok(read_if_present(path)?.unwrap_or_default())
}

fn describe_error(path: &Path, error: anyhow::Error) -> ApiError {
    ApiError::from(RequestError::InvalidConfig {
        path: path.display().to_string(),
        cause: format!("{error:#}"),
    })
}
