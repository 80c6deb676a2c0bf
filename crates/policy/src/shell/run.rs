//! Follows a command into whatever it runs in turn.

use std::path::PathBuf;

use super::{
    Command, ParseError, Step, Word, base_name, has_option,
    variable::changes_what_runs,
    walk::Walker,
    word::Quoting,
    wrapper::{self, Inner},
};
use crate::act::quoted;

/// Bounds the places against which each later redirection is checked.
const MAX_FOLDERS: usize = 16;
const INTERPRETERS: &[&str] = &["fish", "node", "perl", "php", "python", "python3", "ruby"];

impl Walker {
    /// `input` is the here-document or here-string that the command reads, if any.
    pub(super) fn run(&mut self, command: Command, input: Option<&Word>) -> Result<(), ParseError> {
        let Some((name, arguments)) = command.own().split_first() else { return Ok(()) };
        self.parser.spend(arguments.len())?;
        self.line.steps.push(Step::Run(command.clone()));
        let program = base_name(&name.text);
        self.note_effects(program, arguments)?;

        for inner in wrapper::inner(&command) {
            match (inner, input) {
                (Inner::Command(words), _) => {
                    let mut inner = command.part(words);
                    inner.open_ended |= program == "xargs";
                    self.deeper(|walker| walker.run(inner, input))?;
                }
                (Inner::Script(words), _) => self.code(&words)?,
                (Inner::Input, Some(input)) => self.code(std::slice::from_ref(input))?,
                (Inner::Input, None) => self.doubt_input(program),
                (Inner::Unknown, _) => {
                    self.doubt(format!("what {} runs is not spelled out", quoted(program)));
                }
            }
        }
        Ok(())
    }

    /// `assignment` is a variable's name, with or without a value after it.
    pub(super) fn assign(&mut self, assignment: &str) -> Result<(), ParseError> {
        let variable = assignment.split(['=', '+', '[']).next().unwrap_or_default();
        if changes_what_runs(variable) {
            self.doubt(format!("setting {} can change what runs", quoted(variable)));
        }
        self.subscripts(assignment)
    }

    /// Bash expands `a[$(x)]` wherever it wants a number or a name, even if it was quoted.
    pub(super) fn subscripts(&mut self, text: &str) -> Result<(), ParseError> {
        let ends_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let mut brackets = text.match_indices('[').map(|(start, _)| text.split_at(start));
        match brackets.find(|(before, _)| before.ends_with(ends_name)) {
            Some((_, rest)) if rest.contains("$(") || rest.contains('`') => {
                self.word(rest, Quoting::Document).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn note_effects(&mut self, program: &str, arguments: &[Word]) -> Result<(), ParseError> {
        let operands = || arguments.iter().filter(|word| !word.text.starts_with('-'));
        let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
        match program {
            "cd" if arguments.is_empty() => self.change_folder(Some(&Word::literal("~"))),
            // With `-C` these read their paths from another folder, and the shell stays where it is.
            "git" | "make" | "tar" => {
                let folder = arguments.iter().skip_while(|word| word.text != "-C").nth(1);
                self.note_folder(folder);
            }
            "cd" | "pushd" | "popd" => self.change_folder(operands().next()),
            "find" if arguments.iter().any(|word| matches!(&*word.text, "-execdir" | "-okdir")) => {
                self.change_folder(None);
            }
            "env" | "sudo" => {
                if has(&[if program == "env" { "-C" } else { "-D" }, "--chdir"]) {
                    self.change_folder(operands().next());
                }
                let mut assignments = operands().filter(|word| word.text.contains('='));
                assignments.try_for_each(|word| self.assign(&word.text))?;
            }
            "declare" | "export" | "local" | "read" | "readonly" | "typeset" | "unset" => {
                operands().try_for_each(|word| self.assign(&word.text))?;
                // These expand an array's items even if the whole list was quoted.
                let mut arrays = operands().filter_map(|word| word.text.split_once("=("));
                arrays.try_for_each(|(_, items)| self.expansions(items))?;
            }
            "printf" if has(&["-v"]) => {
                operands().take(1).try_for_each(|word| self.assign(&word.text))?;
            }
            "let" | "test" | "[" => operands().try_for_each(|word| self.subscripts(&word.text))?,
            "curl" | "wget" => self.has_download = true,
            _ if self.has_download
                && INTERPRETERS.contains(&program)
                && arguments.first().is_none_or(|word| word.text == "-") =>
            {
                self.doubt_input(program);
            }
            _ => {}
        }
        Ok(())
    }

    fn change_folder(&mut self, target: Option<&Word>) {
        self.has_moved = true;
        self.note_folder(target);
    }

    fn note_folder(&mut self, target: Option<&Word>) {
        let folders = &mut self.line.folders;
        if let Some(target) = target.filter(|_| folders.len() < MAX_FOLDERS) {
            // An earlier `cd` may have been in a subshell, or may have failed.
            let onward = folders.last().map(|last| last.join(&target.text));
            folders.extend([PathBuf::from(&target.text)].into_iter().chain(onward));
        }
    }

    fn code(&mut self, words: &[Word]) -> Result<(), ParseError> {
        self.line.is_intricate = true;
        let code = words.iter().map(Word::as_ref).collect::<Vec<&str>>().join(" ");
        if !words.iter().all(Word::is_known) {
            self.doubt(format!("the script {} is only known when it runs", quoted(&code)));
        }
        self.deeper(|walker| walker.script(&code))
    }

    fn doubt_input(&mut self, program: &str) {
        self.doubt(format!("{} runs its input as a script", quoted(program)));
    }
}
