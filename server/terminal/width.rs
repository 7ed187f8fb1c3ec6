//! How many cells text takes. `web/src/terminal/emulation/width.ts` has the same rules, and a test
//! compares the two for every code point.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const ZERO_WIDTH_JOINER: char = '\u{200d}';
pub const EMOJI_SELECTOR: char = '\u{fe0f}';

pub fn get_char_width(c: char) -> usize {
    match c {
        // As in libc: the soft hyphen, a caret and two Khmer signs.
        '\u{ad}' | '\u{a8fa}' | '\u{17a4}' | '\u{17d8}' => 1,
        // These belong to the letter after them, so they must not join the one before.
        '\u{605}' | '\u{70f}' | '\u{890}' | '\u{891}' | '\u{8e2}' | '\u{d4e}' => 1,
        '\u{111c2}' | '\u{111c3}' | '\u{113d1}' | '\u{1193f}' | '\u{11941}' => 1,
        '\u{11a84}'..='\u{11a89}' | '\u{11d46}' | '\u{11f02}' => 1,
        _ => c.width().unwrap_or(0),
    }
}

fn is_regional_indicator(c: char) -> bool {
    matches!(c, '\u{1f1e6}'..='\u{1f1ff}')
}

fn is_pictograph(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}')
}

fn has_emoji_form(c: char) -> bool {
    c.width() == Some(1) && String::from_iter([c, EMOJI_SELECTOR]).width() == 2
}

/// The grapheme cluster that was printed last, which the next character may extend.
#[derive(Clone, Copy)]
pub struct GraphemeCluster {
    pub base: char,
    pub width: usize,
    ends_with_joiner: bool,
}

impl GraphemeCluster {
    pub fn new(base: char, width: usize) -> Self {
        Self { base, width, ends_with_joiner: false }
    }

    /// Whether a character of nonzero width could join a cluster that starts with `base`.
    pub fn is_extensible(base: char) -> bool {
        is_pictograph(base) || is_regional_indicator(base)
    }

    /// Returns this cluster extended by `c`, whose own width is `width`, or `None` if `c` starts a new one.
    /// Emoji sequences occupy two cells, as both agents assume in their layout.
    pub fn join(self, c: char, width: usize) -> Option<Self> {
        let is_skin_tone = matches!(c, '\u{1f3fb}'..='\u{1f3ff}');
        let width = if width == 0 {
            if c == EMOJI_SELECTOR && has_emoji_form(self.base) { 2 } else { self.width }
        } else if is_pictograph(self.base) && (is_skin_tone || self.ends_with_joiner && is_pictograph(c))
            || is_regional_indicator(self.base) && is_regional_indicator(c) && self.width == 1
        {
            2
        } else {
            return None;
        };
        Some(Self { base: self.base, width, ends_with_joiner: c == ZERO_WIDTH_JOINER })
    }
}
