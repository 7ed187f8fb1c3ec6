//! `delegate` and `report`.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use ureq::http::Method;

use super::activity::format;
use super::arguments::NewArgs;
use super::client::{Client, build_session_path};
use super::operation::run_operation;
use super::sessions::new::{SessionKind, post_with_trust_prompt, print_start_warnings};
use super::{print, sessions};
use crate::agent::list_names_with;
use crate::model::{JobConstraints, JobReport, JobStatus, NewJob, Session};
use crate::paths::StatePaths;
use crate::store::read_json_with_bom;

/// A loopback connection is immediate, but a sandbox may drop its packets silently.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// A job outlives its server, so `--wait` reconnects if another server starts within this time.
const RESTART_TIMEOUT: Duration = Duration::from_secs(60);
const RECONNECT_INTERVAL: Duration = Duration::from_millis(200);
const PARTIAL_JOB_EXIT_CODE: i32 = 3;
const FAILED_JOB_EXIT_CODE: i32 = 4;

#[derive(Subcommand)]
pub enum JobCommand {
    /// Run a task as a job in a new session, which starts from the current files
    Delegate(Box<DelegateArgs>),
    /// Print a job's report. The exit status is 3 if it is partial, and 4 if it failed
    Report {
        id: String,
        /// Wait for the job to end
        #[arg(long)]
        wait: bool,
    },
}

#[derive(Args)]
#[command(
    mut_arg("agent", |agent| agent.help(list_names_with(|capabilities| capabilities.timeline).join(" or "))),
    mut_arg("prompt", |prompt| prompt.help("The whole task; - reads standard input").required(true))
)]
pub struct DelegateArgs {
    #[command(flatten)]
    session_args: NewArgs,
    /// Wait for the job to end, and print its report
    #[arg(long)]
    wait: bool,
    /// A JSON Schema that the final message must match; the agent gets one retry
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Interrupt the job when it makes more tool calls
    #[arg(long, value_name = "N")]
    max_tool_calls: Option<u32>,
    /// Interrupt the job after this long
    #[arg(long, value_name = "MINUTES", value_parser = parse_minutes)]
    max_minutes: Option<f64>,
}

fn parse_minutes(input: &str) -> Result<f64, &'static str> {
    input.parse().ok().filter(|minutes: &f64| minutes.is_finite()).ok_or("not a number")
}

pub fn run(paths: &StatePaths, command: JobCommand, as_json: bool) -> Result<()> {
    let client = connect_and_probe(paths)?;
    let (id, wait) = match command {
        JobCommand::Report { id, wait } => (id, wait),
        JobCommand::Delegate(delegate) => {
            let DelegateArgs { session_args, wait, schema, max_tool_calls, max_minutes } = *delegate;
            let constraints = JobConstraints {
                max_tool_calls,
                max_minutes,
                schema: schema.as_deref().map(read_schema).transpose()?,
            };
            let target_host_client = super::hosts::create_client_for_session(&client, &session_args)?;
            let post = |session| {
                run_operation(
                    &target_host_client,
                    Method::POST,
                    "/jobs",
                    &NewJob { session, constraints: constraints.clone() },
                )
            };
            let job: Session = post_with_trust_prompt(
                &target_host_client,
                sessions::build_launch_request(&client, session_args)?,
                SessionKind::Job,
                post,
            )?;
            print_start_warnings(&job);
            if !wait {
                return print::print_result(as_json, &job, |job| job.id.to_string());
            }
            eprintln!("{}", job.id);
            (job.id.0, true)
        }
    };
    let report = fetch_report(paths, client, &id, wait)?;
    print::print_result(as_json, &report, format_report)?;
    match report.status {
        JobStatus::Running | JobStatus::Success => Ok(()),
        JobStatus::Partial => std::process::exit(PARTIAL_JOB_EXIT_CODE),
        JobStatus::Failed => std::process::exit(FAILED_JOB_EXIT_CODE),
    }
}

fn fetch_report(paths: &StatePaths, mut client: Client, id: &str, wait: bool) -> Result<JobReport> {
    loop {
        match client.get(&build_session_path(id, &format!("/report?wait={wait}"))) {
            Err(error) if wait && error.is::<ureq::Error>() => {}
            result => return result,
        }
        let disconnected_at = Instant::now();
        client = loop {
            std::thread::sleep(RECONNECT_INTERVAL);
            if let Ok(client) = connect_and_probe(paths) {
                break client;
            }
            ensure!(
                disconnected_at.elapsed() < RESTART_TIMEOUT,
                "the server has exited, but job {id} is still running. Start `agentgrid serve`, then `agentgrid report {id} --wait`"
            );
        };
    }
}

/// Also opens a TCP connection, so that a sandbox without network access fails early.
fn connect_and_probe(paths: &StatePaths) -> Result<Client> {
    let client = Client::connect(paths)?;
    let address = client.address().parse()?;
    TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).with_context(|| {
        format!(
            "nothing was done: the server runs, but {address} cannot be reached from here. A sandbox is the likely cause; run this command outside it"
        )
    })?;
    Ok(client)
}

fn read_schema(path: &Path) -> Result<serde_json::Value> {
    read_json_with_bom(path).with_context(|| format!("cannot use the schema {}", path.display()))
}

fn format_report(report: &JobReport) -> String {
    let reason = report.reason.as_ref().map_or_default(|reason| format!(" ({reason})"));
    let sections = format::format_sections([
        ("Final message", Vec::from_iter(report.final_message.clone())),
        ("Files changed", report.files_changed.clone()),
        ("Commands", report.commands.iter().map(format::format_command).collect()),
    ]);
    let JobReport { id, name, status, cwd, .. } = report;
    format!("Job {id} {name}: {status}{reason}\nDirectory: {cwd}\n\n{sections}").trim_end().to_owned()
}
