//! A row in the history, stored compactly as UTF-8 text with tagged style changes.

use std::sync::Arc;

use super::row::{Cell, Row};
use super::sequence::push_char;
use super::style::{CellExtra, Color, Style};

// Tags are bytes that UTF-8 never uses.
const FOREGROUND_TAG: u8 = 0xf8;
const BACKGROUND_TAG: u8 = 0xf9;
const FLAGS_TAG: u8 = 0xfa;
const UNDERLINE_COLOR_TAG: u8 = 0xfb;
const LINK_TAG: u8 = 0xfc;
const COMBINING_CHARACTERS_TAG: u8 = 0xfd;

/// Limits the URL bytes per line, so that a link in every cell cannot inflate the history.
const MAX_LINK_BYTES: usize = 8192;

#[derive(Default)]
pub struct PackedLine {
    bytes: Box<[u8]>,
    /// The number of cells.
    pub len: u16,
    pub is_continuation: bool,
}

impl PackedLine {
    pub fn new(bytes: &[u8], len: usize, is_continuation: bool) -> Self {
        Self { bytes: bytes.into(), len: len as u16, is_continuation }
    }

    pub fn pack(row: &Row, scratch: &mut Vec<u8>) -> Self {
        scratch.clear();
        let mut style = Style::default();
        let mut extras = ExtraPacker::default();
        let mut rest = &row.cells[..];
        while let Some(cell) = rest.first() {
            pack_style(style, cell.style, scratch);
            style = cell.style;
            if cell.extra.is_some() || extras.previous.is_some() {
                extras.pack(cell.extra.as_deref(), scratch);
            }
            push_char(cell.character, scratch);
            rest = &rest[1..];
            if extras.previous.is_none() {
                let is_plain =
                    |cell: &&Cell| cell.style == style && cell.character.is_ascii() && cell.extra.is_none();
                let (run, remainder) = rest.split_at(rest.iter().take_while(is_plain).count());
                scratch.extend(run.iter().map(|cell| cell.character as u8));
                rest = remainder;
            }
        }
        Self::new(scratch, row.cells.len(), row.is_continuation)
    }

    pub fn unpack(&self) -> Row {
        Row { cells: unpack(&self.bytes, self.len.into()), is_continuation: self.is_continuation }
    }
}

pub fn unpack(mut rest: &[u8], len: usize) -> Vec<Cell> {
    let mut cells = Vec::with_capacity(len);
    let mut next = Cell::default();
    while let Some(&tag) = rest.first() {
        if tag < FOREGROUND_TAG {
            let end = rest.iter().position(|&byte| byte >= FOREGROUND_TAG).unwrap_or(rest.len());
            cells.extend(
                take_text(&mut rest, end).chars().map(|character| Cell { character, ..next.clone() }),
            );
            continue;
        }
        let value = u32::from_le_bytes([rest[1], rest[2], rest[3], rest[4]]);
        rest = &rest[5..];
        match tag {
            FOREGROUND_TAG => next.style.foreground = Color(value),
            BACKGROUND_TAG => next.style.background = Color(value),
            FLAGS_TAG => next.style.flags = value,
            UNDERLINE_COLOR_TAG => {
                CellExtra::edit(&mut next.extra, |extra| extra.underline_color = Color(value))
            }
            LINK_TAG => {
                let link = (value > 0).then(|| Arc::from(take_text(&mut rest, value as usize)));
                CellExtra::edit(&mut next.extra, |extra| extra.link = link);
            }
            _ => {
                let combining_characters = take_text(&mut rest, value as usize).to_owned();
                CellExtra::edit(&mut next.extra, |extra| extra.combining_characters = combining_characters);
            }
        }
    }
    cells
}

fn take_text<'a>(rest: &mut &'a [u8], len: usize) -> &'a str {
    let (text, remainder) = rest.split_at(len);
    *rest = remainder;
    str::from_utf8(text).expect("a line holds whole characters between its tags")
}

#[inline]
fn push_tag(tag: u8, value: u32, output: &mut Vec<u8>) {
    let [a, b, c, d] = value.to_le_bytes();
    output.extend_from_slice(&[tag, a, b, c, d]);
}

fn push_text(tag: u8, text: &str, output: &mut Vec<u8>) {
    push_tag(tag, text.len() as u32, output);
    output.extend_from_slice(text.as_bytes());
}

#[inline]
pub fn pack_style(old: Style, new: Style, output: &mut Vec<u8>) {
    if old.foreground != new.foreground {
        push_tag(FOREGROUND_TAG, new.foreground.0, output);
    }
    if old.background != new.background {
        push_tag(BACKGROUND_TAG, new.background.0, output);
    }
    if old.flags != new.flags {
        push_tag(FLAGS_TAG, new.flags, output);
    }
}

#[derive(Default)]
struct ExtraPacker<'a> {
    previous: Option<&'a CellExtra>,
    link_bytes: usize,
}

impl<'a> ExtraPacker<'a> {
    fn pack(&mut self, extra: Option<&'a CellExtra>, output: &mut Vec<u8>) {
        let default_extra = CellExtra::default();
        let (old, new) = (self.previous.unwrap_or(&default_extra), extra.unwrap_or(&default_extra));
        if old.underline_color != new.underline_color {
            push_tag(UNDERLINE_COLOR_TAG, new.underline_color.0, output);
        }
        if old.link != new.link {
            let link = new.link.as_deref().unwrap_or("");
            self.link_bytes += link.len();
            push_text(LINK_TAG, if self.link_bytes <= MAX_LINK_BYTES { link } else { "" }, output);
        }
        if old.combining_characters != new.combining_characters {
            push_text(COMBINING_CHARACTERS_TAG, &new.combining_characters, output);
        }
        self.previous = extra;
    }
}
