//! Prints results as JSON or as text, with control characters escaped in both.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::model::{Cause, Explanation, Millis, Session, Signal};
use crate::text::{escape_controls, truncate_line};
use crate::time::Time;

const MAX_REASON_CHARACTERS: usize = 60;

pub fn print_result<T: Serialize>(
    as_json: bool,
    result: &T,
    format_text: impl FnOnce(&T) -> String,
) -> Result<()> {
    let text = if as_json {
        escape_json_controls(&serde_json::to_string_pretty(result)?)
    } else {
        escape_controls(&format_text(result))
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Escapes DEL and the C1 controls, which JSON leaves unescaped and terminals may interpret.
fn escape_json_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub fn format_state_line(session: &Session) -> String {
    let Session { name, status, .. } = session;
    match &status.reason {
        // "stopped by the user" would only repeat the state.
        Some(reason) if status.cause != Some(Cause::StoppedByUser) => {
            format!("{name} is {}: {reason}", status.state)
        }
        _ => format!("{name} is {}", status.state),
    }
}

pub fn format_session_table(sessions: &[Session]) -> String {
    let format_row = |session: &Session| {
        let status = &session.status;
        let unread_marker = if status.unread { "*" } else { "" };
        let flags: String = session.flags.iter().map(|flag| format!("[{flag}] ")).collect();
        let reason = truncate_line(status.reason.as_deref().unwrap_or_default(), MAX_REASON_CHARACTERS);
        [
            session.id.to_string(),
            session.format_qualified_name(),
            session.agent.clone(),
            format!("{}{unread_marker}", status.state),
            format_age(status.since),
            session.branch.clone().unwrap_or_default(),
            format!("{flags}{reason}"),
        ]
    };
    format_table(["ID", "NAME", "AGENT", "STATE", "FOR", "BRANCH", "REASON"], sessions.iter().map(format_row))
}

pub fn format_explanation(explanation: &Explanation) -> String {
    let format_row = |signal: &Signal| {
        [
            Time::from_millis(signal.at).format_local("%H:%M:%S%.3f"),
            signal.source.to_string(),
            signal.text.clone(),
        ]
    };
    let rows: Vec<_> = explanation.signals.iter().map(format_row).collect();
    format!("{}\n\n{}, because {}", format_columns(&rows), explanation.state, explanation.rule)
}

pub fn join_lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

/// Joins `lines` with newlines, or returns `fallback_text` if there are none.
pub fn format_lines_with_fallback(lines: impl Iterator<Item = String>, fallback_text: &str) -> String {
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() { fallback_text.to_owned() } else { lines.join("\n") }
}

pub fn format_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut all_rows = vec![headings.map(str::to_owned)];
    all_rows.extend(rows);
    format_columns(&all_rows)
}

/// Pads each cell to the display width of its column.
pub fn format_columns<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let format_row = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width())));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    join_lines(rows.iter().map(format_row))
}

/// Formats the time elapsed since `timestamp` in its largest unit, such as `5m`.
pub fn format_age(timestamp: Millis) -> String {
    match Time::now().millis().saturating_sub(timestamp) / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Asks `question` on standard error, and returns whether the answer on standard input is yes.
pub fn confirm(question: &str) -> Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
