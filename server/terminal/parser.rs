//! Splits the program's output into text and sequences. Only sequences go through `vte`, which would
//! deliver text one character at a time, and can lose a character after one that is split across reads.

use vte::{Params, Perform};

use super::emulator::Emulator;
use super::osc::MAX_OSC_BYTES;
use super::sgr_cache::{SgrCache, SgrKey};

const ESCAPE: u8 = 0x1b;
const CANCEL_BYTES: [u8; 2] = [0x18, 0x1a];
/// More than the longest name in a DECRQSS, the query for a setting's value.
const MAX_SETTING_BYTES: usize = 3;

#[derive(Default)]
pub struct Parser {
    vte_parser: vte::Parser,
    state: SequenceState,
    sgr_cache: SgrCache,
}

#[derive(Default)]
struct SequenceState {
    /// `vte` may be inside a sequence or a character.
    is_in_sequence: bool,
    /// The number of bytes since `vte` last completed a sequence or character.
    pending_bytes: usize,
    /// The body of a DECRQSS.
    setting_name: Option<Vec<u8>>,
}

impl Parser {
    pub fn feed(&mut self, mut bytes: &[u8], emulator: &mut Emulator) {
        while let Some(&byte) = bytes.first() {
            let len = match byte {
                _ if self.state.is_in_sequence => self.feed_sequence(bytes, emulator),
                ESCAPE => self.feed_escape(bytes, emulator),
                b' '..=b'~' => {
                    let len = count_printable_prefix(bytes);
                    emulator.print_ascii(&bytes[..len]);
                    len
                }
                0..0x80 => {
                    emulator.execute(byte);
                    1
                }
                _ => match decode_first_char(bytes) {
                    Some(c) => {
                        emulator.print_char(c);
                        c.len_utf8()
                    }
                    None => self.feed_sequence(bytes, emulator),
                },
            };
            bytes = &bytes[len..];
        }
    }

    /// Handles the sequence at the start of `bytes`, from the cache if it is an SGR. Returns the number of
    /// bytes consumed.
    fn feed_escape(&mut self, bytes: &[u8], emulator: &mut Emulator) -> usize {
        let Some((key, len)) = SgrKey::parse(bytes, emulator.pen.style) else {
            return self.feed_sequence(bytes, emulator);
        };
        if emulator.pen.extra.is_some() {
            return self.feed_sequence(bytes, emulator);
        }
        if let Some(entry) = self.sgr_cache.get(key) {
            if !entry.output.is_empty() {
                emulator.pen.style = entry.style;
                emulator.send(&entry.output);
            }
            return len;
        }
        let output_start = emulator.effects.output.len();
        self.feed_sequence(bytes, emulator);
        if emulator.pen.extra.is_none() {
            self.sgr_cache.insert(key, emulator.pen.style, &emulator.effects.output[output_start..]);
        }
        len
    }

    /// Feeds one byte at a time, since `vte` can exit a malformed sequence without a callback.
    fn feed_sequence(&mut self, bytes: &[u8], emulator: &mut Emulator) -> usize {
        self.state.is_in_sequence = true;
        let mut performer = Performer { emulator, state: &mut self.state };
        let mut len = 0;
        while len < bytes.len() && performer.state.is_in_sequence {
            // `vte` would dispatch a cancelled OSC.
            if CANCEL_BYTES.contains(&bytes[len]) {
                self.vte_parser = vte::Parser::default();
                self.state = SequenceState::default();
                return len + 1;
            }
            len += self.vte_parser.advance_until_terminated(&mut performer, &bytes[len..=len]);
            performer.state.pending_bytes += 1;
            // `vte` would buffer an unterminated OSC without limit. A new parser reads the rest as a no-op OSC.
            if performer.state.pending_bytes > MAX_OSC_BYTES {
                self.vte_parser = vte::Parser::new();
                self.vte_parser.advance(&mut performer, b"\x1b];");
                performer.state.pending_bytes = 0;
            }
        }
        len
    }
}

/// Returns the number of leading printable ASCII bytes. Tests eight bytes at a time.
fn count_printable_prefix(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // The top bit of a byte ends up set if it is below a space or above a tilde.
        let non_printable_mask =
            (word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word) & (ONES * 0x80);
        if non_printable_mask != 0 {
            return index * 8 + non_printable_mask.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| matches!(byte, b' '..=b'~')).count()
}

fn decode_first_char(bytes: &[u8]) -> Option<char> {
    let len = bytes[0].leading_ones() as usize;
    str::from_utf8(bytes.get(..len)?).ok()?.chars().next()
}

struct Performer<'a> {
    emulator: &'a mut Emulator,
    state: &'a mut SequenceState,
}

impl Performer<'_> {
    fn finish_sequence(&mut self) -> &mut Emulator {
        self.state.is_in_sequence = false;
        self.state.pending_bytes = 0;
        self.emulator
    }
}

impl Perform for Performer<'_> {
    fn terminated(&self) -> bool {
        !self.state.is_in_sequence
    }

    fn print(&mut self, c: char) {
        self.finish_sequence().print_char(c);
    }

    fn execute(&mut self, byte: u8) {
        self.emulator.execute(byte);
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _overflowed: bool, byte: u8) {
        self.finish_sequence().handle_escape(intermediates, byte);
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], overflowed: bool, action: char) {
        let emulator = self.finish_sequence();
        if action == 'm' && intermediates.is_empty() {
            emulator.change_pen(|pen| pen.apply_sgr(params));
        } else if !overflowed {
            emulator.handle_csi(params, intermediates, action);
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], bell_terminated: bool) {
        self.finish_sequence().handle_osc(params, if bell_terminated { "\x07" } else { "\x1b\\" });
        // Otherwise the escape that ended it has begun another sequence.
        self.state.is_in_sequence = !bell_terminated;
    }

    fn hook(&mut self, _params: &Params, intermediates: &[u8], _overflowed: bool, action: char) {
        self.state.setting_name = (intermediates == b"$" && action == 'q').then(Vec::new);
    }

    fn put(&mut self, byte: u8) {
        if let Some(setting_name) = &mut self.state.setting_name
            && setting_name.len() < MAX_SETTING_BYTES
        {
            setting_name.push(byte);
        }
    }

    fn unhook(&mut self) {
        if let Some(setting_name) = self.state.setting_name.take() {
            self.emulator.reply_to_setting_query(&setting_name);
        }
    }
}
