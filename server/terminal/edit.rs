//! Erasing, inserting, deleting and scrolling.

use super::emulator::Emulator;
use super::row::SPACER;
use super::screen::Screen;
use super::style::Style;

impl Emulator {
    /// ED. `erase_mode` is 0 (from the cursor), 1 (up to the cursor), 2 (the whole screen) or 3 (the history).
    pub fn erase_in_display(&mut self, erase_mode: u16) {
        let Screen { x, y, cols, .. } = self.screen;
        let rows = self.screen.rows.len();
        let style = self.pen.style;
        match erase_mode {
            0 => {
                self.erase_to_end_of_row();
                self.screen.reset_rows(y + 1..rows, style);
            }
            // From the last column xterm.js changes an unrelated line, or throws.
            1 if x + 1 >= cols => {
                self.move_cursor_to(0, y);
                self.erase_in_display(1);
                self.erase_in_line(2);
                return self.move_cursor_to(x, y);
            }
            1 => {
                self.screen.reset_rows(0..y, style);
                self.screen.cursor_row().erase(0..x + 1, style);
                self.screen.cursor_row().is_continuation = false;
            }
            2 => self.screen.reset_rows(0..rows, style),
            3 => self.screen.history = Default::default(),
            _ => return,
        }
        self.send_csi(&[erase_mode.into()], 'J');
        self.cancel_pending_wrap();
    }

    /// EL. `erase_mode` is 0 (from the cursor), 1 (up to the cursor) or 2 (the whole row).
    pub fn erase_in_line(&mut self, erase_mode: u16) {
        let end = self.screen.column() + 1;
        let cols = self.screen.cols;
        let style = self.pen.style;
        match erase_mode {
            0 => self.erase_to_end_of_row(),
            1 => self.screen.cursor_row().erase(0..end, style),
            2 => self.screen.cursor_row().reset(cols, style),
            _ => return,
        }
        self.send_csi(&[erase_mode.into()], 'K');
        self.cancel_pending_wrap();
    }

    fn erase_to_end_of_row(&mut self) {
        let Screen { x, cols, .. } = self.screen;
        let row = self.screen.cursor_row();
        row.erase(x..cols, self.pen.style);
        row.is_continuation &= x > 0;
    }

    /// Inserts (ICH), deletes (DCH) or erases (ECH) `count` cells at the cursor, according to `action`.
    pub fn edit_cells(&mut self, action: char, count: usize) {
        let x = self.screen.column();
        let cols = self.screen.cols;
        let style = self.pen.style;
        // xterm.js would shift only the right half of a wide character.
        if action == '@' && self.screen.cursor_row().char_at(x) == SPACER {
            self.edit_cells('X', 1);
        }
        let count = count.min(cols - x);
        self.screen.x = x;
        let row = self.screen.cursor_row();
        match action {
            '@' => row.insert(x, count, cols, style),
            'P' => row.delete(x, count, cols, style),
            _ => row.erase(x..x + count, style),
        }
        self.send_csi(&[count], action);
    }

    /// Inserts (IL) or deletes (DL) `count` rows at the cursor, according to `action`.
    pub fn edit_rows(&mut self, action: char, count: usize) {
        let screen = &mut self.screen;
        if !screen.scroll_region.contains(&screen.y) {
            return self.move_cursor_to(self.screen.x, self.screen.y);
        }
        let count = count.min(screen.scroll_region.end - screen.y);
        let edit = if action == 'L' { Screen::insert_rows } else { Screen::delete_rows };
        edit(screen, screen.y, count, self.pen.style);
        screen.x = 0;
        self.send_csi(&[count], action);
    }

    /// Scrolls the scroll region up (SU) or down (SD) by `count` rows, according to `action`.
    pub fn scroll(&mut self, action: char, count: usize) {
        let screen = &mut self.screen;
        let count = count.min(screen.scroll_region.len());
        if action == 'S' {
            screen.scroll_up(count, self.pen.style);
        } else {
            screen.insert_rows(screen.scroll_region.start, count, Style::default());
        }
        self.send_csi(&[count], action);
        self.cancel_pending_wrap();
    }

    /// `top` and `bottom` are 1-based. A `bottom` of 0 is the last row.
    pub fn set_scroll_region(&mut self, top: usize, bottom: usize) {
        let rows = self.screen.rows.len();
        let bottom = if bottom == 0 { rows } else { bottom.min(rows) };
        if top < bottom {
            self.screen.scroll_region = top - 1..bottom;
            self.screen.x = 0;
            self.screen.y = self.addressable_rows().start;
            self.send_csi(&[top, bottom], 'r');
        }
    }
}
