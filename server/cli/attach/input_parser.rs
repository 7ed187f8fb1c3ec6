//! Splits terminal input into keys, focus reports and mouse reports. Only keys claim a session's size.

use bytes::Bytes;

use super::message::ViewerMessage;

/// `viewport_origin` is the session's column and row at the top left of the window.
pub fn parse_input(mut input: Bytes, viewport_origin: (usize, usize)) -> Vec<ViewerMessage> {
    let mut messages = Vec::new();
    while !input.is_empty() {
        let next_report = memchr::memchr_iter(0x1b, &input)
            .find_map(|offset| Some((offset, parse_report(&input[offset..], viewport_origin)?)));
        let Some((offset, (length, report))) = next_report else {
            messages.push(ViewerMessage::Keys(input));
            break;
        };
        if offset > 0 {
            messages.push(ViewerMessage::Keys(input.slice(..offset)));
        }
        messages.push(report);
        input = input.slice(offset + length..);
    }
    messages
}

/// Parses a focus or mouse report at the start of `bytes`. Returns its length and its message.
fn parse_report(bytes: &[u8], (left, top): (usize, usize)) -> Option<(usize, ViewerMessage)> {
    match bytes {
        // `ESC [ I` reports that the terminal gained focus, and `ESC [ O` that it lost it.
        [0x1b, b'[', final_byte @ (b'I' | b'O'), ..] => Some((3, ViewerMessage::Focus(*final_byte == b'I'))),
        // An SGR mouse report: `ESC [ < button ; column ; row`, then `M` for a press or `m` for a release.
        [0x1b, b'[', b'<', rest @ ..] => {
            let length = rest.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b';'))?;
            let final_byte = char::from(rest[length]);
            if !matches!(final_byte, 'M' | 'm') {
                return None;
            }
            let mut numbers = str::from_utf8(&rest[..length]).ok()?.split(';');
            let mut parse_number = || numbers.next()?.parse::<u16>().ok().map(usize::from);
            let button = parse_number()?;
            let column = parse_number()? + left;
            let row = parse_number()? + top;
            let translated = format!("\x1b[<{button};{column};{row}{final_byte}");
            // The parameters, the 3 bytes of `ESC [ <`, and the final byte.
            Some((length + 4, ViewerMessage::Pointer(translated.into())))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_reports_from_keys_and_translates_mouse_positions() {
        let messages = parse_input("a\x1b[A\x1b[I\x1b[<0;1;2Mb".into(), (10, 20));
        let expected = [
            ViewerMessage::Keys("a\x1b[A".into()),
            ViewerMessage::Focus(true),
            ViewerMessage::Pointer("\x1b[<0;11;22M".into()),
            ViewerMessage::Keys("b".into()),
        ];
        assert_eq!(messages, expected);
    }

    #[test]
    fn treats_a_malformed_mouse_report_as_keys() {
        for input in ["\x1b[<0;1", "\x1b[<0;1M", "\x1b[<0;1;2x", "\x1b[<0;1;99999M"] {
            assert_eq!(parse_input(input.into(), (0, 0)), [ViewerMessage::Keys(input.into())]);
        }
    }
}
