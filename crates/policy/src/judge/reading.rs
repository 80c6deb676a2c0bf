//! Judges a line as reading the guarded files that it names.

use std::{collections::BTreeSet, path::PathBuf};

use super::Judge;
use crate::{
    Rule, Verdict,
    named::{Finder, TooMany},
    path::Guard,
    pattern::Subject,
    shell::{Command, Line, base_name},
};

impl Judge<'_> {
    pub(super) fn readings(&self, line: &Line) -> Vec<Verdict> {
        match self.guarded_files(line) {
            Ok(files) => (files.iter())
                .map(|file| {
                    self.file("read", file.strip_prefix(&self.places.project).unwrap_or(file))
                })
                .collect(),
            Err(trouble) => {
                vec![self.unjudged(trouble, |rule| rule.pattern.is_about("@coder", "read"))]
            }
        }
    }

    fn guarded_files(&self, line: &Line) -> Result<BTreeSet<PathBuf>, TooMany> {
        let mut finder = Finder::new(self.places, &line.folders)?;
        let mut guarded = BTreeSet::new();
        let mut keep = |files: Vec<PathBuf>, is_vouched_for: bool| {
            guarded.extend(files.into_iter().filter(|file| {
                let location = self.places.locate(file);
                let is_under = |guard| self.places.is_guarded(&location, guard);
                (!is_vouched_for && (is_under(Guard::Secret) || is_under(Guard::Home)))
                    || self.file_rule("read", &location, &[]).is_some_and(Rule::restricts)
            }));
        };
        for word in &line.values {
            keep(finder.files("", word)?, false);
        }
        for command in line.commands() {
            let Some(name) = command.own().first() else { continue };
            let vouched_for = self.words_vouched_for(command);
            for (index, word) in command.own().iter().enumerate().skip(1) {
                let files = finder.files(base_name(&name.text), word)?;
                keep(files, index < vouched_for && word.is_known());
            }
            keep(finder.searched(command)?, false);
        }
        Ok(guarded)
    }

    /// How many of its words the user has seen: in the rule that allows it, or else in a question.
    fn words_vouched_for(&self, command: &Command) -> usize {
        match self.command_rule(command).filter(|rule| !rule.restricts()) {
            Some(rule) => match &rule.pattern.subject {
                Subject::Command(prefix) => command.named_by(prefix).map_or(0, <[_]>::len),
                _ => 0,
            },
            None => command.own().len(),
        }
    }
}
