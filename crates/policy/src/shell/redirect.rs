//! Finds the files that redirections open, and the text that they feed to a command.

use brush_parser::ast::{
    self, IoFileRedirectKind as Direction, IoFileRedirectTarget as Target, IoRedirect,
};

use super::{
    Step, Word,
    walk::{Outcome, Walker},
    word::Quoting,
};
use crate::operation::Operation::{self, Read, Write};

const STREAMS: &[&str] = &["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

impl Walker {
    pub(super) fn redirects(&mut self, redirects: &Option<ast::RedirectList>) -> Outcome {
        let mut redirects = redirects.iter().flat_map(|list| &list.0);
        redirects.try_for_each(|redirect| self.redirect(redirect, &mut None))
    }

    /// Leaves in `input` the text that standard input now holds, if the line spells it out.
    pub(super) fn redirect(&mut self, redirect: &IoRedirect, input: &mut Option<Word>) -> Outcome {
        let (descriptor, text) = match redirect {
            IoRedirect::OutputAndError(file, _) => return self.open(&[Write], file, false),
            IoRedirect::HereString(descriptor, word) => {
                (descriptor, Some(self.word(&word.value, Quoting::Bare)?))
            }
            IoRedirect::HereDocument(descriptor, here) => (descriptor, Some(self.document(here)?)),
            IoRedirect::File(descriptor, direction, target) => {
                let operations: &[_] = match direction {
                    Direction::Read | Direction::DuplicateInput => &[Read],
                    Direction::ReadAndWrite => &[Read, Write],
                    _ => &[Write],
                };
                match target {
                    Target::Fd(_) => {}
                    Target::Filename(file) => self.open(operations, file, false)?,
                    Target::Duplicate(file) => self.open(operations, file, true)?,
                    Target::ProcessSubstitution(_, subshell) => {
                        self.deeper(|walker| walker.list(&subshell.list))?;
                    }
                }
                if descriptor.is_none() && operations == [Write] {
                    return Ok(());
                }
                (descriptor, None)
            }
        };
        if matches!(descriptor, None | Some(0)) {
            *input = text;
        }
        Ok(())
    }

    fn document(&mut self, here: &ast::IoHereDocument) -> Outcome<Word> {
        let (end, text) = (&here.here_end.value, &here.doc.value);
        // The parser takes quotes off the last line's word more simply than bash, and it looks for
        // that line without joining those that end in a backslash.
        let is_intricate = end.contains(|letter: char| letter == '$' || letter.is_control())
            || end.trim_matches(['"', '\'']).is_empty()
            || (end.contains('\\') && end.contains(['"', '\'']));
        let joins_to_end = || {
            text.ends_with("\\\n") || text.replace("\\\n", "").lines().any(|it| it.ends_with(end))
        };
        // After `((` the tokenizer reads no document, and gives the next word or operator as its text.
        let is_next_token = text == "\n" || !(text.is_empty() || text.ends_with('\n'));
        if is_intricate
            || is_next_token
            || (here.requires_expansion && text.contains("\\\n") && joins_to_end())
        {
            self.doubt("it is not clear where a here-document ends".to_owned());
        }
        if here.requires_expansion {
            self.word(text, Quoting::Document)
        } else {
            Ok(Word::literal(text))
        }
    }

    fn open(&mut self, operations: &[Operation], file: &ast::Word, duplicates: bool) -> Outcome {
        let target = self.word(&file.value, Quoting::Bare)?;
        let number = target.text.strip_suffix('-').unwrap_or(&target.text);
        let is_descriptor = duplicates && number.bytes().all(|byte| byte.is_ascii_digit());
        if !is_descriptor && !STREAMS.contains(&target.text.as_str()) {
            if operations.contains(&Read) && !target.is_known() {
                self.line.values.push(target.clone());
            }
            let may_have_moved = self.has_moved;
            let step =
                |&operation| Step::Redirect { operation, target: target.clone(), may_have_moved };
            self.line.steps.extend(operations.iter().map(step));
        }
        Ok(())
    }
}
