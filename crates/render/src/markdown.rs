//! A reply that arrives in pieces. Only whole lines are acted on, so the cuts never matter.

use platform::text::{reveal_controls, strip_escapes};

use crate::{blocks::Blocks, fit};

/// A preview looks at no more of the unfinished line than this, which keeps its cost constant.
const PREVIEW_BYTES: usize = 4096;

/// One streamed reply. Prose is wrapped to the width; rows of code may be wider.
pub struct Markdown {
    width: usize,
    blocks: Blocks,
    unfinished: String,
}

impl Markdown {
    pub fn new(width: usize) -> Self {
        Self { width, blocks: Blocks::new(width), unfinished: String::new() }
    }

    /// Takes the next piece, and returns the rows that are now final.
    pub fn push(&mut self, piece: &str) -> Vec<String> {
        for part in piece.split_inclusive('\n') {
            self.unfinished.push_str(part);
            if part.ends_with('\n') {
                feed(&mut self.blocks, &std::mem::take(&mut self.unfinished));
            }
        }
        self.blocks.take_rows()
    }

    /// The rows that are not yet final, each within the width. Of a huge line, only its end.
    pub fn preview(&self) -> Vec<String> {
        let skipped = self.unfinished.len().saturating_sub(PREVIEW_BYTES);
        let mut blocks = self.blocks.clone();
        feed(&mut blocks, &self.unfinished[self.unfinished.ceil_char_boundary(skipped)..]);
        blocks.finish().iter().map(|row| fit(row, self.width)).collect()
    }

    /// The remaining rows.
    pub fn finish(mut self) -> Vec<String> {
        feed(&mut self.blocks, &self.unfinished);
        self.blocks.finish()
    }
}

fn feed(blocks: &mut Blocks, text: &str) {
    for line in reveal_controls(&strip_escapes(text)).lines() {
        blocks.push(line);
    }
}
