//! The commands that read transcripts.

pub mod format;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::client::{Client, build_session_path};
use super::print;
use crate::activity::directory_scan;
use crate::config::Config;
use crate::limits::DEFAULT_SEARCH_HITS;
use crate::model::{DelegationReport, Diagnostics};
use crate::paths::StatePaths;
use crate::text::encode_url_component;

#[derive(Subcommand)]
pub enum ActivityCommand {
    /// Show what sub-agents did, and how much of it reached their parents
    Delegations(DelegationsArgs),
    /// Find prompts, replies and commands in all sessions, removed ones too
    Search {
        /// Words that must all occur
        #[arg(required = true)]
        text: Vec<String>,
        /// How many of the newest hits to print
        #[arg(long, default_value_t = DEFAULT_SEARCH_HITS, value_name = "N")]
        limit: usize,
    },
    /// Save a session's screen, events, transcripts and process tree in one archive
    Diagnostics { id: String },
}

#[derive(Args)]
pub struct DelegationsArgs {
    /// By default, all sessions
    id: Option<String>,
    /// Read this directory of agent transcripts instead; needs no server
    #[arg(long, value_name = "DIR", conflicts_with = "id")]
    from: Option<PathBuf>,
    /// Print only the statistics
    #[arg(long)]
    summary: bool,
    /// Print one sub-agent's report beside its evidence
    #[arg(long, value_name = "AGENT_ID", conflicts_with = "summary")]
    show: Option<String>,
}

pub fn run(paths: &StatePaths, command: ActivityCommand, as_json: bool) -> Result<()> {
    match command {
        ActivityCommand::Delegations(options) => print_delegations(paths, options, as_json),
        ActivityCommand::Search { text, limit } => {
            let path = format!("/search?limit={limit}&text={}", encode_url_component(&text.join(" ")));
            print::print_result(as_json, &Client::connect(paths)?.get(&path)?, |hits: &Vec<_>| {
                format::format_search_hits(hits)
            })
        }
        ActivityCommand::Diagnostics { id } => {
            let diagnostics = Client::connect(paths)?.post(&build_session_path(&id, "/diagnostics"), &())?;
            print::print_result(as_json, &diagnostics, |diagnostics: &Diagnostics| diagnostics.path.clone())
        }
    }
}

fn print_delegations(
    paths: &StatePaths,
    DelegationsArgs { id, from, summary, show }: DelegationsArgs,
    as_json: bool,
) -> Result<()> {
    let path = id.map_or("/delegations".to_owned(), |id| build_session_path(&id, "/delegations"));
    if let Some(agent_id) = show {
        let trace = match from {
            Some(directory) => {
                directory_scan::find_trace(&directory, &agent_id, &Config::read(paths)?.flags)?
            }
            None => Client::connect(paths)?.get(&format!("{path}/{}", encode_url_component(&agent_id)))?,
        };
        return print::print_result(as_json, &trace, format::format_subagent_trace);
    }
    let report: DelegationReport = match from {
        Some(directory) => directory_scan::build_report(&directory, &Config::read(paths)?.flags)?,
        None => Client::connect(paths)?.get(&path)?,
    };
    for error_message in &report.summary.unreadable {
        eprintln!("agentgrid: cannot read {}", crate::text::escape_controls(error_message));
    }
    if summary {
        return print::print_result(as_json, &report.summary, format::format_summary);
    }
    print::print_result(as_json, &report.delegations, |delegations| {
        format!("{}{}", format::format_delegation_table(delegations), format::format_summary(&report.summary))
    })
}
