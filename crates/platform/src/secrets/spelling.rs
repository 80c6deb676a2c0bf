//! The ways in which a value is written down. An encoding of the whole value is searched for as it
//! is. Escapes can be mixed at will, so they are undone in the text.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use super::index::{SEED, SHORTEST_PIECE};
use crate::text::{hex, sequence_length};

/// In the order in which they apply. JSON comes twice, as logs hold JSON within JSON.
pub(super) const DECODERS: [Decoder; 5] = [TERMINAL, BACKSLASH, BACKSLASH, PERCENT, WHITE_SPACE];

const TERMINAL: Decoder = Decoder {
    may_begin: |byte| matches!(byte, 0..=8 | 11..=31 | 0x7F | 0xC2),
    decode: |text, _| match text {
        [0x1B, rest @ ..] => Some(1 + sequence_length(rest)),
        [0xC2, rest @ ..] => matches!(rest, [0x80..=0x9F, ..]).then_some(2),
        _ => Some(1),
    },
};
const BACKSLASH: Decoder = Decoder { may_begin: |byte| *byte == b'\\', decode: unescape };
const PERCENT: Decoder = Decoder {
    may_begin: |byte| *byte == b'%',
    decode: |text, decoded| {
        decoded.push(hex_number(text.get(1..3)?)?.try_into().ok()?);
        Some(3)
    },
};
/// Programs break base64 into lines, and print hex in columns.
const WHITE_SPACE: Decoder = Decoder {
    may_begin: u8::is_ascii_whitespace,
    decode: |text, _| Some(text.len() - text.trim_ascii_start().len()),
};

pub(super) struct Decoder {
    may_begin: fn(&u8) -> bool,
    /// Appends what the escape at the start stands for, and gives its length.
    decode: fn(&[u8], &mut Vec<u8>) -> Option<usize>,
}

/// A text with one kind of escape undone, and the way back.
pub(super) struct Decoded {
    pub bytes: Vec<u8>,
    /// The same place in `bytes` and in the source: the start, and both ends of each escape.
    places: Vec<(usize, usize)>,
}

impl Decoded {
    /// `None` if the text has no such escape.
    pub fn new(text: &[u8], decoder: &Decoder) -> Option<Self> {
        let (mut bytes, mut places, mut at) = (Vec::new(), vec![(0, 0)], 0);
        while let Some(plain) = text[at..].iter().position(decoder.may_begin) {
            bytes.extend_from_slice(&text[at..at + plain]);
            at += plain;
            let start = (bytes.len(), at);
            if let Some(length) = (decoder.decode)(&text[at..], &mut bytes) {
                at += length;
                places.extend([start, (bytes.len(), at)]);
            } else {
                bytes.push(text[at]);
                at += 1;
            }
        }
        (places.len() > 1).then(|| {
            bytes.extend_from_slice(&text[at..]);
            Self { bytes, places }
        })
    }

    /// Leaves out what was dropped just before and after `range`, which is not empty.
    pub fn source_of(&self, range: Range<usize>) -> Range<usize> {
        let count_before = |end| self.places.partition_point(|&(place, _)| place < end);
        let from = |(place, source): (usize, usize), offset| source + offset - place;
        let start = from(self.places[count_before(range.start + 1) - 1], range.start);
        let next = count_before(range.end);
        match self.places.get(next) {
            Some(&(place, end)) if place == range.end => start..end,
            _ => start..from(self.places[next - 1], range.end),
        }
    }
}

/// The value, and what else to search for.
pub(super) fn encodings(value: &str) -> Vec<Vec<u8>> {
    let hex = hex(value.as_bytes());
    // A form has `+` for a space.
    let mut forms = vec![hex.to_ascii_uppercase(), hex, value.replace(' ', "+")];
    let unescaped = Decoded::new(value.as_bytes(), &PERCENT).map(|decoded| decoded.bytes);
    forms.extend(unescaped.and_then(|bytes| String::from_utf8(bytes).ok()));
    for lead in 0..3 {
        // Only the characters that do not depend on the bytes around the value.
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..lead], value.as_bytes()].concat());
        let own = encoded.get((lead * 8).div_ceil(6)..(lead + value.len()) * 8 / 6).unwrap_or("");
        forms.extend([own.replace('+', "-").replace('/', "_"), own.to_owned()]);
    }
    // `read` and `search` show single lines. Those that frame a PEM key are the same in every key.
    let lines = value.lines().map(str::trim).filter(|line| !line.starts_with("-----"));
    forms.extend(lines.filter(|line| line.len() >= SHORTEST_PIECE).map(str::to_owned));
    forms.retain(|form| form.len() >= SEED);
    forms.push(value.to_owned());
    forms.sort_unstable();
    forms.dedup();
    forms.into_iter().map(String::into_bytes).collect()
}

/// JSON's escapes, and a shell's backslash before punctuation.
fn unescape(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    let (character, length) = match *text.get(1)? {
        b'u' => {
            let unit = |at| hex_number(text.get(at..at + 6)?.strip_prefix(br"\u")?);
            let character = char::decode_utf16([0, 6].into_iter().map_while(unit)).next()?.ok()?;
            (character, 6 * character.len_utf16())
        }
        b'b' => ('\x08', 2),
        b'f' => ('\x0C', 2),
        b'n' => ('\n', 2),
        b'r' => ('\r', 2),
        b't' => ('\t', 2),
        byte if byte.is_ascii_punctuation() || byte == b' ' => (byte.into(), 2),
        _ => return None,
    };
    decoded.extend(character.encode_utf8(&mut [0; 4]).bytes());
    Some(length)
}

/// Of up to four digits.
fn hex_number(digits: &[u8]) -> Option<u16> {
    digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)? as u16))
}
