//! Output as a person would see it, which is what gets matched, hidden and cut.

use std::mem::take;

use super::capture::{Capture, unfinished_character};
use crate::{
    Secrets,
    text::{is_control, sequence_length},
};

/// What a model is told of a printout that [is garbled](Printout::is_garbled).
pub const NOT_UTF8: &str = "The output was not UTF-8, so `?` stands for bytes that could not be \
    read. If it is text, convert it, as with iconv.";

/// How much of the latest text can still be redrawn, and the longest escape sequence.
const SCREEN_BYTES: usize = 16 * 1024;

/// The two ends of any amount of output, with no escape sequence and no control character but
/// `\n` and `\t`. Of a line that was redrawn, it keeps the last drawing.
#[derive(Debug, Clone)]
pub struct Printout {
    /// What has scrolled off the screen.
    settled: Capture,
    /// The screen down to the cursor's line, which is its last.
    screen: String,
    /// Where the cursor's line begins in `screen`.
    line_start: usize,
    /// The lines under the cursor, the nearest last.
    below: Vec<String>,
    /// The next text replaces the cursor's line.
    redraws: bool,
    /// A character or an escape sequence that the next bytes may go on with.
    unfinished: Vec<u8>,
    is_garbled: bool,
}

impl Printout {
    /// Keeps the first `head` and the last `tail` bytes of the text.
    pub fn new(head: usize, tail: usize) -> Self {
        Self {
            settled: Capture::new(head, tail),
            screen: String::new(),
            line_start: 0,
            below: Vec::new(),
            redraws: false,
            unfinished: Vec::new(),
            is_garbled: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(SCREEN_BYTES) {
            let mut bytes = take(&mut self.unfinished);
            bytes.extend_from_slice(piece);
            let whole = bytes.len() - unfinished_character(&bytes);
            let text = self.decode(&bytes[..whole]);
            self.unfinished = [self.draw(&text).as_bytes(), &bytes[whole..]].concat();
            self.scroll();
        }
    }

    /// Whether some bytes were not UTF-8.
    pub fn is_garbled(&self) -> bool {
        self.is_garbled || unfinished_character(&self.unfinished) > 0
    }

    pub fn into_text(mut self, secrets: &Secrets) -> String {
        let unfinished = take(&mut self.unfinished);
        let rest = self.decode(&unfinished);
        self.draw(&rest);
        self.go_down(usize::MAX);
        self.settled.push(self.screen.as_bytes());
        self.settled.into_text(secrets)
    }

    /// A replacement character takes three bytes, so with it binary output would triple in size.
    fn decode(&mut self, bytes: &[u8]) -> String {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            if !chunk.invalid().is_empty() {
                text.push('?');
                self.is_garbled = true;
            }
        }
        text
    }

    /// Returns the escape sequence that `text` ends in, if it does, since that may not be whole.
    fn draw<'a>(&mut self, mut text: &'a str) -> &'a str {
        while let Some((at, control)) = text.char_indices().find(|&(_, it)| is_control(it)) {
            self.write(&text[..at]);
            let mut rest = &text[at + control.len_utf8()..];
            match control {
                '\r' => self.redraws = true,
                '\x08' if self.screen.len() > self.line_start => _ = self.screen.pop(),
                '\x1b' => {
                    let sequence;
                    (sequence, rest) = rest.split_at(sequence_length(rest.as_bytes()));
                    if rest.is_empty() && sequence.len() < SCREEN_BYTES {
                        return &text[at..];
                    }
                    self.move_cursor(sequence);
                }
                // Binary output has long runs of one.
                _ => rest = rest.trim_start_matches(control),
            }
            text = rest;
        }
        self.write(text);
        ""
    }

    fn write(&mut self, mut text: &str) {
        while !self.below.is_empty()
            && let Some((line, rest)) = text.split_once('\n')
        {
            self.append(line);
            self.go_down(1);
            text = rest;
        }
        self.append(text);
    }

    fn append(&mut self, text: &str) {
        if !text.is_empty() && take(&mut self.redraws) && !text.starts_with('\n') {
            self.screen.truncate(self.line_start);
        }
        if let Some(end) = text.rfind('\n') {
            self.line_start = self.screen.len() + end + 1;
        }
        self.screen += text;
    }

    /// Obeys the sequences that progress bars move with, and ignores any other.
    fn move_cursor(&mut self, sequence: &str) {
        let Some(sequence) = sequence.strip_prefix('[') else { return };
        let command = sequence.trim_start_matches(|it: char| it.is_ascii_digit());
        let count = sequence[..sequence.len() - command.len()].parse().unwrap_or(1).max(1);
        match command {
            "A" | "F" => self.go_up(count),
            "B" | "E" => self.go_down(count),
            "G" if count == 1 => self.redraws = true,
            _ => {}
        }
    }

    fn go_up(&mut self, lines: usize) {
        /// A terminal's height. It bounds what one sequence can cost.
        const MOST_LINES: usize = 100;
        for _ in 0..lines.min(MOST_LINES - self.below.len()) {
            let Some(end) = self.line_start.checked_sub(1) else { return };
            let line = self.screen.split_off(self.line_start);
            self.below.push(line);
            self.screen.truncate(end);
            self.line_start = self.screen.rfind('\n').map_or(0, |end| end + 1);
            self.redraws = true;
        }
    }

    fn go_down(&mut self, lines: usize) {
        for line in self.below.drain(self.below.len().saturating_sub(lines)..).rev() {
            self.screen.push('\n');
            self.line_start = self.screen.len();
            self.screen += &line;
            self.redraws = true;
        }
    }

    fn scroll(&mut self) {
        let excess =
            self.screen.floor_char_boundary(self.screen.len().saturating_sub(SCREEN_BYTES));
        self.settled.push(self.screen.drain(..excess).as_str().as_bytes());
        self.line_start = self.line_start.saturating_sub(excess);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn seen(bytes: &[u8], chunk: usize) -> (bool, String) {
        let mut printout = Printout::new(100, 100);
        bytes.chunks(chunk).for_each(|chunk| printout.push(chunk));
        (printout.is_garbled(), printout.into_text(&Secrets::default()))
    }

    #[test]
    fn shows_what_a_terminal_would_end_with() {
        for (output, text) in [
            ("Tests: \x1b[1;32m12 passed\x1b[0m", "Tests: 12 passed"),
            ("\x1b]8;;file:///é\x1b\\link\x1b]8;;\x07\0\u{9b}", "link"),
            ("\x1b]0;unfinished\nnext \u{fffd}", "\nnext \u{fffd}"),
            ("a\r\nb\r\r\n", "a\nb\n"),
            ("1%\r50%\r100%\r", "100%"),
            ("\r1%\r2%\nwarning\n\r3%\r\x1b[K4%\n", "2%\nwarning\n4%\n"),
            ("1%\x1b[2K\x1b[1G2%\x1b[G3%", "3%"),
            ("at 10%\x08\x08\x0899% b\x08bold\n\x08", "at 99% bold\n"),
            ("top\na 1\nb 1\n\x1b[2Aa 2\nb 2\nend\n", "top\na 2\nb 2\nend\n"),
            ("a 1\nb 1\n\x1b[2A\x1b[2K\ra 2\r\x1b[2Bend", "a 2\nb 1\nend"),
            ("a\nb\x1b[99A", "a\nb"),
        ] {
            for chunk in 1..=output.len() {
                assert_eq!(seen(output.as_bytes(), chunk), (false, text.into()), "{output:?}");
            }
        }
    }

    #[test]
    fn bytes_that_are_not_utf8_are_noticed() {
        for (output, text) in [(&b"caf\xE9=1"[..], "caf?=1"), (b"caf\xE9", "caf?")] {
            assert_eq!(seen(output, 1), (true, text.into()));
        }
    }

    #[test]
    fn redraws_count_once_before_the_cut() {
        let redraws = "\rdownloading".repeat(10_000);
        let output = format!("{redraws}\nwarning\n{redraws}");
        assert_eq!(seen(output.as_bytes(), 4096).1, "downloading\nwarning\ndownloading");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_text_is_plain_however_the_output_is_split(
            output in prop::collection::vec(select(&b"\x1b\x1b[[]2ABG\r\n\x08\x07\xC3\xA9"[..]), 0..60),
        ) {
            let (_, text) = seen(&output, 60);
            prop_assert!(!text.contains(is_control));
            prop_assert_eq!(seen(&output, 1).1, text);
        }
    }
}
