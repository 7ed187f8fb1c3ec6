//! The screen and history that a keeper saves to disk: one line of JSON, then a snapshot.

use anyhow::{Context, Result};

use crate::limits;
use crate::model::Size;
use crate::paths::SessionDirectory;
use crate::store::{decode_versioned, encode_versioned, read_if_present, write_atomically};
use crate::terminal::{RESET_INPUT_MODES, SideEffects, SnapshotScope, Terminal};

pub fn encode(terminal: &Terminal) -> Result<Vec<u8>> {
    let mut content = terminal.build_snapshot(SnapshotScope::ScreenAndHistory);
    content.splice(..0, encode_versioned(&terminal.size())?);
    Ok(content)
}

pub fn save(directory: &SessionDirectory, content: &[u8]) -> Result<()> {
    write_atomically(&directory.screen(), content)
}

/// Returns an empty terminal if the file is missing or corrupt.
pub fn load(directory: &SessionDirectory) -> Result<Terminal> {
    let content = read_if_present(&directory.screen())?.unwrap_or_default();
    let (header, snapshot) = content.split_at(memchr::memchr(b'\n', &content).unwrap_or(0));
    let size = match decode_versioned(header) {
        Err(error) if error.is::<serde_json::Error>() => return Ok(Terminal::new(Size::DEFAULT, 0)),
        size => size.with_context(|| format!("cannot open {}", directory.screen().display()))?,
    };
    let mut terminal = restore(size, &snapshot[1..], limits::MAX_HISTORY_LINES);
    terminal.feed(RESET_INPUT_MODES, &mut SideEffects::default());
    Ok(terminal)
}

pub fn restore(size: Size, snapshot: &[u8], history_lines: usize) -> Terminal {
    let mut terminal = Terminal::new(size.clamp_to_limits(), history_lines);
    terminal.feed(snapshot, &mut SideEffects::default());
    terminal
}
