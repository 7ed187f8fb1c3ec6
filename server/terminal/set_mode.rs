//! Setting modes, switching screens, and the soft and full resets.

use std::mem;

use super::charset::Charsets;
use super::emulator::Emulator;
use super::modes::Modes;
use super::screen::{SavedCursor, Screen};
use super::sequence::push_private_mode;
use super::style::Pen;

impl Emulator {
    /// SM and RM. Only insert mode (4) and newline mode (20) are supported.
    pub fn set_ansi_mode(&mut self, number: u16, enabled: bool) {
        match number {
            4 => {
                self.modes.insert = enabled;
                self.send(if enabled { b"\x1b[4h" } else { b"\x1b[4l" });
            }
            20 => self.modes.newline = enabled,
            _ => {}
        }
    }

    pub fn set_private_mode(&mut self, number: u16, enabled: bool) {
        if let Some(flag) = self.modes.flag_mut(number) {
            *flag = enabled;
        } else if let Some(selection) = self.modes.selection_mut(number) {
            *selection = enabled.then_some(number);
        } else {
            return self.set_screen_mode(number, enabled);
        }
        // Not forwarded: blinking is a viewer setting, and this emulator sends the theme reports.
        if !matches!(number, 12 | 2031) {
            push_private_mode(number, enabled, self.begin_control());
        }
        // A change of origin mode moves the cursor to the home position.
        if number == 6 {
            self.screen.x = 0;
            self.screen.y = self.addressable_rows().start;
        }
    }

    /// Modes 47 and 1047 select the alternate screen, 1048 saves or restores the cursor, and 1049 does both.
    fn set_screen_mode(&mut self, number: u16, enabled: bool) {
        if enabled && matches!(number, 1048 | 1049) {
            self.save_cursor();
        }
        if matches!(number, 47 | 1047 | 1049) && enabled != self.is_alternate_screen {
            self.swap_screens();
        }
        if !enabled && matches!(number, 1048 | 1049) {
            self.restore_cursor();
        }
    }

    fn swap_screens(&mut self) {
        let Screen { x, y, cols, .. } = self.screen;
        let rows = self.screen.rows.len();
        mem::swap(&mut self.screen, &mut self.inactive_screen);
        self.is_alternate_screen = !self.is_alternate_screen;
        if self.is_alternate_screen {
            self.screen.reset_rows(0..rows, self.pen.style);
        } else {
            let saved_cursor = mem::take(&mut self.inactive_screen.saved_cursor);
            self.inactive_screen = Screen::new(cols, rows, 0);
            self.inactive_screen.saved_cursor = saved_cursor;
        }
        self.screen.x = x;
        self.screen.y = y;
        push_private_mode(1047, self.is_alternate_screen, self.begin_control());
        if !self.addressable_rows().contains(&y) {
            self.move_cursor_to(x, y);
        }
        self.cancel_pending_wrap();
    }

    pub fn set_cursor_shape(&mut self, shape: u8) {
        let old = self.modes.input;
        self.modes.input.cursor_shape = shape;
        if shape != old.cursor_shape {
            old.write_change(self.modes.input, self.begin_control());
        }
    }

    pub fn soft_reset(&mut self) {
        self.modes.soft_reset();
        self.pen = Pen::default();
        self.charsets = Charsets::default();
        self.screen.scroll_region = 0..self.screen.rows.len();
        self.screen.saved_cursor = SavedCursor { line: self.screen.history.len(), ..SavedCursor::default() };
        self.send(b"\x1b[!p");
    }

    pub fn full_reset(&mut self) {
        let (cols, rows) = (self.screen.cols, self.screen.rows.len());
        self.screen = Screen::new(cols, rows, self.primary_screen().history_limit);
        self.inactive_screen = Screen::new(cols, rows, 0);
        self.is_alternate_screen = false;
        self.modes = Modes::default();
        self.pen = Pen::default();
        self.charsets = Charsets::default();
        // xterm.js keeps a hidden cursor hidden.
        self.send(b"\x1bc\x1b[?25h");
    }
}
