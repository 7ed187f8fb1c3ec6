//! Converts cells, rows and screens back into the ANSI sequences that draw them.

use std::borrow::Cow;

use super::row::{BLANK, Cell, Row, SPACER};
use super::row_storage::RowStorage;
use super::screen::Screen;
use super::sequence::{push_char, push_column, push_csi};
use super::style::{Pen, Style};
use super::width::GraphemeCluster;

/// Builds output for a terminal that starts with the default pen.
#[derive(Default)]
pub struct AnsiWriter {
    pub output: Vec<u8>,
    pen: Pen,
}

impl AnsiWriter {
    pub fn set_pen(&mut self, pen: Pen) {
        self.pen.write_change(&pen, &mut self.output);
        self.pen = pen;
    }

    pub fn write_cell(&mut self, cell: &Cell) {
        if cell.style != self.pen.style || cell.extra != self.pen.extra {
            self.set_pen(cell.pen());
        }
        push_char(cell.character, &mut self.output);
        self.output.extend_from_slice(cell.combining_characters().as_bytes());
    }

    /// Erases `count` cells from the cursor, without moving it.
    pub fn erase(&mut self, count: usize, style: Style) {
        self.set_pen(Pen { style, extra: None });
        push_csi(&[count], 'X', &mut self.output);
    }

    /// Draws `row`, with the cursor at column 0. Skips blanks in the default color, except in the first
    /// `stale_columns` columns, which may have old content.
    pub fn write_row(&mut self, row: &Row, stale_columns: usize) {
        let style_at = |x: usize| row.cells.get(x).map_or_else(Style::default, |cell| cell.style);
        let end = row.cells.len().max(stale_columns);
        let mut x = 0;
        let mut is_cursor_at_x = true;
        while x < end {
            let character = row.char_at(x);
            if character == SPACER {
                x += 1;
                continue;
            }
            if character == BLANK {
                let style = style_at(x);
                let count = (x..end).take_while(|&x| row.char_at(x) == BLANK && style_at(x) == style).count();
                if x < stale_columns || style != Style::default() {
                    if !is_cursor_at_x {
                        push_column(x, &mut self.output);
                    }
                    self.erase(count, style);
                }
                is_cursor_at_x = false;
                x += count;
                continue;
            }
            if !is_cursor_at_x {
                push_column(x, &mut self.output);
            }
            let cell = &row.cells[x];
            self.write_cell(cell);
            // An explicit move keeps the next character out of this cluster, and in the right column on a
            // terminal that measures clusters differently.
            is_cursor_at_x = cell.combining_characters().is_empty() && !may_join(character, row, x);
            x += 1;
        }
    }

    /// Writes the first `history_lines` lines of the history of `screen`, and then its rows.
    pub fn write_screen(&mut self, screen: &Screen, history_lines: usize) {
        let history = screen.history.iter().take(history_lines);
        let rows =
            history.map(|line| Cow::Owned(line.unpack())).chain(screen.rows.iter().map(RowStorage::as_row));
        let mut previous_row: Option<Cow<Row>> = None;
        for row in rows {
            let mut stale_columns = 0;
            match previous_row {
                Some(previous_row) if row.is_continuation => {
                    self.write_soft_wrap(&previous_row, &row, screen.cols);
                    stale_columns = screen.cols;
                }
                Some(_) => {
                    self.set_pen(Pen::default());
                    self.output.extend_from_slice(b"\r\n");
                }
                None if row.is_continuation => {
                    // The first row is a continuation: wrap from a temporary row, and then delete that row.
                    push_column(screen.cols - 1, &mut self.output);
                    self.output.extend_from_slice(b"  \x1b[H\x1b[M");
                    stale_columns = screen.cols;
                }
                None => {}
            }
            self.write_row(&row, stale_columns);
            previous_row = Some(row);
        }
        self.set_pen(Pen::default());
        if screen.scroll_region.len() < screen.rows.len() {
            push_csi(&[screen.scroll_region.start + 1, screen.scroll_region.end], 'r', &mut self.output);
        }
    }

    /// Moves from `previous_row` to `row` by printing past the last column, the only way to set a soft wrap.
    fn write_soft_wrap(&mut self, previous_row: &Row, row: &Row, cols: usize) {
        let last = cols - 1;
        let is_full = previous_row.char_at(last) != BLANK;
        let would_join =
            GraphemeCluster::is_extensible(previous_row.char_at(previous_row.find_character_start(last)));
        if is_full && row.char_at(0) != BLANK && !would_join {
            return;
        }
        self.set_pen(Pen::default());
        if is_full {
            self.output.extend_from_slice(b" \r");
            return;
        }
        push_column(last, &mut self.output);
        self.output.extend_from_slice(b"  \x1b[A");
        push_column(last, &mut self.output);
        self.erase(1, previous_row.cells.get(last).map_or_default(|cell| cell.style));
        self.output.extend_from_slice(b"\x1b[B\r");
    }
}

fn may_join(base: char, row: &Row, x: usize) -> bool {
    GraphemeCluster::is_extensible(base) && [x + 1, x + 2].into_iter().any(|x| row.char_at(x) >= '\u{1f000}')
}
