//! Judges a line as reading the protected files that it names.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    Judge,
    named_files::{Finder, TooMany},
};
use crate::{
    Rule, Verdict,
    operation::Operation,
    path::Protection,
    pattern::Subject,
    shell::{Command, Line, base_name},
};

impl Judge<'_> {
    pub(super) fn readings(&self, line: &Line) -> Vec<Verdict> {
        match self.protected_files(line) {
            Ok(files) => (files.iter())
                .map(|file| {
                    self.file(
                        Operation::Read,
                        file.strip_prefix(&self.places.project).unwrap_or(file),
                    )
                })
                .collect(),
            Err(error) => {
                vec![self.too_large_to_judge(error, |rule| rule.pattern.is_about(Operation::Read))]
            }
        }
    }

    fn protected_files(&self, line: &Line) -> Result<BTreeSet<PathBuf>, TooMany> {
        let mut finder = Finder::new(self.places, &line.folders)?;
        let mut protected = BTreeSet::new();
        let mut keep = |files: Vec<PathBuf>, is_approved: bool| {
            protected.extend(files.into_iter().filter(|file| {
                let location = self.places.locate(file);
                let is_under = |protection| self.places.is_protected(&location, protection);
                (!is_approved && (is_under(Protection::Secret) || is_under(Protection::Home)))
                    || self.file_rule(Operation::Read, &location, &[]).is_some_and(Rule::restricts)
            }));
        };
        for word in &line.values {
            keep(finder.files("", word)?, false);
        }
        for command in line.commands() {
            let Some(name) = command.own().first() else { continue };
            let approved_words = self.approved_words(command);
            for (index, word) in command.own().iter().enumerate().skip(1) {
                let files = finder.files(base_name(&name.text), word)?;
                keep(files, index < approved_words && word.is_known());
            }
            keep(finder.searched(command)?, false);
        }
        Ok(protected)
    }

    /// How many of its words the user has seen: in the rule that allows it, or else in a question.
    fn approved_words(&self, command: &Command) -> usize {
        match self.command_rule(command).filter(|rule| !rule.restricts()) {
            Some(rule) => match &rule.pattern.subject {
                Subject::Command(prefix) => command.named_by(prefix).map_or(0, <[_]>::len),
                _ => 0,
            },
            None => command.own().len(),
        }
    }
}
