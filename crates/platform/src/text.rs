//! Text that a terminal shows and does not obey.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';

/// Drops escape sequences, and control characters except `\n` and `\t`. A carriage return, alone
/// or before a newline, becomes one newline.
pub fn strip_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        match character {
            ESCAPE => rest = rest.as_str()[sequence_length(rest.as_str().as_bytes())..].chars(),
            '\r' if !rest.as_str().starts_with('\n') => plain.push('\n'),
            _ if is_control(character) => {}
            _ => plain.push(character),
        }
    }
    plain.into()
}

/// A JSON parser's complaint, with its limit on nesting named.
pub fn json_flaw(error: &impl ToString) -> String {
    error
        .to_string()
        .replace("recursion limit exceeded", "it is nested past the limit of 128 levels")
}

/// Spells out every control, bidirectional and invisible character except `\n` and `\t`, as in
/// `\u{1b}`. Nothing is dropped, so what a person approves is what they saw.
pub fn reveal_controls(text: &str) -> Cow<'_, str> {
    let is_hidden = |character| is_control(character) || is_invisible(character);
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut visible = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            visible.extend(character.escape_default());
        } else {
            visible.push(character);
        }
    }
    visible.into()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// How much of what follows an escape character belongs to it (ECMA-48). Unlike in a terminal, an
/// unfinished sequence ends with its line, so it cannot hide the rest of the text.
pub(crate) fn sequence_length(rest: &[u8]) -> usize {
    let (start, middle, last) = match rest.first() {
        Some(b'[') => (1, b' '..=b'?', b'@'..=b'~'),
        // The terminator is left for the caller, which drops it as a control or a sequence.
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            let ends =
                |at: &usize| matches!(rest[*at..], [0x07 | 0x1B | b'\n', ..] | [0xC2, 0x9C, ..]);
            return (1..rest.len()).find(ends).unwrap_or(rest.len());
        }
        _ => (0, b' '..=b'/', b'0'..=b'~'),
    };
    let end = start + rest[start..].iter().take_while(|byte| middle.contains(byte)).count();
    end + usize::from(rest.get(end).is_some_and(|byte| last.contains(byte)))
}

pub(crate) fn is_control(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
}

/// Characters that reorder text or take no room. Joiners are not among them: emoji and several
/// scripts need those.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{61c}'
            | '\u{200b}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_dropped() {
        for (text, plain) in [
            ("plain\té\n", "plain\té\n"),
            ("\x1b[1;31mred\x1b[0m\x1b[?25l", "red"),
            ("\x1b]52;c;aGk=\x07a", "a"),
            ("\x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("\x1bPq#0\x1b\\a\x1b(Bb\x1bc", "ab"),
            ("\x1b]0;unfinished\nnext", "\nnext"),
            ("a\x1b[3\nb\x1b", "a\nb"),
            ("a\r\nb\rc", "a\nb\nc"),
            ("a\0\x08\x7f\u{9b}b", "ab"),
        ] {
            assert_eq!(strip_escapes(text), plain, "{text:?}");
        }
    }

    #[test]
    fn controls_are_revealed() {
        for (text, visible) in [
            ("ls\t'é'\n", "ls\t'é'\n"),
            ("rm x\r\x1b[2Kls", r"rm x\r\u{1b}[2Kls"),
            ("a\u{202e}b\u{2066}\u{9b}\0", r"a\u{202e}b\u{2066}\u{9b}\u{0}"),
        ] {
            assert_eq!(reveal_controls(text), visible);
        }
    }
}
