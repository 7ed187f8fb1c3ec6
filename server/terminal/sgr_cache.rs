//! Caches the result of each SGR sequence. Colored output repeats a few, and they dominate its cost.

use super::style::Style;

const ENTRY_COUNT: usize = 128;

/// A style, and the parameters that were applied to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SgrKey {
    style: Style,
    /// Four bits for each character.
    params: [u64; 2],
}

impl SgrKey {
    /// The key and length of the SGR at the start of `bytes`, if there is one short enough.
    #[inline]
    pub fn parse(bytes: &[u8], style: Style) -> Option<(Self, usize)> {
        let mut params = 0u128;
        for (index, &byte) in bytes.strip_prefix(b"\x1b[")?.iter().enumerate() {
            match byte {
                b'm' => {
                    return Some((Self { style, params: [params as u64, (params >> 64) as u64] }, index + 3));
                }
                b'0'..=b';' if index < 32 => params = params << 4 | u128::from(byte - b'0' + 1),
                _ => break,
            }
        }
        None
    }

    fn index(self) -> usize {
        let Style { foreground, background, flags } = self.style;
        let style = foreground.0 ^ background.0.rotate_left(8) ^ flags.rotate_left(16);
        let hash = (self.params[0] ^ u64::from(style).rotate_left(27)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash >> (u64::BITS - ENTRY_COUNT.ilog2())) as usize
    }
}

pub struct Entry {
    key: SgrKey,
    pub style: Style,
    /// The sequence that was sent to viewers.
    pub output: Box<[u8]>,
}

pub struct SgrCache(Box<[Option<Entry>; ENTRY_COUNT]>);

impl Default for SgrCache {
    fn default() -> Self {
        Self(Box::new([const { None }; ENTRY_COUNT]))
    }
}

impl SgrCache {
    #[inline]
    pub fn get(&self, key: SgrKey) -> Option<&Entry> {
        self.0[key.index()].as_ref().filter(|entry| entry.key == key)
    }

    pub fn insert(&mut self, key: SgrKey, style: Style, output: &[u8]) {
        self.0[key.index()] = Some(Entry { key, style, output: output.into() });
    }
}
