//! Judges a line as reading the protected files that it names.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    Judge,
    access::Trust,
    named_files::{Finder, TooMany},
};
use crate::{
    Verdict,
    operation::Operation,
    path::Protection,
    pattern::Subject,
    shell::{self, Command, Line, Word, base_name, git_subcommand, has_option},
};

/// Git's subcommands that can print a file from history, where the sandbox does not hide it.
const PRINTS_HISTORY: &[&str] = &["archive", "blame", "cat-file", "diff", "grep", "log", "show"];

impl Judge<'_> {
    /// `bash` is the text of the line. In other shells commands are not told apart, so none is spared.
    pub(super) fn readings(&self, line: &Line, bash: Option<&str>) -> Vec<Verdict> {
        if self.trust == Trust::Sandbox
            && self.guarded_reads().is_empty()
            && !line.commands().any(|it| it.runs_git(PRINTS_HISTORY))
        {
            return Vec::new();
        }
        match self.protected_files(line, bash) {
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

    /// Whether git would print, from its history, a file that the sandbox hides.
    pub fn prints_hidden_file(&self, text: &str) -> bool {
        let uses_history = |line: &Line| line.commands().any(|it| it.runs_git(PRINTS_HISTORY));
        shell::read(text)
            .ok()
            .filter(|it| self.trust == Trust::Sandbox && uses_history(it))
            .is_some_and(|line| {
                let mut verdicts =
                    self.readings(&line, Some(text)).into_iter().chain(self.history(&line));
                verdicts.any(|it| !matches!(it, Verdict::Allow { .. }))
            })
    }

    fn protected_files(
        &self,
        line: &Line,
        bash: Option<&str>,
    ) -> Result<BTreeSet<PathBuf>, TooMany> {
        let mut finder = Finder::new(self.places, &line.folders)?;
        let mut protected = BTreeSet::new();
        let is_confined = self.trust == Trust::Sandbox;
        // Secrets are `spared` where the user has approved the word, or the sandbox hides the file.
        let mut keep = |files: Vec<PathBuf>, spared: bool| {
            protected.extend(files.into_iter().filter(|file| {
                let location = self.places.locate(file);
                let is_under = |protection| self.places.is_protected(&location, protection);
                (!spared && (is_under(Protection::Secret) || is_under(Protection::Home)))
                    || self.guards_reading(&location)
            }));
        };
        // A name may reach another command through a variable, a pipe or a substitution.
        let takes_names = line.commands().any(|it| !reads_no_contents(it) && !it.is_known());
        let passes_output = takes_names
            || bash.is_some_and(|text| text.replace("||", "").contains(['|', '`', '(']));
        let is_alone = line.commands().all(reads_no_contents);
        for word in &line.values {
            keep(without_bare_folders(finder.files("", word)?, word, takes_names), is_confined);
        }
        for command in line.commands() {
            let Some(name) = command.own().first() else { continue };
            let only_names = bash.is_some() && reads_no_contents(command);
            if only_names && (is_alone || !passes_output) {
                continue;
            }
            let opens_folders =
                bash.is_none() || reads_folders(command) || only_names && takes_names;
            let approved_words = self.approved_words(command);
            let is_hidden = is_confined && !command.runs_git(PRINTS_HISTORY);
            for (index, word) in command.own().iter().enumerate().skip(1) {
                let files = finder.files(base_name(&name.text), word)?;
                let files = without_bare_folders(files, word, opens_folders);
                keep(files, is_hidden || index < approved_words && word.is_known());
            }
            keep(finder.searched(command)?, is_confined);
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
            // `ls`, `echo` and a command in the sandbox may run with neither.
            None if reads_no_contents(command) || self.trust == Trust::Sandbox => 0,
            None => command.own().len(),
        }
    }
}

/// In `make prod`, the word only happens to be the name of a folder.
fn without_bare_folders(mut files: Vec<PathBuf>, word: &Word, opens_folders: bool) -> Vec<PathBuf> {
    if !opens_folders && !word.text.contains('/') {
        files.retain(|file| !file.is_dir());
    }
    files
}

fn reads_no_contents(command: &Command) -> bool {
    match command.words()[..] {
        ["printf", ref arguments @ ..] => !has_option(arguments, "-v"),
        ["git", "check-ignore", ..] => true,
        [name, ..] => matches!(
            name,
            "echo" | "ls" | "stat" | "test" | "[" | "touch" | "mkdir" | "basename" | "dirname"
        ),
        [] => false,
    }
}

/// Whether it enters, copies or prints a folder that it is given.
#[rustfmt::skip]
fn reads_folders(command: &Command) -> bool {
    let words = command.words();
    let Some((name, arguments)) = words.split_first() else { return false };
    let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
    arguments.contains(&"-C") || match base_name(name) {
        "cd" | "pushd" | "tar" | "bsdtar" | "zip" | "7z" | "jar" | "cpio" | "rsync" | "rclone"
        | "cp" | "scp" | "mv" | "ln" | "find" | "fd" | "diff" | "rg" | "ag" | "ack" => true,
        "grep" | "egrep" | "fgrep" | "zgrep" | "gzip" | "zcat" => has(&["-r", "-R", "--recursive"]),
        "git" => matches!(
            arguments.get(git_subcommand(arguments)),
            Some(&("diff" | "show" | "log" | "grep" | "archive" | "add" | "mv"))
        ),
        _ => arguments.iter().any(|word| matches!(*word, "--recursive" | "cp" | "sync")),
    }
}
