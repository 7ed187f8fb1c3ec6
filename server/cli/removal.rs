//! The commands that remove, restore and purge sessions.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, ensure};
use clap::Subcommand;
use ureq::http::Method;

use super::arguments::SetupOptions;
use super::client::{Client, build_session_path};
use super::operation::run_operation;
use super::print;
use super::print::{format_lines_with_fallback, format_table};
use super::sessions::print_running_commands;
use crate::model::{DiskUsage, PurgeLoss, PurgePlan, RemovedSession, Session, SetupRequest, SetupStatus};
use crate::text::{encode_url_component, escape_controls, format_list};

#[derive(Subcommand)]
pub enum RemovalCommand {
    /// Stop a session, save its work, and remove it with its worktree
    Rm { id: String },
    /// List the removed sessions
    Removed,
    /// Restore a removed session with its worktree
    Restore {
        id: String,
        #[command(flatten)]
        setup: SetupOptions,
    },
    /// Permanently delete the saved work of a removed session
    Purge {
        id: String,
        /// Do not ask at a terminal, even if files or commits would be lost
        #[arg(long, short)]
        yes: bool,
    },
    /// Remove the sessions whose work is merged
    Tidy,
    /// Show the disk usage of sessions and saved work
    Disk,
}

pub fn run(client: &Client, command: RemovalCommand, as_json: bool) -> Result<()> {
    match command {
        RemovalCommand::Rm { id } => remove_session(client, &id, as_json),
        RemovalCommand::Removed => {
            let sessions: Vec<RemovedSession> = client.get("/removed")?;
            print::print_result(as_json, &sessions, |sessions| format_removed_table(sessions))
        }
        RemovalCommand::Restore { id, setup } => restore_session(client, &id, setup.into(), as_json),
        RemovalCommand::Purge { id, yes } => purge_session(client, id, yes, as_json),
        RemovalCommand::Tidy => {
            let sessions: Vec<RemovedSession> = run_operation(client, Method::POST, "/tidy", &())?;
            print::print_result(as_json, &sessions, |sessions| {
                format_lines_with_fallback(
                    sessions.iter().map(format_removal),
                    "No session is merged and inactive",
                )
            })
        }
        RemovalCommand::Disk => {
            let usages: Vec<DiskUsage> = client.get("/disk")?;
            print::print_result(as_json, &usages, |usages| format_disk_table(usages))
        }
    }
}

fn remove_session(client: &Client, id: &str, as_json: bool) -> Result<()> {
    let session: Session = client.get(&build_session_path(id, ""))?;
    print_running_commands(client, &session.id.0);
    run_operation::<()>(client, Method::DELETE, &build_session_path(&session.id.0, ""), &())?;
    let removed_sessions: Vec<RemovedSession> = client.get("/removed")?;
    print::print_result(as_json, &session, |session| {
        match removed_sessions.iter().find(|removed| removed.id == session.id) {
            Some(removed) => format_removal(removed),
            // A cancelled creation leaves nothing to restore.
            None => format!("{} is removed", session.name),
        }
    })
}

fn restore_session(client: &Client, id: &str, request: SetupRequest, as_json: bool) -> Result<()> {
    let path = build_removed_path(id) + "/restore";
    let session: Session = run_operation(client, Method::POST, &path, &request)?;
    let is_setup_due = session.setup == Some(SetupStatus::Due);
    let note = if is_setup_due { "; resuming it runs the set-up script first" } else { "" };
    print::print_result(as_json, &session, |session| {
        format!("{} is back in {}{note}", session.name, session.cwd)
    })
}

fn format_removed_table(sessions: &[RemovedSession]) -> String {
    let format_row = |session: &RemovedSession| {
        [
            session.id.to_string(),
            session.name.clone(),
            print::format_age(session.removed),
            session.branch.clone().unwrap_or_default(),
        ]
    };
    format_table(["ID", "NAME", "SINCE", "BRANCH"], sessions.iter().map(format_row))
}

fn format_disk_table(usages: &[DiskUsage]) -> String {
    let format_row = |usage: &DiskUsage| {
        let note = if usage.removed {
            "removed"
        } else if usage.is_removable {
            "merged"
        } else {
            ""
        };
        let size = format!("{:.1} MB", usage.bytes as f64 / 1e6);
        [usage.id.to_string(), usage.name.clone(), size, note.to_owned()]
    };
    format_table(["ID", "NAME", "SIZE", ""], usages.iter().map(format_row))
}

fn build_removed_path(id: &str) -> String {
    format!("/removed/{}", encode_url_component(id))
}

fn purge_session(client: &Client, id: String, skip_confirmation: bool, as_json: bool) -> Result<()> {
    let mut path = build_removed_path(&id);
    let mut was_confirmed = false;
    if !skip_confirmation && !as_json && stdin().is_terminal() && stdout().is_terminal() {
        let PurgePlan { removal, lost } = client.get(&path)?;
        if lost != PurgeLoss::default() {
            let question =
                format!("Purging {} permanently deletes:\n{}\nPurge it?", removal.name, format_loss(&lost));
            ensure!(print::confirm(&escape_controls(&question))?, "nothing was purged");
            was_confirmed = true;
        }
        // The id and the removal time pin the purge to what was shown: by now the name could match another
        // session, or the same one removed again with other files.
        path = format!("{}?removed={}", build_removed_path(&removal.id.0), removal.removed);
    }
    let purged = client.send(Method::DELETE, &path, Vec::new())?;
    print::print_result(as_json, &purged, |PurgePlan { removal, lost }| {
        if was_confirmed || *lost == PurgeLoss::default() {
            format!("{} is permanently deleted", removal.name)
        } else {
            format!("{} is permanently deleted, with:\n{}", removal.name, format_loss(lost))
        }
    })
}

fn format_loss(loss: &PurgeLoss) -> String {
    let groups = [
        ("uncommitted changes", &loss.uncommitted),
        ("files that git has only in filtered form", &loss.filtered),
        ("untracked files", &loss.untracked),
        ("ignored files", &loss.ignored),
        ("nested repositories", &loss.repositories),
        ("commits on no branch", &loss.commits),
        ("uploads", &loss.uploads),
    ];
    let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
    let lines = groups.map(|(label, names)| format!("  {label}: {}", format_list(names)));
    print::join_lines(
        lines.chain(
            loss.error.iter().map(|error| format!("  possibly more, since the check failed: {error}")),
        ),
    )
}

fn format_removal(removed: &RemovedSession) -> String {
    let dropped = if removed.dropped_caches.is_empty() {
        String::new()
    } else {
        format!(", except {}", format_list(&removed.dropped_caches))
    };
    format!("{} is removed; `agentgrid restore {}` brings it back{dropped}", removed.name, removed.id)
}
