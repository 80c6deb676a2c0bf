//! Text that goes back to the bytes it came from.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::failure::Failure;

/// How a file stores its text.
#[derive(Clone, Copy)]
pub struct Format {
    encoding: &'static Encoding,
    has_mark: bool,
}

impl Format {
    /// `None` for a binary file. Text that is not Unicode is taken for Windows-1252, which gives
    /// every byte a character of its own, so an edit keeps the other bytes whatever they mean.
    pub fn decode(bytes: &[u8]) -> Option<(Self, Cow<'_, str>)> {
        let (encoding, mark) = match Encoding::for_bom(bytes) {
            Some(marked) => marked,
            None if bytes.contains(&0) => return None,
            None if str::from_utf8(bytes).is_ok() => (UTF_8, 0),
            None => (WINDOWS_1252, 0),
        };
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
        Some((Self { encoding, has_mark: mark > 0 }, text))
    }

    /// `text` without a byte order mark that [`Self::encode`] would add again.
    pub fn without_mark(self, text: &str) -> &str {
        text.strip_prefix('\u{feff}').filter(|_| self.has_mark).unwrap_or(text)
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, Failure> {
        let mark = if self.has_mark { "\u{feff}" } else { "" };
        let units = mark.encode_utf16().chain(text.encode_utf16());
        // encoding_rs has no encoder for UTF-16.
        if self.encoding == UTF_16LE {
            return Ok(units.flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(units.flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, is_lossy) = self.encoding.encode(text);
        let is_unencodable = |c: &char| self.encoding.encode(c.encode_utf8(&mut [0; 4])).2;
        if is_lossy && let Some(character) = text.chars().find(is_unencodable) {
            return Err(Failure::Unencodable(character));
        }
        Ok([mark.as_bytes(), &bytes].concat())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn whatever_decodes_encodes_to_the_same_bytes(
            mark in prop::sample::select(vec![&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"]),
            body in prop_oneof![any::<Vec<u8>>(), any::<String>().prop_map(String::into_bytes)],
        ) {
            let bytes = [mark, &body].concat();
            match Format::decode(&bytes) {
                Some((format, text)) => prop_assert_eq!(&format.encode(&text).unwrap(), &bytes),
                None => prop_assert!(bytes.contains(&0) || Encoding::for_bom(&bytes).is_some()),
            }
        }
    }
}
