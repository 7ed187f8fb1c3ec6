//! `Terminal`, the public interface to the parser and the emulator.

use std::mem;

use super::effects::SideEffects;
use super::emulator::Emulator;
use super::packed_line::PackedLine;
use super::parser::Parser;
use super::resize::{LongRows, resize_screen};
use super::row::Row;
use super::snapshot::SnapshotScope;
use super::style::Style;
use crate::model::{Colors, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub row: u16,
    pub col: u16,
    pub visible: bool,
}

pub struct Terminal {
    parser: Parser,
    pub(super) emulator: Emulator,
}

/// A wide character needs two columns, and a soft wrap needs two rows.
fn clamp_dimensions(size: Size) -> (usize, usize) {
    (size.cols.max(2).into(), size.rows.max(2).into())
}

impl Terminal {
    pub fn new(size: Size, history_lines: usize) -> Self {
        let (cols, rows) = clamp_dimensions(size);
        Self { parser: Parser::default(), emulator: Emulator::new(cols, rows, history_lines) }
    }

    /// Processes the program's output `bytes`. Appends replies, reports and output for viewers to `effects`,
    /// which the caller drains.
    pub fn feed(&mut self, bytes: &[u8], effects: &mut SideEffects) {
        mem::swap(&mut self.emulator.effects, effects);
        self.parser.feed(bytes, &mut self.emulator);
        mem::swap(&mut self.emulator.effects, effects);
    }

    /// A viewer that resizes at the same position in the output gets the same screen, provided that it
    /// has the full history, since a resize can move history lines to the screen.
    pub fn resize(&mut self, size: Size) {
        let (cols, rows) = clamp_dimensions(size);
        let emulator = &mut self.emulator;
        if (cols, rows) != (emulator.screen.cols, emulator.screen.rows.len()) {
            let (primary_screen, alternate_screen) = if emulator.is_alternate_screen {
                (&mut emulator.inactive_screen, &mut emulator.screen)
            } else {
                (&mut emulator.screen, &mut emulator.inactive_screen)
            };
            resize_screen(primary_screen, cols, rows, LongRows::Reflow);
            resize_screen(alternate_screen, cols, rows, LongRows::Truncate);
            emulator.last_grapheme = None;
        }
    }

    pub fn size(&self) -> Size {
        let screen = &self.emulator.screen;
        Size { cols: screen.cols as u16, rows: screen.rows.len() as u16 }
    }

    /// Sets the replies to color queries. If the program has subscribed to theme changes (private mode 2031),
    /// appends a dark or light theme report to `effects`.
    pub fn set_colors(&mut self, colors: Colors, effects: &mut SideEffects) {
        let emulator = &mut self.emulator;
        if mem::replace(&mut emulator.colors, colors) != colors && emulator.modes.reports_theme {
            effects.replies.extend_from_slice(emulator.format_theme_report().as_bytes());
        }
    }

    /// Returns the bytes that bring a newly reset xterm.js or `Terminal` of this size to this state.
    pub fn build_snapshot(&self, scope: SnapshotScope) -> Vec<u8> {
        self.emulator.build_snapshot(scope)
    }

    /// The number of lines in the scrollback.
    pub fn history_len(&self) -> usize {
        self.emulator.primary_screen().history.len()
    }

    /// One string per row, without trailing spaces.
    pub fn get_screen_lines(&self) -> Vec<String> {
        self.collect_screen_lines(|_| false)
    }

    /// Replaces dim text with spaces, which distinguishes a placeholder from a draft.
    pub fn get_screen_lines_without_dim(&self) -> Vec<String> {
        self.collect_screen_lines(Style::is_dim)
    }

    fn collect_screen_lines(&self, is_hidden: fn(Style) -> bool) -> Vec<String> {
        self.emulator
            .screen
            .rows
            .iter()
            .map(|row_storage| trim_trailing_spaces(row_storage.as_row().to_text(is_hidden)))
            .collect()
    }

    /// The history and then the screen, with soft wraps joined.
    pub fn get_history_and_screen_lines(&self) -> Vec<String> {
        let history = self.emulator.primary_screen().history.iter().map(PackedLine::unpack);
        let mut lines: Vec<String> = Vec::new();
        let mut previous_row = Row::default();
        for row in history
            .chain(self.emulator.screen.rows.iter().map(|row_storage| row_storage.as_row().into_owned()))
        {
            let text = row.to_text(|_| false);
            match lines.last_mut() {
                Some(line) if row.is_continuation => {
                    // Trailing blanks of a soft-wrapped row are spaces within the joined line.
                    let gap = previous_row.count_columns_before_wrap(&row, self.emulator.screen.cols)
                        - previous_row.count_text_columns();
                    line.extend([" ".repeat(gap), text]);
                }
                _ => lines.push(text),
            }
            previous_row = row;
        }
        lines.into_iter().map(trim_trailing_spaces).collect()
    }

    pub fn cursor(&self) -> Cursor {
        let Emulator { screen, modes, .. } = &self.emulator;
        Cursor { row: screen.y as u16, col: screen.column() as u16, visible: modes.cursor_visible }
    }

    /// Whether the program has requested focus reports (private mode 1004).
    pub fn reports_focus(&self) -> bool {
        self.emulator.modes.input.focus
    }

    pub fn is_bracketed_paste_enabled(&self) -> bool {
        self.emulator.modes.input.bracketed_paste
    }

    /// Whether the program has begun a synchronized update (private mode 2026), so the screen may be partly
    /// drawn.
    pub fn is_in_synchronized_update(&self) -> bool {
        self.emulator.modes.synchronized
    }
}

fn trim_trailing_spaces(mut text: String) -> String {
    text.truncate(text.trim_end_matches(' ').len());
    text
}
