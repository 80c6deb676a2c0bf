//! Text with its styles kept apart, so that it can be wrapped before it is painted.

use std::ops::Range;

use anstyle::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::style::paint;

#[derive(Clone, Default)]
pub struct Styled {
    text: String,
    runs: Vec<(Range<usize>, Style)>,
}

impl Styled {
    pub fn push(&mut self, style: Style, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.runs.last_mut() {
            Some((run, last)) if *last == style => run.end = self.text.len(),
            _ => self.runs.push((start..self.text.len(), style)),
        }
    }

    pub fn append(&mut self, other: &Self) {
        for (run, style) in &other.runs {
            self.push(*style, &other.text[run.clone()]);
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn row(&self) -> String {
        self.paint(0..self.text.len())
    }

    /// Breaks at spaces and before wide characters, and inside a word only if no row can hold it.
    pub fn wrap(&self, width: usize) -> Vec<String> {
        let mut rows = Vec::new();
        let mut end_row = |range: Range<usize>| {
            let length = self.text[range.clone()].trim_end().len();
            if length > 0 {
                rows.push(self.paint(range.start..range.start + length));
            }
        };
        let (mut row_start, mut row_cells) = (0, 0);
        let (mut word_start, mut word_cells) = (0, 0);
        for (at, grapheme) in self.text.grapheme_indices(true) {
            let cells = grapheme.width();
            if grapheme == " " {
                row_cells += 1;
                (word_start, word_cells) = (at + 1, 0);
                continue;
            }
            if cells > 1 && grapheme.starts_with(char::is_alphabetic) {
                (word_start, word_cells) = (at, 0);
            }
            if row_cells + cells > width {
                if word_cells + cells > width {
                    (word_start, word_cells) = (at, 0);
                }
                end_row(row_start..word_start);
                (row_start, row_cells) = (word_start, word_cells);
            }
            row_cells += cells;
            word_cells += cells;
        }
        end_row(row_start..self.text.len());
        rows
    }

    fn paint(&self, range: Range<usize>) -> String {
        let first = self.runs.partition_point(|(run, _)| run.end <= range.start);
        self.runs[first..]
            .iter()
            .take_while(|(run, _)| run.start < range.end)
            .map(|(run, style)| {
                paint(*style, &self.text[run.start.max(range.start)..run.end.min(range.end)])
            })
            .collect()
    }
}
