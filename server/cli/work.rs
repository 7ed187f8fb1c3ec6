//! The commands for reviewing work.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use clap::Subcommand;
use ureq::http::Method;

use super::client::{Client, build_session_path};
use super::print;
use super::print::format_lines_with_fallback;
use crate::model::{Changes, Conflict, Content, Session, SessionId};
use crate::text::{escape_controls, format_list};

#[derive(Subcommand)]
pub enum WorkCommand {
    /// Print all that a session has changed: committed, uncommitted and new files
    Diff {
        id: String,
        /// Only list the files
        #[arg(long)]
        stat: bool,
    },
    /// List the sessions whose work conflicts with another's or with its base
    Conflicts,
}

pub fn run(client: &Client, command: WorkCommand, as_json: bool) -> Result<()> {
    match command {
        WorkCommand::Diff { id, stat } if stat || as_json => print::print_result(
            as_json,
            &client.get(&build_session_path(&id, "/changes"))?,
            format_file_table,
        ),
        WorkCommand::Diff { id, .. } => {
            let patch =
                client.send_raw(Method::GET, &build_session_path(&id, "/changes/patch"), Vec::new())?;
            let mut stdout = std::io::stdout();
            // A pipe gets the exact bytes, so that the patch applies.
            let output = if stdout.is_terminal() {
                escape_controls(&String::from_utf8_lossy(&patch)).into_bytes()
            } else {
                patch
            };
            Ok(stdout.write_all(&output)?)
        }
        WorkCommand::Conflicts => print_conflicts(client, as_json),
    }
}

fn format_file_table(changes: &Changes) -> String {
    let rows: Vec<_> = changes
        .files
        .iter()
        .map(|file| {
            let size = match file.content {
                Content::Text => format!("+{} -{}", file.added, file.removed),
                Content::Binary => "binary".to_owned(),
                Content::TooLarge => "too large".to_owned(),
            };
            let rename_prefix = file.old_path.as_ref().map_or_default(|old_path| format!("{old_path} -> "));
            [format!("{:?}", file.status).to_lowercase(), rename_prefix + &file.path, size]
        })
        .collect();
    if rows.is_empty() { "No changes".to_owned() } else { print::format_columns(&rows) }
}

fn print_conflicts(client: &Client, as_json: bool) -> Result<()> {
    let conflicts: Vec<Conflict> = client.get("/conflicts")?;
    let sessions: Vec<Session> = client.get("/sessions")?;
    let get_name = |id: &SessionId| {
        sessions
            .iter()
            .find(|session| session.id == *id)
            .map_or(id.to_string(), |session| session.name.clone())
    };
    let format_line = |conflict: &Conflict| {
        let names: Vec<_> = conflict.sessions.iter().map(get_name).chain(conflict.base.clone()).collect();
        format!("{}: {}", names.join(" and "), conflict.files.join(", "))
    };
    print::print_result(as_json, &conflicts, |conflicts| {
        format_lines_with_fallback(conflicts.iter().map(format_line), "No conflicts")
    })?;
    let sessions_with_stash =
        sessions.iter().filter(|session| session.work.as_ref().is_some_and(|work| work.stashed > 0));
    let names: Vec<_> = sessions_with_stash.map(|session| escape_controls(&session.name)).collect();
    if !names.is_empty() {
        eprintln!(
            "warning: the stash has entries of {}. All worktrees share it, so `git stash pop` may take another's",
            format_list(&names)
        );
    }
    Ok(())
}
