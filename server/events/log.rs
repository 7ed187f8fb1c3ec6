//! `events.jsonl`: appended to by the keeper, the hooks and the server; read by the server.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Event, EventKind};
use crate::paths::SessionDirectory;
use crate::store::write_atomically;
use crate::text::generate_random_hex;
use crate::time::Time;

/// A longer event is stored in a file of the payloads directory, to which its log line refers.
const MAX_LINE_BYTES: usize = 16 * 1024;
/// Compaction is due after this many bytes of events, stored ones included.
const COMPACTION_THRESHOLD_BYTES: usize = 1024 * 1024;

/// For a writer that blocks a terminal or a session's actor while it waits.
pub const SHORT_LOCK_TIMEOUT: Duration = Duration::from_millis(100);
/// Longer than compaction holds the lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(1);

pub fn append(directory: &SessionDirectory, events: &[Event]) -> Result<()> {
    append_within(directory, events, LOCK_TIMEOUT)
}

/// After `lock_timeout` it appends without the lock, which can lose `events` only to a running compaction.
pub fn append_within(directory: &SessionDirectory, events: &[Event], lock_timeout: Duration) -> Result<()> {
    let lines = encode_lines(directory, events)?;
    let (log, _is_locked) = open_and_lock(&directory.events(), lock_timeout)?;
    write_lines(directory, log, lines)
}

/// Fails if another process holds the lock, for a writer that tries again later.
pub fn try_append(directory: &SessionDirectory, events: &[Event]) -> Result<()> {
    let log = lock(&directory.events())?;
    write_lines(directory, log, encode_lines(directory, events)?)
}

fn encode_lines(directory: &SessionDirectory, events: &[Event]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for event in events {
        let mut line = serde_json::to_vec(event)?;
        if line.len() > MAX_LINE_BYTES {
            let file = format!("{}-{}.json", event.at.0, generate_random_hex(4));
            // Not recursive: a late hook must not recreate the directory of a removed session.
            fs::create_dir(directory.payloads()).ok();
            fs::write(directory.payloads().join(&file), &line)?;
            line = serde_json::to_vec(&Event { at: event.at, kind: EventKind::ExternalPayload { file } })?;
        }
        lines.extend(line);
        lines.push(b'\n');
    }
    Ok(lines)
}

fn write_lines(directory: &SessionDirectory, mut log: File, mut lines: Vec<u8>) -> Result<()> {
    if has_partial_last_line(&log)? {
        lines.insert(0, b'\n');
    }
    log.write_all(&lines).with_context(|| format!("cannot append to {}", directory.events().display()))
}

fn lock(path: &Path) -> Result<File> {
    let (log, is_locked) = open_and_lock(path, SHORT_LOCK_TIMEOUT)?;
    ensure!(is_locked, "another process holds the lock on {}", path.display());
    Ok(log)
}

/// Returns the file, and whether its lock was acquired within `timeout`.
fn open_and_lock(path: &Path, timeout: Duration) -> Result<(File, bool)> {
    let deadline = Instant::now() + timeout;
    loop {
        let opened = File::options().read(true).append(true).create(true).mode(0o600).open(path);
        let log = opened.with_context(|| format!("cannot open {}", path.display()))?;
        match log.try_lock() {
            Ok(()) if log.metadata()?.nlink() > 0 => return Ok((log, true)),
            // Compaction has replaced the file since it was opened.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok((log, false)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL_INTERVAL),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

fn has_partial_last_line(log: &File) -> Result<bool> {
    let mut last = *b"\n";
    if let Some(position) = log.metadata()?.len().checked_sub(1) {
        log.read_exact_at(&mut last, position)?;
    }
    Ok(last != *b"\n")
}

#[derive(Clone)]
pub struct Reader {
    directory: SessionDirectory,
    offset: u64,
    bytes_since_compaction: usize,
}

impl Reader {
    pub fn new(directory: SessionDirectory) -> Self {
        Self { directory, offset: 0, bytes_since_compaction: 0 }
    }

    /// Passes the events appended since the last call to `on_event`. Partial and unknown lines are skipped.
    pub fn read(&mut self, mut on_event: impl FnMut(Event)) -> Result<()> {
        let Ok(mut log) = File::open(self.directory.events()) else { return Ok(()) };
        if log.metadata()?.len() < self.offset {
            self.offset = 0;
        }
        let mut appended = Vec::new();
        log.seek(SeekFrom::Start(self.offset))?;
        log.read_to_end(&mut appended)?;
        for line in appended.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            self.offset += line.len() as u64;
            if let Some(event) = self.parse(line) {
                on_event(event);
            }
        }
        Ok(())
    }

    fn parse(&mut self, line: &[u8]) -> Option<Event> {
        self.bytes_since_compaction += line.len();
        match serde_json::from_slice(line).ok()? {
            Event { kind: EventKind::ExternalPayload { file }, .. } => {
                self.parse(&fs::read(self.directory.payloads().join(file)).ok()?)
            }
            event => Some(event),
        }
    }

    pub fn is_compaction_due(&self) -> bool {
        self.bytes_since_compaction > COMPACTION_THRESHOLD_BYTES
    }

    /// Drops the events already read whose time `is_retained` rejects. The result is itself a
    /// log, and no second format has to stay readable.
    pub fn compact_log(&mut self, is_retained: impl Fn(Time) -> bool) -> Result<()> {
        self.bytes_since_compaction = 0;
        let path = self.directory.events();
        let mut log = lock(&path)?;
        let mut content = Vec::new();
        log.read_to_end(&mut content)?;
        let (read_bytes, unread_bytes) =
            content.split_at_checked(self.offset as usize).context("the log was cut")?;
        let mut retained_lines = Vec::new();
        let mut dropped_files = Vec::new();
        for line in read_bytes.split_inclusive(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Event { at, .. }) if is_retained(at) => retained_lines.extend_from_slice(line),
                Ok(Event { kind: EventKind::ExternalPayload { file }, .. }) => dropped_files.push(file),
                _ => {}
            }
        }
        write_atomically(&path, &[&retained_lines, unread_bytes].concat())?;
        self.offset = retained_lines.len() as u64;
        for file in dropped_files {
            fs::remove_file(self.directory.payloads().join(file)).ok();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_title_event(at: u64, length: usize) -> Event {
        Event { at: Time(at), kind: EventKind::Title { text: "x".repeat(length) } }
    }

    fn read(reader: &mut Reader) -> Vec<Event> {
        let mut events = Vec::new();
        reader.read(|event| events.push(event)).unwrap();
        events
    }

    #[test]
    fn a_partial_line_does_not_affect_later_events() {
        let temporary_directory = tempfile::tempdir().unwrap();
        let directory = SessionDirectory(temporary_directory.path().into());
        fs::write(directory.events(), br#"{"at":1,"type":"tit"#).unwrap();
        let mut reader = Reader::new(directory.clone());
        assert_eq!(read(&mut reader), []);
        append(&directory, &[build_title_event(2, 1)]).unwrap();
        assert_eq!(read(&mut reader), [build_title_event(2, 1)]);
    }

    #[test]
    fn no_writer_waits_indefinitely_for_the_lock() {
        let temporary_directory = tempfile::tempdir().unwrap();
        let directory = SessionDirectory(temporary_directory.path().into());
        let _held_lock = lock(&directory.events()).unwrap();
        let mut reader = Reader::new(directory.clone());
        assert!(try_append(&directory, &[build_title_event(1, 1)]).is_err());
        append_within(&directory, &[build_title_event(2, 1)], Duration::ZERO).unwrap();
        assert!(reader.compact_log(|_| false).is_err());
        assert_eq!(read(&mut reader), [build_title_event(2, 1)]);
    }

    #[test]
    fn compaction_keeps_retained_and_unread_events() {
        let temporary_directory = tempfile::tempdir().unwrap();
        let directory = SessionDirectory(temporary_directory.path().into());
        let events = [
            build_title_event(1, COMPACTION_THRESHOLD_BYTES),
            build_title_event(2, MAX_LINE_BYTES),
            build_title_event(3, 1),
        ];
        append(&directory, &events).unwrap();
        let mut reader = Reader::new(directory.clone());
        assert_eq!(read(&mut reader), events);
        assert!(reader.is_compaction_due());

        append(&directory, &[build_title_event(4, 1)]).unwrap();
        reader.compact_log(|at| at == Time(2)).unwrap();
        assert_eq!(read(&mut reader), [build_title_event(4, 1)]);
        assert_eq!(
            read(&mut Reader::new(directory.clone())),
            [build_title_event(2, MAX_LINE_BYTES), build_title_event(4, 1)]
        );
        assert_eq!(fs::read_dir(directory.payloads()).unwrap().count(), 1);
    }
}
