//! Takes the quotes off a word and finds the expansions in it.
//!
//! brush-parser's grammar for words is not used: it takes exponential time on nested expansions,
//! and ends a `$(…)` at the first `)` of a here-document inside it.

use std::ops::Range;

use super::{ParseError, parse::Parser};

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    /// Without quotes, and with expansions as they were written.
    pub text: String,
    /// From the first to the last part of `text` that is only known at run time.
    unknown: Option<Range<usize>>,
    /// Whether an unquoted expansion may split it into several words.
    splits: bool,
    /// Whether that, a glob or braces may turn it into any number of words.
    pub may_be_several: bool,
    /// Whether quotes or backslashes were taken off it.
    pub has_quotes: bool,
}

/// Text within a word that can run commands.
pub(super) enum Nested {
    Script(String),
    /// The inside of `${…}` or `$[…]`.
    Expansions(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Double,
    /// Quotes are plain text, as in a here-document.
    Document,
}

impl Word {
    pub fn literal(text: &str) -> Word {
        Word { text: text.to_owned(), ..Word::default() }
    }

    pub fn unknown(text: &str) -> Word {
        Word { text: text.to_owned(), unknown: Some(0..text.len()), ..Word::default() }
    }

    pub fn is_known(&self) -> bool {
        self.unknown.is_none()
    }

    /// Whether this is `expected`, or may turn into it at run time.
    pub fn may_be(&self, expected: &str) -> bool {
        let Some(unknown) = &self.unknown else { return self.text == expected };
        let (head, tail) = (&self.text[..unknown.start], &self.text[unknown.end..]);
        expected.strip_prefix(head).is_some_and(|rest| self.splits || rest.ends_with(tail))
    }

    /// Whether this may name the program `expected`, in whichever folder.
    pub fn may_run(&self, expected: &str) -> bool {
        let Some(unknown) = &self.unknown else { return super::base_name(&self.text) == expected };
        let (head, tail) = (&self.text[..unknown.start], &self.text[unknown.end..]);
        match tail.rsplit_once('/') {
            Some((_, name)) => name == expected || (self.splits && head == expected),
            None => self.splits || expected.ends_with(tail),
        }
    }

    pub(super) fn read(
        raw: &str,
        mut quoting: Quoting,
        parser: &mut Parser,
    ) -> Result<(Word, Vec<Nested>), ParseError> {
        let (mut word, mut nested) = (Word::default(), Vec::new());
        // Where an unquoted `[` or `{` began what may be a glob or a brace expansion.
        let mut bracket = None;
        let mut rest = raw;
        while let Some(letter) = rest.chars().next() {
            let after = &rest[letter.len_utf8()..];
            let (start, bare) = (word.text.len(), quoting == Quoting::Bare);
            rest = match letter {
                '\\' => word.push_escape(after, quoting),
                '\'' if bare => {
                    let (text, after) = after.split_once('\'').ok_or(ParseError::Syntax)?;
                    word.text.push_str(text);
                    after
                }
                '"' if quoting != Quoting::Document => {
                    quoting = if bare { Quoting::Double } else { Quoting::Bare };
                    after
                }
                '$' if bare && after.starts_with('"') => after,
                '$' if bare && after.starts_with('\'') => word.push_ansi_c(&after[1..])?,
                '$' | '`' => {
                    let (length, inner) = expansion(rest, parser)?;
                    // Whether bash takes this backslash off depends on what is around it.
                    if letter == '`' && !bare && rest[..length].contains("\\\"") {
                        return Err(ParseError::Syntax);
                    }
                    nested.extend(inner);
                    word.text.push_str(&rest[..length]);
                    if length > 1 {
                        word.mark_unknown(start);
                        word.splits |= bare;
                        word.may_be_several |= bare || rest[..length].contains('@');
                    }
                    &rest[length..]
                }
                _ => {
                    word.text.push(letter);
                    match (letter, bracket) {
                        _ if !bare => {}
                        ('*' | '?', _) => word.mark_pattern(start),
                        ('~', _) if rest.len() == raw.len() => word.mark_unknown(start),
                        ('[' | '{', None) => bracket = Some(start),
                        (']' | '}', Some(from)) if start > from + 1 => word.mark_pattern(from),
                        _ => {}
                    }
                    after
                }
            };
        }
        word.has_quotes = word.text != raw;
        Ok((word, nested))
    }

    /// Marks the text from `start` to its present end.
    fn mark_unknown(&mut self, start: usize) {
        let start = self.unknown.as_ref().map_or(start, |known| known.start.min(start));
        self.unknown = Some(start..self.text.len());
    }

    fn mark_pattern(&mut self, start: usize) {
        self.mark_unknown(start);
        self.may_be_several = true;
    }

    /// Takes what follows a backslash, and returns the rest.
    fn push_escape<'a>(&mut self, after: &'a str, quoting: Quoting) -> &'a str {
        let mut letters = after.chars();
        match (letters.next(), quoting) {
            (Some('\n'), _) => {}
            (Some(letter), Quoting::Bare)
            | (Some(letter @ '"'), Quoting::Double)
            | (Some(letter @ ('$' | '`' | '\\')), _) => self.text.push(letter),
            _ => {
                self.text.push('\\');
                return after;
            }
        }
        letters.as_str()
    }

    /// Takes what follows `$'`, and returns the rest.
    fn push_ansi_c<'a>(&mut self, after: &'a str) -> Result<&'a str, ParseError> {
        let end = find_unescaped(after, '\'')?;
        let mut rest = &after[..end];
        while let Some((plain, escape)) = rest.split_once('\\') {
            self.text.push_str(plain);
            let (letter, length) = ansi_c_escape(escape).ok_or(ParseError::Syntax)?;
            // Bash ends the string at a NUL.
            if letter == '\0' {
                return Ok(&after[end + 1..]);
            }
            self.text.push(letter);
            rest = &escape[length..];
        }
        self.text.push_str(rest);
        Ok(&after[end + 1..])
    }
}

/// The length of the expansion that starts `text`, which is 1 for a plain `$`, and what it holds.
fn expansion(text: &str, parser: &mut Parser) -> Result<(usize, Option<Nested>), ParseError> {
    let after = &text[1..];
    if text.starts_with('`') {
        let end = find_unescaped(after, '`')?;
        let unescape = |part: &str| part.replace("\\`", "`").replace("\\$", "$");
        let parts: Vec<_> = after[..end].split("\\\\").map(unescape).collect();
        return Ok((end + 2, Some(Nested::Script(parts.join("\\")))));
    }
    let closer = match after.chars().next() {
        Some('(') => ')',
        Some('{') => '}',
        Some('[') => ']',
        // Bash joins the lines first, and may then find an expansion.
        Some('\\') if after.starts_with("\\\n") => return Err(ParseError::Syntax),
        Some('@' | '*' | '#' | '?' | '-' | '$' | '!' | '0'..='9') => return Ok((2, None)),
        _ => {
            let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            return Ok((text.len() - rest.len(), None));
        }
    };
    let length = parser.expansion_length(text, closer)?;
    let inside = &text[2..length - 1];
    // The tokenizer empties an expansion that follows a `<<` on the same line.
    if inside.chars().all(|letter| letter.is_whitespace() || "()".contains(letter)) {
        return Err(ParseError::Syntax);
    }
    let nested = match closer {
        // As a script, `((…))` is arithmetic or two subshells, just as it is after a `$`.
        ')' if inside.starts_with('(') && inside.ends_with(')') => {
            Nested::Script(text[1..length].to_owned())
        }
        ')' => Nested::Script(inside.to_owned()),
        // `${x@P}` runs the value of `x`, and `${ x; }` runs `x` in bash 5.3.
        '}' if inside.ends_with("@P") || inside.starts_with([' ', '\t', '\n', '|']) => {
            return Err(ParseError::Syntax);
        }
        _ => Nested::Expansions(inside.to_owned()),
    };
    Ok((length, Some(nested)))
}

fn find_unescaped(text: &str, quote: char) -> Result<usize, ParseError> {
    let mut escaped = false;
    text.find(|letter| {
        let found = letter == quote && !escaped;
        escaped = letter == '\\' && !escaped;
        found
    })
    .ok_or(ParseError::Syntax)
}

/// The letter that the text after a backslash in `$'…'` stands for, and how many bytes say so.
fn ansi_c_escape(escape: &str) -> Option<(char, usize)> {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&escape[skip..skip + digits], radix).ok()?;
        Some((char::from_u32(if radix == 8 { code & 0xff } else { code })?, skip + digits))
    };
    let letter = match escape.chars().next()? {
        'x' => return number(1, 16, 2),
        'u' => return number(1, 16, 4),
        'U' => return number(1, 16, 8),
        '0'..='7' => return number(0, 8, 3),
        'c' => return None,
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        letter @ ('\\' | '\'' | '"' | '?') => letter,
        _ => return Some(('\\', 0)),
    };
    Some((letter, 1))
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}
