//! One row of cells. A wide character is always followed by its spacer.

use std::ops::Range;
use std::sync::Arc;

use super::style::{CellExtra, Pen, Style};

/// A cell in which nothing was printed. Unlike a space, it is not part of the line's text.
pub const BLANK: char = '\0';
/// The right half of a wide character.
pub const SPACER: char = '\u{1}';

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub character: char,
    pub style: Style,
    pub extra: Option<Arc<CellExtra>>,
}

impl Cell {
    pub fn new(character: char, pen: &Pen) -> Self {
        Self { character, style: pen.style, extra: pen.extra.clone() }
    }

    pub fn blank(style: Style) -> Self {
        Self { character: BLANK, style: style.erased(), extra: None }
    }

    pub fn pen(&self) -> Pen {
        Pen { style: self.style, extra: self.extra.clone() }
    }

    pub fn combining_characters(&self) -> &str {
        self.extra.as_ref().map_or("", |extra| &extra.combining_characters)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// Columns past the end are blank, in the default color.
    pub cells: Vec<Cell>,
    /// This row continues the one above it.
    pub is_continuation: bool,
}

impl Row {
    pub fn char_at(&self, x: usize) -> char {
        self.cells.get(x).map_or(BLANK, |cell| cell.character)
    }

    /// The column where the character that covers `x` starts.
    pub fn find_character_start(&self, x: usize) -> usize {
        x - usize::from(self.char_at(x) == SPACER)
    }

    /// The number of columns up to the end of the last character.
    pub fn count_text_columns(&self) -> usize {
        self.cells.iter().rposition(|cell| cell.character != BLANK).map_or(0, |x| x + 1)
    }

    /// The number of columns of text when `next` continues this row. Excludes the last column if it is
    /// blank because a wide character wrapped.
    pub fn count_columns_before_wrap(&self, next: &Self, cols: usize) -> usize {
        cols - usize::from(self.char_at(cols - 1) == BLANK && next.char_at(1) == SPACER)
    }

    /// Returns the text up to the last character, with spaces for blanks and where `is_hidden` is true.
    pub fn to_text(&self, is_hidden: impl Fn(Style) -> bool) -> String {
        let mut text = String::new();
        for cell in &self.cells[..self.count_text_columns()] {
            if cell.character == BLANK || is_hidden(cell.style) {
                text.push(' ');
            } else if cell.character != SPACER {
                text.push(cell.character);
                text.push_str(cell.combining_characters());
            }
        }
        text
    }

    pub fn pad(&mut self, len: usize) {
        if self.cells.len() < len {
            self.cells.resize_with(len, Cell::default);
        }
    }

    /// Erases a wide character whose right half is in column `x`.
    pub fn clear_wide_character_at(&mut self, x: usize, style: Style) {
        if self.char_at(x) == SPACER {
            self.cells[x - 1..=x].fill(Cell::blank(style));
        }
    }

    pub fn write(&mut self, x: usize, style: Style, cells: impl ExactSizeIterator<Item = Cell>) {
        if x >= self.cells.len() {
            self.pad(x);
            self.cells.extend(cells);
            return;
        }
        let end = x + cells.len();
        self.clear_wide_character_at(x, style);
        self.clear_wide_character_at(end, style);
        self.pad(end);
        for (target, cell) in self.cells[x..end].iter_mut().zip(cells) {
            *target = cell;
        }
    }

    pub fn erase(&mut self, columns: Range<usize>, style: Style) {
        if columns.end >= self.cells.len() && style.erased() == Style::default() {
            self.truncate(columns.start);
        } else {
            self.write(columns.start, style, columns.map(|_| Cell::blank(style)));
        }
    }

    pub fn reset(&mut self, cols: usize, style: Style) {
        self.is_continuation = false;
        self.erase(0..cols, style);
    }

    pub fn truncate(&mut self, cols: usize) {
        self.clear_wide_character_at(cols, Style::default());
        self.cells.truncate(cols);
    }

    /// `x + count` must not exceed `cols`.
    pub fn insert(&mut self, x: usize, count: usize, cols: usize, style: Style) {
        self.pad(cols);
        self.clear_wide_character_at(x, style);
        self.clear_wide_character_at(cols - count, style);
        self.cells[x..].rotate_right(count);
        self.cells[x..x + count].fill(Cell::blank(style));
    }

    /// `x + count` must not exceed `cols`.
    pub fn delete(&mut self, x: usize, count: usize, cols: usize, style: Style) {
        self.pad(cols);
        self.erase(x..x + count, style);
        self.pad(cols);
        self.cells[x..].rotate_left(count);
    }
}
