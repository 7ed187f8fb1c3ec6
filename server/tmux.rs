//! The private tmux server. Each of its panes is one more viewer of a keeper.

use std::ffi::OsStr;
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::environment::Environment;
use crate::model::{ApiError, LaunchError, Size};
use crate::paths::{SessionDirectory, StatePaths};
use crate::store::write_atomically;
use crate::text::parse_version;
use crate::threads::run_blocking;

const CONFIG: &str = include_str!("../tmux/tmux.conf");
const MIN_VERSION: [u32; 2] = [3, 2];
const COMMAND_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(10);
/// Relative to the state directory, whose path may exceed the length limit of a socket path.
const SOCKET_NAME: &str = "tmux.sock";

async fn run_with_timeout(tmux: &mut Command) -> Result<std::process::Output> {
    let output = tokio::time::timeout(COMMAND_TIMEOUT, tmux.kill_on_drop(true).output()).await;
    let output = output.with_context(|| format!("tmux did not answer within {COMMAND_TIMEOUT:?}"))?;
    output.context("cannot run tmux")
}

pub struct Tmux {
    state_directory: PathBuf,
    environment: Environment,
    /// Set once a supported tmux is found. Until then, each use searches again.
    program: tokio::sync::OnceCell<PathBuf>,
    /// Two clients that both start the server can leave it without a socket.
    start_lock: tokio::sync::Mutex<()>,
}

impl Tmux {
    pub fn new(home: &StatePaths, environment: Environment) -> Self {
        Self {
            state_directory: home.root.clone(),
            environment,
            program: Default::default(),
            start_lock: Default::default(),
        }
    }

    pub async fn ensure_available(&self) -> Result<&PathBuf, ApiError> {
        let result = self.program.get_or_try_init(|| self.find_program()).await;
        result.map_err(|error| {
            let [major, minor] = MIN_VERSION;
            ApiError::from(LaunchError::TmuxUnavailable {
                cause: format!("{error:#}"),
                min_version: format!("{major}.{minor}"),
            })
        })
    }

    async fn find_program(&self) -> Result<PathBuf> {
        self.environment.wait_until_loaded().await;
        let program = self.environment.find("tmux", &self.state_directory)?;
        let version_output = run_with_timeout(Command::new(&program).arg("-V")).await?.stdout;
        let version_output = String::from_utf8_lossy(&version_output);
        // A build from source reports the version "master", which parses as empty.
        let version = parse_version(&version_output);
        ensure!(version.is_empty() || version[..] >= MIN_VERSION[..], "{} is too old", version_output.trim());
        Ok(program)
    }

    pub fn format_attach_command(&self, pane: &str) -> String {
        let socket = self.state_directory.join(SOCKET_NAME);
        let command = if SocketAddr::from_pathname(&socket).is_ok() {
            shlex::try_join(["tmux", "-S", &socket.to_string_lossy(), "attach", "-t", pane])
        } else {
            let script = format!(r#"cd "$0" && exec tmux -S {SOCKET_NAME} attach -t "$1""#);
            shlex::try_join(["sh", "-c", &script, &self.state_directory.to_string_lossy(), pane])
        };
        command.unwrap_or_default()
    }

    /// Creates the tmux session `pane`, unless it exists, as a viewer of the keeper in `directory`. The
    /// tmux session ends with the keeper.
    pub async fn ensure_session(
        &self,
        pane: &str,
        binary: &Path,
        directory: &SessionDirectory,
        size: Size,
    ) -> Result<()> {
        let _start_guard = self.start_lock.lock().await;
        let config = self.state_directory.join("tmux.conf");
        run_blocking(move || write_atomically(&config, CONFIG.as_bytes())).await?;
        let mut tmux = Command::from(self.environment.build_command(self.ensure_available().await?));
        tmux.current_dir(&self.state_directory);
        tmux.args(["-u", "-f", "/dev/null", "-S", SOCKET_NAME]);
        tmux.args(["start-server", ";", "source-file", "tmux.conf", ";"]);
        tmux.args([
            "new-session",
            "-d",
            "-s",
            pane,
            "-x",
            &size.cols.to_string(),
            "-y",
            &size.rows.to_string(),
        ]);
        tmux.args([binary.as_os_str(), OsStr::new("pane"), directory.0.as_os_str()]);
        let output = run_with_timeout(&mut tmux).await?;
        let error = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() || error.contains("duplicate session"),
            "tmux failed: {}",
            error.trim()
        );
        Ok(())
    }
}
