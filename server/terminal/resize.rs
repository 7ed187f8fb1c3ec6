//! Resizing. Viewers resize their own copy of the screen, so the result must match xterm.js exactly.

use std::mem;
use std::ops::Range;

use super::packed_line::PackedLine;
use super::row::{Cell, Row, SPACER};
use super::screen::Screen;

/// What a resize does with rows that do not match the new width.
#[derive(Clone, Copy, PartialEq)]
pub enum LongRows {
    Reflow,
    Truncate,
}

/// The history and the screen as one list of lines.
struct ReflowBuffer {
    lines: Vec<PackedLine>,
    /// The index of the first line on screen.
    top: usize,
    /// The cursor's row, relative to `top`.
    y: usize,
    saved_cursor_line: usize,
    rows: usize,
    max_lines: usize,
    scratch: Vec<u8>,
}

pub fn resize_screen(screen: &mut Screen, cols: usize, rows: usize, long_rows: LongRows) {
    let mut buffer = ReflowBuffer {
        top: screen.history.len(),
        lines: mem::take(&mut screen.history).into(),
        y: screen.y,
        saved_cursor_line: screen.saved_cursor.line,
        rows: screen.rows.len(),
        max_lines: rows + screen.history_limit,
        scratch: Vec::new(),
    };
    buffer.lines.extend(screen.rows.iter().map(|row| row.to_line(&mut buffer.scratch)));
    buffer.set_rows(rows);
    if long_rows == LongRows::Reflow && cols > screen.cols {
        buffer.widen(screen.cols, cols);
    } else if long_rows == LongRows::Reflow && cols < screen.cols {
        buffer.narrow(screen.cols, cols);
    }
    buffer.truncate_lines(cols);

    let top = buffer.lines.len() - rows;
    screen.rows = buffer.lines.drain(top..).map(|line| line.unpack().into()).collect();
    screen.history = buffer.lines.into();
    screen.cols = cols;
    screen.x = screen.column();
    screen.y = buffer.y;
    screen.saved_cursor.x = screen.saved_cursor.x.min(cols - 1);
    screen.saved_cursor.line = buffer.saved_cursor_line;
    screen.scroll_region = 0..rows;
    screen.extend_tab_stops();
}

impl ReflowBuffer {
    fn set_rows(&mut self, rows: usize) {
        let below_cursor = self.rows - 1 - self.y;
        if rows > self.rows && below_cursor == 0 {
            let from_history_count = self.top.min(rows - self.rows);
            self.top -= from_history_count;
            self.y += from_history_count;
        } else if rows < self.rows {
            let to_history_count = (self.rows - rows).saturating_sub(below_cursor);
            self.top += to_history_count;
            self.y -= to_history_count;
        }
        self.rows = rows;
        self.lines.resize_with(self.top + rows, PackedLine::default);
        let dropped_count = self.drop_oldest();
        self.top -= dropped_count;
        self.saved_cursor_line = self.saved_cursor_line.saturating_sub(dropped_count);
    }

    fn drop_oldest(&mut self) -> usize {
        self.lines.drain(..self.lines.len().saturating_sub(self.max_lines)).count()
    }

    fn truncate_lines(&mut self, cols: usize) {
        for line in self.lines.iter_mut().filter(|line| usize::from(line.len) > cols) {
            let mut row = line.unpack();
            row.truncate(cols);
            *line = PackedLine::pack(&row, &mut self.scratch);
        }
    }

    /// Returns the index range of each paragraph, which is a line and its soft-wrapped continuations.
    fn list_paragraphs(&self) -> Vec<Range<usize>> {
        let mut paragraphs = Vec::new();
        let mut start = 0;
        for lines in self.lines.chunk_by(|_, next| next.is_continuation) {
            paragraphs.push(start..start + lines.len());
            start += lines.len();
        }
        paragraphs
    }

    /// The cursor's paragraph is not reflowed, since the program redraws it.
    fn contains_cursor(&self, paragraph: &Range<usize>) -> bool {
        paragraph.contains(&(self.top + self.y))
    }

    fn unpack(&self, paragraph: &Range<usize>) -> Vec<Row> {
        self.lines[paragraph.clone()].iter().map(PackedLine::unpack).collect()
    }

    fn widen(&mut self, old_cols: usize, cols: usize) {
        let mut lines = Vec::with_capacity(self.lines.len());
        for paragraph in self.list_paragraphs() {
            if paragraph.len() == 1 || self.contains_cursor(&paragraph) {
                lines.extend(self.lines[paragraph].iter_mut().map(mem::take));
                continue;
            }
            let mut rows = rewrap(&self.unpack(&paragraph), old_cols, cols);
            rows.truncate(
                rows.iter().rposition(|row| row.count_text_columns() > 0).map_or(1, |last| last + 1),
            );
            lines.extend(rows.iter().map(|row| PackedLine::pack(row, &mut self.scratch)));
        }
        let removed_count = self.lines.len() - lines.len();
        self.y = self.y.saturating_sub(removed_count.saturating_sub(self.top));
        self.saved_cursor_line = self.saved_cursor_line.saturating_sub(removed_count);
        lines.resize_with(lines.len().max(self.rows), PackedLine::default);
        self.lines = lines;
    }

    /// Works from the bottom up. Added lines first fill the rows below the cursor, then extend the history.
    fn narrow(&mut self, old_cols: usize, cols: usize) {
        let mut kept_count = self.lines.len();
        let mut added_count = 0;
        let mut additions = Vec::new();
        for paragraph in self.list_paragraphs().into_iter().rev() {
            let first = &self.lines[paragraph.start];
            let fits = || usize::from(first.len) <= cols || first.unpack().count_text_columns() <= cols;
            if paragraph.len() == 1 && fits() || self.contains_cursor(&paragraph) {
                continue;
            }
            let old = self.unpack(&paragraph);
            let mut rows = rewrap(&old, old_cols, cols);
            rows.resize_with(rows.len().max(old.len()), || Row { cells: Vec::new(), is_continuation: true });
            let count = rows.len() - old.len();
            if count == 0 {
                keep_trailing_background(&mut rows[old.len() - 1], &old[old.len() - 1]);
            }
            let mut packed = rows.iter().map(|row| PackedLine::pack(row, &mut self.scratch));
            self.lines[paragraph.clone()].fill_with(|| packed.next().unwrap_or_default());
            additions.push((paragraph.end, packed.collect::<Vec<_>>()));
            added_count += count;

            let used_count = if self.top == 0 && self.y + 1 != kept_count { self.y } else { kept_count };
            for _ in (used_count + count).saturating_sub(self.max_lines)..count {
                if self.top == 0 && self.y + 1 < self.rows {
                    self.y += 1;
                    kept_count -= 1;
                } else if self.top == 0 || self.top + self.rows < self.max_lines.min(kept_count + added_count)
                {
                    self.top += 1;
                }
            }
            self.saved_cursor_line = (self.saved_cursor_line + count).min(self.top + self.rows - 1);
        }

        let mut lines = Vec::with_capacity(kept_count + added_count);
        let mut old = mem::take(&mut self.lines).into_iter().take(kept_count);
        let mut taken_count = 0;
        for (end, addition) in additions.into_iter().rev() {
            lines.extend(old.by_ref().take(end - taken_count).chain(addition));
            taken_count = end;
        }
        lines.extend(old);
        self.lines = lines;
        self.drop_oldest();
    }
}

/// Keeps the colored blanks after a paragraph in their columns, except the first, as xterm.js does.
fn keep_trailing_background(row: &mut Row, old: &Row) {
    if let Some(rest) = old.cells.get(row.cells.len() + 1..) {
        row.cells.push(Cell::default());
        row.cells.extend_from_slice(rest);
    }
}

fn rewrap(paragraph: &[Row], old_cols: usize, cols: usize) -> Vec<Row> {
    let mut cells = Vec::new();
    for (index, row) in paragraph.iter().enumerate() {
        let len = paragraph
            .get(index + 1)
            .map_or_else(|| row.count_text_columns(), |next| row.count_columns_before_wrap(next, old_cols));
        cells.extend((0..len).map(|x| row.cells.get(x).cloned().unwrap_or_default()));
    }
    let mut rows = Vec::new();
    let mut rest = &cells[..];
    while rows.is_empty() || !rest.is_empty() {
        let len = rest.get(cols).map_or(rest.len(), |next| cols - usize::from(next.character == SPACER));
        rows.push(Row {
            cells: rest[..len].to_vec(),
            is_continuation: !rows.is_empty() || paragraph[0].is_continuation,
        });
        rest = &rest[len..];
    }
    rows
}
