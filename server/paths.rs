//! The paths in the state directory.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::model::SessionId;
use crate::store::create_private_directory;

pub const HOME_VARIABLE: &str = "AGENTGRID_HOME";
pub const SESSION_VARIABLE: &str = "AGENTGRID_SESSION";
pub const BINARY_VARIABLE: &str = "AGENTGRID_BIN";

#[derive(Clone, Debug)]
pub struct StatePaths {
    pub root: PathBuf,
    pub config: PathBuf,
}

impl StatePaths {
    pub fn locate() -> Result<Self> {
        let base_directories = etcetera::choose_base_strategy().context("cannot find the home directory")?;
        let default_root =
            base_directories.state_dir().unwrap_or_else(|| base_directories.data_dir()).join("agentgrid");
        let root = match std::env::var_os(HOME_VARIABLE).filter(|configured_root| !configured_root.is_empty())
        {
            Some(configured_root) => std::path::absolute(configured_root)?,
            None => default_root.clone(),
        };
        // Sessions always have the variable set, and must find the same config as their server.
        let config_directory =
            if root == default_root { base_directories.config_dir().join("agentgrid") } else { root.clone() };
        Ok(Self { root, config: config_directory.join("config.toml") })
    }

    /// The state directory of the tile in which this process runs, if it is not this one. `AGENTGRID_HOME`
    /// has been overridden then, but `AGENTGRID_BIN` is still `ROOT/bin/BUILD/agentgrid`.
    pub fn find_other_tile_home(&self) -> Option<Self> {
        let binary = PathBuf::from(std::env::var_os(BINARY_VARIABLE)?);
        let root = binary.ancestors().nth(3)?.canonicalize().ok()?;
        (root != self.root.canonicalize().ok()?).then(|| Self { config: root.join("config.toml"), root })
    }

    pub fn create(&self) -> Result<()> {
        for directory in [
            self.sessions(),
            self.removed(),
            self.reservations(),
            self.worktrees(),
            self.binaries(),
            self.hosts(),
        ] {
            create_private_directory(&directory)?;
        }
        Ok(fs::set_permissions(&self.root, fs::Permissions::from_mode(0o700))?)
    }

    pub fn token(&self) -> PathBuf {
        self.root.join("token")
    }

    pub fn devices(&self) -> PathBuf {
        self.root.join("devices.json")
    }

    pub fn push_key(&self) -> PathBuf {
        self.root.join("push-key")
    }

    pub fn sign_in_page(&self) -> PathBuf {
        self.root.join("open.html")
    }

    pub fn server_lock(&self) -> PathBuf {
        self.root.join("server.lock")
    }

    pub fn server_log(&self) -> PathBuf {
        self.root.join("server.log")
    }

    pub fn sessions(&self) -> PathBuf {
        self.root.join("sessions")
    }

    /// The directories of sessions that can be restored.
    pub fn removed(&self) -> PathBuf {
        self.root.join("removed")
    }

    fn reservations(&self) -> PathBuf {
        self.root.join("reserved")
    }

    /// Reserves a worktree's path for a removed session, whose agent finds its conversation only there.
    pub fn reservation(&self, worktree: &Path) -> PathBuf {
        self.reservations().join(worktree.file_name().unwrap_or_default())
    }

    pub fn worktrees(&self) -> PathBuf {
        self.root.join("worktrees")
    }

    pub fn binaries(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn hosts(&self) -> PathBuf {
        self.root.join("hosts")
    }

    pub fn transcript_indexes(&self) -> PathBuf {
        self.root.join("history")
    }

    pub fn diagnostics(&self) -> PathBuf {
        self.root.join("diagnostics")
    }

    pub fn trusted_scripts(&self) -> PathBuf {
        self.root.join("trusted")
    }

    pub fn last_alert(&self) -> PathBuf {
        self.root.join("last-alert")
    }

    pub fn layout(&self) -> PathBuf {
        self.root.join("grid.json")
    }

    pub fn removed_session(&self, id: &SessionId) -> SessionDirectory {
        SessionDirectory(self.removed().join(&id.0))
    }

    pub fn session(&self, id: &SessionId) -> SessionDirectory {
        SessionDirectory(self.sessions().join(&id.0))
    }
}

#[derive(Clone, Debug)]
pub struct SessionDirectory(pub PathBuf);

impl SessionDirectory {
    pub fn record(&self) -> PathBuf {
        self.0.join("session.json")
    }

    pub fn events(&self) -> PathBuf {
        self.0.join("events.jsonl")
    }

    pub fn payloads(&self) -> PathBuf {
        self.0.join("payloads")
    }

    pub fn screen(&self) -> PathBuf {
        self.0.join("screen")
    }

    /// Exists until the session's worktree has all its files.
    pub fn creation_marker(&self) -> PathBuf {
        self.0.join("unfinished")
    }

    /// Exists while the session's processes are being terminated.
    pub fn stop_marker(&self) -> PathBuf {
        self.0.join("stopping")
    }

    /// Exists while an external command runs on the session's worktree.
    pub fn command_pid_file(&self) -> PathBuf {
        self.0.join("command.pid")
    }

    pub fn job_report(&self) -> PathBuf {
        self.0.join("report.json")
    }

    pub fn uploads(&self) -> PathBuf {
        self.0.join("uploads")
    }

    /// Shared by all sessions. Its modification time is that of the last keystroke in any of them.
    pub fn last_input_marker(&self) -> PathBuf {
        self.0.join("../../last-key")
    }
}
