//! One of the two screens, with its history, cursor, margins and tab stops.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::charset::Charsets;
use super::packed_line::PackedLine;
use super::row::Row;
use super::row_storage::RowStorage;
use super::style::{Pen, Style};

const TAB_WIDTH: usize = 8;

#[derive(Clone, Default)]
pub struct SavedCursor {
    pub x: usize,
    /// Counted from the top of the history, as in xterm.js.
    pub line: usize,
    pub pen: Pen,
    pub charsets: Charsets,
}

pub struct Screen {
    pub cols: usize,
    pub rows: VecDeque<RowStorage>,
    pub history: VecDeque<PackedLine>,
    pub history_limit: usize,
    /// The cursor's column. Equals `cols` after printing in the last column, until the next character wraps.
    pub x: usize,
    pub y: usize,
    /// The rows that scroll.
    pub scroll_region: Range<usize>,
    pub tab_stops: BTreeSet<usize>,
    pub saved_cursor: SavedCursor,
    /// A reused buffer for packing rows.
    scratch: Vec<u8>,
}

impl Screen {
    pub fn new(cols: usize, rows: usize, history_limit: usize) -> Self {
        Self {
            cols,
            rows: vec![RowStorage::default(); rows].into(),
            history: VecDeque::new(),
            history_limit,
            x: 0,
            y: 0,
            scroll_region: 0..rows,
            tab_stops: (0..cols).step_by(TAB_WIDTH).collect(),
            saved_cursor: SavedCursor::default(),
            scratch: Vec::new(),
        }
    }

    /// The cursor's row, unpacked for editing.
    pub fn cursor_row(&mut self) -> &mut Row {
        self.cursor_row_storage().as_row_mut()
    }

    /// The cursor's row, which may still be packed.
    pub fn cursor_row_storage(&mut self) -> &mut RowStorage {
        &mut self.rows[self.y]
    }

    /// The cursor's column, clamped to the last one.
    pub fn column(&self) -> usize {
        self.x.min(self.cols - 1)
    }

    /// IND: moves down one row, or scrolls at the bottom margin. Returns whether the cursor moved.
    pub fn index(&mut self, style: Style) -> bool {
        if self.y + 1 == self.scroll_region.end {
            self.scroll_up(1, style);
            return false;
        }
        let moves = self.y + 1 < self.rows.len();
        self.y += usize::from(moves);
        moves
    }

    pub fn wrap(&mut self, style: Style) {
        self.x = 0;
        self.index(style);
        self.cursor_row_storage().set_continuation(true);
    }

    /// Rows that scroll off the top of the screen are added to the history.
    pub fn scroll_up(&mut self, count: usize, style: Style) {
        if self.scroll_region.start == 0 && self.history_limit > 0 {
            for row_storage in self.rows.range(..count) {
                if self.history.len() == self.history_limit {
                    self.history.pop_front();
                }
                self.history.push_back(row_storage.to_line(&mut self.scratch));
            }
        }
        self.delete_rows(self.scroll_region.start, count, style);
    }

    pub fn delete_rows(&mut self, y: usize, count: usize, style: Style) {
        let end = self.scroll_region.end;
        if y == 0 && end == self.rows.len() {
            self.rows.rotate_left(count);
        } else {
            self.rows.make_contiguous()[y..end].rotate_left(count);
        }
        self.reset_rows(end - count..end, style);
    }

    pub fn insert_rows(&mut self, y: usize, count: usize, style: Style) {
        self.rows.make_contiguous()[y..self.scroll_region.end].rotate_right(count);
        self.reset_rows(y..y + count, style);
    }

    pub fn reset_rows(&mut self, rows: Range<usize>, style: Style) {
        for y in rows {
            self.rows[y].reset(self.cols, style);
        }
    }

    /// The column `count` tab stops to the right.
    pub fn find_next_tab(&self, count: usize) -> usize {
        self.tab_stops.range(self.x + 1..).nth(count - 1).map_or(self.cols, |&x| x).min(self.cols - 1)
    }

    pub fn find_previous_tab(&self, count: usize) -> usize {
        self.tab_stops.range(..self.x).nth_back(count - 1).map_or(0, |&x| x)
    }

    /// Continues the tab stops up to the right edge.
    pub fn extend_tab_stops(&mut self) {
        let last = self.tab_stops.range(..=self.cols).next_back().map_or(0, |&x| x);
        self.tab_stops.extend((last..self.cols).step_by(TAB_WIDTH));
    }
}
