//! Moving, saving and restoring the cursor.

use std::ops::Range;

use super::emulator::Emulator;
use super::row::BLANK;
use super::screen::{SavedCursor, Screen};
use super::sequence::{push_column, push_position};

impl Emulator {
    /// The rows that the cursor can move to. Positions are relative to the first of them.
    pub fn addressable_rows(&self) -> Range<usize> {
        if self.modes.origin { self.screen.scroll_region.clone() } else { 0..self.screen.rows.len() }
    }

    /// Moves to `x` and `y`, clamped to the addressable area, and sends the move to viewers.
    pub fn move_cursor_to(&mut self, x: usize, y: usize) {
        let rows = self.addressable_rows();
        let x = x.min(self.screen.cols - 1);
        let y = y.clamp(rows.start, rows.end - 1);
        // In origin mode, xterm.js handles only absolute moves correctly.
        if y == self.screen.y && !self.modes.origin {
            push_column(x, self.begin_control());
        } else {
            push_position(x, y - rows.start, self.begin_control());
        }
        self.screen.x = x;
        self.screen.y = y;
    }

    /// Handles the CSI cursor movement `action`. `count` and `column` are its two parameters, at least 1.
    pub fn move_cursor(&mut self, action: char, count: usize, column: usize) {
        let (x, y) = (self.screen.column(), self.screen.y);
        let scroll_region = &self.screen.scroll_region;
        let up = y.saturating_sub(count).max(if y >= scroll_region.start { scroll_region.start } else { 0 });
        let down = if y < scroll_region.end { (y + count).min(scroll_region.end - 1) } else { y + count };
        let row = self.addressable_rows().start + count - 1;
        match action {
            'A' => self.move_cursor_to(x, up),
            'B' => self.move_cursor_to(x, down),
            'C' | 'a' => self.move_cursor_to(x + count, y),
            'D' => self.move_cursor_to(x.saturating_sub(count), y),
            'E' => self.move_cursor_to(0, down),
            'F' => self.move_cursor_to(0, up),
            'G' | '`' => self.move_cursor_to(count - 1, y),
            'I' => self.move_to_tab_stop(Screen::find_next_tab, count),
            'Z' => self.move_to_tab_stop(Screen::find_previous_tab, count),
            'd' => self.move_cursor_to(x, row),
            'e' => self.move_cursor_to(x, y + count),
            _ => self.move_cursor_to(column - 1, row),
        }
    }

    pub fn move_to_tab_stop(&mut self, find_stop: fn(&Screen, usize) -> usize, count: usize) {
        if self.screen.x < self.screen.cols {
            self.move_cursor_to(find_stop(&self.screen, count), self.screen.y);
        }
    }

    pub fn carriage_return(&mut self) {
        self.screen.x = 0;
        self.send(b"\r");
    }

    pub fn line_feed(&mut self) {
        if self.modes.newline {
            self.carriage_return();
        }
        if self.screen.index(self.pen.style) {
            self.screen.cursor_row_storage().set_continuation(false);
        }
        self.screen.x = self.screen.column();
        self.send(b"\n");
    }

    /// IND: moves down one row in the same column, or scrolls at the bottom margin.
    pub fn index(&mut self) {
        self.screen.x = self.screen.column();
        self.screen.index(self.pen.style);
        self.send(b"\x1bD");
    }

    /// RI: moves up one row in the same column, or scrolls at the top margin.
    pub fn reverse_index(&mut self) {
        let screen = &mut self.screen;
        screen.x = screen.column();
        if screen.y == screen.scroll_region.start {
            screen.insert_rows(screen.y, 1, self.pen.style);
        } else {
            screen.y = screen.y.saturating_sub(1);
        }
        self.send(b"\x1bM");
    }

    pub fn backspace(&mut self) {
        let screen = &mut self.screen;
        let has_row_above = screen.y > screen.scroll_region.start && screen.y < screen.scroll_region.end;
        if !self.modes.reverse_wrap {
            screen.x = screen.column().saturating_sub(1);
        } else if screen.x == 0 && has_row_above && screen.cursor_row().is_continuation {
            screen.cursor_row().is_continuation = false;
            screen.y -= 1;
            let last = screen.cols - 1;
            screen.x = last - usize::from(screen.cursor_row().char_at(last) == BLANK);
        } else {
            screen.x = screen.x.saturating_sub(1);
        }
        self.send(b"\x08");
    }

    /// Cancels a pending wrap if its character was erased, since no snapshot could restore that state.
    pub fn cancel_pending_wrap(&mut self) {
        let Screen { x, y, cols, .. } = self.screen;
        if x == cols && self.screen.cursor_row().char_at(x - 1) == BLANK {
            self.move_cursor_to(x, y);
        }
    }

    pub fn save_cursor(&mut self) {
        let screen = &mut self.screen;
        let line = screen.history.len() + screen.y;
        screen.saved_cursor =
            SavedCursor { x: screen.x, line, pen: self.pen.clone(), charsets: self.charsets };
    }

    pub fn restore_cursor(&mut self) {
        let SavedCursor { x, line, pen: saved_pen, charsets } = self.screen.saved_cursor.clone();
        self.charsets = charsets;
        self.change_pen(|pen| {
            pen.style = saved_pen.style;
            pen.set_underline_color(saved_pen.underline_color());
        });
        self.move_cursor_to(x, line.saturating_sub(self.screen.history.len()));
    }
}
