//! Printing text.

use super::emulator::Emulator;
use super::row::{BLANK, Cell, SPACER};
use super::screen::Screen;
use super::sequence::push_char;
use super::style::CellExtra;
use super::width::{EMOJI_SELECTOR, GraphemeCluster, get_char_width};
use crate::limits;

/// The longest emoji sequence has 35 bytes. Combining characters beyond this limit are discarded.
const MAX_COMBINING_BYTES: usize = 64;
/// Programs repeat a character (REP) only within one row. A higher limit would let a few bytes cause much work.
const MAX_REPEAT_COUNT: usize = limits::MAX_COLUMNS as usize;

impl Emulator {
    pub fn print_ascii(&mut self, mut text: &[u8]) {
        if !self.modes.autowrap || self.modes.insert || self.charsets.is_line_drawing_active() {
            for &byte in text {
                self.print_char(byte.into());
            }
            return;
        }
        self.effects.output.extend_from_slice(text);
        self.last_grapheme = text.last().map(|&last| GraphemeCluster::new(last.into(), 1));
        let screen = &mut self.screen;
        let pen = &self.pen;
        let style = pen.style;
        while !text.is_empty() {
            if screen.x == screen.cols {
                screen.wrap(style);
            }
            let x = screen.x;
            let (run, rest) = text.split_at(text.len().min(screen.cols - x));
            if pen.extra.is_some() || !screen.cursor_row_storage().append(x, run, run.len(), style) {
                screen.cursor_row().write(x, style, run.iter().map(|&byte| Cell::new(byte.into(), pen)));
            }
            screen.x += run.len();
            text = rest;
        }
    }

    pub fn print_char(&mut self, c: char) {
        let c = self.charsets.translate(c);
        // xterm.js drops the byte order mark while decoding.
        if c.is_control() || c == '\u{feff}' {
            return;
        }
        let width = get_char_width(c);
        let was_printed = match self.last_grapheme.and_then(|cluster| cluster.join(c, width)) {
            Some(joined) => self.extend_cluster(c, joined),
            None if width == 0 => c != EMOJI_SELECTOR && self.add_combining_character(c),
            None => self.start_cluster(c, width),
        };
        if was_printed {
            push_char(c, &mut self.effects.output);
        }
    }

    /// Prints `c` in a new cell. Returns whether it was printed.
    fn start_cluster(&mut self, c: char, width: usize) -> bool {
        let cols = self.screen.cols;
        if self.screen.x + width > cols && !self.modes.autowrap {
            // Viewers move back on their own, but would leave half of a wide character in that column.
            if width == 2 || self.screen.cursor_row().char_at(cols - 1) == SPACER {
                self.move_cursor_to(cols - 1, self.screen.y);
            }
            if width == 2 {
                return false;
            }
            self.screen.x = cols - 1;
        }
        self.write_cell(Cell::new(c, &self.pen), width);
        self.last_grapheme = Some(GraphemeCluster::new(c, width));
        true
    }

    fn write_cell(&mut self, cell: Cell, width: usize) {
        let screen = &mut self.screen;
        let style = self.pen.style;
        let Screen { x, cols, .. } = *screen;
        if x + width > cols {
            if x < cols {
                screen.cursor_row().erase(x..cols, style);
            }
            screen.wrap(style);
        }
        let x = screen.x;
        if self.modes.insert {
            screen.cursor_row().insert(x, width, cols, style);
        }
        let mut packed = [SPACER as u8; 5];
        let len = cell.character.encode_utf8(&mut packed).len() + width - 1;
        if cell.extra.is_some() || !screen.cursor_row_storage().append(x, &packed[..len], width, style) {
            let spacer = Cell { character: SPACER, style, extra: None };
            screen.cursor_row().write(x, style, [cell, spacer].into_iter().take(width));
        }
        screen.x += width;
    }

    /// Adds `c` to the last grapheme cluster, which becomes `joined`. Returns whether it was added.
    fn extend_cluster(&mut self, c: char, joined: GraphemeCluster) -> bool {
        let widens = self.last_grapheme.is_some_and(|cluster| cluster.width < joined.width);
        let cannot_widen = self.modes.insert || !self.modes.autowrap && self.screen.x == self.screen.cols;
        if widens && cannot_widen || !self.add_combining_character(c) {
            return false;
        }
        if widens {
            self.screen.x -= 1;
            let x = self.screen.x;
            let cell = self.screen.cursor_row().cells[x].clone();
            self.write_cell(cell, 2);
        }
        self.last_grapheme = Some(joined);
        true
    }

    /// Appends `c` to the character that ends at the cursor. Returns false if there is none, or it is full.
    fn add_combining_character(&mut self, c: char) -> bool {
        let x = self.screen.x;
        let row = self.screen.cursor_row();
        if x == 0 || row.char_at(x - 1) == BLANK || row.char_at(x) == SPACER {
            return false;
        }
        let start = row.find_character_start(x - 1);
        let cell = &mut row.cells[start];
        let has_capacity = cell.combining_characters().len() < MAX_COMBINING_BYTES;
        if has_capacity {
            CellExtra::edit(&mut cell.extra, |extra| extra.combining_characters.push(c));
        }
        has_capacity
    }

    pub fn repeat_character(&mut self, count: usize) {
        let Some(GraphemeCluster { base, .. }) = self.last_grapheme else { return };
        let count = count.min(MAX_REPEAT_COUNT);
        let output_start = self.effects.output.len();
        for _ in 0..count {
            self.print_char(base);
        }
        // Viewers repeat whole clusters, so they are sent the character itself once.
        if count > 1
            && self.modes.autowrap
            && !GraphemeCluster::is_extensible(base)
            && !self.charsets.is_line_drawing_active()
        {
            self.effects.output.truncate(output_start + base.len_utf8());
            self.send_csi(&[count - 1], 'b');
        }
    }
}
