//! Writers for the sequences that are sent too often to go through `format!`.

use core::fmt::NumBuffer;

pub fn push_number(number: usize, output: &mut Vec<u8>) {
    output.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
}

pub fn push_char(c: char, output: &mut Vec<u8>) {
    if c.is_ascii() {
        output.push(c as u8);
    } else {
        output.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

pub fn push_csi(params: &[usize], action: char, output: &mut Vec<u8>) {
    output.extend_from_slice(b"\x1b[");
    for (index, &param) in params.iter().enumerate() {
        if index > 0 {
            output.push(b';');
        }
        push_number(param, output);
    }
    output.push(action as u8);
}

pub fn push_column(x: usize, output: &mut Vec<u8>) {
    push_csi(&[x + 1], 'G', output);
}

pub fn push_position(x: usize, y: usize, output: &mut Vec<u8>) {
    push_csi(&[y + 1, x + 1], 'H', output);
}

pub fn push_private_mode(number: u16, enabled: bool, output: &mut Vec<u8>) {
    output.extend_from_slice(b"\x1b[?");
    push_number(number.into(), output);
    output.push(if enabled { b'h' } else { b'l' });
}

pub fn push_title(title: &str, output: &mut Vec<u8>) {
    output.extend_from_slice(format!("\x1b]2;{title}\x07").as_bytes());
}
