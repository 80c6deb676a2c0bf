//! The command line.

use agent::{Choice, Conversation, Orders, Protocol};
use clap::{
    Args, Parser, Subcommand, ValueEnum,
    builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser},
};
use policy::Pattern;
use providers::Provider;
use store::{Role, SessionName};
use transcript::Mode;

use crate::{
    App,
    background::detached,
    commands::{Shared, context::Contexts, expiry, journal::CheckJournal, session},
    failure::Failure,
    service::Service,
};

const DEFAULT_MAX_TURNS: u32 = 100;
pub const EXAMPLES: [(&str, &str); 5] = [
    ("Open the terminal", "chatcli"),
    ("Ask about piped input", "git diff | chatcli -p \"review this\""),
    (
        "Work, wait and go on",
        "chatcli -y -p \"/coder start the server; test it once /healthz answers\"",
    ),
    ("Walk away", "chatcli --detach --allow 'make deploy' -p \"/agent make deploy at 02:00\""),
    ("Finish what was cut off", "chatcli wait"),
];
pub const EXIT_CODES: &str = "0 done, 1 failed, 2 wrong usage or settings, 75 parked, \
    77 needs approval, 130 interrupted";

/// A terminal AI agent that can wait
#[derive(Parser)]
#[command(name = "chatcli", version, after_help = after_help())]
pub struct Arguments {
    /// Do one task and exit. A leading /coder, /agent or /run sets the mode; piped input is appended
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,

    /// What the model may do: chat only answers, coder and agent use tools
    #[arg(long, ignore_case = true, value_parser = mode_parser())]
    pub mode: Option<Mode>,

    #[command(flatten)]
    pub task: TaskFlags,

    /// Continue this directory's latest conversation, or with --continue=ID that one
    #[arg(short = 'c', long = "continue", value_name = "ID", require_equals = true)]
    pub continued: Option<Option<String>>,

    /// Open this session. With -p it is created if missing, and saved at the end
    #[arg(long, value_name = "NAME", conflicts_with = "continued")]
    pub session: Option<SessionName>,

    /// At a park, print its token and exit 75
    #[arg(long, global = true)]
    pub no_wait: bool,

    /// Carry on in a detached process, print the conversation's id and exit
    #[arg(long, global = true, conflicts_with = "no_wait")]
    pub detach: bool,

    /// json prints one event a line
    #[arg(long, global = true, value_name = "FORMAT", ignore_case = true, default_value = "text")]
    pub output: Format,

    #[command(subcommand)]
    pub command: Option<Command>,
}

/// What a new task is given: a prompt's, or that of a foreign snapshot.
#[derive(Clone, Args)]
#[command(about = None, long_about = None)]
pub struct TaskFlags {
    /// anthropic, openai, gemini, openrouter, xai, deepseek or ollama
    #[arg(long, value_name = "NAME")]
    pub provider: Option<Provider>,

    /// The provider's name for the model
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub model: Option<String>,

    /// Answer yes wherever the policy would ask. Deny rules still hold
    #[arg(short, long, alias = "agent-auto-exec")]
    pub yes: bool,

    /// Allow this for the task and its wakes, such as 'git push'; repeatable
    #[arg(long, value_name = "PATTERN")]
    pub allow: Vec<Pattern>,

    /// Model calls for one prompt, across its wakes [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_turns: Option<u32>,

    /// How the model writes its calls; text is for models without native tools
    #[arg(long, value_name = "PROTOCOL", ignore_case = true, value_parser = protocol_parser())]
    pub tool_protocol: Option<Protocol>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Carry an unfinished conversation on to its end, or follow the process that does
    Wait {
        /// A conversation's id or one of its park tokens [default: this directory's latest]
        id: Option<String>,
    },
    /// Carry on every parked or cut-off conversation that has no other host
    Daemon {
        /// Do what is due now and exit, for cron
        #[arg(long)]
        once: bool,
    },
    #[command(name = detached::COMMAND, hide = true)]
    Detached,
    /// List, show, search, fork and delete saved conversations
    #[command(subcommand)]
    Session(session::InShell),
    #[command(flatten)]
    Shared(Shared),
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
            ("--prompt", self.prompt.is_some()),
            ("--mode", self.mode.is_some()),
            ("--continue", self.continued.is_some()),
            ("--session", self.session.is_some()),
        ];
        let runs_a_task = match &self.command {
            Some(
                Command::Wait { .. }
                | Command::Shared(Shared::Resume(_) | Shared::Approve { .. } | Shared::Deny { .. }),
            ) => true,
            Some(_) => false,
            None => self.prompt.is_some(),
        };
        if !runs_a_task && (self.no_wait || self.detach || self.output == Format::Json) {
            return Err(Failure::usage(
                "--no-wait, --detach and --output go with -p, wait, resume, approve or deny",
            )
            .hint("lists take --json"));
        }
        let resumes = matches!(self.command, Some(Command::Shared(Shared::Resume(_))));
        let stray = first_given(for_a_prompt).or(self.task.first_given().filter(|_| !resumes));
        match stray.filter(|_| self.command.is_some()) {
            Some(flag) => Err(Failure::usage(format!("{flag} cannot go with a command"))
                .hint("a task keeps what its prompt gave it; give a new prompt with -c -p")),
            None => Ok(()),
        }
    }

    pub fn role(&self) -> Role {
        match (&self.command, &self.prompt) {
            (Some(Command::Daemon { .. }), _) => Role::Daemon,
            (Some(Command::Detached), _) => Role::Detached,
            (None, None) => Role::Terminal,
            _ => Role::Run,
        }
    }

    /// `named` is the mode in the prompt. Without that or `--mode`, a continued one stays.
    pub fn orders(
        &self,
        choice: Choice,
        named: Option<Mode>,
        conversation: &Conversation,
    ) -> Orders {
        let kept = self
            .continued
            .as_ref()
            .and(conversation.transcript().latest_terms())
            .map(|terms| terms.mode);
        self.task.orders(choice, named.or(self.mode).or(kept).unwrap_or_default())
    }

    /// The conversation to start with. Old ones expire meanwhile.
    pub fn conversation<'a>(&self, app: &'a App) -> Result<Conversation<'a>, Failure> {
        self.open(app).inspect(|conversation| expiry::expire(app, conversation))
    }

    /// A new conversation, or the one that `--continue` or `--session` means.
    fn open<'a>(&self, app: &'a App) -> Result<Conversation<'a>, Failure> {
        let row = match &self.continued {
            None if let Some(name) = &self.session => {
                return Ok(app.host.open_session(&app.directory, name, self.prompt.is_some())?);
            }
            None => return Ok(app.host.new_conversation(&app.directory)?),
            Some(Some(name)) => app.host.journal.find_conversation(name)?,
            Some(None) => app.host.journal.latest_in(&app.directory)?.ok_or_else(|| {
                Failure::usage("this directory has no conversation to continue")
                    .hint("leave out -c")
            })?,
        };
        Ok(app.host.open(&row)?)
    }
}

impl TaskFlags {
    pub async fn choose_model(&self, app: &App) -> agent::Result<Choice> {
        app.host.settings.choose_model(self.provider, self.model.as_deref(), &app.directory).await
    }

    pub fn orders(&self, choice: Choice, mode: Mode) -> Orders {
        Orders {
            mode,
            choice,
            yes: self.yes,
            allow: self.allow.clone(),
            max_turns: self.max_turns.unwrap_or(DEFAULT_MAX_TURNS),
            protocol: self.tool_protocol,
        }
    }

    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--provider", self.provider.is_some()),
            ("--model", self.model.is_some()),
            ("--yes", self.yes),
            ("--allow", !self.allow.is_empty()),
            ("--max-turns", self.max_turns.is_some()),
            ("--tool-protocol", self.tool_protocol.is_some()),
        ])
    }

    /// These flags, together with those that stood before the command.
    pub fn over(&self, before: &Self) -> Self {
        Self {
            provider: self.provider.or(before.provider),
            model: self.model.clone().or_else(|| before.model.clone()),
            yes: self.yes || before.yes,
            allow: [&before.allow[..], &self.allow].concat(),
            max_turns: self.max_turns.or(before.max_turns),
            tool_protocol: self.tool_protocol.or(before.tool_protocol),
        }
    }
}

fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, given)| given.then_some(flag))
}

/// Splits a leading `/coder`, `/agent`, `/run` or `/chat` from a prompt.
pub fn split_mode(prompt: &str) -> (Option<Mode>, &str) {
    let trimmed = prompt.trim_start();
    let (word, rest) = trimmed.split_once(char::is_whitespace).unwrap_or((trimmed, ""));
    let mode = word.strip_prefix('/').and_then(|name| {
        if name.eq_ignore_ascii_case("run") { Some(Mode::Agent) } else { Mode::named(name) }
    });
    (mode, if mode.is_some() { rest.trim_start() } else { prompt })
}

fn after_help() -> String {
    let examples = EXAMPLES.map(|(purpose, line)| format!("  # {purpose}\n  {line}\n"));
    format!("Examples:\n{}\nExit codes: {EXIT_CODES}", examples.concat())
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name))
        .map(|name| Mode::named(&name).unwrap_or_default())
}

fn protocol_parser() -> impl TypedValueParser<Value = Protocol> {
    PossibleValuesParser::new(["native", "text"]).map(|name| {
        if name.eq_ignore_ascii_case("text") { Protocol::Text } else { Protocol::Native }
    })
}
