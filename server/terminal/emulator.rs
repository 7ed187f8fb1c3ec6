//! The terminal's state, and the entry points that the parser calls.
//!
//! Viewers receive the effect of each sequence, encoded in a small set of sequences, and never the
//! program's own bytes. So they cannot parse a malformed sequence differently, receive no queries, and
//! need no character sets, tab stops or saved cursors.

use std::collections::VecDeque;

use vte::Params;

use super::charset::Charsets;
use super::effects::SideEffects;
use super::modes::Modes;
use super::screen::Screen;
use super::sequence::push_csi;
use super::style::Pen;
use super::width::GraphemeCluster;
use crate::model::Colors;

pub struct Emulator {
    pub screen: Screen,
    /// The primary screen while the alternate one is active, and the reverse.
    pub inactive_screen: Screen,
    pub is_alternate_screen: bool,
    pub modes: Modes,
    /// The attributes with which text is printed.
    pub pen: Pen,
    pub charsets: Charsets,
    /// The grapheme cluster left of the cursor, if its text was the last output to viewers.
    pub last_grapheme: Option<GraphemeCluster>,
    pub title: String,
    pub title_stack: VecDeque<String>,
    pub colors: Colors,
    pub effects: SideEffects,
}

impl Emulator {
    pub fn new(cols: usize, rows: usize, history_lines: usize) -> Self {
        Self {
            screen: Screen::new(cols, rows, history_lines),
            inactive_screen: Screen::new(cols, rows, 0),
            is_alternate_screen: false,
            modes: Modes::default(),
            pen: Pen::default(),
            charsets: Charsets::default(),
            last_grapheme: None,
            title: String::new(),
            title_stack: VecDeque::new(),
            colors: Colors { foreground: [0xe5; 3], background: [0; 3] },
            effects: SideEffects::default(),
        }
    }

    pub fn primary_screen(&self) -> &Screen {
        if self.is_alternate_screen { &self.inactive_screen } else { &self.screen }
    }

    /// Returns the buffer to write a control sequence to. Ends the cluster, as the control does in viewers.
    pub fn begin_control(&mut self) -> &mut Vec<u8> {
        self.last_grapheme = None;
        &mut self.effects.output
    }

    /// Appends the control sequence `bytes` to the output for viewers.
    pub fn send(&mut self, bytes: &[u8]) {
        self.begin_control().extend_from_slice(bytes);
    }

    pub fn send_csi(&mut self, params: &[usize], action: char) {
        push_csi(params, action, self.begin_control());
    }

    pub fn change_pen(&mut self, modify: impl FnOnce(&mut Pen)) {
        let old = self.pen.clone();
        let output_start = self.effects.output.len();
        modify(&mut self.pen);
        old.write_change(&self.pen, &mut self.effects.output);
        if self.effects.output.len() > output_start {
            self.last_grapheme = None;
        }
    }

    /// Handles the C0 control character `byte`.
    pub fn execute(&mut self, byte: u8) {
        match byte {
            // NUL and BEL.
            0 | 0x07 => self.send(&[byte]),
            0x08 => self.backspace(),
            b'\t' => self.move_to_tab_stop(Screen::find_next_tab, 1),
            b'\n' | 0x0b | 0x0c => self.line_feed(),
            b'\r' => self.carriage_return(),
            // Shift Out and Shift In.
            0x0e => self.charsets.active = 1,
            0x0f => self.charsets.active = 0,
            _ => {}
        }
    }

    pub fn handle_escape(&mut self, intermediates: &[u8], byte: u8) {
        match (intermediates, byte) {
            ([], b'7') => self.save_cursor(),
            ([], b'8') => self.restore_cursor(),
            ([], b'D') => self.index(),
            ([], b'E') => {
                self.carriage_return();
                self.index();
            }
            ([], b'H') => {
                self.screen.tab_stops.insert(self.screen.x);
            }
            ([], b'M') => self.reverse_index(),
            // Private mode 66 is the application keypad.
            ([], b'=' | b'>') => self.set_private_mode(66, byte == b'='),
            ([], b'c') => self.full_reset(),
            ([], b'n') => self.charsets.active = 2,
            ([], b'o') => self.charsets.active = 3,
            ([designator @ b'('..=b'+'], _) => {
                self.charsets.is_line_drawing[usize::from(designator - b'(')] = byte == b'0'
            }
            _ => {}
        }
    }

    pub fn handle_csi(&mut self, params: &Params, intermediates: &[u8], action: char) {
        let mut numbers = params.iter().map(|param| param[0]);
        if let ([] | [b'?'], 'h' | 'l') = (intermediates, action) {
            let set_mode =
                if intermediates.is_empty() { Self::set_ansi_mode } else { Self::set_private_mode };
            for number in numbers {
                set_mode(self, number, action == 'h');
            }
            return;
        }
        let [first, second] = [numbers.next(), numbers.next()].map(|number| number.unwrap_or(0));
        let count = usize::from(first.max(1));
        match (intermediates, action) {
            ([], 'A'..='I' | 'Z' | '`' | 'a' | 'd'..='f') => {
                self.move_cursor(action, count, second.max(1).into())
            }
            ([] | [b'?'], 'J') => self.erase_in_display(first),
            ([] | [b'?'], 'K') => self.erase_in_line(first),
            ([], '@' | 'P' | 'X') => self.edit_cells(action, count),
            ([], 'L' | 'M') => self.edit_rows(action, count),
            ([], 'S' | 'T') => self.scroll(action, count),
            ([], 'b') => self.repeat_character(count),
            // TBC clears the tab stop at the cursor (0) or all tab stops (3).
            ([], 'g') if first == 0 => {
                self.screen.tab_stops.remove(&self.screen.x);
            }
            ([], 'g') if first == 3 => self.screen.tab_stops.clear(),
            ([], 'r') => self.set_scroll_region(count, second.into()),
            ([], 's') => self.save_cursor(),
            ([], 'u') => self.restore_cursor(),
            // A second parameter of 1 selects only the icon name, which is not tracked.
            ([], 't') if first == 22 && second != 1 => self.push_title(),
            ([], 't') if first == 23 && second != 1 => self.pop_title(),
            ([b'!'], 'p') => self.soft_reset(),
            ([b' '], 'q') if first <= 6 => self.set_cursor_shape(first as u8),
            _ => self.reply_to_query(intermediates, action, first),
        }
    }
}
