//! Sorts a command's arguments into options and operands, and objects to an unlisted option.
//!
//! A syntax is a list of options. After a name, `=` means that it takes a value, and `?` that it
//! may have one in the same word. `-#` stands for a count such as `-5`.

use super::{Argument, Look, object};
use crate::act::quoted;

#[derive(Default)]
pub(super) struct Given {
    pub options: Vec<(&'static str, Option<String>)>,
    pub operands: Vec<Argument>,
    /// How many operands come before `--`, if that is there.
    pub before_dashes: Option<usize>,
    /// Whether an option whose value is no number follows an operand.
    pub has_late_text: bool,
}

impl Given {
    /// Whether any option of this syntax is there.
    pub fn has(&self, syntax: &'static str) -> bool {
        self.options.iter().any(|(name, _)| find(&[syntax], name).is_some())
    }

    pub fn values(&self, syntax: &'static str) -> impl Iterator<Item = &str> {
        let options = self.options.iter().filter(move |(name, _)| find(&[syntax], name).is_some());
        options.filter_map(|(_, value)| value.as_deref())
    }

    /// The options of this syntax, each as one word.
    pub fn words(&self, syntax: &'static str) -> impl Iterator<Item = String> {
        let options = self.options.iter().filter(move |(name, _)| find(&[syntax], name).is_some());
        options.map(|(name, value)| match value {
            None => (*name).to_owned(),
            Some(value) if name.starts_with("--") => format!("{name}={value}"),
            Some(value) => format!("{}{value}", name.trim_end_matches('#')),
        })
    }

    /// Takes the text to search for out of the operands, unless an option gives it.
    pub fn take_pattern(&mut self) -> Look {
        if !self.has("-e --regexp") && !self.operands.is_empty() {
            self.operands.remove(0).literal()?;
            self.before_dashes = self.before_dashes.map(|count| count.saturating_sub(1));
        }
        Ok(())
    }
}

pub(super) fn read(arguments: &[Argument], syntax: &[&'static str]) -> Look<Given> {
    let mut given = Given::default();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let word = argument.text.as_str();
        if word == "--" && given.before_dashes.is_none() {
            given.before_dashes = Some(given.operands.len());
            continue;
        }
        if given.before_dashes.is_some() || word == "-" || !word.starts_with('-') {
            given.operands.push(argument.clone());
            continue;
        }
        let Some((options, lacks_value)) = split(word, syntax) else {
            return object(format!("the option {} is not known to be harmless", quoted(word)));
        };
        given.options.extend(options);
        if lacks_value && let Some((_, value)) = given.options.last_mut() {
            let Some(next) = arguments.next() else {
                return object(format!("the option {} has no value", quoted(word)));
            };
            let text = next.literal()?;
            given.has_late_text |= !given.operands.is_empty() && text.parse::<i64>().is_err();
            *value = Some(text.to_owned());
        }
    }
    Ok(given)
}

type Options = Vec<(&'static str, Option<String>)>;

/// The options in one word, and whether the last of them takes the next word as its value.
fn split(word: &str, syntax: &[&'static str]) -> Option<(Options, bool)> {
    if word.starts_with("--") {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let (name, mark) = find(syntax, name)?;
        return (value.is_none() || !mark.is_empty())
            .then(|| (vec![(name, value.map(str::to_owned))], mark == "=" && value.is_none()));
    }
    let letters = &word[1..];
    if letters.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some((vec![(find(syntax, "-#")?.0, Some(letters.to_owned()))], false));
    }
    let mut options = Vec::new();
    for (index, letter) in letters.char_indices() {
        let (name, mark) = find(syntax, &format!("-{letter}")).filter(|_| letter != '#')?;
        let rest = &letters[index + letter.len_utf8()..];
        if !mark.is_empty() {
            options.push((name, Some(rest.to_owned()).filter(|rest| !rest.is_empty())));
            return Some((options, mark == "=" && rest.is_empty()));
        }
        options.push((name, None));
    }
    Some((options, false))
}

/// The option as the syntax has it, and the mark after it.
fn find(syntax: &[&'static str], name: &str) -> Option<(&'static str, &'static str)> {
    (syntax.iter().flat_map(|list| list.split_whitespace()))
        .map(|entry| entry.split_at(entry.trim_end_matches(['=', '?']).len()))
        .find(|(listed, _)| *listed == name)
}
