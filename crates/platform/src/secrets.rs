//! Known secrets, found in text and replaced by `${NAME}`.

mod index;
mod spelling;

use std::{borrow::Cow, cmp::Reverse, collections::BTreeSet, ops::Range};

use self::{
    index::{Hit, Index},
    spelling::{DECODERS, Decoded, Decoder, encodings},
};

/// How much text beyond a cut is searched, to recognise a secret that straddles it.
pub(crate) const MARGIN: usize = 16 * 1024;
/// Long text is searched in blocks, so that decoding it takes flat memory.
const BLOCK: usize = 512 * 1024;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub name: String,
    pub value: String,
}

impl Secret {
    /// What is shown in place of the value.
    pub fn placeholder(&self) -> String {
        format!("${{{}}}", self.name)
    }
}

/// Finds values as they are, in base64 and in hex; escaped as in JSON or a URL; and broken up by
/// terminal escapes or white space. A piece of ten bytes counts too, unless it reads as words.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Vec<Secret>,
    index: Index,
}

impl Secrets {
    /// If two secrets have the same value, the name of the first is shown.
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let mut values = BTreeSet::new();
        let known: Vec<_> = secrets
            .into_iter()
            .map(|Secret { name, value }| Secret { name, value: value.trim().to_owned() })
            .filter(|secret| !secret.value.is_empty() && values.insert(secret.value.clone()))
            .collect();
        let needles = known.iter().enumerate().flat_map(|(number, secret)| {
            encodings(&secret.value).into_iter().map(move |bytes| (number, bytes))
        });
        Self { index: Index::new(needles.collect()), known }
    }

    pub fn known(&self) -> &[Secret] {
        &self.known
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.hide_part(text.as_bytes(), 0..text.len())
    }

    /// That part of `text`, as lossy UTF-8. A secret that reaches into it is hidden too, so the cut
    /// leaves no piece.
    pub fn hide_part<'a>(&self, text: &'a [u8], part: Range<usize>) -> Cow<'a, str> {
        let hits = self.find(text, part.clone());
        if hits.is_empty() {
            return String::from_utf8_lossy(&text[part]);
        }
        let (mut hidden, mut copied, mut last) = (String::new(), part.start, None);
        for Hit { secret, range } in hits {
            let goes_on = last.is_some_and(|last| {
                range.start < copied || range.start == copied && last == secret
            });
            if !goes_on {
                hidden += &String::from_utf8_lossy(&text[copied..range.start.max(copied)]);
                hidden += &self.known[secret].placeholder();
                last = Some(secret);
            }
            copied = copied.max(range.end);
        }
        hidden += &String::from_utf8_lossy(&text[copied.min(part.end)..part.end]);
        hidden.into()
    }

    /// Each secret that `text` holds, once.
    pub fn held_in(&self, text: &[u8]) -> Vec<&Secret> {
        let held: BTreeSet<_> =
            self.find(text, 0..text.len()).iter().map(|hit| hit.secret).collect();
        held.into_iter().map(|number| &self.known[number]).collect()
    }

    /// The hits that touch `part`, from left to right and the longest first.
    fn find(&self, text: &[u8], part: Range<usize>) -> Vec<Hit> {
        let mut hits = Vec::new();
        if self.known.is_empty() {
            return hits;
        }
        for block in part.clone().step_by(BLOCK) {
            let start = block.saturating_sub(MARGIN);
            let end = text.len().min(part.end.min(block + BLOCK) + MARGIN);
            let found = self.find_decoding(&text[start..end], &DECODERS).into_iter();
            hits.extend(found.map(|hit| hit.moved(|range| start + range.start..start + range.end)));
        }
        hits.retain(|hit| hit.range.start < part.end && part.start < hit.range.end);
        hits.sort_by_key(|hit| (hit.range.start, Reverse(hit.range.end), hit.secret));
        hits
    }

    /// Searches before and after each decoder, because a secret may itself look like an escape.
    fn find_decoding(&self, text: &[u8], decoders: &[Decoder]) -> Vec<Hit> {
        let mut hits = self.index.find(text);
        // The last decoder removes white space, and a short value could turn up by chance in the
        // joined words. So short values are not looked for after it.
        if !decoders.is_empty() {
            hits.extend(self.index.find_short(text));
        }
        let mut rest = decoders.iter();
        if let Some(decoded) = rest.find_map(|decoder| Decoded::new(text, decoder)) {
            let found = self.find_decoding(&decoded.bytes, rest.as_slice()).into_iter();
            hits.extend(found.map(|hit| hit.moved(|range| decoded.source_of(range))));
        }
        hits
    }
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::*};

    use super::*;
    use crate::{process::Capture, text::hex};

    const VALUE: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Hs+6Jd1Fb5Gc0YaUe7NoBi4T";
    const WORDS: &str = "horse \"é😀\" a/b\\n%41 production";

    fn secrets() -> Secrets {
        let values = [("A", &*format!(" {VALUE}\n")), ("B", WORDS), ("C", "k9"), ("D", " ")];
        Secrets::new(values.map(|(name, value)| Secret { name: name.into(), value: value.into() }))
    }

    #[test]
    fn every_spelling_is_hidden() {
        let secrets = secrets();
        for (value, placeholder) in [(VALUE, "${A}"), (WORDS, "${B}")] {
            let json: String = value.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect();
            let each_byte = |spell: fn(u8) -> String| value.bytes().map(spell).collect::<Vec<_>>();
            for spelling in [
                value.to_owned(),
                value.repeat(3),
                value.replace('\\', r"\\").replace('"', "\\\"").replace('/', r"\/"),
                json.replace('\\', r"\\"),
                json,
                each_byte(|byte| format!("%{byte:02x}")).concat(),
                each_byte(|byte| format!("{byte:02X}")).join(" "),
                hex(value.as_bytes()),
                value.chars().map(String::from).collect::<Vec<_>>().join("\x1b[1;31m\0"),
            ] {
                let text = format!("<\\t {spelling}\x1b[0m %20>");
                assert_eq!(secrets.hide(&text), format!("<\\t {placeholder}\x1b[0m %20>"));
            }
            for user in ["", "a", "a:", "user:"] {
                for engine in [BASE64_STANDARD, BASE64_URL_SAFE] {
                    let mut text = engine.encode(format!("{user}{value}\n"));
                    text.insert(30, '\n');
                    let hidden = secrets.hide(&text);
                    assert!(hidden.contains(placeholder) && hidden.len() < 18, "{hidden}");
                }
            }
        }
    }

    #[test]
    fn a_piece_is_hidden_unless_it_is_short_or_reads_as_words() {
        for (text, hidden) in [
            (&VALUE[5..15], "${A}"),
            (&VALUE[..9], &VALUE[..9]),
            ("STAGE=production", "STAGE=production"),
            ("k9 k\\u0039 k 9", "${C} ${C} k 9"),
            ("\\ud83d \\u12 %4 \\", "\\ud83d \\u12 %4 \\"),
        ] {
            assert_eq!(secrets().hide(text), hidden);
        }
    }

    #[test]
    fn no_cut_leaves_a_piece() {
        let secrets = secrets();
        for kept in 1..50 {
            let mut capture = Capture::new(kept, kept);
            WORDS.repeat(2000).as_bytes().chunks(kept).for_each(|chunk| capture.push(chunk));
            let text = capture.into_text(&secrets);
            let lines: Vec<_> = text.lines().filter(|line| !line.ends_with("left out]")).collect();
            assert_eq!(lines, ["${B}"; 2]);
        }
        let filler = ".".repeat(BLOCK - 5);
        assert!(secrets.hide(&format!("{filler}{WORDS}!")) == format!("{filler}${{B}}!"));
    }
}
