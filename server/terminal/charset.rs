//! The DEC line-drawing set, which curses programs use for boxes.

const LINE_DRAWING: &str = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

#[derive(Clone, Copy, Default)]
pub struct Charsets {
    /// Whether each of G0 to G3 is the line-drawing set. Every other set is treated as ASCII.
    pub is_line_drawing: [bool; 4],
    /// The index of the set in use.
    pub active: usize,
}

impl Charsets {
    pub fn is_line_drawing_active(self) -> bool {
        self.is_line_drawing[self.active]
    }

    pub fn translate(self, c: char) -> char {
        match c {
            '`'..='~' if self.is_line_drawing_active() => {
                LINE_DRAWING.chars().nth(c as usize - '`' as usize).unwrap_or(c)
            }
            _ => c,
        }
    }
}
