//! Replies to the program's queries. They report only the features of the page's xterm.js.

use super::emulator::Emulator;
use super::style::Pen;

/// Agents adapt their scrolling and links to this name.
const TERMINAL_VERSION: &str = "xterm.js(6.0.0)";

impl Emulator {
    pub fn reply(&mut self, text: &str) {
        self.effects.replies.extend_from_slice(text.as_bytes());
    }

    pub fn reply_to_query(&mut self, intermediates: &[u8], action: char, param: u16) {
        let row = self.screen.y - self.addressable_rows().start + 1;
        let column = self.screen.column() + 1;
        let reply = match (intermediates, action, param) {
            // Primary and secondary device attributes, and the version.
            (b"", 'c', 0) => "\x1b[?1;2c".into(),
            (b">", 'c', 0) => "\x1b[>0;276;0c".into(),
            (b">", 'q', 0) => format!("\x1bP>|{TERMINAL_VERSION}\x1b\\"),
            // Device status, the cursor position in two forms, and the theme.
            (b"", 'n', 5) => "\x1b[0n".into(),
            (b"", 'n', 6) => format!("\x1b[{row};{column}R"),
            (b"?", 'n', 6) => format!("\x1b[?{row};{column}R"),
            (b"?", 'n', 996) => self.format_theme_report(),
            // The size in cells.
            (b"", 't', 18) => format!("\x1b[8;{};{}t", self.screen.rows.len(), self.screen.cols),
            // DECRQM: the state of mode `param`.
            (b"$", 'p', _) => format!("\x1b[{param};{}$y", self.get_ansi_mode_state(param)),
            (b"?$", 'p', _) => format!("\x1b[?{param};{}$y", self.get_private_mode_state(param)),
            _ => return,
        };
        self.reply(&reply);
    }

    pub fn format_theme_report(&self) -> String {
        let brightness = |[r, g, b]: [u8; 3]| 2 * u32::from(r) + 7 * u32::from(g) + u32::from(b);
        let is_dark = brightness(self.colors.background) < brightness(self.colors.foreground);
        format!("\x1b[?997;{}n", if is_dark { 1 } else { 2 })
    }

    fn get_ansi_mode_state(&self, number: u16) -> u8 {
        match number {
            // Keyboard lock.
            2 => MODE_PERMANENTLY_RESET,
            4 => encode_mode_state(self.modes.insert),
            // No local echo.
            12 => MODE_PERMANENTLY_SET,
            20 => encode_mode_state(self.modes.newline),
            _ => MODE_UNKNOWN,
        }
    }

    fn get_private_mode_state(&mut self, number: u16) -> u8 {
        if let Some(&mut enabled) = self.modes.flag_mut(number) {
            return encode_mode_state(enabled);
        }
        if let Some(&mut selection) = self.modes.selection_mut(number) {
            return encode_mode_state(selection == Some(number));
        }
        match number {
            // The alternate screen, and the saved cursor.
            47 | 1047 | 1049 => encode_mode_state(self.is_alternate_screen),
            1048 => encode_mode_state(true),
            // Key auto-repeat.
            8 => MODE_PERMANENTLY_SET,
            // Backspace sends BS, and two legacy mouse encodings.
            67 | 1005 | 1015 => MODE_PERMANENTLY_RESET,
            _ => MODE_UNKNOWN,
        }
    }

    /// Replies to DECRQSS, which requests the value of the setting `name`.
    pub fn reply_to_setting_query(&mut self, name: &[u8]) {
        let value = match name {
            b"m" => {
                let mut pen = self.pen.clone();
                pen.set_link(None);
                let mut sgr = Vec::new();
                Pen::default().write_change(&pen, &mut sgr);
                let sgr = String::from_utf8_lossy(&sgr);
                sgr.strip_prefix("\x1b[").map_or("0m".into(), |params| format!("0;{params}"))
            }
            b"r" => format!("{};{}r", self.screen.scroll_region.start + 1, self.screen.scroll_region.end),
            b" q" => match self.modes.input.cursor_shape {
                0 => "2 q".into(),
                shape => format!("{shape} q"),
            },
            b"\"q" => "0\"q".into(),
            b"\"p" => "61;1\"p".into(),
            _ => return self.reply("\x1bP0$r\x1b\\"),
        };
        self.reply(&format!("\x1bP1$r{value}\x1b\\"));
    }

    /// Replies to OSC 10 (foreground), 11 (background) and 12 (cursor). `first` is the sequence's number, and
    /// each further parameter in `body` stands for the next number.
    pub fn reply_to_color_query(&mut self, first: u8, body: &str, terminator: &str) {
        for (number, _) in (first..=12).zip(body.split(';')).filter(|&(_, param)| param == "?") {
            let color = if number == 11 { self.colors.background } else { self.colors.foreground };
            self.reply(&format!("\x1b]{number};{}{terminator}", format_color(color)));
        }
    }

    pub fn reply_to_palette_query(&mut self, body: &str, terminator: &str) {
        let mut params = body.split(';');
        while let (Some(index), Some(param)) = (params.next(), params.next()) {
            if let (Ok(index), "?") = (index.parse(), param) {
                self.reply(&format!("\x1b]4;{index};{}{terminator}", format_color(get_palette_color(index))));
            }
        }
    }
}

const MODE_UNKNOWN: u8 = 0;
const MODE_PERMANENTLY_SET: u8 = 3;
const MODE_PERMANENTLY_RESET: u8 = 4;

fn encode_mode_state(enabled: bool) -> u8 {
    if enabled { 1 } else { 2 }
}

fn format_color([r, g, b]: [u8; 3]) -> String {
    format!("rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}")
}

/// The first 16 colors are nominal, since each viewer draws them in its own theme.
fn get_palette_color(index: u8) -> [u8; 3] {
    match index {
        8 => [0x7f; 3],
        0..16 => [1, 2, 4].map(|bit| u8::from(index & bit != 0) * if index < 8 { 0xcd } else { 0xff }),
        16..232 => {
            [36, 6, 1].map(|unit| (index - 16) / unit % 6).map(|n| if n == 0 { 0 } else { 55 + 40 * n })
        }
        _ => [8 + 10 * (index - 232); 3],
    }
}
