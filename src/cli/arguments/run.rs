//! The flags that say how a task is carried on from the shell.

use clap::{Args, Command, ValueEnum};

/// With `-p`, these are what carries a task on.
const COMMANDS: [&str; 5] = ["wait", "resume", "approve", "deny", "tell"];

/// They are global, so that they may stand before a command or after it.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct RunFlags {
    /// When the task begins to wait, print the park's token and exit 75
    #[arg(long, global = true)]
    pub no_wait: bool,

    /// Carry on in the background, print the conversation's id and exit
    #[arg(long, global = true, conflicts_with = "no_wait")]
    pub detach: bool,

    /// json prints one event a line
    #[arg(long, global = true, value_name = "FORMAT", ignore_case = true, default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl RunFlags {
    pub fn any_given(&self) -> bool {
        self.no_wait || self.detach || self.output != Format::Text
    }

    /// Keeps them out of the help of a command that they do not go with. Its own copy of a global
    /// flag takes the place of the one that it would inherit.
    pub fn hide_if_idle(command: Command) -> Command {
        if COMMANDS.contains(&command.get_name()) {
            return command;
        }
        let flags = Self::augment_args(Command::default());
        let command = match command.get_name() {
            "schedule" => command.mut_subcommand("run", |run| run.args(flags.get_arguments())),
            _ => command,
        };
        command.args(flags.get_arguments().map(|flag| flag.clone().hide(true)))
    }
}
