//! Parses command lines without running them.

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory};

use super::commands::Arguments;

/// Returns the matches of the subcommand.
fn parse_command_line(command_line: &str) -> Result<ArgMatches, ErrorKind> {
    let arguments = shlex::split(&format!("agentgrid {command_line}")).unwrap();
    let mut matches = Arguments::command().try_get_matches_from(arguments).map_err(|error| error.kind())?;
    Ok(matches.remove_subcommand().unwrap().1)
}

#[test]
fn the_command_definitions_are_consistent() {
    Arguments::command().debug_assert();
}

#[test]
fn each_value_reaches_its_argument() {
    for (command_line, argument, expected) in [
        ("serve", "port", &["7501"][..]),
        ("serve", "bind", &["127.0.0.1"]),
        ("--json ls", "as_json", &["true"]),
        ("ls --json", "as_json", &["true"]),
        ("new --agent codex", "repo", &["."]),
        ("new --agent codex --prompt '--help me'", "prompt", &["--help me"]),
        ("new --agent codex --name=-rf", "name", &["-rf"]),
        ("new --agent codex -- --model 'a b' --json", "agent_args", &["--model", "a b", "--json"]),
        ("send a '- a list item'", "text", &["- a list item"]),
        ("send a -", "text", &["-"]),
        ("send a --raw -x", "raw", &["-x"]),
        ("wait a --state done,failed --state idle", "state", &["done", "failed", "idle"]),
        ("answer a Postgres --request 7", "option", &["Postgres"]),
    ] {
        let matches = parse_command_line(command_line).expect(command_line);
        let values: Vec<_> = matches.get_raw(argument).expect(command_line).collect();
        assert_eq!(values, expected, "{command_line}");
    }
}

#[test]
fn an_invalid_command_line_is_rejected() {
    for (command_line, expected) in [
        ("launch", ErrorKind::InvalidSubcommand),
        ("serve --port 65536", ErrorKind::ValueValidation),
        ("serve --bind localhost", ErrorKind::ValueValidation),
        ("completions csh", ErrorKind::InvalidValue),
        ("new", ErrorKind::MissingRequiredArgument),
        ("new --agent codex --yolo", ErrorKind::UnknownArgument),
        ("new --agent shell --in a --base main", ErrorKind::ArgumentConflict),
        ("new --agent shell --in a --host build", ErrorKind::ArgumentConflict),
        ("new --agent shell --no-setup --trust-setup abc", ErrorKind::ArgumentConflict),
        ("send a", ErrorKind::MissingRequiredArgument),
        ("send a text --raw x", ErrorKind::ArgumentConflict),
        ("send a --raw x --when-ready", ErrorKind::ArgumentConflict),
        ("wait a", ErrorKind::MissingRequiredArgument),
        ("wait a --state dun", ErrorKind::InvalidValue),
        ("resume", ErrorKind::MissingRequiredArgument),
        ("resume a --all", ErrorKind::ArgumentConflict),
        ("resume --all --setup", ErrorKind::ArgumentConflict),
        ("resume a --setup --no-setup", ErrorKind::ArgumentConflict),
    ] {
        assert_eq!(parse_command_line(command_line).err(), Some(expected), "{command_line}");
    }
}
