//! The variables that the user's shell profile sets, which a service or a desktop launcher lacks.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::detached;

pub type Variables = BTreeMap<OsString, OsString>;

/// A profile that takes longer is assumed to hang.
const LOGIN_SHELL_TIMEOUT: Duration = Duration::from_secs(60);
/// Valid in sh, zsh and fish. The markers separate the variables from whatever a profile prints.
const SCRIPT: &str = "/usr/bin/env -0 -i AGENTGRID=begin; /usr/bin/env -0; /usr/bin/env -0 -i AGENTGRID=end";
/// Where the installers of the agents, of Node.js and of git put them.
const FALLBACK_PATH_DIRECTORIES: [&str; 9] = [
    "~/.local/bin",
    "~/.npm-global/bin",
    "~/.bun/bin",
    "~/.volta/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
];

/// Returns `inherited` with the changes that the login shell's profile makes.
pub async fn load_variables(inherited: &Variables) -> Result<Variables> {
    let shell = portable_pty::CommandBuilder::new_default_prog().get_shell();
    let login_variables = tokio::time::timeout(LOGIN_SHELL_TIMEOUT, run_login_shell(&shell, inherited)).await;
    let result = login_variables.context("it did not finish").flatten();
    let mut variables = result.with_context(|| format!("the profile of {shell} is left out"))?;
    // Debian's profile replaces PATH, and so would lose what a container or a unit has put there.
    extend_path(&mut variables, list_path_directories(inherited));
    variables.entry("SHELL".into()).or_insert(shell.into());
    Ok(variables)
}

/// Appends the usual installation directories to PATH, for use until the login shell has finished or if it
/// fails.
pub fn with_fallback_path(mut variables: Variables) -> Variables {
    let home = PathBuf::from(variables.get(OsStr::new("HOME")).cloned().unwrap_or_default());
    let fallback_directories =
        FALLBACK_PATH_DIRECTORIES.map(|directory| home.join(directory.trim_start_matches("~/")));
    extend_path(
        &mut variables,
        fallback_directories.into_iter().filter(|directory| directory.is_absolute() && directory.is_dir()),
    );
    variables
}

async fn run_login_shell(shell: &str, inherited: &Variables) -> Result<Variables> {
    // The shell is interactive, since version managers write to .bashrc and .zshrc, so it must be detached from
    // any terminal.
    let mut command = Command::new(std::env::current_exe()?);
    command.args(detached::PREFIX).args([shell, "-l", "-i", "-c", SCRIPT]).kill_on_drop(true);
    command.env_clear().envs(inherited).env("AGENTGRID_READING_PROFILE", "1");
    command.current_dir(inherited.get(OsStr::new("HOME")).map_or(Path::new("/"), Path::new));
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut entries = BufReader::new(child.stdout.take().expect("it is piped")).split(0);
    while entries.next_segment().await?.is_some_and(|entry| !entry.ends_with(b"AGENTGRID=begin")) {}
    let mut variables = Variables::new();
    // Reads up to the end marker and not to EOF, since a daemon that the profile starts may keep the pipe open.
    while let Some(entry) = entries.next_segment().await? {
        if entry == b"AGENTGRID=end" {
            return Ok(variables);
        }
        if let Some(separator_index) = memchr::memchr(b'=', &entry) {
            let [name, value] =
                [&entry[..separator_index], &entry[separator_index + 1..]].map(OsStr::from_bytes);
            variables.insert(name.into(), value.into());
        }
    }
    bail!("the shell ended early; `{shell} -lic true` may show why")
}

fn list_path_directories(variables: &Variables) -> Vec<PathBuf> {
    variables.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths).collect()
}

fn extend_path(variables: &mut Variables, extra_directories: impl IntoIterator<Item = PathBuf>) {
    let mut directories = list_path_directories(variables);
    for directory in extra_directories {
        if !directories.contains(&directory) {
            directories.push(directory);
        }
    }
    variables.extend(std::env::join_paths(directories).map(|path| ("PATH".into(), path)));
}
