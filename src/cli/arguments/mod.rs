//! The command line.

mod caps;
mod opening;
mod reading;
mod run;
mod scope;
mod task;

use clap::{
    Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use store::{Role, SessionName};
use transcript::Mode;

pub use self::{
    caps::{CapFlags, way_past},
    opening::{Called, granted_access, split_mode},
    run::{Format, RunFlags},
    scope::access_parser,
    task::TaskFlags,
};
use crate::{
    cli::commands::{
        Shared, context::Contexts, damage::CheckJournal, mcp::Mcp, schedule::Schedule, session,
    },
    messages::failure::Failure,
    service::Service,
};

pub const EXAMPLES: [(&str, &str); 6] = [
    ("Open the terminal", "chatcli"),
    ("Ask about piped input", "git diff | chatcli -p 'review this'"),
    (
        "Walk away from a task that is confined and capped",
        "chatcli --detach --access project --allow 'git push' --max-cost 2 -p '/coder fix the tests; push'",
    ),
    ("Come back, and see what each task did and cost", "chatcli status"),
    ("Redirect one", "chatcli tell ID 'push at 19:00 instead'"),
    ("Finish what was cut off", "chatcli wait"),
];
pub const EXIT_CODES: &str = "0 done, 1 failed, 2 wrong usage or settings, 75 parked, \
    77 needs approval, 130 interrupted";

/// A terminal AI agent that can wait
#[derive(Parser)]
#[command(name = "chatcli", version, after_help = after_help())]
#[command(mut_subcommands = RunFlags::hide_if_idle)]
pub struct Arguments {
    /// Open the terminal with this prompt, in quotes. With a pipe, it is the same as -p
    #[arg(value_name = "PROMPT", conflicts_with = "prompt")]
    pub first_prompt: Option<String>,
    /// Do one task and exit. A leading /coder, /agent or /run sets the mode; piped input is appended
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,

    /// What the model may do: chat only answers, coder and agent use tools
    #[arg(long, ignore_case = true, value_parser = mode_parser())]
    pub mode: Option<Mode>,

    /// Continue this directory's latest conversation, or with --continue=ID that one
    #[arg(short = 'c', long = "continue", value_name = "ID", require_equals = true)]
    pub continued: Option<Option<String>>,

    /// Open this session. With -p it is created if missing, and saved at the end
    #[arg(long, value_name = "NAME", conflicts_with = "continued")]
    pub session: Option<SessionName>,

    #[command(flatten)]
    pub run: RunFlags,

    #[command(flatten, next_help_heading = "A task's model, permissions and caps")]
    pub task: TaskFlags,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Wait for a task to end and print its answer, carrying it on if need be
    #[command(mut_arg("timeout", |flag| flag.hide(true)))]
    Wait {
        /// A conversation's id, a park's token or a job's id [default: this directory's latest]
        id: Option<String>,
        /// Have it go on in this directory, as after its own was renamed
        #[arg(long, requires = "id")]
        here: bool,
        #[command(flatten, next_help_heading = "To go on under other caps")]
        caps: CapFlags,
    },
    #[command(flatten)]
    Shared(Shared),
    /// Fire schedules, and carry on every task that no other process has
    Daemon {
        /// Do what is due now and exit, for cron
        #[arg(long)]
        once: bool,
    },
    #[command(name = agent::DETACHED, hide = true)]
    Detached,
    /// List, show, search, fork and delete saved conversations
    #[command(subcommand)]
    Session(session::InShell),
    /// Keep named sets of files, which /context attach gives to the model
    #[command(subcommand)]
    Context(Contexts),
    /// Have the system start the daemon at login and after a crash
    #[command(subcommand)]
    Service(Service),
    /// Look for damage in the journal
    CheckJournal(CheckJournal),
    /// Check the home, the settings, the provider, the rules and the service
    Doctor,
    /// Use other programs' tools over the Model Context Protocol
    #[command(subcommand)]
    Mcp(Mcp),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    /// Run the command of a `for_exit` park
    #[command(name = agent::SUPERVISE, hide = true)]
    Supervise { token: String },
}

impl Arguments {
    /// Refuses flags that a command would silently ignore.
    pub fn check(&self) -> Result<(), Failure> {
        let for_a_prompt = [
            ("a prompt", self.first_prompt.is_some()),
            ("--prompt", self.prompt.is_some()),
            ("--mode", self.mode.is_some()),
            ("--continue", self.continued.is_some()),
            ("--session", self.session.is_some()),
        ];
        let runs_a_task = match &self.command {
            Some(
                Command::Wait { .. }
                | Command::Shared(
                    Shared::Resume(_)
                    | Shared::Approve(_)
                    | Shared::Deny { .. }
                    | Shared::Tell(_)
                    | Shared::Schedule(Schedule::Run { .. }),
                ),
            ) => true,
            Some(_) => false,
            None => self.prompt.is_some(),
        };
        if !runs_a_task && self.run.any_given() {
            return Err(Failure::usage(
                "--no-wait, --detach and --output go with -p, wait, resume, approve, deny, tell or schedule run",
            )
            .hint("lists take --json"));
        }
        let for_a_task = match self.command {
            Some(Command::Shared(Shared::Resume(_) | Shared::Schedule(Schedule::Add(_)))) => None,
            Some(Command::Wait { .. }) => self.task.first_besides_caps(),
            _ => self.task.first_given(),
        };
        let stray = first_given(for_a_prompt).or(for_a_task);
        match stray.filter(|_| self.command.is_some()) {
            Some(flag) => Err(Failure::usage(format!("{flag} cannot go with a command"))
                .hint("a task keeps what its prompt gave it; give a new prompt with -c -p")),
            None => Ok(()),
        }
    }

    /// Refuses a prompt that would go to the model as mere chat, against what the user meant.
    pub fn check_has_mode(&self, prompt: &str) -> Result<(), Failure> {
        let has_mode = split_mode(prompt).0.or(self.mode).is_some() || self.continued.is_some();
        if has_mode { Ok(()) } else { self.task.check_needs_no_tools() }
    }

    pub fn role(&self) -> Role {
        match (&self.command, &self.prompt) {
            (Some(Command::Daemon { .. }), _) => Role::Daemon,
            (Some(Command::Detached), _) => Role::Detached,
            (None, None) => Role::Terminal,
            _ => Role::Run,
        }
    }
}

fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, given)| given.then_some(flag))
}

fn after_help() -> String {
    let examples = EXAMPLES.map(|(purpose, line)| format!("  # {purpose}\n  {line}\n"));
    format!("Examples:\n{}\nExit codes: {EXIT_CODES}", examples.concat())
}

pub fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name))
        .map(|name| Mode::named(&name).unwrap_or_default())
}
