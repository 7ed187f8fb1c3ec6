//! `completions`, which prints a shell completion script.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::commands::Arguments;

pub fn print_completions(shell: Shell) -> Result<()> {
    // The generators would include hidden subcommands, so those are filtered out first.
    let full_command = Arguments::command();
    let mut public_command = clap::Command::new("agentgrid")
        .version(env!("CARGO_PKG_VERSION"))
        .args(full_command.get_arguments())
        .subcommands(full_command.get_subcommands().filter(|command| !command.is_hide_set()));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_command, "agentgrid", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
