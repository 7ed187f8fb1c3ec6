//! The bytes that bring a newly reset terminal to the state that existing viewers have.

use super::ansi_writer::AnsiWriter;
use super::emulator::Emulator;
use super::modes::InputModes;
use super::screen::Screen;
use super::sequence::{push_csi, push_position, push_private_mode, push_title};

#[derive(Clone, Copy, PartialEq)]
pub enum SnapshotScope {
    Screen,
    ScreenAndHistory,
}

impl SnapshotScope {
    /// Converts the `history` field of a protocol message.
    pub fn from_history_flag(history: bool) -> Self {
        if history { Self::ScreenAndHistory } else { Self::Screen }
    }
}

impl Emulator {
    pub fn build_snapshot(&self, scope: SnapshotScope) -> Vec<u8> {
        let mut writer = AnsiWriter::default();
        let primary_screen = self.primary_screen();
        let history_lines =
            if scope == SnapshotScope::ScreenAndHistory { primary_screen.history.len() } else { 0 };
        writer.write_screen(primary_screen, history_lines);
        if self.is_alternate_screen {
            push_position(primary_screen.column(), primary_screen.y, &mut writer.output);
            writer.output.extend_from_slice(b"\x1b[?1047h\x1b[H");
            writer.write_screen(&self.screen, 0);
        }
        self.write_modes(&mut writer.output);
        self.write_cursor(&mut writer);
        writer.output
    }

    fn write_modes(&self, output: &mut Vec<u8>) {
        let modes = &self.modes;
        if !self.title.is_empty() {
            push_title(&self.title, output);
        }
        InputModes::default().write_change(modes.input, output);
        // Always sent, since a reset of xterm.js does not change cursor visibility.
        push_private_mode(25, modes.cursor_visible, output);
        for (number, enabled, default) in
            [(6, modes.origin, false), (7, modes.autowrap, true), (45, modes.reverse_wrap, false)]
        {
            if enabled != default {
                push_private_mode(number, enabled, output);
            }
        }
        if modes.insert {
            output.extend_from_slice(b"\x1b[4h");
        }
    }

    /// Reprints the last character to restore a pending wrap or an open cluster, which only printing causes.
    fn write_cursor(&self, writer: &mut AnsiWriter) {
        let Screen { x, y, cols, .. } = self.screen;
        let row = self.screen.rows[y].as_row();
        let line = y - self.addressable_rows().start;
        if x < cols && self.last_grapheme.is_none() {
            push_position(x, line, &mut writer.output);
        } else {
            let start = row.find_character_start(x - 1);
            push_position(start, line, &mut writer.output);
            let cell = &row.cells[start];
            if self.modes.insert {
                push_csi(&[x - start], 'P', &mut writer.output);
            }
            writer.write_cell(cell);
            if self.last_grapheme.is_none() {
                // NUL ends the grapheme cluster, and leaves the wrap pending.
                writer.output.push(0);
            }
        }
        writer.set_pen(self.pen.clone());
    }
}
