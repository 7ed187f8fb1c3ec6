//! Terminal modes, and the sequences that set the same modes in another terminal.

use super::sequence::{push_number, push_private_mode};

/// Turns the input modes off without changing the screen.
pub const RESET_INPUT_MODES: &[u8] = b"\x18\x1b[?1;9;1000;1002;1003;1004;1006;1016;2004;2026;2031l\x1b>";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct InputModes {
    pub application_cursor: bool,
    pub application_keypad: bool,
    pub bracketed_paste: bool,
    /// Whether the program receives focus reports.
    pub focus: bool,
    /// The number of the active mode: 9 (presses), 1000 (presses and releases), 1002 (also drags) or 1003 (all
    /// motion).
    pub mouse_tracking: Option<u16>,
    /// 1006 (SGR, in cells) or 1016 (SGR, in pixels).
    pub mouse_encoding: Option<u16>,
    /// The parameter of DECSCUSR: 0 is the default, and 1 to 6 are a block, an underline and a bar, each
    /// blinking and then steady.
    pub cursor_shape: u8,
}

impl InputModes {
    pub fn write_change(self, next: Self, output: &mut Vec<u8>) {
        for (number, old, new) in [
            (1, self.application_cursor, next.application_cursor),
            (1004, self.focus, next.focus),
            (2004, self.bracketed_paste, next.bracketed_paste),
        ] {
            if old != new {
                push_private_mode(number, new, output);
            }
        }
        for (old, new) in
            [(self.mouse_tracking, next.mouse_tracking), (self.mouse_encoding, next.mouse_encoding)]
        {
            if old != new {
                if let Some(number) = old {
                    push_private_mode(number, false, output);
                }
                if let Some(number) = new {
                    push_private_mode(number, true, output);
                }
            }
        }
        if self.application_keypad != next.application_keypad {
            output.extend_from_slice(if next.application_keypad { b"\x1b=" } else { b"\x1b>" });
        }
        if self.cursor_shape != next.cursor_shape {
            output.extend_from_slice(b"\x1b[");
            push_number(next.cursor_shape.into(), output);
            output.extend_from_slice(b" q");
        }
    }
}

#[derive(Clone, Copy)]
pub struct Modes {
    pub input: InputModes,
    pub cursor_visible: bool,
    pub cursor_blinks: bool,
    pub autowrap: bool,
    pub reverse_wrap: bool,
    /// Whether cursor positions are relative to the scroll region.
    pub origin: bool,
    /// Whether printing shifts the rest of the row right.
    pub insert: bool,
    /// Whether a line feed implies a carriage return.
    pub newline: bool,
    /// Whether a synchronized update is in progress.
    pub synchronized: bool,
    /// Whether the program is notified of a change between dark and light colors.
    pub reports_theme: bool,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            input: InputModes::default(),
            cursor_visible: true,
            cursor_blinks: false,
            autowrap: true,
            reverse_wrap: false,
            origin: false,
            insert: false,
            newline: false,
            synchronized: false,
            reports_theme: false,
        }
    }
}

impl Modes {
    /// Returns the field of the private mode `number`, if that is an independent flag.
    pub fn flag_mut(&mut self, number: u16) -> Option<&mut bool> {
        Some(match number {
            1 => &mut self.input.application_cursor,
            6 => &mut self.origin,
            7 => &mut self.autowrap,
            12 => &mut self.cursor_blinks,
            25 => &mut self.cursor_visible,
            45 => &mut self.reverse_wrap,
            66 => &mut self.input.application_keypad,
            1004 => &mut self.input.focus,
            2004 => &mut self.input.bracketed_paste,
            2026 => &mut self.synchronized,
            2031 => &mut self.reports_theme,
            _ => return None,
        })
    }

    /// Returns the field of the private mode `number`, if that is one of a mutually exclusive group.
    pub fn selection_mut(&mut self, number: u16) -> Option<&mut Option<u16>> {
        match number {
            9 | 1000 | 1002 | 1003 => Some(&mut self.input.mouse_tracking),
            1006 | 1016 => Some(&mut self.input.mouse_encoding),
            _ => None,
        }
    }

    pub fn soft_reset(&mut self) {
        let InputModes { mouse_tracking, mouse_encoding, .. } = self.input;
        *self = Self {
            input: InputModes { mouse_tracking, mouse_encoding, ..InputModes::default() },
            newline: self.newline,
            reports_theme: self.reports_theme,
            ..Self::default()
        };
    }
}
