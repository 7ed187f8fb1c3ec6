//! The dependencies that the server's services share.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::agent;
use crate::config::ConfigHandle;
use crate::environment::Environment;
use crate::git::Git;
use crate::keeper::binary;
use crate::model::{ApiError, LaunchError};
use crate::paths::StatePaths;
use crate::tmux::Tmux;
use crate::watch::files::FileWatcher;

/// Holds no session state. Each service owns its own.
pub struct AppContext {
    pub paths: StatePaths,
    pub config: ConfigHandle,
    pub environment: Environment,
    /// The directory in which the server was started.
    pub working_directory: PathBuf,
    /// The copy of this executable in the state directory, which keepers and hooks run.
    pub binary: PathBuf,
    pub git: Git,
    pub tmux: Tmux,
    pub file_watcher: Arc<FileWatcher>,
}

impl AppContext {
    /// Copies this executable to the state directory, and starts loading the user's environment.
    pub fn new(paths: StatePaths, config: ConfigHandle) -> Result<Self> {
        let environment = Environment::load_for_user(agent::list_parent_variables());
        let binary = binary::install(&paths)?;
        Ok(Self {
            working_directory: std::env::current_dir().context("the current directory is gone")?,
            git: Git::new(environment.clone(), binary.clone(), config.clone()),
            tmux: Tmux::new(&paths, environment.clone()),
            file_watcher: FileWatcher::new()?,
            paths,
            config,
            environment,
            binary,
        })
    }

    /// Expands a leading `~` in `raw_path`, and resolves a relative path against the server's working directory.
    pub fn resolve_path(&self, raw_path: &str) -> PathBuf {
        self.working_directory.join(self.environment.expand(raw_path))
    }

    /// Returns the canonical path of the existing directory `raw_path`, by default the server's working directory.
    pub fn resolve_directory(&self, raw_path: Option<&str>) -> Result<PathBuf, ApiError> {
        let requested_path = self.resolve_path(raw_path.unwrap_or_default());
        let path = requested_path.display().to_string();
        let error = match requested_path.canonicalize() {
            Ok(directory) if directory.to_str().is_none() => LaunchError::PathNotUtf8 { path },
            Ok(directory) if directory.is_dir() => return Ok(directory),
            Ok(_) => LaunchError::NotADirectory { path },
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                LaunchError::DirectoryNotFound { path }
            }
            Err(error) => LaunchError::DirectoryUnreadable { path, cause: error.to_string() },
        };
        Err(error.into())
    }
}
