//! The server's log, which goes to stderr and to a size-limited file.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::writer::MakeWriterExt;

use crate::limits::MAX_SERVER_LOG_BYTES;
use crate::paths::StatePaths;

const LOG_LEVEL_VARIABLE: &str = "AGENTGRID_LOG";

pub fn init_logging(paths: &StatePaths) -> Result<()> {
    let level = match std::env::var(LOG_LEVEL_VARIABLE) {
        Ok(name) if !name.is_empty() => name.parse().ok().with_context(|| {
            format!("{LOG_LEVEL_VARIABLE} is `{name}`; expected off, error, warn, info or debug")
        })?,
        _ => LevelFilter::INFO,
    };
    let path = paths.server_log();
    let writer = std::io::stderr.and(move || LogFile(path.clone()));
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    Ok(())
}

/// Writes the error that ends the server to the log file only, since `main` prints it to stderr.
pub fn log_fatal_error(paths: &StatePaths, error: &anyhow::Error) {
    append_entry(&paths.server_log(), format!("{} ERROR {error:#}\n", jiff::Timestamp::now()).as_bytes())
        .ok();
}

/// Reopens the file for each entry: entries are rare, and the user may delete the file at any time.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, entry: &[u8]) -> std::io::Result<usize> {
        append_entry(&self.0, entry).map(|()| entry.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn append_entry(path: &Path, entry: &[u8]) -> std::io::Result<()> {
    if fs::metadata(path).is_ok_and(|log| log.len() as usize + entry.len() > MAX_SERVER_LOG_BYTES) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    File::options().create(true).append(true).open(path)?.write_all(entry)
}
