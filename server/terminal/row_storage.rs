//! A row on screen. Most rows of a log are printed once, left to right, and then scroll off, so a row
//! is built in the packed form of the history, and unpacked into cells only when it is edited.

use std::borrow::Cow;

use super::packed_line::{self, PackedLine};
use super::row::Row;
use super::style::Style;

#[derive(Clone, Default)]
pub struct RowStorage {
    /// Has no cells while `packed` holds the text.
    row: Row,
    packed: Vec<u8>,
    packed_cell_count: usize,
    /// The style at the end of `packed`.
    style: Style,
}

impl From<Row> for RowStorage {
    fn from(row: Row) -> Self {
        Self { row, ..Self::default() }
    }
}

impl RowStorage {
    pub fn as_row(&self) -> Cow<'_, Row> {
        if self.packed.is_empty() {
            return Cow::Borrowed(&self.row);
        }
        Cow::Owned(Row {
            cells: packed_line::unpack(&self.packed, self.packed_cell_count),
            is_continuation: self.row.is_continuation,
        })
    }

    pub fn as_row_mut(&mut self) -> &mut Row {
        if !self.packed.is_empty() {
            self.row.cells = packed_line::unpack(&self.packed, self.packed_cell_count);
            self.clear_packed();
        }
        &mut self.row
    }

    pub fn set_continuation(&mut self, is_continuation: bool) {
        self.row.is_continuation = is_continuation;
    }

    /// Appends `text`, which occupies `len` cells. Returns false unless the row is packed and ends at `x`.
    #[inline]
    pub fn append(&mut self, x: usize, text: &[u8], len: usize, style: Style) -> bool {
        let can_append = x == self.packed_cell_count && self.row.cells.is_empty();
        if can_append {
            packed_line::pack_style(self.style, style, &mut self.packed);
            self.packed.extend_from_slice(text);
            self.packed_cell_count += len;
            self.style = style;
        }
        can_append
    }

    pub fn reset(&mut self, cols: usize, style: Style) {
        self.clear_packed();
        self.row.reset(cols, style);
    }

    pub fn to_line(&self, scratch: &mut Vec<u8>) -> PackedLine {
        if self.packed.is_empty() {
            return PackedLine::pack(&self.row, scratch);
        }
        PackedLine::new(&self.packed, self.packed_cell_count, self.row.is_continuation)
    }

    fn clear_packed(&mut self) {
        self.packed.clear();
        self.packed_cell_count = 0;
        self.style = Style::default();
    }
}
