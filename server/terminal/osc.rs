//! Operating system commands: titles, links, the clipboard, colors and status reports.

use super::effects::Report;
use super::emulator::Emulator;
use super::sequence;

/// Enough for 768 KiB of clipboard text in Base64.
pub const MAX_OSC_BYTES: usize = 1 << 20;
const MAX_STATUS_BYTES: usize = 64 << 10;
const MAX_LINK_BYTES: usize = 4096;
const MAX_TITLE_BYTES: usize = 1024;
const MAX_TITLE_STACK_DEPTH: usize = 10;

impl Emulator {
    /// `terminator` is the one that the program used, and expects in a reply.
    pub fn handle_osc(&mut self, params: &[&[u8]], terminator: &str) {
        let [number, params @ ..] = params else { return };
        let body = String::from_utf8_lossy(&params.join(&b';')).replace(char::is_control, "");
        match *number {
            b"0" | b"2" => self.set_title(body[..body.floor_char_boundary(MAX_TITLE_BYTES)].to_owned()),
            b"4" => self.reply_to_palette_query(&body, terminator),
            b"8" => self.set_link(&body),
            b"10" => self.reply_to_color_query(10, &body, terminator),
            b"11" => self.reply_to_color_query(11, &body, terminator),
            b"12" => self.reply_to_color_query(12, &body, terminator),
            // Clipboard writes are forwarded to viewers, and reads are ignored.
            b"52" if !body.contains('?') => {
                let clipboard_sequence = format!("\x1b]52;{body}\x07").into_bytes();
                self.send(&clipboard_sequence);
                self.effects.clipboard_sequence = Some(clipboard_sequence);
            }
            b"7501" if body == "?" => self.reply(&format!("\x1b]7501;?{terminator}")),
            b"7501" if body.len() <= MAX_STATUS_BYTES => self.effects.reports.push(Report::Status(body)),
            _ => {}
        }
    }

    fn set_link(&mut self, body: &str) {
        let Some((params, url)) = body.split_once(';') else { return };
        let id = params.split(':').find(|param| param.starts_with("id=")).unwrap_or("");
        let is_link = !url.is_empty() && body.len() <= MAX_LINK_BYTES;
        self.change_pen(|pen| pen.set_link(is_link.then(|| format!("{id};{url}").into())));
    }

    fn set_title(&mut self, title: String) {
        if title != self.title {
            sequence::push_title(&title, self.begin_control());
            self.title.clone_from(&title);
            self.effects.reports.push(Report::Title(title));
        }
    }

    pub fn push_title(&mut self) {
        if self.title_stack.len() == MAX_TITLE_STACK_DEPTH {
            self.title_stack.pop_front();
        }
        self.title_stack.push_back(self.title.clone());
    }

    pub fn pop_title(&mut self) {
        if let Some(title) = self.title_stack.pop_back() {
            self.set_title(title);
        }
    }
}
