//! Finds everything that a bash line would run, read or write.

mod command;
mod document;
mod parse;
mod redirect;
mod run;
mod variable;
mod walk;
mod word;
mod wrapper;

use std::{panic::PanicHookInfo, path::PathBuf, thread};

pub(crate) use command::{Command, base_name, git_subcommand, has_option};
use walk::Walker;
pub(crate) use word::Word;

use crate::operation::Operation;

const PARSER_THREAD: &str = "shell parser";
const MAX_BYTES: usize = 64 << 10;
const MAX_LEVELS: usize = 64;
/// Room for the deepest recursion that `parse` lets through. Only touched pages cost memory.
const STACK_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Line {
    pub steps: Vec<Step>,
    /// Where a `cd` in the line may lead, as far as it is written out.
    pub folders: Vec<PathBuf>,
    /// Words that may name a file and are no arguments: those of assignments, `for` and `<`.
    pub values: Vec<Word>,
    /// Whether it has more than lists and pipes of commands: a loop, a function, an assignment of
    /// its own, a substitution or a script. Any of these can change what a later word means.
    pub is_intricate: bool,
    /// Whether a command may run though a `cd` before it failed, was skipped or was in a subshell.
    pub may_skip_cd: bool,
}

pub(crate) enum Step {
    Run(Command),
    Redirect {
        /// A read or a write.
        operation: Operation,
        target: Word,
        /// Whether a `cd` may run before it.
        may_have_moved: bool,
    },
    /// Something whose effect cannot be told from the line, and why.
    Doubt(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ParseError {
    #[error("the line cannot be parsed as bash")]
    Syntax,
    #[error("the line is over the limit of 64 KiB")]
    TooLong,
    #[error("the line is nested past the limit of 64 levels, or too intricately to parse")]
    TooDeep,
}

impl Line {
    /// Why the line cannot be judged from its text, if it cannot.
    pub fn doubt(&self) -> Option<&str> {
        self.steps.iter().find_map(|step| match step {
            Step::Doubt(reason) => Some(reason.as_str()),
            _ => None,
        })
    }
    /// Whether it redirects output to a file.
    pub fn writes(&self) -> bool {
        (self.steps.iter())
            .any(|step| matches!(step, Step::Redirect { operation: Operation::Write, .. }))
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().filter_map(|step| match step {
            Step::Run(command) => Some(command),
            _ => None,
        })
    }
}

/// Whether a panic hook should ignore this panic. brush-parser panics on some malformed
/// here-documents, which ends only its own thread: the line then counts as too deep to judge.
pub fn is_contained(panic: &PanicHookInfo<'_>) -> bool {
    thread::current().name() == Some(PARSER_THREAD)
        && panic.location().is_some_and(|place| place.file().contains("brush-parser"))
}

/// Fails only past the limits. Bad syntax is a [`Step::Doubt`].
pub(crate) fn read(text: &str) -> Result<Line, ParseError> {
    if text.len() > MAX_BYTES {
        return Err(ParseError::TooLong);
    }
    // The parser recurses, and the caller's stack may be small.
    let mut line = thread::scope(|scope| {
        let walker = thread::Builder::new().name(PARSER_THREAD.to_owned()).stack_size(STACK_BYTES);
        walker.spawn_scoped(scope, || Walker::read(text)).ok()?.join().ok()
    })
    .unwrap_or(Err(ParseError::TooDeep))?;
    // A line such as `x=1` still starts a shell.
    if line.commands().next().is_none() {
        line.steps.push(Step::Run(Command::from_plain_words(text)));
    }
    Ok(line)
}
