//! Telling a first prompt from a mistyped command.

use std::io::{self, IsTerminal};

use clap::{
    CommandFactory, Parser,
    error::{ContextKind, ContextValue, ErrorKind},
};

use super::Arguments;

const TIP: &str = "a prompt is several words in quotes, or goes after -p; \
    a conversation's id goes after --continue=; `chatcli status` lists tasks";

impl Arguments {
    /// This process's arguments. Wrong ones end it.
    pub fn read() -> Self {
        let parsed = Self::try_parse();
        let may_be_mistyped =
            parsed.as_ref().map_or(true, |it| it.first_prompt.as_deref().is_some_and(is_name));
        if may_be_mistyped && let Some(error) = mistyped_command() {
            error.exit();
        }
        let mut arguments = parsed.unwrap_or_else(|error| error.exit());
        // Otherwise each line of `git diff | chatcli "review this"` would be a prompt of its own.
        let is_piped = !io::stdin().is_terminal() || !io::stdout().is_terminal();
        if is_piped && arguments.command.is_none() && arguments.first_prompt.is_some() {
            arguments.prompt = arguments.first_prompt.take();
        }
        arguments
    }
}

/// Clap names the nearest command only where no operand could take the word, so this reads the
/// arguments again with the first prompt made a flag.
fn mistyped_command() -> Option<clap::Error> {
    let command = Arguments::command().mut_arg("first_prompt", |it| it.long("first-prompt"));
    let mut error = command.clone().try_get_matches().err()?;
    let word = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let has_command = command.ignore_errors(true).try_get_matches().ok()?.subcommand().is_some();
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![TIP.into()]));
    (error.kind() == ErrorKind::InvalidSubcommand && is_name(&word) && !has_command)
        .then_some(error)
}

/// Whether it has the form of a command's name or of an id.
fn is_name(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character))
}
