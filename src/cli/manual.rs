//! Completions and the manual page, made from the one definition of the command line.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Roff, bold, roman},
};

use crate::{
    cli::arguments::{Arguments, EXAMPLES, EXIT_CODES},
    tty::console,
};

pub fn print_completions(shell: Shell) {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "chatcli", &mut script);
    console::say_with(|out| out.write_all(&script));
}

/// One page for all commands, so that `man chatcli` is enough.
pub fn print_page() {
    let man = Man::new(Arguments::command());
    let mut rest = Roff::new();
    rest.control("SH", ["COMMANDS"]);
    for (usage, command) in commands(&Arguments::command(), "chatcli") {
        rest.control("TP", []).text([bold(usage)]).text([roman(about(&command))]);
        for (flag, help) in flags(&command) {
            rest.control("br", []).text([bold(flag), roman(format!("  {help}"))]);
        }
    }
    rest.control("SH", ["EXAMPLES"]);
    for (purpose, line) in EXAMPLES {
        rest.control("TP", []).text([roman(purpose)]).text([bold(line)]);
    }
    rest.control("SH", ["EXIT STATUS"]).text([roman(EXIT_CODES)]);
    console::say_with(|out| {
        man.render_title(out)?;
        man.render_name_section(out)?;
        man.render_synopsis_section(out)?;
        man.render_options_section(out)?;
        out.write_all(rest.to_roff().as_bytes())
    });
}

/// Every command below `parent` that can be run, with how it is typed.
pub fn commands(parent: &Command, path: &str) -> Vec<(String, Command)> {
    let mut found = Vec::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let space = if path.ends_with('/') { "" } else { " " };
        let path = format!("{path}{space}{}", command.get_name());
        if !command.is_subcommand_required_set() {
            found.push((format!("{path}{}", operands(command)), command.clone()));
        }
        found.extend(commands(command, &path));
    }
    found
}

/// Such as ` NAME [PATH]`.
pub fn operands(command: &Command) -> String {
    let operands = command.get_positionals().filter_map(|argument| {
        let name = argument.get_value_names()?.first()?;
        Some(if argument.is_required_set() { format!(" {name}") } else { format!(" [{name}]") })
    });
    operands.collect()
}

fn about(command: &Command) -> String {
    command.get_about().unwrap_or_default().to_string()
}

/// Each flag as it is typed, with its help.
fn flags(command: &Command) -> impl Iterator<Item = (String, String)> {
    command.get_arguments().filter(|flag| !flag.is_hide_set()).filter_map(|flag| {
        let short = flag.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
        let value = flag
            .get_value_names()
            .and_then(<[_]>::first)
            .filter(|_| flag.get_action().takes_values());
        let value = match value {
            Some(name) if flag.is_require_equals_set() => format!("[={name}]"),
            Some(name) => format!(" {name}"),
            None => String::new(),
        };
        let help = flag.get_help().unwrap_or_default().to_string();
        Some((format!("{short}--{}{value}", flag.get_long()?), help))
    })
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;
    use crate::frontend::terminal::Slash;

    const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/commands.md");

    fn table(commands: impl Iterator<Item = (String, Command)>) -> String {
        let rows = commands.map(|(usage, command)| {
            let flags: Vec<_> = flags(&command).map(|(flag, _)| format!("`{flag}`")).collect();
            format!("| `{usage}` | {} | {} |\n", about(&command), flags.join(", "))
        });
        format!("| Command | Does | Flags |\n|---|---|---|\n{}", rows.collect::<String>())
    }

    fn reference() -> String {
        let shell = Arguments::command();
        let flags: String =
            flags(&shell).map(|(flag, help)| format!("| `{flag}` | {help} |\n")).collect();
        let in_shell = commands(&shell, "chatcli");
        let has_twin =
            |usage: &str| in_shell.iter().any(|(twin, _)| twin["chatcli ".len()..] == usage[1..]);
        let slash =
            commands(&Slash::command(), "/").into_iter().filter(|(usage, _)| !has_twin(usage));
        let twins = shell.get_subcommands().map(Command::get_name);
        let twins: Vec<_> =
            twins.filter(|name| Slash::command().find_subcommand(name).is_some()).collect();
        format!(
            "# Commands\n\n```sh\nchatcli schedule add --help\n```\n\n\
             `--help` after any command explains its flags. \
             [Configuration](configuration.md) and [Providers](providers.md) list the variables.\n\n\
             ## Flags\n\n| Flag | Meaning |\n|---|---|\n{flags}\n\
             ## In the shell\n\n{}\n\
             ## In the terminal\n\nThese also work there, after a slash: `{}`. The terminal adds:\n\n{}",
            table(in_shell.iter().cloned()),
            twins.join("`, `"),
            table(slash),
        )
    }

    #[test]
    fn the_reference_has_every_command_and_flag() {
        if env::var_os("UPDATE_REFERENCE").is_some() {
            fs::write(REFERENCE, reference()).unwrap();
        }
        let is_current = fs::read_to_string(REFERENCE).unwrap() == reference();
        assert!(is_current, "run `UPDATE_REFERENCE=1 cargo test --lib reference`");
    }
}
