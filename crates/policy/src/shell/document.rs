//! Finds the here-documents that brush-parser would begin at another place than bash.
//!
//! It begins one at the next line break, even inside an expansion or brackets. What bash would run
//! there then passes for the document's text.

use brush_parser::TokenizerError;

use super::{
    ParseError,
    parse::{Parser, expansions_in, tokens_of},
};

const TRIAL_TAG: &str = "unwritten_tag";

/// Fails unless each `<<` that opens a document is followed by a plain line.
pub(super) fn check_openings(script: &str, parser: &mut Parser) -> Result<(), ParseError> {
    let mut checked = 0;
    for (index, _) in script.match_indices('<') {
        let (before, after) = script.split_at(index + 1);
        let is_doubled = before.ends_with("<<") || before.ends_with("\\\n<");
        if index < checked || !is_doubled || after.starts_with('<') {
            continue;
        }
        let line = balanced_line(after);
        parser.spend(line.unwrap_or(after).len())?;
        if line.is_some_and(|line| expansions_in(line) == 0) {
            continue;
        }
        // The tokenizer tells whether this `<<` opens a document, is inside one, or is neither.
        parser.spend(before.len())?;
        let trial = tokens_of(&format!("{before}{TRIAL_TAG}"));
        let Err(TokenizerError::UnterminatedHereDocuments(tags, _)) = trial else { continue };
        if tags.ends_with(TRIAL_TAG) {
            return Err(ParseError::Syntax);
        }
        checked = index + earliest_end(after, &tags).unwrap_or(0);
    }
    Ok(())
}

/// Up to the first line break that is not quoted. `None` if brackets are left open or were opened
/// earlier, or if the quoting is hard to follow.
fn balanced_line(text: &str) -> Option<&str> {
    let (mut letters, mut quote, mut brackets) = (text.char_indices(), None, 0);
    while let Some((index, letter)) = letters.next() {
        match (letter, quote) {
            ('\n', None) => return (brackets == 0).then(|| &text[..index]),
            _ if Some(letter) == quote => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) => _ = letters.next(),
            ('(' | '[', None) => brackets += 1,
            (')' | ']', None) if brackets > 0 => brackets -= 1,
            (')' | ']' | '}', None) | ('`', _) => return None,
            ('\'', None) if text[..index].ends_with(['$', '\n']) => return None,
            ('\'' | '"', None) => quote = Some(letter),
            _ => {}
        }
    }
    Some(text)
}

/// A document goes on at least until its tag comes again, unless the `<<` was part of that tag.
fn earliest_end(rest: &str, tags: &str) -> Option<usize> {
    let word = tags.split(|letter: char| !letter.is_alphanumeric()).find(|it| !it.is_empty())?;
    rest.find(word).filter(|_| !tags.contains('<'))
}
