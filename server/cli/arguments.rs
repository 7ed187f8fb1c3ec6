//! The options of the server and session commands.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::agent::{ADAPTERS, SHELL};
use crate::model::State;

const DEFAULT_PORT: u16 = 7501;

#[derive(Args)]
pub struct ServeArgs {
    /// 0 picks a free port
    #[arg(long, default_value_t = DEFAULT_PORT, value_name = "N")]
    pub port: u16,
    /// The address to listen on
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into(), value_name = "ADDR")]
    pub bind: IpAddr,
    /// Allow an address other than loopback, although the token and all output then travel unencrypted
    #[arg(long)]
    pub allow_plain_http: bool,
    /// Give new sessions a pane in a private tmux server
    #[arg(long)]
    pub tmux: bool,
    /// Only print the link
    #[arg(long)]
    pub no_open: bool,
}

#[derive(Args)]
pub struct ServiceArgs {
    #[arg(long, default_value = if cfg!(target_os = "macos") { "launchd" } else { "systemd" })]
    pub manager: ServiceManager,
    /// Write the unit to the manager's directory instead of printing it
    #[arg(long)]
    pub install: bool,
    /// Passed on to serve
    #[arg(last = true)]
    pub serve_args: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ServiceManager {
    Systemd,
    Launchd,
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Start a session
    New(Box<NewArgs>),
    /// List the sessions
    Ls,
    /// Print a session's screen
    Screen {
        id: String,
        /// Print the history too
        #[arg(long)]
        history: bool,
    },
    /// Show a session's recent signals and the rule that determined its state
    Explain { id: String },
    /// Send a prompt, unless a dialog or an unsent draft blocks it
    Send {
        id: String,
        /// The prompt; - reads standard input
        #[arg(required_unless_present = "raw", allow_hyphen_values = true)]
        text: Option<String>,
        /// Queue the prompt until nothing blocks it
        #[arg(long)]
        when_ready: bool,
        /// Send these bytes as they are, with no check; - reads standard input
        #[arg(long, value_name = "BYTES", allow_hyphen_values = true, conflicts_with_all = ["text", "when_ready"])]
        raw: Option<OsString>,
    },
    /// Approve what a session asks for, this one time
    Approve(AnswerArgs),
    /// Deny what a session asks for
    Deny(AnswerArgs),
    /// Pick one of the options of a session's question
    Answer {
        #[command(flatten)]
        target: AnswerArgs,
        /// The option's label
        option: String,
    },
    /// Wait until a session is in one of the given states
    Wait {
        id: String,
        #[arg(long, required = true, value_delimiter = ',', value_name = "S")]
        state: Vec<State>,
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<f64>,
    },
    /// End all processes of a session, and keep its worktree
    Stop { id: String },
    /// End a finished agent to free its memory; its next prompt resumes it
    Sleep { id: String },
    /// Start a session again, and continue its conversation
    Resume {
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Resume every session whose keeper was lost, as in a reboot
        #[arg(long, conflicts_with_all = ["id", "setup_options"])]
        all: bool,
        #[command(flatten)]
        setup: SetupOptions,
    },
}

/// How `resume` and `restore` treat the repository's set-up script.
#[derive(Args)]
#[group(id = "setup_options", multiple = false)]
pub struct SetupOptions {
    /// Run the set-up script again before the agent, even if it has succeeded
    #[arg(long)]
    pub setup: bool,
    /// Run the set-up script, and trust it if it has this digest
    #[arg(long, value_name = "DIGEST")]
    pub trust_setup: Option<String>,
    /// Do not run the set-up script, even if it has failed or caches were deleted
    #[arg(long)]
    pub no_setup: bool,
}

#[derive(Args)]
pub struct AnswerArgs {
    pub id: String,
    /// Answer only the request with this id, as `ls --json` shows it
    #[arg(long, value_name = "REQUEST_ID")]
    pub request: Option<String>,
}

#[derive(Args)]
pub struct NewArgs {
    #[arg(long, help = format_agent_help())]
    pub agent: String,
    /// The repository or directory
    #[arg(long, default_value = ".", value_name = "DIR")]
    pub repo: PathBuf,
    /// The session's name; by default it is derived from the prompt
    #[arg(long)]
    pub name: Option<String>,
    /// Where the new branch starts; by default HEAD
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Work on this existing branch instead of a new one
    #[arg(long)]
    pub branch: Option<String>,
    /// Run in the directory of this session
    #[arg(long = "in", value_name = "ID", conflicts_with_all = ["repo", "base", "branch"])]
    pub in_session_id: Option<String>,
    /// Trust the repository's set-up script if it has this digest
    #[arg(long, value_name = "DIGEST")]
    pub trust_setup: Option<String>,
    /// Do not run the repository's set-up script
    #[arg(long, conflicts_with = "trust_setup")]
    pub no_setup: bool,
    /// Run directly in the directory, without a worktree
    #[arg(long)]
    pub no_worktree: bool,
    /// Give it a pane in the private tmux server
    #[arg(long)]
    pub tmux: bool,
    /// Run on this host of the config. A path in your home directory is mapped to the host's home directory
    #[arg(long, value_name = "NAME", conflicts_with = "in_session_id")]
    pub host: Option<String>,
    /// The first prompt; - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Continue the agent's conversation with this id, without a worktree
    #[arg(long, value_name = "CONVERSATION_ID")]
    pub conversation: Option<String>,
    /// The model, by the agent's own name for it
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// The reasoning effort, such as low or high
    #[arg(long, value_name = "E")]
    pub effort: Option<String>,
    #[arg(long, value_name = "P", help = format_permission_mode_help())]
    pub permission_mode: Option<String>,
    /// Passed on to the agent
    #[arg(last = true)]
    pub agent_args: Vec<String>,
}

fn format_agent_help() -> String {
    let names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.descriptor().name).collect();
    format!(
        "{}, {SHELL}, or a name from the config; several, as in {}, each get the prompt",
        names.join(", "),
        names.join(",")
    )
}

fn format_permission_mode_help() -> String {
    let mut sentences = Vec::new();
    for adapter in ADAPTERS.iter() {
        let descriptor = adapter.descriptor();
        let modes: Vec<_> = descriptor.modes.iter().map(|(name, _)| *name).collect();
        if !modes.is_empty() {
            sentences.push(format!("{}: {}", descriptor.label, modes.join(", ")));
        }
    }
    sentences.join(". ")
}
