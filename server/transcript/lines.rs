//! Incremental reading of a growing JSON Lines file.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memchr_iter;

use crate::limits::MAX_TRANSCRIPT_LINE_BYTES;

/// Fits the processor's cache, and most lines.
const CHUNK_BYTES: usize = 128 * 1024;

thread_local! {
    /// Clearing a new buffer would cost a small file as much as reading it.
    static REUSABLE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub struct Line<'a> {
    /// The byte offset of the line in the file.
    pub start: u64,
    /// Where the next line starts.
    pub end: u64,
    /// The line without its line ending or byte order mark. `None` if it exceeds `MAX_TRANSCRIPT_LINE_BYTES`.
    pub content: Option<&'a [u8]>,
}

impl<'a> Line<'a> {
    fn new(start: u64, end: u64, bytes: &'a [u8]) -> Self {
        let content = bytes.trim_prefix("\u{feff}".as_bytes()).trim_ascii();
        Self { start, end, content: (end - start <= MAX_TRANSCRIPT_LINE_BYTES as u64).then_some(content) }
    }
}

/// Passes each complete line from `offset` to `on_line`, and returns the offset of the next read. A last line
/// without a newline counts as complete if it is a JSON object.
pub fn read(path: &Path, offset: u64, mut on_line: impl FnMut(Line) -> ControlFlow<()>) -> io::Result<u64> {
    let file = File::open(path)?;
    let mut buffer = REUSABLE_BUFFER.take();
    buffer.resize(CHUNK_BYTES, 0);
    // The buffer starts with the `buffered` bytes before `position`, in which no line ends.
    let (mut start, mut position, mut buffered) = (offset, offset, 0);
    'file: loop {
        if buffered > MAX_TRANSCRIPT_LINE_BYTES {
            buffered = 0;
        }
        buffer.resize(buffer.len().max(buffered + CHUNK_BYTES / 2), 0);
        let count = file.read_at(&mut buffer[buffered..], position)?;
        if count == 0 {
            let line = Line::new(start, position, &buffer[..buffered]);
            if line.content.is_some_and(is_object) {
                _ = on_line(line);
                start = position;
            }
            break;
        }
        let mut from = 0;
        for newline_index in memchr_iter(b'\n', &buffer[buffered..buffered + count]) {
            let line = Line::new(
                start,
                position + newline_index as u64 + 1,
                &buffer[from..buffered + newline_index],
            );
            (start, from) = (line.end, buffered + newline_index + 1);
            if line.content != Some(&[]) && on_line(line).is_break() {
                break 'file;
            }
        }
        if from > 0 {
            buffer.copy_within(from..buffered + count, 0);
        }
        (position, buffered) = (position + count as u64, buffered + count - from);
    }
    if buffer.len() <= 2 * CHUNK_BYTES {
        REUSABLE_BUFFER.set(buffer);
    }
    Ok(start)
}

fn is_object(json: &[u8]) -> bool {
    json.ends_with(b"}") && serde_json::from_slice::<serde::de::IgnoredAny>(json).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_line_lengths(content: &[u8], offset: u64) -> (Vec<Option<usize>>, u64) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let mut lengths = Vec::new();
        let end = read(file.path(), offset, |line| {
            lengths.push(line.content.map(<[u8]>::len));
            ControlFlow::Continue(())
        });
        (lengths, end.unwrap())
    }

    #[test]
    fn a_half_written_line_waits_for_its_rest() {
        assert_eq!(read_line_lengths("\u{feff}{}\r\n\n{\"a\":".as_bytes(), 0), (vec![Some(2)], 8));
        assert_eq!(read_line_lengths("\u{feff}{}\r\n\n{\"a\":1}".as_bytes(), 8), (vec![Some(7)], 15));
    }

    #[test]
    fn a_line_past_the_limit_costs_only_itself() {
        let sizes = [3 * CHUNK_BYTES, MAX_TRANSCRIPT_LINE_BYTES + 3 * CHUNK_BYTES, 5];
        let content: String = sizes.iter().map(|&size| "x".repeat(size) + "\n").collect();
        let expected = vec![Some(sizes[0]), None, Some(5)];
        assert_eq!(read_line_lengths(content.as_bytes(), 0), (expected, content.len() as u64));
    }
}
