//! Colours comments, strings, numbers and keywords.
//!
//! This is a small lexer driven by a table, not syntect or tree-sitter. Those bring a regex engine
//! or a C parser for each language, which cost binary size, memory and build time, to tell apart
//! more kinds of token than our four colours can show.

use anstyle::Style;

use crate::{
    languages::{self, Language, Span},
    style::{ACCENT, BAD, DIM, GOOD, KEYWORD, PLAIN, paint},
    styled::Styled,
};

/// A longer line is minified or data, and stays plain.
const MAX_LEXED_BYTES: usize = 4096;

#[derive(Clone)]
pub enum Highlighter {
    Plain,
    Diff,
    /// `open` is a comment or string that began on an earlier line.
    Source {
        language: &'static Language,
        open: Option<Span>,
    },
}

impl Highlighter {
    /// `info` is what follows the opening fence, such as `rust,ignore`.
    pub fn new(info: &str) -> Self {
        match info.split([' ', ',', ':', '{']).next().unwrap_or(info).to_lowercase().as_str() {
            "diff" | "patch" => Self::Diff,
            name => languages::find(name)
                .map_or(Self::Plain, |language| Self::Source { language, open: None }),
        }
    }

    pub fn row(&mut self, line: &str) -> String {
        match self {
            Self::Source { language, open } if line.len() <= MAX_LEXED_BYTES => {
                let mut styled = Styled::default();
                let mut at = 0;
                while at < line.len() {
                    let (style, length) = token(language, open, &line[..at], &line[at..]);
                    styled.push(style, &line[at..at + length]);
                    at += length;
                }
                styled.row()
            }
            Self::Diff if line.starts_with('+') => paint(GOOD, line),
            Self::Diff if line.starts_with('-') => paint(BAD, line),
            Self::Diff if line.starts_with("@@") => paint(ACCENT, line),
            _ => line.into(),
        }
    }
}

/// The style and length of the token that starts `rest`.
fn token(language: &Language, open: &mut Option<Span>, before: &str, rest: &str) -> (Style, usize) {
    if let Some(span) = open.take() {
        let end = span.end(rest);
        *open = end.is_none().then_some(span);
        return (span.style, end.unwrap_or(rest.len()));
    }
    // A `#` that touches a word is no comment, as in `$#` or a URL.
    let inside_word = rest.starts_with('#') && before.ends_with(|c: char| !c.is_whitespace());
    if !inside_word && language.comments.iter().any(|mark| rest.starts_with(mark)) {
        return (DIM, rest.len());
    }
    if let Some(span) = language.spans.iter().find(|span| rest.starts_with(span.open)) {
        let start = span.open.len();
        match span.end(&rest[start..]).map(|end| start + end) {
            Some(end) if language.is_key(&rest[end..]) => return (ACCENT, end),
            Some(end) if span.open != "'" || !language.has_lifetimes || is_char(&rest[..end]) => {
                return (span.style, end);
            }
            None if span.multiline => {
                *open = Some(*span);
                return (span.style, rest.len());
            }
            _ => return (PLAIN, start),
        }
    }
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || (c == '-' && language.dashed_words);
    let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
    let style = match word.chars().next() {
        None => return (PLAIN, rest.ceil_char_boundary(1)),
        Some('0'..='9') => ACCENT,
        Some(_) if language.is_key(&rest[word.len()..]) => ACCENT,
        Some(_) if language.is_keyword(word) && !before.ends_with('.') => KEYWORD,
        Some(_) => PLAIN,
    };
    (style, word.len())
}

/// Tells `'a'` and `'\n'` from the text between two lifetimes.
fn is_char(quoted: &str) -> bool {
    quoted.starts_with("'\\") || quoted.chars().count() == 3
}
