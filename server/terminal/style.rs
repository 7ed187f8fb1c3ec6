//! Text attributes, and SGR, the sequence that sets them.

use std::sync::Arc;

use super::sequence::push_number;

/// A kind in the top byte and a value below it. Zero is the default color.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Color(pub u32);

impl Color {
    const BASIC: u32 = 1 << 24;
    const INDEXED: u32 = 2 << 24;
    const RGB: u32 = 3 << 24;

    fn from_basic_index(index: u16) -> Self {
        Self(Self::BASIC | u32::from(index))
    }

    /// Parses the parameters that follow SGR 38, 48 or 58.
    fn parse_extended(mut values: impl Iterator<Item = u16>) -> Option<Self> {
        let kind = values.next()?;
        let mut next_byte = || u32::from(values.next().unwrap_or(0) & 0xff);
        match kind {
            2 => Some(Self(Self::RGB | next_byte() << 16 | next_byte() << 8 | next_byte())),
            5 => Some(Self(Self::INDEXED | next_byte())),
            _ => None,
        }
    }

    /// `base` is 30 for text, 40 for the background and 50 for the underline.
    fn write(self, base: usize, output: &mut Vec<u8>) {
        let [_, red, green, low_byte] = self.0.to_be_bytes().map(usize::from);
        match self.0 & 0xff00_0000 {
            Self::BASIC if low_byte < 8 => push_params(&[base + low_byte], output),
            Self::BASIC => push_params(&[base + 52 + low_byte], output),
            Self::INDEXED => push_params(&[base + 8, 5, low_byte], output),
            Self::RGB => push_params(&[base + 8, 2, red, green, low_byte], output),
            _ => push_params(&[base + 9], output),
        }
    }
}

const BOLD: u32 = 1;
const DIM: u32 = 1 << 1;
/// The SGR number that sets each flag, in bit order: bold, dim, italic, blink, inverse, hidden, strikethrough
/// and overline.
const FLAG_SGR_NUMBERS: [u16; 8] = [1, 2, 3, 5, 7, 8, 9, 53];
const UNDERLINE_SHIFT: usize = FLAG_SGR_NUMBERS.len();
const UNDERLINE_MASK: u32 = 7 << UNDERLINE_SHIFT;

fn get_flag_bit(number: u16) -> u32 {
    FLAG_SGR_NUMBERS.iter().position(|&candidate| candidate == number).map_or(0, |bit| 1 << bit)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub foreground: Color,
    pub background: Color,
    pub flags: u32,
}

impl Style {
    pub fn is_dim(self) -> bool {
        self.flags & DIM != 0
    }

    /// The style of a cell that is erased with this style: only the background remains.
    pub fn erased(self) -> Self {
        Self { background: self.background, ..Self::default() }
    }

    /// `shape` is 0 (none), 1 (single), 2 (double), 3 (curly), 4 (dotted) or 5 (dashed).
    fn set_underline(&mut self, shape: u16) {
        let shape = if shape > 5 { 1 } else { u32::from(shape) };
        self.flags = self.flags & !UNDERLINE_MASK | shape << UNDERLINE_SHIFT;
    }
}

/// Rarely used cell attributes, stored behind a pointer to keep `Cell` small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellExtra {
    /// The body of an OSC 8: parameters, a semicolon and the URL.
    pub link: Option<Arc<str>>,
    pub underline_color: Color,
    /// The characters of a cluster after its first. A pen has none.
    pub combining_characters: String,
}

impl CellExtra {
    pub fn edit(shared_extra: &mut Option<Arc<Self>>, modify: impl FnOnce(&mut Self)) {
        let extra = Arc::make_mut(shared_extra.get_or_insert_default());
        modify(extra);
        if *extra == Self::default() {
            *shared_extra = None;
        }
    }
}

/// The attributes with which text is printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pen {
    pub style: Style,
    pub extra: Option<Arc<CellExtra>>,
}

impl Pen {
    pub fn link(&self) -> Option<&Arc<str>> {
        self.extra.as_ref()?.link.as_ref()
    }

    pub fn underline_color(&self) -> Color {
        self.extra.as_ref().map_or_else(Color::default, |extra| extra.underline_color)
    }

    pub fn set_link(&mut self, link: Option<Arc<str>>) {
        CellExtra::edit(&mut self.extra, |extra| extra.link = link);
    }

    pub fn set_underline_color(&mut self, color: Color) {
        if color != self.underline_color() {
            CellExtra::edit(&mut self.extra, |extra| extra.underline_color = color);
        }
    }

    pub fn apply_sgr(&mut self, params: &vte::Params) {
        let mut params = params.iter();
        while let Some(param) = params.next() {
            let style = &mut self.style;
            match param[0] {
                0 => {
                    *style = Style::default();
                    self.set_underline_color(Color::default());
                }
                number @ 30..=37 => style.foreground = Color::from_basic_index(number - 30),
                number @ 40..=47 => style.background = Color::from_basic_index(number - 40),
                number @ 90..=97 => style.foreground = Color::from_basic_index(number - 82),
                number @ 100..=107 => style.background = Color::from_basic_index(number - 92),
                39 => style.foreground = Color::default(),
                49 => style.background = Color::default(),
                59 => self.set_underline_color(Color::default()),
                target @ (38 | 48 | 58) => {
                    let color = match param[1..] {
                        [] => Color::parse_extended(params.by_ref().map(|param| param[0])),
                        [2, _color_space, r, g, b, ..] => Color::parse_extended([2, r, g, b].into_iter()),
                        _ => Color::parse_extended(param[1..].iter().copied()),
                    };
                    match (target, color) {
                        (38, Some(color)) => style.foreground = color,
                        (48, Some(color)) => style.background = color,
                        (_, Some(color)) => self.set_underline_color(color),
                        (_, None) => {}
                    }
                }
                4 => style.set_underline(param.get(1).copied().unwrap_or(1)),
                21 => style.set_underline(2),
                24 => style.set_underline(0),
                22 => style.flags &= !(BOLD | DIM),
                number @ (23 | 25 | 27..=29) => style.flags &= !get_flag_bit(number - 20),
                55 => style.flags &= !get_flag_bit(53),
                number => style.flags |= get_flag_bit(number),
            }
        }
    }

    /// Writes the sequences that change a terminal's pen from `self` to `next`, if they differ.
    pub fn write_change(&self, next: &Self, output: &mut Vec<u8>) {
        if self.link() != next.link() {
            output.extend_from_slice(b"\x1b]8;");
            output.extend_from_slice(next.link().map_or(";", |link| link).as_bytes());
            output.extend_from_slice(b"\x1b\\");
        }
        let (mut old, new) = (self.style, next.style);
        let (mut old_underline, new_underline) = (self.underline_color(), next.underline_color());
        if old == new && old_underline == new_underline {
            return;
        }
        output.extend_from_slice(b"\x1b[");
        // Only a reset clears flags and the underline color, since xterm.js reads SGR 59 as white.
        if new == Style::default() || old.flags & !new.flags != 0 || old_underline != new_underline {
            output.extend_from_slice(b"0;");
            old = Style::default();
            old_underline = Color::default();
        }
        if old.flags != new.flags {
            write_added_flags(old.flags, new.flags, output);
        }
        if old.foreground != new.foreground {
            new.foreground.write(30, output);
        }
        if old.background != new.background {
            new.background.write(40, output);
        }
        if old_underline != new_underline {
            new_underline.write(50, output);
        }
        output.pop();
        output.push(b'm');
    }
}

fn write_added_flags(old: u32, new: u32, output: &mut Vec<u8>) {
    for (bit, number) in FLAG_SGR_NUMBERS.into_iter().enumerate() {
        if (new & !old) >> bit & 1 != 0 {
            push_params(&[number.into()], output);
        }
    }
    if (old ^ new) & UNDERLINE_MASK != 0 {
        match (new >> UNDERLINE_SHIFT) as u8 {
            1 => output.extend_from_slice(b"4;"),
            shape => output.extend_from_slice(&[b'4', b':', b'0' + shape, b';']),
        }
    }
}

fn push_params(params: &[usize], output: &mut Vec<u8>) {
    for &param in params {
        push_number(param, output);
        output.push(b';');
    }
}
