//! The top-level commands.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::arguments::{ServeArgs, ServiceArgs, SessionCommand};

/// A browser grid of Codex and Claude Code sessions, each in its own git worktree.
///
/// An ID is a session's id, a unique prefix of one, or its exact name.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long = "json", global = true)]
    pub as_json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start the server and open the grid
    Serve(ServeArgs),
    /// Sign a browser in to the running server
    Open {
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// Check git, tmux, the agents and the state directory, and suggest fixes
    Doctor,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print or install a systemd or launchd user unit for the server
    Service(ServiceArgs),
    #[command(flatten)]
    Session(SessionCommand),
    #[command(flatten)]
    Activity(super::activity::ActivityCommand),
    #[command(flatten)]
    Job(super::delegate::JobCommand),
    #[command(flatten)]
    Work(super::work::WorkCommand),
    #[command(flatten)]
    Land(super::land::LandCommand),
    #[command(flatten)]
    Removal(super::removal::RemovalCommand),
    #[command(flatten)]
    Device(super::devices::DeviceCommand),
    /// Use a session in this terminal; Ctrl-] detaches
    Attach { id: String },
    /// Show whether the other machines of the config are connected, and why not
    Hosts,
    /// Connect this machine to another's grid, as the command of a [hosts.NAME] entry there
    Bridge,
    // Run by an agent's hooks; appends the hook's payload to the session's event log.
    #[command(hide = true)]
    Hook,
    /// Print the route table as JSON
    #[command(hide = true)]
    Routes,
    // The child process that validates a job's final message against its JSON Schema.
    #[command(hide = true)]
    ValidateSchema,
    // The viewer that runs in the tmux pane of the session stored in `directory`.
    #[command(hide = true)]
    Pane { directory: PathBuf },
    // Runs `command` in a new process session, without a controlling terminal.
    #[command(hide = true)]
    Detached { command: Vec<OsString> },
    // Runs the set-up `script` in `worktree`, and then executes `command`.
    #[command(hide = true)]
    SetUp { directory: PathBuf, worktree: PathBuf, script: OsString, command: Vec<OsString> },
    // Replaces this process with `program`.
    #[command(hide = true)]
    Exec { program: PathBuf, arguments: Vec<OsString> },
}
