//! Shows a [`Terminal`] on the user's real terminal, whatever the size of either.

use super::ansi_writer::AnsiWriter;
use super::interface::Terminal;
use super::modes::{InputModes, RESET_INPUT_MODES};
use super::row::{Cell, Row, SPACER};
use super::sequence::{push_position, push_private_mode};
use super::style::Pen;
use crate::model::Size;

pub struct Painter {
    window: Size,
    /// The content of each window row, or `None` before its first paint.
    painted_rows: Vec<Option<Row>>,
    /// The column and row of the terminal at the window's top left corner.
    viewport_origin: (usize, usize),
    /// `None` until the first paint, since an earlier painter may have set some.
    input_modes: Option<InputModes>,
    cursor: Option<(usize, usize)>,
}

impl Painter {
    /// Switches to the alternate screen, without wrapping.
    pub const ENTER: &[u8] = b"\x1b[?1049h\x1b[?7l";
    /// Undoes `ENTER` and every mode that painting may have set.
    pub const LEAVE: &[u8] =
        b"\x1b[?1;9;1000;1002;1003;1004;1006;1016;2004;2026l\x1b>\x1b[0 q\x1b[0m\x1b[?7;25h\x1b[?1049l";

    /// A painter has a fixed `window` size, so a resize needs a new one.
    pub fn new(window: Size) -> Self {
        let window = Size { cols: window.cols.max(1), rows: window.rows.max(1) };
        Self {
            window,
            painted_rows: vec![None; window.rows.into()],
            viewport_origin: (0, 0),
            input_modes: None,
            cursor: None,
        }
    }

    pub fn viewport_origin(&self) -> (usize, usize) {
        self.viewport_origin
    }

    /// Returns the output for the changes since the last call. A smaller window scrolls to the cursor.
    pub fn paint(&mut self, terminal: &Terminal) -> Vec<u8> {
        let (screen, modes) = (&terminal.emulator.screen, &terminal.emulator.modes);
        let (cols, rows) = (usize::from(self.window.cols), usize::from(self.window.rows));
        let left = scroll_to_cursor(self.viewport_origin.0, screen.column(), cols, screen.cols);
        let top = scroll_to_cursor(self.viewport_origin.1, screen.y, rows, screen.rows.len());
        self.viewport_origin = (left, top);

        let mut writer = AnsiWriter::default();
        for (y, painted_row) in self.painted_rows.iter_mut().enumerate() {
            let row = screen
                .rows
                .get(top + y)
                .map_or_default(|row_storage| crop_row(&row_storage.as_row(), left, cols));
            if painted_row.as_ref() != Some(&row) {
                push_position(0, y, &mut writer.output);
                writer.write_row(&row, cols);
                *painted_row = Some(row);
            }
        }
        writer.set_pen(Pen::default());

        let mut output = Vec::new();
        if self.input_modes.is_none() {
            output.extend_from_slice(RESET_INPUT_MODES);
        }
        // Focus reports determine the size owner, so they are enabled even if the program has not asked.
        let input_modes = InputModes { focus: true, ..modes.input };
        self.input_modes.replace(input_modes).unwrap_or_default().write_change(input_modes, &mut output);
        let position = (screen.column() - left, screen.y - top);
        let cursor = modes.cursor_visible.then_some(position);
        if !writer.output.is_empty() || cursor != self.cursor {
            output.extend_from_slice(b"\x1b[?2026h\x1b[?25l");
            output.append(&mut writer.output);
            push_position(position.0, position.1, &mut output);
            push_private_mode(25, modes.cursor_visible, &mut output);
            output.extend_from_slice(b"\x1b[?2026l");
        }
        self.cursor = cursor;
        output
    }
}

/// Returns the offset nearest to `start` at which a viewport of `len` out of `total` contains `cursor`.
fn scroll_to_cursor(start: usize, cursor: usize, len: usize, total: usize) -> usize {
    start.clamp((cursor + 1).saturating_sub(len), cursor).min(total.saturating_sub(len))
}

fn crop_row(row: &Row, left: usize, cols: usize) -> Row {
    let mut row =
        Row { cells: row.cells.iter().skip(left).take(cols + 1).cloned().collect(), is_continuation: false };
    if row.char_at(0) == SPACER {
        row.cells[0] = Cell::default();
    }
    row.truncate(cols);
    row
}
