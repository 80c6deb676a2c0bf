//! Slash commands: one definition for parsing, help and completion.

use std::path::Path;

use agent::Library;
use clap::{
    Args, CommandFactory, FromArgMatches, Parser,
    error::{ContextKind, ContextValue, ErrorKind},
};
use providers::Provider;
use transcript::{Access, Mode};

use super::session::Session;
use crate::{
    app::App,
    cli::{
        arguments::{Called, access_parser, split_mode},
        commands::Shared,
        manual,
    },
    messages::{failure::Failure, wording::one_line},
};

/// The most columns that the description of a skill or a custom command takes.
const ABOUT_WIDTH: usize = 56;
const KEYS: &str = "\
@path attaches a file. !COMMAND runs it and shows the model. Tab completes.
Alt-Enter, or \\ and Enter, adds a line.
Ctrl-R searches what you typed. Ctrl-C stops a turn.
A line that you enter during a turn steers it. Ctrl-O unfolds the last output.
Ctrl-G sends a chat prompt again in coder mode.
/COMMAND --help says more.";

#[derive(Parser)]
#[command(multicall = true, disable_help_subcommand = true)]
pub enum Slash {
    /// Read, edit and run, tuned for code
    Coder(Task),
    /// The same tools, tuned for operations
    Agent(Task),
    /// The same as /agent
    Run(Task),
    /// Only talk, with no tools
    Chat(Task),
    /// Save, load, fork and search conversations
    #[command(subcommand)]
    Session(Session),
    /// Clear the screen and start an empty conversation
    Clear,
    /// Start an empty conversation
    Newsession,
    /// Show how far tasks may reach unasked, or change it
    Access {
        #[arg(value_name = "LEVEL", ignore_case = true, value_parser = access_parser())]
        level: Option<Access>,
    },
    #[command(flatten)]
    Shared(Shared),
    /// Give named sets of files to the model
    #[command(subcommand)]
    Context(super::context::Action),
    /// List the models, or switch to one
    Model {
        #[arg(value_name = "MODEL")]
        id: Option<String>,
    },
    /// Show how hard the model thinks, or change it
    Effort {
        #[arg(value_name = "LEVEL", ignore_case = true, value_parser = super::model::effort_levels())]
        level: Option<String>,
    },
    /// List the providers, or switch to one
    Provider {
        #[arg(value_name = "PROVIDER")]
        name: Option<Provider>,
    },
    /// Replace older messages with a summary
    Compact {
        /// What the summary should keep
        #[arg(value_name = "INSTRUCTION", trailing_var_arg = true)]
        instruction: Vec<String>,
    },
    /// Go back to before an earlier prompt
    Rewind(super::rewind::Rewind),
    /// Show this conversation's tokens
    Usage,
    /// Show this list
    Help,
    /// Leave; Ctrl-D does too
    #[command(alias = "quit")]
    Exit,
}

#[derive(Args)]
pub struct Task {
    task: Option<String>,
}

pub enum Line<'a> {
    Prompt(Option<Mode>, &'a str),
    /// A prompt that names a skill or a custom command.
    Call(Option<Mode>, &'a str, Called),
    Command(Slash),
    /// What follows a `!`.
    Shell(&'a str),
    Help(String),
}

/// A built-in command wins over a file of the same name.
pub fn read<'a>(app: &App, line: &'a str) -> Result<Line<'a>, Failure> {
    let name = as_command(line).and_then(|command| command.split_whitespace().next());
    if !name.is_some_and(is_built_in)
        && let Some(called) = Called::by(line, app)?
    {
        let (mode, typed) = split_mode(line);
        return Ok(Line::Call(mode, typed, called));
    }
    parse(line)
}

fn is_built_in(name: &str) -> bool {
    Slash::command().find_subcommand(name.to_ascii_lowercase()).is_some()
}

/// A skill or a custom command, in words that are safe to show.
pub struct Custom {
    pub name: String,
    hint: String,
    pub about: String,
}

pub fn custom(app: &App) -> Vec<Custom> {
    let (library, built_in) = (Library::read(&app.host.settings, &app.directory), Slash::command());
    (library.callable())
        .filter(|it| built_in.find_subcommand(it.name.to_ascii_lowercase()).is_none())
        .map(|it| Custom {
            name: format!("/{}", one_line(&it.name)),
            hint: one_line(it.hint.as_deref().unwrap_or_default()),
            about: render::fit(&one_line(&it.description), ABOUT_WIDTH),
        })
        .collect()
}

fn parse(line: &str) -> Result<Line<'_>, Failure> {
    if let Some(command) = line.trim_start().strip_prefix('!') {
        return Ok(Line::Shell(command.trim()));
    }
    let (mode, text) = split_mode(line);
    let Some(command) = as_command(line) else {
        return Ok(Line::Prompt(mode, text));
    };
    let mut words = words(command);
    let Some(name) = words.first_mut() else { return Ok(Line::Command(Slash::Help)) };
    name.make_ascii_lowercase();
    if words.len() > 3 && (words[..2] == ["memory", "save"] || words[0] == "tell") {
        // Free text needs no quotes, and keeps its own and its line breaks.
        words.splice(2.., after_word(command).and_then(after_word).map(str::to_owned));
    }
    let definition = Slash::command();
    let is_known = definition.find_subcommand(&words[0]).is_some();
    // `help` is not parsed as a subcommand here, because that name is `/help`'s.
    if let [_, second] = &mut words[..]
        && second == "help"
    {
        second.insert_str(0, "--");
    }
    let read = |words: &[String]| {
        definition.clone().try_get_matches_from(words).and_then(|it| Slash::from_arg_matches(&it))
    };
    let read_unquoted = || read(&with_unquoted_message(&words[0], command)?).ok();
    match read(&words).or_else(|error| read_unquoted().ok_or(error)) {
        Ok(command) => Ok(Line::Command(command)),
        Err(error) if !is_known => Err(unknown(&words[0], &error)),
        Err(error) => {
            let (name, usage) = (&words[0], error.render().to_string());
            let text = usage
                .replace("Usage: ", "Usage: /")
                .replace(&format!("\n       {name} "), &format!("\n       /{name} "));
            match error.kind() {
                ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                    Ok(Line::Help(text))
                }
                _ => {
                    let cause = text.split("\n\nFor more").next().unwrap_or_default();
                    Err(Failure::usage(cause.trim_start_matches("error: ").replace("\n\n", "\n")))
                }
            }
        }
    }
}

/// For `-p`, which takes no built-in command but a mode.
pub fn refuse_command(app: &App, prompt: &str) -> Result<(), Failure> {
    let Some(command) = as_command(prompt) else { return Ok(()) };
    let name = command.split(char::is_whitespace).next().unwrap_or_default().to_ascii_lowercase();
    let definition = Slash::command();
    if definition.find_subcommand(&name).is_some() {
        return Err(Failure::usage(format!("/{name} is a command of the terminal, not a prompt"))
            .hint("`chatcli --help` lists the commands of the shell"));
    }
    if Called::by(prompt, app)?.is_some() {
        return Ok(());
    }
    let meant = definition.try_get_matches_from([&name]).err().and_then(|error| nearest(&error));
    let meant = meant.map(|name| format!("did you mean /{name}? ")).unwrap_or_default();
    Err(Failure::usage(format!("/{name} is not a command")).hint(format!(
        "{meant}/coder and /agent give the model tools, and /chat sends the rest as it is"
    )))
}

/// The line after its slash, unless it is a prompt: one in a mode, or "/etc/hosts is wrong".
fn as_command(line: &str) -> Option<&str> {
    let command = line.trim().strip_prefix('/').filter(|_| split_mode(line).0.is_none())?;
    let name = command.split(char::is_whitespace).next().unwrap_or_default();
    let is_path =
        name.contains(['/', '*']) || !name.is_empty() && Path::new("/").join(name).exists();
    (!is_path || Slash::command().find_subcommand(name).is_some()).then_some(command)
}

pub fn help(app: &App) -> String {
    let mut help = String::new();
    for command in Slash::command().get_subcommands() {
        let more = if command.has_subcommands() { " …" } else { "" };
        let usage = format!("/{}{}{more}", command.get_name(), manual::operands(command));
        help += &format!("{usage:<22} {}\n", command.get_about().unwrap_or_default());
    }
    for Custom { name, hint, about } in custom(app) {
        help += &format!("{:<22} {about}\n", format!("{name} {hint}"));
    }
    format!("{help}\n{KEYS}")
}

fn nearest(error: &clap::Error) -> Option<String> {
    match error.get(ContextKind::SuggestedSubcommand)? {
        ContextValue::Strings(names) => names.last().cloned(),
        _ => None,
    }
}

fn unknown(name: &str, error: &clap::Error) -> Failure {
    let hint = nearest(error)
        .map_or("/help lists them".to_owned(), |name| format!("did you mean /{name}?"));
    Failure::usage(format!("/{name} is not a command")).hint(hint)
}

/// The command's words if the rest of its line is its `--message`, which then needs no quotes.
fn with_unquoted_message(name: &str, command: &str) -> Option<Vec<String>> {
    let mut pieces = command.split_inclusive(char::is_whitespace);
    let before: String =
        pieces.by_ref().take_while(|it| !matches!(it.trim(), "--message" | "-m")).collect();
    let message: String = pieces.collect();
    let message_words = words(&message);
    // A flag there is more likely meant for us than for the model.
    if message_words.len() < 2 || message_words.iter().any(|word| word.starts_with("--")) {
        return None;
    }
    let mut words = words(&before);
    *words.first_mut()? = name.to_owned();
    words.push(format!("--message={}", message.trim()));
    Some(words)
}

fn after_word(line: &str) -> Option<&str> {
    Some(line.trim().split_once(char::is_whitespace)?.1.trim())
}

/// Quotes count only around a whole word, so that prose can hold apostrophes.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next() {
        let quoted = rest.strip_prefix(['"', '\'']).and_then(|inside| inside.split_once(first));
        let (word, after) = quoted
            .filter(|(_, after)| after.chars().next().is_none_or(char::is_whitespace))
            .or_else(|| rest.split_once(char::is_whitespace))
            .unwrap_or((rest, ""));
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_the_rest_of_the_line_unless_the_line_reads_without_that() {
        for (line, expected) in [
            ("/deny 3e06 -m not now", Some("not now")),
            ("/DENY 3e06 --call c1 --message use -m \"a  b\"", Some("use -m \"a  b\"")),
            ("/deny 3e06 -m 'not now' --call c1", Some("not now")),
            ("/deny --call c1 -m no 3e06", Some("no")),
            ("/deny 3e06 -m\nnot now", Some("not now")),
            ("/deny 3e06 -m not now --call c1", None),
            ("/deny 3e06 -m --call c1", None),
        ] {
            let message = match parse(line) {
                Ok(Line::Command(Slash::Shared(Shared::Deny { message, .. }))) => message,
                _ => None,
            };
            assert_eq!(message.as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn quotes_group_words_and_apostrophes_stay() {
        for (line, expected) in [
            ("allow 'git push'  now", &["allow", "git push", "now"][..]),
            ("say \"it's\" done", &["say", "it's", "done"]),
            ("don't, it's late", &["don't,", "it's", "late"]),
            ("'open é", &["'open", "é"]),
        ] {
            assert_eq!(words(line), expected);
        }
    }
}
