//! Notes that every conversation sees, in a Markdown file that people edit too.

use std::{io, ops::Range, path::PathBuf};

use platform::file;

use super::Files;
use crate::{Error, Result, Subject};

/// All of it goes with every request.
const LIMIT: u64 = 256 << 10;

pub struct Memory<'a>(Files<'a>);

impl<'a> Files<'a> {
    pub fn memory(self) -> Memory<'a> {
        Memory(self)
    }
}

impl Memory<'_> {
    pub fn path(&self) -> PathBuf {
        self.0.home.join("memories.md")
    }

    /// The whole file, headings included.
    pub fn text(&self) -> Result<String> {
        let text = self.0.cipher.read_file(&self.path(), LIMIT)?;
        Ok(file::mend_line_ends(&text.unwrap_or_default()))
    }

    pub fn notes(&self) -> Result<Vec<String>> {
        let text = self.text()?;
        Ok(spans(&text).into_iter().map(|span| unmarked(&text[span])).collect())
    }

    /// Gives the new note's number, counted from 1.
    pub fn save(&self, note: &str) -> Result<usize> {
        self.edit(|text| {
            let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
            if !text.is_empty() && !text.ends_with('\n') {
                *text += newline;
            }
            // A NUL would make the file unreadable as text.
            let note = file::mend_line_ends(&note.replace('\0', ""));
            let lines: Vec<_> = note.trim().lines().collect();
            *text += &format!("- {}{newline}", lines.join(&format!("{newline}  ")));
            if text.len() as u64 > LIMIT {
                let cause = format!("it would pass its limit of {}", file::size(LIMIT));
                return Err(Error::file("add to", &self.path())(io::Error::other(cause)));
            }
            Ok(spans(text).len())
        })
    }

    /// Gives the note that it removed.
    pub fn forget(&self, number: usize) -> Result<String> {
        self.edit(|text| {
            let span = number.checked_sub(1).and_then(|index| spans(text).into_iter().nth(index));
            let span =
                span.ok_or(Error::Unknown { kind: Subject::Note, name: number.to_string() })?;
            Ok(unmarked(text.drain(span).as_str()))
        })
    }

    fn edit<T>(&self, change: impl FnOnce(&mut String) -> Result<T>) -> Result<T> {
        let home = self.0.home;
        let _turn = file::take_turn(home).map_err(Error::file("lock", home))?;
        let mut text = self.text()?;
        let outcome = change(&mut text)?;
        self.0.cipher.write_file(&self.path(), |file| file.write_all(text.as_bytes()))?;
        Ok(outcome)
    }
}

/// A note is a line that is no heading, with the indented lines below it.
fn spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut end, mut in_note) = (Vec::<Range<usize>>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        match spans.last_mut() {
            _ if line.trim().is_empty() => {}
            _ if line.starts_with('#') => in_note = false,
            Some(note) if in_note && line.starts_with([' ', '\t']) => note.end = end,
            _ => {
                spans.push(start..end);
                in_note = true;
            }
        }
    }
    spans
}

fn unmarked(note: &str) -> String {
    let note = note.trim();
    let note = note.strip_prefix("- ").or_else(|| note.strip_prefix("* ")).unwrap_or(note);
    note.lines().map(|line| line.strip_prefix("  ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
