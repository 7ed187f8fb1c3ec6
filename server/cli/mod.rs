//! The command line. Apart from `serve` and the hidden commands, it is a client of the API.

mod activity;
mod arguments;
mod attach;
mod client;
mod commands;
mod completions;
mod delegate;
mod devices;
mod doctor;
mod hosts;
mod land;
mod land_report;
mod lock;
mod operation;
mod print;
mod removal;
mod serve;
mod sessions;
#[cfg(test)]
mod tests;
mod work;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use self::client::Client;
use self::commands::{Arguments, Command};
use self::serve::{bridge, service};
use crate::environment::detached;
use crate::paths::{SessionDirectory, StatePaths};
use crate::text::escape_controls;
use crate::{api, events, ffi, keeper, threads};

pub fn main() -> ExitCode {
    let result = match &std::env::args_os().collect::<Vec<_>>()[..] {
        // Each session has a keeper, which would keep the stack and heap pages that clap's parser has touched.
        [_, subcommand, directory] if subcommand == keeper::client::SUBCOMMAND => {
            keeper::run(SessionDirectory(directory.into()))
        }
        _ => run(Arguments::parse()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A closed stdout is not a failure, as in `agentgrid screen ID | head`.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("agentgrid: {}", escape_controls(&format!("{error:#}")));
    ExitCode::FAILURE
}

// Inlined, its large stack frame would be part of every keeper's.
#[inline(never)]
fn run(Arguments { command, as_json }: Arguments) -> Result<()> {
    let connect = || Client::connect(&StatePaths::locate()?);
    match command {
        Command::Hook => {
            // A hook that fails would make the agent show an error.
            events::hook::record(crate::agent::read_agent_pid()).ok();
            Ok(())
        }
        Command::Routes => Ok(serde_json::to_writer(std::io::stdout(), &api::build_route_table())?),
        Command::ValidateSchema => crate::delegate::run_validator(),
        Command::Exec { program, arguments } => Err(keeper::exec(&program, &arguments)),
        Command::Detached { command } => detached::run(&command),
        Command::SetUp { directory, worktree, script, command } => {
            crate::session::setup::run_script_and_exec(
                &SessionDirectory(directory),
                &worktree,
                &script,
                &command,
            )
        }
        Command::Work(command) => work::run(&connect()?, command, as_json),
        Command::Land(command) => land::run(&connect()?, command, as_json),
        Command::Removal(command) => removal::run(&connect()?, command, as_json),
        Command::Device(command) => devices::run(&connect()?, command, as_json),
        Command::Pane { directory } => block_on(attach::pane::run(SessionDirectory(directory))),
        Command::Serve(options) => {
            ffi::configure_native_libraries()?;
            block_on(serve::serve(StatePaths::locate()?, options))
        }
        Command::Open { no_open } => serve::open_grid(&StatePaths::locate()?, no_open, as_json),
        Command::Bridge => block_on(bridge::run(StatePaths::locate()?)),
        Command::Hosts => hosts::print_hosts(&connect()?, as_json),
        Command::Doctor => block_on(doctor::run(StatePaths::locate()?, as_json)),
        Command::Completions { shell } => completions::print_completions(shell),
        Command::Service(options) => service::run(options, as_json),
        Command::Attach { id } => block_on(attach::attach(StatePaths::locate()?, id)),
        Command::Job(command) => delegate::run(&StatePaths::locate()?, command, as_json),
        Command::Activity(command) => activity::run(&StatePaths::locate()?, command, as_json),
        Command::Session(command) => sessions::run(&connect()?, command, as_json),
    }
}

fn block_on(future: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = threads::build_runtime()?;
    let result = runtime.block_on(future);
    runtime.shutdown_background();
    result
}
